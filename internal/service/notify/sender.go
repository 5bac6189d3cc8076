package notify

import (
	"context"
	"errors"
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
	// slackEvery is the rate that Slack allows an incoming webhook.
	slackEvery = time.Second
	// An event is tried for retryFor, and minAttempts times even if no server ran for that long.
	retryFor    = 72 * time.Hour
	minAttempts = 20
)

// The results that are counted.
const (
	delivered = "delivered"
	failed    = "failed"
	givenUp   = "given_up"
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
	// Count adds to the metric of deliveries.
	Count func(destination, event, result string, n int)
}

// Run sends until ctx ends. Each destination has a goroutine, so that none waits for another.
func (s *Sender) Run(ctx context.Context) {
	transport := newTransport()
	defer transport.CloseIdleConnections() // also ends dials that outlived their request
	posting, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer abort()
	var workers sync.WaitGroup
	for _, d := range s.Destinations {
		for _, event := range d.events() {
			for _, result := range []string{delivered, failed, givenUp} {
				s.Count(d.Name, event, result, 0) // an alert on a rise would miss a series that begins at 1
			}
		}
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
	if cause := s.needless(d, n, r); cause != "" {
		s.gaveUp(n, cause)
		return 0, s.release(writing, d, n, 0, 0)
	}
	pause, failure := s.send(ctx, via, d, n, r)
	if d.slack {
		pause = max(pause, slackEvery)
	}
	var retry time.Duration
	switch {
	case failure == nil:
		s.note(n, delivered).Info("notification delivered", "attempt", n.Attempts)
	case n.Attempts >= minAttempts && time.Since(happened(n, r)) > retryFor && !d.onlyAsks():
		s.gaveUp(n, "it has failed for three days: "+failure.Error())
	default:
		retry = max(pause, backOff(n.Attempts))
		s.note(n, failed).Warn("notification failed",
			"attempt", n.Attempts, "cause", failure.Error(), "retry_in", retry.Round(time.Millisecond).String())
	}
	return pause, s.release(writing, d, n, pause, retry)
}

// onlyAsks reports whether a destination is just for calling approvers, and so has no use for an answered request.
func (d *Destination) onlyAsks() bool { return len(d.events()) == 1 && d.lists(requested) }

// needless says why a notification is not to be sent after all, or is empty.
func (s *Sender) needless(d *Destination, n *store.Notification, r *approval.Request) string {
	switch {
	case r == nil:
		return "the request is missing from the store"
	case !d.covers(r.MandateID):
		return "the destination no longer covers the mandate"
	case !d.hears(r):
		return "the request has become private"
	case !d.lists(n.Event):
		return "the destination no longer lists the event"
	case d.onlyAsks() && !s.Pending(r):
		return "the request is no longer pending"
	case n.Event == expired && r.Stage != approval.Open: // on a replica whose clock or files were behind
		return "the request has ended in another way"
	}
	return ""
}

// send's error is safe to log.
func (s *Sender) send(
	ctx context.Context, via http.RoundTripper, d *Destination, n *store.Notification, r *approval.Request,
) (time.Duration, error) {
	contents, err := s.Store.View(ctx).Contents([]int64{r.Entry})
	if err != nil {
		return 0, errors.New("the request's text could not be read from the store")
	}
	body, err := d.body(n, r, contents[r.Entry], s.Link(r.ID))
	if err != nil {
		return 0, err
	}
	return d.post(ctx, via, n.ID, body)
}

// claim leases the destination's next notification, if one is still due once other writers are kept out.
// For Slack it leases the whole destination, so that replicas together keep to its rate.
func (s *Sender) claim(ctx context.Context, d *Destination) (*store.Notification, *approval.Request, error) {
	var claimed *store.Notification
	var r *approval.Request
	if err := s.Store.Update(ctx, func(tx *store.Tx) error {
		next, err := tx.NextNotification(d.Name)
		if next == nil || next.Due.After(time.Now()) {
			return err
		}
		tx.Lease(next, time.Now().Add(lease))
		if d.slack {
			tx.Pause(d.Name, time.Now().Add(lease))
		}
		claimed = next
		r, err = tx.Request(next.RequestID)
		return err
	}); err != nil {
		return nil, nil, err
	}
	return claimed, r, nil
}

// release ends what claim began. With no delay for a retry, the notification is done with.
func (s *Sender) release(ctx context.Context, d *Destination, n *store.Notification, pause, retry time.Duration) error {
	return s.Store.Update(ctx, func(tx *store.Tx) error {
		if d.slack {
			tx.Pause(d.Name, time.Now().Add(pause))
		}
		if retry > 0 {
			tx.Postpone(n, time.Now().Add(retry))
		} else {
			tx.Dequeue(n)
		}
		return nil
	})
}

// note counts a result, and returns the logger for its line.
func (s *Sender) note(n *store.Notification, result string) *slog.Logger {
	s.Count(n.Destination, n.Event, result, 1)
	return s.Log.With("event", n.Event, "destination", n.Destination, "request", n.RequestID)
}

func (s *Sender) gaveUp(n *store.Notification, cause string) {
	s.note(n, givenUp).Warn("notification given up", "cause", cause)
}
