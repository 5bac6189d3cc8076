package analyze

import (
	"encoding/binary"
	"strings"

	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/decide/clauseset"
	"github.com/writ/writ/internal/policy/target"
)

// overlapping returns the earlier clauses that may share an action with l. It can hold a few that
// do not, where home directories are involved.
func (a *analysis) overlapping(l int) clauseset.Set {
	r := &a.regions[l]
	overlap := clauseset.Before(l)
	a.meeting = a.meeting.Reset(l)
	for kind := range action.Kind(len(a.kinds)) {
		if r.kinds.Has(kind) {
			a.add(a.meeting, &a.kinds[kind])
		}
	}
	a.keepMeeting(overlap)
	for i, list := range r.words {
		if list == nil {
			continue
		}
		a.add(a.meeting, &a.words[i].Any)
		for _, word := range list {
			a.add(a.meeting, a.words[i].Listing([]byte(word)))
		}
		a.keepMeeting(overlap)
	}
	if r.amount != nil {
		a.add(a.meeting, &a.ceilings.Any)
		a.ceilings.AddAdmitting(a.meeting, []byte(r.amount.Currency), action.Decimal{})
		a.keepMeeting(overlap)
	}
	for _, prefix := range r.listed() {
		a.addTouching(&a.places, a.tree, prefix)
		if strings.HasPrefix(prefix, target.Home) {
			a.addTouching(&a.aliases, a.tree, prefix)
		} else if alias := a.reach(prefix); alias != "" {
			a.addTouching(&a.places, a.tree, alias)
		}
	}
	a.keepMeeting(overlap)
	return overlap
}

func (a *analysis) add(dst clauseset.Set, list *clauseset.List) {
	if a.spend(itemCost/4 + list.Cost(dst)) {
		list.AddTo(dst)
	}
}

// keepMeeting narrows s to the clauses gathered in a.meeting, which it empties.
func (a *analysis) keepMeeting(s clauseset.Set) {
	a.spend(2 * len(s))
	s.Intersect(a.meeting)
	clear(a.meeting)
}

// addTouching gathers the clauses with a prefix above, at or below the given one.
func (a *analysis) addTouching(index *prefixIndex, tree *target.Tree, prefix string) {
	node := tree.Node(prefix)
	a.add(a.meeting, &index.below[node])
	for ; node != 0; node = tree.Parent(node) {
		a.add(a.meeting, &index.at[node])
	}
}

// point is one action, in folded form. An empty word is one that no clause lists.
type point struct {
	kind   action.Kind
	words  [wordCount]string
	target string
	amount *action.Amount
}

// search looks for a point of a region that a set of clauses leaves uncovered. Trying the corners
// is enough: each listed word or else an unlisted one, each prefix itself, and the ceiling or else
// no amount. A clause that matches a corner matches all that the corner stands for.
type search struct {
	*analysis
	region *region
	// inHomes are the clauses whose ~/ prefixes count in real homes too.
	inHomes clauseset.Set
	point   point
	// covering remembers, at each level, the sets of clauses that left nothing uncovered, so that
	// long lists in several conditions are not multiplied out.
	covering [wordCount + 1]map[string]bool
}

// escape returns a point of r that none of the clauses matches. Past the budget it finds nothing.
func (a *analysis) escape(r *region, clauses, inHomes clauseset.Set) (point, bool) {
	if r.isEmpty() {
		return point{}, false
	}
	s := search{analysis: a, region: r, inHomes: inHomes, point: point{amount: r.amount}}
	a.meeting, a.viaHome = a.meeting.Reset(64*len(clauses)), a.viaHome.Reset(64*len(clauses))
	for kind := range action.Kind(len(a.kinds)) {
		if !r.kinds.Has(kind) {
			continue
		}
		s.point.kind = kind
		a.levels[0] = append(a.levels[0][:0], clauses...)
		left := a.levels[0]
		a.add(a.meeting, &a.kinds[kind])
		a.keepMeeting(left)
		a.add(a.meeting, &a.ceilings.Any)
		if r.amount != nil && a.spend(8*itemCost+len(left)) {
			a.ceilings.AddAdmitting(a.meeting, []byte(r.amount.Currency), r.amount.Value)
		}
		a.keepMeeting(left)
		if s.descend(0) {
			return s.point, true
		}
	}
	return point{}, false
}

// descend chooses the rest of the point, given the clauses that match it so far in levels[level].
func (s *search) descend(level int) bool {
	if len(s.covering[level]) > 0 && s.covering[level][s.key(level)] {
		return false
	}
	if level == wordCount && s.chooseTarget() || level < wordCount && s.chooseWord(level) {
		return true
	}
	if s.covering[level] == nil {
		s.covering[level] = map[string]bool{}
	}
	const maxRemembered = 4096
	if len(s.covering[level]) < maxRemembered {
		s.covering[level][s.key(level)] = true
	}
	return false
}

func (s *search) key(level int) string {
	var key []byte
	for i, word := range s.levels[level] {
		if word != 0 {
			key = binary.LittleEndian.AppendUint64(binary.AppendUvarint(key, uint64(i)), word)
		}
	}
	s.spend(4*itemCost + len(s.levels[level]) + 2*len(key))
	return string(key)
}

func (s *search) chooseWord(level int) bool {
	words := s.region.words[level]
	if words == nil {
		words = []string{""}
	}
	for _, word := range words {
		if !s.spend(itemCost + len(word)) {
			return false
		}
		s.point.words[level] = word
		s.levels[level+1] = append(s.levels[level+1][:0], s.levels[level]...)
		s.add(s.meeting, &s.words[level].Any)
		s.add(s.meeting, s.words[level].Listing([]byte(word)))
		s.keepMeeting(s.levels[level+1])
		if s.descend(level + 1) {
			return true
		}
	}
	return false
}

func (s *search) chooseTarget() bool {
	var nodes []int32
	for _, prefix := range s.region.prefixes {
		if !s.spend(2*itemCost + 2*len(prefix) + 2*len(s.meeting)) {
			return false
		}
		s.point.target = prefix
		if _, alias := splitHome(prefix); alias != "" {
			nodes = s.tree.AppendAboveHome(nodes[:0], []byte(alias))
			s.addAt(s.viaHome, nodes)
			s.viaHome.Intersect(s.inHomes)
			s.meeting.Union(s.viaHome)
			clear(s.viaHome)
		}
		nodes = s.tree.AppendAbove(nodes[:0], []byte(prefix))
		s.addAt(s.meeting, nodes)
		matched := s.meeting.Intersect(s.levels[wordCount])
		clear(s.meeting)
		if !matched {
			return true
		}
	}
	return false
}

func (s *search) addAt(dst clauseset.Set, nodes []int32) {
	for _, node := range nodes {
		s.add(dst, &s.places.at[node])
	}
}
