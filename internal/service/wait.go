package service

import (
	"cmp"
	"context"
	"time"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/service/records"
)

// await returns the request once it is no longer pending, it has more answers than those, the time is up
// or the server stops. It fails as soon as allowed does.
// It reads the request only at its start, after a write, and at its end.
func (s *Service) await(
	ctx context.Context, id string, wait time.Duration, answers int, allowed func() error,
) (r *approval.Request, err error) {
	sleeper, leave := s.lookout.join(id)
	defer leave()
	view := s.cfg.Store.View(ctx)
	for end, read := time.Now().Add(wait), true; ; {
		if read {
			if r, err = records.Find(view, id); err != nil {
				return nil, err
			}
		}
		now := s.cfg.Now()
		pending, err := s.records.InState(view, r, writv1.State_STATE_PENDING, now)
		if err := cmp.Or(allowed(), err); err != nil {
			return nil, err
		}
		if !pending || len(r.Answers) > answers || time.Until(end) <= 0 {
			if read {
				return r, nil
			}
			read = true // word of a write may still be on its way
			continue
		}
		due := s.records.Due(r, now)
		s.lookout.nudgeAt(sleeper, due)
		read = false
		select {
		case <-sleeper.written:
			read = true
		case <-sleeper.nudged:
		case <-time.After(min(due.Sub(now), time.Until(end))):
		case <-s.cfg.Stopping:
			return r, allowed()
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
