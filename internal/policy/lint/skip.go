package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/decide/clauseset"
	"github.com/writ/writ/internal/policy/mandate"
	"github.com/writ/writ/internal/policy/shell"
	"github.com/writ/writ/internal/policy/target"
)

const (
	// maxDepth is how many segments of two targets are compared. Targets that agree so far count as overlapping.
	maxDepth = 12
	// maxTried is how many overlapping clauses are tried for one restriction. Past it, one that is looser is reported.
	maxTried = 16
)

// skip finds the restrictions that an action escapes by leaving out one optional field:
//
//	1  deny    verb: [pay]  counterparty: [evil]
//	2  permit  verb: [get]
//	3  permit  verb: [pay]  counterparty: [acme]
//	4  permit  verb: [pay]
//
// A payment that names nobody skips 1. It meets neither 2, which has another verb, nor 3, which needs a counterparty
// too, so it reaches 4. A denial of all payments between 1 and 4 would have stopped it.
type skip struct {
	field, omitted string
	needs          func(*mandate.Match) bool
	mandate        *mandate.Mandate
	// reachable are the clauses that do not need the field. It is nil until a restriction does.
	reachable clauseset.Set
	// looser has, for each strictness, the reachable clauses that are less strict.
	looser [permits]clauseset.Set
	kinds  clauseset.Kinds
	// at lists the clauses by each key of each condition, and under by the folders above those keys.
	at, under     [dimensions]clauseset.Words
	keys          [][dimensions][]string
	left, meeting clauseset.Set
}

// The conditions by which two clauses can be apart.
const (
	byVerb = iota
	byAgent
	byCounterparty
	byCurrency
	byProgram
	byPlace
	dimensions
)

// How strict an answer is, from the strictest.
const (
	denies = iota
	asksSeveral
	asks
	permits
)

func newSkips(m *mandate.Mandate) []*skip {
	return []*skip{
		{field: "counterparty", omitted: "counterparty", mandate: m,
			needs: func(m *mandate.Match) bool { return m.Counterparties != nil }},
		{field: "max_amount", omitted: "amount", mandate: m,
			needs: func(m *mandate.Match) bool { return m.MaxAmount != nil }},
	}
}

// strictness is that of a clause's answer to an action of these kinds, at its loosest.
func (s *skip) strictness(c *mandate.Clause, kinds action.Kinds) int {
	switch {
	case c.Effect == mandate.Deny:
		return denies
	case c.Effect == mandate.Permit && kinds&^s.mandate.RequiresHuman != 0:
		return permits
	case c.Approval != nil && *c.Approval != mandate.Approval{Quorum: 1}:
		return asksSeveral
	}
	return asks
}

// keysOf returns the sorted values of each condition, and nil for one that takes any.
func keysOf(m *mandate.Match) (keys [dimensions][]string) {
	written := [...][]string{byVerb: m.Verbs, byAgent: m.Agents, byCounterparty: m.Counterparties, byCurrency: nil}
	if m.MaxAmount != nil {
		written[byCurrency] = []string{m.MaxAmount.Currency}
	}
	for i, texts := range written {
		for _, text := range texts {
			keys[i] = append(keys[i], string(target.AppendWord(nil, text)))
		}
	}
	for _, text := range m.Commands {
		args, _ := shell.Phrase(text)
		keys[byProgram] = append(keys[byProgram], strings.ToLower(strings.Join(args, "/"))+"/")
	}
	switch {
	case m.Targets != nil:
		keys[byPlace] = stems(m.Targets, exact)
	case m.TargetPrefixes != nil:
		keys[byPlace] = stems(m.TargetPrefixes, prefix)
	default:
		keys[byPlace] = stems(m.TargetGlobs, glob)
	}
	if m.Kinds.Has(action.File) && slices.ContainsFunc(keys[byPlace], inCheckout) {
		keys[byPlace] = nil
	}
	for i := range keys {
		slices.Sort(keys[i])
	}
	return keys
}

// folders returns a key and, where keys are paths, the folders above it. The last is the key, cut to maxDepth.
func folders(dimension int, key string) []string {
	if dimension < byProgram {
		return []string{key}
	}
	var above []string
	for i := 0; i < len(key) && len(above) < maxDepth; i++ {
		if key[i] == '/' {
			above = append(above, key[:i+1])
		}
	}
	return above
}

func (s *skip) index() {
	n := len(s.mandate.Clauses)
	s.reachable, s.keys = clauseset.New(n), make([][dimensions][]string, n)
	for i := range s.looser {
		s.looser[i] = clauseset.New(n)
	}
	for i := range s.mandate.Clauses {
		c := &s.mandate.Clauses[i]
		if s.needs(&c.Match) {
			continue
		}
		s.reachable.Add(i)
		for stricter := range s.strictness(c, c.Match.Kinds) {
			s.looser[stricter].Add(i)
		}
		s.kinds.Add(i, c.Match.Kinds)
		s.keys[i] = keysOf(&c.Match)
		for d, keys := range s.keys[i] {
			var at, under []string
			for _, key := range keys {
				path := folders(d, key)
				at, under = append(at, path[len(path)-1]), append(under, path[:len(path)-1]...)
			}
			s.at[d].Add(i, at)
			s.under[d].Add(i, under)
		}
	}
}

// overlap leaves in s.left the reachable clauses that may share an action with a restriction.
func (s *skip) overlap(kinds action.Kinds, keys *[dimensions][]string) {
	n := len(s.mandate.Clauses)
	s.left = s.left.Reset(n)
	for kind := range s.kinds {
		if kinds.Has(action.Kind(kind)) {
			s.kinds[kind].AddTo(s.left)
		}
	}
	for d := range keys {
		if keys[d] == nil {
			continue
		}
		s.meeting = s.meeting.Reset(n)
		s.at[d].Any.AddTo(s.meeting)
		for _, key := range slices.Compact(slices.Clone(keys[d])) {
			path := folders(d, key)
			for _, folder := range path {
				s.at[d].Listing([]byte(folder)).AddTo(s.meeting)
			}
			s.under[d].Listing([]byte(path[len(path)-1])).AddTo(s.meeting)
		}
		s.left.Intersect(s.meeting)
	}
}

// message says where an action that skips a clause ends up, or nothing if that is no looser.
func (s *skip) message(number int) string {
	m := s.mandate
	c := &m.Clauses[number]
	if c.Effect == mandate.Permit || !s.needs(&c.Match) {
		return ""
	}
	if s.reachable == nil {
		s.index()
	}
	own := s.strictness(c, c.Match.Kinds)
	looseDefault := m.Default == mandate.Escalate && own < asks
	if _, found := s.looser[own].First(); !found && !looseDefault {
		return ""
	}
	keys := keysOf(&c.Match)
	s.overlap(c.Match.Kinds, &keys)
	var guards []int
	stopped := func(other *mandate.Clause, otherKeys *[dimensions][]string) bool {
		return slices.ContainsFunc(guards, func(guard int) bool { return s.guards(guard, c, other, &keys, otherKeys) })
	}
	skipped := fmt.Sprintf("an action that leaves out its %s skips clause %s (%s)", s.omitted, label(c), c.Effect)
	tried := 0
	for i := range s.left.All() {
		other := &m.Clauses[i]
		if tried++; tried == maxTried {
			s.left.Intersect(s.looser[own])
			guards = nil
		}
		if s.strictness(other, other.Match.Kinds&c.Match.Kinds) <= own {
			if guards = append(guards, i); s.guards(i, c, c, &keys, &keys) {
				return ""
			}
		} else if i > number && !stopped(other, &s.keys[i]) {
			return fmt.Sprintf("%s, and can reach the later clause %s (%s): "+
				"give %[2]s a `%[4]s` too, so that it covers only what you name",
				skipped, label(other), other.Effect, s.field)
		}
	}
	if !looseDefault {
		return ""
	}
	return fmt.Sprintf("%s, and reaches the default (%s): set `default: deny`, "+
		"and give the clauses that allow such actions a `%s`",
		skipped, m.Default, s.field)
}

func label(c *mandate.Clause) string {
	if MayHideSecret(c.ID) {
		return "(hidden)"
	}
	return quote(c.ID)
}

// guards reports whether a clause takes every action that two others share.
func (s *skip) guards(number int, one, other *mandate.Clause, oneKeys, otherKeys *[dimensions][]string) bool {
	guard, a, b := &s.mandate.Clauses[number].Match, &one.Match, &other.Match
	if a.Kinds&b.Kinds&^guard.Kinds != 0 || guard.When != nil && guard.When != a.When && guard.When != b.When {
		return false
	}
	admits := func(m *mandate.Match) bool {
		return guard.MaxAmount == nil || m.MaxAmount != nil && m.MaxAmount.Value.Compare(guard.MaxAmount.Value) <= 0
	}
	// The keys of a glob or a whole target cover more than it does, so those must be repeated to count.
	repeats := func(m *mandate.Match) bool {
		return guard.Targets == nil && guard.TargetGlobs == nil &&
			(guard.TargetPrefixes == nil || s.keys[number][byPlace] != nil) ||
			slices.Equal(guard.Targets, m.Targets) && slices.Equal(guard.TargetGlobs, m.TargetGlobs) &&
				slices.Equal(guard.TargetPrefixes, m.TargetPrefixes)
	}
	for d, keys := range s.keys[number] {
		within := func(inner []string) bool {
			return inner != nil && all(inner, func(key string) bool {
				return slices.ContainsFunc(folders(d, key), func(folder string) bool {
					_, found := slices.BinarySearch(keys, folder)
					return found
				})
			})
		}
		if keys != nil && !within(oneKeys[d]) && (len(otherKeys[d]) > maxTried || !within(otherKeys[d])) {
			return false
		}
	}
	return (admits(a) || admits(b)) && (repeats(a) || repeats(b))
}
