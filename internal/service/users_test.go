package service_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/service/search"
	"github.com/writ/writ/internal/store"
)

func (w *world) setApproval(rule string) {
	w.setMandate(`---
{schema_version: writ-1, mandate_id: support, purpose: Test., default: deny, clauses: [
  {id: users, effect: escalate, match: {kind: [administrative]}, approval: {` + rule + `}}]}`)
}

// withUser is the caller as the door gives it for a call with that user's token.
func (w *world) withUser(name, subject, tenant string) *identity.Principal {
	who := *w.caller
	who.UserName = name
	who.User = must(action.ParseUser(fmt.Sprintf(`{"iss":"https://login.example","sub":%q,"tenant":%q}`, subject, tenant)))
	return &who
}

func forUser(name string) *writv1.PreviewRequest {
	req := previewRequest("1", "Asked.")
	req.ActionJson = strings.Replace(req.GetActionJson(), `"agent":"a"`, fmt.Sprintf(`"agent":"a","on_behalf_of":%q`, name), 1)
	return req
}

func (w *world) previewAs(who *identity.Principal) *writv1.Preview {
	return must(w.Preview(w.t.Context(), who, forUser(who.UserName))).GetPreview()
}

func (w *world) addApprover(name string, aliases ...string) *identity.Principal {
	key := must(identity.Add(w.dir, identity.Principal{Name: name, Role: identity.Approver, Mandates: []string{"support"}, Aliases: aliases}))
	w.cfg.Principals.Reload()
	return w.cfg.Principals.ByKey(key)
}

func (w *world) answerBy(who *identity.Principal, p *writv1.Preview) string {
	return outcome(w.Approve(w.t.Context(), who, &writv1.ApproveRequest{Preview: p}))
}

func unclaimed(p *writv1.Preview) *writv1.Preview {
	return edited(p, func(p *writv1.Preview) { p.UserJson = "" })
}

func TestAnActionMustNameTheUserWhoseTokenCameWithIt(t *testing.T) {
	w := newWorld(t)
	bo := w.withUser("bo", "1", "acme")
	for action, want := range map[string]string{
		forUser("bo").GetActionJson(): "OK", forUser("Bo").GetActionJson(): "PermissionDenied", deleteUser("1", "Asked."): "PermissionDenied",
	} {
		req := previewRequest("1", "")
		req.ActionJson = action
		w.want(outcome(w.Preview(t.Context(), bo, req)), want)
		w.want(outcome(w.Check(t.Context(), bo, &writv1.CheckRequest{MandateId: "support", ActionJson: action})), want)
		w.want(outcome(w.CheckBatch(t.Context(), bo, &writv1.CheckBatchRequest{MandateId: "support", Checks: []*writv1.CheckItem{{ActionJson: action}}})), want)
	}
}

func TestConfirmNeedsNeitherTheUsersTokenNorTheirClaims(t *testing.T) {
	w := newWorld(t)
	bo := w.withUser("bo", "1", "acme")
	p := w.previewAs(bo)
	bare := unclaimed(p)
	w.want(len(p.GetConfirmToken()) <= 128, true)
	w.want(outcome(w.confirm(bare, "a")), "APPROVAL_PENDING")
	w.want(outcome(w.request(bare)), "APPROVAL_PENDING")
	w.want(w.answerBy(w.approver, bare), "InvalidArgument")
	forged := edited(p, func(p *writv1.Preview) { p.UserJson = strings.Replace(p.GetUserJson(), "acme", "other", 1) })
	w.want(w.answerBy(w.approver, forged), "ACTION_CHANGED")
	w.want(w.events(), "[]")

	r := must(w.RequestApproval(t.Context(), bo, &writv1.RequestApprovalRequest{Preview: bare})).GetRequest()
	w.want(r.GetPreview().GetUserJson(), p.GetUserJson())
	w.want(must(w.request(bare)).GetId(), r.GetId())
	must(w.Approve(t.Context(), w.approver, &writv1.ApproveRequest{RequestId: r.GetId()}))

	confirmAs := func(who *identity.Principal, p *writv1.Preview) string {
		return outcome(w.Confirm(t.Context(), who, &writv1.ConfirmRequest{Preview: p, AttemptId: "a"}))
	}
	w.want(confirmAs(w.withUser("cy", "2", "acme"), bare), "PermissionDenied")
	w.want(confirmAs(w.withUser("bo", "2", "acme"), bare), "PermissionDenied")
	// The approval is of these claims, so it serves no preview with others or with none.
	w.want(confirmAs(w.caller, w.previewAs(w.withUser("bo", "1", "other"))), "APPROVAL_PENDING")
	w.want(confirmAs(w.caller, w.previewOf(forUser("bo"))), "APPROVAL_PENDING")

	w.want(confirmAs(w.caller, bare), "OK")
	w.want(confirmAs(w.withUser("bo", "1", "renamed"), bare), "OK")
	w.want(outcome(w.confirm(bare, "b")), "ALREADY_USED")
}

func TestErasingARequestErasesItsClaims(t *testing.T) {
	w := newWorld(t)
	p := w.previewAs(w.withUser("bo", "1", "acme"))
	id := must(w.approve(p)).GetId()
	must(0, w.cfg.Store.Erase(t.Context(), []string{id}, store.Operator{Name: "o", At: w.cfg.Now()}))
	w.want(outcome(w.confirm(unclaimed(p), "a")), "TOKEN_EXPIRED")
	must(0, w.Export(t.Context(), w.auditor, &writv1.ExportRequest{}, func(page *writv1.ExportResponse) error {
		w.want(strings.Contains(page.String(), "acme"), false)
		return nil
	}))
}

func TestExcludeRequesterKnowsAPersonsOtherNames(t *testing.T) {
	w := newWorld(t)
	w.setApproval("exclude_requester: true")
	bo, cy := w.addApprover("bo", "robert@example.com"), w.addApprover("cy@example.com")
	for _, c := range []struct {
		who        *identity.Principal
		name, want string
	}{
		{w.approver, "ana@example.com", "PermissionDenied"}, {w.approver, "ＡＮＡ", "PermissionDenied"},
		{bo, "Robert@Example.com", "PermissionDenied"}, {cy, "cy", "PermissionDenied"},
		{cy, "cy@example.org", "OK"}, {w.approver, "anabel@example.com", "OK"},
	} {
		w.want(w.answerBy(c.who, w.previewOf(forUser(c.name))), c.want)
	}

	p := w.previewOf(forUser("a.smith"))
	id := must(w.approve(p)).GetId()
	w.rewrite(w.approver, func(p *identity.Principal) { p.Aliases = []string{"a.smith"} })
	w.want(must(w.GetRequest(t.Context(), bo, &writv1.GetRequestRequest{RequestId: id})).GetRequest().GetState(), pending)
	w.want(outcome(w.confirm(p, "a")), "APPROVAL_PENDING")
}

func TestLinkedIdentitiesCountOnce(t *testing.T) {
	w := newWorld(t)
	w.setApproval("quorum: 2")
	p := w.preview("1")
	w.want(w.answerBy(w.addApprover("bo", "robert@example.com"), p), "OK")
	w.want(w.answerBy(w.addApprover("Robert@example.com"), p), "OK")
	w.want(outcome(w.confirm(p, "a")), "APPROVAL_PENDING")
	must(w.approve(p))
	w.want(must(w.confirm(p, "a")).GetApprovers(), "[bo ana]")
}

func TestOnlyTheRequesterSeesAndAnswersTheirOwn(t *testing.T) {
	w := newWorld(t)
	w.setApproval("only_requester: true")
	bo, namesake := w.addApprover("bo", "bo@example.com"), w.addApprover("cy", "cy@example.com")
	w.want(must(w.Preview(t.Context(), w.caller, forUser("bo@example.com"))).GetDecision().GetCode(), "no_user")

	p, other := w.previewAs(w.withUser("bo@example.com", "1", "acme")), w.previewAs(w.withUser("cy@example.com", "2", "acme"))
	id := must(w.request(p)).GetId()
	must(w.request(other))
	for who, want := range map[*identity.Principal]int{w.approver: 0, bo: 1} {
		w.want(len(must(w.ListRequests(t.Context(), who, &writv1.ListRequestsRequest{})).GetRequests()), want)
		w.want(len(must(w.History(t.Context(), who, search.Query{})).Requests), want)
		watched := 0
		_ = w.Watch(t.Context(), who, func(*writv1.Request) error { watched++; return nil }, func() error { return errors.New("caught up") })
		w.want(watched, want)
	}
	w.want(outcome(w.GetRequest(t.Context(), w.approver, &writv1.GetRequestRequest{RequestId: id})), "NotFound")
	w.want(outcome(w.Reject(t.Context(), w.approver, &writv1.RejectRequest{RequestId: id})), "NotFound")
	w.want(outcome(w.Inspect(t.Context(), w.approver, &writv1.ApproveRequest{Preview: p})), "PermissionDenied")
	w.want(outcome(w.reject(p)), "PermissionDenied")
	w.want(w.answerBy(w.approver, p), "PermissionDenied")

	// One person's no is for their own request, though another's has the same operation.
	must(w.Reject(t.Context(), namesake, &writv1.RejectRequest{Preview: other}))
	w.want(outcome(w.confirm(unclaimed(other), "a")), "REJECTED")
	w.want(w.answerBy(bo, p), "OK")
	w.want(must(w.confirm(unclaimed(p), "a")).GetApprovers(), "[bo]")
}

func TestACallerThatIsAddedAgainInheritsNothing(t *testing.T) {
	w := newWorld(t)
	approved, waiting := w.approved("1"), w.preview("2")
	id := must(w.request(waiting)).GetId()
	w.remove("tool")
	for range 2 {
		w.want(must(w.GetRequest(t.Context(), w.approver, &writv1.GetRequestRequest{RequestId: id})).GetRequest().GetState(), writv1.State_STATE_EXPIRED)
		w.want(must(w.ListRequests(t.Context(), w.approver, &writv1.ListRequestsRequest{State: pending})).GetRequests(), "[]")
		w.want(outcome(w.Approve(t.Context(), w.approver, &writv1.ApproveRequest{RequestId: id})), "TOKEN_INVALID")
		w.want(outcome(w.approve(waiting)), "TOKEN_INVALID")
		if w.cfg.Principals.Named("tool") == nil {
			w.caller = w.add("tool", identity.Caller, "support")
		}
	}
	w.want(outcome(w.confirm(approved, "a")), "TOKEN_INVALID")
	w.want(outcome(w.confirm(w.preview("1"), "a")), "APPROVAL_PENDING")
	w.want(must(w.request(w.preview("2"))).GetId() == id, false)
	w.pass(time.Second)
	must(w.confirm(w.approved("1"), "a"))
}
