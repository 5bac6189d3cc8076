package service

import (
	"cmp"
	"context"
	"math"
	"time"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/service/admit"
	"github.com/writ/writ/internal/service/records"
	"github.com/writ/writ/internal/store"
)

const (
	// watchStep bounds how many requests, or log entries, one read covers.
	watchStep = 200
	// idleEvery is how often a watch with nothing to send says so.
	idleEvery = 10 * time.Second
)

// WatchRequests sends the pending requests and then each one that changes, until ctx ends, the
// approver is removed or the server stops. A request may be sent twice in one state.
func (s *Service) WatchRequests(ctx context.Context, who *identity.Principal, send func(*writv1.Request) error) error {
	return s.Watch(ctx, who, send, func() error { return nil })
}

// Watch is WatchRequests with a function that is called whenever nothing is left to send, after a
// session has ended, and at least every ten seconds. An error from it ends the watch.
func (s *Service) Watch(
	ctx context.Context, who *identity.Principal, send func(*writv1.Request) error, caughtUp func() error,
) error {
	if _, err := s.current(who, identity.Approver); err != nil {
		return err
	}
	account := s.door.Account(who)
	if err := account.Hold(admit.Streams, 1); err != nil {
		return err
	}
	defer account.Release(admit.Streams, 1)
	sleeper, leave := s.lookout.join(store.AnyRequest)
	defer leave()
	idle := time.NewTicker(idleEvery)
	defer idle.Stop()
	view := s.cfg.Store.View(ctx)
	w := watcher{s, ctx, view, who, send}
	seen, latest, err := w.versions()
	if err != nil {
		return err
	}
	head, err := view.Head()
	if err != nil {
		return err
	}
	if err := w.sendPending(latest.Mandates); err != nil {
		return err
	}
	for next := head.Tree.Size(); ; {
		if err := caughtUp(); err != nil {
			return err
		}
		select {
		case <-sleeper.written:
		case <-sleeper.nudged:
		case <-idle.C:
			continue
		case <-s.cfg.Stopping:
			return errStopping
		case <-ctx.Done():
			return ctx.Err()
		}
		before := seen
		if seen, latest, err = w.versions(); err != nil {
			return err
		}
		if next, err = w.sendChanged(latest.Mandates, next); err != nil {
			return err
		}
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
// skips one that the approver may not see.
func (w watcher) send(r records.Found) error {
	who, err := w.svc.current(w.who, identity.Approver)
	if err := cmp.Or(w.ctx.Err(), err); err != nil || !w.svc.records.Sees(who, r.Request) {
		return err
	}
	request, err := r.Present()
	if err != nil {
		return err
	}
	return w.out(request)
}

// versions tells when the principals or a mandate have changed, which can change a request's state
// with no write to the store.
type versions struct {
	principals uint64
	// digests has each of the approver's mandates, and is empty for one that is not loaded.
	digests map[string]string
}

// versions also returns the approver as they are now.
func (w watcher) versions() (versions, *identity.Principal, error) {
	f := versions{w.svc.cfg.Principals.Changes(), map[string]string{}}
	who, err := w.svc.current(w.who, identity.Approver)
	if err != nil {
		return f, nil, err
	}
	for _, id := range who.Mandates {
		f.digests[id] = ""
		if p := w.svc.cfg.Mandates.Get(id); p != nil {
			f.digests[id] = p.Digest()
		}
	}
	return f, who, nil
}

// sendRecounted sends the live requests whose approvals must be counted again, as the mandate or an
// approver has changed, and those whose caller is gone.
func (w watcher) sendRecounted(before, after versions) error {
	var mandates []string
	for id, digest := range after.digests {
		if digest != before.digests[id] || after.principals != before.principals {
			mandates = append(mandates, id)
		}
	}
	return w.sendLive(mandates, func(r records.Found) (bool, error) {
		edited := after.digests[r.MandateID] != before.digests[r.MandateID]
		return edited || len(r.Answers) > 0 || !w.svc.records.Owned(r.Request), nil
	})
}

func (w watcher) sendPending(mandates []string) error {
	return w.sendLive(mandates, func(r records.Found) (bool, error) {
		return r.InState(writv1.State_STATE_PENDING, w.svc.cfg.Now())
	})
}

func (w watcher) sendLive(mandates []string, wanted func(records.Found) (bool, error)) error {
	if len(mandates) == 0 {
		return nil
	}
	filter := store.Filter{Mandates: mandates, LiveAt: w.svc.cfg.Now(), Before: math.MaxInt64, Limit: watchStep}
	for r, err := range w.svc.records.Scan(w.view, filter) {
		if err != nil {
			return err
		}
		ok, err := wanted(r)
		if ok {
			err = w.send(r)
		}
		if err != nil {
			return err
		}
	}
	return nil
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
		for _, r := range w.svc.records.Together(w.view, changed) {
			if err := w.send(r); err != nil {
				return 0, err
			}
		}
	}
	return from, nil
}
