package prove

import (
	"slices"

	"github.com/writ/writ/internal/policy/shell"
)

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
	suspect   relation = iota // it is no exception, so it shadows if it decides any action of the restriction's
	unclear                   // it may be an exception
	exception                 // it matches a strict subset
	harmless                  // it differs only by a lower ceiling or a narrower when, or the two are apart
)

func (a *analysis) relate(earlier, later *clause) relation {
	a.spend(itemCost)
	forward, backward, apart := a.compareWhens(earlier.Match.When, later.Match.When)
	if apart {
		return harmless
	}
	if forward == no || !admits(later.region.amount, earlier.region.amount) {
		return suspect
	}
	switch min(forward, a.inside(earlier, later)) {
	case no:
		return suspect
	case maybe:
		return unclear
	}
	sameScope := a.inside(later, earlier)
	switch equal := min(sameScope, backward, truthOf(admits(earlier.region.amount, later.region.amount))); {
	case equal == yes:
		return suspect
	case equal == maybe:
		return unclear
	case sameScope == yes:
		return harmless
	}
	return exception
}

// apart reports whether it is proved that no target meets the earlier clause as written and the later one when folded.
func (a *analysis) apart(earlier, later *clause) bool {
	mayReach := func(pat *pattern) bool {
		return pat.widest == nil || a.spend(32*itemCost) && later.mayMeet(pat.widest)
	}
	if later.commands != nil && earlier.commands != nil && !slices.ContainsFunc(earlier.commands, mayReach) {
		return true
	}
	if !earlier.hasGlob() && !later.hasGlob() {
		return false
	}
	a.spend(3 * itemCost)
	both, proved := a.find(slices.Concat(earlier.asWritten(), later.asRestriction()), nil)
	return both == "" && proved
}

// inside says whether one clause matches a subset of what another does, leaving amounts and when aside.
func (a *analysis) inside(inner, outer *clause) truth {
	bothExact := a.exact.Has(inner.number) && a.exact.Has(outer.number)
	if bothExact && a.alike[inner.number] == a.alike[outer.number] {
		return yes
	}
	if !a.wordsWithin(&inner.region, &outer.region) {
		return no
	}
	result := a.commandsInside(inner, outer)
	switch {
	case result == no || !outer.hasPath():
		return result
	case bothExact:
		return truthOf(a.pathsWithin(&inner.region, &outer.region))
	}
	targets := inner.asRestriction()
	if inner.commands != nil {
		targets = inner.asWritten()
	}
	for _, accepted := range outer.asRestriction() {
		if outside, proved := a.find(targets, accepted); outside != "" {
			return no
		} else if !proved {
			result = maybe
		}
	}
	return result
}

// commandsInside says whether every command of one clause meets another's command condition.
func (a *analysis) commandsInside(inner, outer *clause) truth {
	if outer.commands == nil {
		return yes
	}
	misses := func(line string) bool {
		a.spend(parseCost(line))
		first := firstCommand(line)
		return first == nil || !outer.mayMeet(first)
	}
	startMisses := func(pat *pattern) bool {
		if pat.form == prefix || pat.form == glob {
			return misses(shell.Join(firstWords(pat.written)))
		}
		return misses(pat.written)
	}
	for _, list := range slices.Backward(inner.targets) {
		if !slices.ContainsFunc(list.patterns, startMisses) {
			return yes
		}
	}
	// Where a glob is the only condition, it takes an example that misses to show a command outside.
	exampleMisses := func(text string) bool { return misses(exampleOf(text)) }
	if len(inner.targets) > 1 || inner.hasGlob() && !slices.ContainsFunc(inner.Match.TargetGlobs, exampleMisses) {
		return maybe
	}
	return no
}
