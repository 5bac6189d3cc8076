package approval

import (
	"cmp"
	"slices"
	"time"
)

// Reply is an approver's yes or no, before it is recorded.
type Reply struct {
	By       Approver
	Approved bool
	Comment  string
	// RequestID is set if the approver named a request. No other may then be answered in its place.
	RequestID string
}

// Answerable applies the refusals of an answer. Neither a freeze nor the mandate stops a rejection:
// saying no must always work.
func (s Snapshot) Answerable(in Reply, now time.Time) error {
	if err := s.tokenRefusal(now); err != nil {
		return err
	}
	if in.Approved {
		if err := cmp.Or(s.denial(), s.rejection(now)); err != nil {
			return err
		}
	}
	live := s.answerable(now)
	switch {
	case in.Approved && live == nil && s.Withdrawal(now) != nil:
		return errWithdrawn
	case in.RequestID != "" && (live == nil || live.ID != in.RequestID):
		return errTokenExpired
	case in.Approved && in.By.Login != nil && now.Sub(in.By.Login.At) > FreshFor:
		return errSignInAgain
	case in.Approved:
		return s.Decision.Needs().WouldCount(in.By, s.Preview.Action)
	}
	return nil
}

// answerable returns the preview's own request if that is live, or rejected for now, and otherwise nil.
func (s Snapshot) answerable(now time.Time) *Request {
	if r := s.History.Rejection(s.Preview.Subject, now); r != nil && r.Subject == s.Preview.Subject {
		return r
	}
	return s.History.Live(s.Preview.Subject, now)
}

// Withdrawal returns the request for this preview that its caller has withdrawn, or nil.
func (s Snapshot) Withdrawal(now time.Time) *Request {
	if r := s.History.Ended(s.Preview, now); r != nil && r.Stage == Withdrawn {
		return r
	}
	return nil
}

// Answer answers the preview's live request, and opens one with newID if there is none. A rejection
// also ends every other live request for the operation, and lasts at least as long as the preview
// that was rejected. Repeating an answer changes nothing.
func (s Snapshot) Answer(in Reply, newID string, now time.Time) (Result, error) {
	if err := s.Answerable(in, now); err != nil {
		return Result{}, err
	}
	var change Change
	live, until := s.answerable(now), s.Preview.Token.Expires()
	switch {
	case live == nil:
		change = s.open(newID, in.By.Name, now)
	case live.answered(in) && (in.Approved || !until.After(live.Expires)):
		return Result{Request: live}, nil
	default:
		change = Change{Request: live.Clone()}
	}
	change.add(in, s.Decision, now)
	r := change.Request
	if !in.Approved {
		r.Expires = slices.MaxFunc([]time.Time{r.Expires, until}, time.Time.Compare)
		others := slices.DeleteFunc(slices.Clone(s.History), func(other *Request) bool { return other == live })
		return Result{r, append([]Change{change}, others.rejectLive(in, s.Decision, now)...)}, nil
	}
	r.Terms = s.Decision.Terms().Applied(s.Preview.Action, r.Answers, s.Roster)
	if r.Terms.Tally(r.Answers, s.Roster).Needs.Met() && (live == nil || !s.tally(live.Answers).Needs.Met()) {
		change.Became = Approved
	}
	return resultOf(change), nil
}

// RejectStored rejects a request whose preview cannot be checked, because its text was erased or its
// token's key was revoked. The history is that of its operation.
func RejectStored(r *Request, h History, by Approver, comment string, now time.Time) (Result, error) {
	switch {
	case r.Grant != nil:
		return Result{}, errAlreadyUsed
	case r.Stage == Withdrawn:
		return Result{}, errWithdrawn
	case !now.Before(r.Expires):
		return Result{}, errTokenExpired
	}
	in, result := Reply{By: by, Comment: comment}, Result{Request: r}
	if !r.answered(in) {
		change := Change{Request: r.Clone()}
		change.add(in, Decision{}, now)
		result = resultOf(change)
	}
	others := slices.DeleteFunc(slices.Clone(h), func(other *Request) bool {
		return other.ID == r.ID || other.apart(r.Requester, r.Terms.Private())
	})
	result.Changes = append(result.Changes, others.rejectLive(in, Decision{}, now)...)
	return result, nil
}

// answered reports whether that approver has given that answer before.
func (r *Request) answered(in Reply) bool {
	return slices.ContainsFunc(r.Answers, func(a Answer) bool { return a.ApproverID == in.By.ID && a.Approved == in.Approved })
}

// rejectLive keeps an approval of the same operation, asked in other words, from outlasting a rejection.
func (h History) rejectLive(in Reply, d Decision, now time.Time) []Change {
	var changes []Change
	for _, r := range h {
		if r.Live(now) {
			change := Change{Request: r.Clone()}
			change.add(in, d, now)
			changes = append(changes, change)
		}
	}
	return changes
}

func (c *Change) add(in Reply, d Decision, now time.Time) {
	r, step := c.Request, StepApprove
	if !in.Approved {
		if r.Stage != Rejected {
			c.Became = State(Rejected)
		}
		r.Stage, step = Rejected, StepReject
	}
	e := newEvent(step, in.By.Name, r, d, now)
	e.ActorID, e.Account, e.Text = in.By.ID, in.By.Verified(), in.Comment
	c.Events = append(c.Events, e)
	r.Answers = append(r.Answers, Answer{
		Approver: in.By.Name, ApproverID: in.By.ID, Approved: in.Approved, At: now, Login: in.By.Login,
		Silent: in.Comment == "",
	})
}
