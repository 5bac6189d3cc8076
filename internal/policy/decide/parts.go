package decide

import (
	"fmt"
	"slices"
	"strings"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/condition"
	"github.com/writ/writ/internal/policy/mandate"
	"github.com/writ/writ/internal/policy/shell"
	"github.com/writ/writ/internal/policy/target"
)

// strictness orders the outcomes of an action's parts.
var strictness = [...]int{Permit: 0, Escalate: 1, Deny: 2, Error: 3}

// part is a command or a file of a command line, or else a whole action.
type part struct {
	kind         action.Kind
	verb, target string
	command      *shell.Command
	// use is set for a file under know_programs.
	use *shell.Use
	// unclear is set on the stand-in for what could not be read of a line.
	unclear error
	// blank marks the stand-in for a line's commands when it has none.
	blank bool
	// optional is set when it needs no permit, and passed once it has met no clause either.
	optional, passed bool
	// whole is set on an action's own target. reached is set on a file that another leads to, and sameFile on the
	// first such, which a budget counts as one with it.
	whole, reached, sameFile bool
	// group is as for a shell.Command.
	group int
	// repeats is set when it may happen more than once. A command's is worked out only to charge it.
	repeats bool
	// decider is the clause that decided it, if one has.
	decider *mandate.Clause
}

func (x *Index) splits(a *action.Action) bool {
	return a.Kind == action.Process && x.mandate.Version == mandate.Writ1
}

func split(a *action.Action, knowPrograms bool) ([]part, error) {
	cwd, _ := a.Parameters.Get("cwd")
	if cwd.Kind != canonjson.String {
		cwd.Text = ""
	}
	parse := shell.Parse
	if knowPrograms {
		parse = shell.ParseKnown
	}
	line, err := parse(a.Target, cwd.Text)
	if err != nil {
		return nil, err
	}
	parts := make([]part, 0, max(len(line.Commands), 1)+len(line.Files)+len(line.Uses))
	for i := range line.Commands {
		c := &line.Commands[i]
		parts = append(parts, part{kind: a.Kind, verb: a.Verb, target: c.Text, command: c, optional: c.Optional, group: c.Group})
	}
	if line.Unclear != nil {
		parts[len(parts)-1].unclear = line.Unclear
	}
	// Some part must need a permit. Where there is a group, its other parts do.
	if !slices.ContainsFunc(parts, func(p part) bool { return !p.optional || p.group != 0 }) {
		parts = append(parts, part{kind: a.Kind, verb: a.Verb, blank: true})
	}
	for _, file := range line.Files {
		p := part{kind: action.File, verb: "read", target: file.Path, repeats: line.Repeated[file]}
		if file.Write {
			p.verb = "write"
		}
		parts = append(parts, p)
	}
	for i := range line.Uses {
		parts = append(parts, usePart(&line.Uses[i], a))
	}
	return withLinks(a, parts)
}

func usePart(u *shell.Use, a *action.Action) part {
	p := part{
		kind: action.File, verb: string(u.Verb), target: u.Path, use: u, optional: u.Maybe, group: u.Group,
		repeats: u.Repeats || u.Wild || u.Tree,
	}
	// Only the line's text is at hand, which does not say that a name is a directory's.
	if u.Path == a.Checkout || u.Path == a.Home {
		p.target += "/"
	}
	return p
}

// matchParts decides each part of an action. The strictest answer stands, and the first among equals.
func (x *Index) matchParts(a *action.Action, t *trace, s *scratch) Verdict {
	s.trace = t
	s.meter.Reset(a)
	if err := s.enter(a, x); err != nil {
		return unsafeTarget(err)
	}
	if !x.splits(a) && !reachesOthers(a) {
		whole := [...]part{{kind: a.Kind, verb: a.Verb, target: a.Target}}
		if s.charging == noCharges {
			return x.answer(a, &whole[0], s)
		}
		return x.charged(x.answer(a, &whole[0], s), a, whole[:], s)
	}
	parse := split
	if !x.splits(a) {
		parse = unsplit
	}
	// Which mandates are valid must not change as the table of programs grows.
	parts, err := parse(a, x.mandate.KnowPrograms && !s.folded.narrow)
	if err != nil {
		return unsafeTarget(err)
	}
	verdict := x.matchLine(a, parts, s)
	if s.charging != noCharges {
		return x.charged(verdict, a, parts, s)
	}
	return verdict
}

func (x *Index) matchLine(a *action.Action, parts []part, s *scratch) Verdict {
	verdict, strictest := x.fallback, -1
	var approvals []*mandate.Approval
	var asking, excused []int
	for i := range parts {
		p := &parts[i]
		p.optional = p.optional || slices.Contains(excused, p.group)
		v := x.answer(a, p, s)
		if p.passed {
			continue
		}
		if p.optional && p.group != 0 && v.Clause != nil && v.Clause.Effect == mandate.Permit {
			excused = append(excused, p.group)
		}
		if strictest < 0 || x.rank(v) > x.rank(verdict) {
			verdict, strictest = v, i
		}
		if v.Outcome == Error {
			break
		}
		if approvals = append(approvals, v.Approvals...); v.Outcome == Escalate {
			asking = append(asking, i)
		}
	}
	if strictest < 0 {
		return verdict
	}
	if verdict.Outcome == Permit || verdict.Outcome == Escalate {
		verdict.Approvals = distinct(approvals)
	}
	p := &parts[strictest]
	verdict.Part = p.subject()
	switch {
	case p.unclear != nil:
	case verdict.Code == CodeUnsafeTarget && p.use != nil && !p.use.Redirected:
		verdict.Reason = "for a file in a command's arguments: " + verdict.Reason
	case verdict.Code == CodeUnsafeTarget: // This comes before the search for credentials, so it quotes nothing.
		verdict.Reason = "for a redirection: " + verdict.Reason
	case len(parts) > 1 || verdict.unsure || x.mandate.KnowPrograms && verdict.Outcome != Permit:
		verdict.Reason = p.name() + ": " + verdict.Reason
	}
	if verdict.Outcome == Escalate && x.mandate.KnowPrograms {
		if others := alsoAsking(parts, asking, p); others != "" {
			verdict.Reason = strings.TrimSuffix(verdict.Reason, ".") + others
		}
	}
	return verdict
}

// rank orders the answers to a line's parts. Under know_programs, one that names its cause is the better to show.
func (x *Index) rank(v Verdict) int {
	rank := 3 * strictness[v.Outcome]
	switch {
	case !x.mandate.KnowPrograms || v.Outcome == Permit || v.unsure:
	case v.Clause != nil:
		rank += 2
	default:
		rank++
	}
	return rank
}

// alsoAsking names the other parts that an approval would cover, so that none hides behind a harmless one.
func alsoAsking(parts []part, asking []int, shown *part) string {
	const most = 3
	var names []string
	for _, i := range asking {
		if p := &parts[i]; p != shown && (p.group == 0 || p.group != shown.group) && p.name() != shown.name() {
			names = append(names, p.name())
		}
	}
	switch names = distinct(names); {
	case len(names) > most:
		names = append(names[:most], fmt.Sprintf("for %d more", len(names)-most))
	case len(names) == 0:
		return ""
	}
	return "; approval is also needed " + strings.Join(names, ", and ")
}

// forget keeps the pool from holding on to an action.
func (s *scratch) forget() {
	s.trace, s.folded.narrow, s.charging, s.named = nil, false, noCharges, nil
	s.roots = [2]string{}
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
		start := max(0, len(text)-1)
		for start > 0 && text[start-1] != '/' {
			start--
		}
		text = text[start:]
	}
	if len(text) > longest {
		text = append(text[:longest], '…')
	}
	switch {
	case p.unclear != nil:
		return "for what cannot be read of the line"
	case p.whole:
		return "for the target"
	case p.reached:
		return fmt.Sprintf("for %q, which a link leads to", string(text))
	case p.use != nil && !p.use.Redirected:
		doing := "for " + strings.TrimSuffix(strings.Replace(p.verb, "execute", "runn", 1), "e") + "ing"
		if p.use.Unknown != "" && strings.Trim(string(text), "*/") == "" {
			return doing + " a path that is not known"
		}
		return fmt.Sprintf("%s %q", doing, string(text))
	case p.kind == action.File:
		return fmt.Sprintf("for the redirection that %ss %q", p.verb, string(text))
	case len(text) == 0:
		return "for the part of the line that runs no program"
	}
	if p.command != nil && p.command.Variable {
		return fmt.Sprintf("for a variable, which counts as the command %q", string(text))
	}
	return fmt.Sprintf("for the command %q", string(text))
}

func (x *Index) answer(a *action.Action, p *part, s *scratch) Verdict {
	verdict, read := x.fallback, false
	if !p.blank {
		if err := x.readPart(a, p, s); err != nil {
			if verdict = unsafeTarget(err); p.use != nil && p.use.Maybe {
				verdict = x.doubt(mandate.UnknownPath, CodeUnknownPath, "it may name a file, and "+err.Error())
			}
		} else {
			verdict, read = x.decideRead(p, s), true
		}
	}
	p.decider = verdict.Clause
	if s.trace != nil {
		s.trace.record(x, p, verdict, read, s)
	}
	return verdict
}

// decideRead answers the part that s has read.
func (x *Index) decideRead(p *part, s *scratch) Verdict {
	judge := x
	if (p.optional || p.unclear != nil) && x.milder != nil { // The default does not apply, so it must not outrank a restriction.
		judge = x.milder
	}
	v := judge.decidePart(s)
	switch {
	case p.use != nil:
		v = judge.widen(v, p.use, s)
	case p.unclear != nil:
		return x.unclear(v, p.unclear)
	case p.command != nil && v.Code == CodeDefault && p.command.Doubt != "":
		v.Reason = "it can meet no permit, because " + p.command.Doubt
	case p.command != nil:
		v = x.possibly(v, p.command)
	}
	// A word that may be no file must not earn, or be charged for, what a permit gives.
	maybe := p.use != nil && p.use.Maybe && v.Clause != nil && v.Clause.Effect == mandate.Permit
	if p.passed = p.optional && v.Code == CodeDefault || maybe; p.passed {
		return refusal(Permit, CodeDefault, "no restriction meets this, and it needs no permit")
	}
	return v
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
	if q.doubt = c.Doubt; c.Doubt != "" || p.unclear != nil || len(c.Words) > 0 && target.Climbs(c.Words[0].Text) {
		q.kind = noKind
	}
	return nil
}

// noKind is the kind of a query that meets no rule at all.
const noKind = action.Kind(len(action.KindNames))
