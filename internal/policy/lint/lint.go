// Package lint finds the rules in a mandate that cannot match what their author meant: text that was pasted with
// stray characters, several values written as one, syntax that a field lacks, and restrictions that an action can skip.
//
// All that it finds is a warning, since a mandate that was valid must stay so. A warning fails a strict build, so text
// that could be somebody's real name or path passes. No message holds a secret or an invisible character.
package lint

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/writ/writ/internal/document"
	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/document/credential"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/mandate"
	"github.com/writ/writ/internal/wire/display"
)

// The codes of the problems that Problems finds.
const (
	codePasted    = "pasted_text"
	codeStray     = "stray_punctuation"
	codeSyntax    = "unsupported_syntax"
	codeSpelling  = "wrong_spelling"
	codeDisjoint  = "disjoint_conditions"
	codeSkippable = "skippable"
	codeUnused    = "unused_budget"
)

const (
	// maxFindings bounds the work on a mandate in which a million values are wrong.
	maxFindings = 10 * mandate.MaxProblems
	// maxQuoted is the most characters of a value that a message repeats.
	maxQuoted = 160
)

// field is a place where a clause holds text. Each is a bit, so that a check can name several.
type field uint16

const (
	verb field = 1 << iota
	agent
	counterparty
	currency
	group
	exact
	prefix
	glob
	command
	literal // a string in a `when`

	names   = agent | counterparty | group
	words   = verb | currency | names
	targets = exact | prefix | glob
)

var fields = map[string]field{
	"verb": verb, "agent": agent, "counterparty": counterparty, "currency": currency, "group": group,
	"target": exact, "target_prefix": prefix, "target_glob": glob, "command": command, "when": literal,
}

// value is one text of a clause.
type value struct {
	text   string
	field  field
	clause *mandate.Clause
	*linter
}

func (v value) in(set field) bool             { return v.field&set != 0 }
func (v value) covers(k action.Kind) bool     { return v.clause.Match.Kinds.Has(k) }
func (v value) coversOnly(k action.Kind) bool { return v.clause.Match.Kinds == action.Kinds(0).With(k) }

// permits reports whether a value counts only as it is spelled. An escalation with nothing looser below it does too,
// since any other spelling is denied.
func (v value) permits() bool {
	return v.clause.Effect == mandate.Permit || v.clause.Effect == mandate.Escalate && v.restIsDenied
}

// finding is what is wrong with a value. Its cause follows the quoted value in a sentence.
type finding struct {
	code, cause, mend string
}

// checks are tried in order, and a value gets only the first finding, since the later ones may follow from it.
var checks = []struct {
	fields field
	// marks are the characters of which a value needs one to be worth the check. With none, every value is.
	marks charset
	find  func(value) *finding
}{
	{words | targets | command, charsOf("'\"`[é"), wrapped},
	{words | targets | command, charsOf("é\t"), pasted},
	{words | targets, charsOf("<(["), enclosed},
	{words | targets, charsOf(" \té"), padded},
	{verb | targets | command, charsOf("("), hostRule},
	{words | targets, charsOf("$%{<~"), variable},
	{words | targets, charsOf(`^$\*+|[/`), regularExpression},
	{words | targets, charsOf(",;:|/ \té"), joined},
	{words | targets, charsOf("-!,;:.é"), strayMark},
	{words | targets, charsOf("*?{"), wildcard},
	{verb | names, charset{}, notAName},
	{verb | targets, charset{}, mcpName},
	{targets, charsOf(".:/"), missingScheme},
	{targets, charsOf(`:\/`), permittedPath},
	{command, charsOf(`,'"\$^:.-o`), commandWords},
	{literal, charset{}, condition},
}

// charset has a bit for each ASCII character. All control characters share the tab's, and all beyond ASCII share one.
type charset [2]uint64

func charsOf(text string) (set charset) {
	for _, c := range []byte(text) {
		if c < ' ' || c == 0x7f {
			c = '\t'
		}
		c = min(c, 0x7f)
		set[c/64] |= 1 << (c % 64)
	}
	return set
}

type linter struct {
	mandate  *mandate.Mandate
	problems []mandate.Problem
	// restIsDenied is set while no permit follows the clause in hand, and the default is to deny.
	restIsDenied bool
	// conditions holds the finding for each `when`, since clauses often share one.
	conditions map[string]*finding
	// backslashed are the permitted targets and globs that are written with backslashes. It is nil until needed.
	backslashed map[string]bool
}

// Problems returns the warnings for m, which was read from doc with no error. It stops at about a thousand.
func Problems(doc canonjson.Value, m *mandate.Mandate) []mandate.Problem {
	l := &linter{mandate: m, conditions: map[string]*finding{}}
	clauses := document.At(&doc, "").Fields().Get("clauses")
	skips, lastPermit := newSkips(m), len(m.Clauses)-1
	for lastPermit >= 0 && m.Clauses[lastPermit].Effect != mandate.Permit {
		lastPermit--
	}
	for i := 0; i < len(m.Clauses) && len(l.problems) < maxFindings; i++ {
		c, found := &m.Clauses[i], len(l.problems)
		l.restIsDenied = i > lastPermit && m.Default == mandate.Deny
		l.walk(&clauses.Items[i], c, 0, &place{name: "clauses", item: i})
		warn := func(name, code, message string) {
			if message != "" {
				at := clauses.Item(i).Fields().Get("match").Fields().Get(name)
				l.warn(code, at.Path(), at.Pos, message)
			}
		}
		if len(l.problems) == found {
			name, message := disjoint(c)
			warn(name, codeDisjoint, message)
		}
		for _, s := range skips {
			warn(s.field, codeSkippable, s.message(i))
		}
	}
	l.problems = append(l.problems, unusedBudgets(doc, m)...)
	slices.SortStableFunc(l.problems, func(a, b mandate.Problem) int { return a.Pos.Compare(b.Pos) })
	return l.problems
}

// place is a path in the document, which is written out only for a finding. Its item is -1 outside a list.
type place struct {
	parent *place
	name   string
	item   int
}

func (p *place) String() string {
	path := strings.Clone(p.name) // A copy lets every place stay on the stack.
	if p.parent != nil {
		path = p.parent.String() + "." + path
	}
	if p.item >= 0 {
		path += "[" + strconv.Itoa(p.item) + "]"
	}
	return path
}

func (l *linter) walk(v *canonjson.Value, c *mandate.Clause, f field, at *place) {
	for i := range v.Members {
		member := &v.Members[i]
		l.walk(&member.Value, c, fields[member.Name], &place{at, member.Name, -1})
	}
	for i := 0; f != 0 && i < len(v.Items) && len(l.problems) < maxFindings; i++ {
		at.item = i
		l.walk(&v.Items[i], c, f, at)
	}
	if f == 0 || v.Kind != canonjson.String {
		return
	}
	text, has := value{v.Text, f, c, l}, charsOf(v.Text)
	for i := range checks {
		check := &checks[i]
		if check.fields&f == 0 || check.marks != (charset{}) && has[0]&check.marks[0]|has[1]&check.marks[1] == 0 {
			continue
		}
		if found := check.find(text); found != nil {
			l.warn(found.code, at.String(), v.Pos, text.message(found))
			return
		}
	}
}

func (l *linter) warn(code, path string, pos canonjson.Position, message string) {
	l.problems = append(l.problems, mandate.Problem{Warning: true, Code: code, Path: path, Pos: pos, Message: message})
}

var effectNouns = [...]string{mandate.Deny: "denial", mandate.Escalate: "escalation", mandate.Permit: "permit"}

func (v value) message(f *finding) string {
	result := ", so the " + effectNouns[v.clause.Effect] + " misses what it seems to name"
	switch {
	case v.in(group):
		result = ", so it is not the group that it seems to name"
	case v.in(literal):
		result = ", so the condition does not test what it seems to"
	}
	if MayHideSecret(v.text) || MayHideSecret(f.mend) {
		return "this value is not compared as it seems, and is not shown since it may hold a secret: " +
			"take it out of the mandate"
	}
	subject := quote(v.text) + " "
	if v.in(literal) {
		subject = "" // The cause names the string within the condition.
	}
	return fmt.Sprintf("%s%s%s: %s", subject, f.cause, result, f.mend)
}

// MayHideSecret reports whether text holds a secret, also one that a stray character has kept from being recognised.
func MayHideSecret(text string) bool {
	if _, found := credential.InText(text); found || !strings.ContainsFunc(text, isWide) {
		return found
	}
	// A stray character may have been added, or may stand for a plain one. A space is one after Bearer only.
	var dropped, retyped strings.Builder
	for _, r := range text {
		switch {
		case !isWide(r):
			dropped.WriteRune(r)
			retyped.WriteRune(r)
		case unicode.Is(unicode.Pd, r):
			retyped.WriteByte('-')
		case unicode.Is(unicode.Zs, r) && strings.HasSuffix(dropped.String(), "Bearer"),
			unicode.Is(unicode.Zs, r) && strings.HasSuffix(dropped.String(), "Basic"):
			dropped.WriteByte(' ')
			retyped.WriteByte(' ')
		default:
			retyped.WriteString(twinOf[r])
		}
	}
	_, found := credential.InText(dropped.String() + "\n" + retyped.String())
	return found
}

// quote writes text as JSON and YAML would read it, with an escape for each character that cannot be seen.
func quote(text string) string {
	var b strings.Builder
	for i, r := range []rune(text) {
		switch char := string(r); {
		case i == maxQuoted:
			return `"` + b.String() + `"…`
		case r == '"' || r == '\\':
			b.WriteString(`\` + char)
		case display.Text(char) != char:
			b.WriteString(strings.Trim(string(canonjson.AppendString(nil, char)), `"`))
		default:
			b.WriteRune(r)
		}
	}
	return `"` + b.String() + `"`
}

// write is the mend that gives the corrected text.
func write(text string) string {
	if strings.TrimSpace(text) == "" {
		return "remove it"
	}
	return "write " + quote(text)
}

// list writes values as a list, of which a long one shows only the start.
func list(items []string) string {
	const most = 8
	var quoted []string
	for _, item := range items[:min(len(items), most)] {
		quoted = append(quoted, quote(item))
	}
	if len(items) > most {
		quoted = append(quoted, "…")
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
