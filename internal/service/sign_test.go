package service_test

import (
	"crypto/ed25519"
	"testing"
	"time"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/receipt"
	"github.com/writ/writ/internal/wire"
)

func (w *world) wantShared(d *writv1.Decision, key ed25519.PublicKey) {
	w.t.Helper()
	r := wire.Receipt(d.GetReceipt())
	w.want([]any{r.Type, r.Outcome, r.Verify(key)}, []any{receipt.SharedType, wire.Word(d.GetOutcome()), true})
}

func TestABatchTakesOneSignatureOverItsFinalAnswers(t *testing.T) {
	w := refundWorld(t, "deny")
	req := &writv1.CheckBatchRequest{MandateId: "support", SharedSignature: true}
	refund := refundOf("acme", "50")
	for _, action := range []string{"{", refund, refundVerb("look"), refund, refund, refund, refund, refundVerb("close")} {
		req.Checks = append(req.Checks, &writv1.CheckItem{ActionJson: action})
	}
	decisions := must(w.CheckBatch(t.Context(), w.caller, req)).GetDecisions()
	w.want(said(decisions[5:]...), "permit:clause deny:over_budget escalate:clause")
	w.want(decisions[0].GetReceipt() == nil, true)
	for _, d := range decisions[1:] {
		w.wantShared(d, w.cfg.Keys.Keys().Sets[0].OperatorPublic)
		w.want(d.GetReceipt().GetSignature(), decisions[1].GetReceipt().GetSignature())
	}

	req.Shadow = true
	w.want(must(w.CheckBatch(t.Context(), w.caller, req)).GetDecisions()[2].GetReceipt() == nil, true)
}

func TestASharedSignatureIsByTheKeyInForce(t *testing.T) {
	w := refundWorld(t, "deny")
	check := func(id, text string) *writv1.Decision {
		req := &writv1.CheckRequest{MandateId: id, MandateText: text, ActionJson: refundOf("acme", "1"), SharedSignature: true}
		return must(w.Check(t.Context(), w.caller, req)).GetDecision()
	}
	first, second := w.cfg.Keys.Keys().Sets[0], w.rotate(time.Minute)
	w.wantShared(check("support", ""), first.OperatorPublic)
	w.wantShared(check("", `{"schema_version":"writ-1","mandate_id":"support","purpose":"Test.","default":"deny",
		"clauses":[{"id":"all","effect":"permit","match":{"kind":["transaction"]}}]}`), first.Inline.Public())
	w.pass(time.Minute)
	w.wantShared(check("support", ""), second.OperatorPublic)
	w.revoke("2")
	w.wantShared(check("support", ""), w.cfg.Keys.Keys().Sets[1].OperatorPublic)
	w.want(check("support", "").GetReceipt().GetKid() == second.Kid(), false)
}

func TestNoReceiptCannotShareASignature(t *testing.T) {
	w := refundWorld(t, "deny")
	refund := refundOf("acme", "50")
	w.refused(errOf(w.Check(t.Context(), w.caller, &writv1.CheckRequest{
		MandateId: "support", ActionJson: refund, OmitReceipt: true, SharedSignature: true,
	})), "not both")
	w.refused(errOf(w.CheckBatch(t.Context(), w.caller, &writv1.CheckBatchRequest{
		MandateId: "support", Checks: []*writv1.CheckItem{{ActionJson: refund}}, OmitReceipt: true, SharedSignature: true,
	})), "not both")
	w.want(w.spentBy("acme"), "0 0")
}
