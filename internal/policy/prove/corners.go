package prove

import (
	"encoding/binary"

	"github.com/writ/writ/internal/policy/action"
)

// status is how far a search for an action got, ordered so that max joins the parts of a search.
type status uint8

const (
	ruledOut status = iota
	doubted
	witnessed
)

// corners walks through the ways to choose one word for each field, and tracks which of the clauses in the way accept
// all that is chosen. Two choices that leave the same clauses have the same answer, so it remembers those that were
// ruled out: three lists of 20,000 words then cost 60,000 tries, and not their product.
type corners struct {
	*prover
	// choices is how many words there are for each field.
	choices []int
	// choose takes one of them, and removes from left the clauses that do not accept it.
	choose func(field, choice int, left set)
	// finish settles the rest of the action, given the clauses that accept all of its words.
	finish func(left set) status

	ruledOut [wordCount + 1]map[string]bool
}

const maxRemembered = 4096

// from chooses the words from a field on. It stops at the first witness, whose words are then the last ones chosen.
func (w *corners) from(field int, left set) status {
	if len(w.ruledOut[field]) > 0 && w.ruledOut[field][w.key(left)] {
		return ruledOut
	}
	result := ruledOut
	if field == len(w.choices) {
		result = w.finish(left)
	}
	for i := 0; field < len(w.choices) && i < w.choices[field] && result != witnessed; i++ {
		if !w.spend(itemCost) {
			return doubted
		}
		w.levels[field] = append(w.levels[field][:0], left...)
		w.choose(field, i, w.levels[field])
		result = max(result, w.from(field+1, w.levels[field]))
	}
	if result == ruledOut && len(w.ruledOut[field]) < maxRemembered {
		if w.ruledOut[field] == nil {
			w.ruledOut[field] = map[string]bool{}
		}
		w.ruledOut[field][w.key(left)] = true
	}
	return result
}

func (w *corners) key(left set) string {
	var key []byte
	for i, bits := range left {
		if bits != 0 {
			key = binary.LittleEndian.AppendUint64(binary.AppendUvarint(key, uint64(i)), bits)
		}
	}
	w.spend(4*itemCost + len(left) + 2*len(key))
	return string(key)
}

// point is one corner of a region. An empty word is one that no clause lists.
type point struct {
	kind   action.Kind
	words  [currency]string
	target string
	amount *action.Amount
}

// escape returns a corner of a region that is in the region of none of the clauses. The corners are each listed word
// or else an unlisted one, each prefix itself, and the ceiling or else no amount. Only for the clauses in realHomes
// does ~/ stand for every home. Past the budget, it finds nothing.
func (p *prover) escape(m *model, r *region, clauses, realHomes set) (corner point, found bool) {
	if r.isEmpty() {
		return corner, false
	}
	walk := corners{prover: p}
	for _, words := range r.words {
		walk.choices = append(walk.choices, max(len(words), 1))
	}
	walk.choose = func(field, choice int, left set) {
		if words := r.words[field]; words != nil {
			corner.words[field] = words[choice]
		}
		p.spend(len(corner.words[field]))
		p.keepListing(left, &m.words[field], corner.words[field])
	}
	walk.finish = func(left set) status {
		for _, corner.target = range r.prefixes {
			if !p.takesPath(m, corner.target, left, realHomes) && !p.spent() {
				return witnessed
			} else if p.spent() {
				return doubted
			}
		}
		return ruledOut
	}
	corner.amount = r.amount
	p.startGathering(clauses)
	for corner.kind = range eachKind(r.kinds) {
		p.start = append(p.start[:0], clauses...)
		left := p.start
		p.gather(&m.kinds[corner.kind])
		p.keepGathered(left)
		p.gather(&m.ceilings.Any)
		if r.amount != nil && p.spend(8*itemCost+len(left)) {
			m.ceilings.AddAdmitting(p.gathered, []byte(r.amount.Currency), r.amount.Value)
		}
		p.keepGathered(left)
		if walk.from(0, left) == witnessed {
			return corner, true
		}
	}
	return point{}, false
}

// takesPath reports whether one of the clauses has a prefix at or above a path.
func (p *prover) takesPath(m *model, path string, clauses, realHomes set) bool {
	p.spend(2*itemCost + 2*len(path) + 2*len(clauses))
	var room [8]int32
	if _, alias := splitHome(path); alias != "" {
		for _, node := range m.paths.tree.AppendAboveHome(room[:0], []byte(alias)) {
			p.gather(&m.paths.at[node])
		}
		p.gathered.Intersect(realHomes)
	}
	for _, node := range m.paths.tree.AppendAbove(room[:0], []byte(path)) {
		p.gather(&m.paths.at[node])
	}
	defer clear(p.gathered)
	return p.gathered.Intersect(clauses)
}
