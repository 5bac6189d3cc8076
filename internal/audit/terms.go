package audit

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/policy/target"
)

// Term is one thing by which a request or a charge is found, such as "its agent is billing". It is a
// hash, whose lowest bits are its field. Stores keep terms, so how they are made is a stored format.
type Term uint64

const (
	agentField Term = iota
	callerField
	approverField
	verbField
	mandateField
	fieldBits = 7
)

// verbWords is how many of a verb's words can be found apart from the whole.
const verbWords = 6

func term(field Term, text string) Term {
	sum := sha256.Sum256(append([]byte{byte(field)}, text...))
	return Term(binary.BigEndian.Uint64(sum[:]))&^fieldBits | field
}

func fold(text string) string { return string(target.AppendWord(nil, norm.NFKC.String(text))) }

// Query is what a search asks for. An empty field matches anything.
type Query struct{ Agent, Caller, Approver, Verb, MandateID string }

// Terms are those that a request or a charge must have to match.
func (q Query) Terms() (terms []Term) {
	add := func(given string, field Term, text string) {
		if given != "" {
			terms = append(terms, term(field, text))
		}
	}
	add(q.Agent, agentField, fold(ShortVerb(q.Agent)))
	add(q.Caller, callerField, fold(q.Caller))
	add(q.Approver, approverField, approverNames(q.Approver)[0])
	add(q.Verb, verbField, verbPhrases(ShortVerb(q.Verb))[0])
	add(q.MandateID, mandateField, q.MandateID)
	return terms
}

// Terms are those that the entry gives to its request or charge.
func (l Leaf) Terms() (terms []Term) {
	add := func(field Term, texts ...string) {
		for _, text := range texts {
			terms = append(terms, term(field, text))
		}
	}
	switch {
	case l.Opens():
		add(callerField, fold(l.Caller))
		add(mandateField, l.MandateID)
		for _, agent := range append(l.OtherAgents, l.Agent) {
			if agent != "" {
				add(agentField, fold(agent))
			}
		}
		for _, verb := range append(l.OtherVerbs, l.Verb) {
			add(verbField, verbPhrases(verb)...)
		}
	case l.Event == Approved, l.Event == Rejected:
		add(approverField, approverNames(l.Actor)...)
	}
	slices.Sort(terms)
	return slices.Compact(terms)
}

// approverNames puts the most exact first. staff:ana@example.com#3f9a gives #3f9a and ana@example.com.
func approverNames(name string) []string {
	name = fold(name)
	handle := approval.Handle(name)
	if handle == name {
		return []string{name[strings.IndexByte(name, ':')+1:]}
	}
	return append([]string{handle}, approverNames(strings.TrimSuffix(name, handle))...)
}

// verbPhrases gives the whole verb and then each run of its words, all with no case or separators.
// s3:DeleteBucket gives s3deletebucket, s3, s3delete, delete, deletebucket and bucket.
func verbPhrases(verb string) []string {
	var words []string
	apart := func(r rune) bool { return !unicode.In(r, unicode.L, unicode.M, unicode.N) }
	for part := range strings.FieldsFuncSeq(norm.NFKC.String(verb), apart) {
		runes, start := []rune(part), 0
		for i := 1; i <= len(runes); i++ {
			// A capital begins a word unless it goes on from others: get|HTTP|Header.
			if i == len(runes) || unicode.IsUpper(runes[i]) &&
				(!unicode.IsUpper(runes[i-1]) || i+1 < len(runes) && unicode.IsLower(runes[i+1])) {
				words, start = append(words, fold(string(runes[start:i]))), i
			}
		}
	}
	if len(words) == 0 {
		return []string{fold(verb)}
	}
	phrases := []string{strings.Join(words, "")}
	words = words[:min(len(words), verbWords)]
	for from := range words {
		for to := from + 1; to <= len(words); to++ {
			phrases = append(phrases, strings.Join(words[from:to], ""))
		}
	}
	return phrases
}

// Key stands for a query's terms together. It is 0 for none.
func Key(terms []Term) (key int64) {
	for _, t := range terms {
		key += int64(t)
	}
	return key
}

// Keys has the Key of every query that those terms match: of each choice of at most one term from each field.
func Keys(terms []Term) []int64 {
	keys := []int64{0}
	for field := range mandateField + 1 {
		without := keys
		for _, t := range terms {
			if t&fieldBits == field {
				for _, key := range without {
					keys = append(keys, key+int64(t))
				}
			}
		}
	}
	return keys
}
