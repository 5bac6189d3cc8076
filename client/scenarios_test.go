package client_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/writ/writ/client"
	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/test/conformance"
)

type object = map[string]any

type scenarioStep struct {
	Do, Execute, Comment string
	Succeeded            bool
	LoseReport           bool          `json:"lose_report"`
	Wait                 time.Duration `json:"wait_ms"`
	After                time.Duration `json:"after_ms"`
	Want                 object
}

// player holds what an agent would between the steps of a scenario.
type player struct {
	t                        *testing.T
	tool                     *client.Tool[scenarioStep, string]
	other                    *client.Client
	inbox                    writv1.ApprovalServiceClient
	loseReport               *atomic.Bool
	cancel                   context.CancelFunc
	executions               int
	token, requestID, handle string
}

func TestScenarios(t *testing.T) {
	var suite struct {
		Operation object
		Scenarios []struct {
			Name       string
			Quiet      bool
			Operation  object
			Executions int
			Steps      []scenarioStep
		}
	}
	if err := json.Unmarshal(conformance.Scenarios, &suite); err != nil || len(suite.Scenarios) == 0 {
		t.Fatal(err)
	}
	s, loseReport := start(t), new(atomic.Bool)
	lossy := dial(t, client.Config{Addr: (&relay{request: func(m proto.Message) {
		if req, ok := m.(*writv1.ReportRequest); ok && loseReport.Load() {
			req.AttemptId = "another"
		}
	}}).listen(t, s)})
	other := dial(t, client.Config{Addr: s.Addr, Key: s.CallerKey})
	inbox := writv1.NewApprovalServiceClient(s.Conn(s.ApproverKey))
	for _, scenario := range suite.Scenarios {
		t.Run(scenario.Name, func(t *testing.T) {
			operation := maps.Clone(suite.Operation)
			maps.Copy(operation, scenario.Operation)
			operation["target"] = operation["target"].(string) + rand.Text()[:8]
			action, err := json.Marshal(object{
				"schema_version": "0.1-draft", "requested_by": object{"agent": "test"},
				"operation": operation, "justification": "A test.",
			})
			p := &player{t: t, other: other, inbox: inbox, loseReport: loseReport}
			p.tool = client.NewTool(lossy, "support", func(context.Context, scenarioStep) (client.Plan, error) {
				return client.Plan{Action: client.RawAction(action), Effects: client.Effects{Summary: "Do it."}}, err
			}, p.execute)
			p.tool.NotifyApprovers = !scenario.Quiet
			for i, step := range scenario.Steps {
				if got := p.play(step); step.Want != nil && !matches(got, step.Want) {
					t.Fatalf("step %d: got %v, want %v", i+1, got, step.Want)
				}
			}
			if p.executions != scenario.Executions {
				t.Errorf("%d executions", p.executions)
			}
		})
	}
}

func (p *player) execute(_ context.Context, step scenarioStep, _ client.Approved) (string, error) {
	p.executions++
	if step.Execute == "cancel" {
		p.cancel()
	}
	return "deleted", map[string]error{
		"fail": errors.New("disk full"), "time_out": context.DeadlineExceeded,
		"cancel": errors.New("signal: killed"), "cannot_tell": client.ErrOutcomeUnknown,
	}[step.Execute]
}

func (p *player) play(step scenarioStep) object {
	ctx := p.t.Context()
	state := func(r *writv1.Request, err error) object {
		if refusal, ok := errors.AsType[*client.Refusal](err); ok {
			return object{"reason": string(refusal.Reason)}
		}
		p.must(nil, err)
		return object{"state": r.GetState().String()}
	}
	switch step.Do {
	case "dry_run", "call":
		return p.call(step)
	case "approve":
		approve := func() {
			_, err := p.inbox.Approve(ctx, &writv1.ApproveRequest{RequestId: p.requestID, Comment: step.Comment})
			if step.After == 0 { // A later reply may come after the test's end, and the next step shows a failure.
				p.must(nil, err)
			}
		}
		if step.After > 0 {
			time.AfterFunc(step.After*time.Millisecond, approve)
		} else {
			approve()
		}
	case "reject":
		p.must(p.inbox.Reject(ctx, &writv1.RejectRequest{RequestId: p.requestID, Comment: step.Comment}))
	case "status":
		return state(p.other.Status(ctx, p.requestID, step.Wait*time.Millisecond))
	case "withdraw":
		return state(p.other.Withdraw(ctx, p.requestID))
	case "report":
		return object{"accepted": p.other.Report(ctx, p.handle, step.Succeeded, "") == nil}
	default:
		p.t.Fatalf("no step is called %q", step.Do)
	}
	return nil
}

func (p *player) call(step scenarioStep) (got object) {
	ctx, cancel := context.WithCancel(p.t.Context())
	defer cancel()
	p.cancel = cancel
	p.loseReport.Store(step.LoseReport)
	reply, err := p.tool.Call(ctx, step, client.Phase{DryRun: new(step.Do == "dry_run"), ConfirmToken: p.token})
	if handle := reply.Handle + client.Handle(err); handle != "" {
		p.handle = handle
	}
	if err != nil {
		return object{"thrown": true}
	}
	text, err := json.Marshal(reply)
	p.must(nil, errors.Join(err, json.Unmarshal(text, &got)))
	if reply.Status == "preview" {
		p.token, _ = got["confirm_token"].(string)
		p.requestID, _ = got["request_id"].(string)
	}
	return got
}

func (p *player) must(_ any, err error) {
	if err != nil {
		p.t.Fatal(err)
	}
}

func matches(got, want any) bool {
	switch want := want.(type) {
	case object:
		got, ok := got.(object)
		return ok && maps.EqualFunc(got, want, matches)
	case []any:
		got, ok := got.([]any)
		return ok && slices.EqualFunc(got, want, matches)
	case string:
		if part, open := strings.CutPrefix(want, "*"); open {
			text, _ := got.(string)
			return text != "" && strings.Contains(text, part)
		}
	}
	return got == want
}
