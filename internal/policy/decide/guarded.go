package decide

import (
	"slices"

	"github.com/writ/writ/internal/policy/condition"
	"github.com/writ/writ/internal/policy/mandate"
)

// decidePart answers the part that s has read. It goes through the guarded candidates in order, and
// stops as soon as the rest cannot matter, so that a when runs only if it bears on the outcome.
func (x *Index) decidePart(s *scratch) Verdict {
	first := x.literal.indexed.search(&s.literal, len(x.verdicts), s)
	permittable := s.permitted.kind != noKind
	if permittable {
		first = x.permits.indexed.search(&s.permitted, first, s)
	}
	first = x.denials.indexed.search(&s.folded, first, s)

	s.candidates, s.halfMet = s.candidates[:0], s.halfMet[:0]
	x.literal.guarded.search(&s.literal, first, s)
	x.denials.guarded.search(&s.folded, first, s)
	if permittable {
		x.permits.guarded.search(&s.permitted, first, s)
	}
	first, err := x.firstCandidate(first, mandate.Deny, s, func(clause int) bool {
		effect := x.mandate.Clauses[clause].Effect
		return x.meetsLiterally(clause, s, &s.meter) || effect == mandate.Deny && x.foldedRules[clause].meets(&s.folded, &s.meter)
	})

	decider := first
	if err == nil && x.verdictOf(first).Outcome != Deny {
		decider = x.escalations.indexed.search(&s.folded, first, s)
		s.candidates = s.candidates[:0]
		x.escalations.guarded.search(&s.folded, decider, s)
		s.addHalfMet(decider)
		meets := func(clause int) bool { return x.escalates(clause, s) }
		decider, err = x.firstCandidate(decider, mandate.Escalate, s, meets)
	}
	switch {
	case err != nil:
		return conditionFailed(&x.mandate.Clauses[decider], err)
	case !s.meter.Spend(0):
		return tooMuchWork()
	case decider < first:
		return x.escalateFolded(decider, first, s)
	}
	return x.conclude(decider, s.literal.kind)
}

// escalates reports whether a part meets an escalation's conditions other than when, in any spelling.
func (x *Index) escalates(clause int, s *scratch) bool {
	_, halfMet := slices.BinarySearch(s.halfMet, clause)
	return halfMet || x.foldedRules[clause].meets(&s.folded, &s.meter)
}

func (s *scratch) addHalfMet(before int) {
	n, _ := slices.BinarySearch(s.halfMet, before)
	s.candidates = append(s.candidates, s.halfMet[:n]...)
}

func (x *Index) meetsLiterally(clause int, s *scratch, m *condition.Meter) bool {
	return x.literalRules[clause].meets(x.literalQuery(clause, s), m)
}

func (x *Index) literalQuery(clause int, s *scratch) *query {
	if x.mandate.Clauses[clause].Effect == mandate.Permit {
		return &s.permitted
	}
	return &s.literal
}

// firstCandidate returns the earliest of s.candidates that meets its conditions or fails, or else none.
// The when of a clause with the effect restricting may hold in any spelling.
func (x *Index) firstCandidate(none int, restricting mandate.Effect, s *scratch, meets func(int) bool) (int, error) {
	for _, clause := range s.sortedCandidates() {
		if holds, err := x.holds(clause, meets(clause), restricting, s); holds || err != nil {
			return clause, err
		}
	}
	return none, nil
}

func (s *scratch) sortedCandidates() []int {
	s.meter.Spend(len(s.candidates) / 2)
	slices.Sort(s.candidates)
	return slices.Compact(s.candidates)
}

// holds finishes a clause whose other conditions were just tried.
func (x *Index) holds(clause int, met bool, restricting mandate.Effect, s *scratch) (bool, error) {
	when := x.literalRules[clause].when
	switch {
	case !s.meter.Spend(0):
		return false, condition.ErrSpent
	case !met || when == nil:
		return met, nil
	}
	var holds bool
	var err error
	switch effect := x.mandate.Clauses[clause].Effect; {
	case effect == restricting:
		holds, err = s.meter.HoldsInAnySpelling(when)
	case effect == mandate.Permit && s.permitted.climbs && when.ReadsTarget():
		// The text of such a command does not say what it reaches, so it meets no prefix or glob either.
		if s.trace != nil {
			s.trace.barred(clause, s.permitted.bar("when"))
		}
		return false, nil
	default:
		if holds, err = s.meter.Holds(when); !holds && effect == mandate.Escalate && when.Folds() {
			s.halfMet = append(s.halfMet, clause)
		}
	}
	if s.trace != nil {
		s.trace.ran(clause, holds, err, &s.meter, when)
	}
	return holds, err
}

// escalateFolded answers with an escalation that matches only when folded. The part could really be
// any of those that it matches down to the literal one, as `git $X` could, so it needs the
// approvals of them all: a respelling must not trade a clause's quorum for a smaller one.
func (x *Index) escalateFolded(decider, literal int, s *scratch) Verdict {
	verdict := x.verdicts[decider]
	verdict.Approvals = slices.Clip(verdict.Approvals)
	s.candidates = s.candidates[:0]
	x.approvals.search(&s.folded, literal, s)
	s.addHalfMet(literal)
	for _, clause := range s.sortedCandidates() {
		if clause <= decider || x.mandate.Clauses[clause].Approval == nil {
			continue
		}
		if holds, err := x.holds(clause, x.escalates(clause, s), mandate.Escalate, s); err != nil {
			return conditionFailed(&x.mandate.Clauses[clause], err)
		} else if holds {
			verdict.Approvals = append(verdict.Approvals, x.mandate.Clauses[clause].Approval)
		}
	}
	if v := x.conclude(literal, s.literal.kind); v.Outcome == Escalate {
		verdict.Approvals = append(verdict.Approvals, v.Approvals...)
	}
	return verdict
}
