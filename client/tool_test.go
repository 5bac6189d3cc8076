package client_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/writ/writ/client"
	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/server/servertest"
)

type deleter struct {
	*client.Tool[string, string]
	t        *testing.T
	inbox    writv1.ApprovalServiceClient
	state    string
	runs     int
	approved client.Approved
	fault    func() error
}

func deletion(target string) client.Action {
	return client.Action{Agent: "tester", Kind: "administrative", Verb: "delete_user", Target: target, Justification: "A test."}
}

func newDeleter(t *testing.T, s *servertest.Server, c *client.Client) *deleter {
	d := &deleter{t: t, inbox: writv1.NewApprovalServiceClient(s.Conn(s.ApproverKey)), fault: func() error { return nil }}
	d.Tool = client.NewTool(c, "support",
		func(_ context.Context, target string) (client.Plan, error) {
			return client.Plan{Action: deletion(target), Effects: client.Effects{Summary: "Delete " + target, State: d.state}}, nil
		},
		func(_ context.Context, _ string, approved client.Approved) (string, error) {
			d.runs, d.approved = d.runs+1, approved
			return "deleted", d.fault()
		})
	return d
}

func (d *deleter) preview(target string) *client.Preview {
	d.t.Helper()
	p, err := d.Preview(d.t.Context(), target)
	if err != nil {
		d.t.Fatal(err)
	}
	return p
}

func (d *deleter) approve(target string) (token, requestID string) {
	d.t.Helper()
	p := d.preview(target)
	reply, err := d.inbox.Approve(d.t.Context(), &writv1.ApproveRequest{Preview: p.Message})
	if err != nil {
		d.t.Fatal(err)
	}
	return p.Token, reply.GetRequest().GetId()
}

func (d *deleter) wantHistory(id string, runs int, state writv1.State, detail string) {
	d.t.Helper()
	reply, err := d.inbox.GetRequest(d.t.Context(), &writv1.GetRequestRequest{RequestId: id})
	if r := reply.GetRequest(); err != nil || d.runs != runs || r.GetState() != state || !strings.Contains(r.GetReportDetail(), detail) {
		d.t.Errorf("got %d runs, %v, %.80q, %v; want %d, %v, %q", d.runs, r.GetState(), r.GetReportDetail(), err, runs, state, detail)
	}
}

func wantRefusal(t *testing.T, err error, reason client.Reason) {
	t.Helper()
	if r, ok := errors.AsType[*client.Refusal](err); !ok || r.Reason != reason || strings.HasPrefix(r.Message, string(reason)) {
		t.Errorf("got %v, want the refusal %s", err, reason)
	}
}

func TestToolExecutesOnceAndOnlyWhatWasApproved(t *testing.T) {
	s := start(t)
	c := dial(t, client.Config{Addr: s.Addr, Key: s.CallerKey})
	d := newDeleter(t, s, c)
	refused := func(target, token string, reason client.Reason) {
		t.Helper()
		_, err := d.Confirm(t.Context(), target, token)
		wantRefusal(t, err, reason)
	}
	_, err := d.Preview(t.Context(), "staff/1")
	wantRefusal(t, err, client.Denied)
	refused("users/1", "invented", client.TokenInvalid)
	refused("users/1", d.preview("users/1").Token, client.ApprovalPending)

	token, id := d.approve("users/1")
	refused("users/2", token, client.ActionChanged)
	d.state = "changed"
	refused("users/1", token, client.EffectsChanged)
	d.state = ""
	d.wantHistory(id, 0, writv1.State_STATE_APPROVED, "")

	if result, err := d.Confirm(t.Context(), "users/1", token); result != "deleted" || err != nil {
		t.Fatalf("got %q, %v", result, err)
	}
	refused("users/1", token, client.AlreadyUsed)
	d.wantHistory(id, 1, writv1.State_STATE_SUCCEEDED, "")

	keys, err := c.Keys(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	v := client.Verifier{Keys: keys, MandateID: "support", GrantOnly: true}
	if err := v.Grant(d.approved.Grant, deletion("users/1"), &d.approved.Effects); err != nil {
		t.Error(err)
	}
	if err := v.Grant(d.approved.Grant, deletion("users/1"), &client.Effects{Summary: "Other"}); !errors.Is(err, client.ErrUnverified) {
		t.Errorf("other effects: got %v", err)
	}
}

func TestAPermitInAPreviewIsNotLeaveToExecute(t *testing.T) {
	s := start(t)
	tool := client.NewTool[int, int](dial(t, client.Config{Addr: s.Addr, Key: s.CallerKey}), "sandbox",
		func(context.Context, int) (client.Plan, error) {
			return client.Plan{Action: write("/workspace/project/a"), Effects: client.Effects{Summary: "Overwrite a"}}, nil
		}, nil)
	tool.TTL = time.Minute
	p, err := tool.Preview(t.Context(), 0)
	if err != nil || p.Decision.Outcome != client.Permit || p.Decision.Permitted() || time.Until(p.ExpiresAt) > 2*time.Minute {
		t.Fatalf("got %+v, %v", p, err)
	}
	wantRefusal(t, p.Decision.Err(), client.NeedsApproval)
}

func TestToolReportsFailure(t *testing.T) {
	s := start(t)
	for i, tc := range []struct {
		fault  func() error
		detail string
	}{
		{func() error { return errors.New("disk full") }, "disk full"},
		{func() error { return errors.New("a" + strings.Repeat("é", 5000)) }, "éé"},
		{func() error { return errors.New("postgres://app:Xk29fq0Lm3@db/users is down") }, "withheld"},
		{func() error { panic("boom") }, "panicked"},
	} {
		d, target := newDeleter(t, s, dial(t, client.Config{Addr: s.Addr, Key: s.CallerKey})), fmt.Sprint("users/", i)
		d.fault = tc.fault
		token, id := d.approve(target)
		func() {
			defer func() {
				if panicked := recover() == "boom"; panicked != (tc.detail == "panicked") {
					t.Errorf("%s: panicked is %v", tc.detail, panicked)
				}
			}()
			if _, err := d.Confirm(t.Context(), target, token); err == nil || errors.Is(err, client.ErrUnreported) {
				t.Errorf("%s: got %v", tc.detail, err)
			}
		}()
		d.wantHistory(id, 1, writv1.State_STATE_FAILED, tc.detail)
	}
}

func TestATimeoutKeepsItsErrorAndLeavesAHandle(t *testing.T) {
	s := start(t)
	c := dial(t, client.Config{Addr: s.Addr, Key: s.CallerKey})
	for i, fault := range []error{
		fmt.Errorf("paying: %w", os.ErrDeadlineExceeded), status.Error(codes.DeadlineExceeded, "slow"), context.Canceled,
	} {
		d, target := newDeleter(t, s, c), fmt.Sprint("users/", i)
		d.fault = func() error { return fault }
		token, id := d.approve(target)
		_, err := d.Confirm(t.Context(), target, token)
		if !errors.Is(err, fault) || !errors.Is(err, client.ErrOutcomeUnknown) {
			t.Errorf("got %v", err)
		}
		d.wantHistory(id, 1, writv1.State_STATE_GRANTED, "")
		if err := c.Report(t.Context(), client.Handle(err), true, "It is in the ledger."); err != nil {
			t.Error(err)
		}
		d.wantHistory(id, 1, writv1.State_STATE_SUCCEEDED, "ledger")
	}
}

func TestLostRepliesAreRetriedWithTheSameAttempt(t *testing.T) {
	s := start(t)
	var confirms, reports atomic.Int32
	r := &relay{reply: func(ctx context.Context, m proto.Message) error {
		switch m.(type) {
		case *writv1.ConfirmResponse:
			switch confirms.Add(1) {
			case 1:
				return status.Error(codes.Unavailable, "lost")
			case 2:
				<-ctx.Done()
				return ctx.Err()
			}
		case *writv1.ReportResponse:
			if reports.Add(1) == 1 {
				return status.Error(codes.Unavailable, "lost")
			}
		}
		return nil
	}}
	d := newDeleter(t, s, dial(t, client.Config{Addr: r.listen(t, s), Timeout: 2 * time.Second}))
	token, id := d.approve("users/1")
	if _, err := d.Confirm(t.Context(), "users/1", token); err != nil || confirms.Load() < 3 || reports.Load() < 2 {
		t.Errorf("got %v after %d confirms and %d reports", err, confirms.Load(), reports.Load())
	}
	d.wantHistory(id, 1, writv1.State_STATE_SUCCEEDED, "")
}

func TestAFailedReportKeepsTheResult(t *testing.T) {
	s := start(t)
	r := &relay{request: func(m proto.Message) {
		if req, ok := m.(*writv1.ReportRequest); ok {
			req.AttemptId = "another"
		}
	}}
	d := newDeleter(t, s, dial(t, client.Config{Addr: r.listen(t, s)}))
	token, id := d.approve("users/1")
	result, err := d.Confirm(t.Context(), "users/1", token)
	if result != "deleted" || !errors.Is(err, client.ErrUnreported) || client.Handle(err) != d.approved.Handle {
		t.Errorf("got %q, %v", result, err)
	}
	if status.Code(err) != codes.Unknown {
		t.Errorf("a success has the status %v, which a caller may retry", status.Code(err))
	}
	d.wantHistory(id, 1, writv1.State_STATE_GRANTED, "")
}

func TestToolDoesNotExecuteOnAGrantThatDoesNotHold(t *testing.T) {
	s := start(t)
	var earlier atomic.Pointer[writv1.Grant]
	for i, tamper := range []func(*writv1.ConfirmResponse){
		func(r *writv1.ConfirmResponse) {
			earlier.Store(proto.CloneOf(r.Grant))
			r.Grant.Approvers = []string{"someone"}
		},
		func(r *writv1.ConfirmResponse) { r.Grant = earlier.Load() },
		func(r *writv1.ConfirmResponse) { r.Grant = nil },
	} {
		r := &relay{reply: func(_ context.Context, m proto.Message) error {
			if reply, ok := m.(*writv1.ConfirmResponse); ok {
				tamper(reply)
			}
			return nil
		}}
		d, target := newDeleter(t, s, dial(t, client.Config{Addr: r.listen(t, s)})), fmt.Sprint("users/", i)
		token, _ := d.approve(target)
		if _, err := d.Confirm(t.Context(), target, token); !errors.Is(err, client.ErrUnverified) || d.runs != 0 {
			t.Errorf("case %d: got %v after %d runs", i, err, d.runs)
		}
	}
}

func TestRequestApprovalWaitsPastTheTimeout(t *testing.T) {
	s := start(t)
	c := dial(t, client.Config{Addr: s.Addr, Key: s.CallerKey, Timeout: time.Second})
	d := newDeleter(t, s, c)
	p := d.preview("users/1")
	opened, err := c.RequestApproval(t.Context(), p, 0)
	if err != nil || opened.GetState() != writv1.State_STATE_PENDING {
		t.Fatalf("got %v, %v", opened, err)
	}
	time.AfterFunc(1200*time.Millisecond, func() {
		_, _ = d.inbox.Reject(t.Context(), &writv1.RejectRequest{RequestId: opened.GetId()})
	})
	followed := make(chan *writv1.Request, 1)
	go func() {
		r, _ := c.Status(t.Context(), opened.GetId(), time.Minute)
		followed <- r
	}()
	answered, err := c.RequestApproval(t.Context(), p, time.Minute)
	if r := <-followed; r.GetState() != writv1.State_STATE_REJECTED {
		t.Errorf("the status is %v", r)
	}
	if err != nil || answered.GetId() != opened.GetId() || answered.GetState() != writv1.State_STATE_REJECTED {
		t.Errorf("got %v, %v", answered, err)
	}
}
