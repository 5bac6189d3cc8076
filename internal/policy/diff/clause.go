package diff

import (
	"fmt"
	"slices"

	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/mandate"
	"github.com/writ/writ/internal/policy/target"
)

// The conditions that compare one word of an action with a list.
const (
	verb = iota
	counterparty
	agent
	currency
	wordCount
)

// word is a value as it was written, and in the two forms in which it is compared.
type word struct{ written, literal, folded string }

// wordList is a condition on a word. Without entries it accepts anything.
type wordList struct {
	entries         []word
	literal, folded map[string]bool
}

// clause is a mandate's clause, ready to be compared. The default is a last clause with no conditions and no id.
type clause struct {
	*mandate.Clause
	number int
	words  [wordCount]wordList
	places []placeList
	// uneven is set if an action may meet it literally and not when folded, as /a/ meets the glob /a/*.
	uneven bool
	// key is the same for clauses that differ only in their ids and notes.
	key string
}

func newClause(c *mandate.Clause, number int) *clause {
	m := &c.Match
	out := &clause{Clause: c, number: number, places: placesOf(c)}
	for _, list := range out.places {
		out.uneven = out.uneven || slices.ContainsFunc(list.entries, func(e *entry) bool { return e.form == glob || e.frail })
	}
	written := [wordCount][]string{verb: m.Verbs, counterparty: m.Counterparties, agent: m.Agents}
	var ceiling, when string
	if m.MaxAmount != nil {
		written[currency], ceiling = []string{m.MaxAmount.Currency}, m.MaxAmount.Value.String()
	}
	if m.When != nil {
		when = m.When.Source()
	}
	key := fmt.Appendf(nil, "%d %d %s %q %#v", c.Effect, m.Kinds, ceiling, when, c.Approval)
	for i, list := range written {
		out.words[i] = newWordList(list, i == verb)
	}
	for _, list := range append(written[:], m.Targets, m.TargetPrefixes, m.TargetGlobs, m.Commands) {
		if key = append(key, ';'); list != nil {
			key = fmt.Appendf(key, "%q", slices.Sorted(slices.Values(list)))
		}
	}
	out.key = string(key)
	return out
}

func newWordList(written []string, caseless bool) wordList {
	if written == nil {
		return wordList{}
	}
	list := wordList{literal: map[string]bool{}, folded: map[string]bool{}}
	for _, text := range written {
		w := word{text, text, string(target.AppendWord(nil, text))}
		if caseless {
			w.literal = string(target.AppendCaseless(nil, text))
		}
		list.entries, list.literal[w.literal], list.folded[w.folded] = append(list.entries, w), true, true
	}
	return list
}

// accepts reports whether a word meets the list. A literal match needs the word's spelling to be fixed.
func (l *wordList) accepts(w word, fixed, literally bool) bool {
	if literally {
		return l.entries == nil || fixed && l.literal[w.literal]
	}
	return l.entries == nil || l.folded[w.folded]
}

// rank returns what the clause answers for a kind, once requires_human has had its say.
func (s *side) rank(c *clause, kind action.Kind) mandate.Effect {
	if c.Effect == mandate.Permit && s.mandate.RequiresHuman.Has(kind) {
		return mandate.Escalate
	}
	return c.Effect
}
