package service

import (
	"context"
	"math"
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
	m, err := s.openPreview(ctx, who, latest, req.GetPreview())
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
	allowed := func() error { return s.stillMayUse(who, m.Preview) }
	live := store.LiveKey(m.Caller, m.CallerID, m.decided)
	w := write{by: who, keys: []store.Key{live}, bytes: m.bytes, opens: true, known: store.Known{}}
	var r *approval.Request
	if err := account.While(admit.Writes, func() (err error) {
		r, err = s.ruleOn(ctx, w, m, allowed, ask)
		return err
	}); err != nil {
		return nil, err
	}
	if wait > 0 {
		clear(w.known) // it may be erased meanwhile
		if r, err = s.await(ctx, r.ID, wait, math.MaxInt, allowed); err != nil {
			return nil, err
		}
	}
	request, err := s.present(ctx, s.cfg.Store.View(ctx).Remembering(w.known), r)
	return &writv1.RequestApprovalResponse{Request: request}, err
}

func ask(v store.View, snap approval.Snapshot, now time.Time) (_ approval.Result, err error) {
	if snap.LiveRequests, err = v.CountLive(snap.Preview.Caller, snap.Preview.CallerID, now); err != nil {
		return approval.Result{}, err
	}
	return snap.Ask(records.NewID(), now)
}
