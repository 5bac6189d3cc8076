package service

import (
	"cmp"
	"context"

	"google.golang.org/protobuf/types/known/timestamppb"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/service/records"
	"github.com/writ/writ/internal/store"
	"github.com/writ/writ/internal/wire"
)

// Inspect returns what an approver is asked, and stores nothing. For a preview, that is its stored
// request, or else a request with no id that holds only what the token vouches for. If the same operation
// has been rejected in other words, that one is rejected too, and has the other's answers.
func (s *Service) Inspect(ctx context.Context, who *identity.Principal, q question) (*writv1.Request, error) {
	view := s.cfg.Store.View(ctx)
	if q.GetPreview() == nil && q.GetRequestId() != "" {
		return s.visible(ctx, who, q.GetRequestId())
	}
	p, err := s.asked(ctx, who, q, store.Known{})
	if err != nil {
		return nil, err
	}
	if !p.Token.ForEffects(p.EffectsDigest) {
		return nil, approval.ErrEffectsChanged
	}
	snap, now, err := s.look(ctx, p)
	if err != nil {
		return nil, err
	}
	if spenders := snap.History.Spenders(p.Token); len(spenders) > 0 {
		return s.records.Present(view, spenders[0])
	}
	current := cmp.Or(snap.Current(now), snap.Withdrawal(now))
	if current != nil && current.Subject == p.Subject {
		return s.present(ctx, view, current)
	}
	out := &writv1.Request{
		State: writv1.State_STATE_PENDING, CreatedAt: timestamppb.New(p.Token.Issued()),
		Preview: &writv1.Preview{
			MandateId: p.MandateID, Caller: p.Caller, ConfirmToken: p.TokenText,
			ExpiresAt:  timestamppb.New(p.Token.Expires()),
			ActionJson: p.ActionJSON(), Effects: wire.EffectsProto(p.Effects), UserJson: p.Action.User.JSON(),
		},
	}
	switch {
	case current != nil:
		comments, err := view.Contents(approval.Commented(current.Answers))
		if err != nil {
			return nil, err
		}
		out.State, out.Answers = writv1.State_STATE_REJECTED, records.Answers(current.Answers, comments)
	case now.Before(p.Token.Expires()):
		out.Needs = records.Needs(snap.Decision.Needs())
	default:
		out.State = writv1.State_STATE_EXPIRED
	}
	if clause := snap.Decision.Clause; clause != nil {
		out.Clause, out.ClauseNote = clause.ID, clause.Note
	}
	earlier, err := view.Granted(p.Subject, p.repeatsSince())
	if err != nil {
		return nil, err
	}
	if earlier != nil {
		out.Repeats = earlier.ID
	}
	return s.withContext(ctx, out)
}
