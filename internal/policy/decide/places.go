package decide

import (
	"math"
	"slices"

	"github.com/writ/writ/internal/policy/target"
)

// places numbers what rules ask of a target or a command. Each rule is filed under the values of
// one such condition, or under node 0 if it has none.
type places struct {
	count int
	tree  *target.Tree
	// The other nodes follow the tree's. A stem is the text that a glob begins with.
	targets, stems map[string]int32
	commands       map[int32]int32
	stemLengths    []int
}

func newPlaces(rules []*rule) *places {
	var prefixes []string
	for _, r := range rules {
		prefixes = append(prefixes, r.prefixes...)
	}
	p := &places{tree: target.NewTree(prefixes), targets: map[string]int32{}, stems: map[string]int32{}, commands: map[int32]int32{}}
	p.count = p.tree.Len()
	for _, r := range rules {
		p.of(r)
	}
	for stem := range p.stems {
		p.stemLengths = append(p.stemLengths, len(stem))
	}
	slices.Sort(p.stemLengths)
	p.stemLengths = slices.Compact(p.stemLengths)
	return p
}

// of returns a rule's nodes, from its most telling condition, and numbers those that are new.
func (p *places) of(r *rule) []int32 {
	var stems []string
	for _, g := range slices.Concat(r.globs, r.toolGlobs) {
		stems = append(stems, g.Stem())
	}
	for _, q := range r.globQueries {
		stems = append(stems, q.Base.Stem())
	}
	switch {
	case r.targets != nil:
		keys := slices.Clip(r.targets)
		for _, q := range r.exactQueries {
			keys = append(keys, q.Path)
		}
		return number(p, p.targets, keys)
	case r.commands != nil:
		return number(p, p.commands, r.commands)
	case shortest(stems) > shortest(r.prefixes):
		return number(p, p.stems, stems)
	}
	nodes := make([]int32, max(len(r.prefixes), 1))
	for i, prefix := range r.prefixes {
		nodes[i] = p.tree.Node(prefix)
	}
	return nodes
}

func number[K comparable](p *places, known map[K]int32, keys []K) []int32 {
	nodes := make([]int32, len(keys))
	for i, key := range keys {
		if known[key] == 0 {
			known[key] = int32(p.count)
			p.count++
		}
		nodes[i] = known[key]
	}
	slices.Sort(nodes)
	return slices.Compact(nodes)
}

func shortest(texts []string) int {
	if texts == nil {
		return 0
	}
	n := math.MaxInt
	for _, text := range texts {
		n = min(n, len(text))
	}
	return n
}

// appendHolding appends the nodes whose condition a query meets.
func (p *places) appendHolding(dst []int32, q *query) []int32 {
	dst = append(dst, 0)
	if !q.climbs {
		dst = p.tree.AppendAbove(dst, q.target)
		if len(q.home) > 0 {
			dst = p.tree.AppendAboveHome(dst, q.home)
		}
		for _, name := range q.aliases.Names {
			if target.InHome(name) {
				dst = p.tree.AppendAboveHome(dst, name)
			} else {
				dst = p.tree.AppendAbove(dst, name)
			}
		}
	}
	if p.count == p.tree.Len() {
		return dst
	}
	for _, phrase := range q.commands {
		dst = appendNode(dst, p.commands[phrase])
	}
	if q.vague {
		return dst
	}
	dst = p.appendNamed(dst, q, q.target)
	for _, name := range q.aliases.Names {
		dst = p.appendNamed(dst, q, name)
	}
	if len(q.home) > 0 {
		dst = p.appendNamed(dst, q, q.home)
	}
	if q.aliases.Tool != nil {
		dst = p.appendNamed(dst, q, q.aliases.Tool)
	}
	return dst
}

// appendNamed appends the nodes of the target and the stems that one name of a query's target meets.
func (p *places) appendNamed(dst []int32, q *query, name []byte) []int32 {
	dst = appendNode(dst, p.targets[string(name)])
	name = q.subject(name)
	for _, n := range p.stemLengths {
		if n > len(name) {
			break
		}
		dst = appendNode(dst, p.stems[string(name[:n])])
	}
	return dst
}

func appendNode(dst []int32, node int32) []int32 {
	if node == 0 {
		return dst
	}
	return append(dst, node)
}
