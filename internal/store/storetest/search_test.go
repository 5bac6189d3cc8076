package storetest_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/audit"
	"github.com/writ/writ/internal/store"
)

// searchAll follows every page, and gives each row as its entries.
func (r replica) searchAll(q audit.Query, within store.Range) (rows [][]int64) {
	for within.Before, within.Limit = math.MaxInt64, 300; ; {
		page := must(r.view.Search(q, within))
		for _, f := range page {
			rows, within.Before = append(rows, f.Entries), f.Opened
		}
		if len(page) < within.Limit {
			return rows
		}
	}
}

// The log has several blocks, answers that come long after their requests, and clocks that are far out.
func TestASearchFindsWhatAScanWould(t *testing.T) {
	t.Parallel()
	a := fresh(t)
	b, random := at(t, a.address), rand.New(rand.NewPCG(1, 2))
	pick := func(names string) string { all := strings.Fields(names); return all[random.IntN(len(all))] }
	type request struct {
		audit.Event
		approvers []string
		entries   []int64
	}
	var requests []*request
	for step := range 26 {
		a.write(func(tx *store.Tx) {
			for range 500 {
				if n := len(requests); n > 0 && random.IntN(4) > 0 {
					r := requests[random.IntN(n)]
					e := audit.Event{What: pick("approved granted granted granted"), Actor: pick("ana bo cy"), RequestID: r.RequestID}
					if r.entries = append(r.entries, tx.Log(e)); e.What == audit.Approved {
						r.approvers = append(r.approvers, e.Actor)
					}
					continue
				}
				r := &request{Event: audit.Event{
					What: audit.Requested, At: now.Add(time.Duration(step) * time.Hour), RequestID: fmt.Sprint("r", len(requests)),
					Agent: pick(fmt.Sprint("a1 a2 only", step)), Verb: pick("delete_user delete_file read"),
					Subject: approval.Subject{Caller: pick("c1 c2"), MandateID: pick("m1 m2")},
				}}
				if random.IntN(400) == 0 {
					r.At = now.Add(time.Duration(random.IntN(26)) * time.Hour)
				}
				r.entries, requests = []int64{tx.Log(r.Event)}, append(requests, r)
			}
		})
		if size := a.size(); step%5 == 0 {
			var racing sync.WaitGroup
			for _, r := range []replica{a, b} {
				racing.Go(func() { want(t, r.Index(t.Context(), size), nil) })
			}
			racing.Wait()
		}
	}
	hits := 0
	for i := range 120 {
		maybe := func(names string) string { return strings.Trim(pick(names+" - - -"), "-") }
		q := audit.Query{
			Agent: maybe("a1 only3 only20"), Caller: maybe("c1"), Approver: maybe("ana nobody"),
			Verb: maybe("delete delete_user"), MandateID: maybe("m2"),
		}
		var within store.Range
		if hour := time.Duration(random.IntN(27)) * time.Hour; i%3 > 0 {
			if within.Until = now.Add(hour + 2*time.Hour); i%3 > 1 {
				within.Since = now.Add(hour)
			}
		}
		var scanned [][]int64
		for _, r := range slices.Backward(requests) {
			is := func(asked, has string) bool { return asked == "" || asked == has }
			if is(q.Agent, r.Agent) && is(q.Caller, r.Caller) && is(q.MandateID, r.MandateID) && strings.HasPrefix(r.Verb, q.Verb) &&
				(q.Approver == "" || slices.Contains(r.approvers, q.Approver)) &&
				!r.At.Before(within.Since) && (within.Until.IsZero() || r.At.Before(within.Until)) {
				scanned = append(scanned, r.entries)
			}
		}
		if got := b.searchAll(q, within); !slices.EqualFunc(got, scanned, slices.Equal) {
			t.Fatalf("%+v in %+v found %d rows that are not the %d of a scan", q, within, len(got), len(scanned))
		}
		hits += min(len(scanned), 1)
	}
	if hits < 50 {
		t.Errorf("only %d queries found anything", hits)
	}
}

func TestAnAgentThatIsOnlyInTheTextIsFoundAfterItsErasure(t *testing.T) {
	for name, erase := range map[string]func(replica) error{
		"by id":     func(r replica) error { return r.Erase(t.Context(), []string{"old"}, store.Operator{At: now}) },
		"retention": func(r replica) error { _, err := r.Sweep(t.Context(), now.Add(time.Hour)); return err },
	} {
		r := fresh(t)
		r.write(func(tx *store.Tx) {
			e := audit.Event{What: audit.Requested, At: now, RequestID: "old", Verb: "read", Content: audit.Content{
				ActionJSON: `{"schema_version":"0.1-draft","requested_by":{"agent":"Reader"},"justification":"Asked.",
					"operation":{"kind":"file","verb":"read","target":"/x"}}`,
			}}
			must(0, tx.Put(&approval.Request{ID: "old", Stage: approval.Open, Entry: tx.Log(e)}))
		})
		must(0, erase(r))
		must(0, r.Index(t.Context(), r.size()))
		want(t, len(must(r.view.Contents([]int64{0}))), 0)
		found := must(r.view.Search(audit.Query{Agent: "reader", Verb: "read"}, store.Range{Before: 9, Limit: 9}))
		if len(found) != 1 || found[0].Agent != "Reader" {
			t.Errorf("%s: found %+v", name, found)
		}
	}
}

func TestRefusalsDoNotGrowARowWithoutEnd(t *testing.T) {
	r := fresh(t)
	r.write(func(tx *store.Tx) {
		for _, what := range slices.Concat([]string{audit.Requested}, slices.Repeat([]string{audit.Refused}, 150), []string{audit.Granted}) {
			tx.Log(audit.Event{What: what, At: now, RequestID: "r"})
		}
	})
	must(0, r.Index(t.Context(), r.size()))
	want(t, r.searchAll(audit.Query{}, store.Range{})[0][98:], []int64{98, 99, 151})
}
