package approval

import (
	"cmp"
	"slices"
	"time"

	"github.com/writ/writ/internal/approval/token"
)

// History is the recent requests of one caller for one operation under one mandate.
type History []*Request

// Bearing leaves out the requests that have nothing to do with a preview: the open ones that are not its
// caller's own but a namesake's, and where either is private, those of another user.
func (h History) Bearing(p *Preview, private bool, own func(*Request) bool) History {
	requester := RequesterOf(p.Action)
	return slices.DeleteFunc(slices.Clone(h), func(r *Request) bool {
		return r.Stage == Open && !own(r) || r.Grant == nil && r.apart(requester, private)
	})
}

func (r *Request) apart(other Requester, private bool) bool {
	return (private || r.Terms.Private()) && r.Requester.Account != other.Account
}

// Claimant returns the latest request that has the claims for which the preview's token was issued, or nil.
func (h History) Claimant(p *Preview) (latest *Request) {
	for _, r := range h {
		if r.ActionDigest == p.ActionDigest && p.Token.ForUser(r.UserDigest) && (latest == nil || r.Entry > latest.Entry) {
			latest = r
		}
	}
	return latest
}

// Live returns the request for s that can still be answered and granted, or nil.
func (h History) Live(s Subject, now time.Time) *Request {
	for _, r := range h {
		if r.Subject == s && r.Live(now) {
			return r
		}
	}
	return nil
}

// Rejection returns a rejected request that covers the subject's operation now, or nil. It prefers one for
// that very subject.
func (h History) Rejection(s Subject, now time.Time) (found *Request) {
	for _, r := range h {
		if r.Stage == Rejected && now.Before(r.Expires) && (found == nil || found.Subject != s) {
			found = r
		}
	}
	return found
}

// Ended returns the latest request for the preview that ended with no grant after its token was issued, or nil.
func (h History) Ended(p *Preview, now time.Time) (latest *Request) {
	for _, r := range h {
		over := r.Stage == Withdrawn || r.Grant == nil && !now.Before(r.Expires)
		if r.Subject == p.Subject && over && !p.Token.Issued().After(r.Expires) && (latest == nil || r.Entry > latest.Entry) {
			latest = r
		}
	}
	return latest
}

// Spenders returns the requests whose grants spent t. It goes by the effects that t was issued for,
// not by those shown with it: once the action has happened its effects differ, and a replay must
// still be known as one.
func (h History) Spenders(t token.Token) History {
	var spenders History
	for _, r := range h {
		if r.Grant != nil && !t.Issued().After(r.SpentThrough) && t.ForAction(r.ActionDigest) &&
			t.ForEffects(r.EffectsDigest) && t.ForUser(r.UserDigest) {
			spenders = append(spenders, r)
		}
	}
	return spenders
}

// Meant returns the request that a Confirm of the preview was aimed at, or nil: the one that spent its token,
// or else the latest for what the token was issued for, or else a rejection of the operation.
func (h History) Meant(p *Preview, now time.Time) (latest *Request) {
	t := p.Token
	if spenders := h.Spenders(t); len(spenders) > 0 {
		return spenders[0]
	}
	for _, r := range h {
		if r.Grant == nil && t.ForAction(r.ActionDigest) && t.ForEffects(r.EffectsDigest) && t.ForUser(r.UserDigest) &&
			(latest == nil || r.Entry > latest.Entry) {
			latest = r
		}
	}
	return cmp.Or(latest, h.Rejection(p.Subject, now))
}

// Retried returns the request whose grant this attempt may be given again, or nil.
func (h History) Retried(s Subject, attempt string, now time.Time) *Request {
	for _, r := range h {
		if r.Subject == s && r.Stage == Granted && !r.Released && r.Attempt == attempt && !r.Grant.Lapsed(now) {
			return r
		}
	}
	return nil
}
