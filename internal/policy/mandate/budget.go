package mandate

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/document/credential"
	"github.com/writ/writ/internal/policy/action"
)

// Limits on budgets.
const (
	MaxBudgets       = 256
	MaxClauseBudgets = 8
	MaxPer           = 8
	MaxCount         = 1_000_000_000_000
	// MaxNameBytes bounds a budget's id, and a name in its per.
	MaxNameBytes = 128
)

// The beginnings of the names in per that go on to a claim or a parameter.
const (
	PerUser       = "user."
	PerParameters = "parameters."
)

// PerFields are the other names in per.
var PerFields = []string{"caller", "agent", "session", "on_behalf_of", "counterparty", "target"}

var budgetFields = []field[Budget]{
	{"id", "a name that no other budget has", func(r *reader, n node, b *Budget) { b.ID = r.name(n) }},
	{"max_total", optional, (*reader).maxTotal},
	{"max_count", optional, (*reader).maxCount},
	{"window", "a length of time, such as 24h", (*reader).window},
	{"per", optional, (*reader).per},
	{"over", optional, func(r *reader, n node, b *Budget) { b.Over = Effect(r.Choice(n, effectNames[:Permit])) }},
}

// listed reports whether a list is within its limit.
func (r *reader) listed(n node, limit int, what, mend string) bool {
	r.notEmpty(n, "add an entry, or remove the field")
	if len(n.Items) > limit {
		r.fail(codeTooLarge, n, fmt.Sprintf("there are %d %s, past the limit of %d: %s", len(n.Items), what, limit, mend))
	}
	return len(n.Items) <= limit
}

func (r *reader) name(n node) string {
	name := r.Filled(n)
	if len(name) > MaxNameBytes {
		r.fail(codeTooLarge, n, fmt.Sprintf("this is longer than %d bytes: shorten it", MaxNameBytes))
	}
	return name
}

func (r *reader) budgets(n node, m *Mandate) {
	if !r.listed(n, MaxBudgets, "budgets", "use `per` for those that differ only in whom they are for") {
		r.tooManyBudgets = true
		return
	}
	m.Budgets, r.budgetsByID = make([]Budget, len(n.Items)), map[string]*Budget{}
	for i, item := range r.List(n) {
		b := &m.Budgets[i]
		readObject(r, item, b, budgetFields)
		_, hasTotal := item.Get("max_total")
		_, hasCount := item.Get("max_count")
		switch {
		case hasTotal && hasCount:
			r.fail(codeBadValue, item, "a budget has only one of `max_total` and `max_count`: make two budgets of it")
		case !hasTotal && !hasCount && item.Kind == canonjson.Object:
			r.fail(codeBadValue, item,
				"this budget has no cap: add `max_total` for a sum of amounts, or `max_count` for a number of actions")
		}
		if r.budgetsByID[b.ID] != nil {
			r.fail(codeDuplicateID, item.Fields().Get("id"),
				"an earlier budget has the id `"+credential.Label(b.ID)+"`: give each budget its own")
		} else if b.ID != "" {
			r.budgetsByID[b.ID] = b
		}
	}
}

func (r *reader) maxTotal(n node, b *Budget) {
	before := len(r.problems)
	if b.MaxTotal = r.amount(n); len(r.problems) == before && b.MaxTotal.Value == (action.Decimal{}) {
		r.fail(codeBadValue, n, "nothing fits in a total of 0: raise it, or make its clauses deny or escalate")
	}
}

func (r *reader) maxCount(n node, b *Budget) {
	var err error
	b.MaxCount, err = strconv.ParseInt(n.Text, 10, 64)
	if n.Kind != canonjson.Number || err != nil || b.MaxCount < 1 || b.MaxCount > MaxCount {
		r.fail(codeBadValue, n, fmt.Sprintf("this must be a whole number from 1 to %d, without quotes", int64(MaxCount)))
	}
}

var windowForm = regexp.MustCompile(`^(?:(\d+)d ?)?(?:(\d+)h ?)?(?:(\d+)m ?)?(?:(\d+)s)?$`)

func (r *reader) window(n node, b *Budget) {
	parts := windowForm.FindStringSubmatch(n.Text)
	if n.Kind != canonjson.String || n.Text == "" || parts == nil {
		r.fail(codeBadValue, n, "this must be whole days, hours, minutes or seconds, with the largest unit first: "+
			"write it as in 7d, 24h, 1h30m or 45s")
		return
	}
	var seconds float64 // Any number of digits fits, and it is exact within the limit.
	for i, unit := range []time.Duration{24 * time.Hour, time.Hour, time.Minute, time.Second} {
		count, _ := strconv.ParseFloat("0"+parts[i+1], 64)
		seconds += count * unit.Seconds()
	}
	if seconds < 1 || seconds > MaxWindow.Seconds() {
		r.fail(codeBadValue, n, "this is out of range: write a window from 1s to 366d")
		return
	}
	b.Window = time.Duration(seconds) * time.Second
}

func (r *reader) per(n node, b *Budget) {
	if !r.listed(n, MaxPer, "names", "remove some") {
		return
	}
	for _, item := range r.List(n) {
		name := r.name(item)
		keyed := strings.HasPrefix(name, PerUser) || strings.HasPrefix(name, PerParameters)
		unclear := func(key string) bool { return key == "" || key != strings.TrimSpace(key) }
		switch {
		case name == "":
		case !keyed && !slices.Contains(PerFields, name):
			r.fail(codeBadValue, item, "a total cannot be kept by this: write "+strings.Join(PerFields, ", ")+
				", user.CLAIM or parameters.NAME")
		case slices.ContainsFunc(strings.Split(name, "."), unclear) || strings.ContainsAny(name, "[]"):
			r.fail(codeBadValue, item, "this must be names with a dot between them, and no index: "+
				"write it as in user.sub or parameters.customer.id")
		case slices.Contains(b.Per, name):
			r.fail(codeBadValue, item, "this name is already in the list: remove it")
		}
		b.Per = append(b.Per, name)
	}
}

// clauseBudgets is read after the mandate's budgets, and after the clause's effect and match.
func (r *reader) clauseBudgets(n node, c *Clause) {
	if effect, _ := r.clause.Get("effect"); effect.Text == Deny.String() {
		r.fail(codeBadValue, n, "what a clause denies uses no budget: change the effect, or remove `budgets`")
		return
	}
	if !r.listed(n, MaxClauseBudgets, "budgets on one clause", "remove some") || r.tooManyBudgets {
		return
	}
	for _, item := range r.List(n) {
		id := r.Filled(item)
		switch b, ceiling := r.budgetsByID[id], c.Match.MaxAmount; {
		case id == "":
		case b == nil:
			r.fail(codeBadValue, item,
				"no budget has the id `"+credential.Label(id)+"`: correct it, or add it to the mandate's `budgets`")
		case slices.Contains(c.Budgets, b):
			r.fail(codeBadValue, item, "this budget is already in the list: remove it")
		case b.MaxTotal != nil && b.MaxTotal.Currency != "" && (ceiling == nil || ceiling.Currency != b.MaxTotal.Currency):
			r.fail(codeBadValue, item, fmt.Sprintf("the budget `%s` adds up amounts in %s: "+
				"give this clause's match a `max_amount` in that currency",
				credential.Label(id), credential.Label(b.MaxTotal.Currency)))
		default:
			c.Budgets = append(c.Budgets, b)
		}
	}
}
