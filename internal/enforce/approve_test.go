package enforce_test

import (
	"context"
	"errors"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/writ/writ/client"
	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/enforce"
	"github.com/writ/writ/server/servertest"
)

func TestACallRunsOnceAfterAllItsApprovals(t *testing.T) {
	server := servertest.Start(t, mandate)
	c := must(client.Dial(client.Config{Addr: server.Addr, Key: server.CallerKey}))
	defer c.Close()
	gate, inbox := enforce.Remote(c, "m"), writv1.NewApprovalServiceClient(server.Conn(server.ApproverKey))
	runs := 0
	send := func(call enforce.Call, wantPending, wantRuns int) []string {
		t.Helper()
		err := gate.Approved(t.Context(), call, gate.Decide(t.Context(), call), 0, func(context.Context) error { runs++; return nil })
		pending := new(enforce.Pending)
		if err != nil && !errors.As(err, &pending) || len(pending.Links) != wantPending || runs != wantRuns {
			t.Fatalf("%d runs, and %v", runs, err)
		}
		return pending.Links
	}
	call := callOn("/ask/a", "/go/a", "/ask/b")
	links := send(call, 2, 0)
	must(inbox.Approve(t.Context(), &writv1.ApproveRequest{RequestId: path.Base(links[0])}))
	send(call, 1, 0)
	must(inbox.Approve(t.Context(), &writv1.ApproveRequest{RequestId: path.Base(links[1])}))
	send(callOn("/ask/a", "/go/other", "/ask/b"), 2, 0)
	send(call, 0, 1)
	send(call, 2, 1)
}

func TestARequestIsWithdrawnByTheLastCallThatWaitsForIt(t *testing.T) {
	server := servertest.Start(t, mandate)
	c := must(client.Dial(client.Config{Addr: server.Addr, Key: server.CallerKey}))
	defer c.Close()
	gate, call := enforce.Remote(c, "m"), callOn("/ask/a")
	answer := gate.Decide(t.Context(), call)
	open := func() string {
		pending, _ := errors.AsType[*enforce.Pending](gate.Granted(t.Context(), call, answer))
		return path.Base(pending.Links[0])
	}
	wait := func(sendings int) (cancel func(), ended <-chan error) {
		ctx, cancel := context.WithCancel(t.Context())
		end := make(chan error, 1)
		go func() { end <- gate.Approved(ctx, call, answer, time.Minute, nil) }()
		for gate.Sendings() < sendings {
			time.Sleep(time.Millisecond)
		}
		return cancel, end
	}
	id := open()
	cancelFirst, first := wait(1)
	cancelSecond, second := wait(2)
	cancelFirst()
	<-first
	if state := must(c.Status(t.Context(), id, 0)).GetState(); state != writv1.State_STATE_PENDING {
		t.Fatalf("another call waits, and the request is %v", state)
	}
	cancelSecond()
	<-second
	if state := must(c.Status(t.Context(), id, 0)).GetState(); state != writv1.State_STATE_WITHDRAWN {
		t.Fatalf("no call waits, and the request is %v", state)
	}

	// Another process withdraws it. If that comes before the wait has begun, the call asks again.
	cancel, third := wait(1)
	defer cancel()
	for {
		must(c.Withdraw(t.Context(), open()))
		select {
		case err := <-third:
			if err == nil || !strings.Contains(err.Error(), "was withdrawn") {
				t.Fatalf("got %v", err)
			}
			return
		case <-time.After(50 * time.Millisecond):
		}
	}
}

func TestEachGrantOfACallGetsTheOutcomeOfItsExecution(t *testing.T) {
	server := servertest.Start(t, mandate)
	c := must(client.Dial(client.Config{Addr: server.Addr, Key: server.CallerKey}))
	defer c.Close()
	gate, inbox := enforce.Remote(c, "m"), writv1.NewApprovalServiceClient(server.Conn(server.ApproverKey))
	call := callOn("/ask/a", "/ask/b")
	run := func(ctx context.Context, want writv1.State, do func(second string) error) error {
		t.Helper()
		answer := gate.Decide(ctx, call)
		pending, _ := errors.AsType[*enforce.Pending](gate.Granted(ctx, call, answer))
		first, second := path.Base(pending.Links[0]), path.Base(pending.Links[1])
		must(inbox.Approve(ctx, &writv1.ApproveRequest{RequestId: first}))
		must(inbox.Approve(ctx, &writv1.ApproveRequest{RequestId: second}))
		err := gate.Approved(ctx, call, answer, time.Minute, func(context.Context) error { return do(second) })
		if state := must(c.Status(t.Context(), first, 0)).GetState(); state != want {
			t.Errorf("got %v and %v, want %v", state, err, want)
		}
		return err
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if err := run(ctx, writv1.State_STATE_FAILED, func(string) error {
		cancel()
		return enforce.NotRunError{Err: ctx.Err()}
	}); errors.Is(err, client.ErrOutcomeUnknown) {
		t.Errorf("a call that was never sent: %v", err)
	}
	// The second grant's report is refused, as it has been settled otherwise.
	if err := run(t.Context(), writv1.State_STATE_SUCCEEDED, func(second string) error {
		must(inbox.Settle(t.Context(), &writv1.SettleRequest{RequestId: second, Note: "Nothing yet."}))
		return nil
	}); !errors.Is(err, client.ErrUnreported) {
		t.Errorf("a report that failed: %v", err)
	}
}
