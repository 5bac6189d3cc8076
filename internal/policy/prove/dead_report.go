package prove

import (
	"fmt"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/mandate"
)

// The codes of the problems that Problems finds.
const (
	CodeShadowed    = "shadowed"
	CodeException   = "exception"
	CodeUnreachable = "unreachable"
	CodeUndecided   = "undecided"
	CodeBypassed    = "bypassed"
	CodeWayRound    = "budget_bypassed"
)

// Each message is given the id and effect of the clause that it is about, and then those of another.
const (
	shadowedByOne = "clause %q (%s) is shadowed by the earlier clause %q (%s), which decides some of the actions " +
		"that it matches: move %[1]q above %[3]q, or narrow %[3]q"
	shadowedByAll = "clause %q (%s) is shadowed: between them, %q (%s) and other looser clauses above it decide " +
		"every action that it matches: move %[1]q above them, or remove it"
	isBypassed = "clause %q (%s) matches %[5]s, but the earlier clause %[3]q (%[4]s) decides it: " +
		"move %[1]q above %[3]q, or narrow %[3]q"
	isException = "clause %q (%s) is an exception to the later clause %q (%s): if that is not meant, " +
		"move %[3]q above it, and if it is meant, give it a `note`"
	isUnreachable = "clause %[1]q can never decide, because earlier clauses such as %[3]q cover all that it matches: " +
		"remove it, or move it up"
	isUndecided = "it cannot be worked out whether the earlier clause %[3]q (%[4]s) defeats clause %[1]q (%[2]s) " +
		"for some action: move %[1]q above %[3]q to be sure, or cover the two with tests"
	tooLarge = "the clauses overlap in too many ways to check for shadowing: " +
		"split the mandate, or shorten the lists of the clauses that overlap this one"
)

func problemAt(c *clause, code, message string) mandate.Problem {
	return mandate.Problem{Code: code, Path: fmt.Sprintf("clauses[%d]", c.number), Pos: c.Pos, Message: message}
}

func (a *analysis) warn(c *clause, code, message string, other *clause) {
	problem := problemAt(c, code, fmt.Sprintf(message, c.ID, c.Effect, other.ID, other.Effect))
	problem.Warning = true
	a.problems = append(a.problems, problem)
}

func (a *analysis) warnOfExceptions(later *clause, exceptions set) {
	exceptions.Subtract(a.excepted)
	a.excepted.Union(exceptions)
	for earlier := range a.each(exceptions) {
		if earlier.Note == "" { // A note shows that the exception is meant.
			a.warn(earlier, CodeException, isException, later)
		}
	}
}

func (a *analysis) reportShadowed(later *clause, message string, earlier *clause, witness func() *action.Action) {
	problem := problemAt(later, CodeShadowed, fmt.Sprintf(message, later.ID, later.Effect, earlier.ID, earlier.Effect))
	if a.shadowed++; a.shadowed <= mandate.MaxProblems {
		shown := witness()
		problem.Witness = string(canonjson.Append(nil, a.writer.document(shown)))
		problem.Message += askedBy(shown)
	}
	a.problems = append(a.problems, problem)
}

// askedBy says what a witness needs that an action's document cannot hold.
func askedBy(witness *action.Action) (text string) {
	if witness.User != nil {
		text += "; the witness is for the user " + witness.User.JSON()
	}
	if witness.Caller != "" {
		text += fmt.Sprintf("; the witness is for the caller %q", witness.Caller)
	}
	return text
}
