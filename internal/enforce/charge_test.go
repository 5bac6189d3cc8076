package enforce_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/writ/writ/client"
	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/enforce"
	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/server/servertest"
)

const budgeted = `---
{schema_version: writ-1, mandate_id: m, purpose: Test., default: deny, budgets: [{id: b, max_count: 3, window: 1h}], clauses: [
  {id: never, effect: deny, match: {kind: [file], target_prefix: [/never/]}},
  {id: ask, effect: escalate, match: {kind: [file], target_prefix: [/ask/]}},
  {id: costly, effect: escalate, budgets: [b], match: {kind: [file], target_prefix: [/costly/]}},
  {id: paid, effect: permit, budgets: [b], match: {kind: [file], target_prefix: [/paid/]}},
  {id: go, effect: permit, match: {kind: [file], target_prefix: [/go/]}}]}`

type till struct {
	*enforce.Gate
	t      *testing.T
	client *client.Client
	inbox  writv1.ApprovalServiceClient
}

func newTill(t *testing.T) till {
	server := servertest.Start(t, budgeted)
	c := must(client.Dial(client.Config{Addr: server.Addr, Key: server.CallerKey}))
	t.Cleanup(func() { c.Close() })
	return till{enforce.Remote(c, "m"), t, c, writv1.NewApprovalServiceClient(server.Conn(server.ApproverKey))}
}

func (k till) holds(want string) {
	k.t.Helper()
	probe := []client.BatchItem{{Action: build("/paid/probe", "")}}
	d := k.client.CheckBatch(k.t.Context(), "m", probe, client.BatchOptions{Shadow: true})[0]
	if len(d.Budgets()) != 1 || d.Budgets()[0].GetBefore() != want {
		k.t.Fatalf("the total is %v (%s), want %s", d.Budgets(), d.Reason, want)
	}
}

func (k till) decides(call enforce.Call, want client.Outcome, total string) enforce.Answer {
	k.t.Helper()
	answer := k.Decide(k.t.Context(), call)
	if answer.Outcome != want {
		k.t.Fatalf("got %s (%s), want %s", answer.Outcome, answer.Reason, want)
	}
	k.holds(total)
	return answer
}

// approve has every request of a call approved.
func (k till) approve(call enforce.Call) enforce.Answer {
	k.t.Helper()
	answer := k.Decide(k.t.Context(), call)
	pending, ok := errors.AsType[*enforce.Pending](k.Granted(k.t.Context(), call, answer))
	if !ok {
		k.t.Fatalf("nothing is pending for %+v", answer)
	}
	for _, link := range pending.Links {
		must(k.inbox.Approve(k.t.Context(), &writv1.ApproveRequest{RequestId: path.Base(link)}))
	}
	return answer
}

func linked(targets ...string) enforce.Call {
	call := callOn(targets...)
	call.Alternatives = map[int]bool{1: true}
	return call
}

func TestALocalFileNeverPermitsByABudget(t *testing.T) {
	gate := enforce.Local(policy.Compile([]byte(budgeted)))
	for _, target := range []string{"/paid/a", "/costly/a"} {
		if a := gate.Decide(t.Context(), callOn("/go/a", target)); a.Outcome != client.Deny || !strings.Contains(a.Reason, "local file") {
			t.Errorf("%s: got %+v", target, a)
		}
	}
	call := callOn("/go/a")
	call.Guesses = callOn("/paid/a").Actions
	if a := gate.Decide(t.Context(), call); a.Outcome != client.Permit {
		t.Errorf("a guess needs no permit: got %+v", a)
	}
}

func TestACallIsChargedOnceAndAllOrNone(t *testing.T) {
	k := newTill(t)
	if a := k.decides(callOn("/paid/a", "/no"), client.Deny, "0"); a.Code != "default" {
		t.Errorf("the answer hides its cause: %+v", a)
	}
	k.decides(callOn("/paid/a", "/ask/a"), client.Escalate, "0")
	k.decides(callOn("/paid/a", "/paid/b", "/paid/c", "/paid/d"), client.Deny, "0")
	guessed := callOn("/paid/a")
	guessed.Guesses = callOn("/never/a").Actions
	k.decides(guessed, client.Deny, "0")
	twoBatches := callOn("/paid/a")
	for i := range 1000 {
		twoBatches.Actions = append(twoBatches.Actions, build(fmt.Sprint("/go/", i), ""))
	}
	twoBatches.Actions = append(twoBatches.Actions, build("/no", ""))
	k.decides(twoBatches, client.Deny, "0")

	guessed.Guesses = callOn("/paid/guess").Actions
	k.decides(guessed, client.Permit, "1")
	answer := k.decides(linked("/paid/link", "/paid/file", "/paid/other"), client.Permit, "3")
	k.decides(callOn("/paid/a"), client.Deny, "3")
	must(0, k.GiveBack(t.Context(), answer))
	k.holds("1")
}

func TestAShadowChargesNothing(t *testing.T) {
	k, record := newTill(t), new(bytes.Buffer)
	k.Shadow(record)
	k.decides(callOn("/paid/a"), client.Permit, "0")
	if !strings.Contains(record.String(), `"outcome":"permit"`) {
		t.Error(record)
	}
}

func TestAnApprovedCallIsChargedOnce(t *testing.T) {
	k := newTill(t)
	for i, call := range []enforce.Call{callOn("/paid/a", "/ask/a"), linked("/costly/link", "/costly/file")} {
		answer := k.approve(call)
		if !must(k.Ruled(t.Context(), call, answer)) {
			t.Error("the host's own prompt would do, and would charge nothing")
		}
		must(0, k.Granted(t.Context(), call, answer))
		k.holds(fmt.Sprint(i + 1))
	}

	call := callOn("/paid/waits", "/ask/waits")
	done := make(chan error)
	go func() {
		done <- k.Approved(t.Context(), call, k.Decide(t.Context(), call), time.Minute, func(context.Context) error { return nil })
	}()
	for {
		select {
		case err := <-done:
			must(0, err)
			k.holds("3")
			return
		case <-time.After(50 * time.Millisecond):
			for _, r := range must(k.inbox.ListRequests(t.Context(), &writv1.ListRequestsRequest{State: writv1.State_STATE_PENDING})).GetRequests() {
				must(k.inbox.Approve(t.Context(), &writv1.ApproveRequest{RequestId: r.GetId()}))
			}
		}
	}
}

func TestGrantsAreGivenBackOnlyIfTheToolWasNotReached(t *testing.T) {
	k := newTill(t)
	for _, c := range []struct {
		err   error
		total string
	}{{enforce.NotRunError{Err: errors.New("cancelled")}, "0"}, {errors.New("the tool failed"), "2"}} {
		call := callOn("/costly/a", "/costly/b")
		if err := k.Approved(t.Context(), call, k.approve(call), 0, func(context.Context) error { return c.err }); !errors.Is(err, c.err) {
			t.Fatal(err)
		}
		k.holds(c.total)
	}
}

func TestACallThatIsRefusedPartWayIsGivenBack(t *testing.T) {
	k, call := newTill(t), callOn("/costly/a", "/costly/b")
	answer := k.approve(call)
	k.decides(callOn("/paid/a", "/paid/b"), client.Permit, "2")
	if err := k.Granted(t.Context(), call, answer); err == nil || !strings.Contains(err.Error(), "over_budget") {
		t.Fatal(err)
	}
	k.holds("2")
}
