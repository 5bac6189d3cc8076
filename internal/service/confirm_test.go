package service_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/wire"
)

func TestSevenSteps(t *testing.T) {
	w := newWorld(t)
	p := w.preview("42")
	w.want(outcome(w.confirm(p, "a")), approval.ReasonApprovalPending)
	r := must(w.request(p))
	w.want(r.GetState(), writv1.State_STATE_PENDING)
	w.want(outcome(w.confirm(p, "a")), approval.ReasonApprovalPending)
	approved := must(w.Approve(t.Context(), w.approver, &writv1.ApproveRequest{RequestId: r.GetId()}))
	w.want(approved.GetRequest().GetState(), writv1.State_STATE_APPROVED)

	g := must(w.confirm(p, "a"))
	w.want(wire.Grant(g).Verify(w.cfg.Keys.Keys().Sets[0].OperatorPublic), true)
	w.want([]any{g.GetRequestId(), g.GetCaller(), g.GetApprovers(), g.GetNotAfter()}, []any{r.GetId(), "tool", "[ana]", "2030-01-01T00:05:00Z"})
	w.want(g.GetEffectsDigest(), wire.Effects(p.GetEffects()).Digest())
	w.want(w.report(g, "a", true), nil)
	final := must(w.GetRequest(t.Context(), w.approver, &writv1.GetRequestRequest{RequestId: r.GetId()})).GetRequest()
	w.want([]any{final.GetState(), final.GetReportDetail()}, "[STATE_SUCCEEDED Done.]")
	w.want(w.events(), "[requested approved granted succeeded]")
}

func TestAPermitStillNeedsAnApproval(t *testing.T) {
	w := newWorld(t)
	w.setMandate(fmt.Sprintf(supportMandate, "permit"))
	p := w.preview("42")
	must(w.request(p))
	w.want(outcome(w.confirm(p, "a")), approval.ReasonApprovalPending)
}

func TestRacingConfirmsGiveOneGrant(t *testing.T) {
	w := newWorld(t)
	previews := []*writv1.Preview{w.preview("42"), w.approved("42")}
	var mu sync.Mutex
	var wg sync.WaitGroup
	counts := map[string]int{}
	for i := range 50 {
		wg.Go(func() {
			got := outcome(w.confirm(previews[i%2], fmt.Sprint("attempt", i)))
			mu.Lock()
			defer mu.Unlock()
			counts[got]++
		})
	}
	wg.Wait()
	w.want(counts, map[string]int{"OK": 1, approval.ReasonAlreadyUsed: 49})
}

// Each fault is added to all of the later ones, and must be the one that is named.
func TestRefusalsApplyInOrder(t *testing.T) {
	faults := []struct {
		reason string
		cause  func(*world, *writv1.Preview)
	}{
		{approval.ReasonApprovalPending, func(*world, *writv1.Preview) {}},
		{approval.ReasonRejected, func(w *world, p *writv1.Preview) { must(w.reject(p)) }},
		{approval.ReasonNowDenied, func(w *world, _ *writv1.Preview) { w.setMandate("not: [a mandate") }},
		{approval.ReasonTokenExpired, func(w *world, _ *writv1.Preview) { w.pass(15 * time.Minute) }},
		{approval.ReasonEffectsChanged, func(_ *world, p *writv1.Preview) { p.Effects.State = "v2" }},
		{approval.ReasonAlreadyUsed, func(w *world, _ *writv1.Preview) {
			w.setMandate(fmt.Sprintf(supportMandate, "escalate"))
			must(w.confirm(w.approved("42"), "other"))
		}},
		{approval.ReasonActionChanged, func(_ *world, p *writv1.Preview) { p.ActionJson = deleteUser("43", "Asked.") }},
		{approval.ReasonTokenInvalid, func(_ *world, p *writv1.Preview) { p.ConfirmToken = "yes" }},
	}
	w := newWorld(t)
	p := w.preview("42")
	for _, f := range faults {
		f.cause(w, p)
		w.want(outcome(w.confirm(p, "a")), f.reason)
	}
	w.want(w.events(), "[requested rejected REJECTED NOW_DENIED TOKEN_EXPIRED EFFECTS_CHANGED requested approved granted ALREADY_USED ACTION_CHANGED TOKEN_INVALID]")
}

func TestAnApprovalCoversOnlyWhatWasSeen(t *testing.T) {
	w := newWorld(t)
	p := w.approved("42")
	worse := previewRequest("42", "Asked.")
	worse.Effects.Items = []string{"And every order"}
	for _, other := range []*writv1.Preview{w.preview("43"), w.previewOf(previewRequest("42", "Reworded.")), w.previewOf(worse)} {
		w.want(outcome(w.confirm(other, "a")), approval.ReasonApprovalPending)
	}
	// An approver cannot be shown milder effects than those of the token.
	w.want(outcome(w.approve(edited(w.previewOf(worse), func(p *writv1.Preview) { p.Effects.Items = nil }))), approval.ReasonEffectsChanged)

	first := w.caller
	w.caller = w.add("other", identity.Caller, "support", "second")
	w.want(outcome(w.confirm(p, "a")), approval.ReasonTokenInvalid)
	own := w.preview("42")
	w.want(outcome(w.confirm(own, "a")), approval.ReasonApprovalPending)
	w.want(outcome(w.confirm(edited(own, func(p *writv1.Preview) { p.MandateId = "second" }), "a")), approval.ReasonTokenInvalid)
	w.caller = first
	w.want(outcome(w.confirm(p, "a")), "OK")
}

func TestAGrantSpendsEarlierTokensForEveryCall(t *testing.T) {
	w := newWorld(t)
	p, later := w.approved("42"), w.preview("42")
	r := must(w.request(later))
	must(w.confirm(p, "a"))
	w.want(outcome(w.confirm(later, "b")), approval.ReasonAlreadyUsed)
	w.want(outcome(w.request(later)), approval.ReasonAlreadyUsed)
	w.want(outcome(w.approve(later)), approval.ReasonAlreadyUsed)
	w.want(outcome(w.reject(later)), approval.ReasonAlreadyUsed)
	w.want(outcome(w.Reject(t.Context(), w.approver, &writv1.RejectRequest{RequestId: r.GetId()})), approval.ReasonAlreadyUsed)

	fresh := w.preview("42")
	w.want(outcome(w.confirm(fresh, "a")), approval.ReasonApprovalPending)
	must(w.request(fresh))
	// The old request's id must not approve the new one.
	w.want(outcome(w.Approve(t.Context(), w.approver, &writv1.ApproveRequest{RequestId: r.GetId()})), approval.ReasonAlreadyUsed)
	must(w.approve(fresh))
	w.want(outcome(w.confirm(p, "c")), approval.ReasonAlreadyUsed)
	w.want(outcome(w.confirm(fresh, "c")), "OK")
}

func TestATokenFromAFasterClockIsSpentToo(t *testing.T) {
	w := newWorld(t)
	w.pass(time.Minute)
	p := w.preview("42")
	w.pass(-time.Minute)
	must(w.approve(p))
	must(w.confirm(p, "a"))
	w.want(outcome(w.approve(p)), approval.ReasonAlreadyUsed)
}

func TestALostReplyCanBeRetried(t *testing.T) {
	for name, c := range map[string]struct {
		then func(*world, *writv1.Preview, *writv1.Grant)
		want string
	}{
		"past the token's expiry": {func(w *world, _ *writv1.Preview, _ *writv1.Grant) { w.pass(4 * time.Minute) }, "OK"},
		"once the grant lapses":   {func(w *world, _ *writv1.Preview, _ *writv1.Grant) { w.pass(5 * time.Minute) }, approval.ReasonAlreadyUsed},
		"once reported":           {func(w *world, _ *writv1.Preview, g *writv1.Grant) { must(0, w.report(g, "a", false)) }, approval.ReasonAlreadyUsed},
		"with other effects":      {func(_ *world, p *writv1.Preview, _ *writv1.Grant) { p.Effects.State = "gone" }, approval.ReasonAlreadyUsed},
		"once denied":             {func(w *world, _ *writv1.Preview, _ *writv1.Grant) { w.setMandate(fmt.Sprintf(supportMandate, "deny")) }, approval.ReasonNowDenied},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			p := w.approved("42")
			w.pass(14 * time.Minute)
			first := must(w.confirm(p, "a"))
			c.then(w, p, first)
			again, err := w.confirm(p, "a")
			w.want(outcome(again, err), c.want)
			w.want(again.GetSignature() == first.GetSignature(), c.want == "OK")
		})
	}
}

func TestOnlyPresentApproversCount(t *testing.T) {
	w := newWorld(t)
	p := w.approved("42")
	w.remove("ana")
	w.want(outcome(w.confirm(p, "a")), approval.ReasonApprovalPending)
	w.approver = w.add("ana", identity.Approver, "support")
	w.want(must(w.request(p)).GetState(), writv1.State_STATE_PENDING)
	must(w.approve(p))
	w.want(must(w.confirm(p, "a")).GetApprovers(), "[ana]")

	w.approver = w.add("bo", identity.Approver, "another")
	r := must(w.request(w.preview("43")))
	w.want(outcome(w.approve(r.GetPreview())), "PermissionDenied")
	w.want(outcome(w.Approve(t.Context(), w.approver, &writv1.ApproveRequest{RequestId: r.GetId()})), "PermissionDenied")
	w.want(must(w.ListRequests(t.Context(), w.approver, &writv1.ListRequestsRequest{})).GetRequests(), "[]")
}

func TestARejectionCoversTheOperation(t *testing.T) {
	w := newWorld(t)
	long := previewRequest("42", "Reworded.")
	long.Ttl = durationpb.New(time.Hour)
	twin, p := w.previewOf(long), w.approved("42")
	must(w.approve(twin))
	rejected := must(w.reject(p)) // which withdraws the approval

	for _, q := range []*writv1.Preview{p, twin, w.previewOf(previewRequest("42", "Please."))} {
		_, err := w.confirm(q, "a")
		w.want(err, "REJECTED: ana said no: Wrong user.")
		w.want(outcome(w.approve(q)), approval.ReasonRejected)
		w.want(must(w.request(q)).GetState(), writv1.State_STATE_REJECTED)
	}
	w.want(rejected.GetAnswers()[1].GetComment(), "Wrong user.")
	w.want(outcome(w.confirm(w.approved("43"), "a")), "OK")
	w.pass(20 * time.Minute)
	w.want(outcome(w.confirm(twin, "a")), approval.ReasonRejected)
	w.pass(time.Hour)
	w.want(outcome(w.confirm(w.approved("42"), "a")), "OK")
}

func TestAnApprovalExpiresWithTheTokenThatOpenedIt(t *testing.T) {
	w := newWorld(t)
	id := must(w.approve(w.preview("42"))).GetId()
	w.pass(10 * time.Minute)
	later := w.preview("42")
	w.pass(5 * time.Minute)
	w.want(outcome(w.confirm(later, "a")), approval.ReasonTokenExpired)
	w.want(must(w.request(later)).GetId() == id, false)
	w.want(outcome(w.Approve(t.Context(), w.approver, &writv1.ApproveRequest{RequestId: id})), approval.ReasonTokenExpired)
}

func TestReport(t *testing.T) {
	w := newWorld(t)
	p := w.approved("42")
	w.want(outcome(0, w.report(&writv1.Grant{RequestId: must(w.request(p)).GetId()}, "a", true)), "FailedPrecondition")
	w.want(outcome(w.confirm(p, "")), "InvalidArgument")
	w.want(outcome(w.confirm(p, strings.Repeat("a", 129))), "InvalidArgument")
	g := must(w.confirm(p, "a"))
	w.want(outcome(0, w.report(g, "b", true)), "FailedPrecondition")
	w.pass(48 * time.Hour)
	w.want([]error{w.report(g, "a", false), w.report(g, "a", false)}, "[<nil> <nil>]")
	w.want(outcome(0, w.report(g, "a", true)), "FailedPrecondition")
	w.caller = w.add("other", identity.Caller, "support")
	w.want(outcome(0, w.report(g, "a", false)), "NotFound")
	w.want(w.events(), "[requested approved granted failed]")
}

func TestRefusalsCannotFloodTheLog(t *testing.T) {
	w := newWorld(t)
	p := edited(w.preview("42"), func(p *writv1.Preview) { p.ConfirmToken = "yes" })
	for range 500 {
		w.want(outcome(w.confirm(p, "a")), approval.ReasonTokenInvalid)
	}
	if n := len(w.events()); n < 20 || n > 100 {
		t.Errorf("500 refusals made %d entries", n)
	}
}
