package approval

import (
	"slices"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/writ/writ/internal/failure"
)

// Withdraw ends a live request for its caller. It leaves one that has ended as it is, so it lifts no rejection.
func Withdraw(r *Request, now time.Time) (Result, error) {
	switch {
	case r.Grant != nil:
		return Result{}, refuse(ReasonAlreadyUsed, "this has been granted, so it is too late to withdraw it")
	case !r.Live(now):
		return Result{Request: r}, nil
	}
	r = r.Clone()
	r.Stage, r.Expires = Withdrawn, slices.MaxFunc([]time.Time{now, r.Created}, time.Time.Compare)
	e := newEvent(StepWithdraw, r.Caller, r, Decision{}, now)
	return resultOf(Change{Request: r, Events: []Event{e}, Became: State(Withdrawn)}), nil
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
	switch {
	case r.Caller != in.Caller:
		return Result{}, ErrNoRequest
	case r.Grant == nil || r.Attempt != in.Attempt:
		return Result{}, failure.New(codes.FailedPrecondition, "that attempt holds no grant for this request")
	}
	return conclude(r, Approver{Name: in.Caller}, in.Succeeded, in.Detail, now)
}

// Settle is Report for an approver who has found out what a tool never said.
func Settle(r *Request, by Approver, succeeded bool, note string, now time.Time) (Result, error) {
	if r.Grant == nil {
		return Result{}, failure.New(codes.FailedPrecondition, "this was never granted, so it has no outcome to settle")
	}
	result, err := conclude(r, by, succeeded, note, now)
	if len(result.Changes) > 0 {
		result.Request.SettledBy = by.Name
	}
	return result, err
}

func conclude(r *Request, by Approver, succeeded bool, text string, now time.Time) (Result, error) {
	stage, step := Failed, StepFail
	if succeeded {
		stage, step = Succeeded, StepSucceed
	}
	switch {
	case r.Stage == stage:
		return Result{Request: r}, nil
	case r.Reported():
		return Result{}, failure.New(codes.FailedPrecondition, "the execution was already reported as %s", r.Stage)
	}
	r = r.Clone()
	r.Stage = stage
	e := newEvent(step, by.Name, r, Decision{}, now)
	e.ActorID, e.Account, e.MandateDigest, e.Text = by.ID, by.Verified(), r.Grant.MandateDigest, text
	return resultOf(Change{Request: r, Events: []Event{e}, Became: State(stage)}), nil
}
