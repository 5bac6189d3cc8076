package service_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/store/storetest"
)

// Random calls, with every token and id seen so far. Without an approver there is never a grant, and
// with one there are never more grants for a user than approvals.
func TestNoGrantWithoutItsOwnApproval(t *testing.T) {
	for _, withApprover := range []bool{false, true} {
		w, random := newWorld(t), rand.New(rand.NewPCG(1, 2))
		w.setMandate(fmt.Sprintf(supportMandate, "permit"))
		callers := []*identity.Principal{w.caller, w.add("second", identity.Caller, "support")}
		answerers := callers
		if withApprover {
			answerers = append(answerers, w.approver)
		}
		previews, ids := []*writv1.Preview{w.preview("0")}, []string{""}
		approved, grants := map[string]string{}, map[string]string{}
		for i := range 1500 {
			w.caller, w.approver = callers[random.IntN(2)], answerers[random.IntN(len(answerers))]
			p := previews[max(0, len(previews)-1-random.IntN(6))]
			var r *writv1.Request
			switch random.IntN(7) {
			case 0:
				previews = append(previews, w.preview(fmt.Sprint(random.IntN(3))))
			case 1:
				r, _ = w.request(p)
			case 2:
				r, _ = w.approve(p)
			case 3:
				resp, _ := w.Approve(t.Context(), w.approver, &writv1.ApproveRequest{RequestId: ids[len(ids)-1]})
				r = resp.GetRequest()
			case 4:
				w.pass(time.Duration(random.IntN(60)) * time.Second)
			default:
				if g, err := w.confirm(p, fmt.Sprint(i)); err == nil {
					w.want(grants[g.GetRequestId()], "")
					w.want(approved[g.GetRequestId()], p.GetActionJson())
					grants[g.GetRequestId()] = "granted"
				}
			}
			if r != nil {
				ids = append(ids, r.GetId())
				if r.GetState() == writv1.State_STATE_APPROVED {
					approved[r.GetId()] = r.GetPreview().GetActionJson()
				}
			}
		}
		w.want(len(grants) > 0, withApprover)
	}
}

func TestNothingIsAcknowledgedWithoutItsAuditEntry(t *testing.T) {
	w := newWorld(t)
	withBrokenLog := func(call func() error) {
		storetest.WithBrokenLog(t, w.address, func() { w.want(w.Door().Public(t.Context(), call()).Code, "Unavailable") })
	}
	p := w.preview("42")
	must(w.request(p))
	withBrokenLog(func() error { _, err := w.approve(p); return err })
	w.want(must(w.request(p)).GetState(), writv1.State_STATE_PENDING)
	must(w.approve(p))
	withBrokenLog(func() error { _, err := w.confirm(p, "a"); return err })
	w.want(outcome(w.confirm(p, "b")), "OK")
	w.want(w.events(), "[requested approved granted]")
}

func TestDecidingGoesOnWithoutTheStore(t *testing.T) {
	w := newWorld(t)
	must(0, w.cfg.Store.Close())
	p := w.preview("42")
	checked := must(w.Check(t.Context(), w.caller, &writv1.CheckRequest{MandateId: "support", ActionJson: p.GetActionJson()}))
	w.want(checked.GetDecision().GetOutcome(), writv1.Outcome_OUTCOME_ESCALATE)
	_, err := w.confirm(p, "a")
	w.want(w.Door().Public(t.Context(), err).Code, "Unavailable")
}
