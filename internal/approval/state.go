package approval

import (
	"time"

	"github.com/writ/writ/internal/policy"
)

// State is how a request stands at one moment. A request that is not open is in the state named as its stage.
type State string

// The states of an open request.
const (
	Pending  State = "pending"
	Approved State = "approved"
	Expired  State = "expired"
)

// State is Approved only while Confirm would find enough approvals. The terms must be today's. Only a
// live request has needs.
func (r *Request) State(terms Terms, roster Roster, now time.Time) (State, Needs) {
	switch {
	case r.Stage != Open:
		return State(r.Stage), nil
	case !r.Live(now):
		return Expired, nil
	}
	needs := terms.Tally(r.Answers, roster).Needs
	if needs.Met() {
		return Approved, needs
	}
	return Pending, needs
}

// KnownTerms gives today's terms if that does not take deciding the action again: the stored ones if
// the mandate is unchanged, and none if the request is not live or the mandate is not in force.
func (r *Request) KnownTerms(p *policy.Policy, now time.Time) (terms Terms, known bool) {
	if !r.Live(now) || p == nil || !p.Valid() {
		return Terms{}, true
	}
	from, until := p.Mandate().NotValidBefore, p.Mandate().NotValidAfter
	if from != nil && now.Before(*from) || until != nil && !now.Before(*until) {
		return Terms{}, true
	}
	if r.Terms.MandateDigest == p.Digest() {
		return r.Terms, true
	}
	return Terms{}, false
}
