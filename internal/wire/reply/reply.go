// Package reply turns what the engine says into the messages that Writ publishes, so that the server
// and the offline commands answer alike. It is apart from wire, which the Go client imports, because
// the engine brings CEL and a shell parser with it.
package reply

import (
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/budget"
	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/decide"
	"github.com/writ/writ/internal/policy/mandate"
)

var outcomes = [...]writv1.Outcome{
	decide.Deny: writv1.Outcome_OUTCOME_DENY, decide.Escalate: writv1.Outcome_OUTCOME_ESCALATE,
	decide.Permit: writv1.Outcome_OUTCOME_PERMIT, decide.Error: writv1.Outcome_OUTCOME_ERROR,
}

// Decision is what Check answers for a verdict on an action, without the receipt.
func Decision(v decide.Verdict, mandateID string, a *action.Action) *writv1.Decision {
	d := &writv1.Decision{
		Outcome: outcomes[v.Outcome], Code: v.Code, Reason: v.Reason, MandateRef: mandateID, ActionDigest: a.Digest,
	}
	if v.Clause != nil {
		d.Clause, d.ClauseNote = v.Clause.ID, v.Clause.Note
	}
	return d
}

// Budgets gives uses their form on the wire.
func Budgets(uses []budget.Use) []*writv1.BudgetUse {
	var out []*writv1.BudgetUse
	for _, u := range uses {
		use := &writv1.BudgetUse{
			Budget: u.Budget.ID, Per: u.Names(), Before: u.Before.String(), After: u.After().String(),
			Max: budget.Max(u.Budget).String(), Currency: budget.Currency(u.Budget),
			Window: durationpb.New(u.Budget.Window), Over: u.Over(), Denies: u.Budget.Over != mandate.Escalate,
		}
		if !u.Room.IsZero() {
			use.RoomAt = timestamppb.New(u.Room)
		}
		out = append(out, use)
	}
	return out
}

// Validation is what Validate answers for a mandate.
func Validation(p *policy.Policy, now time.Time) *writv1.ValidateResponse {
	report := p.Report(now)
	resp := &writv1.ValidateResponse{
		Valid: report.Valid, Reason: report.Reason, Clauses: int32(report.Clauses), Expired: report.Expired,
		MandateRef: p.ID(), MandateDigest: p.Digest(),
	}
	for _, problem := range report.Problems {
		severity := "error"
		if problem.Warning {
			severity = "warning"
		}
		resp.Problems = append(resp.Problems, &writv1.Problem{
			Severity: severity, Code: problem.Code, Path: problem.Path,
			Line: problem.Pos.Line, Column: problem.Pos.Column, Message: problem.Message, Witness: problem.Witness,
		})
	}
	return resp
}
