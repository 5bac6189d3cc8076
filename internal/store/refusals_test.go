package store_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/writ/writ/internal/activity"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/audit"
	"github.com/writ/writ/internal/store"
	"github.com/writ/writ/internal/store/storetest"
)

var refusedAt = time.Date(2026, 1, 31, 9, 0, 0, 0, time.UTC)

func refusal(caller, target string, after time.Duration) *activity.Refusal {
	at := refusedAt.Add(after)
	return &activity.Refusal{
		Facts: activity.Facts{Caller: caller, MandateID: "m", Verb: "read", Target: target}, First: at, Last: at, Count: 1,
	}
}

func refuse(t *testing.T, s *store.Store, refusals ...*activity.Refusal) {
	t.Helper()
	for batch := range slices.Chunk(refusals, store.MaxRefusalBatch) {
		if _, err := s.AddRefusals(t.Context(), store.NewRefusalBatch(batch, nil)); err != nil {
			t.Error(err)
		}
	}
}

func keptRefusals(t *testing.T, s *store.Store, caller string) (all []activity.Refusal) {
	t.Helper()
	for place, more := (store.RefusalPlace{}), true; more; more = place.ID != "" {
		rows, next, err := s.View(t.Context()).Refusals(store.RefusalFilter{AnyMandate: true, Caller: caller}, place, 2000)
		succeed(t, err)
		all, place = append(all, rows...), next
	}
	return all
}

func wantTargets(t *testing.T, s *store.Store, want ...string) {
	t.Helper()
	var got []string
	for _, r := range keptRefusals(t, s, "") {
		got = append(got, r.Caller+":"+r.Target)
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("the store has %q, want %q", got, want)
	}
}

func droppedRefusals(t *testing.T, s *store.Store, f store.RefusalFilter) int64 {
	t.Helper()
	n, err := s.View(t.Context()).DroppedRefusals(f)
	succeed(t, err)
	return n
}

func TestAlikeRefusalsAreCountedOnceEach(t *testing.T) {
	s := storetest.Open(t, storetest.Address(t))
	late := refusal("a", "x", 9*time.Minute)
	batch := store.NewRefusalBatch([]*activity.Refusal{late, refusal("a", "x", 5*time.Minute)},
		map[store.Drop]int64{store.DropOf(&late.Facts, late.First): 7})
	for range 2 { // as after a commit whose reply was lost
		_, err := s.AddRefusals(t.Context(), batch)
		succeed(t, err)
	}
	refuse(t, s, refusal("a", "x", time.Minute), refusal("a", "x", activity.Window))
	got := keptRefusals(t, s, "")
	if len(got) != 2 || got[0].Count != 1 || got[1].Count != 3 || got[1].Last.Sub(got[1].First) != 8*time.Minute {
		t.Errorf("got %+v", got)
	}
	for want, filters := range map[int64][]store.RefusalFilter{
		7: {{AnyMandate: true}, {Mandates: []string{"m"}, Caller: "a", Since: late.First}},
		0: {{}, {Mandates: []string{"n"}}, {AnyMandate: true, Until: refusedAt}, {AnyMandate: true, Since: refusedAt.Add(time.Hour)}},
	} {
		for _, f := range filters {
			if got := droppedRefusals(t, s, f); got != want {
				t.Errorf("%+v counts %d as dropped, want %d", f, got, want)
			}
		}
	}
}

func TestAFloodThroughTwoReplicasPushesOutOnlyItsOwnRefusals(t *testing.T) {
	address := storetest.Address(t)
	replicas := []*store.Store{storetest.Open(t, address), storetest.Open(t, address)}
	const quiet, each = 300, store.MaxRefusals/2 + 500
	many := func(caller, prefix string, n int, from time.Duration) (rows []*activity.Refusal) {
		for i := range n {
			rows = append(rows, refusal(caller, fmt.Sprint(prefix, i), from+time.Duration(i)*time.Millisecond))
		}
		return rows
	}
	refuse(t, replicas[0], many("quiet", "", quiet, 0)...)
	// They take turns, since one SQLite process can keep another from the lock.
	var turn sync.Mutex
	var floods sync.WaitGroup
	for i, s := range replicas {
		floods.Go(func() {
			for batch := range slices.Chunk(many("loud", fmt.Sprint(i, "-"), each, time.Hour), store.MaxRefusalBatch) {
				turn.Lock()
				refuse(t, s, batch...)
				turn.Unlock()
			}
		})
	}
	floods.Wait()
	s := replicas[0]
	all, dropped := keptRefusals(t, s, ""), droppedRefusals(t, s, store.RefusalFilter{AnyMandate: true, Caller: "loud"})
	if len(all) > store.MaxRefusals || len(all) < store.MaxRefusals*9/10 || int64(len(all))+dropped != quiet+2*each {
		t.Errorf("%d are kept and %d dropped", len(all), dropped)
	}
	if n := len(keptRefusals(t, s, "quiet")); n != quiet || !strings.HasSuffix(all[0].Target, fmt.Sprint("-", each-1)) {
		t.Errorf("the quiet caller has %d left, and the latest is %+v", n, all[0])
	}
}

func TestErasingRefusalsByAgeReachesThoseStillQueued(t *testing.T) {
	s := storetest.Open(t, storetest.Address(t))
	refuse(t, s, refusal("a", "oldest", 0), refusal("a", "old", 2*time.Hour), refusal("a", "recent", 4*time.Hour))
	_, err := s.AddRefusals(t.Context(), store.NewRefusalBatch(nil, map[store.Drop]int64{{Hour: refusedAt.UnixMicro()}: 1}))
	succeed(t, err)
	if n, err := s.Sweep(t.Context(), refusedAt.Add(time.Hour)); n != 1 || err != nil {
		t.Errorf("a sweep erased %d: %v", n, err)
	}
	wantTargets(t, s, "a:old", "a:recent")
	if n := droppedRefusals(t, s, store.RefusalFilter{AnyMandate: true}); n != 0 {
		t.Errorf("%d are still counted as dropped", n)
	}
	for _, hours := range []time.Duration{3, 1} { // the second must not undo the first
		_, err := s.EraseBefore(t.Context(), refusedAt.Add(hours*time.Hour), store.Operator{At: time.Now()})
		succeed(t, err)
	}
	refuse(t, s, refusal("a", "queued", 2*time.Hour), refusal("a", "later", 3*time.Hour))
	wantTargets(t, s, "a:later", "a:recent")
}

func TestErasingARequestErasesTheRefusalsOfItsAction(t *testing.T) {
	s := storetest.Open(t, storetest.Address(t))
	succeed(t, s.Update(t.Context(), func(tx *store.Tx) error {
		entry := tx.Log(audit.Event{What: audit.Requested, At: refusedAt, Content: audit.Content{
			ActionJSON: `{"schema_version":"0.1-draft","requested_by":{"agent":"x"},` +
				`"operation":{"kind":"file","verb":"read","target":"/private"},"justification":"Asked for."}`,
		}})
		r := &approval.Request{ID: "r", Entry: entry}
		r.Caller, r.MandateID = "a", "m"
		return tx.Put(r)
	}))
	refuse(t, s, refusal("a", "/private", 0), refusal("a", "/other", 0), refusal("b", "/private", 0))
	succeed(t, s.Erase(t.Context(), []string{"r"}, store.Operator{At: refusedAt.Add(time.Hour)}))
	refuse(t, s, refusal("a", "/private", time.Minute), refusal("a", "/queued", time.Minute))
	wantTargets(t, s, "a:/other", "a:/queued", "b:/private")
	refuse(t, s, refusal("a", "/private", 2*time.Hour))
	wantTargets(t, s, "a:/other", "a:/private", "a:/queued", "b:/private")
}

func TestErasedRefusalsLeaveSQLitesFiles(t *testing.T) {
	dir := t.TempDir()
	s := storetest.Open(t, "sqlite:"+filepath.Join(dir, "writ.db"))
	const n = 1500
	var rows []*activity.Refusal
	random := rand.New(rand.NewPCG(1, 2))
	for _, i := range random.Perm(n) {
		text := strings.Repeat(fmt.Sprintf("private%d;", i), 1+random.IntN(1<<random.IntN(8)))
		r := refusal("a", text, time.Duration(i)*time.Second)
		for _, field := range []*string{&r.Agent, &r.Session, &r.User, &r.Clause, &r.Kind, &r.Verb, &r.Subject, &r.Counterparty, &r.Amount} {
			*field = strings.Repeat("x", len(text))
		}
		r.Facts = r.Clean()
		rows = append(rows, r)
	}
	refuse(t, s, rows...)
	for gone := 150; gone <= n; gone += 150 {
		_, err := s.Sweep(t.Context(), refusedAt.Add(time.Duration(gone)*time.Second))
		succeed(t, err)
		succeed(t, s.Scrub(t.Context()))
		found := map[string]bool{}
		for _, name := range []string{"writ.db", "writ.db-wal"} {
			content, err := os.ReadFile(filepath.Join(dir, name))
			succeed(t, err)
			for _, m := range regexp.MustCompile(`private\d+;`).FindAll(content, -1) {
				found[string(m)] = true
			}
		}
		if len(found) != n-gone {
			t.Fatalf("the files hold the text of %d refusals, and %d are not erased", len(found), n-gone)
		}
	}
}
