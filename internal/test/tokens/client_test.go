package tokens_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/writ/writ/client"
	writv1 "github.com/writ/writ/gen/writ/v1"
)

func inTenant(verb, name string) client.Action {
	return client.Action{
		Agent: "a", OnBehalfOf: name, Kind: "administrative", Verb: verb, Target: "tenants/" + name, Justification: "A test.",
	}
}

func TestConcurrentCallsKeepTheirOwnUsers(t *testing.T) {
	s := newStage(t)
	var all sync.WaitGroup
	for i := range 16 {
		all.Go(func() {
			name := fmt.Sprint("u", i)
			ctx := client.WithUserToken(t.Context(), s.token(name, 0))
			if err := s.caller.Check(ctx, "m", inTenant("get", name)).Err(); err != nil {
				t.Error(name, err)
			}
			if err := s.caller.Check(ctx, "m", inTenant("get", "other")).Err(); status.Code(err) != codes.PermissionDenied {
				t.Error("for another user:", err)
			}
			if s.caller.Check(t.Context(), "m", inTenant("get", name)).Permitted() {
				t.Error("a call with no token was for", name)
			}
		})
	}
	all.Wait()
	for _, bad := range []string{"hunter22", "hunter22\nx"} {
		err := s.caller.Check(client.WithUserToken(t.Context(), bad), "m", inTenant("get", "ann")).Err()
		if status.Code(err) != codes.Unauthenticated || strings.Contains(err.Error(), "hunter22") {
			t.Error(err)
		}
	}
}

func TestABatchOnTheConnectionIsForTheUser(t *testing.T) {
	s := newStage(t)
	ctx := client.WithUserToken(t.Context(), s.token("ann", 0))
	reply := must(writv1.NewDecisionServiceClient(s.caller.Conn()).CheckBatch(ctx, &writv1.CheckBatchRequest{
		MandateId: "m",
		Checks: []*writv1.CheckItem{{ActionJson: `{"schema_version":"0.1-draft","requested_by":{"agent":"a","on_behalf_of":"ann"},
			"operation":{"kind":"administrative","verb":"get","target":"tenants/ann"},"justification":"A test."}`}},
	}))
	if d := reply.GetDecisions()[0]; d.GetOutcome() != writv1.Outcome_OUTCOME_PERMIT {
		t.Error(d)
	}
}

func TestAToolOutlastsItsUsersToken(t *testing.T) {
	s := newStage(t)
	tool := client.NewTool(s.caller, "m",
		func(_ context.Context, name string) (client.Plan, error) {
			return client.Plan{Action: inTenant("delete", name), Effects: client.Effects{Summary: "Delete"}}, nil
		},
		func(context.Context, string, client.Approved) (string, error) { return "deleted", nil })
	as := func(name string, life time.Duration) context.Context {
		return client.WithUserToken(t.Context(), s.token(name, life))
	}
	p := must(tool.Preview(as("ann", 0), "ann"))
	if !strings.Contains(p.UserJSON, `"tenant":"ann"`) {
		t.Error("the claims are", p.UserJSON)
	}
	must(s.caller.RequestApproval(as("ann", -time.Hour), p, time.Millisecond))
	s.approve(time.Now())
	if _, err := tool.Confirm(as("bob", 0), "ann", p.Token); err == nil {
		t.Fatal("another user confirmed")
	}
	must(tool.Confirm(t.Context(), "ann", p.Token))
}

func TestTheHookReadsARenewedToken(t *testing.T) {
	s := newStage(t)
	event := fmt.Sprintf(`{"hook_event_name":"PreToolUse","cwd":%q,"tool_name":"Bash","tool_input":{"command":"ls"}}`, t.TempDir())
	hook := func() int {
		_, code := s.writ(event, "hook", "--agent", "claude-code", "--mandate-id", "m", "--addr", s.addr, "--key-file", s.keyFile)
		return code
	}
	s.renew(-time.Hour)
	if hook() == 0 {
		t.Error("an expired token let the tool run")
	}
	must(0, os.WriteFile(s.keyFile, nil, 0o600))
	time.AfterFunc(50*time.Millisecond, func() { s.renew(time.Hour) })
	if hook() != 0 {
		t.Error("a renewal blocked the tool")
	}
}
