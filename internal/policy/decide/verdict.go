// Package decide matches actions against a mandate that was compiled once into an index.
// A permit needs a literal match, while a restriction also holds for every spelling that folds to
// it, so respelling an action never escapes a restriction and never earns a permit.
// An Index is immutable and safe for concurrent use, and the zero Verdict denies.
package decide

import (
	"fmt"
	"strings"

	"github.com/writ/writ/internal/budget"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/mandate"
)

// Outcome is the answer to an action. Callers treat Error as Deny.
type Outcome uint8

// The outcomes. The first three are a clause's effects.
const (
	Deny     = Outcome(mandate.Deny)
	Escalate = Outcome(mandate.Escalate)
	Permit   = Outcome(mandate.Permit)
	Error    = Permit + 1
)

// OutcomeNames lists each Outcome's name, in order.
var OutcomeNames = [...]string{mandate.Deny.String(), mandate.Escalate.String(), mandate.Permit.String(), "error"}

func (o Outcome) String() string { return OutcomeNames[o] }

// The codes of a Verdict, in the order in which they apply.
const (
	CodeUnknownMandate  = "unknown_mandate"
	CodeInvalidMandate  = "invalid_mandate"
	CodeTooLarge        = action.CodeTooLarge
	CodeUnreadable      = action.CodeUnreadable
	CodeInvalidAction   = action.CodeInvalid
	CodeBadAmount       = action.CodeBadAmount
	CodeExpired         = "expired"
	CodeNotYetValid     = "not_yet_valid"
	CodeUnsafeTarget    = "unsafe_target"
	CodeCredential      = "credential"
	CodeUnclearCommand  = "unclear_command"
	CodeUnknownPath     = "unknown_path"
	CodeConditionFailed = "condition_failed"
	CodeMissingPer      = "missing_per"
	CodeNotCharged      = "not_charged"
	CodeOverBudget      = "over_budget"
	CodeRequiresHuman   = "requires_human"
	CodeClause          = "clause"
	CodeDefault         = "default"
)

// Verdict is an outcome and its grounds.
type Verdict struct {
	Outcome      Outcome
	Code, Reason string
	// Clause is nil when no clause decided. It belongs to the mandate and must not be changed.
	Clause *mandate.Clause
	// Approvals must all be met. They are those of the clause that decided each part of a permitted
	// or escalated action, and must not be changed either.
	Approvals []*mandate.Approval
	// Charges has one for each total. A permit holds only once they have been charged. For an escalation
	// they are what its grant would charge.
	Charges []budget.Charge
	// Part is the command or file of a command line that decided. It is nil for any other action.
	Part *Subject

	// unsure is set when the part meets its clause only because some of it is not known.
	unsure bool
}

// Subject is one part of a command line.
type Subject struct {
	Kind         action.Kind
	Verb, Target string
	// Program is the base name of a command's first word, if that is known.
	Program string
}

// Answer is a Verdict as text.
type Answer struct {
	Outcome string `json:"outcome"`
	Code    string `json:"code"`
	Reason  string `json:"reason"`
	// Clause is the id of the clause that decided, if one did.
	Clause string `json:"clause,omitempty"`
}

// Answer returns the verdict as text.
func (v Verdict) Answer() Answer {
	answer := Answer{Outcome: v.Outcome.String(), Code: v.Code, Reason: v.Reason}
	if v.Clause != nil {
		answer.Clause = v.Clause.ID
	}
	return answer
}

// refusal is a verdict that no clause gave.
func refusal(outcome Outcome, code, reason string) Verdict {
	return Verdict{Outcome: outcome, Code: code, Reason: reason}
}

func unsafeTarget(cause error) Verdict {
	return refusal(Deny, CodeUnsafeTarget, "the target is unsafe because "+cause.Error())
}

func tooMuchWork() Verdict {
	return refusal(Error, CodeTooLarge,
		"the action takes more work to decide than one decision may: it has too many parts for this mandate")
}

// conditionFailed leaves Clause nil, since the clause did not decide.
func conditionFailed(c *mandate.Clause, cause error) Verdict {
	return refusal(Error, CodeConditionFailed, fmt.Sprintf("a condition of clause %q failed because %v", c.ID, cause))
}

func clauseVerdict(c *mandate.Clause) Verdict {
	does := [...]string{
		mandate.Deny:     "denies this action",
		mandate.Escalate: "requires a person's approval for this action",
		mandate.Permit:   "permits this action",
	}[c.Effect]
	reason := fmt.Sprintf("clause %q %s", c.ID, does)
	if note := strings.TrimSpace(c.Note); note != "" {
		reason += ": " + note
	}
	v := Verdict{Outcome: Outcome(c.Effect), Code: CodeClause, Reason: reason, Clause: c}
	if c.Approval != nil {
		v.Approvals = []*mandate.Approval{c.Approval}
	}
	return v
}

func requiresHumanReason(c *mandate.Clause) string {
	return fmt.Sprintf("clause %q permits this action, but the mandate requires a person's approval for actions of its kind", c.ID)
}

func defaultVerdict(effect mandate.Effect) Verdict {
	if effect == mandate.Escalate {
		return refusal(Escalate, CodeDefault, "no clause covers this action, and the mandate's default is to ask a person")
	}
	return refusal(Deny, CodeDefault, "no clause covers this action, and the mandate's default is to deny")
}

func faultVerdict(fault *action.Fault) Verdict {
	if fault.Code == CodeInvalidAction {
		return refusal(Deny, fault.Code, fault.Reason)
	}
	return refusal(Error, fault.Code, fault.Reason)
}
