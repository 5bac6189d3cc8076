// Package suggest drafts permits for the calls that a shadow's mandate did not cover. It drafts none for a call
// that a restriction met, or may have met, and none that would cover what was restricted in another call.
// Each count comes from the engine, which has decided those calls under the permits.
package suggest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/decide"
	"github.com/writ/writ/internal/policy/mandate"
	"github.com/writ/writ/internal/policy/starter"
	"github.com/writ/writ/internal/policy/suite"
)

// maxEntries keeps a suggestion short enough to be read.
const maxEntries = 24

// Suggester gathers calls.
type Suggester struct {
	mandate *policy.Policy
	now     time.Time
	result  Result
	calls   map[string]*call
	barred  map[entry]bool
}

// New returns a Suggester that asks a valid mandate about each refusal again. If that is nil, it goes by the records.
func New(p *policy.Policy, now time.Time) *Suggester {
	return &Suggester{mandate: p, now: now, calls: map[string]*call{}, barred: map[entry]bool{}}
}

// Result accounts for every refused call.
type Result struct {
	// Text is a valid mandate with only the permits, or nil if there are none.
	Text []byte
	// Permitted calls would pass with them, and Already ones pass under the Suggester's mandate without.
	Permitted, Already int
	// Restricted calls met more than the default.
	Restricted int
	// Unknown calls may have: their records do not say.
	Unknown int
	// Draft calls were under a mandate in the first format, which has no narrow conditions.
	Draft int
	// Other calls are too rare, or no narrow permit would cover them.
	Other int
}

// call stands for the calls that need the same permits.
type call struct {
	key     string
	count   int
	needs   []need
	entries []entry
}

// need is a part of an action that only the default refused.
type need struct {
	suite.Part
	action        *action.Action
	knowsPrograms bool
}

// Heed takes a call that is not to be counted, so that no permit covers what was restricted in it.
func (s *Suggester) Heed(lines []suite.Case) {
	for _, line := range lines {
		if line.Want.Outcome != decide.Permit.String() {
			s.heed(line)
		}
	}
}

func (s *Suggester) heed(line suite.Case) (notes suite.Notes, known bool) {
	if notes, known = s.notes(line); notes.Restricted {
		s.bar(line.Action, notes.Parts)
	}
	return notes, known
}

// Add takes the lines of one tool call.
func (s *Suggester) Add(lines []suite.Case) {
	var c call
	var key []byte
	var refused, restricted, unknown, draft bool
	for _, line := range lines {
		if line.Want.Outcome == decide.Permit.String() {
			continue
		}
		notes, known := s.heed(line)
		refused, restricted = true, restricted || notes.Restricted
		unknown, draft = unknown || !known, draft || notes.Draft
		for _, p := range notes.Parts {
			c.needs = append(c.needs, need{p, line.Action, notes.KnowsPrograms})
		}
		key = fmt.Appendf(key, "%q %#v %t %t\n", line.Action.Target, notes.Parts, notes.KnowsPrograms, pays(line.Action))
	}
	switch {
	case !refused:
	case restricted:
		s.result.Restricted++
	case unknown:
		s.result.Unknown++
	case draft:
		s.result.Draft++
	case len(c.needs) == 0:
		s.result.Already++
	default:
		if c.key = string(key); s.calls[c.key] == nil {
			s.calls[c.key] = &c
		}
		s.calls[c.key].count++
	}
}

// notes says what stood in the way of a refused line, and whether all of that is known.
func (s *Suggester) notes(line suite.Case) (n suite.Notes, known bool) {
	n, a := *line.Notes, line.Action
	n.Restricted = n.Restricted || a.Fault != nil || line.Want.Clause != "" ||
		line.Want.Code != "" && line.Want.Code != decide.CodeDefault
	switch {
	case n.Restricted, n.Inexact:
		return n, !n.Inexact
	case s.mandate != nil:
		e := s.mandate.Explain(a, s.now)
		n.Judge(s.mandate, e, s.now)
		return n, suite.Lacks(line, s.mandate.Mandate(), func() decide.Explanation { return e }) == ""
	case n.Parts != nil:
		return n, true
	}
	// The default may have decided for the first command of a line, with a restriction on the second. And where it
	// denies, it outranks an escalation of another spelling, of which the first release kept no note.
	n.Parts = suite.Split(a)
	return n, n.Call == "" && len(n.Parts) == 1 && line.Want.Code == decide.CodeDefault &&
		line.Want.Outcome == mandate.Escalate.String()
}

// bar keeps every permit off the restricted parts of an action, or off all of it if those are not known.
func (s *Suggester) bar(a *action.Action, parts []suite.Part) {
	parts = slices.DeleteFunc(slices.Clone(parts), func(p suite.Part) bool { return !p.Restricted })
	if len(parts) == 0 && a.Fault == nil {
		parts = suite.Split(a)
	}
	for _, p := range parts {
		s.barred[exact(p).folded()] = true
		if e, ok := wide(need{Part: p, knowsPrograms: true}); ok {
			s.barred[e.folded()] = true
		}
	}
}

// Result chooses the permits. It is called once, after the last Add.
func (s *Suggester) Result() Result {
	r, chosen := s.result, map[entry]bool{}
	var used []*call
	for _, c := range s.ranked() {
		added := slices.DeleteFunc(slices.Clone(c.entries), func(e entry) bool { return chosen[e] })
		if c.entries == nil || len(chosen)+len(added) > maxEntries || !s.permits(c) {
			r.Other += c.count
			continue
		}
		r.Permitted, used = r.Permitted+c.count, append(used, c)
		for _, e := range added {
			chosen[e] = true
		}
	}
	if len(used) > 0 {
		r.Text = write(used, false)
	}
	return r
}

// ranked gives each call its entries, if every need has one. A call is as common as the rarest of them.
func (s *Suggester) ranked() []*call {
	variety := map[entry]map[string]bool{}
	for _, c := range s.calls {
		for _, n := range c.needs {
			if e, ok := wide(n); ok {
				if variety[e] == nil {
					variety[e] = map[string]bool{}
				}
				variety[e][n.Target] = true
			}
		}
	}
	counts := map[entry]int{}
	for _, c := range s.calls {
		for i, n := range c.needs {
			e, ok := s.choose(n, variety)
			if !ok || (i == 0 || n.action != c.needs[i-1].action) && s.shuns(n.action) {
				c.entries = nil
				break
			}
			c.entries = append(c.entries, e)
		}
		slices.SortFunc(c.entries, entry.compare)
		c.entries = slices.Compact(c.entries)
		for _, e := range c.entries {
			counts[e] += c.count
		}
	}
	rarest := map[*call]int{}
	for _, c := range s.calls {
		for _, e := range c.entries {
			rarest[c] = min(cmp.Or(rarest[c], counts[e]), counts[e])
		}
	}
	return slices.SortedFunc(maps.Values(s.calls), func(a, b *call) int {
		return cmp.Or(cmp.Compare(rarest[b], rarest[a]), cmp.Compare(b.count, a.count), cmp.Compare(a.key, b.key))
	})
}

// choose goes beyond the very target only where several were seen, or that one cannot be written.
func (s *Suggester) choose(n need, variety map[entry]map[string]bool) (entry, bool) {
	one := exact(n.Part)
	if s.barred[one.folded()] || opens(n.Part) {
		return entry{}, false
	}
	e, ok := wide(n)
	seen := len(variety[e])
	if ok && e.fit() && !s.barred[e.folded()] &&
		(seen >= filesInAFolder || e.field == fieldCommand && (seen > 1 || !one.fit())) {
		return e, true
	}
	return one, one.fit()
}

// pays reports whether an action has terms that a permit for its target would leave open.
func pays(a *action.Action) bool { return a.Amount != nil || a.Counterparty != "" }

// guard knows the usual secrets, which a mandate may have left to its default.
var guard = sync.OnceValue(func() *policy.Policy { return policy.Compile(starter.Mandate(starter.Coding)) })

// shuns reports whether an action is to get no permit, as `cat .env` is not where a tool was refused that file.
func (s *Suggester) shuns(a *action.Action) bool {
	v := guard().Decide(a, time.Time{})
	return pays(a) || v.Outcome == decide.Deny && v.Clause != nil ||
		slices.ContainsFunc(suite.Named(a), func(p suite.Part) bool { return s.barred[exact(p).folded()] })
}

// permits asks the engine whether a call's entries alone permit all that it needs.
func (s *Suggester) permits(c *call) bool {
	trial := policy.Compile(write([]*call{c}, c.needs[0].knowsPrograms))
	if report := trial.Report(s.now); !report.Valid || report.Warnings > 0 {
		return false
	}
	var parts []decide.Part
	for i, n := range c.needs {
		if i == 0 || n.action != c.needs[i-1].action {
			parts = trial.Explain(n.action, s.now).Parts
		}
		found := false
		for _, p := range parts {
			if p.Kind == n.Kind && p.Verb == n.Verb && p.Target == n.Target {
				if found = true; p.Outcome != decide.Permit.String() {
					return false
				}
			}
		}
		if !found {
			return false
		}
	}
	return true
}
