// Package display makes untrusted text safe to put before a person: what they see is all that is
// there, in the order in which it is stored.
package display

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Text returns s as one line, with each character that would be invisible, move the cursor or change
// the direction of writing spelled out, as in ⟨U+202E⟩.
func Text(s string) string { return spell(s, hidden) }

// mostBlankLines is how many blank lines in a row Prose keeps. More could push what is above out of sight.
const mostBlankLines = 2

// Prose is Text for sentences, such as a justification or a note: it keeps line breaks, tabs and spaces that have
// a width. The caller must set the lines apart from its own, as Indented does, or one could pose as another field.
func Prose(s string) string {
	var b strings.Builder
	blank := 0
	for i, line := range strings.Split(strings.TrimRight(strings.ReplaceAll(s, "\r\n", "\n"), "\n"), "\n") {
		if blank++; strings.TrimSpace(line) != "" {
			blank = 0
		}
		if blank > mostBlankLines {
			b.WriteString(Text("\n"))
		} else if i > 0 {
			b.WriteByte('\n')
		}
		b.WriteString(spell(line, func(r rune) bool { return hidden(r) && !ordinarySpace(r) }))
	}
	return b.String()
}

// Indented is Prose for a terminal. Each line after the first stands behind a bar, where no label or heading does.
func Indented(s string) string { return strings.ReplaceAll(Prose(s), "\n", "\n    | ") }

// ordinarySpace leaves out the hair space, which is too thin to see, and the Ogham one, which looks like a dash.
func ordinarySpace(r rune) bool {
	return r == '\t' || unicode.Is(unicode.Zs, r) && r != '\u200a' && r != '\u1680'
}

func spell(s string, hidden func(rune) bool) string {
	if !strings.ContainsFunc(s, hidden) {
		return s
	}
	var b strings.Builder
	for _, r := range s {
		if hidden(r) {
			fmt.Fprintf(&b, "⟨%U⟩", r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// hidden also holds for the bracket that Text writes, so that text cannot pose as a spelled-out character.
func hidden(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' || r == 0x7f
	}
	const brailleBlank = 0x2800
	return !unicode.IsPrint(r) || r == '⟨' || r == utf8.RuneError || r == brailleBlank ||
		unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}
