package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/document"
	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/wire"
)

// Outcome is a decision's answer.
type Outcome string

// The outcomes. Only Permit lets an action go ahead.
const (
	Permit   Outcome = "permit"
	Deny     Outcome = "deny"
	Escalate Outcome = "escalate"
	Error    Outcome = "error"
)

// Codes of an Error outcome that come from the client, beside those that a server gives.
const (
	// CodeCallFailed means that the server did not answer, or refused the call.
	CodeCallFailed = "call_failed"
	// CodeUnverified means that the answer's receipt did not hold.
	CodeUnverified = "unverified"
)

// Decision is the answer to a check. A failure of any kind is a Decision with the outcome Error,
// so there is no second result whose nil could be mistaken for a permit.
type Decision struct {
	Outcome Outcome
	// Code says what gave the answer, such as "clause", "default" or "unsafe_target".
	Code string
	// Reason gives the cause, for a person.
	Reason             string
	MandateID          string
	Clause, ClauseNote string
	ActionDigest       string
	// Receipt is the verified receipt. An Error has none, and nor has the decision in a Preview.
	Receipt *writv1.Receipt

	cause error
	// spent is a pointer, so that a Decision can be compared, and printing one does not show its charge's id.
	spent *spent
}

// Permitted reports whether the action may go ahead.
func (d Decision) Permitted() bool { return d.Outcome == Permit && d.Receipt != nil }

// Err is nil only when the action is permitted. A denial or an escalation is a [*Refusal].
func (d Decision) Err() error {
	switch {
	case d.Permitted():
		return nil
	case d.cause != nil:
		return d.cause
	case d.Outcome == Deny:
		return &Refusal{Reason: Denied, Message: d.Reason}
	case d.Outcome == Escalate, d.Outcome == Permit:
		return &Refusal{Reason: NeedsApproval, Message: d.Reason}
	}
	return fmt.Errorf("no decision was made (%s): %s", d.Code, d.Reason)
}

// Check decides an action under a mandate that the operator loaded. It verifies that the receipt
// is signed with an operator key, and is for this action, this mandate and this outcome.
// A permit has been charged to its clause's budgets, once, however often the client had to send the call.
func (c *Client) Check(ctx context.Context, mandateID string, a AnyAction) Decision {
	return c.CheckAttempt(ctx, mandateID, "", a)
}

// CheckAttempt is Check for a caller that retries by itself. For 15 minutes, the same action under the same
// attemptID is not charged again, so an id must stand for one execution. If it is empty, the client makes one.
func (c *Client) CheckAttempt(ctx context.Context, mandateID, attemptID string, a AnyAction) Decision {
	req := &writv1.CheckRequest{MandateId: mandateID, AttemptId: attemptID}
	return c.check(ctx, req, a, Verifier{MandateID: mandateID})
}

// CheckInline is Check under a mandate given as JSON or YAML. The receipt has to name its digest.
func (c *Client) CheckInline(ctx context.Context, mandate []byte, a AnyAction) Decision {
	want := Verifier{AllowInline: true}
	if doc, err := document.Parse(mandate); err == nil { // otherwise the server says why, and no receipt would verify
		want.MandateDigest = canonjson.Digest("", doc)
	}
	return c.check(ctx, &writv1.CheckRequest{MandateText: string(mandate)}, a, want)
}

func (c *Client) check(ctx context.Context, req *writv1.CheckRequest, a AnyAction, want Verifier) Decision {
	sent, fault := parse(a)
	if fault != nil {
		return Decision{Outcome: Error, Code: fault.Code, Reason: fault.Reason}
	}
	req.ActionJson, req.AttemptId = sent.text, cmp.Or(req.GetAttemptId(), rand.Text())
	req.SharedSignature = c.shared
	reply, err := c.rpc.Check(ctx, req)
	if err != nil {
		return failed(CodeCallFailed, err)
	}
	return c.verified(ctx, reply.GetDecision(), sent, want)
}

func (c *Client) verified(ctx context.Context, answer *writv1.Decision, sent parsedAction, want Verifier) (d Decision) {
	defer func() { d.spent = spentIn(answer) }() // A permit that cannot be used can still be released.
	d = decision(answer)
	if d.Outcome == Error {
		return d
	}
	r := answer.GetReceipt()
	if r == nil {
		return failed(CodeUnverified, unverified("the server's answer has no receipt"))
	}
	var err error
	if want.Keys, err = c.keysFor(ctx, r.GetKid()); err != nil {
		return failed(CodeCallFailed, err)
	}
	if err := want.receipt(r, sent.digest, d.Outcome); err != nil {
		return failed(CodeUnverified, err)
	}
	d.Receipt, d.MandateID, d.Clause, d.ActionDigest = r, r.GetMandateRef(), r.GetClause(), r.GetActionDigest()
	return d
}

func failed(code string, err error) Decision {
	return Decision{Outcome: Error, Code: code, Reason: err.Error(), cause: err}
}

func decision(d *writv1.Decision) Decision {
	switch d.GetOutcome() {
	case writv1.Outcome_OUTCOME_PERMIT, writv1.Outcome_OUTCOME_DENY, writv1.Outcome_OUTCOME_ESCALATE, writv1.Outcome_OUTCOME_ERROR:
		return Decision{
			Outcome: Outcome(wire.Word(d.GetOutcome())), Code: d.GetCode(), Reason: d.GetReason(), MandateID: d.GetMandateRef(),
			Clause: d.GetClause(), ClauseNote: d.GetClauseNote(), ActionDigest: d.GetActionDigest(), spent: spentIn(d),
		}
	default:
		return failed(CodeUnverified, errors.New("the server's answer has no outcome that this client knows"))
	}
}
