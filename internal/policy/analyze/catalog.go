package analyze

import (
	"slices"
	"strconv"
	"strings"

	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/decide/clauseset"
	"github.com/writ/writ/internal/policy/mandate"
	"github.com/writ/writ/internal/policy/target"
)

// catalog indexes the clauses' regions by each condition, so that clauses which have nothing to do
// with each other are never compared one by one.
type catalog struct {
	clauses []mandate.Clause
	regions []region

	byEffect     [mandate.Permit + 1]clauseset.Set
	restrictions clauseset.Set
	shapes       []clauseset.List
	kinds        clauseset.Kinds
	words        [wordCount]clauseset.Words
	ceilings     *clauseset.Ceilings
	tree         *target.Tree
	// places holds the prefixes, and aliases the part of ~/ that each reaches through a real home.
	places, aliases prefixIndex

	// typicalHomes has one home directory of each sort that the clauses can tell apart, and
	// otherVerb and otherAgent are words that none lists.
	typicalHomes          []string
	otherVerb, otherAgent string
}

// prefixIndex holds, for each node of the tree, the clauses with a prefix at it and below it.
type prefixIndex struct {
	at, below []clauseset.List
}

func newCatalog(clauses []mandate.Clause) *catalog {
	n := len(clauses)
	c := &catalog{clauses: clauses, regions: make([]region, n), restrictions: clauseset.New(n)}
	for effect := range c.byEffect {
		c.byEffect[effect] = clauseset.New(n)
	}
	amounts, shapes := make([]*action.Amount, n), map[string]int{}
	for i := range clauses {
		r := &c.regions[i]
		*r = newRegion(&clauses[i].Match)
		amounts[i] = r.amount
		c.byEffect[clauses[i].Effect].Add(i)
		c.kinds.Add(i, r.kinds)
		for word := range c.words {
			c.words[word].Add(i, r.words[word])
		}
		c.addShape(i, shapes)
	}
	c.restrictions.Union(c.byEffect[mandate.Deny])
	c.restrictions.Union(c.byEffect[mandate.Escalate])
	c.ceilings = clauseset.NewCeilings(amounts)
	c.otherVerb = unused("act", func(name string) bool { return c.words[verb].Listing([]byte(name)) != nil })
	c.otherAgent = unused("witness", func(name string) bool { return c.words[agent].Listing([]byte(name)) != nil })
	c.indexPrefixes()
	return c
}

func (c *catalog) addShape(clause int, shapes map[string]int) {
	r := &c.regions[clause]
	key := []byte{byte(r.kinds)}
	m := &c.clauses[clause].Match
	lists := slices.Concat(r.words[:], [][]string{r.prefixes, r.homes, m.TargetGlobs, m.Commands})
	if m.Targets != nil {
		lists = append(lists, m.TargetPrefixes)
	}
	if m.When != nil {
		lists = append(lists, nil, nil, []string{m.When.Source()})
	}
	for _, list := range lists {
		for _, text := range list {
			key = append(append(strconv.AppendInt(key, int64(len(text)), 10), ':'), text...)
		}
		key = append(key, ';')
	}
	shape, seen := shapes[string(key)]
	if !seen {
		shape = len(c.shapes)
		shapes[string(key)] = shape
		c.shapes = append(c.shapes, clauseset.List{})
	}
	r.shape = shape
	c.shapes[shape].Add(clause)
}

// listed returns all of a region's prefixes, with the ~/ ones that "./" hides.
func (r *region) listed() []string {
	if r.homes != nil && r.prefixes[0] == target.Relative {
		return slices.Concat(r.prefixes, r.homes)
	}
	return r.prefixes
}

func (c *catalog) indexPrefixes() {
	var all []string
	for i := range c.regions {
		all = append(all, c.regions[i].listed()...)
	}
	c.typicalHomes = typicalHomes(all)
	for _, prefix := range all {
		if alias := c.reach(prefix); alias != "" {
			all = append(all, alias)
		}
	}
	c.tree = target.NewTree(all)
	for _, index := range []*prefixIndex{&c.places, &c.aliases} {
		index.at, index.below = make([]clauseset.List, c.tree.Len()), make([]clauseset.List, c.tree.Len())
	}
	for i := range c.regions {
		for _, prefix := range c.regions[i].listed() {
			c.places.add(c.tree, i, prefix)
			if alias := c.reach(prefix); alias != "" {
				c.aliases.add(c.tree, i, alias)
			}
		}
	}
}

func (x *prefixIndex) add(tree *target.Tree, clause int, prefix string) {
	node := tree.Node(prefix)
	x.at[node].Add(clause)
	for node = tree.Parent(node); node != 0; node = tree.Parent(node) {
		x.below[node].Add(clause)
	}
}

// reach returns the ~/ prefix that a prefix covers in some real home, or "" if there is none.
func (c *catalog) reach(prefix string) string {
	if _, alias := splitHome(prefix); alias != "" {
		return alias
	}
	if slices.ContainsFunc(c.typicalHomes, func(home string) bool { return strings.HasPrefix(home, prefix) }) {
		return target.Home
	}
	return ""
}

// typicalHomes returns homes whose owner no prefix names, on each drive that one names and one more.
func typicalHomes(prefixes []string) []string {
	owners, drives := map[string]bool{}, map[string]bool{}
	for _, prefix := range prefixes {
		if home, _ := splitHome(prefix); home != "" {
			owners[home[strings.LastIndexByte(home[:len(home)-1], '/')+1:len(home)-1]] = true
		}
		drives[prefix[:min(len(prefix), len("./c:/"))]] = true
	}
	owner := unused("someone", func(name string) bool { return owners[name] }) + "/"
	homes := []string{"/root/", "/home/" + owner, "/users/" + owner}
	spare := true
	for _, letter := range "cdefghijklmnopqrstuvwxyzab" {
		if drive := target.Relative + string(letter) + ":/"; drives[drive] || spare {
			homes = append(homes, drive+"users/"+owner)
			spare = spare && drives[drive]
		}
	}
	return homes
}

func unused(stem string, taken func(name string) bool) string {
	name := stem
	for i := 2; taken(name); i++ {
		name = stem + strconv.Itoa(i)
	}
	return name
}
