package records

import (
	"time"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/store"
	"github.com/writ/writ/internal/wire"
)

var states = map[approval.State]writv1.State{
	approval.Pending:                   writv1.State_STATE_PENDING,
	approval.Approved:                  writv1.State_STATE_APPROVED,
	approval.Expired:                   writv1.State_STATE_EXPIRED,
	approval.State(approval.Rejected):  writv1.State_STATE_REJECTED,
	approval.State(approval.Withdrawn): writv1.State_STATE_WITHDRAWN,
	approval.State(approval.Granted):   writv1.State_STATE_GRANTED,
	approval.State(approval.Succeeded): writv1.State_STATE_SUCCEEDED,
	approval.State(approval.Failed):    writv1.State_STATE_FAILED,
}

// StateOf gives a stage that is not Open its form on the wire.
func StateOf(stage approval.Stage) writv1.State { return states[approval.State(stage)] }

func (rd *Reader) state(read readContents, r *approval.Request, now time.Time) (writv1.State, approval.Needs, error) {
	if r.Stage == approval.Open && !rd.Owned(r) {
		return writv1.State_STATE_EXPIRED, nil, nil
	}
	roster := rd.Roster(r.MandateID)
	terms, err := rd.termsNow(read, r, now)
	if err == nil && terms.Personal() && len(r.Answers) > 0 { // an approver may have been given another name
		var a *action.Action
		switch a, err = storedAction(read, r); {
		case a.Fault == nil:
			terms = terms.Applied(a, r.Answers, roster)
		case terms.MandateDigest != r.Terms.MandateDigest: // it was erased, so nobody can tell who asked
			terms = approval.Terms{}
		}
	}
	state, needs := r.State(terms, roster, now)
	return states[state], needs, err
}

// InState reports whether a request is in that state. Every request is in the unspecified one.
func (rd *Reader) InState(v store.View, r *approval.Request, want writv1.State, now time.Time) (bool, error) {
	return rd.inState(v.Contents, r, want, now)
}

func (rd *Reader) inState(read readContents, r *approval.Request, want writv1.State, now time.Time) (bool, error) {
	switch {
	case want == writv1.State_STATE_UNSPECIFIED:
		return true, nil
	case r.Live(now) && len(r.Answers) == 0 && rd.Owned(r): // whatever the mandate says
		return want == writv1.State_STATE_PENDING, nil
	}
	state, _, err := rd.state(read, r, now)
	return err == nil && state == want, err
}

// Due is when time alone may next end a request's being pending: it expires, or its mandate comes into force and its
// approvals count.
func (rd *Reader) Due(r *approval.Request, now time.Time) time.Time {
	if p := rd.mandates.Get(r.MandateID); p != nil && p.Valid() {
		if from := p.Mandate().NotValidBefore; from != nil && from.After(now) && from.Before(r.Expires) {
			return *from
		}
	}
	return r.Expires
}

// termsKey names a request under one version of its mandate.
type termsKey struct{ id, mandateDigest string }

// termsNow is what today's mandate demands of a stored request. The action is read and decided only
// after the mandate has changed, and then once. If it was erased, the terms cannot be met.
func (rd *Reader) termsNow(read readContents, r *approval.Request, now time.Time) (approval.Terms, error) {
	p := rd.mandates.Get(r.MandateID)
	if terms, known := r.KnownTerms(p, now); known {
		return terms, nil
	}
	key := termsKey{r.ID, p.Digest()}
	if terms, ok := rd.terms.Get(key); ok {
		return terms, nil
	}
	a, err := storedAction(read, r)
	if err != nil {
		return approval.Terms{}, err
	}
	terms := approval.Judge(p, a, now).Terms()
	rd.terms.Add(key, terms)
	return terms, nil
}

// storedAction has a fault if it was erased.
func storedAction(read readContents, r *approval.Request) (*action.Action, error) {
	contents, err := read([]int64{r.Entry})
	return wire.Asked(r.Caller, contents[r.Entry].ActionJSON, contents[r.Entry].UserJSON), err
}
