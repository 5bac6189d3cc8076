package target

// Tree numbers a set of prefixes that end in "/", and finds those that a target is under.
// Node 0 is the empty prefix, the root. A Tree is immutable.
type Tree struct {
	nodes   map[string]int32
	parents []int32
	// lengths marks the lengths that some prefix has, so that most segments cost no lookup.
	lengths []bool
}

// NewTree returns the tree of the prefixes, which may repeat.
func NewTree(prefixes []string) *Tree {
	t := &Tree{nodes: map[string]int32{"": 0}}
	texts := []string{""}
	var count int32
	for _, prefix := range prefixes {
		if _, seen := t.nodes[prefix]; seen {
			continue
		}
		count++
		t.nodes[prefix] = count
		texts = append(texts, prefix)
		if missing := len(prefix) - len(t.lengths); missing > 0 {
			t.lengths = append(t.lengths, make([]bool, missing)...)
		}
		t.lengths[len(prefix)-1] = true
	}
	t.parents = make([]int32, len(texts))
	for i, text := range texts[1:] {
		t.parents[i+1] = t.Longest([]byte(text[:len(text)-1]))
	}
	return t
}

// Len returns the number of nodes.
func (t *Tree) Len() int { return len(t.parents) }

// Node returns the node of one of the tree's prefixes.
func (t *Tree) Node(prefix string) int32 { return t.nodes[prefix] }

// Parent returns the node of the next shorter prefix. The root is its own parent.
func (t *Tree) Parent(node int32) int32 { return t.parents[node] }

// Longest returns the node of the longest prefix of text.
func (t *Tree) Longest(text []byte) int32 {
	for i := min(len(text), len(t.lengths)) - 1; i >= 0; i-- {
		if text[i] == '/' && t.lengths[i] {
			if node, found := t.nodes[string(text[:i+1])]; found {
				return node
			}
		}
	}
	return 0
}

// AppendAbove appends the nodes, other than the root, of every prefix of text.
func (t *Tree) AppendAbove(dst []int32, text []byte) []int32 {
	for node := t.Longest(text); node != 0; node = t.parents[node] {
		dst = append(dst, node)
	}
	return dst
}

// AppendAboveHome is AppendAbove for the Home form of a target, which only Home prefixes match.
func (t *Tree) AppendAboveHome(dst []int32, text []byte) []int32 {
	start := len(dst)
	dst = t.AppendAbove(dst, text)
	if last := len(dst) - 1; last >= start && dst[last] == t.nodes[Relative] {
		return dst[:last]
	}
	return dst
}
