package decide

import (
	"math"
	"math/bits"
)

// maxGridCells bounds a grid at some tens of megabytes.
const maxGridCells = 400_000

// table finds the first rule that matches a query. Most rules are multiplied out into a grid,
// whose lookups do not depend on how many there are. A rule whose long lists would multiply into
// far more than its own size, or past maxGridCells, goes to a sieve, which
// costs one word of work for 64 such rules.
type table struct {
	earliest int
	places   *places
	grid     *grid
	sieve    *sieve // nil when no rule needs it
}

// newTable takes rules in the order of their clauses. With keepsAll, it only finds candidates.
func newTable(rules []*rule, keepsAll bool) *table {
	t := &table{earliest: math.MaxInt, places: newPlaces(rules)}
	if len(rules) > 0 {
		t.earliest = rules[0].clause
	}
	t.grid = newGrid(t.places.count, keepsAll)
	var wide []*rule
	room := float64(maxGridCells)
	for _, r := range rules {
		nodes := t.places.of(r)
		// The grid stays within a small multiple of the mandate's size.
		if size, cells := r.measure(len(nodes)); cells <= min(room, float64(4*size+16)) {
			room -= cells
			t.grid.add(r, nodes)
		} else {
			wide = append(wide, r)
		}
	}
	if wide != nil {
		t.sieve = newSieve(wide, t.places)
	}
	return t
}

// measure returns how many values a rule lists, and how many combinations they make, which
// could overflow an integer.
func (r *rule) measure(nodes int) (size int, cells float64) {
	kinds := bits.OnesCount8(uint8(r.kinds))
	size = kinds + nodes
	cells = float64(kinds * nodes)
	for _, list := range r.words {
		size += len(list)
		cells *= float64(max(len(list), 1))
	}
	return size, cells
}

// search returns the earliest matching clause before limit, or else limit. A table that keeps all
// instead adds to s.candidates every clause before limit that may match.
func (t *table) search(q *query, limit int, s *scratch) int {
	if limit <= t.earliest {
		return limit
	}
	return t.lookUp(q, limit, s)
}

func (t *table) lookUp(q *query, limit int, s *scratch) int {
	s.nodes = t.places.appendHolding(s.nodes[:0], q)
	s.meter.Spend(len(s.nodes))
	limit = t.grid.search(q, limit, s)
	if t.sieve != nil {
		limit = t.sieve.search(q, limit, t.grid.keepsAll, s)
	}
	return limit
}
