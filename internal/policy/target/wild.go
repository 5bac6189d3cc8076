package target

import (
	"bytes"
	"math/bits"
	"slices"
	"strings"
)

// Wild is a path with a shell's wildcards: * and ? within a name, and a name of ** for any directories.
type Wild struct {
	Text []byte
	// Dots lets a wildcard match a name's leading dot.
	Dots bool
	// Below adds every path that goes on from one that matches.
	Below bool
}

// Fixed returns the directory before the first wildcard.
func (w Wild) Fixed() []byte {
	end := bytes.IndexAny(w.Text, "*?")
	if end < 0 {
		end = len(w.Text)
	}
	return w.Text[:bytes.LastIndexByte(w.Text[:end], '/')+1]
}

// Floats reports whether the pattern begins with **, and so names no place.
func (g *Glob) Floats() bool {
	return g.stem == "" && len(g.tokens) > 0 && (g.tokens[0] == optional || g.tokens[0] == anything)
}

// PlainGlob returns a pattern for one folded text or, with below, for all that begin with it. Of a long text it
// keeps the start, and so matches more.
func PlainGlob(text string, below bool) *Glob {
	tokens := []rune(text)
	if len(tokens) >= MaxGlobBytes {
		tokens, below = tokens[:MaxGlobBytes-1], true
	}
	if below {
		tokens = append(tokens, anything)
	}
	return newGlob(&Glob{folded: true}, tokens)
}

func (s states) or(other states) states {
	for i := range s {
		s[i] |= other[i]
	}
	return s
}

// walker follows all the ways through a pattern at once, and counts its work.
type walker struct {
	Glob
	work int
}

func (g *Glob) walk() (w *walker, start states) {
	w = &walker{Glob: Glob{tokens: g.allTokens(), strict: g.strict}}
	w.reach(&start, 0)
	return w, start
}

func (w *walker) char(from states, r rune) (next states) {
	w.work += 1 + w.step(&next, &from, r)
	return next
}

// each calls visit with the number and the token of each state but the last.
func (w *walker) each(from states, visit func(i int, token rune)) {
	for n, word := range from {
		for ; word != 0; word &= word - 1 {
			if i := n*64 + bits.TrailingZeros64(word); i < len(w.tokens) {
				w.work++
				visit(i, w.tokens[i])
			}
		}
	}
}

// anyChar steps by any character of a name, but for a dot if that is barred.
func (w *walker) anyChar(from states, noDot bool) states {
	next := w.char(from, 'X')
	w.each(from, func(i int, token rune) {
		if token >= 0 && token != '/' && (token != '.' || !noDot) {
			w.reach(&next, i+1)
		}
	})
	return next
}

// repeat takes a step any number of times.
func repeat(from states, step func(states) states) states {
	for {
		next := from.or(step(from))
		if next == from {
			return from
		}
		from = next
	}
}

// name steps by any name that a pattern for one may match.
func (w *walker) name(from states, pattern string, dots bool) (begun states) {
	// from keeps the ways in which the name is still empty.
	for i, r := range pattern {
		switch r {
		case '*':
			begun = repeat(begun.or(w.anyChar(from, !dots)), func(s states) states { return w.anyChar(s, false) })
			continue
		case '?':
			begun = w.anyChar(begun, false).or(w.anyChar(from, !dots))
		default:
			if r != '.' || i == 0 || dots {
				begun = begun.or(from)
			}
			begun = w.char(begun, r)
		}
		from = states{}
	}
	if pattern == "" {
		return from
	}
	return begun
}

func isDirectories(name string) bool { return len(name) > 1 && strings.Trim(name, "*") == "" }

// Overlaps reports whether a folded pattern matches some path that a folded Subject may stand for. Past the limit
// on its work, it says so.
func (g *Glob) Overlaps(path Wild, limit int) (overlaps bool, work int) {
	// What is in the checkout is not in the root or the home by the same name.
	if g.stem != "" && IsPlaced(g.stem) && !IsPlaced(string(path.Text)) {
		return false, 0
	}
	w, at := g.walk()
	for name := range strings.SplitSeq(strings.TrimSuffix(string(path.Text), "/"), "/") {
		if len(path.Text) == 0 {
			break
		}
		next := func(s states) states { return w.char(w.name(s, name, path.Dots), '/') }
		if isDirectories(name) {
			at = repeat(at, next)
		} else {
			at = next(at)
		}
		if at == (states{}) || w.work > limit {
			return w.work > limit, w.work
		}
	}
	return path.Below || at.has(len(w.tokens)), w.work
}

// Covers reports whether a literal pattern is sure to match every path that a literal one may stand for.
func (g *Glob) Covers(path Wild) (covers bool, work int) {
	w, at := g.walk()
	// A wildcard of the path must fall within one of the pattern's that is as wide.
	within := func(wide ...rune) {
		var next states
		w.each(at, func(i int, token rune) {
			if slices.Contains(wide, token) {
				w.reach(&next, i)
			}
		})
		at = next
	}
	for name := range strings.SplitAfterSeq(string(path.Text), "/") {
		if isDirectories(strings.TrimSuffix(name, "/")) {
			if within(anything); strings.HasSuffix(name, "/") {
				at = w.char(at, '/')
			}
			continue
		}
		for _, r := range name {
			if r == '*' {
				within(many, anything)
			} else {
				at = w.char(at, r)
			}
		}
	}
	if path.Below {
		within(anything)
	}
	return at.has(len(w.tokens)), w.work
}

// Around returns the names of the checkout and of a home that may be below a folded directory.
func (w *Workspace) Around(folded []byte) (names []string) {
	above := func(d *directory) bool { return len(d.folded) > len(folded) && bytes.HasPrefix(d.folded, folded) }
	if above(&w.checkout) || InHome(folded) && len(w.home.folded) > 0 &&
		bytes.HasPrefix(w.checkout.folded, slices.Concat(w.home.folded, folded[len(Home):])) {
		names = append(names, Relative)
	}
	if above(&w.home) || slices.Contains([]string{"/", "/home/", "/users/"}, string(folded)) {
		names = append(names, Home)
	}
	return names
}
