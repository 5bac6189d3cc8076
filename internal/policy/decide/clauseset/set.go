// Package clauseset finds the clauses that meet a condition, 64 at a time. Its indexes take memory
// in proportion to the mandate's size, however long a clause's lists are. Clauses are numbered from
// 0 and added in order. A Set that is too short for the later clauses just leaves them out.
package clauseset

import (
	"iter"
	"math/bits"
)

// Set is a set of clause numbers.
type Set []uint64

// New returns an empty set with room for the clauses before n.
func New(n int) Set { return make(Set, (n+63)/64) }

// Reset returns an empty set like New, in the memory of s if that is enough.
func (s Set) Reset(n int) Set { return append(s[:0], make(Set, (n+63)/64)...) }

// Before returns the set of all clauses before n.
func Before(n int) Set {
	s := New(n)
	for i := range s {
		s[i] = ^uint64(0) >> max(64*(i+1)-n, 0)
	}
	return s
}

// Add puts a clause in the set.
func (s Set) Add(clause int) { s[clause/64] |= 1 << (clause % 64) }

// Remove takes a clause out of the set.
func (s Set) Remove(clause int) { s[clause/64] &^= 1 << (clause % 64) }

// Has reports whether a clause is in the set.
func (s Set) Has(clause int) bool { return s[clause/64]&(1<<(clause%64)) != 0 }

// Union adds the clauses of other.
func (s Set) Union(other Set) {
	for i, word := range other[:min(len(s), len(other))] {
		s[i] |= word
	}
}

// Intersect keeps the clauses of other, which is no shorter, and reports whether any are left.
func (s Set) Intersect(other Set) bool {
	var left uint64
	for i, word := range other[:len(s)] {
		s[i] &= word
		left |= s[i]
	}
	return left != 0
}

// Subtract removes the clauses of other.
func (s Set) Subtract(other Set) {
	for i, word := range other[:min(len(s), len(other))] {
		s[i] &^= word
	}
}

// First returns the earliest clause.
func (s Set) First() (clause int, found bool) {
	for i, word := range s {
		if word != 0 {
			return i*64 + bits.TrailingZeros64(word), true
		}
	}
	return 0, false
}

// All yields the clauses in order.
func (s Set) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(i*64 + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

// maxSparse is the length past which a List is both smaller and quicker as a Set.
const maxSparse = 128

// List is a growing set of clauses that is small when it has few. The zero List is empty.
type List struct {
	sparse []int
	dense  Set
}

// Add puts in a clause that is no earlier than any before it.
func (l *List) Add(clause int) {
	if l.dense == nil && len(l.sparse) < maxSparse {
		if len(l.sparse) == 0 || l.sparse[len(l.sparse)-1] != clause {
			l.sparse = append(l.sparse, clause)
		}
		return
	}
	for len(l.dense) <= clause/64 {
		l.dense = append(l.dense, 0)
	}
	for _, earlier := range l.sparse {
		l.dense.Add(earlier)
	}
	l.sparse = nil
	l.dense.Add(clause)
}

// Cost returns about how many words of work AddTo takes.
func (l *List) Cost(dst Set) int {
	if l == nil {
		return 0
	}
	return 2*len(l.sparse) + min(len(l.dense), len(dst))
}

// AddTo adds the list's clauses to dst. A nil List has none.
func (l *List) AddTo(dst Set) {
	if l == nil {
		return
	}
	dst.Union(l.dense)
	for _, clause := range l.sparse {
		if clause/64 >= len(dst) {
			return
		}
		dst.Add(clause)
	}
}
