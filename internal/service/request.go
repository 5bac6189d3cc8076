package service

import (
	"context"
	"time"

	"google.golang.org/grpc/codes"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/service/admit"
	"github.com/writ/writ/internal/service/records"
	"github.com/writ/writ/internal/store"
)

// RequestApproval puts a preview before approvers, and may wait for their answer.
func (s *Service) RequestApproval(
	ctx context.Context, who *identity.Principal, req *writv1.RequestApprovalRequest,
) (*writv1.RequestApprovalResponse, error) {
	latest, err := s.authorize(who, identity.Caller, req.GetPreview().GetMandateId())
	if err != nil {
		return nil, err
	}
	wait := req.GetWait().AsDuration()
	if wait < 0 {
		return nil, fail(codes.InvalidArgument, "wait is negative")
	}
	p, err := s.openPreview(latest, who.Name, req.GetPreview())
	if err != nil {
		return nil, err
	}
	account := s.door.Account(who)
	if wait > 0 { // before the write, so that a refusal opens nothing
		if err := account.Hold(admit.Waiters, 1); err != nil {
			return nil, err
		}
		defer account.Release(admit.Waiters, 1)
	}
	var r *approval.Request
	if err := account.While(admit.Writes, func() (err error) {
		r, err = s.ask(ctx, who, p)
		return err
	}); err != nil {
		return nil, err
	}
	if wait > 0 {
		if r, err = s.await(ctx, r.ID, wait, func() error { return s.stillMayUse(who, p) }); err != nil {
			return nil, err
		}
	}
	request, err := s.records.Present(s.cfg.Store.View(ctx), r)
	return &writv1.RequestApprovalResponse{Request: request}, err
}

func (s *Service) ask(ctx context.Context, who *identity.Principal, p *approval.Preview) (*approval.Request, error) {
	return s.commit(ctx, nil, func(v store.View, now time.Time) (approval.Result, error) {
		if err := s.stillMayUse(who, p); err != nil {
			return approval.Result{}, err
		}
		snap, err := s.snapshot(v, p, now)
		if err == nil && snap.Current(now) == nil {
			snap.LiveRequests, err = v.CountLive(p.Caller, now)
		}
		if err != nil {
			return approval.Result{}, err
		}
		return snap.Ask(records.NewID(), now)
	})
}
