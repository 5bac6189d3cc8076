package prove

import (
	"cmp"
	"slices"
	"time"

	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/condition"
	"github.com/writ/writ/internal/policy/decide"
	"github.com/writ/writ/internal/policy/decide/clauseset"
	"github.com/writ/writ/internal/policy/mandate"
)

// What the steps of a comparison cost.
const (
	compareCost = 10 // of two short texts
	goalCost    = 2_000
	lineCost    = 15_000
	replayCost  = 20_000
)

// maxSamples is the most parameters that are tried with one target, and maxSteered the most targets
// that are changed to suit a when.
const maxSamples, maxSteered = 16, 3

const (
	doubtSpent    = "the comparison ran out of work: compare smaller steps, or split the mandate"
	doubtVersions = "the two versions read a process target differently: review these clauses as new"
	doubtWhen     = "a `when` bears on the answer"
	doubtGlob     = "a `target_glob` bears on the answer"
	doubtSpelling = "the targets or commands can be spelled in ways that could not all be tried"
)

// need is a clause that an action meets, literally or else folded. Its when holds, or else fails.
type need struct {
	*clause
	literal, fails bool
}

// blocker is a clause that takes the actions which meet it, literally or else folded, unless its when is false.
type blocker struct {
	*clause
	literal bool
}

// goal is a set of actions that would be looser: those that meet all of its needs and none of its blockers, which are
// the clauses above old and above new.
type goal struct {
	old, new *clause
	needs    []need
	// foldedOld and foldedNew say which escalations block when folded, as every denial does. They may be nil.
	foldedOld, foldedNew func(*clause) bool
}

// choice is what is known of one word: nothing if it is empty, and its spelling too if that is fixed.
type choice struct {
	word
	fixed bool
}

func (l *wordList) accepts(c choice, literally bool) bool {
	if literally {
		return l.entries == nil || c.fixed && hasSorted(l.literal, c.literal)
	}
	return l.entries == nil || hasSorted(l.folded, c.folded)
}

// cell is the actions of a goal that share one entry from each list of its needs. Unless one blocker takes the whole
// cell, none takes its most general action.
type cell struct {
	place   *place
	words   [wordCount]choice
	ceiling *action.Decimal
}

// settle records a witness for a goal, or a doubt, or proves that it is empty.
func (s *comparison) settle(g *goal) {
	if !s.spend(goalCost) || s.done() {
		return
	}
	choices, ceiling, possible := s.choices(g.needs)
	if !possible {
		return
	}
	var blockers []blocker
	if !s.versionsDiffer {
		blockers = slices.Concat(
			s.blockers(s.old, g, g.old, ceiling, g.foldedOld), s.blockers(s.new, g, g.new, ceiling, g.foldedNew))
	}
	current, doubt := cell{ceiling: ceiling}, Doubt{OldClause: g.old.ID, NewClause: g.new.ID}
	walk := corners{prover: &s.prover}
	for _, list := range choices {
		walk.choices = append(walk.choices, len(list))
	}
	walk.choose = func(field, choice int, left set) {
		current.words[field] = choices[field][choice]
		for i := range left.All() {
			if s.spend(8 * compareCost); !blockers[i].words[field].accepts(current.words[field], blockers[i].literal) {
				left.Remove(i)
			}
		}
	}
	walk.finish = func(left set) status {
		var taking []blocker
		for i := range left.All() {
			taking = append(taking, blockers[i])
		}
		samples, taken := s.parameters(g.needs, taking)
		if taken {
			return ruledOut
		} else if s.witness(&current, samples, blockers) || s.steer(&current, g.needs, taking, blockers) {
			return witnessed
		}
		doubt.Reason = s.reasonToDoubt(g.needs, taking, blockers)
		return doubted
	}
	result := ruledOut
	for current.place = range s.places(g.needs) {
		if s.wanted != nil && !s.wanted(current.place) {
			continue
		}
		left := clauseset.New(len(blockers))
		for i, b := range blockers {
			if s.takesPlace(b, current.place) {
				left.Add(i)
			}
		}
		if result = max(result, walk.from(0, left)); result == witnessed {
			return
		}
	}
	switch {
	case result == ruledOut || s.spent():
	case len(s.doubts) == maxListed:
		s.truncated = true
	case !slices.Contains(s.doubts, doubt):
		s.doubts = append(s.doubts, doubt)
	}
}

func (s *comparison) reasonToDoubt(needs []need, taking, all []blocker) string {
	switch {
	case s.versionsDiffer:
		return doubtVersions
	case len(taking) > 0 || slices.ContainsFunc(needs, func(n need) bool { return n.Match.When != nil }):
		return doubtWhen
	case len(globsOf(all)) > 0 || slices.ContainsFunc(needs, need.hasGlob):
		return doubtGlob
	}
	return doubtSpelling
}

// choices returns the words that meet every need and the lowest ceiling, and reports whether there can be any action.
func (s *comparison) choices(needs []need) (choices [wordCount][]choice, ceiling *action.Decimal, possible bool) {
	for _, n := range needs {
		if limit := n.Match.MaxAmount; limit != nil && (ceiling == nil || limit.Value.Compare(*ceiling) < 0) {
			ceiling = &limit.Value
		}
		holdsToo := func(other need) bool { return !other.fails && failAlike(n.Match.When, other.Match.When) }
		if n.fails && slices.ContainsFunc(needs, holdsToo) {
			return choices, nil, false
		}
	}
	for field := range choices {
		var source *need
		for i, n := range needs {
			if n.words[field].entries != nil && (source == nil || n.literal && !source.literal) {
				source = &needs[i]
			}
		}
		if source == nil {
			choices[field] = []choice{{}}
			continue
		}
		s.spend(4 * compareCost * len(source.words[field].entries))
		for _, entry := range source.words[field].entries {
			c := choice{entry, source.literal}
			if !slices.ContainsFunc(needs, func(n need) bool { return !n.words[field].accepts(c, n.literal) }) {
				choices[field] = append(choices[field], c)
			}
		}
		if choices[field] == nil {
			return choices, nil, false
		}
	}
	return choices, ceiling, true
}

// blockers returns the clauses of one side, above one, that may take some of a goal.
func (s *comparison) blockers(
	x *side, g *goal, below *clause, ceiling *action.Decimal, blocksFolded func(*clause) bool,
) (blockers []blocker) {
	for c := range x.each(s.near(x, below.number, g.new, g.old)) {
		if !s.spend(4 * compareCost) {
			break
		}
		if limit := c.Match.MaxAmount; limit == nil || ceiling != nil && ceiling.Compare(limit.Value) <= 0 {
			folded := c.Effect == mandate.Deny || c.Effect == mandate.Escalate && blocksFolded != nil && blocksFolded(c)
			if blockers = append(blockers, blocker{c, !folded}); folded && c.widerLiterally {
				blockers = append(blockers, blocker{c, true})
			}
		}
	}
	return blockers
}

// parameters takes the blockers that meet a whole cell but for their when. It returns values that meet the needs
// and escape those blockers, or else reports whether it has proved that there are none. No sample stands for the
// action, so a when that reads it is taken to go whichever way leaves the cell open.
func (s *comparison) parameters(needs []need, blockers []blocker) (escaping []condition.Sample, taken bool) {
	var whens []*condition.Condition
	for _, n := range needs {
		if n.Match.When != nil && !n.Match.When.ReadsAction() {
			whens = append(whens, n.Match.When)
		}
	}
	for _, b := range blockers {
		when := b.Match.When
		if when == nil || s.repeats(b, needs) {
			return nil, true
		}
		if len(whens) < maxWhens && !when.ReadsAction() {
			whens = append(whens, when)
		}
	}
	// A blocker that is false for some parameters is false for the sample that stands for them, and a need that holds,
	// holds. Only a failure may have no sample.
	samples, taken := s.samples(whens...)
	for _, sample := range samples {
		possible, asNeeded := true, true
		for _, n := range needs {
			if n.Match.When.ReadsAction() {
				asNeeded = false
				continue
			}
			holds, fails := s.evaluate(n.Match.When, sample)
			possible, asNeeded = possible && (holds || n.fails), asNeeded && fails == n.fails
		}
		possible = possible && !slices.ContainsFunc(blockers, func(b blocker) bool {
			if b.Match.When.ReadsAction() {
				return false
			}
			holds, fails := s.evaluate(b.Match.When, sample)
			return holds || fails
		})
		if !s.spend(engineCost * (10 + len(blockers))) {
			return nil, false
		}
		if taken = taken && !possible; possible && asNeeded && len(escaping) < maxSamples {
			escaping = append(escaping, sample)
		}
	}
	return escaping, taken
}

// repeats reports whether a blocker's when is sure to hold or fail, because that of a need does. The same text can
// mean less in the blocker: a restriction's holds in any spelling, and a permit's for no command with a `..`.
func (s *comparison) repeats(b blocker, needs []need) bool {
	when := b.Match.When
	for i, n := range needs {
		if !failAlike(n.Match.When, when) || !n.fails && n.Match.When.Source() != when.Source() {
			continue
		}
		// The first need is the clause that lets the action through.
		asWritten := n.Effect == mandate.Permit || i == 0 && n.literal && n.Effect == mandate.Escalate
		spelled := !when.Folds() || asWritten || !b.literal || b.Effect == mandate.Deny
		barred := s.commands && when.ReadsTarget() && b.Effect == mandate.Permit && n.Effect != mandate.Permit
		if spelled && !barred {
			return true
		}
	}
	return false
}

// witness replays the most general actions of a cell, in the plainest spellings first, until one is looser.
func (s *comparison) witness(c *cell, samples []condition.Sample, blockers []blocker) bool {
	if len(samples) == 0 {
		return false
	}
	// A word that need only match folded is also tried as no clause spells it.
	var plain, odd [wordCount]string
	for field, chosen := range c.words {
		if plain[field], odd[field] = chosen.written, chosen.written; !chosen.fixed && chosen.written != "" {
			odd[field] = s.unlisted(chosen.folded+" ", " ")
		}
	}
	sites := s.sites(c.place, blockers)
	for _, words := range slices.Compact([][wordCount]string{plain, odd}) {
		trial := s.writer.action(s.kind, words, c.ceiling)
		for _, where := range sites {
			trial.Target, trial.Checkout, trial.Home = where.target, where.checkout, where.home
			for _, sample := range samples {
				if sample.Apply(&trial); s.spent() {
					return false
				} else if s.confirm(&trial) {
					return true
				}
			}
		}
	}
	return false
}

// steer looks for a witness where no sample is one, by changing the plainest actions of a cell to suit each when.
func (s *comparison) steer(c *cell, needs []need, taking, blockers []blocker) bool {
	var holding, missing []*condition.Condition
	for _, n := range needs {
		if n.Match.When != nil && !n.fails {
			holding = append(holding, n.Match.When)
		}
	}
	for _, b := range taking[:min(len(taking), maxWhens)] {
		missing = append(missing, b.Match.When)
	}
	// Past the doubts that can be listed, steering has failed so often that the work is better spent on other goals.
	if !s.steers || len(s.doubts) == maxListed || holding == nil && missing == nil {
		return false
	}
	var words [wordCount]string
	for field, chosen := range c.words {
		words[field] = chosen.written
	}
	trial, sites := s.writer.action(s.kind, words, c.ceiling), s.sites(c.place, blockers)
	for _, where := range sites[:min(len(sites), maxSteered)] {
		trial.Target, trial.Checkout, trial.Home = where.target, where.checkout, where.home
		guesses, visits := condition.Steer(trial, holding, missing)
		s.spend(visits * lineCost)
		for i := range guesses {
			if s.spent() {
				return false
			} else if s.confirm(&guesses[i]) {
				return true
			}
		}
	}
	return false
}

// replay asks both engines about an action, and records it if it is looser.
func (s *comparison) replay(trial *action.Action) bool {
	return slices.ContainsFunc(s.readings(trial), func(a *action.Action) bool {
		f := finding{action: a, before: s.ask(s.old, a, s.times[0]), after: s.ask(s.new, a, s.times[1])}
		if f.what = loosening(f.before.Verdict, f.after.Verdict); f.what != "" {
			s.record(f)
			return true
		}
		for _, b := range s.lostBudgets(f.before, f.after) {
			f.what, f.budget, f.fate = whatBudget, b, s.fates[b]
			s.record(f)
		}
		return f.what != ""
	})
}

func (s *comparison) ask(x *side, a *action.Action, at *time.Time) answer {
	now := *cmp.Or(at, &time.Time{})
	asked := answer{Verdict: x.engine.Decide(a, now), at: at}
	if asked.grant = asked.Verdict; s.budgeted && asked.Outcome == decide.Permit {
		asked.grant = x.engine.DecideGrant(a, now)
	}
	return asked
}

func (s *comparison) record(f finding) {
	if group := f.group(); !s.groups[group] && len(s.found) < maxListed {
		s.groups[group], s.found = true, append(s.found, f)
	}
}
