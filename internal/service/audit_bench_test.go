package service_test

import (
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/audit"
	"github.com/writ/writ/internal/store"
)

var searchEntries = flag.Int("search-entries", 1_000_000, "the size of the longer log in BenchmarkSearch")

var searchEpoch = time.Date(2029, 1, 1, 0, 0, 0, 0, time.UTC)

// searchedWorld has a log of requests, one a minute, with four entries each. They belong to two teams that share no
// agent, caller, approver, verb or mandate, so that a query which mixes the teams has common values that never meet.
// One early request has an agent of its own.
func searchedWorld(b *testing.B, entries int) *world {
	w, began := newWorld(b), time.Now()
	for from := 0; from < entries/4; from += 500 {
		must(0, w.cfg.Store.Update(b.Context(), func(tx *store.Tx) error {
			for i := from; i < from+500; i++ {
				team := fmt.Sprint(i % 2)
				e := audit.Event{
					At: searchEpoch.Add(time.Duration(i) * time.Minute), RequestID: fmt.Sprintf("req_%020d", i),
					Subject: approval.Subject{Caller: "caller" + team, MandateID: "mandate" + team},
					Verb:    fmt.Sprint("verb", team, "_thing", i/2%3),
				}
				for _, e.What = range []string{audit.Requested, audit.Approved, audit.Granted, audit.Succeeded} {
					e.Agent, e.Actor = "", fmt.Sprint("approver", team, i/6%3)
					if e.What == audit.Requested {
						if e.Agent = fmt.Sprint("agent", team, i/2%5); i == 100 {
							e.Agent = "rare"
						}
					}
					tx.Log(e)
				}
			}
			return nil
		}))
	}
	logged := time.Now()
	must(0, w.cfg.Store.Index(b.Context(), int64(entries)))
	b.Logf("%d entries: logged in %v, and indexed in %v", entries, logged.Sub(began), time.Since(logged))
	return w
}

// BenchmarkSearch asks for the first page of every combination of filters, in a log and in one ten times as long. It
// reports the worst ratio of their times.
func BenchmarkSearch(b *testing.B) {
	worlds := []*world{searchedWorld(b, *searchEntries/10), searchedWorld(b, *searchEntries)}
	early := func(hours time.Duration) *timestamppb.Timestamp {
		return timestamppb.New(searchEpoch.Add(hours * time.Hour))
	}
	var queries []*writv1.SearchRequest
	for fields := range 1 << 5 {
		for _, values := range []string{
			"agent00 caller0 approver00 verb0 mandate0", "agent00 caller1 approver00 verb1 mandate0",
			"agent00 caller0 approver10 verb1 mandate1", "rare caller0 approver01 thing2 mandate0", "no no no no no",
		} {
			v := strings.Fields(values)
			for i := range v {
				if fields&(1<<i) == 0 {
					v[i] = ""
				}
			}
			for _, times := range [][2]*timestamppb.Timestamp{{}, {early(1), early(24)}, {nil, early(-1)}, {early(1e6), nil}} {
				queries = append(queries, &writv1.SearchRequest{
					Agent: v[0], Caller: v[1], Approver: v[2], Verb: v[3], MandateId: v[4], Since: times[0], Until: times[1],
				})
			}
		}
	}
	var worst, slowest float64
	var worstQuery *writv1.SearchRequest
	for b.Loop() {
		for _, q := range queries {
			best := [2]time.Duration{time.Hour, time.Hour}
			for i := range 2 * 7 {
				began := time.Now()
				must(worlds[i%2].Search(b.Context(), worlds[i%2].auditor, q))
				best[i%2] = min(best[i%2], time.Since(began))
			}
			if ratio := float64(best[1]) / float64(best[0]); ratio > worst {
				worst, worstQuery = ratio, q
			}
			slowest = max(slowest, best[1].Seconds())
		}
	}
	b.Logf("the worst of %d searches is {%v}", len(queries), worstQuery)
	b.ReportMetric(worst, "worst-ratio")
	b.ReportMetric(1000*slowest, "slowest-ms")
}
