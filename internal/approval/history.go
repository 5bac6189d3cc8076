package approval

import (
	"time"

	"github.com/writ/writ/internal/approval/token"
)

// History is the recent requests of one caller for one operation under one mandate.
type History []*Request

// Live returns the request for s that can still be answered and granted, or nil.
func (h History) Live(s Subject, now time.Time) *Request {
	for _, r := range h {
		if r.Subject == s && r.Live(now) {
			return r
		}
	}
	return nil
}

// Rejection returns the rejected request that covers the operation now, or nil.
func (h History) Rejection(now time.Time) *Request {
	for _, r := range h {
		if r.Stage == Rejected && now.Before(r.Expires) {
			return r
		}
	}
	return nil
}

// Spenders returns the requests whose grants spent t. It goes by the effects that t was issued for,
// not by those shown with it: once the action has happened its effects differ, and a replay must
// still be known as one.
func (h History) Spenders(t token.Token) History {
	var spenders History
	for _, r := range h {
		if r.Grant != nil && !t.Issued().After(r.SpentThrough) && t.ForAction(r.ActionDigest) &&
			t.ForEffects(r.EffectsDigest) {
			spenders = append(spenders, r)
		}
	}
	return spenders
}

// Retried returns the request whose grant this attempt may be given again, or nil.
func (h History) Retried(s Subject, attempt string, now time.Time) *Request {
	for _, r := range h {
		if r.Subject == s && r.Stage == Granted && r.Attempt == attempt && !r.Grant.Lapsed(now) {
			return r
		}
	}
	return nil
}
