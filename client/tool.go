package client

import (
	"context"
	"errors"
	"fmt"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/wire/attempt"
)

const (
	retries    = 5
	firstPause = 100 * time.Millisecond
)

// Plan is an action and what it would do. The same arguments in the same state must give the same
// Plan, so build it from those alone: no clock, and no wording of the model's that may vary.
type Plan struct {
	Action  AnyAction
	Effects Effects
}

// Approved is leave to execute once.
type Approved struct {
	// Effects is what the person approved. Make the change conditional on its State.
	Effects Effects
	// Grant is the verified grant, for a back end that checks it again.
	Grant *writv1.Grant
	// Answers is what the approvers said, with their comments. The grant's signature does not cover it.
	Answers []*writv1.Answer
	// Handle is for [Client.Report]. Store it before the work, and the outcome can be reported even after a crash.
	Handle string `json:"-"`

	spent *spent
}

// Tool does something that cannot be undone, in two phases. It keeps nothing between them,
// so they may run in different processes. It is safe for concurrent use.
type Tool[Args, Result any] struct {
	// TTL is how long a preview's token lasts. If zero, the server decides.
	TTL time.Duration
	// NotifyApprovers has Call put every dry run in the approvers' inbox, and not only one that has no link.
	NotifyApprovers bool

	client    *Client
	mandateID string
	plan      func(context.Context, Args) (Plan, error)
	execute   func(context.Context, Args, Approved) (Result, error)
}

// NewTool makes a tool from "what would happen" and "do it". Both phases call plan, which must
// change nothing. Only Confirm calls execute, and only with a verified grant.
func NewTool[Args, Result any](
	c *Client, mandateID string,
	plan func(context.Context, Args) (Plan, error),
	execute func(context.Context, Args, Approved) (Result, error),
) *Tool[Args, Result] {
	return &Tool[Args, Result]{client: c, mandateID: mandateID, plan: plan, execute: execute}
}

// Confirm works out the plan again and executes it if a person approved exactly that. Otherwise
// the error is a [*Refusal], or says why there was no answer. It never waits for a person.
// It needs no user's token, but sends the one in ctx, and that must be the same user's and still good.
// Success, an error and a panic are each reported to the server, and the panic then goes on.
// After a timeout or a cancellation nothing is, and the error wraps [ErrOutcomeUnknown].
func (t *Tool[Args, Result]) Confirm(ctx context.Context, args Args, token string) (result Result, err error) {
	plan, read, err := t.work(ctx, args)
	if err != nil {
		return result, err
	}
	approved, err := t.obtain(ctx, plan, read, token)
	if err != nil {
		return result, err
	}
	result, _, err = t.run(ctx, args, approved)
	return result, err
}

// obtain succeeds only with a verified grant for the plan.
func (t *Tool[Args, Result]) obtain(ctx context.Context, plan Plan, read parsedAction, token string) (Approved, error) {
	req := &writv1.ConfirmRequest{
		Preview: &writv1.Preview{
			MandateId: t.mandateID, ActionJson: read.text, Effects: plan.Effects.proto(), ConfirmToken: token,
		},
		AttemptId: attempt.ID(ctx),
	}
	reply, err := retry(ctx, func() (*writv1.ConfirmResponse, error) { return t.client.rpc.Confirm(ctx, req) })
	if err != nil {
		return Approved{}, asRefusal(err)
	}
	grant := reply.GetGrant()
	handle := grant.GetRequestId() + ":" + req.GetAttemptId()
	if err := t.verify(ctx, grant, read.digest, plan.Effects); err != nil {
		return Approved{}, t.client.conclude(ctx, handle, fmt.Errorf("not executed: the grant was not used: %w", err))
	}
	return Approved{plan.Effects, grant, reply.GetAnswers(), handle, &spent{chargeID: reply.GetChargeId()}}, nil
}

// run executes and reports. It says whether execute failed, as the error may be only the report's.
func (t *Tool[Args, Result]) run(ctx context.Context, args Args, a Approved) (result Result, failed bool, err error) {
	returned := false
	defer func() {
		if !returned { // The panic's value is left out of the report, since it could hold anything.
			_ = t.client.conclude(ctx, a.Handle, errors.New("the tool panicked"))
		}
	}()
	result, err = t.execute(ctx, args, a)
	returned = true
	switch {
	case errors.Is(err, ErrOutcomeUnknown):
		return result, true, &unsettledError{err, a.Handle}
	case err != nil && cutShort(ctx, err):
		return result, true, &unsettledError{fmt.Errorf("%w: %w", ErrOutcomeUnknown, err), a.Handle}
	}
	return result, err != nil, t.client.conclude(ctx, a.Handle, err)
}

func (t *Tool[Args, Result]) work(ctx context.Context, args Args) (Plan, parsedAction, error) {
	plan, err := t.plan(ctx, args)
	if err != nil {
		return Plan{}, parsedAction{}, err
	}
	read, fault := parse(plan.Action)
	if fault != nil {
		return Plan{}, parsedAction{}, errors.New(fault.Reason)
	}
	return plan, read, nil
}

func (t *Tool[Args, Result]) verify(ctx context.Context, g *writv1.Grant, actionDigest string, effects Effects) error {
	keys, err := retry(ctx, func() ([]Key, error) { return t.client.keysFor(ctx, g.GetKid()) })
	if err != nil {
		return err
	}
	return Verifier{Keys: keys, MandateID: t.mandateID}.grant(g, actionDigest, &effects)
}

// retry repeats a call whose reply may have been lost. The call must be safe to repeat.
func retry[T any](ctx context.Context, call func() (T, error)) (T, error) {
	for try := 0; ; try++ {
		reply, err := call()
		code := status.Code(err)
		if try == retries || code != codes.Unavailable && code != codes.DeadlineExceeded {
			return reply, err
		}
		select {
		case <-ctx.Done():
			return reply, err
		case <-time.After(firstPause << try):
		}
	}
}
