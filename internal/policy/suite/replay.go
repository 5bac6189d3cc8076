package suite

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/decide"
	"github.com/writ/writ/internal/policy/mandate"
	"github.com/writ/writ/internal/policy/shell"
)

// Part is a command or a file of a line, or else a whole action, that was not permitted.
type Part struct {
	Kind   string `json:"kind"`
	Verb   string `json:"verb"`
	Target string `json:"target,omitempty"`
	// Restricted is set when more than the default stood in its way.
	Restricted bool `json:"restricted,omitempty"`
}

// Restricted reports whether an answer is a refusal for any cause but that no clause covers the action.
func Restricted(a decide.Answer) bool {
	return a.Outcome != decide.Permit.String() && (a.Code != decide.CodeDefault || decide.NamesRestriction(a.Reason))
}

// Judge sets what a mandate shows of an action that it has explained.
func (n *Notes) Judge(p *policy.Policy, e decide.Explanation, now time.Time) {
	m := p.Mandate()
	n.Parts, n.Restricted = unpermitted(e)
	n.Draft, n.KnowsPrograms = m.Version == mandate.Draft, m.KnowPrograms
	guarded := len(n.Parts) > 0 && !m.KnowPrograms && namesGuarded(p, e.Action, now)
	for i := range n.Parts {
		part := &n.Parts[i]
		// No permit would help with a kind that always needs a person.
		kind, _ := action.ParseKind(part.Kind)
		part.Restricted = part.Restricted || m.RequiresHuman.Has(kind)
		n.Restricted = n.Restricted || part.Restricted || guarded
	}
}

// Named returns the files that a command line's arguments name, or may name.
func Named(a *action.Action) (files []Part) {
	if a.Kind != action.Process {
		return nil
	}
	cwd, _ := a.Parameters.Get("cwd")
	line, _ := shell.ParseKnown(a.Target, cwd.Text) // One that cannot be read gets no permit anyway.
	for _, u := range line.Uses {
		if !u.Redirected {
			files = append(files, Part{Kind: action.File.String(), Verb: string(u.Verb), Target: u.Path})
		}
	}
	return files
}

// namesGuarded reports whether a line names a file that a restriction names too. Without know_programs, only
// the default keeps `cat .env` from it.
func namesGuarded(p *policy.Policy, a *action.Action, now time.Time) bool {
	guards := func(c decide.ClauseResult) bool {
		onTarget := func(r decide.ConditionResult) bool {
			return strings.HasPrefix(r.Name, "target") || r.Name == "when"
		}
		return c.Clause.Effect != mandate.Permit && c.Status != decide.Missed && slices.ContainsFunc(c.Conditions, onTarget)
	}
	return slices.ContainsFunc(Named(a), func(named Part) bool {
		file := *a
		file.Kind, file.Verb, file.Target = action.File, named.Verb, named.Target
		return slices.ContainsFunc(p.Explain(&file, now).Parts, func(part decide.Part) bool {
			return slices.ContainsFunc(part.Clauses, guards)
		})
	})
}

// unpermitted returns the parts that kept an action from a permit, and whether it is restricted. It errs towards
// that: a restriction counts even if the default outranks it, or its condition could not be worked out.
func unpermitted(e decide.Explanation) (parts []Part, restricted bool) {
	whole := Restricted(e.Answer) || e.Truncated
	met := func(c decide.ClauseResult) bool {
		return c.Clause.Effect != mandate.Permit && c.Status != decide.Missed && (c.Status != decide.NotEvaluated || whole)
	}
	for _, p := range e.Parts {
		if p.Outcome != decide.Permit.String() {
			part := Part{p.Kind, p.Verb, p.Target, p.Code != decide.CodeDefault || slices.ContainsFunc(p.Clauses, met)}
			parts, restricted = append(parts, part), restricted || part.Restricted
		}
	}
	if whole && !restricted { // Which part is at fault is not known.
		return nil, true
	}
	return parts, restricted
}

// Lacks says why a mandate's answer to a record would mean nothing, or returns "". explain is called only
// if some clause of m reads what the record lacks.
func Lacks(c Case, m *mandate.Mandate, explain func() decide.Explanation) string {
	switch {
	case c.Notes == nil:
		return ""
	case c.Want.Code == CodeNotJudged:
		return "the call was not judged"
	case c.Want.Code == decide.CodeCredential && c.Notes.Call != "":
		return "a credential was withheld"
	case !slices.ContainsFunc(m.Clauses, func(k mandate.Clause) bool { return reads(c, &k) != "" }):
		return ""
	}
	for _, part := range explain().Parts {
		for _, tried := range part.Clauses {
			ran := func(r decide.ConditionResult) bool { return r.Name == "when" && r.Status != decide.NotEvaluated }
			if what := reads(c, tried.Clause); what != "" && slices.ContainsFunc(tried.Conditions, ran) {
				return "clause " + strconv.Quote(tried.ID) + " reads " + what + ", which the record lacks"
			}
		}
	}
	return ""
}

// reads names something that a clause's when reads, and that the shadow saw or had verified but did not keep.
func reads(c Case, clause *mandate.Clause) (first string) {
	when := clause.Match.When
	if when == nil || c.Notes.Call == "" {
		return ""
	}
	for field := range c.Notes.Withheld {
		if name, ok := strings.CutPrefix(field, "parameters."); ok && when.MayRead(name) && (first == "" || field < first) {
			first = field
		}
	}
	for _, name := range when.Names() {
		if name == "caller" && c.Action.Caller == "" ||
			strings.HasPrefix(name, "user.") && c.Action.OnBehalfOf != "" && c.Action.User == nil {
			return name
		}
	}
	return first
}

func (p *Play) lacks(c Case, now time.Time) string {
	return Lacks(c, p.policy.Mandate(), func() decide.Explanation { return p.policy.Explain(c.Action, now) })
}

// turned returns the clause that permits the part of a line for which the record was refused, or nil. A permit
// names the clause of the line's first part, which is often only a cd.
func (p *Play) turned(c Case, v decide.Verdict, now time.Time) *mandate.Clause {
	if c.Notes == nil || v.Outcome != decide.Permit || c.Want.Outcome == decide.Permit.String() {
		return nil
	}
	subject := cmp.Or(c.Notes.Subject, Subject(c.Action, ""))
	for _, part := range p.policy.Explain(c.Action, now).Parts {
		program, _, _ := strings.Cut(part.Target, " ")
		named := part.Target == subject || path.Base(program) == subject
		if len(c.Notes.Parts) > 0 {
			named = part.Target == c.Notes.Parts[0].Target
		}
		if i := slices.IndexFunc(part.Clauses, func(r decide.ClauseResult) bool { return r.Decided }); named && i >= 0 {
			return part.Clauses[i].Clause
		}
	}
	return nil
}

// doubt says why a record's other answer may be due to what was withheld, or returns "".
func doubt(c Case, v decide.Verdict) string {
	switch {
	case c.Notes == nil:
	case c.Notes.Inexact:
		return "its answer may rest on text that was withheld"
	case c.Notes.Call != "" && v.Code == decide.CodeMissingPer && (len(c.Notes.Withheld) > 0 || c.Action.OnBehalfOf != ""):
		return "a budget keeps its totals by a value that the record lacks"
	}
	return ""
}

// bare permits no command and no file.
var bare = sync.OnceValue(func() *policy.Policy {
	return policy.Compile([]byte(`{"schema_version": "writ-1", "mandate_id": "bare", "purpose": "Split a line.",
		"default": "escalate", "clauses": [{"id": "none", "effect": "deny", "match": {"kind": ["device"]}}]}`))
})

// Split returns the parts that every mandate finds in an action, or none if it is unsafe.
func Split(a *action.Action) (parts []Part) {
	for _, p := range bare().Explain(a, time.Time{}).Parts {
		parts = append(parts, Part{Kind: p.Kind, Verb: p.Verb, Target: p.Target})
	}
	return parts
}

// Sole returns an action's only part, if a server's reason says that all it lacks is a clause for that.
func Sole(a *action.Action, reason string) []Part {
	parts := Split(a)
	if len(parts) != 1 {
		return nil
	}
	reason = strings.TrimPrefix(reason, "for the command "+strconv.Quote(parts[0].Target)+": ")
	if !decide.OnlyUncovered(reason) {
		return nil
	}
	return parts
}

// Subject is what a refusal ranks under when its mandate is not at hand: the program or the file that the reason
// names. Failing that, it is the line's first program but for cd.
func Subject(a *action.Action, reason string) (subject string) {
	if a.Kind != action.Process {
		return a.Target
	}
	reason, _, _ = strings.Cut(reason, `": `)
	for _, p := range Split(a) {
		first, _, _ := strings.Cut(p.Target, " ")
		name := path.Base(first)
		switch {
		case p.Kind == "file" && strings.HasSuffix(reason, `s "`+path.Base(p.Target)):
			return p.Target
		case p.Kind == "file" || first == "":
		case strings.HasPrefix(reason+" ", `for the command "`+first+" "):
			return name
		case subject == "" || subject == "cd":
			subject = name
		}
	}
	first, _, _ := strings.Cut(a.Target, " ")
	return cmp.Or(subject, first)
}
