package enforce

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/writ/writ/client"
	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/document/credential"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/receipt"
)

// maxListed is how many of a call's actions are listed for an approver.
const maxListed = 50

// ErrNoServer is the error for an approval that is asked of a local gate.
var ErrNoServer = errors.New("asking for approval needs a server, and this mandate is a local file")

// Pending is the error for a call that still waits for a person.
type Pending struct {
	// Links has one entry for each open request: its page, or its id if the server has no pages.
	Links []string
}

func (p *Pending) Error() string {
	return "a person must approve this call at " + strings.Join(p.Links, " and ") + " ; after that, the same call goes through once"
}

// Approved asks for approval of every escalated action of the call, and waits up to wait. Once all
// are approved, it confirms them, runs do once under the grants, and reports how that went.
// Otherwise the error is a *Pending, a *client.Refusal or a failure, and do has not run.
// The grants' charges are given back if do has not run, or returns a NotRunError.
// An error that wraps client.ErrUnreported may follow a run, as it does for client.Tool.
// If ctx ends under a call that may wait, its requests are withdrawn, unless another sending still needs them.
func (g *Gate) Approved(
	ctx context.Context, call Call, answer Answer, wait time.Duration, do func(context.Context) error,
) (err error) {
	steps, err := g.plan(ctx, call, &answer)
	if err != nil {
		return err
	}
	e, ran := newExecution(answer, steps), false
	if called, err := g.resume(ctx, e, do); called || err != nil {
		return err
	}
	leave := g.waiters.join(e.key)
	defer leave(func() {
		if wait > 0 && !ran && ctx.Err() != nil {
			err = errors.Join(err, g.withdraw(ctx, steps))
		}
	})
	if err := g.ask(ctx, call, answer, steps, wait); err != nil {
		return err
	}
	ran, err = g.execute(ctx, e, do)
	return err
}

// Granted is Approved for a caller that will not see the tool run. It spends the approvals and
// reports nothing, so the history shows the outcome as unknown.
func (g *Gate) Granted(ctx context.Context, call Call, answer Answer) error {
	granted := false
	err := g.Approved(ctx, call, answer, 0, func(context.Context) error {
		granted = true
		return client.ErrOutcomeUnknown
	})
	if granted {
		return nil
	}
	return err
}

// step is one escalated action on its way to a grant.
type step struct {
	plan    client.Plan
	preview *client.Preview
	thing   int
	// requestID is set once the step is in the inbox.
	requestID string
	// handle is set once it is granted.
	handle string
}

// repeats reports whether an earlier step's grant serves for s too. Its effects bind them both. They need the same
// approvers, and s is shown with it and charges nothing, or else is another reading of the same thing, which must
// not be charged twice.
func (s step) repeats(earlier step, shown bool) bool {
	a, b := s.preview, earlier.preview
	if !slices.EqualFunc(a.Needs, b.Needs, func(x, y *writv1.Need) bool { return proto.Equal(x, y) }) {
		return false
	}
	if len(a.Decision.Budgets()) == 0 {
		return shown
	}
	return s.thing == earlier.thing && a.Decision.Clause == b.Decision.Clause && a.Decision.Code == b.Decision.Code &&
		slices.EqualFunc(a.Decision.Budgets(), b.Decision.Budgets(), func(x, y *writv1.BudgetUse) bool {
			return x.GetBudget() == y.GetBudget() && maps.Equal(x.GetPer(), y.GetPer()) && added(x) == added(y)
		})
}

// added is what an action adds to a total, which does not move with the total.
func added(u *writv1.BudgetUse) string {
	before, known := new(big.Rat).SetString(u.GetBefore())
	after, alsoKnown := new(big.Rat).SetString(u.GetAfter())
	if !known || !alsoKnown {
		return u.GetBefore() + " " + u.GetAfter()
	}
	return after.Sub(after, before).String()
}

func (g *Gate) tool(plan client.Plan, do func(context.Context, client.Approved) error) *client.Tool[struct{}, struct{}] {
	return client.NewTool(g.client, g.mandateID,
		func(context.Context, struct{}) (client.Plan, error) { return plan, nil },
		func(ctx context.Context, none struct{}, a client.Approved) (struct{}, error) { return none, do(ctx, a) })
}

// plan previews the call's steps, of which there is at least one.
func (g *Gate) plan(ctx context.Context, call Call, answer *Answer) ([]step, error) {
	switch {
	case answer.Outcome != client.Escalate || len(answer.escalated) == 0:
		return nil, errors.New("only an escalated call can be approved")
	case g.client == nil:
		return nil, ErrNoServer
	}
	effects := effectsOf(call)
	together := call.OneRequest && showAll(&effects, answer.escalated)
	var steps []step
	for _, a := range answer.escalated {
		plan := client.Plan{Action: a.raw, Effects: effects}
		preview, err := g.tool(plan, nil).Preview(ctx, struct{}{})
		if err != nil {
			return nil, err
		}
		s := step{plan: plan, preview: preview, thing: a.thing}
		if slices.ContainsFunc(steps, func(earlier step) bool {
			return s.repeats(earlier, together || !call.OneRequest && s.thing == earlier.thing)
		}) {
			answer.mixed = true
		} else {
			steps = append(steps, s)
		}
	}
	return steps, nil
}

// ask succeeds if every step is approved.
func (g *Gate) ask(ctx context.Context, call Call, answer Answer, steps []step, wait time.Duration) error {
	end, opening := time.Now().Add(wait), ctx
	if wait > 0 { // Withdrawing a request takes its id, so the reply that has it must not be cut off.
		var stop context.CancelFunc
		opening, stop = lingering(ctx)
		defer stop()
	}
	// Every request is in the inbox before any is waited for.
	err := g.poll(opening, steps, time.Time{})
	pending, _ := errors.AsType[*Pending](err)
	if pending == nil || wait <= 0 {
		return err
	}
	if call.Waiting != nil {
		call.Waiting(pending)
	}
	if err := g.poll(ctx, steps, end); err != nil {
		return err
	}
	return g.decideAgain(ctx, call, answer)
}

// decideAgain follows a wait. The mandate may have changed, and Confirm decides only the escalated actions again.
func (g *Gate) decideAgain(ctx context.Context, call Call, asked Answer) error {
	now := g.decide(ctx, call, true) // Only Confirm charges.
	expired := status.Code(now.Cause) == codes.Unauthenticated
	switch {
	case covered(now, asked):
		return nil
	case expired && !asked.mixed: // Confirm decides every action, and needs no user's token.
		return nil
	case now.Outcome == client.Permit:
		return &client.Refusal{Reason: client.NowDenied, Message: "its budgets changed during the wait: send it again"}
	case expired:
		return fmt.Errorf("the call is approved, and goes through once if it is sent again with a good token: %w", now.Cause)
	}
	return cmp.Or[error](now.Cause, &client.Refusal{Reason: client.NowDenied, Message: now.Reason})
}

// covered reports whether now refuses nothing, and escalates or would charge only actions that were asked about.
func covered(now, asked Answer) bool {
	was := map[string]bool{}
	for _, a := range asked.escalated {
		was[string(a.raw)] = true
	}
	for _, a := range now.escalated {
		if !was[string(a.raw)] {
			return false
		}
	}
	return now.Outcome == client.Escalate || now.Outcome == client.Permit
}

func (g *Gate) poll(ctx context.Context, steps []step, end time.Time) error {
	var pending Pending
	for i, s := range steps {
		r, err := g.client.RequestApproval(ctx, s.preview, max(time.Until(end), 0))
		if err != nil {
			return err
		}
		steps[i].requestID = r.GetId()
		switch r.GetState() {
		case writv1.State_STATE_APPROVED:
		case writv1.State_STATE_PENDING:
			pending.Links = append(pending.Links, cmp.Or(r.GetUrl(), r.GetId()))
		case writv1.State_STATE_REJECTED:
			return rejection(r)
		case writv1.State_STATE_EXPIRED:
			return &client.Refusal{Reason: client.TokenExpired, Message: "the request expired before the call could go through"}
		case writv1.State_STATE_WITHDRAWN:
			return &client.Refusal{
				Reason: client.TokenExpired, Message: "the request was withdrawn: send the call again to ask anew",
			}
		default:
			return &client.Refusal{Reason: client.AlreadyUsed, Message: "another sending of this call has used the approval"}
		}
	}
	if pending.Links != nil {
		return &pending
	}
	return nil
}

func rejection(r *writv1.Request) error {
	message := "an approver rejected this call"
	for _, a := range r.GetAnswers() {
		if !a.GetApproved() && a.GetComment() != "" {
			message += ": " + a.GetComment()
		}
	}
	return &client.Refusal{Reason: client.Rejected, Message: message}
}

// confirm nests the steps, so that each grant gets the report of the one execution. A report that
// fails is kept apart, or the grants around it would take it for a failure of the execution.
func (g *Gate) confirm(
	ctx context.Context, steps []step, do func(context.Context) error,
) (charges []string, failure, unreported error) {
	if len(steps) == 0 {
		return nil, do(ctx), nil
	}
	granted := false
	rest := func(ctx context.Context, approved client.Approved) error {
		steps[0].handle = approved.Handle
		charges, failure, unreported = g.confirm(ctx, steps[1:], do)
		granted, charges = true, append(charges, approved.ChargeID())
		return failure
	}
	_, err := g.tool(steps[0].plan, rest).Confirm(ctx, struct{}{}, steps[0].preview.Token)
	switch {
	case !granted:
		failure = err
	case errors.Is(err, client.ErrUnreported):
		unreported = err
	case errors.Is(err, client.ErrOutcomeUnknown) && !errors.Is(failure, client.ErrOutcomeUnknown):
		// The client takes any failure after the end of ctx for unknown, but do says when it cannot tell.
		if err := g.client.Report(context.WithoutCancel(ctx), client.Handle(err), false, failure.Error()); err != nil {
			unreported = fmt.Errorf("%w: %w", client.ErrUnreported, err)
		}
	}
	return charges, failure, unreported
}

// effectsOf lists the whole call, and binds the approval of each action to all the others.
func effectsOf(call Call) client.Effects {
	effects, state := client.Effects{Summary: withoutSecret(call.Summary)}, sha256.New()
	for i, a := range call.Actions {
		raw, _ := a.(client.RawAction)
		state.Write(raw)
		if len(call.Actions) > 1 && i < maxListed {
			read := action.Parse(raw)
			effects.Items = append(effects.Items, withoutSecret(fmt.Sprintf("%s %.250s", read.Verb, read.Target)))
		}
	}
	if more := len(call.Actions) - maxListed; more > 0 {
		effects.Items = append(effects.Items, fmt.Sprintf("and %d more", more))
	}
	state.Write([]byte(call.Asker))
	effects.State = hex.EncodeToString(state.Sum(nil))
	return effects
}

// showAll adds to the effects what a request for the first action would not show of the others, and reports
// whether there was room.
func showAll(effects *client.Effects, asked []part) bool {
	items := slices.Clone(effects.Items)
	shown := string(canonjson.Append(nil, action.Parse(asked[0].raw).Parameters))
	for _, a := range asked[1:] {
		read := action.Parse(a.raw)
		item := "also to be approved: " + read.Verb + " " + read.Target
		if arguments := string(canonjson.Append(nil, read.Parameters)); arguments != shown {
			item, shown = item+" with "+arguments, arguments
		}
		if read.Withheld != "" {
			item += " (" + read.Withheld + ")"
		}
		items = append(items, withoutSecret(item))
	}
	if len(effects.Summary)+len(strings.Join(items, " ")) > receipt.MaxEffectsBytes-len(effects.State) {
		return false
	}
	effects.Items = items
	return true
}

func withoutSecret(text string) string {
	if what, found := credential.InText(text); found {
		return "(withheld, because it holds " + what + ")"
	}
	return text
}

// Ruled reports whether the mandate says how many must approve an escalated call, or from which
// group, or a grant would charge a budget, so that the word of whoever sits at the keyboard is not enough.
func (g *Gate) Ruled(ctx context.Context, call Call, answer Answer) (bool, error) {
	if g.client == nil || answer.ruled {
		return answer.ruled, nil
	}
	effects := effectsOf(call)
	for _, a := range answer.escalated {
		preview, err := g.tool(client.Plan{Action: a.raw, Effects: effects}, nil).Preview(ctx, struct{}{})
		if err != nil || len(preview.Decision.Budgets()) > 0 ||
			len(preview.Needs) != 1 || !proto.Equal(preview.Needs[0], &writv1.Need{Quorum: 1}) {
			return true, err
		}
	}
	return false, nil
}
