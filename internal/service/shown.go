package service

import (
	"cmp"
	"crypto/rand"
	"time"

	"google.golang.org/grpc/codes"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/approval/token"
	"github.com/writ/writ/internal/audit"
	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/decide"
	"github.com/writ/writ/internal/receipt"
	"github.com/writ/writ/internal/store"
	"github.com/writ/writ/internal/wire"
)

// shown is a preview that came with a call, whose token we issued for its action. Its effects are
// as they were shown, and may differ from the token's.
type shown struct {
	approval.Subject
	token     token.Token
	tokenText string
	action    *action.Action
	effects   receipt.Effects
}

// authenticatePreview applies the refusals that need no store to a preview that who sent.
func (s *Service) authenticatePreview(who *identity.Principal, caller string, preview *writv1.Preview) (*shown, error) {
	a, err := wire.Action(preview.GetAction(), preview.GetActionJson())
	if err != nil {
		return nil, fail(codes.InvalidArgument, "preview: %v", err)
	}
	if err := needAgent(who, a); err != nil {
		return nil, err
	}
	to := token.Audience{Caller: caller, MandateID: preview.GetMandateId()}
	keys := s.cfg.Keys.Keys().Tokens
	if len(keys) == 0 {
		return nil, errNoSigningKey
	}
	t, ok := token.Open(keys, preview.GetConfirmToken(), to)
	if !ok {
		return nil, errTokenInvalid
	}
	if a.Fault != nil || !t.ForAction(a.Digest) {
		return nil, errActionChanged
	}
	effects := wire.Effects(preview.GetEffects())
	return &shown{
		Subject: approval.Subject{
			Caller: caller, MandateID: to.MandateID,
			ActionDigest: a.Digest, OperationDigest: a.OperationDigest(), EffectsDigest: effects.Digest(),
		},
		token: t, tokenText: preview.GetConfirmToken(), action: a, effects: effects,
	}, nil
}

// standing is what the store holds that bears on a token.
type standing struct {
	approval.History
	// frozen is the refusal if the token's caller or mandate is frozen.
	frozen error
}

// history reads the requests and freezes that bear on the token.
func (p *shown) history(v store.View, now time.Time) (h standing, err error) {
	freezes, err := v.FreezesOn(p.Caller, p.MandateID)
	if err != nil {
		return h, err
	}
	if len(freezes) > 0 {
		h.frozen = refuse(NowDenied, frozenReason(freezes[0].Scope))
	}
	since := p.token.Issued()
	if now.Before(since) { // the replica that issued it has a faster clock
		since = now
	}
	h.History, err = v.History(p.Subject, since)
	return h, err
}

// usable applies the refusals, short of the mandate's own, that keep a token from leading to a grant.
func (p *shown) usable(h standing, now time.Time) error {
	return cmp.Or(p.current(h, now), h.frozen)
}

// current applies the refusals that concern the token itself.
func (p *shown) current(h standing, now time.Time) error {
	switch {
	case len(h.Spenders(p.token)) > 0:
		return errAlreadyUsed
	case !p.token.ForEffects(p.EffectsDigest):
		return errEffectsChanged
	case !now.Before(p.token.Expires()):
		return errTokenExpired
	}
	return nil
}

// ruling is what a mandate says of an action at this moment.
type ruling struct {
	decide.Verdict
	policy *policy.Policy // nil when it is not loaded
}

func (s *Service) rule(mandateID string, a *action.Action, now time.Time) ruling {
	p := s.cfg.Mandates.Get(mandateID)
	return ruling{verdict(p, a, now), p}
}

// allows refuses what the mandate denies or cannot decide.
func (r ruling) allows() error {
	if r.Outcome == decide.Permit || r.Outcome == decide.Escalate {
		return nil
	}
	return refuse(NowDenied, r.Reason)
}

// open records a new request. The caller has seen that none is live.
func (p *shown) open(tx *store.Tx, actor string, by ruling, now time.Time) (*approval.Request, error) {
	r := &approval.Request{
		ID: requestIDPrefix + rand.Text()[:requestIDLength], Subject: p.Subject, Stage: approval.Open,
		Created: now, Expires: p.token.Expires(), Token: p.tokenText,
		Kind: p.action.Kind.String(), Verb: audit.ShortVerb(p.action.Verb), Terms: by.terms(p.action, nil),
	}
	if by.Clause != nil {
		r.Clause, r.ClauseNote = by.Clause.ID, by.Clause.Note
	}
	e := event(audit.Requested, actor, r, by, now)
	e.Content = audit.Content{ActionJSON: string(canonjson.Append(nil, p.action.Document)), Effects: p.effects}
	r.Entry = tx.Log(e)
	return r, tx.Put(r)
}

// event describes something that happened to a request. by may be empty.
func event(what, actor string, r *approval.Request, by ruling, now time.Time) audit.Event {
	e := audit.Event{
		What: what, At: now, Actor: actor, RequestID: r.ID, Subject: r.Subject, Clause: r.Clause, Kind: r.Kind, Verb: r.Verb,
	}
	if by.policy != nil {
		e.MandateDigest, e.Clause = by.policy.Digest(), ""
	}
	if by.Clause != nil {
		e.Clause = by.Clause.ID
	}
	return e
}
