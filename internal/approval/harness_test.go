package approval_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/approval/token"
	"github.com/writ/writ/internal/failure"
	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/receipt"
)

var (
	start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	key   = token.Key{Secret: []byte("a secret for tests")}
	to    = token.Audience{Caller: "tool", MandateID: "support"}

	ana = approval.Approver{Name: "ana", ID: "1", Groups: []string{"release", "dba"}}
	bo  = approval.Approver{Name: "bo", ID: "2", Groups: []string{"release"}}
	cy  = approval.Approver{Name: "cy", ID: "3"}
)

const ttl = 15 * time.Minute

func mandateWith(clause string) *policy.Policy {
	return policy.Compile([]byte(`---
{schema_version: writ-1, mandate_id: support, purpose: Test., default: deny,
  clauses: [{id: users, match: {kind: [administrative]}, ` + clause + `}]}`))
}

var (
	anyOne     = mandateWith("effect: escalate")
	twoOfThree = mandateWith("effect: escalate, approval: {quorum: 2}")
	denying    = mandateWith("effect: deny")
)

func deleteUser(why string) *action.Action {
	return action.Parse(fmt.Appendf(nil, `{"schema_version":"0.1-draft","requested_by":{"agent":"a","on_behalf_of":"Ana"},
		"justification":%q,"operation":{"kind":"administrative","verb":"delete_user","target":"users/1"}}`, why))
}

// world stands for the service and its store: it keeps the history, and writes what a rule gives.
type world struct {
	now     time.Time
	mandate *policy.Policy
	history approval.History
	frozen  string
	removed map[string]bool
	log     []approval.Step
}

func newWorld() *world { return &world{now: start, mandate: anyOne, removed: map[string]bool{}} }

func (w *world) roster(a approval.Answer) (approval.Approver, bool) {
	for _, who := range []approval.Approver{ana, bo, cy} {
		if who.Name == a.Approver && who.ID == a.ApproverID {
			return who, !w.removed[who.Name]
		}
	}
	return approval.Approver{}, false
}

func (w *world) preview(why string) *approval.Preview {
	w.now = w.now.Add(time.Millisecond)
	a, effects := deleteUser(why), receipt.Effects{Summary: "Delete user 1"}
	text := token.Issue(key, token.Nonce{}, token.Claims{
		Audience: to, ActionDigest: a.Digest, EffectsDigest: effects.Digest(), Issued: w.now, Expires: w.now.Add(ttl),
	})
	p, err := approval.OpenPreview([]token.Key{key}, text, to, a, effects)
	if err != nil {
		panic(err)
	}
	return p
}

func (w *world) snapshot(p *approval.Preview) approval.Snapshot {
	return approval.Snapshot{
		Preview: p, Decision: approval.Decide(w.mandate, p.Action, w.now), Roster: w.roster,
		History: w.history, Frozen: w.frozen,
	}
}

// run applies a rule, and panics if the rule changed the history that it was given.
func (w *world) run(rule func() (approval.Result, error)) (approval.Result, error) {
	before, _ := json.Marshal(w.history)
	result, err := rule()
	if after, _ := json.Marshal(w.history); string(after) != string(before) {
		panic("the rule changed its input")
	}
	for _, c := range result.Changes {
		for _, e := range c.Events {
			c.NoteEntry(e, int64(len(w.log)))
			w.log = append(w.log, e.Step)
		}
		if i := slices.IndexFunc(w.history, func(r *approval.Request) bool { return r.ID == c.Request.ID }); i >= 0 {
			w.history[i] = c.Request
		} else {
			w.history = append(w.history, c.Request)
		}
	}
	return result, err
}

func (w *world) newID() string { return fmt.Sprint("req", len(w.history)) }

func (w *world) ask(p *approval.Preview) (approval.Result, error) {
	return w.run(func() (approval.Result, error) { return w.snapshot(p).Ask(w.newID(), w.now) })
}

func (w *world) answer(p *approval.Preview, by approval.Approver, yes bool) (approval.Result, error) {
	return w.run(func() (approval.Result, error) {
		return w.snapshot(p).Answer(approval.Reply{By: by, Approved: yes}, w.newID(), w.now)
	})
}

func (w *world) confirm(p *approval.Preview, attempt string) (approval.Result, error) {
	return w.run(func() (approval.Result, error) {
		return w.snapshot(p).Confirm(attempt, func(string) bool { return true }, w.now)
	})
}

func (w *world) report(caller, attempt string, succeeded bool) (approval.Result, error) {
	in := approval.Execution{Caller: caller, Attempt: attempt, Succeeded: succeeded}
	return w.run(func() (approval.Result, error) { return approval.Report(w.history[0], in, w.now) })
}

// outcome is a refusal's reason or code, or else how many requests changed.
func outcome(result approval.Result, err error) string {
	if e, ok := errors.AsType[*failure.Error](err); ok {
		return cmp.Or(e.Reason, e.Code.String())
	}
	return fmt.Sprint(len(result.Changes), " changed")
}

func want(t *testing.T, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
