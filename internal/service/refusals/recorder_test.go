package refusals

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/writ/writ/internal/activity"
	"github.com/writ/writ/internal/service/telemetry"
	"github.com/writ/writ/internal/store"
	"github.com/writ/writ/internal/store/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

var refusedAt = time.Date(2026, 1, 31, 9, 0, 0, 0, time.UTC)

func facts(caller string, n int) *activity.Facts {
	return &activity.Facts{Caller: caller, MandateID: "m", Target: fmt.Sprint(n)}
}

func recorder(t *testing.T, address string) *Recorder {
	return New(Config{
		Store: storetest.Open(t, address), StoreUp: func() bool { return true }, Metrics: telemetry.NewMetrics(),
		Log: slog.New(slog.NewTextHandler(t.Output(), nil)),
	})
}

func stored(t *testing.T, r *Recorder, caller string) (kept, dropped int64) {
	t.Helper()
	view, filter := r.cfg.Store.View(t.Context()), store.RefusalFilter{AnyMandate: true, Caller: caller}
	rows, _, err := view.Refusals(filter, store.RefusalPlace{}, store.MaxRefusals)
	if err == nil {
		dropped, err = view.DroppedRefusals(filter)
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range rows {
		kept += row.Count
	}
	return kept, dropped
}

func TestRepeatsTakeOneRowInEachWindow(t *testing.T) {
	q := newQueue()
	for i := range 2 * maxQueued {
		q.add(facts("a", 0), refusedAt.Add(time.Duration(i)*time.Millisecond))
	}
	q.add(facts("a", 0), refusedAt.Add(activity.Window))
	rows, dropped := q.take(maxQueued)
	if len(rows) != 2 || rows[0].Count != 2*maxQueued || !rows[0].Last.After(rows[0].First) || len(dropped) > 0 {
		t.Errorf("got %d rows, the first %+v, and dropped %v", len(rows), rows[0], dropped)
	}
}

func TestAFloodLeavesOthersTheirShareAndTheirTurn(t *testing.T) {
	q := newQueue()
	for n := range 2 * maxQueued {
		q.add(facts("loud", n), refusedAt)
	}
	for n := range 100 {
		q.add(facts("quiet", n), refusedAt)
	}
	if rows, dropped := q.sizes(); rows != maxQueued || dropped != maxQueued+100 {
		t.Errorf("%d are queued and %d dropped", rows, dropped)
	}
	rows, dropped := q.take(200)
	taken := map[string]int{}
	for _, r := range rows {
		taken[r.Caller]++
	}
	if taken["quiet"] != 100 || len(dropped) != 1 || dropped[store.DropOf(facts("loud", 0), refusedAt)] != maxQueued+100 {
		t.Errorf("the first batch has %v, and dropped %v", taken, dropped)
	}
}

func TestMoreCallersThanRows(t *testing.T) {
	q := newQueue()
	for n := range 2 * (maxQueued + 10) {
		q.add(facts(fmt.Sprint(n/2), n), refusedAt)
	}
	_, dropped := q.sizes()
	if rows, _ := q.take(2 * maxQueued); len(rows) != maxQueued || dropped != maxQueued+20 {
		t.Errorf("%d are queued and %d dropped", len(rows), dropped)
	}
}

func TestEveryRefusalIsWrittenOrCountedWhileTheStoreIsLocked(t *testing.T) {
	address := storetest.Address(t)
	r := recorder(t, address)
	lock, err := storetest.SQL(t, address).BeginTx(t.Context(), nil)
	if err == nil {
		_, err = lock.ExecContext(t.Context(), `UPDATE log_state SET size = size`)
	}
	if err != nil {
		t.Fatal(err)
	}
	stop := r.Start(t.Context())
	r.Add(facts("a", -1), refusedAt)
	if r.flush(t.Context(), 50*time.Millisecond) == nil {
		t.Fatal("a locked store took a write")
	}
	var callers sync.WaitGroup
	for from := range 4 {
		callers.Go(func() {
			for n := range maxQueued / 2 {
				r.Add(facts("a", 4*n+from), refusedAt)
			}
		})
	}
	callers.Wait()
	page := httptest.NewRecorder()
	r.cfg.Metrics.Handler().ServeHTTP(page, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil))
	if want := fmt.Sprintln("\nwrit_refusals_dropped_total", maxQueued); !strings.Contains(page.Body.String(), want) {
		t.Errorf("the metrics lack %q", want)
	}
	if err := lock.Rollback(); err != nil {
		t.Fatal(err)
	}
	if err := r.write(t.Context(), maxQueued); err != nil { // a stop's time limit is too tight for the race detector
		t.Error(err)
	}
	stop()
	if kept, dropped := stored(t, r, "a"); kept != maxQueued+1 || dropped != maxQueued {
		t.Errorf("%d are kept and %d dropped", kept, dropped)
	}
}

func TestRefusalsAreWrittenUnasked(t *testing.T) {
	r := recorder(t, storetest.Address(t))
	defer r.Start(t.Context())()
	r.Add(facts("a", 0), refusedAt)
	for end := time.Now().Add(20 * time.Second); time.Now().Before(end); time.Sleep(50 * time.Millisecond) {
		if kept, _ := stored(t, r, "a"); kept == 1 {
			return
		}
	}
	t.Error("it was never written")
}
