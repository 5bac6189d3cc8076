package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	"golang.org/x/text/unicode/norm"

	"github.com/writ/writ/internal/enforce"
	"github.com/writ/writ/internal/enforce/proxy/message"
)

const (
	maxActions = 1000
	// maxWork bounds a call's actions times the size of its arguments, which each of them carries.
	maxWork      = 8 * message.MaxBytes
	maxPathBytes = 4096
)

var (
	defaultRules = []rule{{kind: "administrative", verb: "call"}}
	errTooMany   = fmt.Errorf("the call has more than %d targets, or too many for the size of its arguments", maxActions)
)

// step is an action without what all of a call's actions share.
type step struct {
	kind, verb, target string
	// alternative is set for another spelling of the step before it.
	alternative bool
}

// rules returns the rules for a message, or nil if it is not under the mandate.
func (m Map) rules(msg *message.Message) []rule {
	switch msg.Method {
	case message.CallTool:
		if rules, ok := m.tools[msg.Name]; ok {
			return rules
		}
		return defaultRules
	case message.ReadResource:
		return m.resources
	case message.GetPrompt:
		return m.prompts
	}
	return nil
}

func (m Map) steps(ctx context.Context, server string, msg *message.Message) ([]step, error) {
	if msg.Method == message.CallTool && m.tools[msg.Name] == nil {
		for name := range m.tools {
			if strings.EqualFold(name, strings.TrimSpace(msg.Name)) {
				return nil, fmt.Errorf("the tool's name must be spelled %q", name)
			}
		}
	}
	args, err := argumentsOf(msg)
	if err != nil {
		return nil, err
	}
	var steps []step
	seen := map[step]bool{}
	for _, r := range m.rules(msg) {
		values, err := r.values(server, msg.Name, args)
		if err != nil {
			return nil, err
		}
		for _, value := range values {
			targets, err := r.targets(ctx, value, args)
			if err != nil {
				return nil, err
			}
			for _, names := range targets {
				first := len(steps)
				for _, target := range names {
					if s := (step{kind: r.kind, verb: r.verb, target: target}); !seen[s] {
						seen[s] = true
						s.alternative = len(steps) > first
						steps = append(steps, s)
					}
				}
			}
			if len(steps) > maxActions || len(steps) > maxWork/(len(msg.Arguments)+1) {
				return nil, errTooMany
			}
		}
	}
	return steps, nil
}

func (r rule) values(server, subject string, args arguments) ([]string, error) {
	if name := cmp.Or(r.target, r.path); name != "" {
		return args.texts(name, r.list)
	}
	target, err := Target(server, subject)
	return []string{target}, err
}

// Target returns mcp/SERVER/TOOL. A server's own names may have what a host's have not: inner spaces, and any letter.
func Target(server, tool string) (string, error) {
	for _, name := range []string{server, tool} {
		ascii := strings.Map(func(r rune) rune {
			if r == ' ' || unicode.In(r, unicode.L, unicode.M, unicode.N) {
				return '_'
			}
			return r
		}, name)
		if _, err := enforce.MCPTarget(ascii, ascii); err != nil || !isWord(name) || strings.Trim(name, ". ") == "" {
			return "", fmt.Errorf(
				"%.64q cannot name a server or a tool: use letters, digits, inner spaces and _ - . : @", name)
		}
	}
	return "mcp/" + server + "/" + tool, nil
}

func (args arguments) texts(name string, list bool) ([]string, error) {
	values := make([]string, 1)
	into, want := any(&values[0]), "a string that is not empty"
	if list {
		into, want = &values, "a list of one or more strings that are not empty"
	}
	if json.Unmarshal(args[name], into) != nil || len(values) == 0 || slices.Contains(values, "") {
		return nil, fmt.Errorf("the argument %q must be %s", name, want)
	}
	if len(values) > maxActions {
		return nil, errTooMany
	}
	return values, nil
}

// targets returns the spellings of each thing that a value names.
func (r rule) targets(ctx context.Context, value string, args arguments) ([][]string, error) {
	if r.path == "" {
		return [][]string{{r.prefix + value}}, nil
	}
	path, err := r.within(value, args)
	if err != nil {
		return nil, err
	}
	bases, err := spellings(path)
	if err != nil {
		return nil, err
	}
	var entries, linked []string
	switch {
	case r.git != "":
		entries, err = r.touched(ctx, path, args)
	case r.tree != "":
		entries, linked, err = r.entries(path, args)
	}
	targets := [][]string{slices.Clone(bases)}
	for _, entry := range entries {
		if entry != "" { // which is the directory itself
			targets = append(targets, nil)
		}
		names := &targets[len(targets)-1]
		for _, base := range bases {
			*names = append(*names, strings.TrimSuffix(base, "/")+"/"+entry)
		}
	}
	for _, name := range linked {
		targets = append(targets, []string{name})
	}
	return targets, err
}

// spellings is enforce.Spellings for the paths that mean the same to every server. A relative path
// depends on a server's roots, ~ on its home, and .. on whether it follows links first.
func spellings(path string) ([]string, error) {
	switch {
	case len(path) > maxPathBytes:
		return nil, fmt.Errorf("a path is longer than %d bytes", maxPathBytes)
	case climbs(path):
		return nil, fmt.Errorf(`the path %q must be written without ".."`, path)
	case !filepath.IsAbs(path):
		return nil, fmt.Errorf("the path %q must be absolute, without ~ or quotes", path)
	}
	if err := noUnicodeTwin(filepath.Clean(path)); err != nil {
		return nil, err
	}
	return enforce.Spellings(path, "/")
}

// noUnicodeTwin refuses a path whose first missing name exists in another Unicode form. The
// filesystem server would take that entry, which may be a link, where others would make a new one.
func noUnicodeTwin(path string) error {
	missing := ""
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		missing = filepath.Base(path)
	}
	if missing == "" {
		return nil
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if entry.Name() != missing && norm.NFC.String(entry.Name()) == norm.NFC.String(missing) {
			return fmt.Errorf("%+q exists in another Unicode form: write it as %+q", missing, entry.Name())
		}
	}
	return nil
}
