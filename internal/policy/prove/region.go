package prove

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/target"
)

// region is the folded actions that meet all of its conditions. A clause with a command, a glob or a when matches
// only part of its region.
type region struct {
	kinds action.Kinds
	// words are sorted, and nil where any will do. The currency is left to amount.
	words [currency][]string
	// prefixes are sorted, and none is under another.
	prefixes []string
	// homes are the ~/ prefixes, in the same form. For a restriction they also stand for paths in real homes.
	homes  []string
	amount *action.Amount
}

// exactMark ends the prefix that stands for one whole target. Folded text has no capitals, so nothing is under it,
// and every prefix of the target covers it.
const exactMark = "EXACT/"

var (
	everywhere  = []string{target.Relative, target.Absolute}
	onlyProcess = action.Kinds(0).With(action.Process)
	homeParent  = regexp.MustCompile(`^(/|/home/|/users/|\./|\./[a-z]:/|\./[a-z]:/users/)$`)
)

func regionOf(c *clause) region {
	r := region{kinds: c.Match.Kinds, prefixes: everywhere}
	for field := range r.words {
		r.words[field] = c.words[field].folded
	}
	if c.commands != nil {
		r.kinds &= onlyProcess
	}
	if limit := c.Match.MaxAmount; limit != nil {
		r.amount = &action.Amount{Value: limit.Value, Currency: c.words[currency].folded[0]}
	}
	if !c.hasPath() {
		return r
	}
	var prefixes, homes []string
	for _, pat := range c.targets[0].patterns {
		path := pat.folded
		if pat.form == exact {
			path += exactMark
		} else if pat.form == glob && path == "" {
			return r
		}
		if prefixes = append(prefixes, path); strings.HasPrefix(path, target.Home) {
			homes = append(homes, path)
		}
	}
	r.prefixes, r.homes = outermost(prefixes), outermost(homes)
	return r
}

// listed returns all of a region's prefixes, with the ~/ ones that "./" hides.
func (r *region) listed() []string {
	if r.homes != nil && r.prefixes[0] == target.Relative {
		return slices.Concat(r.prefixes, r.homes)
	}
	return r.prefixes
}

func (r *region) isEmpty() bool {
	return r.kinds == 0 || len(r.prefixes) == 0 ||
		slices.ContainsFunc(r.words[:], func(list []string) bool { return list != nil && len(list) == 0 })
}

// outermost sorts prefixes in place, and drops those that are under another.
func outermost(prefixes []string) []string {
	slices.Sort(prefixes)
	kept := prefixes[:0]
	for _, path := range prefixes {
		if len(kept) == 0 || !strings.HasPrefix(path, kept[len(kept)-1]) {
			kept = append(kept, path)
		}
	}
	return kept
}

// covers reports whether text is under one of some outermost prefixes.
func covers(prefixes []string, text string) bool {
	i, equal := slices.BinarySearch(prefixes, text)
	return equal || i > 0 && strings.HasPrefix(text, prefixes[i-1])
}

// admits reports whether the ceiling outer allows all that inner does. Nil is no ceiling.
func admits(outer, inner *action.Amount) bool {
	return outer == nil || inner != nil && inner.Currency == outer.Currency && inner.Value.Compare(outer.Value) <= 0
}

// splitHome splits /home/ana/.ssh/ into /home/ana/ and ~/.ssh/. Both are empty for a path that is in no home.
func splitHome(path string) (home, alias string) {
	if n := target.HomeLength([]byte(strings.TrimSuffix(path, exactMark))); n > 0 {
		return path[:n], target.Home + path[n:]
	}
	return "", ""
}

// aboveHome reports whether a folded prefix has home directories below it.
func aboveHome(path string) bool {
	return len(path) <= len("./c:/users/") && homeParent.MatchString(path)
}

// aliasOf returns the ~/ prefix that a prefix covers in some real home, or "" if there is none.
func aliasOf(path string) string {
	if aboveHome(path) {
		return target.Home
	}
	_, alias := splitHome(path)
	return alias
}

// typicalHomes returns a home of each sort that the clauses can tell apart, with an owner whom none names: on each
// drive that they name, and on one more.
func typicalHomes(clauses []*clause) []string {
	named := map[string]bool{}
	for _, c := range clauses {
		for _, path := range c.region.listed() {
			if home, _ := splitHome(path); home != "" {
				named[home[len(directory(home[:len(home)-1])):len(home)-1]] = true
			}
			named[path[:min(len(path), len("./c:/"))]] = true
		}
	}
	owner := "someone"
	for i := 2; named[owner]; i++ {
		owner = "someone" + strconv.Itoa(i)
	}
	homes, spare := []string{"/root/", "/home/" + owner + "/", "/users/" + owner + "/"}, true
	for _, letter := range "cdefghijklmnopqrstuvwxyzab" {
		if drive := target.Relative + string(letter) + ":/"; named[drive] || spare {
			homes, spare = append(homes, drive+"users/"+owner+"/"), spare && named[drive]
		}
	}
	return homes
}

// inRealHomes returns a region with its ~/ prefixes also written out in every home that could make a difference:
// the typical ones, and those that the other prefixes name.
func (a *analysis) inRealHomes(r region, others []string) *region {
	if r.homes == nil {
		return &r
	}
	homes := slices.Clone(a.typicalHomes)
	for _, path := range others {
		if home, _ := splitHome(path); home != "" && home != homes[len(homes)-1] {
			homes = append(homes, home)
		}
	}
	a.spend(4 * itemCost * (len(others) + len(r.prefixes)))
	prefixes := slices.Clone(r.prefixes)
	for _, home := range homes {
		for _, path := range r.homes {
			if !a.spend(8 * (itemCost + len(home) + len(path))) {
				return &r
			}
			prefixes = append(prefixes, home+path[len(target.Home):])
		}
	}
	r.prefixes = outermost(prefixes)
	return &r
}

// pathsWithin reports whether every target of inner is one of outer.
func (a *analysis) pathsWithin(inner, outer *region) bool {
	return !slices.ContainsFunc(a.inRealHomes(*inner, nil).prefixes, func(path string) bool {
		a.spend(itemCost + len(path))
		_, alias := splitHome(path)
		return !covers(outer.prefixes, path) && !covers(outer.homes, alias)
	})
}

// wordsWithin reports whether every kind and word of inner is one of outer.
func (p *prover) wordsWithin(inner, outer *region) bool {
	for field, accepted := range outer.words {
		words := inner.words[field]
		if accepted != nil && (words == nil || len(p.common(words, accepted)) < len(words)) {
			return false
		}
	}
	return inner.kinds&^outer.kinds == 0
}

// common returns the words of both lists. It is nil only when both are.
func (p *prover) common(few, many []string) []string {
	if len(few) > len(many) {
		few, many = many, few
	}
	switch {
	case few == nil:
		return many
	case many == nil:
		return few
	}
	p.spend(itemCost * len(few))
	return slices.DeleteFunc(slices.Clone(few), func(text string) bool { return !hasSorted(many, text) })
}

// shared returns what is in both regions. Only the restriction's ~/ prefixes also stand for real homes.
func (a *analysis) shared(r, restriction *region) *region {
	both := &region{kinds: r.kinds & restriction.kinds, amount: r.amount}
	if admits(r.amount, restriction.amount) {
		both.amount = restriction.amount
	} else if !admits(restriction.amount, r.amount) {
		return &region{}
	}
	for field := range both.words {
		both.words[field] = a.common(r.words[field], restriction.words[field])
	}
	few, many := r.prefixes, a.inRealHomes(*restriction, r.prefixes).prefixes
	if len(few) > len(many) {
		few, many = many, few
	}
	for _, path := range few {
		if covers(many, path) {
			both.prefixes = append(both.prefixes, path)
			continue
		}
		for i, _ := slices.BinarySearch(many, path); i < len(many) && strings.HasPrefix(many[i], path); i++ {
			both.prefixes = append(both.prefixes, many[i])
		}
	}
	a.spend(4 * itemCost * (1 + len(few) + len(both.prefixes)))
	return both
}

// shortestFirst reorders the prefixes of a shared region, so that a search finds the plainest witness.
func (r *region) shortestFirst() *region {
	slices.SortStableFunc(r.prefixes, func(x, y string) int { return len(x) - len(y) })
	return r
}
