package enforce_test

import (
	"context"
	"errors"
	"path"
	"testing"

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
