package withhold

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"

	"github.com/writ/writ/internal/policy/action"
)

const maxScripts = 4 // within each other

var (
	// mixed is a run of six or more letters and digits, which is a name only if it has no digit. It is slow to compile.
	mixed    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\pL\pN]{6,}`) })
	fileName = regexp.MustCompile(`/|\.[a-z]{1,5}$|^(python|base|sha|md)[\d.]+(sum)?$`)
	option   = regexp.MustCompile(`^(-[A-Za-z]|--[a-z-]+)$`)
	trivial  = regexp.MustCompile(`^(\d{0,2}|true|false)$`)
	// announces is a word after which a secret may come.
	announces = regexp.MustCompile(`(?i)^[\w:-]*(pass(word|wd|phrase)?|pwd|pin|secret|token|key|auth|credentials?)$`)
	replaces  = regexp.MustCompile(`^[\d,$]*s[/|#,:@%]`)
	runs      = regexp.MustCompile(`^-[a-z]*c$`)

	shells    = strings.Fields("ash bash dash ksh sh zsh")
	operators = strings.Fields(`! != == ( ) \( \) \!`)
	// printers have contents for arguments, or take a password as a plain word.
	printers = strings.Fields(`echo printf print chpasswd htpasswd login mariadb mysql mysqladmin mysqldump redis-cli
		sshpass`)

	doubleQuoted = strings.NewReplacer(`\$`, "$", "\\`", "`", `\"`, `"`, `\\`, `\`)
)

// commandLine keeps a line's syntax, with its variables and substitutions, and those of its words that are plain.
func commandLine(line string, depth int) string {
	if len(line) > action.MaxTargetBytes || depth > maxScripts {
		return firstWord(line)
	}
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(line), "")
	if err != nil {
		return firstWord(line)
	}
	e := editor{depth: depth, done: map[*syntax.Word]bool{}}
	if syntax.Walk(file, e.visit); !e.changed {
		return line
	}
	var out strings.Builder
	if syntax.NewPrinter().Print(&out, file) != nil || out.Len() > action.MaxTargetBytes {
		return firstWord(line)
	}
	return strings.TrimSuffix(out.String(), "\n")
}

func firstWord(line string) string {
	if first, _, _ := strings.Cut(strings.TrimSpace(line), " "); isPlain(first) && !strings.ContainsAny(first, `;\`) {
		return first + " " + mark
	}
	return mark
}

func isPlain(text string) bool {
	numbered := func(run string) bool { return strings.ContainsAny(run, "0123456789") }
	return likeName(text) && !secret(text) &&
		(fileName.MatchString(text) || !slices.ContainsFunc(mixed().FindAllString(text, -1), numbered))
}

// editor changes a syntax tree in place. A word is judged by what holds it, or else by itself.
type editor struct {
	depth   int
	done    map[*syntax.Word]bool
	changed bool
}

func (e *editor) visit(node syntax.Node) bool {
	switch n := node.(type) {
	case *syntax.Comment:
		n.Text, e.changed = " "+mark, true
	case *syntax.ExtGlob:
		n.Pattern.Value, e.changed = mark, true
	case *syntax.Assign:
		if n.Value != nil && !n.Naked {
			e.keepIf(n.Value, trivial.MatchString(literal(n.Value)))
		}
	case *syntax.ArrayElem:
		e.keepIf(n.Value, false)
	case *syntax.ParamExp:
		if n.Exp != nil && n.Exp.Op != syntax.OtherParamOps { // That one's word is an operator, as in ${x@P}.
			e.keepIf(n.Exp.Word, false)
		}
	case *syntax.Redirect:
		e.keepIf(n.Word, n.Op != syntax.WordHdoc && !secret(literal(n.Word)))
		e.hereDocument(n.Hdoc)
	case *syntax.CallExpr:
		e.arguments(n.Args)
	case *syntax.Word:
		if !e.done[n] {
			e.word(n)
		}
	}
	return true
}

func (e *editor) arguments(args []*syntax.Word) {
	var prints, inShell bool
	before := ""
	for i, w := range args {
		text := literal(w)
		switch {
		case i == 0 && likeName(text) && !secret(text): // A program's name may well have a number.
			e.keepIf(w, true)
		case inShell && runs.MatchString(before):
			e.script(w)
		case prints, announces.MatchString(before):
			e.keepIf(w, option.MatchString(text))
		case (before == "-u" || before == "--user") && strings.Contains(text, ":"):
			e.keepIf(w, false)
		}
		prints = prints || slices.Contains(printers, path.Base(text))
		inShell, before = inShell || slices.Contains(shells, path.Base(text)), text
	}
}

// word keeps what says what a word is, such as the NAME of NAME=value.
func (e *editor) word(w *syntax.Word) {
	text := literal(w)
	name, value, assigns := strings.Cut(text, "=")
	switch {
	case replaces.MatchString(text):
		e.rewrite(w, "s/"+mark+"/"+mark+"/")
	case isPlain(text) && (address(text) == text || !strings.Contains(text, "://")), slices.Contains(operators, text):
	case strings.Contains(name, "://") && isPlain(strings.ReplaceAll(address(text), mark, "")):
		e.rewrite(w, address(text))
	case !assigns || !isPlain(name):
		e.keepIf(w, false)
	case announces.MatchString(name) || !trivial.MatchString(value) &&
		(!option.MatchString(name) || !isPlain(value) || strings.ContainsAny(value, ":?")):
		e.rewrite(w, name+"="+mark)
	}
}

// script withholds within the argument of a shell's -c, whose commands count for restrictions.
func (e *editor) script(w *syntax.Word) {
	text := literal(w)
	if len(w.Parts) != 1 || expands(w) {
		e.keepIf(w, false)
		return
	}
	if _, quoted := w.Parts[0].(*syntax.DblQuoted); quoted {
		text = doubleQuoted.Replace(text)
	}
	if kept := commandLine(text, e.depth+1); kept != text {
		e.rewrite(w, kept)
	}
	e.done[w] = true
}

func (e *editor) rewrite(w *syntax.Word, text string) {
	if expands(w) {
		e.keepIf(w, false)
		return
	}
	quoted := &syntax.SglQuoted{Left: w.Pos(), Right: w.Pos(), Value: strings.ReplaceAll(text, "'", `'\''`)}
	w.Parts, e.changed = []syntax.WordPart{quoted}, true
}

func (e *editor) keepIf(w *syntax.Word, keep bool) {
	if e.done[w] = true; w == nil || keep {
		return
	}
	for _, text := range texts(w.Parts) {
		if *text != "" {
			*text, e.changed = mark, true
		}
	}
}

func (e *editor) hereDocument(body *syntax.Word) {
	if e.keepIf(body, false); body == nil || len(body.Parts) == 0 {
		return
	}
	if last, ok := body.Parts[len(body.Parts)-1].(*syntax.Lit); ok {
		last.Value += "\n" // The closing word needs a line of its own.
	}
}

// texts returns the places of a word's own text, which is all but its expansions.
func texts(parts []syntax.WordPart) (all []*string) {
	for _, part := range parts {
		switch p := part.(type) {
		case *syntax.Lit:
			all = append(all, &p.Value)
		case *syntax.SglQuoted:
			all = append(all, &p.Value)
		case *syntax.DblQuoted:
			all = append(all, texts(p.Parts)...)
		}
	}
	return all
}

func literal(w *syntax.Word) string {
	var all strings.Builder
	for _, text := range texts(w.Parts) {
		all.WriteString(*text)
	}
	return all.String()
}

func expands(w *syntax.Word) (found bool) {
	syntax.Walk(w, func(node syntax.Node) bool {
		switch node.(type) {
		case nil, *syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted:
		default:
			found = true
		}
		return !found
	})
	return found
}

// likeName reports whether a text is short, and has only the characters of a name, a path, an option or a wildcard.
func likeName(text string) bool {
	return utf8.RuneCountInString(text) <= 256 && !strings.ContainsFunc(text, func(r rune) bool {
		return !unicode.In(r, unicode.L, unicode.M, unicode.N) && !strings.ContainsRune(`_./~@%+:,*?[]{}\;-`, r)
	})
}
