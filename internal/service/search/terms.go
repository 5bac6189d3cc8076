package search

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// fit is how well a request's text meets a search.
type fit int

const (
	none fit = iota
	// partial is cust-1 in cust-10.
	partial
	// exact is cust-1 in customers/cust-1.
	exact
)

// term is a word, or a phrase that was in quotes. A phrase has no partial matches.
type term struct {
	text   string
	quoted bool
}

// Phones and word processors turn a typed quote into one of the others.
var quotes = strings.NewReplacer("“", `"`, "”", `"`, "„", `"`, "«", `"`, "»", `"`, "＂", `"`)

// fold makes texts equal that differ only in case, spacing or quotes.
func fold(text string) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(quotes.Replace(strings.ToLower(text)), `"`, " ")), " ")
}

// parse reads a search. A quote that is left open runs to the end.
func parse(text string) []term {
	var terms []term
	for i, part := range strings.Split(quotes.Replace(text), `"`) {
		if part = fold(part); i%2 == 1 && part != "" {
			terms = append(terms, term{part, true})
			continue
		}
		for word := range strings.FieldsSeq(part) {
			terms = append(terms, term{text: word})
		}
	}
	return terms
}

// fitOf is that of the term that fits worst. No phrase runs from one field into the next.
func fitOf(terms []term, fields []string) fit {
	var all strings.Builder
	for _, field := range fields {
		all.WriteString(fold(field))
		all.WriteByte('\n')
	}
	worst := exact
	for _, t := range terms {
		if worst = min(worst, t.in(all.String())); worst == none {
			break
		}
	}
	return worst
}

func (t term) in(text string) fit {
	best := none
	for from := 0; ; from++ {
		i := strings.Index(text[from:], t.text)
		if i < 0 {
			return best
		}
		if from += i; !splitsWord(text, from) && !splitsWord(text, from+len(t.text)) {
			return exact
		}
		if !t.quoted {
			best = partial
		}
	}
}

// splitsWord reports whether a word goes on across that offset. Names such as cust-1, 10.50 and ana@example.com are
// one word each, while a full stop that ends a sentence is part of none.
func splitsWord(text string, at int) bool {
	const joiners = "-_.@"
	left, right := text[:at], text[at:]
	if left != "" && strings.IndexByte(joiners, left[at-1]) >= 0 {
		left = left[:at-1]
	} else if right != "" && strings.IndexByte(joiners, right[0]) >= 0 {
		right = right[1:]
	}
	before, _ := utf8.DecodeLastRuneInString(left)
	after, _ := utf8.DecodeRuneInString(right)
	return inWord(before) && inWord(after)
}

// inWord leaves out the scripts that put no spaces between words, where any letter may begin one.
func inWord(r rune) bool {
	return unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) &&
		!unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer)
}
