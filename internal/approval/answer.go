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
	live := s.History.Live(s.Preview.Subject, now)
	switch {
	case in.RequestID != "" && s.History.Rejection(now) == nil && (live == nil || live.ID != in.RequestID):
		return errTokenExpired
	case in.Approved && in.By.Login != nil && now.Sub(in.By.Login.At) > FreshFor:
		return errSignInAgain
	case in.Approved:
		return s.Decision.Needs().WouldCount(in.By, s.Preview.Action)
	}
	return nil
}

// Answer answers the preview's live request, and opens one with newID if there is none. A rejection
// also ends every other live request for the operation. Repeating an answer changes nothing.
func (s Snapshot) Answer(in Reply, newID string, now time.Time) (Result, error) {
	if err := s.Answerable(in, now); err != nil {
		return Result{}, err
	}
	if r := s.History.Rejection(now); r != nil {
		return Result{Request: r}, nil
	}
	var change Change
	live := s.History.Live(s.Preview.Subject, now)
	switch {
	case live == nil:
		change = s.open(newID, in.By.Name, now)
	case in.Approved && slices.ContainsFunc(live.Answers, func(a Answer) bool { return a.ApproverID == in.By.ID }):
		return Result{Request: live}, nil
	default:
		change = Change{Request: live.Clone()}
	}
	change.add(in, s.Decision, now)
	r := change.Request
	if !in.Approved {
		others := slices.DeleteFunc(slices.Clone(s.History), func(other *Request) bool { return other == live })
		return Result{r, append([]Change{change}, others.rejectLive(in, s.Decision, now)...)}, nil
	}
	r.Terms = s.Decision.Terms().Applied(s.Preview.Action, r.Answers, s.Roster)
	change.Notify = live == nil && !r.Terms.Tally(r.Answers, s.Roster).Needs.Met()
	return resultOf(change), nil
}

// RejectStored rejects a request whose preview cannot be checked, because its text was erased or its
// token's key was revoked. The history is that of its operation.
func RejectStored(r *Request, h History, by Approver, comment string, now time.Time) (Result, error) {
	switch {
	case r.Grant != nil:
		return Result{}, errAlreadyUsed
	case !now.Before(r.Expires):
		return Result{}, errTokenExpired
	}
	h = slices.DeleteFunc(slices.Clone(h), func(other *Request) bool { return other.apart(r.Requester, r.Terms.Private()) })
	result := Result{r, h.rejectLive(Reply{By: by, Comment: comment}, Decision{}, now)}
	if i := slices.IndexFunc(result.Changes, func(c Change) bool { return c.Request.Subject == r.Subject }); i >= 0 {
		result.Request = result.Changes[i].Request
	}
	return result, nil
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
		r.Stage, step = Rejected, StepReject
	}
	e := newEvent(step, in.By.Name, r, d, now)
	e.ActorID, e.Account, e.Text = in.By.ID, in.By.Verified(), in.Comment
	c.Events = append(c.Events, e)
	r.Answers = append(r.Answers, Answer{
		Approver: in.By.Name, ApproverID: in.By.ID, Approved: in.Approved, At: now, Login: in.By.Login,
	})
}
