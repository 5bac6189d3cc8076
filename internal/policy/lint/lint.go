// Package lint finds the values in a mandate that cannot match what their author meant. All that it finds
// is a warning, since a mandate that was valid must stay so.
package lint

import (
	"fmt"
	"strings"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/policy/mandate"
)

// Problems returns the warnings for m, which was read from doc with no error.
func Problems(doc canonjson.Value, m *mandate.Mandate) []mandate.Problem {
	var problems []mandate.Problem
	clauses, _ := doc.Get("clauses")
	for i := range m.Clauses {
		match, _ := clauses.Items[i].Get("match")
		verbs, _ := match.Get("verb")
		for j, verb := range verbs.Items {
			if strings.ContainsAny(verb.Text, "“”") {
				problems = append(problems, mandate.Problem{
					Warning: true, Code: "pasted_text", Path: fmt.Sprintf("clauses[%d].match.verb[%d]", i, j), Pos: verb.Pos,
					Message: "the curly quotes are part of this verb, so it never matches: remove them",
				})
			}
		}
	}
	return problems
}
