package prove

import (
	"context"
	"slices"

	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/decide"
	"github.com/writ/writ/internal/policy/decide/clauseset"
	"github.com/writ/writ/internal/policy/mandate"
	"github.com/writ/writ/internal/policy/target"
)

// analysis is one pass over a mandate, which compares each clause with the earlier ones.
type analysis struct {
	prover
	*model
	writer       writer
	typicalHomes []string
	numbers      map[*mandate.Clause]int
	// alike has, for each clause, those that differ from it at most in their amounts and effects.
	alike []*clauseset.List
	// certain clauses have no glob and no when, and exact ones match all of their region.
	// For one that needsEngine, a search of regions alone could go wrong.
	restrictions, conditional, certain, exact, needsEngine set

	problems []mandate.Problem
	shadowed int
	// covered are the clauses that earlier ones leave nothing, and excepted those with an exception warning.
	covered, excepted set
}

// Problems examines a mandate that was read without errors, and that engine was compiled from. If the work runs out or
// ctx ends, the last problem is the error too_large. Only the first mandate.MaxProblems shadowed clauses get a Witness.
func Problems(ctx context.Context, m *mandate.Mandate, engine *decide.Index) []mandate.Problem {
	return analyze(ctx, m, engine, budget).problems
}

// MayBeShadowed reports whether any clause stands below a looser one of the same kind. If none does, there is
// nothing to prove, and Problems could give only warnings.
func MayBeShadowed(m *mandate.Mandate) bool {
	var above [mandate.Permit + 1]action.Kinds
	for i := range m.Clauses {
		c := &m.Clauses[i]
		if slices.ContainsFunc(above[c.Effect+1:], func(kinds action.Kinds) bool { return kinds&c.Match.Kinds != 0 }) {
			return true
		}
		above[c.Effect] |= c.Match.Kinds
	}
	return false
}

func analyze(ctx context.Context, m *mandate.Mandate, engine *decide.Index, steps int) *analysis {
	clauses := readClauses(m)
	a := newAnalysis(newModel(m, engine, clauses, newTrees(clauses)))
	a.prover = prover{ctx: ctx, left: steps}
	for _, later := range clauses[:len(m.Clauses)] {
		found := len(a.problems)
		if a.examine(later); a.spent() {
			a.problems = append(a.problems[:found], problemAt(later, decide.CodeTooLarge, tooLarge))
			return a
		}
	}
	if a.shadowed == 0 {
		a.examineAliases()
		a.examineHidden()
		a.examineBudgets()
	}
	return a
}

func newAnalysis(m *model) *analysis {
	a := &analysis{
		model: m, typicalHomes: typicalHomes(m.clauses), numbers: make(map[*mandate.Clause]int, len(m.clauses)),
		writer:  writer{unlisted("act", "s", m), unlisted("witness", "s", m), "Shows that a clause is shadowed."},
		covered: clauseset.New(len(m.clauses)), excepted: clauseset.New(len(m.clauses)),
	}
	a.restrictions = m.where(func(c *clause) bool { return c.Effect != mandate.Permit })
	a.conditional = m.where(func(c *clause) bool { return c.Match.When != nil })
	a.certain = m.where(func(c *clause) bool { return c.Match.When == nil && !c.hasGlob() })
	a.exact = m.where(func(c *clause) bool {
		return a.certain.Has(c.number) && c.commands == nil && len(c.targets) < 2
	})
	a.needsEngine = m.where(func(c *clause) bool {
		onCommands := m.mandate.Version == mandate.Writ1 && c.Match.Kinds.Has(action.Process)
		return !a.exact.Has(c.number) || c.Match.Targets != nil || onCommands && c.hasPath()
	})
	byKey := make(map[string]*clauseset.List, len(m.clauses))
	for _, c := range m.clauses {
		r, match := &c.region, &c.Match
		lists := append(r.words[:], r.prefixes, r.homes, match.TargetGlobs, match.Commands)
		if match.Targets != nil {
			lists = append(lists, match.TargetPrefixes)
		}
		key := c.key(r.kinds, lists...)
		if byKey[key] == nil {
			byKey[key] = new(clauseset.List)
		}
		byKey[key].Add(c.number)
		a.alike, a.numbers[c.Clause] = append(a.alike, byKey[key]), c.number
	}
	return a
}

func (a *analysis) examine(later *clause) {
	overlap := a.overlapping(a.model, later.number, later, later.region.kinds, foldedForms)
	first, found := overlap.First()
	if !found {
		return
	}
	looser := slices.Clone(overlap)
	for effect := range later.Effect + 1 {
		looser.Subtract(a.byEffect[effect])
	}
	if a.needsEngine.Has(later.number) || !isEmpty(intersection(overlap, a.needsEngine)) {
		a.examineByTrials(later, looser, overlap)
		return
	}
	if a.isCovered(later, overlap) {
		a.covered.Add(later.number)
	}
	if !isEmpty(looser) && a.isShadowed(later, looser, overlap) {
		return
	}
	if a.covered.Has(later.number) && !a.decidesAsWritten(later) {
		a.warnUnreachable(later, a.clauses[first], overlap)
	}
}

// reach returns the region in which a clause could decide.
func (a *analysis) reach(c *clause) *region {
	if c.Effect == mandate.Permit {
		return &c.region
	}
	return a.inRealHomes(c.region, nil)
}

// isCovered reports whether earlier clauses take every action that a clause could decide.
func (a *analysis) isCovered(later *clause, overlap set) bool {
	overriding := a.restrictions
	if later.Effect == mandate.Deny {
		overriding = a.byEffect[mandate.Deny]
	}
	_, escapes := a.escape(a.model, a.reach(later), overlap, overriding)
	return !escapes
}

// isShadowed reports a restriction that looser clauses defeat, or else warns of its exceptions.
func (a *analysis) isShadowed(later *clause, looser, overlap set) bool {
	exceptions, suspects := clauseset.New(later.number), clauseset.New(later.number)
	for earlier := range a.each(a.withoutTiers(later, looser)) {
		if a.spent() {
			break
		}
		if relation := a.relate(earlier, later); relation == exception {
			exceptions.Add(earlier.number)
		} else if relation == suspect && !a.covered.Has(earlier.number) {
			suspects.Add(earlier.number)
		}
	}
	if a.reportDecider(later, shadowedByOne, suspects, looser, overlap) ||
		a.looserDecideAll(later, looser, overlap) && a.reportDecider(later, shadowedByAll, looser, looser, overlap) {
		return true
	}
	a.warnOfExceptions(later, exceptions)
	return false
}

// withoutTiers leaves out, in one step, the clauses that are like a later one but have a lower ceiling, since there
// may be thousands.
func (a *analysis) withoutTiers(later *clause, looser set) set {
	rest := slices.Clone(looser)
	if amount := later.region.amount; amount != nil {
		tiers, higher := clauseset.New(later.number), clauseset.New(later.number)
		a.alike[later.number].AddTo(tiers)
		a.ceilings.Any.AddTo(higher)
		a.ceilings.AddAdmitting(higher, []byte(amount.Currency), amount.Value)
		tiers.Subtract(higher)
		rest.Subtract(tiers)
	}
	return rest
}

// looserDecideAll reports whether the looser clauses cover a restriction, and no other clause gets in before them.
func (a *analysis) looserDecideAll(later *clause, looser, overlap set) bool {
	if _, escapes := a.escape(a.model, a.reach(later), looser, looser); escapes {
		return false
	}
	for strict := range a.each(overlap) {
		if looser.Has(strict.number) {
			continue
		}
		both := a.shared(a.inRealHomes(later.region, strict.region.prefixes), &strict.region)
		if _, decides := a.escape(a.model, both, a.above(strict, overlap), overlap); decides || a.spent() {
			return false
		}
	}
	return true
}

// reportDecider reports a restriction as shadowed by the first candidate that decides one of its actions, if any does.
func (a *analysis) reportDecider(later *clause, message string, candidates, looser, overlap set) bool {
	for earlier := range a.each(candidates) {
		if a.spent() {
			break
		}
		both, literal := a.shared(&earlier.region, &later.region).shortestFirst(), earlier
		corner, found := a.escape(a.model, both, a.above(earlier, overlap), a.restrictions)
		if !found && earlier.Effect == mandate.Escalate && earlier.region.homes != nil {
			corner, literal, found = a.escalatesInHome(earlier, later, looser, overlap)
		}
		if found {
			a.reportShadowed(later, message, earlier, func() *action.Action {
				witness := a.spell(corner, literal, later)
				witness.Target = spellPath(corner.target, literal, later)
				return &witness
			})
			return true
		}
	}
	return false
}

// escalatesInHome looks for an action of a restriction, in a real home, that an escalation for ~/ decides:
//
//	escalate ~/
//	permit   /home/ana/a/b/
//	deny     /home/ana/a/
//
// A folded escalation gives way to any denial that is reached, so it takes a clause like the permit to end the search
// first. That clause is returned, since the witness must match it literally.
func (a *analysis) escalatesInHome(earlier, later *clause, looser, overlap set) (point, *clause, bool) {
	overriding := clauseset.New(later.number)
	overriding.Union(a.above(earlier, a.restrictions))
	overriding.Union(a.byEffect[mandate.Deny])
	for between := range a.each(looser) {
		if !a.spend(itemCost) {
			break
		}
		if between.number > earlier.number {
			all := a.shared(a.shared(&between.region, &earlier.region), &later.region)
			if corner, found := a.escape(a.model, all, a.above(between, overlap), overriding); found {
				return corner, between, true
			}
		}
	}
	return point{}, nil, false
}

// above returns the clauses of a set that come before one.
func (a *analysis) above(c *clause, s set) set {
	earlier := clauseset.Before(c.number)
	earlier.Intersect(s)
	a.spend(itemCost + 3*len(earlier))
	return earlier
}

// decidesAsWritten asks the engine whether a permit that is covered in folded form still decides by its own
// spellings, as one for /Data/ does below one for /data/. It tries each listed value.
func (a *analysis) decidesAsWritten(c *clause) bool {
	m := &c.Match
	for i := range max(len(m.Verbs), len(m.Counterparties), len(m.Agents), len(m.TargetPrefixes), 1) {
		var words [wordCount]string
		for field, list := range c.words {
			if list.entries != nil {
				words[field] = list.entries[i%len(list.entries)].written
			}
		}
		trial := a.writer.action(0, words, nil)
		if trial.Target, trial.Amount = target.Absolute, m.MaxAmount; m.TargetPrefixes != nil {
			trial.Target = m.TargetPrefixes[i%len(m.TargetPrefixes)]
		}
		for trial.Kind = range eachKind(m.Kinds) {
			if c.Effect != mandate.Permit || !a.spend(8*(itemCost+len(trial.Verb+trial.Counterparty+trial.Target))) {
				return false
			}
			if verdict, _ := a.engine.Weigh(&trial); verdict.Clause == c.Clause {
				return true
			}
		}
	}
	return false
}
