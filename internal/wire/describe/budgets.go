package describe

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/budget"
	"github.com/writ/writ/internal/wire/display"
)

// Budgets gives a line for each total that an action would charge, as in
// `150 now and 210 after, past the cap of 200 USD in 24h, for counterparty "acme"`.
func Budgets(uses []*writv1.BudgetUse) []display.Field {
	var fields []display.Field
	for _, u := range uses {
		stands := "within"
		if u.GetOver() {
			stands = "past"
		}
		text := fmt.Sprintf("%s now and %s after, %s the cap of %s in %s", u.GetBefore(), u.GetAfter(), stands,
			strings.TrimSpace(u.GetMax()+" "+u.GetCurrency()), budget.WindowText(u.GetWindow().AsDuration()))
		if text = display.Text(text); len(u.GetPer()) > 0 {
			text += ", for " + Per(u.GetPer())
		}
		if Blocks(u) {
			text += ". No approval goes past this cap."
		}
		fields = append(fields, display.Field{Label: display.Text(u.GetBudget()), Value: text})
	}
	return fields
}

// Blocks reports whether a total would have Confirm refuse, however many have approved.
func Blocks(u *writv1.BudgetUse) bool { return u.GetOver() && u.GetDenies() }

var quoted = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// Per says which of a budget's totals one is. Each value is in quotes, so that none can pose as another.
func Per(per map[string]string) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(per)) {
		pairs = append(pairs, name+` "`+quoted.Replace(per[name])+`"`)
	}
	return display.Text(strings.Join(pairs, ", "))
}
