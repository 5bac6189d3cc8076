package prove

import (
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/mandate"
)

// side is one of the two mandates of a comparison.
type side struct {
	*model
	// keys are the same for clauses that differ only in their ids, notes and budgets. first has the first with each.
	keys  []string
	first map[string]int
	// strict are the clauses that can give less than a plain permit, unless their kind requires a person.
	strict set
}

func newSide(m *model) *side {
	s := &side{model: m, first: make(map[string]int, len(m.clauses))}
	s.strict = m.where(func(c *clause) bool {
		return c.Effect != mandate.Permit || c.Match.When != nil || c.Approval != nil
	})
	for _, c := range m.clauses {
		key := fmt.Sprintf("%d %#v %t ", c.Effect, c.Approval, c.expands()) + c.matchKey()
		if _, repeated := s.first[key]; !repeated {
			s.first[key] = c.number
		}
		s.keys = append(s.keys, key)
	}
	return s
}

// matchKey is the same for clauses with the same conditions.
func (c *clause) matchKey() string {
	match := &c.Match
	lists := [][]string{
		match.Verbs, match.Counterparties, match.Agents,
		match.Targets, match.TargetPrefixes, match.TargetGlobs, match.Commands,
		{fmt.Sprintf("%#v", match.MaxAmount)},
	}
	for i, list := range lists {
		if len(list) > 1 {
			lists[i] = slices.Sorted(slices.Values(list))
		}
	}
	return c.key(match.Kinds, lists...)
}

// copiesIn returns, for each clause, the number of its first copy in another mandate, or else one past them all.
func (s *side) copiesIn(other *side) (numbers []int) {
	for _, key := range s.keys {
		number, found := other.first[key]
		if !found {
			number = len(other.clauses)
		}
		numbers = append(numbers, number)
	}
	return numbers
}

// answer returns what a clause answers for a kind, once requires_human has had its say.
func (s *side) answer(c *clause, kind action.Kind) mandate.Effect {
	if c.Effect == mandate.Permit && s.mandate.RequiresHuman.Has(kind) {
		return mandate.Escalate
	}
	return c.Effect
}

// comparison looks for the actions that are looser under the new side than under the old. Each such action is let
// through by a new clause, its first literal match, and was held back by an old one. So it sets a goal for each such
// pair of clauses, and for each way of holding back: a stricter effect, an approval, or a when that failed.
type comparison struct {
	prover
	old, new *side
	// inNew has the copies of the old side's clauses, and inOld those of the new side's.
	inNew, inOld []int
	times        [2]*time.Time
	kind         action.Kind
	// commands is set when the kind's targets are commands, and versionsDiffer when they are so on one side only.
	commands, versionsDiffer bool
	writer                   writer
	lines                    map[string][]line
	// confirm puts a trial to the engines, and wanted, unless it is nil, picks the places to search.
	confirm func(*action.Action) bool
	wanted  func(*place) bool
	// steers is set when confirm needs no promise of what a trial meets, so that a when may reshape one.
	steers bool
	// budgeted is set when either mandate has budgets. per has the names in their per, and fates the old side's budgets.
	budgeted bool
	per      []string
	fates    map[*mandate.Budget]fate

	found     []finding
	groups    map[[5]string]bool
	enough    int
	doubts    []Doubt
	truncated bool
}

func loosenings(p prover, from, to *side, shared trees) *comparison {
	s := &comparison{prover: p, new: to, groups: map[[5]string]bool{}, lines: map[string][]line{}}
	s.confirm, s.steers = s.replay, true
	s.budgeted = len(from.mandate.Budgets)+len(to.mandate.Budgets) > 0
	s.per, s.fates = perNames(from.mandate, to.mandate), fates(from.mandate, to.mandate)
	before, after := windowOf(from.mandate), windowOf(to.mandate)
	for _, at := range after.beyond(before) {
		// Outside its window, a mandate is one that denies everything.
		closed := &mandate.Mandate{Version: to.mandate.Version}
		s.run(newSide(newModel(closed, from.engine, readClauses(closed), shared)), at, at, len(s.found)+1)
	}
	if both := before.meet(after); !both.empty() {
		before, after = both, both
	}
	s.run(from, before.moment(), after.moment(), maxListed)
	s.programs()
	if s.budgets(); s.spent() {
		s.doubts = append(s.doubts, Doubt{Spent: true, Reason: doubtSpent})
	}
	s.truncated = s.truncated || s.done()
	return s
}

func (s *comparison) done() bool { return s.spent() || len(s.found) >= s.enough }

func (s *comparison) run(from *side, before, after *time.Time, enough int) {
	s.old, s.times, s.enough = from, [2]*time.Time{before, after}, enough
	s.inNew, s.inOld = s.old.copiesIn(s.new), s.new.copiesIn(s.old)
	s.writer = writer{s.unlisted("other", "s"), s.unlisted("agent", "s"), "Shows a change."}
	version := s.new.mandate.Version
	for kind := range eachKind(^action.Kinds(0)) {
		s.enter(kind)
		for _, c := range s.new.clauses {
			if c.Effect != mandate.Deny && c.region.kinds.Has(s.kind) && !s.done() {
				s.letThroughBy(c)
			}
		}
	}
	// A line with no command gets the default, whatever the clauses say.
	if !s.done() && version == mandate.Writ1 && s.old.mandate.Default < s.new.mandate.Default {
		s.replay(&action.Action{Agent: "agent", Kind: action.Process, Verb: "execute", Target: "#"})
	}
}

func (s *comparison) enter(kind action.Kind) {
	version := s.new.mandate.Version
	s.kind, s.commands = kind, kind == action.Process && version == mandate.Writ1
	s.versionsDiffer = kind == action.Process && version != s.old.mandate.Version
}

func (s *comparison) unlisted(text, suffix string) string {
	return unlisted(text, suffix, s.old.model, s.new.model)
}

// near returns the clauses of a side, before a number, that an action of the current kind may meet along with
// some others, of which it meets the first literally.
func (s *comparison) near(x *side, before int, c *clause, more ...*clause) set {
	near := s.overlapping(x.model, min(before, len(x.clauses)), c, action.Kinds(0).With(s.kind), everySpelling)
	s.keepPrograms(near, x.model, c, everySpelling)
	for _, other := range more {
		s.keepOverlapping(near, x.model, other, everySpelling)
		s.keepPrograms(near, x.model, other, everySpelling)
	}
	return near
}

// letThroughBy covers the actions whose first literal match on the new side is a clause.
func (s *comparison) letThroughBy(newClause *clause) {
	if s.versionsDiffer {
		s.settle(&goal{old: s.old.fallback(), new: newClause, needs: []need{{newClause, true, false}}})
		return
	}
	// No old clause below a copy of the new one was ever reached.
	holding := s.near(s.old, s.inOld[newClause.number]+1, newClause)
	if !s.old.mandate.RequiresHuman.Has(s.kind) {
		holding.Intersect(s.old.strict)
	}
	for oldClause := range s.old.each(holding) {
		if !s.spend(compareCost) || s.done() {
			return
		}
		// A copy above the new clause is as strict as it was, unless it is an escalation that fails only when folded.
		kept := s.inNew[oldClause.number] < newClause.number
		if oldClause.Effect == mandate.Escalate && oldClause.Match.When != nil && (!kept || oldClause.Approval == nil) {
			s.failedWhenFolded(oldClause, newClause)
		}
		if kept {
			continue
		}
		s.heldBack(oldClause, newClause, oldClause.Effect == mandate.Permit)
		if oldClause.Effect != mandate.Permit && oldClause.widerLiterally {
			s.heldBack(oldClause, newClause, true)
		}
	}
}

// heldBack covers the actions that met the old clause literally, or else folded.
func (s *comparison) heldBack(oldClause, newClause *clause, literally bool) {
	before := s.old.answer(oldClause, s.kind)
	g := goal{old: oldClause, new: newClause, needs: []need{{newClause, true, false}, {oldClause, literally, false}}}
	if stricter := g; before < s.new.answer(newClause, s.kind) {
		stricter.foldedNew = func(c *clause) bool { return c.Effect <= before }
		s.settle(&stricter)
	}
	if !implies(nil, oldClause.Approval) {
		s.neededApproval(g)
	}
	if oldClause.Match.When != nil {
		g.needs = []need{g.needs[0], {oldClause, literally || oldClause.Effect == mandate.Escalate, true}}
		s.settle(&g)
	}
}

// neededApproval covers the actions that needed the old clause's approval. An action needs those of the escalations
// that it meets folded above its first literal match, and that match's own unless it is a permit which they override.
func (s *comparison) neededApproval(g goal) {
	g.foldedOld = func(*clause) bool { return s.old.answer(g.old, s.kind) == mandate.Permit }
	g.foldedNew = func(c *clause) bool { return implies(c.Approval, g.old.Approval) }
	if !implies(g.new.Approval, g.old.Approval) {
		s.settle(&g)
	} else if s.new.answer(g.new, s.kind) == mandate.Permit {
		for _, through := range s.throughEscalations(g) {
			s.settle(through)
		}
	}
}

// failedWhenFolded covers the actions for which the when of an old escalation failed, though they met it only folded.
// The engine does not run that when once an earlier escalation holds, unless the clause has an approval to add.
func (s *comparison) failedWhenFolded(oldClause, newClause *clause) {
	g := goal{old: oldClause, new: newClause, needs: []need{{newClause, true, false}, {oldClause, false, true}}}
	g.foldedOld = func(*clause) bool { return oldClause.Approval == nil }
	g.foldedNew = func(*clause) bool { return true }
	if s.inNew[oldClause.number] >= newClause.number {
		s.settle(&g)
	}
	for escalation, through := range s.throughEscalations(g) {
		hidItBefore := oldClause.Approval == nil && s.inOld[escalation.number] < oldClause.number
		if !hidItBefore && escalation.number < s.inNew[oldClause.number] {
			through.foldedNew = func(c *clause) bool {
				return c.number < escalation.number ||
					c.Approval != nil && failAlike(c.Match.When, oldClause.Match.When)
			}
			s.settle(through)
		}
	}
}

// throughEscalations yields each escalation above a goal's new clause, with the part of the goal that meets it folded.
func (s *comparison) throughEscalations(g goal) iter.Seq2[*clause, *goal] {
	return func(yield func(*clause, *goal) bool) {
		above := intersection(s.near(s.new, g.new.number, g.new), s.new.byEffect[mandate.Escalate])
		for escalation := range s.new.each(above) {
			through := g
			through.needs = slices.Concat(g.needs, []need{{escalation, false, false}})
			if !s.spend(2*compareCost) || s.done() || !yield(escalation, &through) {
				return
			}
		}
	}
}
