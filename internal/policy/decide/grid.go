package decide

import (
	"slices"
	"sort"

	"github.com/writ/writ/internal/policy/action"
)

// grid holds rules under every combination of the values that they list, so that a search is a few
// map lookups however many rules there are. A rule on the verbs read and write, under /a/ and /b/,
// fills four cells. With the sieve alone, matching against 10,000 clauses takes up to five times as long.
type grid struct {
	// ids number each word's values from 1. In a cell, 0 stands for any value.
	ids [wordCount]map[string]int32
	// patterns are, for each node, the ways in which its cells list words: at most 1<<wordCount.
	patterns [][]pattern
	cells    map[cell][]tier
	// keepsAll is set when a rule in a cell may still not match, so that none hides a later one.
	keepsAll bool
}

// pattern has a bit for each word that a rule lists.
type pattern uint8

type cell struct {
	// place is the node and the kind.
	place int32
	words [wordCount]int32
}

func placeOf(node int32, kind action.Kind) int32 {
	return node*int32(len(action.KindNames)) + int32(kind)
}

// tier is a rule in a cell. Unless the grid keeps all, tiers rise in both clause and ceiling, since a later rule with no
// higher ceiling is never the first to match.
type tier struct {
	clause  int
	ceiling action.Decimal
}

func newGrid(nodes int, keepsAll bool) *grid {
	g := &grid{patterns: make([][]pattern, nodes), cells: map[cell][]tier{}, keepsAll: keepsAll}
	for i := range g.ids {
		g.ids[i] = map[string]int32{}
	}
	return g
}

func (g *grid) add(r *rule, nodes []int32) {
	var listed pattern
	for i, list := range r.words {
		if list != nil {
			listed |= 1 << i
		}
	}
	for _, node := range nodes {
		if !slices.Contains(g.patterns[node], listed) {
			g.patterns[node] = append(g.patterns[node], listed)
		}
		for kind := range action.Kind(len(action.KindNames)) {
			if r.kinds.Has(kind) {
				g.fill(r, cell{place: placeOf(node, kind)}, 0)
			}
		}
	}
}

// fill adds the rule to each cell that agrees with c in the words before word.
func (g *grid) fill(r *rule, c cell, word int) {
	if word == wordCount {
		tiers := g.cells[c]
		if len(tiers) == 0 || g.keepsAll || r.ceiling.Compare(tiers[len(tiers)-1].ceiling) > 0 {
			g.cells[c] = append(tiers, tier{r.clause, r.ceiling})
		}
		return
	}
	if r.words[word] == nil {
		g.fill(r, c, word+1)
	}
	ids := g.ids[word]
	for _, value := range r.words[word] {
		if ids[value] == 0 {
			ids[value] = int32(len(ids) + 1)
		}
		c.words[word] = ids[value]
		g.fill(r, c, word+1)
	}
}

// search is table.search.
func (g *grid) search(q *query, limit int, s *scratch) int {
	var ids [wordCount]int32
	var known pattern
	for i := range ids {
		if len(q.words[i]) > 0 && len(g.ids[i]) > 0 {
			if ids[i] = g.ids[i][string(q.words[i])]; ids[i] != 0 {
				known |= 1 << i
			}
		}
	}
	for _, node := range s.nodes {
		for _, listed := range g.patterns[node] {
			if listed&^known != 0 {
				continue
			}
			c := cell{place: placeOf(node, q.kind)}
			for i, id := range ids {
				if listed&(1<<i) != 0 {
					c.words[i] = id
				}
			}
			tiers := g.cells[c]
			if g.keepsAll {
				for _, t := range tiers {
					if t.clause >= limit {
						break
					}
					s.candidates = append(s.candidates, t.clause)
				}
				continue
			}
			if c.words[currency] != 0 {
				tiers = tiers[sort.Search(len(tiers), func(i int) bool { return tiers[i].ceiling.Compare(q.amount) >= 0 }):]
			}
			if len(tiers) > 0 {
				limit = min(limit, tiers[0].clause)
			}
		}
	}
	return limit
}
