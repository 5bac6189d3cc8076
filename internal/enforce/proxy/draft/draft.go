// Package draft writes a map, a mandate and its tests from a server's list of tools, for a person to review.
// What the server says stays text. A tool is drafted as permitted only if its hints, its name and its arguments
// all say that it only reads. A draft that is returned is valid, and passes its tests.
package draft

import (
	"bytes"
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"time"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/writ/writ/internal/document/credential"
	"github.com/writ/writ/internal/enforce"
	"github.com/writ/writ/internal/enforce/proxy"
	"github.com/writ/writ/internal/enforce/proxy/message"
	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/policy/suite"
	"github.com/writ/writ/internal/wire/display"
)

const (
	maxNameBytes = 128
	maxExcerpt   = 80
)

//go:embed files.tmpl
var templates string

// Server is what a draft is made from.
type Server struct {
	// Name is the operator's for it, and OwnName is what it calls itself.
	Name, OwnName string
	Tools         []message.Tool
	// Folder is the full path of where it works. It is empty if the server is on another machine.
	Folder string
}

// Draft is three files, and what they say of each tool.
type Draft struct {
	Map, Mandate, Tests []byte
	// Permitted, Escalated and Left have the tools' names. One that is left out is denied.
	Permitted, Escalated, Left []string
	// Folder is where files may be read. It is empty if no tool takes a path.
	Folder string
}

// FileNames returns the names under which a server's map, mandate and tests are to be saved.
func FileNames(server string) (toolMap, mandate, tests string) {
	id := mandateID(server)
	return id + ".map.yaml", id + ".yaml", id + ".test.yaml"
}

func mandateID(server string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || unicode.In(r, unicode.L, unicode.M, unicode.N) {
			return r
		}
		return '-'
	}, server)
}

// New drafts the files for a server. The mandate lasts a year from now.
func New(s Server, now time.Time) (*Draft, error) {
	tools, left := readTools(s)
	if len(tools) == 0 {
		return nil, errors.New("the MCP server lists no tool that a mandate could name")
	}
	d := &Draft{Left: left}
	v := view{Name: s.Name, ID: mandateID(s.Name), End: now.UTC().AddDate(1, 0, 0).Format(time.DateOnly)}
	v.MapFile, v.MandateFile, _ = FileNames(s.Name)
	v.Unknown, _ = proxy.Target(s.Name, "not listed")
	for _, t := range tools {
		names, targets := &d.Permitted, &v.Permitted
		if t.doubt != "" {
			names, targets = &d.Escalated, &v.Escalated
		}
		shown := shownTool{t.name, t.target, t.description, t.doubt, t.rules, t.notes}
		if *names, v.Tools = append(*names, t.name), append(v.Tools, shown); t.called {
			*targets = append(*targets, shown)
		}
		if t.paths {
			d.Folder = cmp.Or(d.Folder, s.Folder)
		}
		if t.git && !v.Git {
			if d.Folder, v.Git = proxy.Top(s.Folder), true; d.Folder == "" {
				return nil, fmt.Errorf("%s is in no git repository: name one with --base", s.Folder)
			}
		}
	}
	for slices.ContainsFunc(tools, func(t tool) bool { return fold(t.target) == fold(v.Unknown) }) {
		v.Unknown += "0"
	}
	if v.Base = d.Folder; v.Base != "" {
		var err error
		if v.Prefixes, err = enforce.Spellings(v.Base, ""); err != nil {
			return nil, err
		}
	}
	files := template.Must(template.New("").Funcs(template.FuncMap{"quote": quote, "excerpt": excerpt}).Parse(templates))
	for name, into := range map[string]*[]byte{"map": &d.Map, "mandate": &d.Mandate, "tests": &d.Tests} {
		var text bytes.Buffer
		if err := files.ExecuteTemplate(&text, name, v); err != nil {
			return nil, err
		}
		*into = text.Bytes()
	}
	if err := d.check(now); err != nil {
		return nil, fmt.Errorf("no sound draft could be made for %s: %w", cmp.Or(filepath.ToSlash(v.Base), s.Name), err)
	}
	return d, nil
}

// view is what the templates are given.
type view struct {
	Name, ID, End, MapFile, MandateFile, Base string
	// Unknown is the target of a tool that the server lacks.
	Unknown                     string
	Prefixes                    []string
	Git                         bool
	Tools, Permitted, Escalated []shownTool
}

type shownTool struct {
	Name, Target, Description, Doubt string
	Rules, Notes                     []string
}

func readTools(s Server) (tools []tool, left []string) {
	rules, alike, seen := known(s.OwnName), map[string]int{}, map[string]bool{}
	for _, t := range s.Tools {
		alike[fold(t.Name)]++
	}
	for _, t := range s.Tools {
		target, err := proxy.Target(s.Name, t.Name)
		if err != nil || !fit(t.Name) {
			left = append(left, t.Name)
			continue
		}
		if seen[t.Name] {
			continue
		}
		description, _ := t.Description.(string)
		d := tool{name: t.Name, target: target, description: description, doubt: doubt(t)}
		if seen[t.Name] = true; alike[fold(t.Name)] > 1 {
			d.doubt = "another tool has much the same name"
		}
		if own, _ := rules.Get(t.Name); s.Folder == "" || !d.recognise(t, own) {
			d.guess(t, s.Folder != "")
		}
		tools = append(tools, d)
	}
	return tools, left
}

// fold is the same for the names that one restriction would meet.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return '_'
		}
		return r
	}, norm.NFC.String(cases.Fold().String(name)))
}

// fit reports whether a name can stand in a map and a mandate.
func fit(name string) bool {
	_, secret := credential.InText(name)
	return !secret && name != "" && len(name) <= maxNameBytes && name == strings.TrimSpace(name) &&
		display.Text(name) == name
}

// quote writes one line of YAML in which nothing hides. Go's escapes are all YAML's too.
func quote(text string) string {
	if display.Text(text) != text {
		return strconv.QuoteToASCII(strings.ToValidUTF8(text, "\uFFFD"))
	}
	return strconv.Quote(text)
}

// excerpt is the start of what a server wrote, for a comment.
func excerpt(text string) string {
	if what, found := credential.InText(text); found {
		return "(withheld, because it holds " + what + ")"
	}
	if short := fmt.Sprintf("%.*s", maxExcerpt, text); short != text {
		text = short + "…"
	}
	return quote(text)
}

func (d *Draft) check(now time.Time) error {
	if _, err := proxy.ParseMap(d.Map); err != nil {
		return err
	}
	p := policy.Compile(d.Mandate)
	if !p.Valid() {
		return errors.New(p.Report(now).Reason)
	}
	file, problems := suite.Parse(d.Tests)
	if problems != nil {
		return problems[0]
	}
	play := suite.NewRunner(p).Play(now)
	for _, c := range file.Cases {
		if result, problem := play.Run(c); problem != nil || !result.Passed {
			return fmt.Errorf("its test %q fails", c.Name)
		}
	}
	return nil
}
