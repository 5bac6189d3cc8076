package target

import (
	"math/bits"
	"strings"
	"unicode/utf8"
)

// states has a bit for each token that a match may have reached, and one for the end.
type states [MaxGlobBytes/64 + 1]uint64

func (s *states) has(i int) bool { return s[i/64]&(1<<(i%64)) != 0 }

// reach adds a token, and those that can follow it with no character between.
func (g *Glob) reach(s *states, i int) {
	for ; !s.has(i); i++ {
		s[i/64] |= 1 << (i % 64)
		if i == len(g.tokens) {
			return
		}
		switch g.tokens[i] {
		case optional:
			g.reach(s, i+3)
		case optionalOne:
			g.reach(s, i+2)
		case many, anything, manyOfHost, restOfHost:
		default:
			return
		}
	}
}

func (g *Glob) accepts(token, r rune) bool {
	switch token {
	case anything, restOfSegment:
		return true
	case one, many:
		return r != '/' && (r != '\\' || !g.strict)
	case oneOfHost, manyOfHost, restOfHost:
		return r > ' ' && !strings.ContainsRune(`/?#@\%`, r) && (r != ':' || token == restOfHost)
	}
	return token == r
}

// step adds to next the states that follow a character, and returns how many it tried.
func (g *Glob) step(next, from *states, r rune) (tried int) {
	for w, word := range from[:len(g.tokens)/64+1] {
		for ; word != 0; word &= word - 1 {
			i := w*64 + bits.TrailingZeros64(word)
			if tried++; i == len(g.tokens) || !g.accepts(g.tokens[i], r) {
				continue
			}
			token := g.tokens[i]
			if token >= 0 || token == one || token == oneOfHost || token == restOfSegment && r == '/' {
				i++
			}
			g.reach(next, i)
		}
	}
	return tried
}

// Match reports whether the pattern matches all of a literal target, or of a folded one's Subject.
// It reads the text once. Its work is the number of pairs of a character and a token that it
// tried, and it gives up with no match once that is past the limit.
func (g *Glob) Match(text []byte, limit int) (matched bool, work int) {
	if len(text) < len(g.stem)+len(g.tail) || string(text[:len(g.stem)]) != g.stem || string(text[len(text)-len(g.tail):]) != g.tail {
		return false, 0
	}
	var current states
	g.reach(&current, 0)
	for i := len(g.stem); i < len(text); {
		r, size := utf8.DecodeRune(text[i:])
		i += size
		var next states
		// Folding puts a / before a URL's query, which the pattern need not have.
		if g.folded && r == '/' && text[0] != '/' && i < len(text) && (text[i] == '?' || text[i] == '#') {
			next = current
		}
		tried := g.step(&next, &current, r)
		if work += tried; tried == 0 || work > limit {
			return false, work
		}
		current = next
	}
	return current.has(len(g.tokens)), work
}
