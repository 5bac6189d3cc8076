package service

import (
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
func (s *Service) Watch(ctx context.Context, who *identity.Principal, send func(*writv1.Request) error, caughtUp func() error) error {
	if err := who.Need(identity.Approver); err != nil {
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
	seen := s.footingOf(who)
	head, err := view.Head()
	if err != nil {
		return err
	}
	if err := s.sendPending(ctx, who, send); err != nil {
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
		if who, err = s.again(who, identity.Approver); err != nil {
			return err
		}
		if next, err = s.sendChanged(view, who, next, send); err != nil {
			return err
		}
		before := seen
		seen = s.footingOf(who)
		if err := s.sendRecounted(view, before, seen, send); err != nil {
			return err
		}
	}
}

// footing is what a request's state and needs rest on, apart from the store.
type footing struct {
	principals uint64
	// digests has each of the approver's mandates, and is empty for one that is not loaded.
	digests map[string]string
}

func (s *Service) footingOf(who *identity.Principal) footing {
	f := footing{s.cfg.Principals.Changes(), map[string]string{}}
	for _, id := range who.Mandates {
		f.digests[id] = ""
		if p := s.cfg.Mandates.Get(id); p != nil {
			f.digests[id] = p.Digest()
		}
	}
	return f
}

// sendRecounted sends the live requests on which a change of footing may bear.
func (s *Service) sendRecounted(v store.View, before, after footing, send func(*writv1.Request) error) error {
	filter := store.Filter{Before: math.MaxInt64, Limit: watchStep}
	for id, digest := range after.digests {
		if digest != before.digests[id] || after.principals != before.principals {
			filter.Mandates = append(filter.Mandates, id)
		}
	}
	for more := len(filter.Mandates) > 0; more; {
		filter.LiveAt = s.cfg.Now()
		live, err := v.Requests(filter)
		if err != nil {
			return err
		}
		for _, r := range live {
			filter.Before = r.Entry
			if len(r.Answers) > 0 || after.digests[r.MandateID] != before.digests[r.MandateID] {
				if err := s.sendOne(v, r, send); err != nil {
					return err
				}
			}
		}
		more = len(live) == filter.Limit
	}
	return nil
}

func (s *Service) sendOne(v store.View, r *approval.Request, send func(*writv1.Request) error) error {
	request, err := s.present(v, r)
	if err != nil {
		return err
	}
	return send(request)
}

func (s *Service) sendPending(ctx context.Context, who *identity.Principal, send func(*writv1.Request) error) error {
	for req := (&writv1.ListRequestsRequest{State: writv1.State_STATE_PENDING}); ; {
		page, err := s.ListRequests(ctx, who, req)
		if err != nil {
			return err
		}
		for _, r := range page.GetRequests() {
			if err := send(r); err != nil {
				return err
			}
		}
		if req.PageToken = page.GetNextPageToken(); req.PageToken == "" {
			return nil
		}
	}
}

// sendChanged sends what changed from that log index on, and returns where to go on from.
func (s *Service) sendChanged(v store.View, who *identity.Principal, from int64, send func(*writv1.Request) error) (int64, error) {
	head, err := v.Head()
	if err != nil {
		return 0, err
	}
	for size := head.Tree.Size(); from < size; from = min(from+watchStep, size) {
		changed, err := v.Changed(who.Mandates, from, min(from+watchStep, size))
		if err != nil {
			return 0, err
		}
		for _, r := range changed {
			if err := s.sendOne(v, r, send); err != nil {
				return 0, err
			}
		}
	}
	return from, nil
}
