package approval

import (
	"time"

	"github.com/writ/writ/internal/approval/token"
	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/receipt"
)

// Preview is a preview that came back with a call, and whose token was issued for its action. Its
// effects are those that came with it, and may differ from the token's.
type Preview struct {
	Subject
	CallerID string
	// Unclaimed is why the claims that the token was issued for are not known. Nothing is opened, answered or
	// granted while it is set.
	Unclaimed error
	Token     token.Token
	TokenText string
	Action    *action.Action
	Effects   receipt.Effects
	// Verb is as much of the action's verb as may be stored where nothing is erased. OpenPreview leaves it empty.
	Verb string
}

// OpenPreview applies the refusals that need no store.
func OpenPreview(
	keys []token.Key, text string, to token.Audience, a *action.Action, effects receipt.Effects,
) (*Preview, error) {
	t, ok := token.Open(keys, text, to)
	if !ok {
		return nil, ErrTokenInvalid
	}
	if a.Fault != nil || !t.ForAction(a.Digest) {
		return nil, errActionChanged
	}
	a.Caller = to.Caller
	p := &Preview{
		Subject: Subject{
			Caller: to.Caller, MandateID: to.MandateID,
			ActionDigest: a.Digest, OperationDigest: a.OperationDigest(), EffectsDigest: effects.Digest(),
		},
		CallerID: to.CallerID, Token: t, TokenText: text, Action: a, Effects: effects,
	}
	if !t.ForUser("") {
		p.Unclaimed = ErrUnclaimed
	}
	return p, nil
}

// Claim gives the preview its user, and reports false unless the token was issued for exactly those claims.
func (p *Preview) Claim(user *action.User) bool {
	if user == nil || !p.Token.ForUser(user.Digest) {
		return false
	}
	p.Action.User, p.UserDigest, p.Unclaimed = user, user.Digest, nil
	return true
}

// Since is the time from which the history must be read.
func (p *Preview) Since(now time.Time) time.Time {
	if now.Before(p.Token.Issued()) { // the replica that issued it has a faster clock
		return now
	}
	return p.Token.Issued()
}

// ActionJSON is the action as it is stored and shown.
func (p *Preview) ActionJSON() string { return string(canonjson.Append(nil, p.Action.Document)) }
