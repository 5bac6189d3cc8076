package server_test

import (
	"context"
	"fmt"
	"runtime/pprof"
	"sync"
	"sync/atomic"
	"testing"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/server/servertest"
)

// These are for a profiler; `make bench` gives the figures. The client is in the same process, so leave it out:
//
//	go test ./server -run '^$' -bench 'Check$/^signed' -cpuprofile cpu.prof
//	go tool pprof -tagignore side=client server.test cpu.prof

func benchAction(n int) *writv1.Action {
	return &writv1.Action{
		SchemaVersion: "0.1-draft", RequestedBy: &writv1.RequestedBy{Agent: "coding-agent"}, Justification: "Save the report that was asked for.",
		Operation: &writv1.Operation{Kind: "file", Verb: "write", Target: fmt.Sprintf("/workspace/project/src/report-%d.txt", n)},
	}
}

const benchMandate = `{"schema_version":"0.2-draft","mandate_id":"sandbox","purpose":"A benchmark.","default":"deny","clauses":[
{"id":"deny-sensitive","effect":"deny","match":{"kind":["file"],"target_prefix":["~/.ssh/","/etc/"]}},
{"id":"permit-workspace","effect":"permit","match":{"kind":["file"],"verb":["read","write"],"target_prefix":["/workspace/project/"]}}]}`

type benchClients struct {
	caller   writv1.DecisionServiceClient
	approver writv1.ApprovalServiceClient
}

// underLoad makes b.N calls to a real server, 50 at a time, and gives each its own number.
func underLoad(b *testing.B, call func(ctx context.Context, c benchClients, n int) error) {
	s := servertest.Start(b, benchMandate)
	// Goroutines inherit the label, so the connections' readers and writers have it too.
	pprof.Do(b.Context(), pprof.Labels("side", "client"), func(ctx context.Context) {
		c := benchClients{writv1.NewDecisionServiceClient(s.Conn(s.CallerKey)), writv1.NewApprovalServiceClient(s.Conn(s.ApproverKey))}
		var next atomic.Int64
		var callers sync.WaitGroup
		b.ReportAllocs()
		b.ResetTimer()
		for range 50 {
			callers.Go(func() {
				for n := int(next.Add(1)); n <= b.N; n = int(next.Add(1)) {
					if err := call(ctx, c, n); err != nil {
						b.Error(err)
						return
					}
				}
			})
		}
		callers.Wait()
		b.StopTimer()
	})
}

func eachSignature(b *testing.B, decide func(ctx context.Context, c benchClients, n int, omit, shared bool) ([]*writv1.Decision, error)) {
	for _, name := range []string{"signed", "shared", "unsigned"} {
		b.Run(name, func(b *testing.B) {
			omitReceipt := name == "unsigned"
			underLoad(b, func(ctx context.Context, c benchClients, n int) error {
				decisions, err := decide(ctx, c, n, omitReceipt, name == "shared")
				if err != nil {
					return err
				}
				for _, d := range decisions {
					if d.GetOutcome() != writv1.Outcome_OUTCOME_PERMIT || (d.GetReceipt() == nil) != omitReceipt {
						return fmt.Errorf("got %v", d)
					}
				}
				return nil
			})
		})
	}
}

func BenchmarkCheck(b *testing.B) {
	eachSignature(b, func(ctx context.Context, c benchClients, n int, omit, shared bool) ([]*writv1.Decision, error) {
		resp, err := c.caller.Check(ctx, &writv1.CheckRequest{MandateId: "sandbox", Action: benchAction(n), OmitReceipt: omit, SharedSignature: shared})
		return []*writv1.Decision{resp.GetDecision()}, err
	})
}

func BenchmarkBatchOf100(b *testing.B) {
	eachSignature(b, func(ctx context.Context, c benchClients, n int, omit, shared bool) ([]*writv1.Decision, error) {
		req := &writv1.CheckBatchRequest{MandateId: "sandbox", OmitReceipt: omit, SharedSignature: shared}
		for i := range 100 {
			req.Checks = append(req.Checks, &writv1.CheckItem{Action: benchAction(n*100 + i)})
		}
		resp, err := c.caller.CheckBatch(ctx, req)
		return resp.GetDecisions(), err
	})
}

func BenchmarkFlow(b *testing.B) {
	underLoad(b, func(ctx context.Context, c benchClients, n int) error {
		previewed, err := c.caller.Preview(ctx, &writv1.PreviewRequest{MandateId: "sandbox", Action: benchAction(n), Effects: &writv1.Effects{Summary: "Overwrite it."}})
		if err != nil {
			return err
		}
		opened, err := c.caller.RequestApproval(ctx, &writv1.RequestApprovalRequest{Preview: previewed.GetPreview()})
		if err != nil {
			return err
		}
		id, attempt := opened.GetRequest().GetId(), fmt.Sprintf("attempt-%016d", n)
		if _, err := c.approver.Approve(ctx, &writv1.ApproveRequest{RequestId: id}); err != nil {
			return err
		}
		if _, err := c.caller.Confirm(ctx, &writv1.ConfirmRequest{Preview: previewed.GetPreview(), AttemptId: attempt}); err != nil {
			return err
		}
		return errOf(c.caller.Report(ctx, &writv1.ReportRequest{RequestId: id, AttemptId: attempt, Succeeded: true}))
	})
}
