package service_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/store"
	"github.com/writ/writ/internal/store/storetest"
)

// oneRequest is in the query that reads a request by its id.
const oneRequest = "WHERE id ="

// background runs a call until the test ends.
func background(t *testing.T, call func(context.Context)) {
	var running sync.WaitGroup
	running.Go(func() { call(t.Context()) })
	t.Cleanup(running.Wait)
}

func soon[T any](t *testing.T, result <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-result:
	case <-time.After(30 * time.Second):
		t.Fatal("nothing came")
	}
	return value
}

func TestIdleWaitersAndWatchesShareOnePollAndWriteNothing(t *testing.T) {
	t.Parallel()
	const waiters, watches = 100, 10
	w := newWorld(t)
	ids, c, ended := w.openMany(0, waiters, w.request), w.counted(), make(chan string, waiters+watches)
	for _, id := range ids {
		background(t, func(ctx context.Context) { ended <- outcome(c.Await(ctx, id, time.Hour)) })
	}
	c.until(oneRequest, waiters)
	// Neither another's request nor a new principal concerns them.
	c.polls(2)
	must(w.request(w.preview("another")))
	w.add("new", identity.Approver, "support")

	watched, before := w.counted(), storetest.Snapshot(t, w.address)
	for range watches {
		background(t, func(ctx context.Context) {
			ended <- outcome(0, watched.WatchRequests(ctx, w.approver, func(*writv1.Request) error { return nil }))
		})
	}
	watched.until("FROM sessions", 25)
	// Each reads at its start, and may read again after the first poll. A watch takes four queries and then two.
	if spent := c.sofar(); len(spent.queries)-spent.count("log_state") > 2*waiters+1 {
		t.Errorf("the waiters made %d queries, and %d were polls", len(spent.queries), spent.count("log_state"))
	}
	if spent := watched.sofar(); len(spent.queries)-2*spent.count("FROM sessions") > 6*watches+1 {
		t.Errorf("the watches made %d queries in %d polls", len(spent.queries), spent.count("FROM sessions"))
	}
	w.want(storetest.Snapshot(t, w.address) == before, true)
	w.want(len(ended), 0)
}

func TestAWaiterThatHearsOfNoWriteStillEnds(t *testing.T) {
	t.Parallel()
	inAMinute := "\nnot_valid_before: 2030-01-01T00:01:00Z\n"
	for name, c := range map[string]struct {
		before, change func(*world, *counted, *writv1.Preview)
		want           string
	}{
		"rejected": {want: "rejected 2", change: func(w *world, _ *counted, p *writv1.Preview) {
			must(w.Reject(w.t.Context(), w.member("bo"), &writv1.RejectRequest{Preview: p}))
		}},
		"approved": {
			want:   "open 2",
			before: func(w *world, _ *counted, _ *writv1.Preview) { w.approver = w.member("bo") },
			change: func(w *world, _ *counted, p *writv1.Preview) { must(w.approve(p)) },
		},
		"expired": {want: "open 1", change: func(w *world, _ *counted, _ *writv1.Preview) { w.pass(time.Hour) }},
		"rejected, and then past its expiry": {
			want:   "rejected 2",
			before: func(w *world, _ *counted, _ *writv1.Preview) { w.approver = w.member("bo") },
			change: func(w *world, _ *counted, p *writv1.Preview) { must(w.reject(p)); w.pass(time.Hour) },
		},
		"the mandate asks for less": {want: "open 1", change: func(w *world, _ *counted, _ *writv1.Preview) {
			w.setMandate(mandateWith("quorum: 1"))
		}},
		"the mandate comes into force": {
			want:   "open 1",
			before: func(w *world, _ *counted, _ *writv1.Preview) { w.setMandate(mandateWith("quorum: 1") + inAMinute) },
			change: func(w *world, _ *counted, _ *writv1.Preview) { w.pass(2 * time.Minute) },
		},
		"the approver joins the group": {
			want:   "open 1",
			before: func(w *world, _ *counted, _ *writv1.Preview) { w.setMandate(mandateWith("group: ops")) },
			change: func(w *world, _ *counted, _ *writv1.Preview) {
				w.rewrite(w.approver, func(p *identity.Principal) { p.Groups = []string{"ops"} })
			},
		},
		"the server stops": {want: "open 1", change: func(_ *world, c *counted, _ *writv1.Preview) { close(c.stopping) }},
		"the store fails": {want: "the store is unavailable: down", change: func(_ *world, c *counted, _ *writv1.Preview) {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.down = true
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.setMandate(mandateWith("quorum: 2"))
			p, replica, ended := w.preview("1"), w.counted(), make(chan string, 1)
			id := must(w.approve(p)).GetId()
			if c.before != nil {
				c.before(w, replica, p)
			}
			background(t, func(ctx context.Context) {
				if r, err := replica.Await(ctx, id, time.Hour); err != nil {
					ended <- err.Error()
				} else {
					ended <- fmt.Sprint(r.Stage, " ", len(r.Answers))
				}
			})
			replica.until(oneRequest, 2) // the first poll wakes everyone
			w.want(len(ended), 0)
			c.change(w, replica, p)
			w.want(soon(t, ended), c.want)
		})
	}
}

func TestAWatchThatHearsOfNoWriteStillFollows(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	must(0, w.cfg.Store.Update(t.Context(), func(tx *store.Tx) error {
		tx.AddSession("hash", store.Session{}, w.cfg.Now().Add(time.Hour), w.cfg.Now())
		return nil
	}))
	w.setMandate(mandateWith("quorum: 2"))
	c, sent, ended := w.counted(), make(chan writv1.State, 100), make(chan string, 1)
	background(t, func(ctx context.Context) {
		ended <- outcome(0, c.WatchRequests(ctx, w.approver, func(r *writv1.Request) error {
			sent <- r.GetState()
			return nil
		}))
	})
	c.until("FROM sessions", 2)
	must(w.approve(w.preview("1")))
	w.want(soon(t, sent), pending)
	w.setMandate(mandateWith("quorum: 1"))
	w.want(soon(t, sent), approved)

	// The console looks at its session whenever the watch has caught up.
	signedOut := errors.New("signed out")
	background(t, func(ctx context.Context) {
		ended <- outcome(0, c.Watch(ctx, w.approver, func(*writv1.Request) error { return nil }, func() error {
			if h, err := w.cfg.Store.View(ctx).Session("hash", w.cfg.Now()); err != nil || h != nil {
				return err
			}
			return signedOut
		}))
	})
	polls := func() int { return c.sofar().count("FROM sessions") }
	c.until("FROM sessions", polls()+1)
	must(0, w.cfg.Store.Update(t.Context(), func(tx *store.Tx) error { tx.EndSession("hash"); return nil }))
	signedOutAt := polls()
	w.want(soon(t, ended), signedOut)
	if n := polls() - signedOutAt; n > 50 {
		t.Errorf("the watch outlived its session by %d polls", n)
	}
	w.remove("ana")
	w.want(soon(t, ended), "Unauthenticated")
}
