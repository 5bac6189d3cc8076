package decide

import (
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/mandate"
)

// Weigh is Match for an action with no workspace, and also returns the steps of the decision's budget that it took.
//
// It and Meets decide which mandates are valid, and that must never change. So they match narrowly: a restriction
// meets a target's folded form and its ~/ form, but none of its aliases, and its globs are not widened.
func (x *Index) Weigh(a *action.Action) (verdict Verdict, steps int) {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	defer s.forget()
	s.folded.narrow = true
	verdict = x.matchParts(a, nil, s)
	return verdict, s.meter.Spent()
}

// Meets reports whether the first part of an action meets a clause's conditions other than when:
// literally, and for a restriction also when folded. It too returns the steps that it took.
func (x *Index) Meets(clause int, a *action.Action) (literally, folded bool, steps int) {
	return x.meets(clause, a, true)
}

// Restricts is Meets for a restriction, as a decision sees it: with the action's workspace and its target's aliases.
func (x *Index) Restricts(clause int, a *action.Action) bool {
	_, folded, _ := x.meets(clause, a, false)
	return folded
}

func (x *Index) meets(clause int, a *action.Action, narrow bool) (literally, folded bool, steps int) {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	defer s.forget()
	s.folded.narrow = narrow
	if !x.readFirstPart(a, s) {
		return false, false, 0
	}
	literally = x.meetsLiterally(clause, s, &s.meter)
	folded = x.mandate.Clauses[clause].Effect != mandate.Permit && (literally || x.foldedRules[clause].meets(&s.folded, &s.meter))
	return literally, folded, s.meter.Spent()
}

// When reports whether the first part of an action meets a clause's when, and the steps that it took.
// A restriction's may hold in any spelling.
func (x *Index) When(clause int, a *action.Action) (holds bool, steps int) {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	defer s.forget()
	if x.readFirstPart(a, s) {
		holds, _ = x.holds(clause, true, min(x.mandate.Clauses[clause].Effect, mandate.Escalate), s)
	}
	return holds, s.meter.Spent()
}

func (x *Index) readFirstPart(a *action.Action, s *scratch) bool {
	s.trace = nil
	s.meter.Reset(a)
	p := part{kind: a.Kind, verb: a.Verb, target: a.Target}
	if x.splits(a) {
		parts, err := split(a, false)
		if err != nil || parts[0].blank {
			return false
		}
		p = parts[0]
	}
	return s.enter(a, x) == nil && x.readPart(a, &p, s) == nil
}
