package analyze

import (
	"fmt"
	"slices"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/condition"
	"github.com/writ/writ/internal/policy/decide"
	"github.com/writ/writ/internal/policy/decide/clauseset"
	"github.com/writ/writ/internal/policy/mandate"
	"github.com/writ/writ/internal/policy/shell"
)

// Limits on one probe. Past either, it proves nothing.
const (
	maxReplays      = 20_000
	maxEarlierWhens = 6
)

// examineRich is examine for a clause that is rich or overlaps one that is. Regions only narrow
// the search here: the engine is asked about each corner, and has the last word.
func (a *analysis) examineRich(l int, overlap clauseset.Set) {
	looser := a.withoutTiers(l, a.looserThan(l, overlap))
	a.meeting = a.meeting.Reset(l)
	for _, key := range a.commandKeys[l] {
		a.addTouching(&a.commands, a.commandTree, key)
	}
	a.keepMeeting(looser)
	exceptions, doubted := clauseset.New(l), -1
	for e := range looser.All() {
		if a.left < 0 {
			return
		}
		if a.globsApart(e, l) {
			continue
		}
		relation := a.relate(e, l)
		addIf(exceptions, e, relation == exception)
		if relation > unclear {
			continue
		}
		witness, decider, settled := a.probe(e, l, overlap)
		if witness != nil {
			a.reportShadowed(l, a.shadowedByOneMessage(l, decider), func() action.Action { return *witness })
			return
		}
		if !settled && doubted < 0 {
			doubted = e
		}
	}
	witness, decider, covered := a.replayOwn(l, overlap)
	if witness != nil {
		a.reportShadowed(l, a.shadowedByAllMessage(l, decider), func() action.Action { return *witness })
		return
	}
	a.warnOfExceptions(l, exceptions)
	if doubted >= 0 {
		a.report(l, true, CodeUndecided, fmt.Sprintf(
			"it cannot be worked out whether the earlier clause %[3]q (%[4]s) defeats clause %[1]q (%[2]s) for some action: "+
				"move %[1]q above %[3]q to be sure, or cover the two with tests",
			a.clauses[l].ID, a.clauses[l].Effect, a.clauses[doubted].ID, a.clauses[doubted].Effect))
	} else if covered {
		a.reportUnreachable(l, decider)
	}
}

// replay returns the engine's verdict, and its clause's number or else one past the last.
func (a *analysis) replay(probe *action.Action) (decide.Verdict, int) {
	verdict, steps := a.engine.Weigh(probe)
	a.spend(stepCost*steps + parseCost(probe.Target))
	if verdict.Clause == nil {
		return verdict, len(a.clauses)
	}
	return verdict, a.numbers[verdict.Clause]
}

func (a *analysis) meets(clause int, probe *action.Action) (literally, folded bool) {
	literally, folded, steps := a.engine.Meets(clause, probe)
	a.spend(stepCost*steps + parseCost(probe.Target))
	return literally, folded
}

func intersection(x, y clauseset.Set) clauseset.Set {
	both := slices.Clone(x)
	both.Intersect(y)
	return both
}

// probe looks for an action that l matches, and that e matches literally and a looser clause which
// is no exception decides. Without one, settled says whether it has shown that there is none.
func (a *analysis) probe(e, l int, overlap clauseset.Set) (witness *action.Action, decider int, settled bool) {
	shared, earlier := a.meet(&a.regions[e], &a.regions[l]), a.before(overlap, e)
	first, escapes := a.escape(shared.shortestFirst(), intersection(earlier, a.exact), a.byEffect[mandate.Deny])
	if !escapes {
		return nil, 0, true
	}
	samples, sampled := a.sharedSamples(e, l, earlier)
	settled = true
	replays := 0
	for kind := range action.Kind(len(action.KindNames)) {
		if !shared.kinds.Has(kind) {
			continue
		}
		places, complete := a.sharedPlaces(kind, e, l, &shared, earlier)
		settled = settled && complete
		for probe := range a.corners(&shared, kind, first, e, l) {
			if places = a.sharedOnly(places, probe, e, l); len(places) == 0 {
				break
			}
			settled = settled && sampled
			for _, p := range places {
				for _, probe.Parameters = range samples {
					if replays++; replays > maxReplays || a.left < 0 {
						return nil, 0, false
					}
					probe.Target = p.text
					verdict, c := a.replay(&probe)
					if c < l && a.clauses[c].Effect > a.clauses[l].Effect && a.relate(c, l) == suspect {
						return &probe, c, true
					}
					taken := c < e && (p.alone || a.clauses[c].Match.TargetGlobs == nil) || verdict.Code == decide.CodeConditionFailed
					settled = settled && taken
				}
			}
		}
	}
	return nil, 0, settled
}

// sharedOnly keeps the places at which e matches literally and l when folded.
func (a *analysis) sharedOnly(places []place, probe action.Action, e, l int) []place {
	return slices.DeleteFunc(places, func(p place) bool {
		probe.Target = p.text
		if a.left < 0 {
			return true
		}
		if literally, _ := a.meets(e, &probe); !literally {
			return true
		}
		_, folded := a.meets(l, &probe)
		return !folded
	})
}

// sharedSamples returns parameters that meet the when of both clauses. When complete is set, they
// stand for all that do, as far as those clauses and the earlier ones can tell.
func (a *analysis) sharedSamples(e, l int, earlier clauseset.Set) (samples []canonjson.Value, complete bool) {
	whens, all := []*condition.Condition{a.clauses[e].Match.When, a.clauses[l].Match.When}, true
	for c := range intersection(earlier, a.conditional).All() {
		if all = len(whens) < 2+maxEarlierWhens; !all {
			break
		}
		whens = append(whens, a.clauses[c].Match.When)
	}
	samples, complete = a.samples(whens...)
	samples = slices.DeleteFunc(samples, func(sample canonjson.Value) bool { return !a.holds(whens[0], sample) || !a.holds(whens[1], sample) })
	return samples, complete && all
}

// replayOwn reports whether earlier clauses with no glob or when take every corner of l, and names
// one. If they are all looser than l, it also returns a witness.
func (a *analysis) replayOwn(l int, overlap clauseset.Set) (witness *action.Action, decider int, covered bool) {
	m, whole := &a.clauses[l].Match, a.regions[l]
	if a.restrictions.Has(l) {
		whole.prefixes = a.expand(&whole, nil)
	}
	first, escapes := a.escape(&whole, intersection(overlap, a.sure), a.restrictions)
	if escapes {
		return nil, 0, false
	}
	places := a.regionPlaces(whole.prefixes, m, m)
	if m.Commands != nil && m.Targets == nil {
		places = nil
		for _, words := range a.traits[l].phrases {
			places = append(places, place{shell.Join(words) + " " + fresh, false})
		}
	}
	samples, _ := a.sharedSamples(l, l, nil)
	allLooser, anyLooser, replays := len(samples) > 0, false, 0
	for kind := range action.Kind(len(action.KindNames)) {
		if !whole.kinds.Has(kind) {
			continue
		}
		for probe := range a.corners(&whole, kind, first, l, l) {
			if len(samples) > 0 {
				probe.Parameters = samples[0]
			}
			for _, p := range places {
				probe.Target = p.text
				_, c := a.replay(&probe)
				// A command can be spelled in ways that an earlier clause's target condition does not see.
				if replays++; replays > maxReplays || a.left < 0 || c >= l || !a.sure.Has(c) ||
					m.Commands != nil && !p.alone && hasTargetCondition(&a.clauses[c].Match) {
					return nil, 0, false
				}
				looser := a.clauses[c].Effect > a.clauses[l].Effect
				allLooser, anyLooser = allLooser && looser, anyLooser || looser
				if witness == nil {
					decider = c
					if _, folded := a.meets(l, &probe); folded {
						witness = new(probe)
					}
				}
			}
		}
	}
	if !allLooser {
		witness = nil
	}
	// What a looser clause takes literally can still reach l in another spelling.
	return witness, decider, replays > 0 && !anyLooser
}
