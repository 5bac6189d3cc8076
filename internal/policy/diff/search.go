package diff

import (
	"slices"
	"time"

	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/decide/clauseset"
	"github.com/writ/writ/internal/policy/mandate"
)

// The work that a search may do, and what its dearer steps cost, in units of about one comparison of short texts.
const (
	budget     = 200_000_000
	goalCost   = 200
	replayCost = 2_000
)

const (
	doubtSpent    = "the comparison ran out of work: compare smaller steps, or split the mandate"
	doubtVersions = "the two versions read a process target differently: review these clauses as new"
	doubtWhen     = "a `when` bears on the answer"
	doubtGlob     = "a `target_glob` bears on the answer"
	doubtSpelling = "the targets or commands can be spelled in ways that could not all be tried"
)

// search looks for the actions that are looser under one side than under another.
type search struct {
	from, to *side
	// inTo and inFrom are the twins of each side's clauses.
	inTo, inFrom []int
	times        [2]*time.Time
	kind         action.Kind
	// commands is set when the kind's targets are commands, and crossed when they are so on one side only.
	commands, crossed bool

	left    int
	scratch clauseset.Set
	lines   map[string][]line

	found     []finding
	groups    map[[5]string]bool
	enough    int
	doubts    []Doubt
	truncated bool
}

func loosenings(from, to *side, work int) *search {
	s := &search{to: to, left: work, groups: map[[5]string]bool{}, lines: map[string][]line{}}
	before, after := windowOf(from.mandate), windowOf(to.mandate)
	for _, at := range after.beyond(before) {
		// Outside its window, a mandate is one that denies everything.
		s.run(newSide(from.policy, &mandate.Mandate{Version: to.mandate.Version}), at, at, len(s.found)+1)
	}
	if both := before.meet(after); both.empty() {
		s.run(from, before.moment(), after.moment(), maxListed)
	} else {
		s.run(from, both.moment(), both.moment(), maxListed)
	}
	if s.left < 0 {
		s.doubts = append(s.doubts, Doubt{Spent: true, Reason: doubtSpent})
	}
	s.truncated = s.truncated || s.done()
	return s
}

func (s *search) spend(work int) bool {
	s.left -= work
	return s.left >= 0
}

func (s *search) done() bool { return s.left < 0 || len(s.found) >= s.enough }

func (s *search) run(from *side, before, after *time.Time, enough int) {
	s.from, s.times, s.enough = from, [2]*time.Time{before, after}, enough
	s.inTo, s.inFrom = from.twins(s.to), s.to.twins(from)
	for s.kind = range action.Kind(len(action.KindNames)) {
		s.commands = s.kind == action.Process && s.to.mandate.Version == mandate.Writ1
		s.crossed = s.kind == action.Process && s.to.mandate.Version != from.mandate.Version
		for _, p := range s.to.clauses {
			if p.Effect != mandate.Deny && p.Match.Kinds.Has(s.kind) && !s.done() {
				s.reaching(p)
			}
		}
	}
	// A line with no command gets the default, whatever the clauses say.
	if !s.done() && s.to.mandate.Version == mandate.Writ1 && from.mandate.Default < s.to.mandate.Default {
		s.replay(&action.Action{Agent: "agent", Kind: action.Process, Verb: "execute", Target: "#"})
	}
}

// reaching covers the actions of which p is the first literal match on the new side. If one is
// looser, then some clause d of the old side held it back, with no literal match above d.
func (s *search) reaching(p *clause) {
	if s.crossed {
		s.settle(&goal{p: p, d: s.from.clauses[len(s.from.clauses)-1], needs: []need{{p, true, false}}})
		return
	}
	holding := s.overlapping(s.from, p)
	if !s.from.mandate.RequiresHuman.Has(s.kind) {
		holding.Intersect(s.from.strict)
	}
	for i := range holding.All() {
		if i > s.inFrom[p.number] || !s.spend(1) || s.done() {
			return
		}
		s.pair(s.from.clauses[i], p)
	}
}

// pair sets a goal for each way in which d can be stricter than p.
func (s *search) pair(d, p *clause) {
	// A twin of d above p is as strict as d was, unless it is an escalation that fails only when folded.
	kept := s.inTo[d.number] < p.number
	if d.Effect == mandate.Escalate && d.Match.When != nil && (!kept || d.Approval == nil) {
		s.failingFolded(d, p)
	}
	if kept {
		return
	}
	s.held(d, p, d.Effect == mandate.Permit)
	if d.Effect != mandate.Permit && d.uneven {
		s.held(d, p, true)
	}
}

// held covers the actions that met d literally, or else folded.
func (s *search) held(d, p *clause, literally bool) {
	before, needs := s.from.rank(d, s.kind), []need{{p, true, false}, {d, literally, false}}
	if before < s.to.rank(p, s.kind) {
		s.settle(&goal{d: d, p: p, needs: needs, foldedNew: func(c *clause) bool { return c.Effect <= before }})
	}
	if !implies(nil, d.Approval) {
		s.approvals(d, p, needs)
	}
	if d.Match.When != nil {
		s.settle(&goal{d: d, p: p, needs: []need{needs[0], {d, literally || d.Effect == mandate.Escalate, true}}})
	}
}

// approvals covers the actions that needed d's approval. An action needs those of the escalations that it meets
// folded above its first literal match, and that match's own unless it is a permit which they override.
func (s *search) approvals(d, p *clause, needs []need) {
	g := goal{d: d, p: p, needs: needs, foldedNew: func(c *clause) bool { return implies(c.Approval, d.Approval) }}
	g.foldedOld = func(*clause) bool { return s.from.rank(d, s.kind) == mandate.Permit }
	if !implies(p.Approval, d.Approval) {
		s.settle(&g)
	} else if s.to.rank(p, s.kind) == mandate.Permit {
		s.throughEscalations(g, func(*clause) func(*clause) bool { return g.foldedNew })
	}
}

// failingFolded covers the actions for which the when of an escalation d failed, though they met it only
// folded. It is not run once an earlier escalation holds, unless d has an approval to add.
func (s *search) failingFolded(d, p *clause) {
	g := goal{d: d, p: p, needs: []need{{p, true, false}, {d, false, true}}}
	g.foldedOld, g.foldedNew = func(*clause) bool { return d.Approval == nil }, func(*clause) bool { return true }
	if s.inTo[d.number] >= p.number {
		s.settle(&g)
	}
	s.throughEscalations(g, func(e *clause) func(*clause) bool {
		if d.Approval == nil && s.inFrom[e.number] < d.number || s.inTo[d.number] <= e.number {
			return nil
		}
		return func(c *clause) bool {
			return c.number < e.number || c.Approval != nil && failAlike(c.Match.When, d.Match.When)
		}
	})
}

// throughEscalations settles a goal once for each escalation above p that its actions may also meet.
// For each, blockers gives the goal's foldedNew, or nil to pass it over.
func (s *search) throughEscalations(g goal, blockers func(e *clause) func(*clause) bool) {
	needs := slices.Clip(g.needs)
	for i := range s.overlapping(s.to, g.p).All() {
		if i >= g.p.number || !s.spend(2) || s.done() {
			return
		}
		if e := s.to.clauses[i]; e.Effect == mandate.Escalate {
			if g.needs, g.foldedNew = slices.Concat(needs, []need{{e, false, false}}), blockers(e); g.foldedNew != nil {
				s.settle(&g)
			}
		}
	}
}

func (s *search) doubt(g *goal, reason string) {
	d := Doubt{OldClause: g.d.ID, NewClause: g.p.ID, Reason: reason}
	if len(s.doubts) == maxListed {
		s.truncated = true
	} else if !slices.Contains(s.doubts, d) {
		s.doubts = append(s.doubts, d)
	}
}
