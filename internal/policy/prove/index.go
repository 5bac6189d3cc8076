package prove

import (
	"iter"
	"slices"
	"strings"

	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/decide"
	"github.com/writ/writ/internal/policy/decide/clauseset"
	"github.com/writ/writ/internal/policy/mandate"
	"github.com/writ/writ/internal/policy/target"
)

type set = clauseset.Set

// model is a mandate's clauses, indexed by each condition, so that those which have nothing to do with each other are
// never compared one by one.
type model struct {
	mandate *mandate.Mandate
	engine  *decide.Index
	clauses []*clause
	// spellings has every listed word, in both of its forms.
	spellings map[string]bool

	byEffect [mandate.Permit + 1]set
	kinds    clauseset.Kinds
	words    [currency]clauseset.Words
	ceilings *clauseset.Ceilings
	// paths files a clause under its region's prefixes, and aliases under the ~/ path that each is in a home.
	paths, aliases, programs pathIndex
	// irregular clauses can be met outside their regions, and byText ones under other programs, in odd spellings.
	irregular, byText clauseset.List
	// wrappers are filed under what they run, which a target that matches only when folded may not show.
	wrappers clauseset.List
	// These file a clause by its reach.
	reached          pathIndex
	floating, rooted clauseset.List
}

// pathIndex holds, for each node of a tree of paths, the clauses that are filed at it and below it.
type pathIndex struct {
	tree      *target.Tree
	at, below []clauseset.List
}

func newPathIndex(tree *target.Tree) pathIndex {
	return pathIndex{tree, make([]clauseset.List, tree.Len()), make([]clauseset.List, tree.Len())}
}

func (x *pathIndex) add(c *clause, path string) {
	node := x.tree.Node(path)
	x.at[node].Add(c.number)
	for node = x.tree.Parent(node); node != 0; node = x.tree.Parent(node) {
		x.below[node].Add(c.number)
	}
}

// trees numbers the paths of some clauses. Models that share their trees can look up each other's clauses.
type trees struct{ paths, programs *target.Tree }

func newTrees(clauses []*clause) trees {
	var paths, programs []string
	for _, c := range clauses {
		for _, path := range c.region.listed() {
			paths = append(paths, path, aliasOf(path))
		}
		paths, programs = append(paths, c.reach.paths...), append(programs, c.programs...)
	}
	return trees{target.NewTree(paths), target.NewTree(programs)}
}

func newModel(source *mandate.Mandate, engine *decide.Index, clauses []*clause, t trees) *model {
	m := &model{
		mandate: source, engine: engine, clauses: clauses, spellings: map[string]bool{},
		paths: newPathIndex(t.paths), aliases: newPathIndex(t.paths), programs: newPathIndex(t.programs),
	}
	for effect := range m.byEffect {
		m.byEffect[effect] = m.where(func(c *clause) bool { return c.Effect == mandate.Effect(effect) })
	}
	amounts := make([]*action.Amount, len(clauses))
	for i, c := range clauses {
		amounts[i] = c.region.amount
		m.kinds.Add(i, c.region.kinds)
		for field := range m.words {
			m.words[field].Add(i, c.region.words[field])
		}
		for _, list := range c.words {
			for _, w := range list.entries {
				m.spellings[w.literal], m.spellings[w.folded] = true, true
			}
		}
		for _, path := range c.region.listed() {
			m.paths.add(c, path)
			if alias := aliasOf(path); alias != "" {
				m.aliases.add(c, alias)
			}
		}
		for _, key := range c.programs {
			m.programs.add(c, key)
		}
		m.addReach(c)
		if c.isIrregular() {
			m.irregular.Add(i)
		}
		if c.commands == nil {
			m.byText.Add(i)
		} else if slices.ContainsFunc(c.commands, func(pat *pattern) bool { return pat.widest != nil }) {
			m.wrappers.Add(i)
		}
	}
	m.ceilings = clauseset.NewCeilings(amounts)
	return m
}

func (m *model) addReach(c *clause) {
	for _, path := range c.reach.paths {
		if m.reached.tree == nil {
			m.reached = newPathIndex(m.paths.tree)
		}
		m.reached.add(c, path)
	}
	if c.reach.floats {
		m.floating.Add(c.number)
	}
	if c.reach.rooted {
		m.rooted.Add(c.number)
	}
}

func (c *clause) isIrregular() bool {
	return c.hasPath() && slices.ContainsFunc(c.targets[0].patterns, func(pat *pattern) bool { return !pat.regular() })
}

// fallback returns the clause that stands for the default.
func (m *model) fallback() *clause { return m.clauses[len(m.clauses)-1] }

// where returns the clauses that pass a test.
func (m *model) where(test func(*clause) bool) set {
	s := clauseset.New(len(m.clauses))
	for _, c := range m.clauses {
		if test(c) {
			s.Add(c.number)
		}
	}
	return s
}

// each yields the clauses of a set in order.
func (m *model) each(s set) iter.Seq[*clause] {
	return func(yield func(*clause) bool) {
		for number := range s.All() {
			if !yield(m.clauses[number]) {
				return
			}
		}
	}
}

func intersection(s, other set) set {
	both := slices.Clone(s)
	both.Intersect(other)
	return both
}

func isEmpty(s set) bool {
	_, found := s.First()
	return !found
}

func eachKind(kinds action.Kinds) iter.Seq[action.Kind] {
	return func(yield func(action.Kind) bool) {
		for kind := range action.Kind(len(action.KindNames)) {
			if kinds.Has(kind) && !yield(kind) {
				return
			}
		}
	}
}

// spellings says how far a lookup in the index must be complete.
type spellings bool

const (
	foldedForms   spellings = false
	everySpelling spellings = true
)

// overlapping returns the clauses before a number that may share an action of some kinds with c, which may be of
// another model. It can hold some that do not.
func (p *prover) overlapping(m *model, before int, c *clause, kinds action.Kinds, in spellings) set {
	s := clauseset.Before(before)
	p.startGathering(s)
	for kind := range eachKind(kinds) {
		p.gather(&m.kinds[kind])
	}
	p.keepGathered(s)
	p.keepOverlapping(s, m, c, in)
	return s
}

// keepOverlapping removes clauses whose words, currency or paths set them apart from c.
func (p *prover) keepOverlapping(s set, m *model, c *clause, in spellings) {
	p.startGathering(s)
	for field, list := range c.region.words {
		if list != nil {
			p.keepListing(s, &m.words[field], list...)
		}
	}
	if amount := c.region.amount; amount != nil {
		p.gather(&m.ceilings.Any)
		m.ceilings.AddAdmitting(p.gathered, []byte(amount.Currency), action.Decimal{})
		p.keepGathered(s)
	}
	if !c.hasPath() || in == everySpelling && c.isIrregular() {
		return
	}
	for _, path := range c.region.listed() {
		p.gatherTouching(&m.paths, path)
		if strings.HasPrefix(path, target.Home) {
			p.gatherTouching(&m.aliases, path)
		} else if alias := aliasOf(path); alias != "" {
			p.gatherTouching(&m.paths, alias)
		}
	}
	if in == everySpelling {
		p.gather(&m.irregular)
		p.gatherReached(m, c)
	}
	p.keepGathered(s)
}

// gatherReached gathers the clauses that a target may meet along with c, if it meets either by an alias.
func (p *prover) gatherReached(m *model, c *clause) {
	if c.reach.floats {
		p.gather(&m.rooted)
	}
	if c.reach.rooted {
		p.gather(&m.floating)
	}
	for _, path := range c.reach.paths {
		p.gatherTouching(&m.paths, path)
	}
	if m.reached.tree != nil {
		for _, path := range slices.Concat(c.region.listed(), c.reach.paths) {
			p.gatherTouching(&m.reached, path)
		}
	}
}

// keepPrograms removes clauses that no command meets along with c, where it meets one of the two literally.
func (p *prover) keepPrograms(s set, m *model, c *clause, in spellings) {
	if c.commands == nil && in == everySpelling {
		return
	}
	p.startGathering(s)
	for _, key := range c.programs {
		p.gatherTouching(&m.programs, key)
	}
	if c.commands == nil {
		p.gather(&m.wrappers)
	} else if in == everySpelling {
		p.gather(&m.byText)
	}
	p.keepGathered(s)
}

// keepListing keeps the clauses that accept one of some words.
func (p *prover) keepListing(s set, index *clauseset.Words, words ...string) {
	p.gather(&index.Any)
	for _, text := range words {
		p.gather(index.Listing([]byte(text)))
	}
	p.keepGathered(s)
}

// startGathering makes room for the clauses that s can hold. A lookup gathers lists, and then keeps what it gathered.
func (p *prover) startGathering(s set) { p.gathered = p.gathered.Reset(64 * len(s)) }

func (p *prover) gather(list *clauseset.List) {
	if p.spend(itemCost/4 + list.Cost(p.gathered)) {
		list.AddTo(p.gathered)
	}
}

// gatherTouching gathers the clauses that are filed above, at or below a path.
func (p *prover) gatherTouching(x *pathIndex, path string) {
	node := x.tree.Node(path)
	p.gather(&x.below[node])
	for ; node != 0; node = x.tree.Parent(node) {
		p.gather(&x.at[node])
	}
}

// keepGathered narrows s to the gathered clauses, and starts afresh.
func (p *prover) keepGathered(s set) {
	p.spend(2 * len(s))
	s.Intersect(p.gathered)
	clear(p.gathered)
}
