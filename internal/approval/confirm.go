package approval

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/writ/writ/internal/budget"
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
		if s.History.Ended(p, now) != nil { // it is in no inbox, so waiting would be for nothing
			return Result{}, errEnded
		}
		return Result{}, d.Needs().pending()
	}
	tally := s.tally(live.Answers)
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
	result := resultOf(Change{Request: r, Events: []Event{e}, Uses: s.Uses, Became: State(Granted)})
	for _, other := range s.History { // the same operation, asked in other words, has become a repeat
		if other != live && other.Live(now) {
			other = other.Clone()
			other.Repeats, result.Changes = r.ID, append(result.Changes, Change{Request: other})
		}
	}
	return result, nil
}
