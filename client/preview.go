package client

import (
	"context"
	"errors"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	writv1 "github.com/writ/writ/gen/writ/v1"
)

// Effects is what an action would do, as an approver reads it. It may hold 64 KiB in all.
type Effects struct {
	// Summary is one sentence. It is required.
	Summary string   `json:"summary"`
	Items   []string `json:"items"`
	// State is a version or hash of what will be changed, so that an approval lapses when that changes.
	State string `json:"state"`
}

func (e Effects) proto() *writv1.Effects {
	return &writv1.Effects{Summary: e.Summary, Items: e.Items, State: e.State}
}

// Preview is what a dry run gives back.
type Preview struct {
	// Decision is the mandate's answer. It is never Permitted: even a permit needs an approval.
	Decision Decision
	// Text is the preview in plain words, for a chat.
	Text string
	// Token is what the model hands back to confirm. It does not show that anyone agreed.
	Token     string
	ExpiresAt time.Time
	// ApprovalURL is a page on which a person can answer. It may be empty.
	ApprovalURL string
	// Needs says who must approve.
	Needs []*writv1.Need
	// UserJSON is the verified claims of the user whose token came with the call, or empty.
	UserJSON string
	// Message is the preview as ApprovalService takes it.
	Message *writv1.Preview
}

// Preview says what Confirm would do, and changes nothing. If the mandate denies the action,
// the error is a [*Refusal].
func (t *Tool[Args, Result]) Preview(ctx context.Context, args Args) (*Preview, error) {
	plan, read, err := t.work(ctx, args)
	if err != nil {
		return nil, err
	}
	return t.preview(ctx, plan, read)
}

func (t *Tool[Args, Result]) preview(ctx context.Context, plan Plan, read parsedAction) (*Preview, error) {
	req := &writv1.PreviewRequest{MandateId: t.mandateID, ActionJson: read.text, Effects: plan.Effects.proto()}
	if t.TTL != 0 {
		req.Ttl = durationpb.New(t.TTL)
	}
	reply, err := t.client.rpc.Preview(ctx, req)
	if err != nil {
		return nil, asRefusal(err)
	}
	d, p := decision(reply.GetDecision()), reply.GetPreview()
	if d.Outcome != Permit && d.Outcome != Escalate {
		return nil, d.Err()
	}
	if p.GetConfirmToken() == "" {
		return nil, errors.New("the server's preview has no token")
	}
	return &Preview{
		Decision: d, Text: reply.GetText(), Token: p.GetConfirmToken(), ExpiresAt: p.GetExpiresAt().AsTime(),
		ApprovalURL: reply.GetApprovalUrl(), Needs: reply.GetNeeds(), UserJSON: p.GetUserJson(), Message: p,
	}, nil
}

// RequestApproval puts a preview in the approvers' inbox. It returns the request once it is
// answered or wait is up, so read its state. Asking again finds the same request.
func (c *Client) RequestApproval(ctx context.Context, p *Preview, wait time.Duration) (*writv1.Request, error) {
	if p == nil {
		return nil, errors.New("no preview was given")
	}
	end := time.Now().Add(wait)
	reply, err := retry(ctx, func() (*writv1.RequestApprovalResponse, error) {
		return c.rpc.RequestApproval(ctx, &writv1.RequestApprovalRequest{Preview: p.Message, Wait: until(end)})
	})
	return reply.GetRequest(), asRefusal(err)
}

// Status returns a request of this caller's. A pending one is returned once wait is up, or at its next answer.
func (c *Client) Status(ctx context.Context, requestID string, wait time.Duration) (*writv1.Request, error) {
	end := time.Now().Add(wait)
	reply, err := retry(ctx, func() (*writv1.GetStatusResponse, error) {
		return c.rpc.GetStatus(ctx, &writv1.GetStatusRequest{RequestId: requestID, Wait: until(end)})
	})
	return reply.GetRequest(), asRefusal(err)
}

// Withdraw ends a request of this caller's. After its grant, the error is a [*Refusal]. Asking again is allowed.
func (c *Client) Withdraw(ctx context.Context, requestID string) (*writv1.Request, error) {
	req := &writv1.WithdrawRequest{RequestId: requestID}
	reply, err := retry(ctx, func() (*writv1.WithdrawResponse, error) { return c.rpc.Withdraw(ctx, req) })
	return reply.GetRequest(), asRefusal(err)
}

func until(end time.Time) *durationpb.Duration {
	if left := time.Until(end); left > 0 {
		return durationpb.New(left)
	}
	return nil
}
