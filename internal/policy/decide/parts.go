package decide

import (
	"fmt"
	"slices"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/condition"
	"github.com/writ/writ/internal/policy/mandate"
	"github.com/writ/writ/internal/policy/shell"
	"github.com/writ/writ/internal/policy/target"
)

// strictness orders the outcomes of an action's parts.
var strictness = [...]int{Permit: 0, Escalate: 1, Deny: 2, Error: 3}

// part is a command or a redirected file of a command line, or else a whole action.
type part struct {
	kind         action.Kind
	verb, target string
	command      *shell.Command
	// blank marks the stand-in for a line's commands when it has none.
	blank bool
	// repeats is set when it may happen more than once. A command's is worked out only to charge it.
	repeats bool
	// decider is the clause that decided it, if one has.
	decider *mandate.Clause
}

func (x *Index) splits(a *action.Action) bool {
	return a.Kind == action.Process && x.mandate.Version == mandate.Writ1
}

func split(a *action.Action) ([]part, error) {
	cwd, _ := a.Parameters.Get("cwd")
	if cwd.Kind != canonjson.String {
		cwd.Text = ""
	}
	line, err := shell.Parse(a.Target, cwd.Text)
	if err != nil {
		return nil, err
	}
	parts := make([]part, 0, max(len(line.Commands), 1)+len(line.Files))
	if len(line.Commands) == 0 {
		parts = append(parts, part{kind: a.Kind, verb: a.Verb, blank: true})
	}
	for i := range line.Commands {
		parts = append(parts, part{kind: a.Kind, verb: a.Verb, target: line.Commands[i].Text, command: &line.Commands[i]})
	}
	for _, file := range line.Files {
		p := part{kind: action.File, verb: "read", target: file.Path, repeats: line.Repeated[file]}
		if file.Write {
			p.verb = "write"
		}
		parts = append(parts, p)
	}
	return parts, nil
}

// matchParts decides each part of an action. The strictest answer stands, and the first among equals.
func (x *Index) matchParts(a *action.Action, t *trace, s *scratch) Verdict {
	s.trace = t
	s.meter.Reset(a)
	if err := s.enter(a, x); err != nil {
		return unsafeTarget(err)
	}
	if !x.splits(a) {
		whole := [...]part{{kind: a.Kind, verb: a.Verb, target: a.Target}}
		if s.charging == noCharges {
			return x.answer(a, &whole[0], s)
		}
		return x.charged(x.answer(a, &whole[0], s), a, whole[:], s)
	}
	parts, err := split(a)
	if err != nil {
		return unsafeTarget(err)
	}
	var verdict Verdict
	var approvals []*mandate.Approval
	strictest := 0
	for i := range parts {
		v := x.answer(a, &parts[i], s)
		if i == 0 || strictness[v.Outcome] > strictness[verdict.Outcome] {
			verdict, strictest = v, i
		}
		if v.Outcome == Error {
			break
		}
		approvals = append(approvals, v.Approvals...)
	}
	if verdict.Outcome == Permit || verdict.Outcome == Escalate {
		verdict.Approvals = distinct(approvals)
	}
	verdict.Part = parts[strictest].subject()
	switch {
	case verdict.Code == CodeUnsafeTarget: // This comes before the search for credentials, so it quotes nothing.
		verdict.Reason = "for a redirection: " + verdict.Reason
	case len(parts) > 1:
		verdict.Reason = parts[strictest].name() + ": " + verdict.Reason
	}
	if s.charging != noCharges {
		return x.charged(verdict, a, parts, s)
	}
	return verdict
}

// forget keeps the pool from holding on to an action.
func (s *scratch) forget() {
	s.trace, s.folded.narrow, s.charging = nil, false, noCharges
	s.meter.Reset(nil)
}

func distinct[T comparable](list []T) []T {
	if len(list) < 2 {
		return list
	}
	seen := map[T]bool{}
	return slices.DeleteFunc(list, func(item T) bool {
		repeated := seen[item]
		seen[item] = true
		return repeated
	})
}

func (p *part) subject() *Subject {
	s := &Subject{Kind: p.kind, Verb: p.verb, Target: p.target}
	if p.command != nil {
		s.Program = p.command.Program()
	}
	return s
}

// name gives only the end of a file's path, whose start may be a parameter's value.
func (p *part) name() string {
	const longest = 60
	text := []rune(p.target)
	if p.kind == action.File {
		start := len(text)
		for start > 0 && text[start-1] != '/' {
			start--
		}
		text = text[start:]
	}
	if len(text) > longest {
		text = append(text[:longest], '…')
	}
	switch {
	case p.kind == action.File:
		return fmt.Sprintf("for the redirection that %ss %q", p.verb, string(text))
	case len(text) == 0:
		return "for the part of the line that runs no program"
	}
	return fmt.Sprintf("for the command %q", string(text))
}

func (x *Index) answer(a *action.Action, p *part, s *scratch) Verdict {
	verdict, read := x.fallback, false
	if !p.blank {
		if err := x.readPart(a, p, s); err != nil {
			verdict = unsafeTarget(err)
		} else {
			verdict, read = x.decidePart(s), true
		}
	}
	p.decider = verdict.Clause
	if s.trace != nil {
		s.trace.record(x, p, verdict, read, s)
	}
	return verdict
}

// readPart spells a part as an action of its own.
func (x *Index) readPart(whole *action.Action, p *part, s *scratch) error {
	a := action.Action{Agent: whole.Agent, Kind: p.kind, Verb: p.verb, Target: p.target, Counterparty: whole.Counterparty, Amount: whole.Amount}
	// Every part spells the action's words again, and they can be long.
	s.meter.Spend((len(a.Agent) + len(a.Verb) + len(a.Counterparty) + len(a.Target)) / entriesPerStep)
	if a.Amount != nil {
		s.meter.Spend(len(a.Amount.Currency) / entriesPerStep)
	}
	s.meter.Enter(condition.Part{Kind: p.kind, Verb: p.verb, Target: p.target})
	c := p.command
	if c == nil {
		err := s.read(&a, x.hasAgents)
		s.permitted = s.literal
		return err
	}
	s.folded.target = target.AppendFoldedCommand(s.folded.target[:0], c.Text)
	_ = s.readRest(&a, x.hasAgents) // A command's text is never unsafe.
	s.literal.commands = x.phrases.AppendLiteral(s.literal.commands, c)
	s.folded.commands = x.phrases.AppendLoose(s.folded.commands, c)
	s.meter.Spend(len(s.folded.commands))
	slices.Sort(s.literal.commands)
	slices.Sort(s.folded.commands)

	q := &s.permitted
	*q = s.literal
	q.vague = c.Assigns || slices.ContainsFunc(c.Words, func(w shell.Word) bool { return w.Unknown })
	q.climbs = q.vague || slices.ContainsFunc(c.Words, func(w shell.Word) bool { return target.Climbs(w.Text) })
	if len(c.Words) > 0 && target.Climbs(c.Words[0].Text) {
		q.kind = noKind
	}
	return nil
}

// noKind is the kind of a query that meets no rule at all.
const noKind = action.Kind(len(action.KindNames))
