// Package budget holds the rules of totals. They read no store or clock. A verdict carries its charges,
// whoever keeps the totals says what each holds, and [Refusal] says whether the charges fit.
package budget

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/policy/mandate"
)

// Charge is what an action adds to one total.
type Charge struct {
	Budget *mandate.Budget
	// Per has the folded value of each name in Budget.Per, in that order.
	Per    []string
	Amount Sum
}

// Series names all the totals of a budget. They outlast any edit of the mandate that keeps its id, and the
// budget's id, currency and per.
func Series(mandateID string, b *mandate.Budget) string {
	parts := append([]string{mandateID, b.ID, strings.ToUpper(Currency(b))}, slices.Sorted(slices.Values(b.Per))...)
	return canonjson.Digest("writ-budget-v1", canonjson.Texts(parts))[:32]
}

// Total names the total that the charge is for. It is a digest, since the values may be personal data.
func (c Charge) Total(mandateID string) string {
	members := make([]canonjson.Member, len(c.Per))
	for i, value := range c.Per {
		members[i] = canonjson.Field(c.Budget.Per[i], canonjson.Text(value))
	}
	return canonjson.Digest(Series(mandateID, c.Budget), canonjson.Map(members...))[:32]
}

// Names pairs each name in per with its value.
func (c Charge) Names() map[string]string {
	names := make(map[string]string, len(c.Per))
	for i, value := range c.Per {
		names[c.Budget.Per[i]] = value
	}
	return names
}

// Max is a budget's cap.
func Max(b *mandate.Budget) Sum {
	if b.MaxTotal != nil {
		return Amount(b.MaxTotal.Value)
	}
	return Count(b.MaxCount)
}

// Currency is empty for a budget that counts actions.
func Currency(b *mandate.Budget) string {
	if b.MaxTotal != nil {
		return b.MaxTotal.Currency
	}
	return ""
}

// Add returns one charge for each total, with the sum of all that those lists charge it.
func Add(lists ...[]Charge) []Charge { return merge(Sum.Plus, lists) }

// Larger is Add for two readings of one deed, of which only the larger charge counts.
func Larger(one, other []Charge) []Charge {
	larger := func(a, b Sum) Sum { return slices.MaxFunc([]Sum{a, b}, Sum.Compare) }
	return merge(larger, [][]Charge{Add(one), Add(other)})
}

func merge(join func(a, b Sum) Sum, lists [][]Charge) (merged []Charge) {
	type total struct {
		budget *mandate.Budget
		per    string
	}
	places := map[total]int{}
	for _, c := range slices.Concat(lists...) {
		key := total{c.Budget, fmt.Sprintf("%q", c.Per)}
		if i, seen := places[key]; seen {
			merged[i].Amount = join(merged[i].Amount, c.Amount)
		} else {
			places[key], merged = len(merged), append(merged, c)
		}
	}
	return merged
}

// Use is a charge beside what its total holds.
type Use struct {
	Charge
	// Before is the total within the window, without the charge.
	Before Sum
	// Room is when a charge that is over will fit. It is zero if that is never, or has not been worked out.
	Room time.Time
}

// After is the total with the charge.
func (u Use) After() Sum { return u.Before.Plus(u.Amount) }

// Excess is how much must leave the window before the charge fits.
func (u Use) Excess() Sum { return u.After().Minus(Max(u.Budget)) }

// Over reports whether the charge would take its total past the cap.
func (u Use) Over() bool { return u.After().Compare(Max(u.Budget)) > 0 }

// CanFit is false for a charge that is larger than the cap.
func (u Use) CanFit() bool { return u.Amount.Compare(Max(u.Budget)) <= 0 }

// Refusal returns the use that stops an action, or nil: the first that is over a budget which denies, or else
// the first that is over one which escalates. An approval goes past the second kind.
func Refusal(uses []Use, approved bool) *Use {
	var escalation *Use
	for i := range uses {
		switch u := &uses[i]; {
		case !u.Over():
		case u.Budget.Over != mandate.Escalate:
			return u
		case escalation == nil && !approved:
			escalation = u
		}
	}
	return escalation
}

// Reason says why the use stops an action. It quotes no value of per.
func (u Use) Reason() string {
	b, unit := u.Budget, ""
	if b.MaxTotal != nil {
		unit = " " + b.MaxTotal.Currency
	}
	text := fmt.Sprintf("the budget %q has %s of %s%s left in its window of %s, and this takes %s", b.ID,
		Max(b).Minus(u.Before), Max(b), unit, WindowText(b.Window), u.Amount)
	switch {
	case !u.CanFit():
		return text + ": there will never be room for it"
	case u.Room.IsZero():
		return text
	}
	return text + ": there will be room at " + u.Room.Add(time.Second-1).UTC().Format(time.RFC3339)
}

// WindowText gives a window in the largest unit that divides it, as in 90m or 7d.
func WindowText(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d > day && d%day == 0:
		return fmt.Sprintf("%dd", d/day)
	case d%time.Hour == 0:
		return fmt.Sprintf("%dh", d/time.Hour)
	case d%time.Minute == 0:
		return fmt.Sprintf("%dm", d/time.Minute)
	}
	return fmt.Sprintf("%ds", d/time.Second)
}
