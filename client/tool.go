package client

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/document/credential"
)

// ErrUnreported is wrapped by Confirm's error when the server could not be told how an execution
// went. The result beside it is real, and the server's history shows the outcome as unknown.
var ErrUnreported = errors.New("the outcome could not be reported")

// ErrOutcomeUnknown is for a tool's execute function to return, or wrap, when it cannot tell whether
// the action happened. Confirm then reports nothing, and the history shows the outcome as unknown.
var ErrOutcomeUnknown = errors.New("the outcome is unknown")

const (
	maxDetailBytes = 4 << 10
	retries        = 5
	firstPause     = 100 * time.Millisecond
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

	spent *spent
}

// Tool does something that cannot be undone, in two phases. It keeps nothing between them,
// so they may run in different processes. It is safe for concurrent use.
type Tool[Args, Result any] struct {
	// TTL is how long a preview's token lasts. If zero, the server decides.
	TTL time.Duration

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
func (t *Tool[Args, Result]) Confirm(ctx context.Context, args Args, token string) (result Result, err error) {
	plan, read, err := t.work(ctx, args)
	if err != nil {
		return result, err
	}
	req := &writv1.ConfirmRequest{
		Preview:   &writv1.Preview{MandateId: t.mandateID, ActionJson: read.text, Effects: plan.Effects.proto(), ConfirmToken: token},
		AttemptId: rand.Text(),
	}
	reply, err := retry(ctx, func() (*writv1.ConfirmResponse, error) { return t.client.rpc.Confirm(ctx, req) })
	if err != nil {
		return result, asRefusal(err)
	}
	grant := reply.GetGrant()

	// The panic's value is left out of the report, since it could hold anything.
	report := &writv1.ReportRequest{RequestId: grant.GetRequestId(), AttemptId: req.GetAttemptId(), Detail: "the tool panicked"}
	defer func() {
		if errors.Is(err, ErrOutcomeUnknown) {
			return
		}
		if unreported := t.client.report(ctx, report); unreported != nil {
			err = errors.Join(err, unreported)
		}
	}()

	if err := t.verify(ctx, grant, read.digest, plan.Effects); err != nil {
		report.Detail = "not executed: " + err.Error()
		return result, fmt.Errorf("the grant was not used: %w", err)
	}
	result, err = t.execute(ctx, args, Approved{plan.Effects, grant, &spent{chargeID: reply.GetChargeId()}})
	report.Succeeded, report.Detail = err == nil, ""
	if err != nil {
		report.Detail = err.Error()
	}
	return result, err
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

// report outlives ctx: an execution that was cancelled is one that the history most needs.
func (c *Client) report(ctx context.Context, req *writv1.ReportRequest) error {
	ctx = context.WithoutCancel(ctx)
	if what, found := credential.InText(req.Detail); found {
		req.Detail = "the error is withheld, because it holds " + what
	}
	req.Detail = strings.ToValidUTF8(req.Detail[:min(len(req.Detail), maxDetailBytes)], "?")
	_, err := retry(ctx, func() (*writv1.ReportResponse, error) { return c.rpc.Report(ctx, req) })
	switch {
	case err == nil:
		return nil
	case req.GetSucceeded():
		return fmt.Errorf("the action was carried out, but %w: %w", ErrUnreported, err)
	}
	return fmt.Errorf("%w: %w", ErrUnreported, err)
}

// retry repeats a call whose reply may have been lost. The call must be safe to repeat.
func retry[T any](ctx context.Context, call func() (T, error)) (T, error) {
	for attempt := 0; ; attempt++ {
		reply, err := call()
		code := status.Code(err)
		if attempt == retries || code != codes.Unavailable && code != codes.DeadlineExceeded {
			return reply, err
		}
		select {
		case <-ctx.Done():
			return reply, err
		case <-time.After(firstPause << attempt):
		}
	}
}
