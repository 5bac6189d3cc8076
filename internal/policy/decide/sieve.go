package decide

import (
	"slices"

	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/decide/clauseset"
)

// sieve indexes each condition of its rules by itself, and intersects the answers. It takes the rules
// that a grid cannot: three lists of 20,000 values would fill eight trillion cells. To try 10,000
// such rules one by one instead takes hundreds of times as long.
type sieve struct {
	clauses  []int // by the sieve's own numbering
	kinds    clauseset.Kinds
	words    [currency]clauseset.Words
	byNode   []clauseset.List
	ceilings *clauseset.Ceilings
}

func newSieve(rules []*rule, places *places) *sieve {
	v := &sieve{byNode: make([]clauseset.List, places.count)}
	amounts := make([]*action.Amount, len(rules))
	for i, r := range rules {
		v.clauses = append(v.clauses, r.clause)
		v.kinds.Add(i, r.kinds)
		for word := range v.words {
			v.words[word].Add(i, r.words[word])
		}
		for _, node := range places.of(r) {
			v.byNode[node].Add(i)
		}
		if r.words[currency] != nil {
			amounts[i] = &action.Amount{Value: r.ceiling, Currency: r.words[currency][0]}
		}
	}
	v.ceilings = clauseset.NewCeilings(amounts)
	return v
}

// search is table.search.
func (v *sieve) search(q *query, limit int, all bool, s *scratch) int {
	n, _ := slices.BinarySearch(v.clauses, limit)
	s.left, s.meeting = s.left.Reset(n), s.meeting.Reset(n)
	s.meter.Spend(len(s.left) * (8 + len(s.nodes)) / wordsPerStep)
	v.kinds[q.kind].AddTo(s.left)
	for _, node := range s.nodes {
		v.byNode[node].AddTo(s.meeting)
	}
	for word := range v.words {
		if !s.left.Intersect(s.meeting) {
			return limit
		}
		clear(s.meeting)
		v.words[word].Any.AddTo(s.meeting)
		if len(q.words[word]) > 0 {
			v.words[word].Listing(q.words[word]).AddTo(s.meeting)
		}
	}
	s.left.Intersect(s.meeting)
	clear(s.meeting)
	v.ceilings.Any.AddTo(s.meeting)
	if len(q.words[currency]) > 0 {
		v.ceilings.AddAdmitting(s.meeting, q.words[currency], q.amount)
	}
	s.left.Intersect(s.meeting)
	if all {
		for i := range s.left.All() {
			if i < n {
				s.candidates = append(s.candidates, v.clauses[i])
			}
		}
	} else if i, found := s.left.First(); found {
		return min(limit, v.clauses[i])
	}
	return limit
}
