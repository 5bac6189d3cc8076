package service_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/audit"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/receipt"
	"github.com/writ/writ/internal/service/search"
	"github.com/writ/writ/internal/store"
)

// addPast stores requests that ended long ago: half expired, and half at that stage.
func (w *world) addPast(mandate string, stage approval.Stage, n int) {
	for ; n > 0; n -= 200 {
		must(0, w.cfg.Store.Update(w.t.Context(), func(tx *store.Tx) error {
			for i := range min(n, 200) {
				r := &approval.Request{Stage: []approval.Stage{stage, approval.Open}[i%2], Expires: time.Unix(1e9, 0)}
				r.Entry = tx.Log(audit.Event{What: audit.Requested, Content: audit.Content{
					ActionJSON: deleteUser("past", "Asked."), Effects: receipt.Effects{Summary: "Delete a past user"},
				}})
				r.ID, r.Subject = fmt.Sprint("past", r.Entry), approval.Subject{Caller: "tool", MandateID: mandate, OperationDigest: fmt.Sprint(r.Entry)}
				if err := tx.Put(r); err != nil {
					return err
				}
			}
			return nil
		}))
	}
}

// search reads every page, of exact matches and then of partial ones, and gives the summaries and how many calls that took.
func (w *world) search(who *identity.Principal, query search.Query) (summaries []string, calls int) {
	for calls == 0 || query.Page != "" {
		page := must(w.History(w.t.Context(), who, query))
		for _, r := range page.Requests {
			summaries = append(summaries, r.GetPreview().GetEffects().GetSummary())
		}
		query.Page, calls = page.Next, calls+1
	}
	if query.Text != "" && !query.Partial {
		query.Partial = true
		rest, more := w.search(who, query)
		return append(summaries, rest...), calls + more
	}
	return summaries, calls
}

func TestHistorySearch(t *testing.T) {
	w := newWorld(t)
	req := previewRequest("a_b", "Asked.")
	req.Effects.Summary = "Éa"
	req.ActionJson = strings.Replace(req.GetActionJson(), `"verb"`, `"parameters":{"share":"50%","n":9007199254740993,"who":"報告"},"verb"`, 1)
	id := must(w.request(w.previewOf(req))).GetId()
	req = previewRequest("axb", "Asked.")
	req.Effects.Summary = "B"
	must(w.reject(w.previewOf(req)))
	for text, want := range map[string]string{
		"": "B Éa", "tool": "B Éa", "SUPPORT users": "B Éa", "éA": "Éa", "a_b": "Éa", "%": "Éa", "報告": "Éa", "9007199254740993": "Éa",
		id: "Éa", strings.ToLower(id[4:]): "Éa", "axb share": "", "salt": "", "'; --": "",
		`"` + id + `"`: "Éa", `"delete_user users/axb"`: "B", `"users/ax"`: "", w.approver.Name: "B",
	} {
		if got, _ := w.search(w.approver, search.Query{Text: text}); strings.Join(got, " ") != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
	got, _ := w.search(w.approver, search.Query{State: writv1.State_STATE_REJECTED})
	w.want(got, []string{"B"})

	other := w.add("other", identity.Approver, "billing")
	for _, text := range []string{"", id} {
		got, _ = w.search(other, search.Query{Text: text})
		w.want(len(got), 0)
	}
	_, _, err := w.Trail(t.Context(), other, id)
	w.want(outcome(0, err), codes.PermissionDenied)
	w.want(outcome(w.History(t.Context(), w.caller, search.Query{})), codes.PermissionDenied)
	w.want(outcome(w.History(t.Context(), w.approver, search.Query{Text: strings.Repeat("x", 257)})), codes.InvalidArgument)
}

func TestHistoryIsReadInStretches(t *testing.T) {
	w := newWorld(t)
	id := must(w.request(w.preview("oldest"))).GetId()
	w.addPast("support", approval.Rejected, 1100)
	w.want(fmt.Sprint(w.search(w.approver, search.Query{Text: "oldest"})), "[Delete user oldest] 4")
	w.want(fmt.Sprint(w.search(w.approver, search.Query{Text: id})), "[Delete user oldest] 2")
	must(w.request(w.preview("oldest-but-one")))
	w.want(fmt.Sprint(w.search(w.approver, search.Query{Text: "oldest"})), "[Delete user oldest Delete user oldest-but-one] 4")
	all, calls := w.search(w.approver, search.Query{})
	w.want([]int{len(all), calls}, []int{1102, 45})
}

// BenchmarkConsole reports how much longer each read takes with 100,000 past requests than with 100.
func BenchmarkConsole(b *testing.B) {
	var worlds [2]*world
	var few [2]*identity.Principal
	for i, past := range []int{100, 100_000} {
		w := newWorld(b)
		w.addPast("rare", approval.Rejected, 10)
		w.addPast("support", approval.Failed, 10)
		w.addPast("support", approval.Rejected, past-20)
		for user := range 10 {
			must(w.request(w.preview(fmt.Sprint(user))))
		}
		w.approver = w.add("both", identity.Approver, "support", "rare")
		worlds[i], few[i] = w, w.add("few", identity.Approver, "rare")
	}
	done := errors.New("caught up")
	inbox := func(w *world, who *identity.Principal) {
		w.want(w.Watch(b.Context(), who, func(*writv1.Request) error { return nil }, func() error { return done }), done)
	}
	history := func(query search.Query) func(*world, *identity.Principal) {
		return func(w *world, who *identity.Principal) { must(w.History(b.Context(), who, query)) }
	}
	for _, c := range []struct {
		name string
		few  bool
		read func(*world, *identity.Principal)
	}{
		{"inbox", false, inbox},
		{"history", false, history(search.Query{})},
		{"rare-state", false, history(search.Query{State: writv1.State_STATE_FAILED})},
		{"search-hit", false, history(search.Query{Text: "past"})},
		{"search-miss", false, history(search.Query{Text: "absent"})},
		{"few-inbox", true, inbox},
		{"few-history", true, history(search.Query{})},
		{"few-search-miss", true, history(search.Query{Text: "absent"})},
	} {
		b.Run(c.name, func(b *testing.B) {
			var took [2]time.Duration
			for b.Loop() {
				for i, w := range worlds {
					who, start := w.approver, time.Now()
					if c.few {
						who = few[i]
					}
					c.read(w, who)
					took[i] += time.Since(start)
				}
			}
			b.ReportMetric(float64(took[1])/float64(took[0]), "ratio")
			b.ReportMetric(took[1].Seconds()*1000/float64(b.N), "large-ms")
		})
	}
}
