package analyze

import (
	"cmp"
	"slices"
	"strings"

	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/mandate"
	"github.com/writ/writ/internal/policy/target"
)

// The conditions that list words.
const (
	verb = iota
	counterparty
	agent
	wordCount
)

// region is a set of actions, in folded form: those that meet all of its conditions. Where a
// clause has a command, a glob or a when, its region holds more than it matches.
type region struct {
	kinds action.Kinds
	// words are sorted, and nil where any will do.
	words [wordCount][]string
	// prefixes are sorted, and none is under another.
	prefixes []string
	// homes are the ~/ prefixes, in the same form. They also stand for paths in real homes.
	homes  []string
	amount *action.Amount
	// shape is the same for clauses that fold alike but for their amounts.
	shape int
}

var everywhere = []string{target.Relative, target.Absolute}

func writtenWords(m *mandate.Match) [wordCount][]string {
	return [wordCount][]string{verb: m.Verbs, counterparty: m.Counterparties, agent: m.Agents}
}

func foldWord(text string) string { return string(target.AppendWord(nil, text)) }

func newRegion(m *mandate.Match) region {
	r := region{kinds: m.Kinds, prefixes: everywhere}
	for i, list := range writtenWords(m) {
		for _, text := range list {
			r.words[i] = append(r.words[i], foldWord(text))
		}
		slices.Sort(r.words[i])
		r.words[i] = slices.Compact(r.words[i])
	}
	if m.Commands != nil {
		r.kinds &= onlyProcess
	}
	if prefixes := outerPrefixes(m); prefixes != nil {
		for _, prefix := range prefixes {
			if strings.HasPrefix(prefix, target.Home) {
				r.homes = append(r.homes, prefix)
			}
		}
		r.prefixes, r.homes = outermost(prefixes), outermost(r.homes)
	}
	if m.MaxAmount != nil {
		r.amount = &action.Amount{Value: m.MaxAmount.Value, Currency: foldWord(m.MaxAmount.Currency)}
	}
	return r
}

// outermost sorts prefixes in place, and drops those that are under another.
func outermost(prefixes []string) []string {
	slices.Sort(prefixes)
	kept := prefixes[:0]
	for _, prefix := range prefixes {
		if len(kept) == 0 || !strings.HasPrefix(prefix, kept[len(kept)-1]) {
			kept = append(kept, prefix)
		}
	}
	return kept
}

// covers reports whether text is under one of some outermost prefixes.
func covers(prefixes []string, text string) bool {
	i, equal := slices.BinarySearch(prefixes, text)
	return equal || i > 0 && strings.HasPrefix(text, prefixes[i-1])
}

// splitHome returns the home directory that a prefix is in, and the prefix as ~/…, or two empty texts.
func splitHome(prefix string) (home, alias string) {
	if n := target.HomeLength([]byte(strings.TrimSuffix(prefix, exactMark))); n > 0 {
		return prefix[:n], target.Home + prefix[n:]
	}
	return "", ""
}

// admits reports whether the ceiling outer allows all that inner does. Nil is no ceiling.
func admits(outer, inner *action.Amount) bool {
	return outer == nil || inner != nil && inner.Currency == outer.Currency && inner.Value.Compare(outer.Value) <= 0
}

// within reports whether inner is a subset of outer, leaving amounts aside.
func (a *analysis) within(inner, outer *region) bool {
	if inner.shape == outer.shape {
		return true
	}
	if !a.wordsWithin(inner, outer) {
		return false
	}
	for _, prefix := range a.expand(inner, nil) {
		a.spend(itemCost + len(prefix))
		if !covers(outer.prefixes, prefix) {
			if _, alias := splitHome(prefix); !covers(outer.homes, alias) {
				return false
			}
		}
	}
	return true
}

// wordsWithin is within for the kinds and words alone.
func (a *analysis) wordsWithin(inner, outer *region) bool {
	for i, accepted := range outer.words {
		if accepted != nil && (inner.words[i] == nil || len(a.common(inner.words[i], accepted)) < len(inner.words[i])) {
			return false
		}
	}
	return inner.kinds&^outer.kinds == 0
}

// common returns the words of both lists. It is nil only when both are.
func (a *analysis) common(x, y []string) []string {
	switch {
	case x == nil:
		return y
	case y == nil:
		return x
	case len(x) > len(y):
		x, y = y, x
	}
	a.spend(itemCost * len(x))
	both := []string{}
	for _, word := range x {
		if _, found := slices.BinarySearch(y, word); found {
			both = append(both, word)
		}
	}
	return both
}

// expand returns r's prefixes with its ~/ prefixes written out in every home that could make a
// difference: the typical ones, and those that others name.
func (a *analysis) expand(r *region, others []string) []string {
	if r.homes == nil {
		return r.prefixes
	}
	homes := slices.Clone(a.typicalHomes)
	for _, prefix := range others {
		if home, _ := splitHome(prefix); home != "" && home != homes[len(homes)-1] {
			homes = append(homes, home)
		}
	}
	a.spend(4 * itemCost * (len(others) + len(r.prefixes)))
	prefixes := slices.Clone(r.prefixes)
	for _, home := range homes {
		for _, prefix := range r.homes {
			if !a.spend(8 * (itemCost + len(home) + len(prefix))) {
				return r.prefixes
			}
			prefixes = append(prefixes, home+prefix[len(target.Home):])
		}
	}
	return outermost(prefixes)
}

// meet returns what is in both regions, where only y's ~/ prefixes also stand for real homes.
func (a *analysis) meet(x, y *region) region {
	both := region{kinds: x.kinds & y.kinds, amount: x.amount}
	if admits(x.amount, y.amount) {
		both.amount = y.amount
	} else if !admits(y.amount, x.amount) {
		return region{}
	}
	for i := range both.words {
		both.words[i] = a.common(x.words[i], y.words[i])
	}
	few, many := x.prefixes, a.expand(y, x.prefixes)
	if len(few) > len(many) {
		few, many = many, few
	}
	for _, prefix := range few {
		if covers(many, prefix) {
			both.prefixes = append(both.prefixes, prefix)
			continue
		}
		i, _ := slices.BinarySearch(many, prefix)
		for ; i < len(many) && strings.HasPrefix(many[i], prefix); i++ {
			both.prefixes = append(both.prefixes, many[i])
		}
	}
	a.spend(4 * itemCost * (1 + len(few) + len(both.prefixes)))
	return both
}

// shortestFirst reorders the prefixes of a meeting, so that a search finds the plainest witness.
func (r *region) shortestFirst() *region {
	slices.SortStableFunc(r.prefixes, func(x, y string) int { return cmp.Compare(len(x), len(y)) })
	return r
}

func (r *region) isEmpty() bool {
	return r.kinds == 0 || len(r.prefixes) == 0 ||
		slices.ContainsFunc(r.words[:], func(list []string) bool { return list != nil && len(list) == 0 })
}
