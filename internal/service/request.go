package service

import (
	"context"
	"regexp"
	"time"

	"google.golang.org/grpc/codes"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/service/admit"
	"github.com/writ/writ/internal/store"
)

const (
	requestIDPrefix = "req_"
	requestIDLength = 20
	maxLiveRequests = 1000
	// pollEvery is how often a waiter reads without being woken. That is how it sees an expiry, or a
	// write whose wake-up was lost.
	pollEvery = time.Second
)

var requestIDPattern = regexp.MustCompile(`^req_[A-Z2-7]{20}$`)

// RequestApproval puts a preview before approvers, and may wait for their answer.
func (s *Service) RequestApproval(ctx context.Context, who *identity.Principal, req *writv1.RequestApprovalRequest) (*writv1.RequestApprovalResponse, error) {
	if err := needMandate(who, identity.Caller, req.GetPreview().GetMandateId()); err != nil {
		return nil, err
	}
	wait := req.GetWait().AsDuration()
	if wait < 0 {
		return nil, fail(codes.InvalidArgument, "wait is negative")
	}
	p, err := s.authenticatePreview(who, who.Name, req.GetPreview())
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
	if err := account.While(admit.Writes, func() error {
		return s.cfg.Store.Update(ctx, func(tx *store.Tx) (err error) {
			r, err = s.findOrOpen(tx, p)
			return err
		})
	}); err != nil {
		return nil, err
	}
	if wait > 0 {
		if r, err = s.await(ctx, r.ID, wait); err != nil {
			return nil, err
		}
	}
	request, err := s.present(s.cfg.Store.View(ctx), r)
	return &writv1.RequestApprovalResponse{Request: request}, err
}

func (s *Service) findOrOpen(tx *store.Tx, p *shown) (*approval.Request, error) {
	now := s.cfg.Now()
	h, err := p.history(tx.View, now)
	if err != nil {
		return nil, err
	}
	if err := p.usable(h, now); err != nil {
		return nil, err
	}
	by := s.rule(p.MandateID, p.action, now)
	if err := by.allows(); err != nil {
		return nil, err
	}
	if r := h.Rejection(now); r != nil {
		return r, nil
	}
	if r := h.Live(p.Subject, now); r != nil {
		return r, nil
	}
	live, err := tx.CountLive(p.Caller, now)
	if err != nil {
		return nil, err
	}
	if live >= maxLiveRequests {
		return nil, fail(codes.ResourceExhausted, "%s has %d open requests, which is the limit", p.Caller, live)
	}
	r, err := p.open(tx, p.Caller, by, now)
	if err != nil {
		return nil, err
	}
	s.queueNotifications(tx, r, now)
	return r, nil
}

// await returns the request once it is no longer pending, the time is up or the server stops.
func (s *Service) await(ctx context.Context, id string, wait time.Duration) (*approval.Request, error) {
	changed, cancel := s.cfg.Store.Subscribe(id)
	defer cancel()
	for end := time.Now().Add(wait); ; {
		view := s.cfg.Store.View(ctx)
		r, err := find(view, id)
		if err != nil {
			return nil, err
		}
		if pending, err := s.inState(view, r, writv1.State_STATE_PENDING, s.cfg.Now()); !pending || time.Until(end) <= 0 {
			return r, err
		}
		select {
		case <-changed:
		case <-time.After(min(pollEvery, time.Until(end))):
		case <-s.cfg.Stopping:
			return r, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func find(v store.View, id string) (*approval.Request, error) {
	if !requestIDPattern.MatchString(id) {
		return nil, errNoRequest
	}
	r, err := v.Request(id)
	if r == nil && err == nil {
		return nil, errNoRequest
	}
	return r, err
}
