package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"google.golang.org/protobuf/proto"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/platform/folder"
	"github.com/writ/writ/internal/receipt"
	"github.com/writ/writ/internal/tools/bench/workload"
)

const (
	mandateID = "sandbox"
	// batchSize is the most that Cerbos takes by default.
	batchSize   = 50
	checkMethod = "writ.v1.DecisionService/Check"
)

// writ is the shipped binary with its default settings, as one or more replicas.
type writ struct {
	replicas               []*process
	mandates               string
	callerKey, approverKey string
	// otherKeys are of further callers, since each may have only so many requests open.
	otherKeys []string
	// httpAddr is the last replica's.
	httpAddr string
}

func sandbox(clauses int) map[string]string {
	return map[string]string{mandateID: workload.Mandate(mandateID, clauses)}
}

// startWrit serves mandates, given by id. An empty store is the default one.
func (b *bench) startWrit(ctx context.Context, mandates map[string]string, store string) (*writ, error) {
	return b.startProgram(ctx, b.writ, mandates, store, 1, 0)
}

func (b *bench) startProgram(
	ctx context.Context, program string, mandates map[string]string, store string, replicas, otherCallers int,
) (*writ, error) {
	dir, err := os.MkdirTemp(b.dir, "writ")
	if err != nil {
		return nil, err
	}
	data, w := filepath.Join(dir, "data"), &writ{mandates: filepath.Join(dir, "mandates")}
	for id, text := range mandates {
		if err := w.publish(id, text); err != nil {
			return nil, err
		}
	}
	ids := slices.Sorted(maps.Keys(mandates))
	if w.callerKey, err = identity.Add(data, identity.Principal{Name: "caller", Role: identity.Caller, Mandates: ids}); err != nil {
		return nil, err
	}
	if w.approverKey, err = identity.Add(data, identity.Principal{Name: "approver", Role: identity.Approver, Mandates: ids}); err != nil {
		return nil, err
	}
	for i := range otherCallers {
		key, err := identity.Add(data, identity.Principal{Name: fmt.Sprint("caller-", i), Role: identity.Caller, Mandates: ids})
		if err != nil {
			return nil, err
		}
		w.otherKeys = append(w.otherKeys, key)
	}
	for range replicas {
		if w.httpAddr, err = freeAddr(); err != nil {
			return nil, err
		}
		p, err := b.start(ctx, program, []string{"WRIT_STORE=" + store}, func(addr string) []string {
			return []string{"serve", "--data", data, "--mandates", w.mandates, "--grpc-addr", addr, "--http-addr", w.httpAddr}
		})
		if err != nil {
			return nil, err
		}
		w.replicas = append(w.replicas, p)
	}
	return w, nil
}

func (w *writ) publish(id, text string) error {
	return folder.Replace(filepath.Join(w.mandates, id+".json"), []byte(text))
}

func (w *writ) decisions(replica int) writv1.DecisionServiceClient {
	return writv1.NewDecisionServiceClient(w.replicas[replica%len(w.replicas)].conn)
}

func typed(a workload.Action) *writv1.Action {
	return &writv1.Action{
		SchemaVersion: "0.1-draft", RequestedBy: &writv1.RequestedBy{Agent: workload.Agent},
		Operation: &writv1.Operation{Kind: a.Kind, Verb: a.Verb, Target: a.Target}, Justification: workload.Justification,
	}
}

// form makes the nth request of a round.
type form func(n int, a workload.Action) *writv1.CheckRequest

func signed(_ int, a workload.Action) *writv1.CheckRequest {
	return &writv1.CheckRequest{MandateId: mandateID, Action: typed(a)}
}

func unsigned(_ int, a workload.Action) *writv1.CheckRequest {
	return &writv1.CheckRequest{MandateId: mandateID, Action: typed(a), OmitReceipt: true}
}

func shared(_ int, a workload.Action) *writv1.CheckRequest {
	return &writv1.CheckRequest{MandateId: mandateID, Action: typed(a), SharedSignature: true}
}

func (w *writ) check(request form) rpc {
	return rpc{
		server: w.replicas[0], method: checkMethod, key: w.callerKey, actions: 1,
		request: func(n int, action func(int) workload.Action) proto.Message { return request(n, action(0)) },
		permits: func(ctx context.Context, m proto.Message) (bool, error) {
			return w.permits(ctx, m.(*writv1.CheckRequest))
		},
	}
}

// batch asks for the receipts that like does.
func (w *writ) batch(like form) rpc {
	single := like(0, workload.Action{})
	return rpc{
		server: w.replicas[0], method: checkMethod + "Batch", key: w.callerKey, actions: batchSize,
		request: func(_ int, action func(int) workload.Action) proto.Message {
			request := &writv1.CheckBatchRequest{
				MandateId: mandateID, OmitReceipt: single.GetOmitReceipt(), SharedSignature: single.GetSharedSignature(),
			}
			for i := range batchSize {
				request.Checks = append(request.Checks, &writv1.CheckItem{Action: typed(action(i))})
			}
			return request
		},
		permits: func(ctx context.Context, m proto.Message) (bool, error) {
			reply, err := w.decisions(0).CheckBatch(ctx, m.(*writv1.CheckBatchRequest))
			if err != nil {
				return false, err
			}
			if n := len(reply.GetDecisions()); n != batchSize {
				return false, fmt.Errorf("a batch of %d has %d decisions", batchSize, n)
			}
			return permitted(reply.GetDecisions()[batchSize-1], single)
		},
	}
}

// permits needs the caller's key in ctx.
func (w *writ) permits(ctx context.Context, request *writv1.CheckRequest) (bool, error) {
	reply, err := w.decisions(0).Check(ctx, request)
	if err != nil {
		return false, err
	}
	return permitted(reply.GetDecision(), request)
}

// expect is permits for a load, in which a wrong answer is a failure.
func (w *writ) expect(ctx context.Context, request *writv1.CheckRequest, a workload.Action) error {
	got, err := w.permits(ctx, request)
	if err == nil && got != a.Permitted {
		err = fmt.Errorf("%s %s: permitted is %t", a.Verb, a.Target, got)
	}
	return err
}

// permitted accepts only an answer that came from the policy, since a refusal of the action itself is less work.
func permitted(d *writv1.Decision, asked *writv1.CheckRequest) (bool, error) {
	if code := d.GetCode(); code != "clause" && code != "default" {
		return false, fmt.Errorf("the answer is %s: %s", code, d.GetReason())
	}
	if r := d.GetReceipt(); (r == nil) != asked.GetOmitReceipt() || (r.GetType() == receipt.SharedType) != asked.GetSharedSignature() {
		return false, errors.New("the receipt is not as was asked")
	}
	return d.GetOutcome() == writv1.Outcome_OUTCOME_PERMIT, nil
}
