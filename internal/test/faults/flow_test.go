//go:build unix

package faults

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	writv1 "github.com/writ/writ/gen/writ/v1"
)

const mandate = `
schema_version: writ-1
mandate_id: support
purpose: Delete users with approval, and pay customers within a budget.
default: deny
budgets:
  - {id: customer, max_total: {value: "200", currency: USD}, window: 30d, per: [counterparty]}
  - {id: everyone, max_count: 1000000000, window: 30d}
clauses:
  - id: refund
    effect: permit
    budgets: [everyone, customer]
    match: {kind: [transaction], verb: [refund], max_amount: {value: "70", currency: USD}}
  - id: credit
    effect: escalate
    budgets: [everyone, customer]
    match: {kind: [transaction], verb: [credit], max_amount: {value: "70", currency: USD}}
  - {id: delete, effect: escalate, match: {kind: [administrative], verb: [delete_user], target_prefix: [users/]}}
`

const day = 24 * time.Hour

func deletion(target string) string {
	return fmt.Sprintf(`{"schema_version": "0.1-draft", "requested_by": {"agent": "agent"}, "justification": "Asked.",
		"operation": {"kind": "administrative", "verb": "delete_user", "target": %q}}`, target)
}

// flow is the life of one action, from its Check to its Report, and the payments that come before it.
type flow struct {
	*trial
	number int
	digest string
	// previews has two tokens for the action. One grant spends both.
	previews [2]*writv1.Preview

	mu        sync.Mutex
	random    *rand.Rand
	history   history
	requestID string
	grant     *writv1.Grant
	holder    string
	payments  []*payment
}

func (f *flow) pick(n int) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.random.IntN(n)
}

func (f *flow) run() {
	plan := f.pick(10)
	for n := range paymentsPerFlow {
		f.pay(n)
	}
	if !f.begin() {
		return
	}
	do := func(verb, attempt string) func() { return func() { f.do(step{verb, attempt}) } }
	if f.pick(3) > 0 {
		together(do(request, ""), do(request, ""))
	}
	if plan < 4 {
		f.do(step{confirm, "early"})
	}
	switch plan {
	case 0: // never approved
		together(do(reject, ""), do(confirm, "a"))
	case 1, 2: // a withdrawal races the grant
		f.do(step{approve, ""})
		together(do(reject, ""), do(confirm, "a"), do(confirm, "b"))
	case 3, 4: // the approval races the grant
		together(do(approve, ""), do(approve, ""), do(confirm, "a"), do(confirm, "b"))
	case 5, 6: // the grant's reply is lost, and a rival comes before the retry
		f.do(step{approve, ""})
		f.try(step{confirm, "a"}, f.replica().lossyConn)
		f.do(step{confirm, "b"})
	default:
		f.do(step{approve, ""})
		together(do(confirm, "a"), do(confirm, "b"), do(confirm, "c"))
	}
	f.do(step{confirm, "a"})
	if f.holder != "" && f.pick(5) > 0 {
		together(do(report, f.holder), do(report, "stranger"), do(confirm, f.holder))
		f.do(step{confirm, f.holder})
	}
	// A replay of the whole exchange must get nothing more.
	f.do(step{approve, ""})
	f.do(step{confirm, "replay"})
}

func together(tasks ...func()) {
	var group sync.WaitGroup
	for _, task := range tasks {
		group.Go(task)
	}
	group.Wait()
}

func (f *flow) replica() *replica { return f.replicas[f.pick(len(f.replicas))] }

// begin makes the calls that need no store.
func (f *flow) begin() bool {
	target := fmt.Sprintf("users/%d", f.number)
	for i := range f.previews {
		f.persist(func() bool {
			reply, err := writv1.NewDecisionServiceClient(f.replica().conn).Preview(f.caller, &writv1.PreviewRequest{
				MandateId: "support", ActionJson: deletion(target), Effects: &writv1.Effects{Summary: "Deletes " + target}, Ttl: durationpb.New(day),
			})
			f.previews[i], f.digest = reply.GetPreview(), reply.GetDecision().GetActionDigest()
			return f.decided(reply.GetDecision(), err, writv1.Outcome_OUTCOME_ESCALATE)
		})
	}
	f.persist(func() bool { return f.check(f.replica()) })
	return f.previews[0] != nil && f.previews[1] != nil
}

// do tries a step on one replica after another until it is answered.
func (f *flow) do(in step) {
	f.persist(func() bool { return f.try(in, f.replica().conn) != unknown })
}

func (f *flow) try(in step, conn *grpc.ClientConn) string {
	called := f.clock.Add(1)
	outcome, err := f.call(in, conn)
	returned := f.clock.Add(1)
	if err != nil {
		outcome = outcomeOf(err)
	}
	f.count("calls")
	if outcome == unknown {
		f.count("calls with an unknown outcome")
	} else if in.verb == confirm {
		f.count("Confirm: " + outcome)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.history.add(in, outcome, called, returned)
	return outcome
}

func (f *flow) call(in step, conn *grpc.ClientConn) (string, error) {
	decisions, approvals := writv1.NewDecisionServiceClient(conn), writv1.NewApprovalServiceClient(conn)
	preview := f.previews[f.pick(len(f.previews))]
	f.mu.Lock()
	id := f.requestID
	f.mu.Unlock()
	switch in.verb {
	case request:
		reply, err := decisions.RequestApproval(f.caller, &writv1.RequestApprovalRequest{Preview: preview})
		f.saw(reply.GetRequest().GetId())
		return reply.GetRequest().GetState().String(), err
	case approve:
		question := &writv1.ApproveRequest{Preview: preview}
		if id != "" && f.pick(2) == 0 {
			question = &writv1.ApproveRequest{RequestId: id}
		}
		reply, err := approvals.Approve(f.approver, question)
		f.saw(reply.GetRequest().GetId())
		return ok, err
	case reject:
		// A retry sends the same preview. To reject one that expires later prolongs the rejection, and is logged again.
		reply, err := approvals.Reject(f.approver, &writv1.RejectRequest{Preview: f.previews[f.number%2], Comment: "No."})
		f.saw(reply.GetRequest().GetId())
		return ok, err
	case confirm:
		reply, err := decisions.Confirm(f.caller, &writv1.ConfirmRequest{Preview: preview, AttemptId: in.attempt})
		if err == nil {
			f.granted(in.attempt, reply.GetGrant())
		}
		return ok, err
	case report:
		_, err := decisions.Report(f.caller, &writv1.ReportRequest{RequestId: id, AttemptId: in.attempt, Succeeded: true})
		return ok, err
	default:
		reply, err := approvals.GetRequest(f.approver, &writv1.GetRequestRequest{RequestId: id})
		return reply.GetRequest().GetState().String(), err
	}
}

// saw holds a flow to one request.
func (f *flow) saw(requestID string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.requestID == "" {
		f.requestID = requestID
	} else if requestID != "" && requestID != f.requestID {
		f.fail("flow %d has two requests, %s and %s", f.number, f.requestID, requestID)
	}
}

// granted holds a flow to one signed grant, however often it is sent.
func (f *flow) granted(attempt string, grant *writv1.Grant) {
	f.saw(grant.GetRequestId())
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.grant == nil {
		f.grant, f.holder = grant, attempt
		f.count("grants")
	}
	if grant.GetSignature() != f.grant.GetSignature() || grant.GetActionDigest() != f.digest {
		f.fail("flow %d was granted %v and then %v", f.number, f.grant, grant)
	}
}

// outcomeOf names a failure. Any name that the model does not expect fails the test.
func outcomeOf(err error) string {
	s := status.Convert(err)
	switch s.Code() {
	case codes.Unavailable, codes.ResourceExhausted, codes.DeadlineExceeded, codes.Canceled:
		return unknown
	case codes.FailedPrecondition:
		if reason, _, found := strings.Cut(s.Message(), ": "); found {
			return reason
		}
	}
	return s.Code().String()
}

// check reports whether a replica answered a Check, which it must deny.
func (tr *trial) check(r *replica) bool {
	ctx, cancel := context.WithTimeout(tr.caller, patience)
	defer cancel()
	reply, err := writv1.NewDecisionServiceClient(r.conn).Check(ctx, &writv1.CheckRequest{MandateId: "support", ActionJson: deletion("staff/1")})
	return tr.decided(reply.GetDecision(), err, writv1.Outcome_OUTCOME_DENY)
}

func (tr *trial) decided(d *writv1.Decision, err error, want writv1.Outcome) bool {
	tr.count("calls")
	if err != nil && outcomeOf(err) == unknown && !strings.Contains(err.Error(), "store") {
		return false
	}
	if d.GetOutcome() != want {
		tr.fail("got %v, %v; want %v", d, err, want)
	}
	return true
}
