package analyze

import (
	"fmt"

	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/decide/clauseset"
	"github.com/writ/writ/internal/policy/mandate"
)

func (a *analysis) shadowedByOneMessage(l, e int) string {
	return fmt.Sprintf(
		"clause %q (%s) is shadowed by the earlier clause %q (%s), which decides some of the actions that it matches: "+
			"move %[1]q above %[3]q, or narrow %[3]q",
		a.clauses[l].ID, a.clauses[l].Effect, a.clauses[e].ID, a.clauses[e].Effect)
}

func (a *analysis) shadowedByAllMessage(l, e int) string {
	return fmt.Sprintf(
		"clause %q (%s) is shadowed: between them, %q (%s) and other looser clauses above it decide every action that it matches: "+
			"move %[1]q above them, or remove it",
		a.clauses[l].ID, a.clauses[l].Effect, a.clauses[e].ID, a.clauses[e].Effect)
}

func (a *analysis) reportUnreachable(l, earlier int) {
	a.report(l, true, CodeUnreachable, fmt.Sprintf(
		"clause %q can never decide, because earlier clauses such as %q cover all that it matches: remove it, or move it up",
		a.clauses[l].ID, a.clauses[earlier].ID))
}

func (a *analysis) warnOfExceptions(l int, exceptions clauseset.Set) {
	exceptions.Subtract(a.excepted)
	a.excepted.Union(exceptions)
	for e := range exceptions.All() {
		a.report(e, true, CodeException, fmt.Sprintf(
			"clause %q (%s) is an exception to the later clause %q (%s): if that is not meant, move %[3]q above it",
			a.clauses[e].ID, a.clauses[e].Effect, a.clauses[l].ID, a.clauses[l].Effect))
	}
}

func (a *analysis) reportShadowed(l int, message string, witness func() action.Action) {
	a.report(l, false, CodeShadowed, message)
	if a.shadowed++; a.shadowed <= mandate.MaxProblems {
		a.problems[len(a.problems)-1].Witness = writeOut(witness())
	}
}

func (a *analysis) report(clause int, warning bool, code, message string) {
	a.problems = append(a.problems, mandate.Problem{
		Warning: warning, Code: code, Path: fmt.Sprintf("clauses[%d]", clause), Pos: a.clauses[clause].Pos, Message: message,
	})
}
