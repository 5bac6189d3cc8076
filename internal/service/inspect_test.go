package service_test

import (
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/store/storetest"
)

func (w *world) inspect(p *writv1.Preview) (*writv1.Request, error) {
	return w.Inspect(w.t.Context(), w.approver, &writv1.ApproveRequest{Preview: p})
}

func TestInspectRefusesAnEditedPreview(t *testing.T) {
	w := newWorld(t)
	w.approver = w.add("both", identity.Approver, "support", "other")
	bo, p := w.person("bo"), w.preview("1")
	c := bo.begin(p)
	for _, e := range []struct {
		want string
		edit func(*writv1.Preview)
	}{
		{approval.ReasonActionChanged, func(p *writv1.Preview) { p.ActionJson = deleteUser("2", "Asked.") }},
		{approval.ReasonEffectsChanged, func(p *writv1.Preview) { p.Effects.Summary = "Nothing much" }},
		{approval.ReasonTokenInvalid, func(p *writv1.Preview) { p.Caller = "second" }},
		{approval.ReasonTokenInvalid, func(p *writv1.Preview) { p.MandateId = "other" }},
	} {
		q := &writv1.ApproveRequest{Preview: edited(p, e.edit)}
		w.want(outcome(w.inspect(q.GetPreview())), e.want)
		if errOf(w.BeginApproval(t.Context(), bo.who, q)) == nil || errOf(bo.finish(q.GetPreview(), c.State, bo.Get(c.Options))) == nil {
			t.Errorf("a preview that is %s could be approved", e.want)
		}
	}
	got := must(w.inspect(edited(p, func(p *writv1.Preview) { p.ExpiresAt.Seconds += 3600 })))
	w.want(proto.Equal(got.GetPreview(), p), true)
	for _, who := range []*identity.Principal{w.caller, w.auditor, w.add("outsider", identity.Approver, "other")} {
		w.want(outcome(w.Inspect(t.Context(), who, &writv1.ApproveRequest{Preview: p})), "PermissionDenied")
	}
}

func TestInspectFollowsARequest(t *testing.T) {
	w := newWorld(t)
	shows := func(p *writv1.Preview, id string, state writv1.State) {
		t.Helper()
		r := must(w.inspect(p))
		w.want([]any{r.GetId(), r.GetState(), r.GetClause()}, []any{id, state, "users"})
	}
	p, unanswered := w.preview("1"), w.preview("3")
	shows(p, "", writv1.State_STATE_PENDING)
	id := must(w.approve(p)).GetId()
	shows(w.preview("1"), id, writv1.State_STATE_APPROVED)
	w.want(must(w.Inspect(t.Context(), w.approver, &writv1.ApproveRequest{RequestId: id})).GetId(), id)
	must(w.confirm(p, "attempt-1"))
	shows(p, id, writv1.State_STATE_GRANTED)
	shows(w.preview("1"), "", writv1.State_STATE_PENDING)

	must(w.reject(w.preview("2"))).GetId()
	shows(w.previewOf(previewRequest("2", "Reworded.")), "", writv1.State_STATE_REJECTED)
	w.pass(time.Hour)
	shows(unanswered, "", writv1.State_STATE_EXPIRED)
}

func TestInspectAndBeginStoreNothing(t *testing.T) {
	w := newWorld(t)
	bo, invitation, p := w.person("bo"), w.newcomer("cy"), w.preview("1")
	stored := func() string { return storetest.Snapshot(t, w.address) }
	before := stored()
	must(w.inspect(p))
	bo.begin(p)
	must(w.SignIn().BeginSignIn(t.Context()))
	_, _, err := w.SignIn().BeginEnrolment(t.Context(), invitation)
	w.want(err, nil)
	w.want(stored() == before, true)
	must(bo.approve(p))
	w.want(stored() == before, false)
}
