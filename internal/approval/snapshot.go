package approval

import (
	"cmp"
	"slices"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/writ/writ/internal/budget"
	"github.com/writ/writ/internal/failure"
)

// MaxLiveRequests is how many requests a caller may have open.
const MaxLiveRequests = 1000

// RepeatWithin is for how long a grant makes another request for its operation a repeat.
const RepeatWithin = 24 * time.Hour

// Snapshot is all that the rules know about one preview.
type Snapshot struct {
	Preview *Preview
	// Decision is the mandate's own, with no freeze applied: a rejection still names its clause.
	Decision Decision
	Roster   Roster

	// The rest comes from the store, and must be read in the transaction that writes the result.

	History History
	// Frozen is the scope of a freeze on the caller or the mandate, or empty.
	Frozen string
	// Uses has the total of each of the decision's charges. Only Confirm reads it, and only to grant.
	Uses []budget.Use
	// Earlier is the operation's latest granted request from within RepeatWithin, or nil. It is for opening a request.
	Earlier *Request
	// LiveRequests counts the caller's. Only Ask reads it, and only to open a request.
	LiveRequests int
}

// tokenRefusal applies the refusals that concern the token itself.
func (s Snapshot) tokenRefusal(now time.Time) error {
	switch p := s.Preview; {
	case len(s.History.Spenders(p.Token)) > 0:
		return errAlreadyUsed
	case !p.Token.ForEffects(p.EffectsDigest):
		return ErrEffectsChanged
	case !now.Before(p.Token.Expires()):
		return errTokenExpired
	case p.Unclaimed != nil && s.Frozen != "":
		return s.denial()
	case p.Unclaimed != nil:
		return cmp.Or(s.rejection(now), p.Unclaimed)
	}
	return nil
}

// denial refuses what is frozen, and what the mandate denies or cannot decide.
func (s Snapshot) denial() error {
	if d := s.Decision.UnderFreeze(s.Frozen); !d.Allows() {
		return refuse(ReasonNowDenied, cmp.Or(d.freezeReason, d.Reason))
	}
	return nil
}

// rejection refuses an operation that an approver has rejected.
func (s Snapshot) rejection(now time.Time) error {
	r := s.History.Rejection(s.Preview.Subject, now)
	if r == nil {
		return nil
	}
	return &RejectionError{slices.DeleteFunc(slices.Clone(r.Answers), func(a Answer) bool { return a.Approved })}
}

// Current returns the request that stands for the preview: a rejection of its operation, or else its
// live request, or else nil.
func (s Snapshot) Current(now time.Time) *Request {
	return cmp.Or(s.History.Rejection(s.Preview.Subject, now), s.History.Live(s.Preview.Subject, now))
}

// Ask puts the preview before approvers, unless a request stands for it already. newID is for the
// request that it may open.
func (s Snapshot) Ask(newID string, now time.Time) (Result, error) {
	if err := cmp.Or(s.tokenRefusal(now), s.denial()); err != nil {
		return Result{}, err
	}
	if r := s.Current(now); r != nil {
		return Result{Request: r}, nil
	}
	if s.LiveRequests >= MaxLiveRequests {
		return Result{}, failure.New(codes.ResourceExhausted,
			"%s has %d open requests, which is the limit", s.Preview.Caller, s.LiveRequests)
	}
	return resultOf(s.open(newID, s.Preview.Caller, now)), nil
}

func (s Snapshot) open(id, actor string, now time.Time) Change {
	p := s.Preview
	r := &Request{
		ID: id, Subject: p.Subject, Stage: Open, Created: now, Expires: p.Token.Expires(), Token: p.TokenText,
		Kind: p.Action.Kind.String(), Verb: p.Verb, Terms: s.Decision.Terms(),
		CallerID: p.CallerID, Requester: RequesterOf(p.Action),
	}
	if s.Earlier != nil {
		r.Repeats = s.Earlier.ID
	}
	if clause := s.Decision.Clause; clause != nil {
		r.Clause, r.ClauseNote = clause.ID, clause.Note
	}
	e := newEvent(StepOpen, actor, r, s.Decision, now)
	e.Preview = p
	return Change{Request: r, Events: []Event{e}, Became: Pending}
}

// tally counts answers under today's mandate.
func (s Snapshot) tally(answers []Answer) Tally {
	return s.Decision.Terms().Applied(s.Preview.Action, answers, s.Roster).Tally(answers, s.Roster)
}
