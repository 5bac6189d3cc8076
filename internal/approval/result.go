package approval

import (
	"time"

	"github.com/writ/writ/internal/budget"
)

// Result is what a rule gives when it does not refuse.
type Result struct {
	// Request is the one that the call was about, as it is after the changes.
	Request *Request
	// Changes must be written together before the call is answered. A repeated call has none.
	Changes []Change
}

func resultOf(c Change) Result { return Result{Request: c.Request, Changes: []Change{c}} }

// Change is one request to store, after the events that changed it have been logged.
type Change struct {
	// Request is a copy. It lacks the indexes of the new entries until NoteEntry has been called for each.
	Request *Request
	Events  []Event
	// Uses must be charged with a grant.
	Uses []budget.Use
	// Became is the state that the change has brought the request into, or empty if it was in that before.
	Became State
}

// Step is a kind of event.
type Step int

// The steps.
const (
	StepOpen Step = iota
	StepApprove
	StepReject
	StepGrant
	StepSucceed
	StepFail
	StepWithdraw
)

// Event is what the audit log must say of a step, beyond what its request holds.
type Event struct {
	Step           Step
	At             time.Time
	Actor, ActorID string
	// Account is the actor's, if an approver has one.
	Account Account
	// MandateDigest and Clause are those in force at this step, which may not be those of the opening.
	MandateDigest, Clause string
	// Approvers are those who counted towards a grant.
	Approvers []string
	// Preview is set for StepOpen.
	Preview *Preview
	// Text is an approver's comment or a report's detail.
	Text string
}

// newEvent takes an empty decision where the action was not decided again.
func newEvent(step Step, actor string, r *Request, d Decision, now time.Time) Event {
	e := Event{Step: step, At: now, Actor: actor, Clause: r.Clause}
	if d.Policy != nil {
		e.MandateDigest, e.Clause = d.Policy.Digest(), ""
	}
	if d.Clause != nil {
		e.Clause = d.Clause.ID
	}
	return e
}

// NoteEntry records where the audit log put one of the change's events. A change adds at most one answer.
func (c Change) NoteEntry(e Event, index int64) {
	switch r := c.Request; e.Step {
	case StepOpen:
		r.Entry = index
	case StepApprove, StepReject:
		r.Answers[len(r.Answers)-1].Entry = index
	case StepGrant:
		r.GrantEntry = index
	case StepSucceed, StepFail:
		r.ReportEntry = index
	case StepWithdraw:
		r.WithdrawalEntry = index
	}
}
