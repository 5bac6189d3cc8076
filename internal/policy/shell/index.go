package shell

import "slices"

// Index finds the phrases that a command meets, by their positions in the list that it was made from.
type Index struct {
	literal, loose node
	phrases        [][]string
}

// node is a node of a trie of words.
type node struct {
	steps, tokens map[string]*node
	phrases       []int32
}

func child(children *map[string]*node, word string) *node {
	if *children == nil {
		*children = map[string]*node{}
	}
	if (*children)[word] == nil {
		(*children)[word] = &node{}
	}
	return (*children)[word]
}

func (n *node) insert(steps, tokens []string, phrase int32) {
	for _, word := range steps {
		n = child(&n.steps, word)
	}
	for _, token := range tokens {
		n = child(&n.tokens, token)
	}
	n.phrases = append(n.phrases, phrase)
}

func (n *node) appendAll(dst []int32) []int32 {
	dst = append(dst, n.phrases...)
	for _, next := range n.steps {
		dst = next.appendAll(dst)
	}
	for _, next := range n.tokens {
		dst = next.appendAll(dst)
	}
	return dst
}

// NewIndex indexes phrases, which may repeat. An empty one meets nothing. The Index never changes.
func NewIndex(phrases [][]string) *Index {
	x := &Index{phrases: phrases}
	for i, phrase := range phrases {
		if len(phrase) > 0 {
			x.literal.insert(phrase, nil, int32(i))
			steps, tokens := pattern(phrase[1:])
			child(&x.loose.steps, programName(phrase[0])).insert(steps, tokens, int32(i))
		}
	}
	return x
}

// AppendLiteral appends, in order, the phrases that c begins with, as a permit needs.
func (x *Index) AppendLiteral(dst []int32, c *Command) []int32 {
	start, n := len(dst), &x.literal
	for _, word := range c.Words[:c.exact] {
		if n = n.steps[word.Text]; n == nil {
			break
		}
		dst = append(dst, n.phrases...)
	}
	slices.Sort(dst[start:])
	return dst
}

// AppendLoose appends, in order and once each, the phrases that c meets as a restriction. They include the literal ones.
func (x *Index) AppendLoose(dst []int32, c *Command) []int32 {
	start, whole := len(dst), map[*node]bool{}
	for _, words := range append(c.everything(), c.respelled()...) {
		if len(words) == 0 {
			continue
		}
		if words[0].Unknown {
			dst = x.loose.appendAll(dst[:start])
			break
		}
		if n := x.loose.steps[programName(words[0].Text)]; n != nil {
			s := newSearch(words[1:], dst, whole)
			s.step(n, 0)
			dst = s.found
		}
	}
	slices.Sort(dst[start:])
	return dst[:start+len(x.narrow(slices.Compact(dst[start:]), c))]
}
