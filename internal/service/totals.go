package service

import (
	"context"
	"time"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/budget"
	"github.com/writ/writ/internal/service/records"
	"github.com/writ/writ/internal/store"
	"github.com/writ/writ/internal/wire"
	"github.com/writ/writ/internal/wire/reply"
)

// uses reads the totals that a grant would charge, under no lock. With no charges, it leaves the store alone.
func (s *Service) uses(ctx context.Context, mandateID string, charges []budget.Charge, now time.Time) ([]budget.Use, error) {
	if len(charges) == 0 {
		return nil, nil
	}
	v, err := s.cfg.Store.Read(ctx, store.TotalKeys(mandateID, charges, now)...)
	if err != nil {
		return nil, err
	}
	uses, err := v.Uses(mandateID, charges, now)
	each := make([]*budget.Use, len(uses))
	for i := range uses {
		each[i] = &uses[i]
	}
	s.cfg.Store.FindRoom(ctx, mandateID, each, now)
	return uses, err
}

// withTotals adds to an open request the totals that its grant would charge now.
func (s *Service) withTotals(ctx context.Context, r *writv1.Request) (*writv1.Request, error) {
	preview := r.GetPreview()
	p := s.cfg.Mandates.Get(preview.GetMandateId())
	open := r.GetState() == writv1.State_STATE_PENDING || r.GetState() == writv1.State_STATE_APPROVED
	if !open || p == nil || !p.Valid() || len(p.Mandate().Budgets) == 0 {
		return r, nil
	}
	now := s.cfg.Now()
	a := wire.Asked(preview.GetCaller(), preview.GetActionJson(), preview.GetUserJson())
	uses, err := s.uses(ctx, p.ID(), approval.Judge(p, a, now).Charges, now)
	r.Budgets = reply.Budgets(uses)
	return r, err
}

// present is records.Present for one request that someone will look at.
func (s *Service) present(ctx context.Context, v store.View, r *approval.Request) (*writv1.Request, error) {
	request, err := s.records.Present(v, r)
	if err != nil {
		return nil, err
	}
	return s.withContext(ctx, request)
}

// withContext adds what other records say of a request: the outcome of what it repeats, and its totals.
func (s *Service) withContext(ctx context.Context, r *writv1.Request) (*writv1.Request, error) {
	if r.GetRepeats() != "" {
		earlier, err := records.Find(s.cfg.Store.View(ctx), r.GetRepeats())
		if err != nil {
			return nil, err
		}
		r.RepeatsState = records.StateOf(earlier.Stage)
	}
	return s.withTotals(ctx, r)
}
