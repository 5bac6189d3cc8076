package service

import (
	"context"

	"google.golang.org/grpc/codes"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/identity/passkey"
	"github.com/writ/writ/internal/store"
)

var errNoPasskey = fail(codes.FailedPrecondition, "you have no passkey for this address: ask the operator for an invitation")

// BeginApproval asks one of the approver's passkeys to sign for exactly this request. It refuses what
// could not be approved now, so that nobody is prompted in vain.
func (s *Service) BeginApproval(ctx context.Context, who *identity.Principal, q question) (Ceremony, error) {
	who, err := s.again(who, identity.Approver)
	if err != nil {
		return Ceremony{}, err
	}
	party, err := s.party()
	if err != nil {
		return Ceremony{}, err
	}
	view := s.cfg.Store.View(ctx)
	p, err := s.asked(view, who, q)
	if err != nil {
		return Ceremony{}, err
	}
	if _, _, err := s.answerable(view, who, p, q.GetRequestId(), true, s.cfg.Now()); err != nil {
		return Ceremony{}, err
	}
	allowed, err := view.Credentials(holder(who), party.ID())
	if err != nil {
		return Ceremony{}, err
	}
	if len(allowed) == 0 {
		return Ceremony{}, errNoPasskey
	}
	t := s.newTicket(toApprove, who.ID)
	options, err := party.RequestOptions(allowed, passkey.ApprovalChallenge(t.nonce, p.Subject))
	return Ceremony{options, s.seal(t)}, err
}

// FinishApproval records an approval with the assertion that proves it.
func (s *Service) FinishApproval(ctx context.Context, who *identity.Principal, req *writv1.ApproveRequest, state string, response []byte) (*writv1.Request, error) {
	who, err := s.again(who, identity.Approver)
	if err != nil {
		return nil, err
	}
	t, err := s.unseal(state, toApprove, who.ID)
	if err != nil {
		return nil, err
	}
	return s.answer(ctx, req, reply{who: who, approved: true, comment: req.GetComment()}, func(v store.View, p *shown) (*proof, error) {
		proved, err := s.prove(v, t, passkey.ApprovalChallenge(t.nonce, p.Subject), response)
		if err == nil && holder(proved.by) != holder(who) {
			return nil, errUnknownPasskey
		}
		return proved, err
	})
}
