package service_test

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/service"
	"github.com/writ/writ/internal/service/notify"
	"github.com/writ/writ/internal/service/search"
	"github.com/writ/writ/internal/store/storetest"
	"github.com/writ/writ/internal/wire/describe"
)

const (
	pending  = writv1.State_STATE_PENDING
	approved = writv1.State_STATE_APPROVED
)

func mandateWith(approval string) string {
	return `
schema_version: writ-1
mandate_id: support
purpose: Test.
default: deny
clauses:
  - {id: users, effect: escalate, match: {kind: [administrative]}, approval: {` + approval + `}}
  - {id: push, effect: escalate, match: {kind: [process], command: [git push]}, approval: {quorum: 2, group: release}}
  - {id: sql, effect: permit, match: {kind: [process], command: [psql]}, approval: {group: dba, exclude_requester: true}}
`
}

func (w *world) principal(p identity.Principal) *identity.Principal {
	p.Mandates = []string{"support"}
	key := must(identity.Add(w.dir, p))
	w.cfg.Principals.Reload()
	return w.cfg.Principals.ByKey(key)
}

func (w *world) member(name string, groups ...string) *identity.Principal {
	return w.principal(identity.Principal{Name: name, Role: identity.Approver, Groups: groups})
}

func (w *world) approveAs(who *identity.Principal, p *writv1.Preview) (*writv1.Request, error) {
	resp, err := w.Approve(w.t.Context(), who, &writv1.ApproveRequest{Preview: p})
	return resp.GetRequest(), err
}

func onBehalfOf(person string) *writv1.PreviewRequest {
	req := previewRequest("1", "Asked.")
	req.ActionJson = strings.Replace(req.GetActionJson(), `"agent":"a"`, fmt.Sprintf(`"agent":"a","on_behalf_of":"%s"`, person), 1)
	return req
}

// wantState holds the only open request to one state in every place that tells it.
func (w *world) wantState(id string, want writv1.State) {
	w.t.Helper()
	w.want(w.stored(id).GetState(), want)
	for _, state := range []writv1.State{pending, approved} {
		listed := must(w.ListRequests(w.t.Context(), w.approver, &writv1.ListRequestsRequest{State: state}))
		w.want(len(listed.GetRequests()) == 1, state == want)
		w.want(len(must(w.History(w.t.Context(), w.approver, search.Query{State: state})).Requests) == 1, state == want)
	}
	w.want(w.Upkeep().Sender().Pending(must(w.cfg.Store.View(w.t.Context()).Request(id))), want == pending)
	scrape := httptest.NewRecorder()
	w.Metrics().Handler().ServeHTTP(scrape, httptest.NewRequestWithContext(w.t.Context(), "GET", "/metrics", nil))
	w.want(strings.Contains(scrape.Body.String(), `writ_pending_requests{mandate="support"} 1`), want == pending)
}

func TestQuorumTakesDifferentMembers(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	w.setMandate(mandateWith("quorum: 2, group: release"))
	bo, cy := w.member("bo", "release"), w.member("cy", "dba", "release")
	resp := must(w.Preview(ctx, w.caller, previewRequest("1", "Asked.")))
	p := resp.GetPreview()
	w.want(strings.Contains(resp.GetText(), "Approvals: 0 of 2 from release\n"), true)
	w.refused(errOf(w.confirm(p, "a")), "needs 2 more from release")
	w.refused(errOf(w.approve(p)), "ana is not in the group release")
	w.refused(errOf(w.BeginApproval(ctx, w.person("di").who, &writv1.ApproveRequest{Preview: p})), "di is not in the group release")
	w.want(w.rowsOf("requests"), 0)

	must(w.approveAs(bo, p))
	must(w.approveAs(bo, w.preview("1")))
	device := w.device()
	session := must(w.enrol(must(identity.Invite(w.dir, "bo", w.cfg.Now().Add(time.Hour))), device)).Secret
	r := must(person{device, w, must(w.SignIn().SignedIn(ctx, session)), session}.approve(p))
	w.want(describe.Progress(r.GetNeeds()), "[1 of 2 from release: bo]")
	w.wantState(r.GetId(), pending)
	w.refused(errOf(w.confirm(p, "a")), "needs 1 more from release")
	began, wait := time.Now(), 20*time.Millisecond
	must(w.RequestApproval(ctx, w.caller, &writv1.RequestApprovalRequest{Preview: p, Wait: durationpb.New(wait)}))
	w.want(time.Since(began) >= wait, true)

	must(w.approveAs(cy, p))
	w.wantState(r.GetId(), approved)
	w.remove("bo")
	w.wantState(r.GetId(), pending)
	w.want(outcome(w.confirm(p, "a")), approval.ReasonApprovalPending)
	must(w.approveAs(w.member("bo", "release"), p))
	w.want(must(w.confirm(p, "a")).GetApprovers(), "[cy bo]")

	w.want(must(w.reject(w.preview("2"))).GetState(), writv1.State_STATE_REJECTED) // by ana, who is in no group
}

func TestQuorumBarsTheRequesterHoweverSpelled(t *testing.T) {
	w := newWorld(t)
	w.setMandate(mandateWith("exclude_requester: true"))
	who := w.member("Zoë.Strauß")
	for _, spelling := range []string{"Zoë.Strauß", " zoë.strauß\u00a0", "ZOE\u0308.STRAUSS"} {
		p := w.previewOf(onBehalfOf(spelling))
		w.refused(errOf(w.approveAs(who, p)), "bars the requester")
		w.refused(errOf(w.BeginApproval(t.Context(), who, &writv1.ApproveRequest{Preview: p})), "bars the requester")
		w.want(must(w.approve(p)).GetState(), approved)
	}
	w.want(must(w.approveAs(who, w.preview("2"))).GetState(), approved) // it names nobody
}

func TestQuorumOfEveryPartMustBeMet(t *testing.T) {
	w := newWorld(t)
	w.setMandate(mandateWith("quorum: 1"))
	req := onBehalfOf("bo")
	req.ActionJson = strings.NewReplacer("administrative", "process", "delete_user", "exec", "users/1", "git push && psql").Replace(req.GetActionJson())
	p := w.previewOf(req)
	must(w.approveAs(w.member("bo", "release", "dba"), p))
	r := must(w.approveAs(w.member("cy", "release"), p))
	w.want(describe.Progress(r.GetNeeds()), "[2 of 2 from release: bo, cy 0 of 1 from dba (not the requester)]")
	w.refused(errOf(w.confirm(p, "a")), "needs 1 more from dba (not the requester)")
	must(w.approveAs(w.member("di", "dba"), p))
	w.want(must(w.confirm(p, "a")).GetApprovers(), "[bo cy di]")
}

func TestQuorumFollowsTheMandate(t *testing.T) {
	w := newWorld(t)
	p := w.previewOf(onBehalfOf("Bo"))
	id := must(w.approve(p)).GetId()
	must(w.approveAs(w.member("bo", "release"), p))
	for _, text := range []string{
		mandateWith("quorum: 3"), mandateWith("group: dba"), mandateWith("quorum: 2, exclude_requester: true"),
		mandateWith("group: release, exclude_requester: true"), fmt.Sprintf(supportMandate, "deny"),
		mandateWith("quorum: 2") + "not_valid_before: 2031-01-01T00:00:00Z\n",
	} {
		w.setMandate(text)
		w.wantState(id, pending)
		w.want(errOf(w.confirm(p, "a")) != nil, true)
		w.setMandate(mandateWith("quorum: 2"))
		w.wantState(id, approved)
	}
	w.setMandate(mandateWith("quorum: 2") + "not_valid_after: 2030-01-01T00:01:00Z\n")
	w.wantState(id, approved)
	w.pass(time.Minute)
	w.wantState(id, pending)

	w.setMandate(mandateWith("group: release"))
	w.want(must(w.confirm(p, "a")).GetApprovers(), "[bo]")
}

func TestQuorumIsNotMetByErasure(t *testing.T) {
	w := newWorld(t)
	w.setMandate(mandateWith("quorum: 2, exclude_requester: true"))
	p := w.previewOf(onBehalfOf("Private.Person"))
	id := must(w.approve(p)).GetId()
	must(0, w.cfg.Store.Erase(t.Context(), []string{id}, w.operator()))
	w.wantState(id, pending)
	must(w.approveAs(w.member("bo"), p))
	w.wantState(id, approved)
	w.setMandate(mandateWith("quorum: 3"))
	w.wantState(id, pending)

	var record string
	must(0, storetest.SQL(t, w.address).QueryRowContext(t.Context(), "SELECT record FROM requests").Scan(&record))
	w.want(strings.Contains(strings.ToLower(record), "private"), false)
}

func TestQuorumOpenedFromALinkNotifiesTheOthers(t *testing.T) {
	w := newWorld(t)
	w.cfg.Webhooks = notify.Destinations{{Name: "chat"}}
	w.Service = service.New(w.cfg)
	w.approved("1")
	w.want(w.rowsOf("outbox"), 0)
	w.setMandate(mandateWith("quorum: 2"))
	w.approved("2")
	w.want(w.rowsOf("outbox"), 1)
}

func TestQuorumChangesReachAWatch(t *testing.T) {
	w := newWorld(t)
	w.setMandate(mandateWith("quorum: 2"))
	must(w.approveAs(w.member("bo"), w.preview("1")))
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	defer cancel()
	var states []writv1.State
	done := errors.New("done")
	w.want(w.WatchRequests(ctx, w.approver, func(r *writv1.Request) error {
		switch states = append(states, r.GetState()); len(states) {
		case 1:
			w.setMandate(fmt.Sprintf(supportMandate, "escalate"))
		case 2:
			w.remove("bo")
		default:
			return done
		}
		return nil
	}), done)
	w.want(states, []writv1.State{pending, approved, pending})
}

func TestACallerKeepsToItsAgents(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	p := w.approved("1")
	for _, c := range []struct {
		agents []string
		want   string
	}{{[]string{"A", "b"}, "PermissionDenied"}, {[]string{"b", "a"}, "OK"}} {
		w.rewrite(w.caller, func(p *identity.Principal) { p.Agents = c.agents })
		action := p.GetActionJson()
		for _, got := range []string{
			outcome(w.checkUser()),
			outcome(w.Check(ctx, w.caller, &writv1.CheckRequest{MandateText: mandateWith("quorum: 1"), ActionJson: action})),
			outcome(w.CheckBatch(ctx, w.caller, &writv1.CheckBatchRequest{MandateId: "support", Checks: []*writv1.CheckItem{{ActionJson: "{"}, {ActionJson: action}}})),
			outcome(w.Preview(ctx, w.caller, previewRequest("1", "Asked."))), outcome(w.request(p)), outcome(w.confirm(p, "a")),
		} {
			w.want(got, c.want)
		}
	}
}
