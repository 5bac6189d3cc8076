package mandate

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/target"
)

// notText holds its messages ready, since one list can need a million of them.
var notText = [...]string{
	canonjson.Null:   "this must be text, not null: give it a value, or remove it",
	canonjson.Bool:   "this must be text, not true or false: put it in quotes",
	canonjson.Number: "this must be text, not a number: put it in quotes",
	canonjson.Array:  "this must be text, not a list: write one value, without [ and ]",
	canonjson.Object: "this must be text, not an object: put it in quotes if it has a colon or braces",
}

func (r *reader) text(n node) (string, bool) {
	if n.Kind != canonjson.String {
		r.fail(codeBadValue, n, notText[n.Kind])
		return "", false
	}
	return n.Text, true
}

// filled returns text that is not blank, or else "".
func (r *reader) filled(n node) string {
	text, ok := r.text(n)
	if ok && strings.TrimSpace(text) == "" {
		r.fail(codeBadValue, n, "this is blank: give it a value")
		return ""
	}
	return text
}

var effectNames = []string{Deny: Deny.String(), Escalate: Escalate.String(), Permit: Permit.String()}

// choice returns the index of the word that n is, or else 0.
func (r *reader) choice(n node, words []string) int {
	text, ok := r.text(n)
	i := slices.Index(words, text)
	if ok && i < 0 {
		message := "this must be one of " + strings.Join(words, ", ")
		if meant, ok := nearest(text, words); ok {
			message += ": did you mean `" + meant + "`?"
		}
		r.fail(codeBadValue, n, message)
	}
	return max(i, 0)
}

func (r *reader) fallback(n node) Effect {
	if n.Text == Permit.String() {
		r.fail(codeBadValue, n, "the default cannot be permit: write deny or escalate, and permit with clauses")
		return Deny
	}
	return Effect(r.choice(n, effectNames[:Permit]))
}

func (r *reader) kinds(n node) (kinds action.Kinds) {
	for _, item := range r.list(n) {
		kinds = kinds.With(action.Kind(r.choice(item, action.KindNames[:])))
	}
	return kinds
}

// condition reads a list of texts. An empty one is refused, since it could mean any or none.
func (r *reader) condition(n node, read func(node) string) []string {
	r.notEmpty(n, "add a value, or remove the field to match any")
	texts := make([]string, len(n.Items))
	for i, item := range r.list(n) {
		texts[i] = read(item)
	}
	return texts
}

func (r *reader) prefix(n node, effect Effect) string {
	prefix, ok := r.text(n)
	if !ok {
		return ""
	}
	if !strings.HasSuffix(prefix, "/") {
		r.fail(codeUnboundedPrefix, n, "a prefix must end in `/`, or it would also cover every longer name: add the `/`")
	} else if err := target.CheckPrefix(prefix); err != nil {
		r.fail(codeBadValue, n, err.Error())
	} else {
		r.home(n, effect)
	}
	return prefix
}

func (r *reader) home(n node, effect Effect) {
	if effect == Permit && target.IsHome(n.Text) {
		r.warn(codeAmbiguousHome, n, "a permit on `~/` could mean anyone's home: write the directory's full path")
	}
}

var amountFields = []field[action.Amount]{
	{"value", `the ceiling as text, such as "49.99"`, func(r *reader, n node, a *action.Amount) {
		text, isText := r.text(n)
		var plain bool
		if a.Value, plain = action.ParseDecimal(text); isText && !plain {
			r.fail(codeBadValue, n, fmt.Sprintf(
				`this must be at most %d digits with an optional fraction, such as "50" or "49.99"`, action.MaxAmountDigits))
		}
	}},
	{"currency", "a currency such as USD", func(r *reader, n node, a *action.Amount) { a.Currency = r.filled(n) }},
}

func (r *reader) amount(n node) *action.Amount {
	amount := &action.Amount{}
	readObject(r, n, amount, amountFields)
	return amount
}

const exampleTime = "2030-01-31T18:00:00Z"

func (r *reader) time(n node) *time.Time {
	text, ok := r.text(n)
	if !ok {
		return nil
	}
	t, ok := parseTime(text)
	if !ok {
		r.fail(codeBadValue, n, "this must be an RFC 3339 date and time with an offset, such as "+exampleTime)
		return nil
	}
	return &t
}
