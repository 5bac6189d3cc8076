package approval

import (
	"slices"
	"time"

	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/decide"
)

// NotLoaded is the verdict under a mandate that is not loaded.
var NotLoaded = decide.Verdict{
	Outcome: decide.Error, Code: decide.CodeUnknownMandate, Reason: "The operator has loaded no mandate with that id.",
}

// Decision is what one version of a mandate says of an action at one moment.
type Decision struct {
	decide.Verdict
	// Policy is nil when the mandate is not loaded.
	Policy *policy.Policy
	// at is when it was decided.
	at time.Time
	// freezeReason is set by UnderFreeze.
	freezeReason string
}

// Decide decides an action. The mandate is nil if it is not loaded.
func Decide(p *policy.Policy, a *action.Action, now time.Time) Decision {
	if p == nil {
		return Decision{Verdict: NotLoaded}
	}
	return Decision{Verdict: p.Decide(a, now), Policy: p, at: now}
}

// Stands reports whether Decide would say the same of the action under that mandate at that time. The
// time bears on a decision only through the mandate's first and last moments.
func (d Decision) Stands(p *policy.Policy, now time.Time) bool {
	if p != d.Policy {
		return false
	}
	if p == nil || !p.Valid() {
		return true
	}
	crossed := func(edge *time.Time) bool { return edge != nil && d.at.Before(*edge) != now.Before(*edge) }
	return !crossed(p.Mandate().NotValidBefore) && !crossed(p.Mandate().NotValidAfter)
}

// UnderFreeze is the one way in which a freeze takes effect, for Check and for the two phases. The
// scope says what is frozen, "caller" or "mandate", and is empty if nothing is. The decision becomes a
// denial. An error stays one, since there may be no action or mandate for a receipt to name.
func (d Decision) UnderFreeze(scope string) Decision {
	if scope == "" {
		return d
	}
	d.freezeReason = "The operator has frozen this " + scope + "."
	if d.Outcome != decide.Error {
		d.Verdict = decide.Verdict{Outcome: decide.Deny, Code: "frozen", Reason: d.freezeReason}
	}
	return d
}

// Allows reports whether the action may go before approvers.
func (d Decision) Allows() bool { return d.Outcome == decide.Permit || d.Outcome == decide.Escalate }

// Judge is Decide for an action that goes before approvers, whose verdict has all that a grant would charge.
// It denies what nobody could approve, so that no tool waits in vain.
func Judge(p *policy.Policy, a *action.Action, now time.Time) Decision {
	if p == nil {
		return Decision{Verdict: NotLoaded}
	}
	d := Decision{Verdict: p.DecideGrant(a, now), Policy: p, at: now}
	if a.User == nil && slices.ContainsFunc(d.Terms().Rules, func(r Rule) bool { return r.OnlyRequester }) {
		d.Verdict = decide.Verdict{
			Outcome: decide.Deny, Code: "no_user", Clause: d.Clause,
			Reason: "only the person whom this is for may approve it, and the preview came with no user's token",
		}
	}
	return d
}

// Terms is what the decision demands of an action that nobody has answered.
func (d Decision) Terms() Terms {
	if !d.Allows() {
		return Terms{}
	}
	return Terms{MandateDigest: d.Policy.Digest(), Rules: Rules(d.Approvals)}
}

// Needs is Terms with nobody counted.
func (d Decision) Needs() Needs { return d.Terms().Tally(nil, nil).Needs }
