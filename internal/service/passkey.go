package service

import (
	"context"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/identity/signin"
	"github.com/writ/writ/internal/store"
)

// BeginApproval asks one of the approver's passkeys to sign for exactly this request. It refuses what
// could not be approved now, so that nobody is prompted in vain.
func (s *Service) BeginApproval(ctx context.Context, who *identity.Principal, q question) (signin.Ceremony, error) {
	latest, err := s.current(who, identity.Approver)
	if err != nil {
		return signin.Ceremony{}, err
	}
	if err := s.signIn.Ready(); err != nil {
		return signin.Ceremony{}, err
	}
	m, err := s.asked(ctx, who, q, store.Known{})
	if err != nil {
		return signin.Ceremony{}, err
	}
	snap, now, err := s.look(ctx, m)
	if err != nil {
		return signin.Ceremony{}, err
	}
	yes := approval.Reply{By: s.records.Person(latest), Approved: true, RequestID: q.GetRequestId()}
	if err := snap.Answerable(yes, now); err != nil {
		return signin.Ceremony{}, s.explained(ctx, err)
	}
	return s.signIn.BeginApproval(ctx, latest, m.Subject)
}

// FinishApproval records an approval with the assertion that proves it.
func (s *Service) FinishApproval(
	ctx context.Context, who *identity.Principal, req *writv1.ApproveRequest, state string, response []byte,
) (*writv1.Request, error) {
	if _, err := s.current(who, identity.Approver); err != nil {
		return nil, err
	}
	verify, err := s.signIn.FinishApproval(who, state, response)
	if err != nil {
		return nil, err
	}
	return s.answer(ctx, who, req, approval.Reply{Approved: true, Comment: req.GetComment()}, verify)
}
