// Package analyze finds the clauses of a mandate that do not do what they appear to do. It compares
// folded forms and is exact for them: it reports a clause as shadowed only with a witness, an action
// that the clause matches and that the engine gives to a looser one. Where a glob or a when leaves that
// open, it warns that it is undecided. Its work has a fixed budget.
package analyze

import (
	"slices"

	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/decide"
	"github.com/writ/writ/internal/policy/decide/clauseset"
	"github.com/writ/writ/internal/policy/mandate"
)

// The codes of the problems that the analysis finds.
const (
	CodeShadowed    = "shadowed"
	CodeException   = "exception"
	CodeUnreachable = "unreachable"
	CodeUndecided   = "undecided"
)

// The budget counts steps of about the cost of one word of a clause set.
const (
	budget   = 2_000_000_000
	itemCost = 60 // for handling one clause, value or prefix by itself
)

// analysis is one pass over a mandate's clauses, in order.
type analysis struct {
	*catalog
	*writ1   // nil for a Draft
	engine   *decide.Index
	left     int // of the budget
	problems []mandate.Problem
	shadowed int
	// dead are the clauses that earlier ones cover, and excepted those with an exception warning.
	dead, excepted clauseset.Set
	// levels, meeting and viaHome are the memory of a search.
	levels           [wordCount + 1]clauseset.Set
	meeting, viaHome clauseset.Set
}

// Problems analyses a mandate that was read without errors, and that engine was compiled from.
// Only the shadowed clauses that can be listed, the first mandate.MaxProblems, get a Witness.
func Problems(m *mandate.Mandate, engine *decide.Index) []mandate.Problem {
	return run(m, engine, budget).problems
}

func run(m *mandate.Mandate, engine *decide.Index, steps int) *analysis {
	n := len(m.Clauses)
	a := &analysis{catalog: newCatalog(m.Clauses), engine: engine, left: steps, dead: clauseset.New(n), excepted: clauseset.New(n)}
	if m.Version == mandate.Writ1 {
		a.writ1 = newWrit1(m.Clauses)
	}
	for l := range n {
		found := len(a.problems)
		a.examine(l)
		if a.left < 0 {
			a.problems = a.problems[:found] // an unfinished search proves nothing
			a.report(l, false, decide.CodeTooLarge, "the clauses overlap in too many ways to check for shadowing: "+
				"split the mandate, or shorten the lists of the clauses that overlap this one")
			break
		}
	}
	return a
}

// spend charges the budget, and reports whether any is left.
func (a *analysis) spend(steps int) bool {
	a.left -= steps
	return a.left >= 0
}

func (a *analysis) examine(l int) {
	overlap := a.overlapping(l)
	if _, found := overlap.First(); !found {
		return
	}
	if a.writ1 != nil && (a.rich.Has(l) || slices.Clone(overlap).Intersect(a.rich)) {
		a.examineRich(l, overlap)
		return
	}
	if a.isCovered(l, overlap) {
		a.dead.Add(l)
	}
	looser := a.looserThan(l, overlap)
	if _, found := looser.First(); found {
		exceptions, suspects := a.classify(l, looser)
		if a.shadowedByOne(l, suspects, looser, overlap) || a.shadowedByAll(l, looser, overlap) {
			return
		}
		a.warnOfExceptions(l, exceptions)
	}
	if a.dead.Has(l) && !a.decidesAsWritten(l) {
		first, _ := overlap.First()
		a.reportUnreachable(l, first)
	}
}

func (a *analysis) looserThan(l int, overlap clauseset.Set) clauseset.Set {
	looser := slices.Clone(overlap)
	for effect := range a.clauses[l].Effect + 1 {
		looser.Subtract(a.byEffect[effect])
	}
	return looser
}

// isCovered reports whether earlier clauses take every action that l could decide.
func (a *analysis) isCovered(l int, overlap clauseset.Set) bool {
	whole, overriding := a.regions[l], a.restrictions
	if a.clauses[l].Effect != mandate.Permit {
		whole.prefixes = a.expand(&whole, nil)
	}
	if a.clauses[l].Effect == mandate.Deny {
		overriding = a.byEffect[mandate.Deny]
	}
	_, escapes := a.escape(&whole, overlap, overriding)
	return !escapes
}

// classify sorts the looser clauses into l's exceptions and the rest, leaving out its amount tiers.
func (a *analysis) classify(l int, looser clauseset.Set) (exceptions, suspects clauseset.Set) {
	outer := &a.regions[l]
	exceptions, suspects = clauseset.New(l), clauseset.New(l)
	for e := range a.withoutTiers(l, looser).All() {
		inner := &a.regions[e]
		if !a.spend(itemCost) {
			break
		}
		switch {
		case !admits(outer.amount, inner.amount) || !a.within(inner, outer):
			suspects.Add(e)
		case !a.within(outer, inner):
			exceptions.Add(e)
		case admits(inner.amount, outer.amount): // the two are equal
			suspects.Add(e)
		}
	}
	return exceptions, suspects
}

// withoutTiers leaves out the lower tiers that are written as l is in one step, since there may be thousands.
func (a *analysis) withoutTiers(l int, looser clauseset.Set) clauseset.Set {
	rest, outer := slices.Clone(looser), &a.regions[l]
	if outer.amount != nil {
		tiers, higher := clauseset.New(l), clauseset.New(l)
		a.shapes[outer.shape].AddTo(tiers)
		a.ceilings.Any.AddTo(higher)
		a.ceilings.AddAdmitting(higher, []byte(outer.amount.Currency), outer.amount.Value)
		tiers.Subtract(higher)
		rest.Subtract(tiers)
	}
	return rest
}

// shadowedByOne looks for a suspect that really decides some action that l matches.
func (a *analysis) shadowedByOne(l int, suspects, looser, overlap clauseset.Set) bool {
	suspects.Subtract(a.dead)
	e, found := a.findDecider(l, suspects, looser, overlap)
	if found {
		a.reportShadowed(l, a.shadowedByOneMessage(l, e.clause), func() action.Action { return a.witness(l, e) })
	}
	return found
}

// shadowedByAll checks whether the looser clauses between them decide all that l matches.
func (a *analysis) shadowedByAll(l int, looser, overlap clauseset.Set) bool {
	whole := a.regions[l]
	whole.prefixes = a.expand(&whole, nil)
	if _, escapes := a.escape(&whole, looser, looser); escapes {
		return false
	}
	for s := range overlap.All() {
		if looser.Has(s) {
			continue
		}
		whole.prefixes = a.expand(&a.regions[l], a.regions[s].prefixes)
		shared, earlier := a.meet(&whole, &a.regions[s]), a.before(overlap, s)
		if _, decides := a.escape(&shared, earlier, overlap); decides || a.left < 0 {
			return false
		}
	}
	e, found := a.findDecider(l, looser, looser, overlap)
	if found {
		a.reportShadowed(l, a.shadowedByAllMessage(l, e.clause), func() action.Action { return a.witness(l, e) })
	}
	return found
}

// evidence is a point that a clause decides, once it is spelled as the clause speller spells it.
type evidence struct {
	point           point
	clause, speller int
}

// findDecider returns the first of the candidates that decides a point of l.
func (a *analysis) findDecider(l int, candidates, looser, overlap clauseset.Set) (evidence, bool) {
	for e := range candidates.All() {
		if a.left < 0 {
			break
		}
		shared := a.meet(&a.regions[e], &a.regions[l])
		if p, found := a.escape(shared.shortestFirst(), a.before(overlap, e), a.restrictions); found {
			return evidence{p, e, e}, true
		}
		if a.clauses[e].Effect == mandate.Escalate && a.regions[e].homes != nil {
			if proof, found := a.decidesInHome(l, e, looser, overlap); found {
				return proof, true
			}
		}
	}
	return evidence{}, false
}

// decidesInHome looks for a point of l in a real home directory that the ~/ escalation e decides.
// No such point matches e literally, so it takes a later loose clause to keep l from denying it.
func (a *analysis) decidesInHome(l, e int, looser, overlap clauseset.Set) (evidence, bool) {
	overriding := clauseset.New(l)
	overriding.Union(a.before(a.restrictions, e))
	overriding.Union(a.byEffect[mandate.Deny])
	for speller := range looser.All() {
		if !a.spend(itemCost) {
			break
		}
		if speller <= e {
			continue
		}
		shared := a.meet(&a.regions[speller], &a.regions[e])
		shared = a.meet(&shared, &a.regions[l])
		if p, found := a.escape(&shared, a.before(overlap, speller), overriding); found {
			return evidence{p, e, speller}, true
		}
	}
	return evidence{}, false
}

// before returns the clauses of s that come before the given one.
func (a *analysis) before(s clauseset.Set, clause int) clauseset.Set {
	earlier := clauseset.Before(clause)
	earlier.Intersect(s)
	a.spend(itemCost + 3*len(earlier))
	return earlier
}
