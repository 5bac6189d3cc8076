package service_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/service"
)

// onClock runs do once, at the nth reading of the clock from now on. That is a point within a call.
func (w *world) onClock(n int64, do func()) (readings *atomic.Int64) {
	readings = new(atomic.Int64)
	cfg := w.cfg
	cfg.Now = func() time.Time {
		if readings.Add(1) == n {
			do()
		}
		return w.cfg.Now()
	}
	w.Service = service.New(cfg)
	return readings
}

// A write reads the clock to decide its action, and again once it has the lock. Confirm looks in between.
const (
	underLock        = 2
	confirmUnderLock = 3
)

// rewrite changes a principal's file, and keeps its id.
func (w *world) rewrite(who *identity.Principal, change func(*identity.Principal)) {
	changed := *who
	change(&changed)
	paths := must(filepath.Glob(filepath.Join(w.dir, "principals", who.Name+".*")))
	must(0, os.WriteFile(paths[0], must(json.Marshal(changed)), 0o600))
	w.cfg.Principals.Reload()
}

var callerLosses = map[string]struct {
	lose func(*world)
	want string
}{
	"removed":  {func(w *world) { w.remove("tool") }, "Unauthenticated"},
	"namesake": {func(w *world) { w.remove("tool"); w.add("tool", identity.Caller, "support") }, "Unauthenticated"},
	"another key": {func(w *world) {
		w.rewrite(w.caller, func(p *identity.Principal) { p.KeyHash = identity.Hash("another") })
	}, "Unauthenticated"},
	"loses the mandate": {func(w *world) {
		w.rewrite(w.caller, func(p *identity.Principal) { p.Mandates = []string{"other"} })
	}, "PermissionDenied"},
	"loses the agent": {func(w *world) {
		w.rewrite(w.caller, func(p *identity.Principal) { p.Agents = []string{"b"} })
	}, "PermissionDenied"},
}

func fullBatch() *writv1.CheckBatchRequest {
	item := &writv1.CheckItem{ActionJson: deleteUser("1", "Asked.")}
	return &writv1.CheckBatchRequest{MandateId: "support", Checks: slices.Repeat([]*writv1.CheckItem{item}, 1000)}
}

func TestABatchStopsWhenItsCallEnds(t *testing.T) {
	w := newWorld(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	decided := w.onClock(10, cancel)
	w.want(errOf(w.CheckBatch(ctx, w.caller, fullBatch())), context.Canceled)
	w.want(decided.Load(), 10)
}

func TestACallerIsAuthorisedAgainDuringACall(t *testing.T) {
	calls := map[string]func(w *world, lose func()) string{
		"batch": func(w *world, lose func()) string {
			w.onClock(10, lose)
			return outcome(w.CheckBatch(w.t.Context(), w.caller, fullBatch()))
		},
		"wait": func(w *world, lose func()) string {
			req := &writv1.RequestApprovalRequest{Preview: w.preview("1"), Wait: durationpb.New(5 * time.Second)}
			w.onClock(underLock+1, lose)
			return outcome(w.RequestApproval(w.t.Context(), w.caller, req))
		},
		"slow request": func(w *world, lose func()) string {
			lose()
			return outcome(w.Preview(w.t.Context(), w.caller, previewRequest("1", "Asked.")))
		},
		"queued request": func(w *world, lose func()) string {
			p := w.preview("1")
			w.onClock(underLock, lose)
			return outcome(w.request(p))
		},
		"queued confirm": func(w *world, lose func()) string {
			p := w.approved("1")
			w.onClock(confirmUnderLock, lose)
			return outcome(w.confirm(p, "a"))
		},
	}
	for name, call := range calls {
		for how, loss := range callerLosses {
			t.Run(name+"/"+how, func(t *testing.T) {
				t.Parallel()
				w := newWorld(t)
				w.want(call(w, func() { loss.lose(w) }), loss.want)
			})
		}
	}
}

func TestAnApproverRemovedWhileTheWriteIsQueuedAnswersNothing(t *testing.T) {
	w := newWorld(t)
	p := w.preview("1")
	w.onClock(underLock, func() { w.remove("ana") })
	w.want(outcome(w.reject(p)), "Unauthenticated")
	w.want(w.events(), "[]")
}

func TestAWatchSendsNothingMoreOnceItsApproverMayNotSeeIt(t *testing.T) {
	for want, lose := range map[string]func(*world){
		"Unauthenticated": func(w *world) { w.remove("ana") },
		"caught up": func(w *world) {
			w.rewrite(w.approver, func(p *identity.Principal) { p.Mandates = []string{"other"} })
		},
	} {
		w, sent := newWorld(t), 0
		must(w.request(w.preview("1")))
		must(w.request(w.preview("2")))
		err := w.Watch(t.Context(), w.approver, func(*writv1.Request) error {
			if sent++; sent == 1 {
				lose(w)
			}
			return nil
		}, func() error { return errors.New("caught up") })
		w.want(outcome(0, err), want)
		w.want(sent, 1)
	}
}
