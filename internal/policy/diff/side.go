package diff

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/policy/decide/clauseset"
	"github.com/writ/writ/internal/policy/mandate"
	"github.com/writ/writ/internal/policy/target"
)

// side is one of the two mandates, indexed to find the clauses that can overlap another's.
type side struct {
	policy  *policy.Policy
	mandate *mandate.Mandate
	clauses []*clause
	// first has the number of the first clause with each key, and spellings every word in either form.
	first     map[string]int
	spellings map[string]bool

	kinds clauseset.Kinds
	// strict are the clauses that can give less than a plain permit, unless their kind requires a person.
	strict          clauseset.Set
	words           [wordCount]clauseset.Words
	programs, paths clauseset.Words
	sortedPaths     []string
}

func newSide(p *policy.Policy, m *mandate.Mandate) *side {
	s := &side{policy: p, mandate: m, first: map[string]int{}, spellings: map[string]bool{}, strict: clauseset.New(len(m.Clauses) + 1)}
	for i := range m.Clauses {
		s.clauses = append(s.clauses, newClause(&m.Clauses[i], i))
	}
	fallback := newClause(&mandate.Clause{Effect: m.Default, Match: mandate.Match{Kinds: math.MaxUint8}}, len(m.Clauses))
	s.clauses = append(s.clauses, fallback)
	paths := map[string]bool{}
	for i, c := range s.clauses {
		if _, repeated := s.first[c.key]; !repeated {
			s.first[c.key] = i
		}
		if c.Effect != mandate.Permit || c.Match.When != nil || c.Approval != nil {
			s.strict.Add(i)
		}
		s.kinds.Add(i, c.Match.Kinds)
		for w, list := range c.words {
			s.words[w].Add(i, list.keys())
			maps.Copy(s.spellings, list.literal)
			maps.Copy(s.spellings, list.folded)
		}
		s.programs.Add(i, c.programs())
		keys := c.paths()
		s.paths.Add(i, keys)
		for _, key := range keys {
			paths[key] = true
		}
	}
	s.sortedPaths = slices.Sorted(maps.Keys(paths))
	return s
}

func (l *wordList) keys() (keys []string) {
	for _, w := range l.entries {
		keys = append(keys, w.folded)
	}
	return keys
}

// paths returns folded paths, with ~/ for any home, one of which is at or above each target that
// the clause meets. It returns nil if there are none that narrow it down.
func (c *clause) paths() []string {
	for _, list := range c.places {
		var keys []string
		for _, e := range list.entries {
			if e.fold == "" || e.fold != e.textFold || aboveHome(e.fold) || e.frail {
				keys = nil
				break
			}
			keys = append(keys, homeForm(e.fold))
		}
		if keys != nil {
			return keys
		}
	}
	return nil
}

// twins returns, for each clause, the number of the first that is the same in another mandate, or else one past them all.
func (s *side) twins(other *side) []int {
	numbers := make([]int, len(s.clauses))
	for i, c := range s.clauses {
		n, found := other.first[c.key]
		if numbers[i] = n; !found {
			numbers[i] = len(other.clauses)
		}
	}
	return numbers
}

// narrow removes clauses of one side that no action can meet along with c, if either is met literally.
func (s *search) narrow(set clauseset.Set, x *side, c *clause) {
	keep := func(index *clauseset.Words, keys []string) {
		if keys == nil {
			return
		}
		s.scratch = s.scratch.Reset(len(x.clauses))
		index.Any.AddTo(s.scratch)
		for _, key := range keys {
			index.Listing([]byte(key)).AddTo(s.scratch)
		}
		s.spend(len(set)/4 + 4*len(keys))
		set.Intersect(s.scratch)
	}
	for w := range c.words {
		keep(&x.words[w], c.words[w].keys())
	}
	keep(&x.programs, c.programs())
	var related []string
	for _, path := range slices.Compact(slices.Sorted(slices.Values(c.paths()))) {
		for i := range len(path) {
			if path[i] == target.Absolute[0] {
				related = append(related, path[:i+1])
			}
		}
		at, _ := slices.BinarySearch(x.sortedPaths, path)
		for ; at < len(x.sortedPaths) && strings.HasPrefix(x.sortedPaths[at], path) && s.spend(1); at++ {
			related = append(related, x.sortedPaths[at])
		}
	}
	keep(&x.paths, related)
}

// overlapping returns the clauses of one side, for the current kind, that can overlap c.
func (s *search) overlapping(x *side, c *clause) clauseset.Set {
	set := clauseset.New(len(x.clauses))
	x.kinds[s.kind].AddTo(set)
	s.spend(len(set) / 2)
	s.narrow(set, x, c)
	return set
}
