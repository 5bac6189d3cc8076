package service

import (
	"context"

	"google.golang.org/grpc/codes"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/audit"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/service/records"
	"github.com/writ/writ/internal/store"
)

var errNoCharge = fail(codes.NotFound, "this caller has no charge with that id, or it has left its budgets' windows")

// Release gives a charge back to its totals. Only the caller that made it may, and only once does it free anything.
func (s *Service) Release(
	ctx context.Context, who *identity.Principal, req *writv1.ReleaseRequest,
) (*writv1.ReleaseResponse, error) {
	if _, err := s.current(who, identity.Caller); err != nil {
		return nil, err
	}
	if req.GetChargeId() == "" {
		return nil, fail(codes.InvalidArgument, "charge_id is required")
	}
	c, err := s.cfg.Store.View(ctx).Charge(req.GetChargeId())
	if err != nil {
		return nil, err
	}
	if c == nil || c.Caller != who.Name || c.CallerID != who.ID {
		return nil, errNoCharge
	}
	w := store.Write{Party: who.Name, Keys: append(store.ReleaseKeys(c, s.cfg.Now()), store.RequestKey(c.RequestID))}
	return &writv1.ReleaseResponse{}, s.cfg.Store.Apply(ctx, w, func(tx *store.Tx) error {
		if _, err := s.current(who, identity.Caller); err != nil {
			return err
		}
		if latest, err := tx.Charge(c.ID); err != nil || latest == nil || latest.Released {
			return err
		}
		now := s.cfg.Now()
		tx.Log(audit.Event{
			What: audit.Released, At: now, Actor: c.Caller, RequestID: c.RequestID, ChargeID: c.ID,
			Subject: approval.Subject{Caller: c.Caller, MandateID: c.MandateID, ActionDigest: c.ActionDigest},
		})
		if c.RequestID != "" {
			if err := releaseGrant(tx, c.RequestID); err != nil {
				return err
			}
		}
		return tx.Release(c.ID, now)
	})
}

func releaseGrant(tx *store.Tx, requestID string) error {
	r, err := records.Find(tx.View, requestID)
	if err == nil {
		r, err = approval.Release(r)
	}
	if err != nil {
		return err
	}
	return tx.Put(r)
}
