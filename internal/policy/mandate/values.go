package mandate

import (
	"strings"
	"time"

	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/target"
)

func (r *reader) fallback(n node) Effect {
	if n.Text == Permit.String() {
		r.fail(codeBadValue, n, "the default cannot be permit: write deny or escalate, and permit with clauses")
		return Deny
	}
	return Effect(r.Choice(n, effectNames[:Permit]))
}

func (r *reader) kinds(n node) (kinds action.Kinds) {
	for _, item := range r.List(n) {
		kinds = kinds.With(action.Kind(r.Choice(item, action.KindNames[:])))
	}
	return kinds
}

// condition reads a list of texts. An empty one is refused, since it could mean any or none.
func (r *reader) condition(n node, read func(node) string) []string {
	r.notEmpty(n, "add a value, or remove the field to match any")
	texts := make([]string, len(n.Items))
	for i, item := range r.List(n) {
		texts[i] = read(item)
	}
	return texts
}

func (r *reader) prefix(n node, effect Effect) string {
	prefix, ok := r.Text(n)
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
	if effect == Permit && !r.expands && target.IsHome(n.Text) {
		r.warn(codeAmbiguousHome, n, "a permit on `~/` meets only a target that is written with `~/`: write the "+
			"home's full path, or set `expand_permits` for whichever home the caller names")
	}
}

var amountFields = []field[action.Amount]{
	{"value", `the ceiling as text, such as "49.99"`, func(r *reader, n node, a *action.Amount) {
		text, isText := r.Text(n)
		var plain bool
		if a.Value, plain = action.ParseDecimal(text); isText && !plain {
			r.Fail(n, action.AmountRule)
		}
	}},
	{"currency", "a currency such as USD", func(r *reader, n node, a *action.Amount) { a.Currency = r.Filled(n) }},
}

func (r *reader) amount(n node) *action.Amount {
	amount := &action.Amount{}
	readObject(r, n, amount, amountFields)
	return amount
}

const exampleTime = "2030-01-31T18:00:00Z"

func (r *reader) time(n node) *time.Time {
	text, ok := r.Text(n)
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
