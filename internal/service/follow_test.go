package service_test

import (
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/identity"
)

func (w *world) previewFor(ttl time.Duration, why string) *writv1.Preview {
	req := previewRequest("1", why)
	req.Ttl = durationpb.New(ttl)
	return w.previewOf(req)
}

func (w *world) follow(who *identity.Principal, id string, wait time.Duration) (*writv1.Request, error) {
	resp, err := w.GetStatus(w.t.Context(), who, &writv1.GetStatusRequest{RequestId: id, Wait: durationpb.New(wait)})
	return resp.GetRequest(), err
}

func (w *world) withdraw(who *identity.Principal, id string) (*writv1.Request, error) {
	resp, err := w.Withdraw(w.t.Context(), who, &writv1.WithdrawRequest{RequestId: id})
	return resp.GetRequest(), err
}

func (w *world) link(p *writv1.Preview) *writv1.Request {
	return must(w.Inspect(w.t.Context(), w.approver, &writv1.ApproveRequest{Preview: p}))
}

func TestACallerFollowsOnlyItsOwnRequest(t *testing.T) {
	w := newWorld(t)
	w.setApproval("quorum: 2")
	p := w.preview("1")
	id := must(w.request(p)).GetId()
	other := w.add("other", identity.Caller, "support")
	w.want([]string{outcome(w.follow(other, id, 0)), outcome(w.withdraw(other, id))}, "[NotFound NotFound]")

	w.onClock(1, func() {
		go func() {
			must(w.Approve(t.Context(), w.approver, &writv1.ApproveRequest{RequestId: id, Comment: "Go on."}))
		}()
	})
	r := must(w.follow(w.caller, id, time.Minute))
	w.want([]any{r.GetState(), len(r.GetAnswers())}, "[STATE_PENDING 1]")
	w.answerBy(w.addApprover("bo"), p)
	w.want(must(w.follow(w.caller, id, time.Hour)).GetState(), writv1.State_STATE_APPROVED)
	answers := must(w.Confirm(t.Context(), w.caller, &writv1.ConfirmRequest{Preview: p, AttemptId: "a"})).GetAnswers()
	w.want([]string{answers[0].GetComment(), answers[1].GetApprover()}, "[Go on. bo]")
	w.want(outcome(w.withdraw(w.caller, id)), "ALREADY_USED")

	w.remove("tool")
	w.want(outcome(w.follow(w.add("tool", identity.Caller, "support"), id, 0)), "NotFound")
}

func TestAWithdrawalEndsTheApprovalAndLiftsNoRejection(t *testing.T) {
	w := newWorld(t)
	p := w.preview("1")
	id := must(w.approve(p)).GetId()
	for range 2 {
		w.want(must(w.withdraw(w.caller, id)).GetState(), writv1.State_STATE_WITHDRAWN)
	}
	w.want(w.events(), "[requested approved withdrawn]")
	w.want([]any{outcome(w.confirm(p, "a")), outcome(w.approve(p)), w.link(p).GetState()}, "[TOKEN_EXPIRED TOKEN_EXPIRED STATE_WITHDRAWN]")
	w.want(outcome(w.confirm(w.preview("1"), "a")), "APPROVAL_PENDING")

	again := must(w.request(p))
	w.want([]any{again.GetId() == id, again.GetState(), outcome(w.confirm(p, "a"))}, "[false STATE_PENDING APPROVAL_PENDING]")
	must(w.reject(p))
	w.want(must(w.withdraw(w.caller, again.GetId())).GetState(), writv1.State_STATE_REJECTED)
	w.want(outcome(w.confirm(p, "a")), "REJECTED")
}

func TestARequestSaysWhatItRepeats(t *testing.T) {
	w := newWorld(t)
	twin := must(w.request(w.previewFor(time.Hour, "In other words."))).GetId()
	first := must(w.confirm(w.approved("1"), "a")).GetRequestId()
	w.want(must(w.follow(w.caller, twin, 0)).GetRepeats(), first)

	w.pass(23 * time.Hour)
	p := w.preview("1")
	for _, r := range []*writv1.Request{w.link(p), must(w.request(p))} {
		w.want([]any{r.GetRepeats(), r.GetRepeatsState()}, []any{first, writv1.State_STATE_GRANTED})
	}
	w.want(must(w.request(w.preview("2"))).GetRepeats(), "")

	settle := func(id, note string, succeeded bool) string {
		return outcome(w.Settle(t.Context(), w.approver, &writv1.SettleRequest{RequestId: id, Succeeded: succeeded, Note: note}))
	}
	w.want([]string{settle(first, " ", true), settle(twin, "Seen.", true), settle(first, "Seen.", true), settle(first, "Seen.", false)},
		"[InvalidArgument FailedPrecondition OK FailedPrecondition]")
	settled := must(w.follow(w.caller, first, 0))
	w.want([]any{settled.GetSettledBy(), settled.GetReportDetail(), w.link(p).GetRepeatsState()}, "[ana Seen. STATE_SUCCEEDED]")

	w.pass(2 * time.Hour)
	w.want(must(w.request(w.preview("1"))).GetRepeats(), "")
}

func TestALaterTokenNeitherWaitsForNothingNorLengthensAnApproval(t *testing.T) {
	w := newWorld(t)
	first := w.previewFor(6*time.Second, "Asked.")
	must(w.request(first))
	w.pass(4 * time.Second)
	second := w.previewFor(6*time.Second, "Asked.")
	must(w.request(second))
	must(w.approve(second))
	w.pass(3 * time.Second)
	w.want(outcome(w.confirm(second, "a")), "TOKEN_EXPIRED")
	w.want(must(w.request(second)).GetState(), pending)
	w.want(outcome(w.confirm(second, "a")), "APPROVAL_PENDING")
}

func TestARejectionLastsAsLongAsWhatWasRejected(t *testing.T) {
	for name, why := range map[string]string{"the same words": "Asked.", "other words": "Please."} {
		for _, rejectedBefore := range []bool{false, true} {
			t.Run(name, func(t *testing.T) {
				w := newWorld(t)
				short, long := w.previewFor(10*time.Second, "Asked."), w.previewFor(15*time.Minute, why)
				if must(w.request(short)); rejectedBefore {
					must(w.reject(short))
				}
				must(w.reject(long))
				w.pass(14 * time.Minute)
				w.want([]any{w.link(long).GetState(), outcome(w.approve(long))}, "[STATE_REJECTED REJECTED]")
				w.pass(time.Minute)
				w.want(outcome(w.approve(w.preview("1"))), "OK")
			})
		}
	}
}

func TestEveryRejectersCommentIsKeptAndALinkShowsItsOwnEffects(t *testing.T) {
	w := newWorld(t)
	p := w.preview("1")
	id := must(w.reject(p)).GetId()
	bo := w.addApprover("bo")
	for range 2 {
		w.want(len(must(w.Reject(t.Context(), bo, &writv1.RejectRequest{RequestId: id, Comment: "Never."})).GetRequest().GetAnswers()), 2)
	}
	w.want(strings.HasSuffix(errOf(w.confirm(p, "a")).Error(), "ana said no: Wrong user.; bo said no: Never."), true)

	req := previewRequest("1", "Asked.")
	req.Effects.Summary = "Something else"
	shown := w.link(w.previewOf(req))
	w.want([]any{shown.GetId(), shown.GetState(), shown.GetPreview().GetEffects().GetSummary(), len(shown.GetAnswers())}, "[ STATE_REJECTED Something else 2]")
}
