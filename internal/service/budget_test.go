package service_test

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/service"
	"github.com/writ/writ/internal/store/storetest"
	"github.com/writ/writ/internal/wire"
)

// refundMandate takes what the budget for each customer does when it is spent. Nothing passes the one for all.
const refundMandate = `
schema_version: writ-1
mandate_id: support
purpose: Test.
default: deny
budgets:
  - {id: customer, max_total: {value: "200", currency: USD}, window: 24h, per: [counterparty], over: %s}
  - {id: all, max_count: 8, window: 1h}
clauses:
  - id: small
    effect: permit
    budgets: [customer, all]
    match: {kind: [transaction], verb: [refund], max_amount: {value: "50", currency: USD}}
  - {id: look, effect: permit, match: {kind: [transaction], verb: [look]}}
  - {id: ask, effect: escalate, match: {kind: [transaction], verb: [close]}}
`

func refundWorld(t *testing.T, over string) *world {
	t.Parallel()
	w := newWorld(t)
	w.setMandate(fmt.Sprintf(refundMandate, over))
	return w
}

func refundOf(customer, amount string) string {
	return fmt.Sprintf(`{"schema_version":"0.1-draft","requested_by":{"agent":"a"},"justification":"Asked.","operation":
		{"kind":"transaction","verb":"refund","target":"orders/1","counterparty":%q,"amount":{"value":%q,"currency":"USD"}}}`, customer, amount)
}

func refundVerb(verb string) string { return strings.Replace(refundOf("acme", "1"), "refund", verb, 1) }

func (w *world) tryRefund(action, attempt string) (*writv1.Decision, error) {
	resp, err := w.Check(w.t.Context(), w.caller, &writv1.CheckRequest{MandateId: "support", ActionJson: action, AttemptId: attempt})
	return resp.GetDecision(), err
}

func (w *world) refunded(customer, amount string) *writv1.Decision {
	return must(w.tryRefund(refundOf(customer, amount), ""))
}

func (w *world) previewRefund(customer, amount string) *writv1.PreviewResponse {
	return must(w.Preview(w.t.Context(), w.caller, &writv1.PreviewRequest{
		MandateId: "support", ActionJson: refundOf(customer, amount), Effects: &writv1.Effects{Summary: "Refund"},
	}))
}

// spentBy is the customer's total and the count of all.
func (w *world) spentBy(customer string) string {
	uses := w.previewRefund(customer, "1").GetDecision().GetBudgets()
	return uses[0].GetBefore() + " " + uses[1].GetBefore()
}

func (w *world) giveBack(who *identity.Principal, id string) string {
	return outcome(w.Release(w.t.Context(), who, &writv1.ReleaseRequest{ChargeId: id}))
}

func said(decisions ...*writv1.Decision) string {
	var words []string
	for _, d := range decisions {
		words = append(words, wire.Word(d.GetOutcome())+":"+d.GetCode())
	}
	return strings.Join(words, " ")
}

func TestConcurrentRefundsOverTwoReplicasStopAtTheCap(t *testing.T) {
	w := refundWorld(t, "deny")
	cfg := w.cfg
	cfg.Store = storetest.Open(t, w.address)
	replicas := []*service.Service{w.Service, service.New(cfg)}
	var permits atomic.Int64
	var group sync.WaitGroup
	for i := range 20 {
		group.Go(func() {
			req := &writv1.CheckRequest{MandateId: "support", ActionJson: refundOf([]string{"acme", "ACME", "Acme"}[i%3], "50")}
			if d := must(replicas[i%2].Check(t.Context(), w.caller, req)).GetDecision(); d.GetOutcome() == writv1.Outcome_OUTCOME_PERMIT {
				permits.Add(1)
			} else {
				w.want(said(d)+d.GetChargeId()+" "+d.GetReceipt().GetOutcome(), "deny:over_budget deny")
			}
		})
	}
	group.Wait()
	w.want([]any{permits.Load(), w.spentBy("acme"), w.events()}, "[4 200 4 [charged charged charged charged]]")
}

func TestARefusalSaysWhatIsLeftAndWhenThereWillBeRoom(t *testing.T) {
	w := refundWorld(t, "escalate")
	for _, amount := range []string{"0.1", "49.9", "50", "50", "49.99"} {
		w.want(said(w.refunded("acme", amount)), "permit:clause")
		w.pass(time.Hour)
	}
	d := w.refunded("acme", "0.2")
	w.want(said(d), "escalate:over_budget")
	w.want(d.GetReason(), `the budget "customer" has 0.01 of 200 USD left in its window of 24h, and this takes 0.2: there will be room at 2030-01-02T01:00:01Z`)
	w.want(w.spentBy("acme"), "199.99 0")
	w.micros.Store(d.GetBudgets()[0].GetRoomAt().AsTime().UnixMicro() - 2)
	w.want(said(w.refunded("acme", "0.2"), w.refunded("acme", "0.2")), "escalate:over_budget permit:clause")
}

func TestARetryIsDecidedAgainAndChargedOnce(t *testing.T) {
	w := refundWorld(t, "deny")
	action := refundOf("acme", "50")
	first := must(w.tryRefund(action, "a"))
	for range 3 {
		w.refunded("acme", "50")
	}
	w.pass(10 * time.Minute)
	again := must(w.tryRefund(action, "a"))
	w.want([]string{said(again), again.GetChargeId(), again.GetReceipt().GetNotAfter()}, []string{"permit:clause", first.GetChargeId(), first.GetReceipt().GetNotAfter()})
	w.want(outcome(w.tryRefund(refundOf("other", "50"), "a")), "InvalidArgument")
	w.want(outcome(w.tryRefund(action, strings.Repeat("a", 129))), "InvalidArgument")
	other := must(w.Check(t.Context(), w.add("other", identity.Caller, "support"), &writv1.CheckRequest{MandateId: "support", ActionJson: action, AttemptId: "a"}))
	w.want(said(other.GetDecision()), "deny:over_budget")

	w.setMandate(fmt.Sprintf(supportMandate, "deny"))
	w.want(said(must(w.tryRefund(action, "a"))), "deny:default")
	w.setMandate(fmt.Sprintf(strings.Replace(refundMandate, `"200"`, `"210"`, 1), "deny"))
	w.pass(5 * time.Minute)
	w.want(said(must(w.tryRefund(action, "a"))), "deny:over_budget")
	w.want(w.spentBy("acme"), "200 4")
}

func TestAReleaseFreesOnceAndOnlyForItsOwnCaller(t *testing.T) {
	w := refundWorld(t, "deny")
	id := must(w.tryRefund(refundOf("acme", "50"), "a")).GetChargeId()
	w.refunded("acme", "20")
	w.want([]string{w.giveBack(w.add("other", identity.Caller, "support"), id), w.giveBack(w.caller, id+"A"), w.giveBack(w.caller, "")}, "[NotFound NotFound InvalidArgument]")
	var group sync.WaitGroup
	for range 5 {
		group.Go(func() { w.want(w.giveBack(w.caller, id), "OK") })
	}
	group.Wait()
	w.want(said(must(w.tryRefund(refundOf("acme", "50"), "a"))), "deny:not_charged")
	w.want([]any{w.spentBy("acme"), w.events()}, "[20 1 [charged charged released]]")
}

func (w *world) batchOf(req *writv1.CheckBatchRequest, actions ...string) ([]*writv1.Decision, error) {
	req.MandateId = "support"
	for _, action := range actions {
		action, alternative := strings.CutPrefix(action, "or ")
		req.Checks = append(req.Checks, &writv1.CheckItem{ActionJson: action, Alternative: alternative})
	}
	resp, err := w.CheckBatch(w.t.Context(), w.caller, req)
	return resp.GetDecisions(), err
}

func TestABatchChargesInOrderAndAShadowChargesNothing(t *testing.T) {
	w := refundWorld(t, "deny")
	fifty := refundOf("acme", "50")
	actions := []string{fifty, fifty, fifty, refundOf("acme", "30"), fifty, refundVerb("look"), refundOf("acme", "20")}
	const answers = "permit:clause permit:clause permit:clause permit:clause deny:over_budget permit:clause permit:clause"
	before := storetest.Snapshot(t, w.address)
	shadow := must(w.batchOf(&writv1.CheckBatchRequest{Shadow: true}, actions...))
	w.want([]any{said(shadow...), shadow[0].GetReceipt() == nil, shadow[0].GetChargeId()}, []any{answers, true, ""})
	w.want(outcome(w.batchOf(&writv1.CheckBatchRequest{}, fifty, "")), "InvalidArgument")
	reused := &writv1.CheckBatchRequest{Checks: []*writv1.CheckItem{{ActionJson: fifty, AttemptId: "a"}, {ActionJson: actions[3], AttemptId: "a"}}}
	w.want(outcome(w.batchOf(reused)), "InvalidArgument")
	w.want(w.spentBy("acme"), "0 0")
	w.want(storetest.Snapshot(t, w.address) == before, true)

	w.want(said(must(w.batchOf(&writv1.CheckBatchRequest{}, actions...))...), answers)
	w.want(w.spentBy("acme"), "200 5")
}

func TestActionsThatGoTogetherAreChargedAllOrNone(t *testing.T) {
	w := refundWorld(t, "deny")
	fifty := refundOf("acme", "50")
	together := func(actions ...string) string {
		return said(must(w.batchOf(&writv1.CheckBatchRequest{Together: true}, actions...))...)
	}
	w.want(together(fifty, refundVerb("close")), "escalate:not_charged escalate:clause")
	w.want(together(fifty, refundVerb("steal"), "{"), "deny:not_charged deny:default error:unreadable")
	w.want(w.spentBy("acme"), "0 0")
	w.want(together(refundOf("acme", "10"), "or "+fifty, fifty, refundVerb("look")), "permit:clause permit:clause permit:clause permit:clause")
	w.want([]any{w.spentBy("acme"), w.events()}, "[100 2 [charged]]")
	w.want(strings.Count(together(refundOf("other", "1"), fifty, fifty, fifty), "deny:"), 4)
	w.want(w.spentBy("other"), "0 2")
}

func TestAnApprovalPassesABudgetThatEscalatesAndNoOther(t *testing.T) {
	w := refundWorld(t, "escalate")
	for range 4 {
		w.refunded("acme", "50")
	}
	previewed := w.previewRefund("acme", "50")
	w.want(said(previewed.GetDecision()), "escalate:over_budget")
	use := must(w.approve(previewed.GetPreview())).GetBudgets()[0]
	w.want([]any{use.GetBefore(), use.GetAfter(), use.GetOver(), use.GetPer()}, "[200 250 true map[counterparty:acme]]")

	var last string
	for range 4 {
		last = w.refunded("other", "1").GetChargeId()
	}
	w.want(said(w.previewRefund("acme", "50").GetDecision()), "deny:over_budget")
	_, err := w.confirm(previewed.GetPreview(), "a")
	w.want([]any{outcome(0, err), strings.Contains(err.Error(), "there will be room at")}, "[NOW_DENIED true]")

	w.giveBack(w.caller, last)
	for range 2 {
		must(w.confirm(previewed.GetPreview(), "a"))
	}
	w.want(w.spentBy("acme"), "250 8")
}

func TestAGrantCanBeReleasedUnlessItSucceeded(t *testing.T) {
	w := refundWorld(t, "deny")
	grant := func(amount string) (*writv1.Preview, *writv1.ConfirmResponse) {
		p := w.previewRefund("acme", amount).GetPreview()
		must(w.approve(p))
		return p, must(w.Confirm(t.Context(), w.caller, &writv1.ConfirmRequest{Preview: p, AttemptId: "a"}))
	}
	p, unused := grant("1")
	_, failed := grant("10")
	_, succeeded := grant("40")
	must(0, w.report(failed.GetGrant(), "a", false))
	must(0, w.report(succeeded.GetGrant(), "a", true))
	w.want(w.spentBy("acme"), "51 3")
	w.want([]string{w.giveBack(w.caller, unused.GetChargeId()), w.giveBack(w.caller, failed.GetChargeId()), w.giveBack(w.caller, succeeded.GetChargeId())}, "[OK OK ALREADY_USED]")
	w.want([]string{outcome(w.confirm(p, "a")), w.spentBy("acme")}, "[ALREADY_USED 40 1]")
}

func TestNothingBudgetedIsPermittedUnlessItIsCharged(t *testing.T) {
	w := refundWorld(t, "deny")
	inline := &writv1.CheckRequest{MandateText: fmt.Sprintf(refundMandate, "deny"), ActionJson: refundOf("acme", "1")}
	w.want(said(must(w.Check(t.Context(), w.caller, inline)).GetDecision()), "deny:not_charged")

	p := w.previewRefund("acme", "1").GetPreview()
	must(w.approve(p))
	storetest.WithBrokenLog(t, w.address, func() {
		w.want(errOf(w.tryRefund(refundOf("acme", "1"), "")) != nil && errOf(w.confirm(p, "a")) != nil, true)
	})
	w.want(w.spentBy("acme"), "0 0")

	must(0, w.cfg.Store.Close())
	w.want(errOf(w.tryRefund(refundOf("acme", "1"), "")) != nil, true)
	w.want(said(must(w.tryRefund(refundVerb("look"), "a"))), "permit:clause")
}
