package notify

import (
	"context"
	"time"

	"github.com/writ/writ/internal/store"
)

const (
	sweepEvery = time.Minute
	sweepBatch = 500
	// StrayAfter is how overdue a notification must be before a running server gives it up. Until
	// then, a replica that started with a newer file may be about to send it.
	StrayAfter = 2 * maxDelay
)

// sweep gives up notifications for destinations that are not configured, until ctx ends. The first
// pass takes them all, even those postponed, since the file has only now been read.
func (s *Sender) sweep(ctx context.Context) {
	for before := time.Now().Add(maxDelay); ; before = time.Now().Add(-StrayAfter) {
		if err := s.dropStrays(ctx, before); err != nil && ctx.Err() == nil {
			s.Log.Error("the outbox could not be swept", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(sweepEvery):
		}
	}
}

func (s *Sender) dropStrays(ctx context.Context, before time.Time) error {
	var names []string
	for _, d := range s.Destinations {
		names = append(names, d.Name)
	}
	for {
		strays, err := s.Store.View(ctx).StrayNotifications(names, before, sweepBatch)
		if err != nil || len(strays) == 0 {
			return err
		}
		if err := s.Store.Update(context.WithoutCancel(ctx), func(tx *store.Tx) error {
			for _, n := range strays {
				tx.Dequeue(&n)
			}
			return nil
		}); err != nil {
			return err
		}
		for _, n := range strays {
			s.gaveUp(&n, "the destination is no longer configured")
		}
	}
}
