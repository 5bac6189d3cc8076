//go:build unix

package faults

import (
	"fmt"
	"strings"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/durationpb"

	writv1 "github.com/writ/writ/gen/writ/v1"
)

const (
	// Neighbouring flows run at once, and share a customer. Their six payments come to more than its cap.
	flowsPerCustomer, paymentsPerFlow = 3, 2
	capCents                          = 200_00
	overBudget                        = "over_budget"
	releasedAlready                   = "released"
)

func payout(verb, target string, customer, cents int) string {
	return fmt.Sprintf(`{"schema_version": "0.1-draft", "requested_by": {"agent": "agent"}, "justification": "Asked.",
		"operation": {"kind": "transaction", "verb": %q, "target": %q, "counterparty": "customer-%d",
			"amount": {"value": "%d.%02d", "currency": "USD"}}}`, verb, target, customer, cents/100, cents%100)
}

// payment is one attempt to spend, by a Check or by a grant. No other has its action.
type payment struct {
	*flow
	customer, cents int
	action, attempt string
	// preview is set for a grant.
	preview *writv1.Preview

	told sync.Mutex
	sum  string // the action's digest
	// chargeID is the charge that was acknowledged. unsure is set once a call has had no answer.
	chargeID string
	unsure   bool
	released bool
}

func (f *flow) pay(n int) {
	p := &payment{
		flow: f, customer: f.number / flowsPerCustomer, cents: 20_00 + f.pick(50_00), attempt: fmt.Sprintf("orders/%d-%d", f.number, n),
	}
	f.mu.Lock()
	f.payments = append(f.payments, p)
	f.mu.Unlock()
	if p.action = payout("refund", p.attempt, p.customer, p.cents); f.pick(5) == 0 {
		if p.action = payout("credit", p.attempt, p.customer, p.cents); !p.approved() {
			return
		}
	}
	spend := func() { p.spend() }
	switch f.pick(4) {
	case 0: // the reply is lost
		p.trySpend(f.replica().lossyConn)
		spend()
	case 1: // a retry overtakes the call
		together(spend, spend)
	default:
		spend()
	}
	switch {
	case p.chargeID == "" && p.preview != nil: // or open requests would pile up
		f.persist(func() bool {
			_, err := writv1.NewApprovalServiceClient(f.replica().conn).Reject(f.approver, &writv1.RejectRequest{Preview: p.preview})
			return p.answered(err)
		})
	case p.chargeID != "" && f.pick(5) == 0:
		p.released = true
		together(p.release, p.release)
		if got := p.spend(); got != releasedAlready {
			f.fail("%s was released, and its retry got %s", p.attempt, got)
		}
	}
}

func (p *payment) answered(err error) bool {
	p.count("calls")
	if err == nil || outcomeOf(err) != unknown {
		return true
	}
	p.count("calls with an unknown outcome")
	return false
}

// approved is false if the budget has no room even at the Preview.
func (p *payment) approved() bool {
	d := p.previewOf(p.action, &p.preview)
	if p.sum = d.GetActionDigest(); d.GetCode() == overBudget {
		return false
	}
	var err error
	p.persist(func() bool {
		_, err = writv1.NewApprovalServiceClient(p.replica().conn).Approve(p.approver, &writv1.ApproveRequest{Preview: p.preview})
		return p.answered(err)
	})
	if err != nil {
		p.fail("approving %s: %v", p.attempt, err)
	}
	return err == nil
}

func (f *flow) previewOf(action string, into **writv1.Preview) (d *writv1.Decision) {
	f.persist(func() bool {
		reply, err := writv1.NewDecisionServiceClient(f.replica().conn).Preview(f.caller, &writv1.PreviewRequest{
			MandateId: "support", ActionJson: action, Effects: &writv1.Effects{Summary: "Pays."}, Ttl: durationpb.New(day),
		})
		d, *into = reply.GetDecision(), reply.GetPreview()
		f.count("calls")
		return err == nil || outcomeOf(err) != unknown
	})
	return d
}

func (p *payment) spend() (outcome string) {
	p.persist(func() bool {
		outcome = p.trySpend(p.replica().conn)
		return outcome != unknown
	})
	return outcome
}

// trySpend holds a payment to one charge, however often it is sent.
func (p *payment) trySpend(conn *grpc.ClientConn) string {
	way, send := "Check", p.byCheck
	if p.preview != nil {
		way, send = "grant", p.byGrant
	}
	outcome, chargeID, err := send(writv1.NewDecisionServiceClient(conn))
	p.told.Lock()
	defer p.told.Unlock()
	switch {
	case !p.answered(err):
		p.unsure = true
		return unknown
	case outcome == ok && chargeID != "" && (p.chargeID == "" || p.chargeID == chargeID):
		p.chargeID = chargeID
	case outcome == overBudget, outcome == releasedAlready && p.released:
	default:
		p.fail("%s has the charge %q, and then got %s, %q, %v", p.attempt, p.chargeID, outcome, chargeID, err)
	}
	p.count("payment by " + way + ": " + outcome)
	return outcome
}

func (p *payment) byCheck(decisions writv1.DecisionServiceClient) (outcome, chargeID string, _ error) {
	reply, err := decisions.Check(p.caller, &writv1.CheckRequest{MandateId: "support", ActionJson: p.action, AttemptId: p.attempt})
	d := reply.GetDecision()
	if err == nil {
		p.told.Lock()
		defer p.told.Unlock()
		p.sum = d.GetActionDigest()
	}
	switch {
	case d.GetOutcome() == writv1.Outcome_OUTCOME_PERMIT:
		return ok, d.GetChargeId(), nil
	case d.GetCode() == "not_charged":
		return releasedAlready, "", nil
	}
	return d.GetCode(), "", err
}

func (p *payment) byGrant(decisions writv1.DecisionServiceClient) (outcome, chargeID string, _ error) {
	reply, err := decisions.Confirm(p.caller, &writv1.ConfirmRequest{Preview: p.preview, AttemptId: p.attempt})
	switch {
	case err == nil:
		return ok, reply.GetChargeId(), nil
	case outcomeOf(err) == alreadyUsed:
		return releasedAlready, "", err
	case strings.Contains(err.Error(), "NOW_DENIED: "+overBudget):
		return overBudget, "", err
	}
	return outcomeOf(err), "", err
}

func (p *payment) release() {
	p.persist(func() bool {
		_, err := writv1.NewDecisionServiceClient(p.replica().conn).Release(p.caller, &writv1.ReleaseRequest{ChargeId: p.chargeID})
		if !p.answered(err) {
			return false
		}
		if err != nil {
			p.fail("releasing %s: %v", p.attempt, err)
		}
		return true
	})
}
