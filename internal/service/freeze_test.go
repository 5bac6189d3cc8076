package service_test

import (
	"fmt"
	"testing"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/store"
	"github.com/writ/writ/internal/store/storetest"
)

var (
	theMandate = store.Target{Scope: store.ScopeMandate, Name: "support"}
	theCaller  = store.Target{Scope: store.ScopeCaller, Name: "tool"}
)

func (w *world) operator() store.Operator {
	return store.Operator{Name: "operator:root", At: w.cfg.Now()}
}

func (w *world) setFrozen(target store.Target, frozen bool) {
	must(w.cfg.Store.SetFrozen(w.t.Context(), target, frozen, w.operator()))
}

func TestAFreezeStopsApprovalsAtOnce(t *testing.T) {
	for _, target := range []store.Target{theMandate, theCaller} {
		w := newWorld(t)
		approved, granted, fresh := w.approved("1"), w.approved("2"), w.preview("3")
		g := must(w.confirm(granted, "a"))
		w.setFrozen(target, true)
		w.want(outcome(w.confirm(approved, "b")), approval.ReasonNowDenied)
		w.want(outcome(w.confirm(granted, "a")), approval.ReasonNowDenied)
		w.want(outcome(w.approve(fresh)), approval.ReasonNowDenied)
		w.want(outcome(w.request(fresh)), approval.ReasonNowDenied)
		w.want(outcome(w.reject(fresh)), "OK")
		w.want(w.report(g, "a", true), nil)
		w.setFrozen(target, false)
		w.want(outcome(w.confirm(approved, "b")), "OK")
		w.want(w.events()[5:], "[frozen NOW_DENIED NOW_DENIED requested rejected succeeded unfrozen granted]")
	}
}

func TestAFreezeDeniesChecksEvenWithTheStoreDown(t *testing.T) {
	for target, want := range map[store.Target]string{
		theMandate: "[frozen frozen frozen clause frozen]",
		theCaller:  "[frozen frozen frozen frozen clause]",
		{Scope: store.ScopeCaller, Name: "support"}: "[clause clause clause clause clause]",
	} {
		w := newWorld(t)
		other, action := w.add("other", identity.Caller, "support"), deleteUser("1", "Asked.")
		w.setFrozen(target, true)
		must(0, w.Upkeep().Start(t.Context()))
		must(0, w.cfg.Store.Close())
		w.refused(w.Upkeep().Start(t.Context()), "unavailable")

		d := must(w.checkUser())
		preview := must(w.Preview(t.Context(), w.caller, previewRequest("1", "Asked.")))
		batch := must(w.CheckBatch(t.Context(), w.caller, &writv1.CheckBatchRequest{MandateId: "support", Checks: []*writv1.CheckItem{{ActionJson: action}}}))
		inline := must(w.Check(t.Context(), w.caller, &writv1.CheckRequest{MandateText: fmt.Sprintf(supportMandate, "permit"), ActionJson: action}))
		others := must(w.Check(t.Context(), other, &writv1.CheckRequest{MandateId: "support", ActionJson: action}))
		w.want([]string{
			d.GetCode(), preview.GetDecision().GetCode(), batch.GetDecisions()[0].GetCode(), inline.GetDecision().GetCode(), others.GetDecision().GetCode(),
		}, want)
		frozen := d.GetCode() == "frozen"
		w.want(d.GetReceipt().GetOutcome() == "deny" && d.GetClause() == "", frozen)
		w.want(preview.GetPreview() == nil, frozen)
	}
}

func TestAFreezeAndItsEntryAreOneWrite(t *testing.T) {
	w := newWorld(t)
	storetest.WithBrokenLog(t, w.address, func() {
		w.refused(errOf(w.cfg.Store.SetFrozen(t.Context(), theCaller, true, w.operator())), "unavailable")
	})
	w.want(w.rowsOf("freezes"), 0)
	w.setFrozen(theCaller, true)
	w.setFrozen(theCaller, true)
	w.want(w.events(), "[frozen]")
}
