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

// own finds a request of this caller's. Another's is answered as if there were none.
func (s *Service) own(v store.View, who *identity.Principal, id string) (*approval.Request, error) {
	if _, err := s.current(who, identity.Caller); err != nil {
		return nil, err
	}
	r, err := records.Find(v, id)
	if err == nil && (r.Caller != who.Name || !s.records.Owned(r)) {
		return nil, approval.ErrNoRequest
	}
	return r, err
}

// GetStatus returns a caller's own request, and may wait for a pending one to change.
func (s *Service) GetStatus(
	ctx context.Context, who *identity.Principal, req *writv1.GetStatusRequest,
) (*writv1.GetStatusResponse, error) {
	view, wait := s.cfg.Store.View(ctx), req.GetWait().AsDuration()
	r, err := s.own(view, who, req.GetRequestId())
	if err != nil {
		return nil, err
	}
	allowed := func() error {
		_, err := s.authorize(who, identity.Caller, r.MandateID)
		return err
	}
	switch err := allowed(); {
	case err != nil:
		return nil, err
	case wait < 0:
		return nil, fail(codes.InvalidArgument, "wait is negative")
	}
	latest := r
	if wait > 0 {
		if err := s.door.Account(who).While(admit.Waiters, func() (err error) {
			latest, err = s.await(ctx, r.ID, wait, len(r.Answers), allowed)
			return err
		}); err != nil {
			return nil, err
		}
	}
	request, err := s.present(ctx, view, latest)
	return &writv1.GetStatusResponse{Request: request}, err
}

// Withdraw ends a caller's own request before its grant.
func (s *Service) Withdraw(
	ctx context.Context, who *identity.Principal, req *writv1.WithdrawRequest,
) (*writv1.WithdrawResponse, error) {
	if _, err := s.current(who, identity.Caller); err != nil {
		return nil, err
	}
	w := write{by: who, keys: []store.Key{store.RequestKey(req.GetRequestId())}}
	r, err := s.commit(ctx, w, func(v store.View, now time.Time) (approval.Result, error) {
		r, err := s.own(v, who, req.GetRequestId())
		if err != nil {
			return approval.Result{}, err
		}
		return approval.Withdraw(r, now)
	})
	if err != nil {
		return nil, err
	}
	request, err := s.records.Present(s.cfg.Store.View(ctx), r)
	return &writv1.WithdrawResponse{Request: request}, err
}
