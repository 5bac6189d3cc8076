package analyze

import (
	"slices"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/policy/condition"
	"github.com/writ/writ/internal/policy/shell"
)

// stepCost is what one step of a decision's budget costs in this one.
const stepCost = 100

// truth is ordered so that min joins the parts of a claim.
type truth uint8

const (
	no truth = iota
	maybe
	yes
)

func truthOf(b bool) truth {
	if b {
		return yes
	}
	return no
}

// relation is how a looser clause stands to a restriction below it.
type relation uint8

const (
	suspect   relation = iota // it is no exception, so it shadows if it decides anything of the restriction's
	unclear                   // it may be an exception
	exception                 // it matches a strict subset
	harmless                  // it is a tier, or the two are apart
)

func (a *analysis) relate(e, l int) relation {
	a.spend(4 * itemCost)
	inner, outer := &a.clauses[e].Match, &a.clauses[l].Match
	forward, backward, apart := a.compareWhens(inner.When, outer.When)
	if apart {
		return harmless
	}
	if forward == no || !admits(a.regions[l].amount, a.regions[e].amount) {
		return suspect
	}
	switch min(forward, a.inside(e, l)) {
	case no:
		return suspect
	case maybe:
		return unclear
	}
	sameScope := a.inside(l, e)
	switch equal := min(sameScope, backward, truthOf(admits(a.regions[e].amount, a.regions[l].amount))); {
	case equal == yes:
		return suspect
	case equal == maybe:
		return unclear
	case sameScope == yes:
		return harmless
	}
	return exception
}

// globsApart reports whether it is proven that no target meets e as written and l when folded, where either has a glob.
func (a *analysis) globsApart(e, l int) bool {
	if a.clauses[e].Match.TargetGlobs == nil && a.clauses[l].Match.TargetGlobs == nil {
		return false
	}
	a.spend(3 * itemCost)
	shared, proven := a.find(slices.Concat(a.language(e, false), a.language(l, true)), nil)
	return shared == "" && proven
}

// compareWhens says whether x implies y, whether y implies x, and whether they provably never both hold.
func (a *analysis) compareWhens(x, y *condition.Condition) (forward, backward truth, apart bool) {
	if x == y {
		return yes, yes, false
	}
	samples, complete := a.samples(x, y)
	unrefuted := max(maybe, truthOf(complete))
	forward, backward, apart = max(unrefuted, truthOf(y == nil)), max(unrefuted, truthOf(x == nil)), complete
	for _, sample := range samples {
		inX, inY := a.holds(x, sample), a.holds(y, sample)
		forward, backward = min(forward, truthOf(!inX || inY)), min(backward, truthOf(!inY || inX))
		apart = apart && (!inX || !inY)
	}
	return forward, backward, apart
}

func (a *analysis) samples(conditions ...*condition.Condition) ([]canonjson.Value, bool) {
	samples, complete := condition.Samples(conditions...)
	for _, c := range conditions {
		if c != nil {
			a.spend(len(c.Source()) * (2*itemCost + 16*len(samples)))
		}
	}
	return samples, complete
}

func (a *analysis) holds(c *condition.Condition, parameters canonjson.Value) bool {
	if c == nil || a.left < 0 {
		return c == nil
	}
	var meter condition.Meter
	meter.Reset(parameters)
	holds, _ := meter.Holds(c)
	a.spend(stepCost * meter.Spent())
	return holds
}

// inside says whether one clause matches a subset of what another does, leaving amounts and when aside.
func (a *analysis) inside(inner, outer int) truth {
	if !a.wordsWithin(&a.regions[inner], &a.regions[outer]) {
		return no
	}
	result := a.commandsInside(inner, outer)
	switch {
	case result == no || !hasTargetCondition(&a.clauses[outer].Match):
		return result
	case a.exact.Has(inner) && a.exact.Has(outer):
		return truthOf(a.within(&a.regions[inner], &a.regions[outer]))
	}
	in := a.language(inner, a.traits[inner].phrases == nil)
	for _, accepted := range a.language(outer, true) {
		if outside, proven := a.find(in, accepted); outside != "" {
			return no
		} else if !proven {
			result = maybe
		}
	}
	return result
}

// commandsInside says whether every command of one clause meets another's command condition.
func (a *analysis) commandsInside(inner, outer int) truth {
	t, m := &a.traits[outer], &a.clauses[inner].Match
	if t.phrases == nil {
		return yes
	}
	if t.index == nil {
		t.index = shell.NewIndex(t.phrases)
	}
	misses := func(line string) bool {
		a.spend(parseCost(line))
		parsed, err := shell.Parse(line, "/")
		return err != nil || len(parsed.Commands) == 0 || len(t.index.AppendLoose(nil, &parsed.Commands[0])) == 0
	}
	stemMisses := func(pattern string) bool { return misses(shell.Join(stemWords(pattern))) }
	conditions := 0
	for _, c := range []struct {
		list   []string
		misses func(string) bool
	}{{m.Commands, misses}, {m.Targets, misses}, {m.TargetPrefixes, stemMisses}, {m.TargetGlobs, stemMisses}} {
		if c.list != nil {
			if conditions++; !slices.ContainsFunc(c.list, c.misses) {
				return yes
			}
		}
	}
	// One glob whose sample misses shows a command outside.
	if conditions > 1 || m.TargetGlobs != nil && !slices.ContainsFunc(m.TargetGlobs, func(pattern string) bool { return misses(sampleOf(pattern)) }) {
		return maybe
	}
	return no
}

func parseCost(line string) int { return 100 * (itemCost + 2*len(line)) }
