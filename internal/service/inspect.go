package service

import (
	"cmp"
	"context"

	"google.golang.org/protobuf/types/known/timestamppb"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/wire"
)

// Inspect returns what an approver is asked, and stores nothing. For a preview, that is the stored
// request that bears on it, or else a request with no id that holds only what the token vouches for.
func (s *Service) Inspect(ctx context.Context, who *identity.Principal, q question) (*writv1.Request, error) {
	view, now := s.cfg.Store.View(ctx), s.cfg.Now()
	if q.GetPreview() == nil && q.GetRequestId() != "" {
		return s.visible(view, who, q.GetRequestId())
	}
	p, err := s.asked(view, who, q)
	if err != nil {
		return nil, err
	}
	if !p.token.ForEffects(p.EffectsDigest) {
		return nil, errEffectsChanged
	}
	h, err := p.history(view, now)
	if err != nil {
		return nil, err
	}
	if spenders := h.Spenders(p.token); len(spenders) > 0 {
		return s.present(view, spenders[0])
	}
	if r := cmp.Or(h.Rejection(now), h.Live(p.Subject, now)); r != nil {
		return s.present(view, r)
	}
	out := &writv1.Request{
		State: writv1.State_STATE_PENDING, CreatedAt: timestamppb.New(p.token.Issued()),
		Preview: &writv1.Preview{
			MandateId: p.MandateID, Caller: p.Caller, ConfirmToken: p.tokenText, ExpiresAt: timestamppb.New(p.token.Expires()),
			ActionJson: string(canonjson.Append(nil, p.action.Document)), Effects: wire.EffectsProto(p.effects),
		},
	}
	by := s.rule(p.MandateID, p.action, now)
	if now.Before(p.token.Expires()) {
		out.Needs = s.needs(by, p.action)
	} else {
		out.State = writv1.State_STATE_EXPIRED
	}
	if by.Clause != nil {
		out.Clause, out.ClauseNote = by.Clause.ID, by.Clause.Note
	}
	return out, nil
}
