package lint

import (
	"fmt"

	"github.com/writ/writ/internal/document"
	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/policy/mandate"
)

func unusedBudgets(doc canonjson.Value, m *mandate.Mandate) (problems []mandate.Problem) {
	used := map[*mandate.Budget]bool{}
	for i := range m.Clauses {
		for _, b := range m.Clauses[i].Budgets {
			used[b] = true
		}
	}
	for i := range m.Budgets {
		if b := &m.Budgets[i]; !used[b] {
			n := document.At(&doc, "").Fields().Get("budgets").Item(i)
			problems = append(problems, mandate.Problem{
				Warning: true, Code: codeUnused, Path: n.Path(), Pos: n.Pos,
				Message: fmt.Sprintf("no clause names the budget %+q, so it limits nothing: "+
					"list it in a clause's `budgets`, or remove it", b.ID),
			})
		}
	}
	return problems
}
