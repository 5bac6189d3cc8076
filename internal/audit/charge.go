package audit

import (
	"github.com/writ/writ/internal/budget"
	"github.com/writ/writ/internal/document/canonjson"
)

func usesValue(uses []budget.Use) canonjson.Value {
	items := make([]canonjson.Value, len(uses))
	for i, u := range uses {
		items[i] = canonjson.Map(texts(
			"budget", u.Budget.ID, "amount", u.Amount.String(), "currency", budget.Currency(u.Budget),
			"after", u.After().String(),
		)...)
	}
	return canonjson.List(items...)
}

func perValue(totals []map[string]string) canonjson.Value {
	items := make([]canonjson.Value, len(totals))
	for i, names := range totals {
		var members []canonjson.Member
		for name, value := range names {
			members = append(members, canonjson.Field(name, canonjson.Text(value)))
		}
		items[i] = canonjson.Map(members...)
	}
	return canonjson.List(items...)
}
