package service

import (
	"cmp"
	"context"
	"time"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/service/records"
)

// pollEvery is how often a waiter reads without being woken. That is how it sees an expiry, its own
// removal, or a write whose wake-up was lost.
const pollEvery = time.Second

// await returns the request once it is no longer pending, the time is up or the server stops. It
// fails as soon as allowed does.
func (s *Service) await(
	ctx context.Context, id string, wait time.Duration, allowed func() error,
) (*approval.Request, error) {
	changed, cancel := s.cfg.Store.Subscribe(id)
	defer cancel()
	for end := time.Now().Add(wait); ; {
		view := s.cfg.Store.View(ctx)
		r, err := records.Find(view, id)
		if err := cmp.Or(err, allowed()); err != nil {
			return nil, err
		}
		if pending, err := s.records.InState(view, r, writv1.State_STATE_PENDING, s.cfg.Now()); !pending ||
			time.Until(end) <= 0 {
			return r, err
		}
		select {
		case <-changed:
		case <-time.After(min(pollEvery, time.Until(end))):
		case <-s.cfg.Stopping:
			return r, allowed()
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
