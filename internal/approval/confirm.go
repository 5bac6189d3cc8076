package approval

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/writ/writ/internal/budget"
	"github.com/writ/writ/internal/failure"
	"github.com/writ/writ/internal/receipt"
)

// Confirm grants an approved action once. A new grant comes with a change, and has yet to be signed.
// The attempt that got a grant is given it again, with no change, while its key is still published.
func (s Snapshot) Confirm(attempt string, published func(kid string) bool, now time.Time) (Result, error) {
	p, d := s.Preview, s.Decision
	if r := s.History.Spenders(p.Token).Retried(p.Subject, attempt, now); r != nil && published(r.Grant.Kid) {
		if err := s.denial(); err != nil {
			return Result{}, err
		}
		return Result{Request: r}, nil
	}
	if err := cmp.Or(s.tokenRefusal(now), s.denial(), s.rejection(now)); err != nil {
		return Result{}, err
	}
	live := s.History.Live(p.Subject, now)
	if live == nil {
		return Result{}, d.Needs().pending()
	}
	tally := d.Terms().Applied(p.Action, live.Answers, s.Roster).Tally(live.Answers, s.Roster)
	if !tally.Needs.Met() {
		return Result{}, tally.Needs.pending()
	}
	if len(s.Uses) != len(d.Charges) {
		return Result{}, errors.New("a grant's totals were not read")
	}
	if u := budget.Refusal(s.Uses, true); u != nil {
		return Result{}, &OverBudgetError{live.MandateID, *u}
	}

	r := live.Clone()
	r.Stage, r.Attempt, r.CallerID = Granted, attempt, p.CallerID
	// The token that came with the call is spent even if its replica's clock ran ahead of this one.
	r.SpentThrough = slices.MaxFunc([]time.Time{now, r.Created, p.Token.Issued()}, time.Time.Compare)
	r.Grant = &receipt.Grant{
		RequestID: r.ID, Caller: r.Caller, ActionDigest: r.ActionDigest, EffectsDigest: r.EffectsDigest,
		MandateDigest: d.Policy.Digest(), MandateRef: r.MandateID, Approvers: tally.Counted,
	}
	r.Grant.IssuedAt, r.Grant.NotAfter = receipt.Window(now, receipt.GrantLife, d.Policy.Mandate().NotValidAfter)
	e := newEvent(StepGrant, r.Caller, r, d, now)
	e.Approvers = tally.Counted
	return resultOf(Change{Request: r, Events: []Event{e}, Uses: s.Uses}), nil
}

// Release returns a granted request as it is once its charge has been given back. The grant is then spent.
func Release(r *Request) (*Request, error) {
	if r.Stage == Succeeded {
		return nil, refuse(ReasonAlreadyUsed, "this was reported as a success, so its charge stands")
	}
	r = r.Clone()
	r.Released = true
	return r, nil
}

// Execution is a tool's account of what it did with a grant.
type Execution struct {
	Caller, Attempt string
	Succeeded       bool
	Detail          string
}

// Report records how a granted execution went, however late it comes. Repeating it changes nothing.
func Report(r *Request, in Execution, now time.Time) (Result, error) {
	stage, step := Failed, StepFail
	if in.Succeeded {
		stage, step = Succeeded, StepSucceed
	}
	switch {
	case r.Caller != in.Caller:
		return Result{}, ErrNoRequest
	case r.Grant == nil || r.Attempt != in.Attempt:
		return Result{}, failure.New(codes.FailedPrecondition, "that attempt holds no grant for this request")
	case r.Stage == stage:
		return Result{Request: r}, nil
	case r.Reported():
		return Result{}, failure.New(codes.FailedPrecondition, "the execution was already reported as %s", r.Stage)
	}
	r = r.Clone()
	r.Stage = stage
	e := newEvent(step, in.Caller, r, Decision{}, now)
	e.MandateDigest, e.Text = r.Grant.MandateDigest, in.Detail
	return resultOf(Change{Request: r, Events: []Event{e}}), nil
}
