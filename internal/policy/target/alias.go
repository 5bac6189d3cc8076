package target

import (
	"bytes"
	"slices"
	"strings"
)

// Aliases are the other names by which a target meets a clause. They only ever add to the target's own form.
// The zero value has none, and Reset keeps the memory for the next target.
type Aliases struct {
	// Names are in the form of the target that they stand for: literal or folded.
	Names [][]byte
	// Parameters are the pieces of a folded URL's query and fragment.
	Parameters [][]byte
	// Tool is the Subject of a folded target under mcp/, as a host would name it.
	Tool []byte

	text []byte
}

// Reset forgets the target.
func (a *Aliases) Reset() {
	a.Names, a.Parameters, a.Tool, a.text = a.Names[:0], a.Parameters[:0], nil, a.text[:0]
}

// join returns two texts as one, which lasts until Reset.
func (a *Aliases) join(head string, rest []byte) []byte {
	start := len(a.text)
	a.text = append(append(a.text, head...), rest...)
	return a.text[start:]
}

func (a *Aliases) add(name []byte) {
	if !slices.ContainsFunc(a.Names, func(known []byte) bool { return bytes.Equal(known, name) }) {
		a.Names = append(a.Names, name)
	}
}

func hasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}

// InHome reports whether a folded name is at or under ~/. As an alias, it does not meet the prefix "./".
func InHome(folded []byte) bool { return hasPrefix(folded, Home) }

// Suits reports whether a literal pattern may be tried on a literal alias. The "./" or "~/" that an alias begins with
// is no segment of the path, so a wildcard must not stand for it: */*.md does not cover ./README.md.
func (g *Glob) Suits(alias []byte) bool {
	return !hasPrefix(alias, "./") && !hasPrefix(alias, "~/") || strings.HasPrefix(g.stem, string(alias[:2]))
}
