package prove

import (
	"fmt"
	"slices"
	"strings"

	totals "github.com/writ/writ/internal/budget"
	"github.com/writ/writ/internal/policy/decide"
	"github.com/writ/writ/internal/policy/mandate"
)

const (
	whatBudget = "budget"
	// modelCost is for reading one clause into a model.
	modelCost = 100 * itemCost
)

// weakening says how a budget holds less back than an old one of the same id did, or "" if it does not.
func weakening(was, is *mandate.Budget) string {
	var ways []string
	add := func(holds bool, way string) {
		if holds {
			ways = append(ways, way)
		}
	}
	sameUnit := strings.EqualFold(totals.Currency(was), totals.Currency(is))
	add(!sameUnit, "its unit changes, so its totals start again")
	add(sameUnit && totals.Series("", was) != totals.Series("", is), "its `per` changes, so its totals start again")
	add(sameUnit && totals.Max(is).Compare(totals.Max(was)) > 0, "its cap is raised")
	add(is.Window < was.Window, "its window is shorter")
	add(is.Over > was.Over, "an approval can go past it")
	return strings.Join(ways, ", and ")
}

// fate is what has become of an old budget.
type fate struct {
	// heir is the new budget with its id, if there is one.
	heir *mandate.Budget
	// weakened says why the heir does not stand in for it, or is empty if it does.
	weakened string
}

func fates(before, after *mandate.Mandate) map[*mandate.Budget]fate {
	heirs, all := map[string]*mandate.Budget{}, map[*mandate.Budget]fate{}
	for i := range after.Budgets {
		heirs[after.Budgets[i].ID] = &after.Budgets[i]
	}
	for i := range before.Budgets {
		was := &before.Budgets[i]
		switch heir := heirs[was.ID]; {
		case heir == nil:
			all[was] = fate{nil, "it is removed, or renamed so that its totals start again"}
		case before.ID != after.ID:
			all[was] = fate{heir, "the mandate_id changes, so its totals start again"}
		default:
			all[was] = fate{heir, weakening(was, heir)}
		}
	}
	return all
}

// keptBy reports whether some of the new mandate's budgets hold back all that the old one did.
func (f fate) keptBy(budgets []*mandate.Budget) bool {
	return f.weakened == "" && slices.Contains(budgets, f.heir)
}

func budgetsOf(v decide.Verdict) (budgets []*mandate.Budget) {
	for _, c := range v.Charges {
		budgets = append(budgets, c.Budget)
	}
	return budgets
}

// lostBudgets returns the old budgets that bound an action more than the new ones do, in a Check or in a grant.
func (s *comparison) lostBudgets(before, after answer) (lost []*mandate.Budget) {
	compare := func(was, is decide.Verdict) {
		for _, b := range budgetsOf(was) {
			if ranks[is.Outcome] != mandate.Deny && !s.fates[b].keptBy(budgetsOf(is)) && !slices.Contains(lost, b) {
				lost = append(lost, b)
			}
		}
	}
	if before.Outcome == decide.Permit && after.Outcome == decide.Permit {
		compare(before.Verdict, after.Verdict)
	}
	compare(before.grant, after.grant)
	return lost
}

// budgets covers the actions that an old budget bound, and that the new side lets through without it.
func (s *comparison) budgets() {
	from, to := s.old, s.new
	users, keepers := map[*mandate.Budget][]*clause{}, map[*mandate.Budget][]*clause{}
	for _, c := range slices.Concat(from.clauses, to.clauses) {
		for _, b := range c.Budgets {
			if c.number < len(from.clauses) && from.clauses[c.number] == c {
				users[b] = append(users[b], c)
			} else {
				keepers[b] = append(keepers[b], c)
			}
		}
	}
	for i := range from.mandate.Budgets {
		b := &from.mandate.Budgets[i]
		var keeping []*clause
		if s.fates[b].weakened == "" {
			keeping = keepers[s.fates[b].heir]
		}
		doubts := len(s.doubts)
		for _, c := range users[b] {
			s.inChecks(c, s.fates[b])
		}
		if s.inGrants(users[b], keeping); len(s.doubts) > doubts && s.withoutWitness(b, users[b]) {
			s.doubts = s.doubts[:doubts]
		}
	}
}

// inChecks covers the actions that a budgeted permit decided, and that a permit without the budget decides instead.
func (s *comparison) inChecks(oldClause *clause, f fate) {
	if oldClause.Effect != mandate.Permit {
		return
	}
	always := func(*clause) bool { return true }
	for kind := range eachKind(oldClause.region.kinds &^ s.new.mandate.RequiresHuman) {
		s.enter(kind)
		permits := s.near(s.new, s.inNew[oldClause.number]+1, oldClause)
		permits.Intersect(s.new.byEffect[mandate.Permit])
		for c := range s.new.each(permits) {
			if !s.spend(compareCost) || s.done() {
				return
			}
			if s.inOld[c.number] >= oldClause.number && !f.keptBy(c.Budgets) {
				needs := []need{{c, true, false}, {oldClause, true, false}}
				s.settle(&goal{old: oldClause, new: c, needs: needs, foldedOld: always, foldedNew: always})
			}
		}
	}
}

// asDenial returns a clause that meets what another does in any spelling, as a grant's charges do.
func asDenial(c *clause) mandate.Clause {
	return mandate.Clause{ID: c.ID, Effect: mandate.Deny, Match: c.Match}
}

// inGrants covers the actions whose grant charged a budget, and does not any more. A grant charges each clause that
// it meets when folded, wherever that stands. So this is the usual question, asked of two other mandates: one denies
// what the budget's old clauses match, and the other is the new mandate under denials of what its new clauses match.
func (s *comparison) inGrants(users, keepers []*clause) {
	from, to, inNew, inOld := s.old, s.new, s.inNew, s.inOld
	before := &mandate.Mandate{Version: from.mandate.Version, Default: mandate.Permit}
	after := &mandate.Mandate{
		Version: to.mandate.Version, Default: to.mandate.Default, ExpandPermits: to.mandate.ExpandPermits,
	}
	kept := map[string]bool{}
	for _, c := range keepers {
		kept[c.matchKey()], after.Clauses = true, append(after.Clauses, asDenial(c))
	}
	for _, c := range users {
		if !kept[c.matchKey()] {
			before.Clauses = append(before.Clauses, asDenial(c))
		}
	}
	if before.Clauses == nil || s.done() || !s.spend(modelCost*(len(users)+len(keepers)+len(to.clauses))) {
		return
	}
	after.Clauses = append(after.Clauses, to.mandate.Clauses...)
	oldClauses, newClauses := readWideClauses(before), readWideClauses(after)
	shared := newTrees(slices.Concat(oldClauses, newClauses))
	s.new = newSide(newModel(after, to.engine, newClauses, shared))
	s.run(newSide(newModel(before, from.engine, oldClauses, shared)), s.times[0], s.times[1], s.enough)
	s.old, s.new, s.inNew, s.inOld = from, to, inNew, inOld
}

// withoutWitness records a budget as looser if a clause that is otherwise the same has lost it, for when no action
// that meets the clause was found. It reports whether the budget is on record.
func (s *comparison) withoutWitness(b *mandate.Budget, users []*clause) bool {
	if slices.ContainsFunc(s.found, func(f finding) bool { return f.budget == b }) {
		return true
	}
	stated := func(c *clause) answer {
		reason := fmt.Sprintf("clause %q is the same but for its budgets", c.ID)
		v := decide.Verdict{Outcome: decide.Outcome(c.Effect), Code: decide.CodeClause, Reason: reason, Clause: c.Clause}
		return answer{Verdict: v}
	}
	for _, c := range users {
		if at := s.inNew[c.number]; at < len(s.new.clauses) && !s.fates[b].keptBy(s.new.clauses[at].Budgets) {
			s.record(finding{what: whatBudget, budget: b, fate: s.fates[b], before: stated(c), after: stated(s.new.clauses[at])})
			return true
		}
	}
	return false
}

// terms describes a budget, which may be nil.
func terms(b *mandate.Budget) string {
	if b == nil {
		return ""
	}
	text := strings.TrimSpace(totals.Max(b).String()+" "+totals.Currency(b)) + " in " + totals.WindowText(b.Window)
	if len(b.Per) > 0 {
		text += " per " + strings.Join(b.Per, " and ")
	}
	return text + ", then " + b.Over.String()
}

// perNames returns each name in the per of the mandates' budgets, once.
func perNames(mandates ...*mandate.Mandate) (names []string) {
	for _, m := range mandates {
		for _, b := range m.Budgets {
			names = append(names, b.Per...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
