package wire

import (
	"fmt"
	"time"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/receipt"
)

// Word is an outcome as a plain word. One that it does not know is an error.
func Word(o writv1.Outcome) string {
	switch o {
	case writv1.Outcome_OUTCOME_PERMIT:
		return "permit"
	case writv1.Outcome_OUTCOME_DENY:
		return "deny"
	case writv1.Outcome_OUTCOME_ESCALATE:
		return "escalate"
	default:
		return "error"
	}
}

// PlainDecision is a decision as the command line, HTTP and MCP give it.
type PlainDecision struct {
	SchemaVersion string           `json:"schema_version"`
	Outcome       string           `json:"outcome"`
	Code          string           `json:"code"`
	Reason        string           `json:"reason"`
	MandateRef    string           `json:"mandate_ref,omitempty"`
	Clause        string           `json:"clause,omitempty"`
	ClauseNote    string           `json:"clause_note,omitempty"`
	ActionDigest  string           `json:"action_digest,omitempty"`
	Receipt       *receipt.Receipt `json:"receipt,omitempty"`
	ChargeID      string           `json:"charge_id,omitempty"`
	Budgets       []PlainBudgetUse `json:"budgets,omitempty"`
}

// PlainBudgetUse is one total of a PlainDecision.
type PlainBudgetUse struct {
	Budget   string            `json:"budget"`
	Per      map[string]string `json:"per,omitempty"`
	Before   string            `json:"before"`
	After    string            `json:"after"`
	Max      string            `json:"max"`
	Currency string            `json:"currency,omitempty"`
	Window   string            `json:"window"`
	Over     bool              `json:"over"`
	RoomAt   string            `json:"room_at,omitempty"`
}

// DecisionJSON gives a decision its plain form.
func DecisionJSON(d *writv1.Decision) PlainDecision {
	plain := PlainDecision{
		SchemaVersion: action.SchemaVersion,
		Outcome:       Word(d.GetOutcome()), Code: d.GetCode(), Reason: d.GetReason(), MandateRef: d.GetMandateRef(),
		Clause: d.GetClause(), ClauseNote: d.GetClauseNote(), ActionDigest: d.GetActionDigest(), ChargeID: d.GetChargeId(),
	}
	for _, u := range d.GetBudgets() {
		use := PlainBudgetUse{
			Budget: u.GetBudget(), Per: u.GetPer(), Before: u.GetBefore(), After: u.GetAfter(), Max: u.GetMax(),
			Currency: u.GetCurrency(), Window: fmt.Sprintf("%ds", u.GetWindow().GetSeconds()), Over: u.GetOver(),
		}
		if u.GetRoomAt() != nil {
			use.RoomAt = u.GetRoomAt().AsTime().Format(time.RFC3339)
		}
		plain.Budgets = append(plain.Budgets, use)
	}
	if d.GetReceipt() != nil {
		plain.Receipt = new(Receipt(d.GetReceipt()))
	}
	return plain
}

// PlainValidation is a Validate response as the command line, HTTP and MCP give it.
type PlainValidation struct {
	SchemaVersion string         `json:"schema_version"`
	Valid         bool           `json:"valid"`
	Reason        string         `json:"reason"`
	Problems      []PlainProblem `json:"problems"`
	Clauses       int32          `json:"clauses"`
	Expired       bool           `json:"expired"`
	MandateRef    string         `json:"mandate_ref,omitempty"`
	MandateDigest string         `json:"mandate_digest,omitempty"`
}

// PlainProblem is one problem of a PlainValidation.
type PlainProblem struct {
	Severity string `json:"severity"`
	Code     string `json:"code"`
	Path     string `json:"path"`
	Line     int32  `json:"line,omitempty"`
	Column   int32  `json:"column,omitempty"`
	Message  string `json:"message"`
	Witness  string `json:"witness,omitempty"`
}

// ValidationJSON gives a Validate response its plain form.
func ValidationJSON(v *writv1.ValidateResponse) PlainValidation {
	problems := make([]PlainProblem, len(v.GetProblems()))
	for i, p := range v.GetProblems() {
		problems[i] = PlainProblem{
			p.GetSeverity(), p.GetCode(), p.GetPath(), p.GetLine(), p.GetColumn(), p.GetMessage(), p.GetWitness(),
		}
	}
	return PlainValidation{
		SchemaVersion: action.SchemaVersion,
		Valid:         v.GetValid(), Reason: v.GetReason(), Problems: problems, Clauses: v.GetClauses(),
		Expired: v.GetExpired(), MandateRef: v.GetMandateRef(), MandateDigest: v.GetMandateDigest(),
	}
}
