package approval_test

import (
	"cmp"
	"errors"
	"flag"
	"os"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/policy"
)

// TestMain seeds the properties. The -rapid.seed and -rapid.checks flags still override it.
func TestMain(m *testing.M) {
	seed := cmp.Or(os.Getenv("RAPID_SEED"), "1")
	err := errors.Join(flag.Set("rapid.seed", seed), flag.Set("rapid.checks", "500"),
		flag.Set("rapid.nofailfile", "true"))
	if err != nil {
		panic(err)
	}
	m.Run()
}

// In any order of calls and changes, a grant is made exactly when the request shows as approved and
// nothing bars it, and only with enough approvals that no other grant has used.
func TestEveryGrantHasItsOwnApprovals(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld()
		previews := []*approval.Preview{w.preview("Asked.")}
		pick := func() *approval.Preview { return rapid.SampledFrom(previews).Draw(t, "preview") }
		someone := rapid.SampledFrom([]approval.Approver{ana, bo, cy})
		seldom := func() bool { return rapid.IntRange(0, 4).Draw(t, "chance") == 4 }
		quorum := map[*policy.Policy]int{anyOne: 1, twoOfThree: 2}
		approvedBy, granted := map[string]map[string]bool{}, map[string]bool{}
		spent := map[*approval.Preview]bool{}
		t.Repeat(map[string]func(*rapid.T){
			"preview": func(t *rapid.T) {
				previews = append(previews,
					w.preview(rapid.SampledFrom([]string{"Asked.", "Reworded."}).Draw(t, "why")))
			},
			"ask": func(*rapid.T) { _, _ = w.ask(pick()) },
			"answer": func(t *rapid.T) {
				who, yes := someone.Draw(t, "who"), !seldom()
				if result, err := w.answer(pick(), who, yes); err == nil && yes {
					if approvedBy[result.Request.ID] == nil {
						approvedBy[result.Request.ID] = map[string]bool{}
					}
					approvedBy[result.Request.ID][who.Name] = true
				}
			},
			"confirm": func(t *rapid.T) {
				p, count := pick(), 0
				live := w.history.Live(p.Subject, w.now)
				if live != nil {
					for name := range approvedBy[live.ID] {
						if !w.removed[name] {
							count++
						}
					}
				}
				enough := quorum[w.mandate] > 0 && count >= quorum[w.mandate]
				if live != nil {
					terms := w.snapshot(p).Decision.Terms().Applied(p.Action, live.Answers, w.roster)
					if state, _ := live.State(terms, w.roster, w.now); (state == approval.Approved) != enough {
						t.Fatalf("the request is %s with %d approvals", state, count)
					}
				}
				barred := w.frozen != "" || !w.now.Before(p.Token.Expires()) || spent[p] ||
					w.history.Rejection(p.Subject, w.now) != nil
				result, err := w.confirm(p, rapid.SampledFrom([]string{"a", "b"}).Draw(t, "attempt"))
				if made := len(result.Changes) > 0; made != (enough && !barred) || made && granted[live.ID] {
					t.Fatalf("granted: %v, with %d approvals, barred: %v, error: %v", made, count, barred, err)
				} else if made {
					granted[live.ID] = true
					for _, other := range previews {
						spent[other] = spent[other] || other.Subject == p.Subject
					}
				}
			},
			"change": func(t *rapid.T) {
				w.now = w.now.Add(time.Duration(rapid.IntRange(0, 8).Draw(t, "minutes")) * time.Minute)
				w.mandate = rapid.SampledFrom([]*policy.Policy{anyOne, anyOne, twoOfThree, denying}).Draw(t, "mandate")
				w.removed[someone.Draw(t, "who").Name], w.frozen = seldom(), ""
				if seldom() {
					w.frozen = "mandate"
				}
			},
			"": func(t *rapid.T) {
				for _, r := range w.history {
					if r.Live(w.now) && (w.history.Live(r.Subject, w.now) != r || w.history.Rejection(r.Subject, w.now) != nil) {
						t.Fatalf("%s is live beside another for its subject, or beside a rejection", r.ID)
					}
				}
			},
		})
	})
}
