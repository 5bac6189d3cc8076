package target

import (
	"encoding/binary"
	"slices"
	"strings"
)

// Under returns the pattern for a folded prefix.
func Under(prefix string) *Glob {
	if prefix == Relative {
		return &Glob{tokens: []rune{optional, one, anything}, folded: true}
	}
	return &Glob{stem: strings.TrimPrefix(prefix, Relative), tokens: []rune{anything}, folded: true}
}

// Exactly returns the pattern for one folded target.
func Exactly(folded string) *Glob {
	return &Glob{stem: strings.TrimPrefix(folded, Relative), folded: true}
}

// Before returns the pattern for the folded targets that begin as one does before its last few characters.
func Before(folded, last string) *Glob {
	return &Glob{stem: strings.TrimSuffix(strings.TrimPrefix(folded, Relative), last), tokens: []rune{anything}, folded: true}
}

var homeTokens = [][]rune{[]rune("/root/"), tokenize("/home/?*/", '?', 0), tokenize("/users/?*/", '?', 0), tokenize("?:/users/?*/", '?', 0)}

// InHomes returns what a folded pattern for ~/… stands for in real home directories.
func (g *Glob) InHomes() (globs []*Glob) {
	tokens := g.allTokens()
	if len(tokens) < 2 || tokens[1] != '/' || !slices.Contains([]rune{'~', one, many}, tokens[0]) {
		return nil
	}
	for _, home := range homeTokens {
		globs = append(globs, newGlob(&Glob{folded: true}, slices.Concat(home, tokens[2:])))
	}
	return globs
}

func (g *Glob) allTokens() []rune { return append([]rune(g.stem), g.tokens...) }

// Apart reports whether the ends of two patterns are enough to show that nothing matches both.
func (g *Glob) Apart(other *Glob) bool {
	return !strings.HasPrefix(g.stem, other.stem) && !strings.HasPrefix(other.stem, g.stem) ||
		!strings.HasSuffix(g.tail, other.tail) && !strings.HasSuffix(other.tail, g.tail)
}

// segment is how far a folded target has got in a segment, which may not be empty or only dots.
type segment uint8

const (
	atStart segment = iota
	afterSlash
	inDots
	inName
)

func (s segment) next(r rune) (next segment, allowed bool) {
	switch {
	case r == '/':
		return afterSlash, s == atStart || s == inName
	case r == '.' && s != inName:
		return inDots, true
	}
	return inName, true
}

// walk is a text, and where it leaves each pattern.
type walk struct {
	text    string
	segment segment
	states  []states
}

// Find looks for the Subject of a folded target that matches all of some folded patterns and none
// of some others, and returns a shortest one. Its work is in the units of Match. It gives up once
// that is past the limit, and only otherwise does "" prove that there is none.
func Find(all, none []*Glob, limit int) (text string, work int) {
	var globs []*Glob
	alphabet := []rune{'/'}
	for _, g := range slices.Concat(all, none) {
		whole := &Glob{tokens: g.allTokens()}
		if work += len(whole.tokens); len(whole.tokens) >= 64*len(states{}) || work > limit {
			return "", limit + 1
		}
		globs, alphabet = append(globs, whole), append(alphabet, whole.tokens...)
	}
	slices.Sort(alphabet)
	alphabet = slices.DeleteFunc(slices.Compact(alphabet), func(r rune) bool { return r < 0 })
	alphabet = slices.Insert(alphabet, 0, unusedRune(alphabet))

	start := walk{states: make([]states, len(globs))}
	for i, g := range globs {
		g.reach(&start.states[i], 0)
	}
	seen, scratch := map[string]bool{}, make([]states, len(globs))
	for queue := []walk{start}; len(queue) > 0 && work <= limit; queue = queue[1:] {
		from := queue[0]
		if from.segment == afterSlash && from.matchesFirst(globs, len(all)) {
			return from.text, work
		}
		for _, r := range alphabet {
			segment, alive := from.segment.next(r)
			key := []byte{byte(segment)}
			for i := 0; alive && i < len(globs); i++ {
				scratch[i] = states{}
				work += 4 + globs[i].step(&scratch[i], &from.states[i], r)
				alive = i >= len(all) || scratch[i] != states{}
				for _, word := range scratch[i][:len(globs[i].tokens)/64+1] {
					key = binary.AppendUvarint(key, word)
				}
			}
			if alive && !seen[string(key)] {
				seen[string(key)] = true
				work += 32 + len(from.text)/8
				queue = append(queue, walk{from.text + string(r), segment, slices.Clone(scratch)})
			}
		}
	}
	return "", work
}

// matchesFirst reports whether the text matches the first n patterns and no others.
func (w *walk) matchesFirst(globs []*Glob, n int) bool {
	for i, g := range globs {
		if w.states[i].has(len(g.tokens)) != (i < n) {
			return false
		}
	}
	return true
}

// unusedRune returns a character that folding keeps, and that is not in a list.
func unusedRune(used []rune) rune {
	for _, r := range "xyzqwkj0123456789" {
		if !slices.Contains(used, r) {
			return r
		}
	}
	r := '一'
	for slices.Contains(used, r) {
		r++
	}
	return r
}
