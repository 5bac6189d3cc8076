package service_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/activity"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/audit"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/service/search"
	"github.com/writ/writ/internal/store"
)

var longLogEntries = flag.Int("entries", 1_000_000, "the longer log of BenchmarkLongLog has `N` entries")

const busyMonth = 30 * 24 * time.Hour

// BenchmarkLongLog reports how much longer a search and the Activity page take over a log that is ten times as long.
// Both logs cover the same month, so the longer has ten times the requests in every period.
func BenchmarkLongLog(b *testing.B) {
	logs := twoLogs{newBusyWorld(b, *longLogEntries/10), newBusyWorld(b, *longLogEntries)}
	b.Run("search", logs.search)
	// Neither period begins at midnight, so each reads the sums of hours as well as those of days.
	logs.compare(b, "page-day", func(w *busyWorld) { w.activityPage(23 * time.Hour) })
	logs.compare(b, "page-month", func(w *busyWorld) { w.activityPage(busyMonth - time.Hour) })
	logs.compare(b, "rows-of-the-first-day", func(w *busyWorld) {
		scope := search.Scope{Since: w.at(0), Until: w.at(0).Add(24 * time.Hour)}
		w.want(len(must(w.History(b.Context(), w.approver, search.Query{Scope: scope})).Requests), 25)
	})
	// Reading a full table of refusals would hide every other cost, so it is filled last.
	for _, w := range logs {
		w.fillWithRefusals()
	}
	logs.compare(b, "page-month-with-refusals", func(w *busyWorld) { w.activityPage(busyMonth - time.Hour) })
}

// busyWorld has a month of requests, with four entries each. They belong to two teams that share no agent, caller,
// approver, verb or mandate, so that a query which mixes the teams has common values that never meet. One early request
// has an agent of its own. Waits are spread from a second to two hours.
type busyWorld struct {
	*world
	requests int
	end      time.Time
}

func (w *busyWorld) at(request int) time.Time {
	return w.end.Add(busyMonth/time.Duration(w.requests)*time.Duration(request) - busyMonth)
}

func newBusyWorld(b *testing.B, entries int) *busyWorld {
	w, began, random := &busyWorld{world: newWorld(b), requests: entries / 4}, time.Now(), rand.New(rand.NewPCG(1, 2))
	w.end, w.approver = w.cfg.Now().Truncate(time.Hour), w.add("both", identity.Approver, "support", "mandate0", "mandate1")
	for first := 0; first < w.requests; first += 250 {
		must(0, w.cfg.Store.Update(b.Context(), func(tx *store.Tx) (err error) {
			for i := first; i < min(first+250, w.requests) && err == nil; i++ {
				err = w.addRequest(tx, i, time.Duration(math.Pow(7200, random.Float64())*1e9))
			}
			return err
		}))
	}
	logged := time.Now()
	must(0, w.cfg.Store.Index(b.Context(), int64(entries)))
	b.Logf("%d entries: logged in %v, and indexed in %v", entries, logged.Sub(began), time.Since(logged))
	w.setMandate(tallied)
	for user := range 10 {
		w.deleting(fmt.Sprint(user))
	}
	w.setFrozen(theCaller, true)
	return w
}

func (w *busyWorld) addRequest(tx *store.Tx, i int, wait time.Duration) error {
	team, at := fmt.Sprint(i%2), w.at(i)
	r := &approval.Request{
		ID: fmt.Sprintf("req_%020d", i), Stage: approval.Succeeded, Created: at, Expires: at.Add(3 * time.Hour),
		Subject: approval.Subject{Caller: "caller" + team, MandateID: "mandate" + team},
	}
	e := audit.Event{
		What: audit.Requested, At: at, RequestID: r.ID, Subject: r.Subject,
		Agent: fmt.Sprint("agent", team, i/2%5), Verb: fmt.Sprint("verb", team, "_thing", i/2%3),
	}
	if i == 100 {
		e.Agent = "rare"
	}
	r.Entry = tx.Log(e)
	r.Answers = []approval.Answer{{At: at.Add(wait), Entry: r.Entry + 1}}
	e.Agent, e.Actor = "", fmt.Sprint("approver", team, i/6%3)
	for _, e.What = range []string{audit.Approved, audit.Granted, audit.Succeeded} {
		tx.Log(e)
	}
	return tx.Put(r)
}

// fillWithRefusals stores a refused Check for each entry, as rows that nearly fill their table.
func (w *busyWorld) fillWithRefusals() {
	const rows = store.MaxRefusals * 9 / 10
	count := int64(max(4*w.requests/rows, 1))
	for first := 0; first < rows; first += store.MaxRefusalBatch {
		var batch []*activity.Refusal
		for i := first; i < first+store.MaxRefusalBatch; i++ {
			at, target := w.at(0).Add(busyMonth/rows*time.Duration(i)), fmt.Sprint("users/staff/", i%500)
			batch = append(batch, &activity.Refusal{First: at, Last: at, Count: count, Facts: activity.Facts{
				Caller: "tool", Agent: "a", MandateID: "support", Clause: "staff", Outcome: "deny", Code: "clause",
				Kind: "administrative", Verb: "delete_user", Target: target, Subject: target,
			}})
		}
		must(w.cfg.Store.AddRefusals(w.t.Context(), store.NewRefusalBatch(batch, nil)))
	}
}

// activityPage makes the calls of that page.
func (w *busyWorld) activityPage(period time.Duration) {
	ctx := w.t.Context()
	a := must(w.GetActivity(ctx, w.approver, &writv1.GetActivityRequest{
		Filter: &writv1.RefusalFilter{Since: timestamppb.New(w.end.Add(-period)), Until: timestamppb.New(w.end)},
		Limit:  5, Step: durationpb.New(time.Hour),
	}))
	spending, frozen := must(w.Spending(ctx, w.approver, 5)), must(w.Freezes(ctx, w.approver))
	w.want([]any{a.GetRequests().GetAnswered() > 0, len(spending.Charges), len(frozen)}, "[true 5 1]")
}

// twoLogs has the shorter first.
type twoLogs [2]*busyWorld

// best reads each in turn, and gives the least of their times.
func (logs twoLogs) best(rounds int, read func(*busyWorld)) (ratio, longerMs float64) {
	best := [2]time.Duration{time.Hour, time.Hour}
	for i := range 2 * rounds {
		began := time.Now()
		read(logs[i%2])
		best[i%2] = min(best[i%2], time.Since(began))
	}
	return float64(best[1]) / float64(best[0]), 1000 * best[1].Seconds()
}

func (logs twoLogs) compare(b *testing.B, name string, read func(*busyWorld)) {
	b.Run(name, func(b *testing.B) {
		var ratio, ms float64
		for b.Loop() {
			ratio, ms = logs.best(25, read)
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(ratio, "ratio")
		b.ReportMetric(ms, "ms")
	})
}

// search asks for the first page of every combination of filters, and reports the worst. A period is given by the
// numbers of its requests, so that both logs have the same rows to return.
func (logs twoLogs) search(b *testing.B) {
	type query struct {
		names  []string
		period []int
	}
	var queries []query
	for fields := range 1 << 5 {
		for _, values := range []string{
			"agent00 caller0 approver00 verb0 mandate0", "agent00 caller1 approver00 verb1 mandate0",
			"agent00 caller0 approver10 verb1 mandate1", "rare caller0 approver01 thing2 mandate0", "no no no no no",
		} {
			names := strings.Fields(values)
			for i := range names {
				if fields&(1<<i) == 0 {
					names[i] = ""
				}
			}
			for _, period := range [][]int{nil, {60, 1440}, {-60, -1}, {*longLogEntries, *longLogEntries + 60}} {
				queries = append(queries, query{names, period})
			}
		}
	}
	var worst, slowest float64
	var worstQuery query
	for b.Loop() {
		for _, q := range queries {
			read := func(w *busyWorld) {
				n := q.names
				req := &writv1.SearchRequest{Agent: n[0], Caller: n[1], Approver: n[2], Verb: n[3], MandateId: n[4]}
				if q.period != nil {
					req.Since, req.Until = timestamppb.New(w.at(q.period[0])), timestamppb.New(w.at(q.period[1]))
				}
				must(w.Search(b.Context(), w.auditor, req))
			}
			ratio, ms := logs.best(3, read)
			if ratio > worst || ms > slowest { // the worst of many short trials would be noise
				ratio, ms = logs.best(25, read)
			}
			if slowest = max(slowest, ms); ratio > worst {
				worst, worstQuery = ratio, q
			}
		}
	}
	b.Logf("the worst of %d searches is %q in %v", len(queries), worstQuery.names, worstQuery.period)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(worst, "worst-ratio")
	b.ReportMetric(slowest, "slowest-ms")
}
