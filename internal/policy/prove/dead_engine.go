package prove

import (
	"iter"
	"slices"

	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/condition"
	"github.com/writ/writ/internal/policy/decide"
	"github.com/writ/writ/internal/policy/decide/clauseset"
	"github.com/writ/writ/internal/policy/mandate"
)

// maxTrials is the most actions that are tried for one question. Past it, nothing is proved.
const maxTrials = 20_000

// examineByTrials examines a clause that has, or overlaps one that has, a condition which regions leave out.
// Regions only narrow the search here: the engine is asked about each corner, and has the last word.
func (a *analysis) examineByTrials(later *clause, looser, overlap set) {
	looser = a.withoutTiers(later, looser)
	a.keepPrograms(looser, a.model, later, foldedForms)
	exceptions := clauseset.New(later.number)
	var unsettled *clause
	for earlier := range a.each(looser) {
		if a.spent() {
			return
		}
		if a.apart(earlier, later) {
			continue
		}
		a.spend(3 * itemCost)
		switch a.relate(earlier, later) {
		case exception:
			exceptions.Add(earlier.number)
		case suspect, unclear:
			if result := a.tryPair(earlier, later, overlap); result == witnessed {
				return
			} else if result == doubted && unsettled == nil {
				unsettled = earlier
			}
		}
	}
	witness, decider, covered := a.tryOwnCorners(later, overlap)
	if witness != nil {
		a.reportShadowed(later, shadowedByAll, decider, func() *action.Action { return witness })
		return
	}
	a.warnOfExceptions(later, exceptions)
	if unsettled != nil {
		a.warn(later, CodeUndecided, isUndecided, unsettled)
	} else if covered {
		a.warnUnreachable(later, decider, overlap)
	}
}

// decider returns the clause that decides an action, or else the default, and the verdict's code.
func (a *analysis) decider(trial *action.Action) (*clause, string) {
	verdict, steps := a.engine.Weigh(trial)
	a.spend(engineCost*steps + parseCost(trial.Target))
	if verdict.Clause == nil {
		return a.fallback(), verdict.Code
	}
	return a.clauses[a.numbers[verdict.Clause]], verdict.Code
}

func (a *analysis) meets(c *clause, trial *action.Action, literally bool) bool {
	literal, folded, steps := a.engine.Meets(c.number, trial)
	a.spend(engineCost*steps + parseCost(trial.Target))
	return literally && literal || !literally && folded && a.meetsBasic(c, trial)
}

// meetsWhen asks the engine about a when that reads the action, which a sample alone cannot settle.
func (a *analysis) meetsWhen(c *clause, trial *action.Action) bool {
	if !c.Match.When.ReadsAction() {
		return true
	}
	holds, steps := a.engine.When(c.number, trial)
	a.spend(engineCost*steps + parseCost(trial.Target))
	return holds
}

// tryPair looks for an action that meets a looser clause literally and a restriction when folded, and reports the
// restriction as shadowed if a suspect decides it. That may be a third clause, above both.
func (a *analysis) tryPair(earlier, later *clause, overlap set) status {
	both, above := a.shared(&earlier.region, &later.region).shortestFirst(), a.above(earlier, overlap)
	first, escapes := a.escape(a.model, both, intersection(above, a.exact), a.byEffect[mandate.Deny])
	if !escapes {
		return ruledOut
	}
	samples, allSampled := a.sharedSamples(earlier, later, above)
	settled, tried := true, 0
	for kind := range eachKind(both.kinds) {
		targets, complete := a.trialTargets(kind, earlier, later, both, above)
		settled = settled && complete
		for trial := range a.spellAll(both, kind, first, earlier, later) {
			targets = slices.DeleteFunc(targets, func(t trialTarget) bool {
				trial.Target = t.text
				return a.spent() || !a.meets(earlier, &trial, true) || !a.meets(later, &trial, false)
			})
			if len(targets) == 0 {
				break
			}
			settled = settled && allSampled
			for _, t := range targets {
				for _, sample := range samples {
					if tried++; tried > maxTrials || a.spent() {
						return doubted
					}
					trial.Target = t.text
					if sample.Apply(&trial); !a.meetsWhen(earlier, &trial) || !a.meetsWhen(later, &trial) {
						continue
					}
					decider, code := a.decider(&trial)
					defeats := decider.number < later.number && decider.Effect > later.Effect
					if defeats && !a.meetsBasic(decider, &trial) && !a.meetsAny(above, &trial) {
						decider = earlier // An escalation took its place only for the sake of hidden code.
					}
					if defeats && a.relate(decider, later) == suspect && a.decidesBasic(decider, &trial) {
						a.reportShadowed(later, shadowedByOne, decider, func() *action.Action { return &trial })
						return witnessed
					}
					taken := decider.number < earlier.number && (t.alone || !decider.hasGlob())
					settled = settled && (taken || code == decide.CodeConditionFailed)
				}
			}
		}
	}
	if settled {
		return ruledOut
	}
	return doubted
}

// sharedSamples returns values that may meet the when of two clauses. When complete is set, they stand for all that
// do, as far as those clauses and the ones above can tell.
func (a *analysis) sharedSamples(earlier, later *clause, above set) (samples []condition.Sample, complete bool) {
	whens, all := []*condition.Condition{earlier.Match.When, later.Match.When}, true
	for c := range a.each(intersection(above, a.conditional)) {
		if all = len(whens) < maxWhens; !all {
			break
		}
		whens = append(whens, c.Match.When)
	}
	samples, complete = a.samples(whens...)
	return slices.DeleteFunc(samples, func(sample condition.Sample) bool {
		misses := func(when *condition.Condition) bool { return !when.ReadsAction() && !a.holds(when, sample) }
		return misses(whens[0]) || misses(whens[1])
	}), complete && all
}

// tryOwnCorners reports whether earlier clauses with no glob or when take every corner of a clause, and names one.
// If they are all looser than it is, there is a witness too.
func (a *analysis) tryOwnCorners(later *clause, overlap set) (witness *action.Action, named *clause, covered bool) {
	whole, certain := a.reach(later), intersection(overlap, a.certain)
	byCommand := later.commands != nil && later.Match.Targets == nil
	if related := slices.Clone(certain); byCommand {
		if a.keepPrograms(related, a.model, later, everySpelling); isEmpty(related) {
			return nil, nil, false
		}
	}
	first, escapes := a.escape(a.model, whole, certain, a.restrictions)
	if escapes {
		return nil, nil, false
	}
	targets := commandTargets(later)
	if !byCommand {
		targets = a.pathTargets(whole.prefixes, later, later)
	}
	samples, _ := a.sharedSamples(later, later, nil)
	allLooser, anyLooser, tried := len(samples) > 0, false, 0
	for kind := range eachKind(whole.kinds) {
		for trial := range a.spellAll(whole, kind, first, later, later) {
			if len(samples) > 0 {
				samples[0].Apply(&trial)
			}
			for _, t := range targets {
				trial.Target = t.text
				decider, _ := a.decider(&trial)
				// A command can be spelled in ways that an earlier clause's path does not see.
				taken := decider.number < later.number && a.certain.Has(decider.number) &&
					(later.commands == nil || t.alone || !decider.hasPath()) && a.decidesBasic(decider, &trial)
				if tried++; tried > maxTrials || a.spent() || !taken {
					return nil, nil, false
				}
				looser := decider.Effect > later.Effect
				allLooser, anyLooser = allLooser && looser, anyLooser || looser
				if witness == nil {
					if named = decider; a.meets(later, &trial, false) && a.meetsWhen(later, &trial) {
						witness = new(trial)
					}
				}
			}
		}
	}
	if !allLooser {
		witness = nil
	}
	// What a looser clause takes literally can still reach the later one in another spelling.
	return witness, named, tried > 0 && !anyLooser
}

// spellAll spells each corner of a region's words, beginning with those of first.
func (a *analysis) spellAll(r *region, kind action.Kind, first point, literal, other *clause) iter.Seq[action.Action] {
	var lists [currency][]string
	for field, words := range r.words {
		if lists[field] = slices.Clone(words); words == nil {
			lists[field] = []string{""}
		}
		if at, found := slices.BinarySearch(words, first.words[field]); found {
			lists[field][0], lists[field][at] = words[at], words[0]
		}
		a.spend(len(words))
	}
	return func(yield func(action.Action) bool) {
		corner := point{kind: kind, amount: r.amount}
		for _, corner.words[verb] = range lists[verb] {
			for _, corner.words[counterparty] = range lists[counterparty] {
				for _, corner.words[agent] = range lists[agent] {
					if !yield(a.spell(corner, literal, other)) {
						return
					}
				}
			}
		}
	}
}

// spell turns all of a corner but its target into an action. It takes the spellings of the clause that must match
// literally, and the other's where that has none.
func (a *analysis) spell(corner point, literal, other *clause) action.Action {
	var words [wordCount]string
	var ceiling *action.Decimal
	if copy(words[:], corner.words[:]); corner.amount != nil {
		words[currency], ceiling = corner.amount.Currency, &corner.amount.Value
	}
	for field, folded := range words {
		entries := slices.Concat(literal.words[field].entries, other.words[field].entries)
		a.spend(itemCost * len(entries))
		if at := slices.IndexFunc(entries, func(w word) bool { return w.folded == folded }); at >= 0 {
			words[field] = entries[at].written
		}
	}
	return a.writer.action(corner.kind, words, ceiling)
}
