package service

import (
	"cmp"
	"context"
	"math"
	"time"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/service/admit"
	"github.com/writ/writ/internal/store"
)

// watchStep bounds how many log entries one read of changes covers.
const watchStep = 500

// WatchRequests sends the pending requests and then each one that changes, until ctx ends, the
// approver is removed or the server stops. A request may be sent twice in one state.
func (s *Service) WatchRequests(ctx context.Context, who *identity.Principal, send func(*writv1.Request) error) error {
	return s.Watch(ctx, who, send, func() error { return nil })
}

// Watch is WatchRequests with a function that is called whenever nothing is left to send, and at
// intervals while nothing changes. An error from it ends the watch.
func (s *Service) Watch(
	ctx context.Context, who *identity.Principal, send func(*writv1.Request) error, caughtUp func() error,
) error {
	latest, err := s.current(who, identity.Approver)
	if err != nil {
		return err
	}
	account := s.door.Account(who)
	if err := account.Hold(admit.Streams, 1); err != nil {
		return err
	}
	defer account.Release(admit.Streams, 1)
	changed, cancel := s.cfg.Store.Subscribe(store.AnyRequest)
	defer cancel()
	view := s.cfg.Store.View(ctx)
	w := watcher{s, ctx, view, who, send}
	seen := w.versions(latest)
	head, err := view.Head()
	if err != nil {
		return err
	}
	if err := w.sendPending(); err != nil {
		return err
	}
	for next := head.Tree.Size(); ; {
		if err := caughtUp(); err != nil {
			return err
		}
		select {
		case <-changed:
		case <-time.After(pollEvery):
		case <-s.cfg.Stopping:
			return errStopping
		case <-ctx.Done():
			return ctx.Err()
		}
		if latest, err = s.current(who, identity.Approver); err != nil {
			return err
		}
		if next, err = w.sendChanged(latest.Mandates, next); err != nil {
			return err
		}
		before := seen
		seen = w.versions(latest)
		if err := w.sendRecounted(before, seen); err != nil {
			return err
		}
	}
}

// watcher is one call of Watch.
type watcher struct {
	svc  *Service
	ctx  context.Context
	view store.View
	who  *identity.Principal
	out  func(*writv1.Request) error
}

// send authorises each request anew, since a slow reader can make one round last for any time. It
// skips one under a mandate that the approver has lost.
func (w watcher) send(r *writv1.Request) error {
	who, err := w.svc.current(w.who, identity.Approver)
	if err := cmp.Or(w.ctx.Err(), err); err != nil || !who.Holds(r.GetPreview().GetMandateId()) {
		return err
	}
	return w.out(r)
}

// versions tells when the principals or a mandate have changed, which can change a request's state
// with no write to the store.
type versions struct {
	principals uint64
	// digests has each of the approver's mandates, and is empty for one that is not loaded.
	digests map[string]string
}

func (w watcher) versions(who *identity.Principal) versions {
	f := versions{w.svc.cfg.Principals.Changes(), map[string]string{}}
	for _, id := range who.Mandates {
		f.digests[id] = ""
		if p := w.svc.cfg.Mandates.Get(id); p != nil {
			f.digests[id] = p.Digest()
		}
	}
	return f
}

// sendRecounted sends the live requests whose approvals must be counted again, as the mandate or an
// approver has changed.
func (w watcher) sendRecounted(before, after versions) error {
	filter := store.Filter{Before: math.MaxInt64, Limit: watchStep}
	for id, digest := range after.digests {
		if digest != before.digests[id] || after.principals != before.principals {
			filter.Mandates = append(filter.Mandates, id)
		}
	}
	for more := len(filter.Mandates) > 0; more; {
		filter.LiveAt = w.svc.cfg.Now()
		live, err := w.view.Requests(filter)
		if err != nil {
			return err
		}
		for _, r := range live {
			filter.Before = r.Entry
			if len(r.Answers) > 0 || after.digests[r.MandateID] != before.digests[r.MandateID] {
				if err := w.sendStored(r); err != nil {
					return err
				}
			}
		}
		more = len(live) == filter.Limit
	}
	return nil
}

func (w watcher) sendStored(r *approval.Request) error {
	request, err := w.svc.records.Present(w.view, r)
	if err != nil {
		return err
	}
	return w.send(request)
}

func (w watcher) sendPending() error {
	for req := (&writv1.ListRequestsRequest{State: writv1.State_STATE_PENDING}); ; {
		page, err := w.svc.ListRequests(w.ctx, w.who, req)
		if err != nil {
			return err
		}
		for _, r := range page.GetRequests() {
			if err := w.send(r); err != nil {
				return err
			}
		}
		if req.PageToken = page.GetNextPageToken(); req.PageToken == "" {
			return nil
		}
	}
}

// sendChanged sends what changed from that log index on, and returns where to go on from.
func (w watcher) sendChanged(mandates []string, from int64) (int64, error) {
	head, err := w.view.Head()
	if err != nil {
		return 0, err
	}
	for size := head.Tree.Size(); from < size; from = min(from+watchStep, size) {
		changed, err := w.view.Changed(mandates, from, min(from+watchStep, size))
		if err != nil {
			return 0, err
		}
		for _, r := range changed {
			if err := w.sendStored(r); err != nil {
				return 0, err
			}
		}
	}
	return from, nil
}
