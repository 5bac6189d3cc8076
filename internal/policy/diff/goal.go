package diff

import (
	"encoding/binary"
	"slices"

	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/mandate"
)

// need is a clause that an action meets, literally or else folded. Its when holds, or else fails.
type need struct {
	*clause
	literal, fails bool
}

// blocker is a clause that rules a goal out for the actions that meet it, unless its when is false.
type blocker struct {
	*clause
	literal bool
	// id numbers it within its goal.
	id int
}

// goal is a set of actions that would be looser: those that meet all of its needs and none of its blockers.
// The blockers are the clauses above d on the old side and above p on the new.
type goal struct {
	d, p  *clause
	needs []need
	// foldedOld and foldedNew say which escalations block when folded, as every denial does. They may be nil.
	foldedOld, foldedNew func(*clause) bool

	words   [wordCount][]choice
	ceiling *action.Decimal
	proved  map[string]bool
	doubt   string
}

// choice is what is known of one word: nothing if it is empty, and its spelling if that is fixed.
type choice struct {
	word
	fixed bool
}

// cell is the actions of a goal that share one entry from each list of its needs. Every condition is
// positive, so unless one blocker takes the whole cell, none takes its most general action.
type cell struct {
	place *place
	words [wordCount]choice
}

// status is how a set of actions was settled, from the best for the new mandate.
type status uint8

const (
	proved status = iota
	doubted
	witnessed
)

// settle records a witness for a goal, or a doubt, or proves that it is empty.
func (s *search) settle(g *goal) {
	if !s.spend(goalCost) || s.done() || !s.choose(g) {
		return
	}
	var blockers []blocker
	if !s.crossed {
		blockers = s.appendBlockers(s.appendBlockers(nil, s.from, g, g.d, g.foldedOld), s.to, g, g.p, g.foldedNew)
	}
	g.proved = map[string]bool{}
	worst := proved
	for p := range s.places(g.needs) {
		left := slices.DeleteFunc(slices.Clone(blockers), func(b blocker) bool { return !s.entailsPlace(p, b) })
		if worst = max(worst, s.split(g, cell{place: p}, 0, left, blockers)); worst == witnessed {
			return
		}
	}
	if worst == doubted && s.left >= 0 {
		s.doubt(g, g.doubt)
	}
}

// choose lists the words that meet every need, and reports whether there can be any action.
func (s *search) choose(g *goal) bool {
	g.ceiling = nil
	for _, n := range g.needs {
		if limit := n.Match.MaxAmount; limit != nil && (g.ceiling == nil || limit.Value.Compare(*g.ceiling) < 0) {
			g.ceiling = &limit.Value
		}
		if n.fails && slices.ContainsFunc(g.needs, func(o need) bool { return !o.fails && failAlike(n.Match.When, o.Match.When) }) {
			return false
		}
	}
	for w := range g.words {
		var source *need
		for i, n := range g.needs {
			if n.words[w].entries != nil && (source == nil || n.literal && !source.literal) {
				source = &g.needs[i]
			}
		}
		if g.words[w] = nil; source == nil {
			g.words[w] = []choice{{}}
			continue
		}
		s.spend(4 * len(source.words[w].entries))
		for _, entry := range source.words[w].entries {
			if !slices.ContainsFunc(g.needs, func(n need) bool { return !n.words[w].accepts(entry, source.literal, n.literal) }) {
				g.words[w] = append(g.words[w], choice{entry, source.literal})
			}
		}
		if g.words[w] == nil {
			return false
		}
	}
	return true
}

func (s *search) appendBlockers(dst []blocker, x *side, g *goal, end *clause, folded func(*clause) bool) []blocker {
	set := s.overlapping(x, g.p)
	s.narrow(set, x, g.d)
	for i := range set.All() {
		if i >= end.number || !s.spend(4) {
			break
		}
		c := x.clauses[i]
		if limit := c.Match.MaxAmount; limit == nil || g.ceiling != nil && g.ceiling.Compare(limit.Value) <= 0 {
			loose := c.Effect == mandate.Deny || c.Effect == mandate.Escalate && folded != nil && folded(c)
			if dst = append(dst, blocker{c, !loose, len(dst)}); loose && c.uneven {
				dst = append(dst, blocker{c, true, len(dst)})
			}
		}
	}
	return dst
}

// split chooses the words of a cell from w on. The blockers that are left take all that is chosen so far.
func (s *search) split(g *goal, c cell, w int, left, all []blocker) status {
	key := []byte{byte(w)}
	for _, b := range left {
		key = binary.AppendUvarint(key, uint64(b.id))
	}
	if !s.spend(8 + 4*len(left)) {
		return doubted
	}
	if g.proved[string(key)] {
		return proved
	}
	worst := proved
	if w == wordCount {
		worst = s.decideCell(g, &c, left, all)
	}
	for i := 0; w < wordCount && i < len(g.words[w]) && worst != witnessed; i++ {
		c.words[w] = g.words[w][i]
		taking := slices.DeleteFunc(slices.Clone(left), func(b blocker) bool {
			return !b.words[w].accepts(c.words[w].word, c.words[w].fixed, b.literal)
		})
		s.spend(4 * len(left))
		worst = max(worst, s.split(g, c, w+1, taking, all))
	}
	g.proved[string(key)] = worst == proved
	return worst
}

func (s *search) decideCell(g *goal, c *cell, left, all []blocker) status {
	samples, blocked := s.parameters(g.needs, left)
	switch {
	case blocked:
		return proved
	case s.witness(g, c, samples, all):
		return witnessed
	case s.crossed:
		g.doubt = doubtVersions
	case len(left) > 0 || slices.ContainsFunc(g.needs, func(n need) bool { return n.Match.When != nil }):
		g.doubt = doubtWhen
	case len(globsOf(all)) > 0 || slices.ContainsFunc(g.needs, func(n need) bool { return n.Match.TargetGlobs != nil }):
		g.doubt = doubtGlob
	default:
		g.doubt = doubtSpelling
	}
	return doubted
}
