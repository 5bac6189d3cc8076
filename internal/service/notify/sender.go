package notify

import (
	"context"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/store"
)

const (
	// lease outlasts an attempt and the writes on either side of it.
	lease = 2 * postWithin
	// pollEvery is how a sender sees what another replica queued or left behind.
	pollEvery = time.Second
	// stopWithin is how long an attempt under way has to finish when the server stops.
	stopWithin = 2 * time.Second
)

// Sender empties the outbox. Any number may share a store.
type Sender struct {
	Destinations Destinations
	Store        *store.Store
	Log          *slog.Logger
	// Pending reports whether a request still waits for an answer.
	Pending func(*approval.Request) bool
	// Link is the address of a request's page, or empty.
	Link func(requestID string) string
}

// Run sends until ctx ends. Each destination has a goroutine, so that none waits for another.
func (s *Sender) Run(ctx context.Context) {
	transport := newTransport()
	defer transport.CloseIdleConnections() // also ends dials that outlived their request
	posting, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer abort()
	var workers sync.WaitGroup
	for _, d := range s.Destinations {
		workers.Go(func() { s.serve(ctx, posting, transport, d) })
	}
	s.sweep(ctx)
	defer time.AfterFunc(stopWithin, abort).Stop()
	workers.Wait()
}

func (s *Sender) serve(ctx, posting context.Context, via http.RoundTripper, d *Destination) {
	changed, cancel := s.Store.Subscribe(store.AnyRequest)
	defer cancel()
	for failing := false; ctx.Err() == nil; {
		// Looking is a plain read, so an idle sender never takes the write lock.
		n, err := s.Store.View(ctx).NextNotification(d.Name)
		wait, wake := pollEvery, changed
		switch {
		case n == nil:
		case n.Due.After(time.Now()):
			wait = min(wait, time.Until(n.Due))
		default:
			wait, err = s.attempt(posting, via, d)
			wake = nil // a new request does not cut short the pause that a receiver asked for
		}
		if err != nil {
			wait, wake = max(wait, pollEvery), nil
			if !failing && ctx.Err() == nil {
				s.Log.Error("notifications are held up", "destination", d.Name, "error", err)
			}
		}
		failing = err != nil
		select {
		case <-ctx.Done():
		case <-wake:
		case <-time.After(wait):
		}
	}
}

// attempt sends the destination's next notification, and returns how long to pause before another.
// A failed delivery is not an error.
func (s *Sender) attempt(ctx context.Context, via http.RoundTripper, d *Destination) (time.Duration, error) {
	// These writes finish even as the server stops, or the next start would wait for the lease.
	writing := context.WithoutCancel(ctx)
	n, r, err := s.claim(writing, d)
	if err != nil || n == nil {
		return 0, err
	}
	dequeue := func(tx *store.Tx) error { tx.Dequeue(n); return nil }
	switch {
	case r == nil || !s.Pending(r):
		s.gaveUp(n, "the request is no longer pending")
		return 0, s.Store.Update(writing, dequeue)
	case !d.covers(r.MandateID):
		s.gaveUp(n, "the destination no longer covers the mandate")
		return 0, s.Store.Update(writing, dequeue)
	}
	body, err := d.body(r, s.Link(r.ID))
	if err != nil {
		return 0, err
	}
	pause, failure := d.post(ctx, via, n.ID, body)
	if failure == nil {
		s.about(n).Info("notification delivered")
		return 0, s.Store.Update(writing, dequeue)
	}
	delay := max(pause, backOff(n.Attempts))
	s.about(n).Warn("notification failed", "cause", failure.Error(), "retry_in", delay.Round(time.Millisecond).String())
	return pause, s.Store.Update(writing, func(tx *store.Tx) error { tx.Postpone(n, time.Now().Add(delay)); return nil })
}

// claim leases the destination's next notification, if one is still due once other writers are kept out.
func (s *Sender) claim(ctx context.Context, d *Destination) (*store.Notification, *approval.Request, error) {
	var claimed *store.Notification
	var r *approval.Request
	if err := s.Store.Update(ctx, func(tx *store.Tx) error {
		next, err := tx.NextNotification(d.Name)
		if next == nil || next.Due.After(time.Now()) {
			return err
		}
		tx.Lease(next, time.Now().Add(lease))
		claimed = next
		r, err = tx.Request(next.RequestID)
		return err
	}); err != nil {
		return nil, nil, err
	}
	return claimed, r, nil
}

func (s *Sender) about(n *store.Notification) *slog.Logger {
	return s.Log.With("destination", n.Destination, "request", n.RequestID, "attempt", n.Attempts)
}

func (s *Sender) gaveUp(n *store.Notification, cause string) {
	s.Log.Warn("notification given up", "destination", n.Destination, "request", n.RequestID, "cause", cause)
}
