package service_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/service"
	"github.com/writ/writ/internal/service/search"
	"github.com/writ/writ/internal/store"
)

func (w *world) figures(who *identity.Principal, f *writv1.RefusalFilter) *writv1.RequestFigures {
	return must(w.GetActivity(w.t.Context(), who, &writv1.GetActivityRequest{Filter: f})).GetRequests()
}

func TestEachFigureOfRequestsHasItsRows(t *testing.T) {
	w := newWorld(t)
	start := w.cfg.Now().Truncate(time.Hour)
	for i, seconds := range []time.Duration{4, 9, 9, 9, 28, 40, 40, 40, 100, 800} {
		p := w.preview(fmt.Sprint(seconds.Nanoseconds(), "s-", i))
		must(w.request(p))
		w.pass(seconds * time.Second)
		must([]func(*writv1.Preview) (*writv1.Request, error){w.approve, w.reject}[i%2](p))
	}
	must(w.request(w.preview("forgotten")))
	w.pass(2 * time.Hour)
	must(w.confirm(w.approved("linked"), "a"))
	id := must(w.request(w.preview("taken-back"))).GetId()
	must(w.Withdraw(t.Context(), w.caller, &writv1.WithdrawRequest{RequestId: id}))
	must(w.request(w.preview("waiting")))

	got := must(w.GetActivity(t.Context(), w.approver, &writv1.GetActivityRequest{
		Filter: &writv1.RefusalFilter{Since: timestamppb.New(start)}, Step: durationpb.New(time.Hour),
	}))
	want := &writv1.RequestFigures{
		Opened: 14, Answered: 10, AnsweredByLink: 1, Waiting: 1, Expired: 1, Withdrawn: 1,
		MedianWait: durationpb.New(30 * time.Second), P90Wait: durationpb.New(2 * time.Minute),
	}
	if !proto.Equal(got.GetRequests(), want) {
		t.Errorf("got %v", got.GetRequests())
	}
	var hours []int64
	for _, p := range got.GetPeriods() {
		hours = append(hours, p.GetRequests())
	}
	w.want(hours, "[11 0 3]")

	rows := func(state writv1.State, from, to time.Duration, waited *[2]approval.Wait) []string {
		scope := search.Scope{Since: start.Add(from * time.Hour), Until: start.Add(to * time.Hour), Waited: waited}
		found, _ := w.search(w.approver, search.Query{State: state, Scope: scope})
		return found
	}
	w.want([]int{len(rows(0, 0, 1, nil)), len(rows(0, 1, 2, nil)), len(rows(0, 2, 3, nil))}, hours)
	w.want(len(rows(0, 0, 3, &[2]approval.Wait{1, 30})), 5)
	w.want(rows(0, 0, 3, &[2]approval.Wait{121, math.MaxInt64}), "[Delete user 800s-9]")
	w.want(rows(writv1.State_STATE_EXPIRED, 0, 3, &[2]approval.Wait{}), "[Delete user forgotten]")
	w.want(rows(writv1.State_STATE_PENDING, 0, 3, &[2]approval.Wait{}), "[Delete user waiting]")
	w.want(rows(writv1.State_STATE_PENDING, 0, 1, nil), "[]")
}

func TestFiguresCountOnlyWhatAPrincipalMaySee(t *testing.T) {
	w := newWorld(t)
	must(w.request(w.preview("1")))
	w.setApproval("only_requester: true")
	tool := w.withUser("bo@example.com", "bo", "acme")
	must(w.RequestApproval(t.Context(), tool, &writv1.RequestApprovalRequest{Preview: w.previewAs(tool)}))
	stranger := w.add("stranger", identity.Approver, "other")
	for who, want := range map[*identity.Principal]int64{w.auditor: 2, w.approver: 1, stranger: 0} {
		f := w.figures(who, nil)
		w.want([]int64{f.GetOpened(), f.GetWaiting(), f.GetExpired()}, []int64{want, want, 0})
	}
	w.want(w.figures(w.auditor, &writv1.RefusalFilter{MandateId: "other"}).GetOpened(), 0)
	w.want(w.figures(w.auditor, &writv1.RefusalFilter{Agent: "a"}) == nil, true)
	found, _ := w.search(stranger, search.Query{Scope: search.Scope{MandateID: "support"}})
	w.want(found, "[]")
}

func TestAnApproverLearnsOnlyOfFreezesThatBearOnTheirMandates(t *testing.T) {
	o := newOffice(t)
	stranger := o.add("stranger", identity.Approver, "other")
	o.add("colleague", identity.Approver, "support")
	o.add("their-tool", identity.Caller, "other")
	o.add("their-colleague", identity.Approver, "other")
	cy := must(o.signOn("cy", false)).who.Name
	for scope, names := range map[string][]string{
		store.ScopeMandate:  {"support", "other"},
		store.ScopeCaller:   {"tool", "their-tool", "colleague"},
		store.ScopeApprover: {"colleague", "their-colleague", cy, "nobody"},
	} {
		for _, name := range names {
			o.setFrozen(store.Target{Scope: scope, Name: name}, true)
		}
	}
	frozen := func(who *identity.Principal) (targets []store.Target) {
		for _, f := range must(o.Freezes(t.Context(), who)) {
			targets = append(targets, f.Target)
		}
		return targets
	}
	o.want(frozen(o.approver), "[{approver colleague} {approver "+cy+"} {caller tool} {mandate support}]")
	o.want(frozen(stranger), "[{approver their-colleague} {caller their-tool} {mandate other}]")
	o.want(outcome(o.Freezes(t.Context(), o.caller)), "PermissionDenied")
}

// charged gives the number of charges that each total lists, and the sum of its others.
func (w *world) charged(who *identity.Principal) (totals []string) {
	for _, c := range must(w.Spending(w.t.Context(), who, 5)).Charges {
		totals = append(totals, fmt.Sprint(len(c.Charges), "+", c.Unlisted))
	}
	return totals
}

func TestATotalLeadsToTheChargesThatItHolds(t *testing.T) {
	w := newWorld(t)
	w.setMandate(strings.NewReplacer("max_count: 10", "max_count: 99", "[all, each]", "[all]", "  - {id: each", "#").Replace(tallied))
	w.deleting("before-the-window")
	w.pass(2 * time.Hour)
	w.deleting("kept")
	must(w.Release(t.Context(), w.caller, &writv1.ReleaseRequest{ChargeId: w.deleting("released").GetChargeId()}))
	w.want(w.charged(w.approver), "[1+0]")
	for range 52 {
		w.deleting("many")
	}
	w.want(w.charged(w.approver), "[50+3]")
	w.want(w.charged(w.add("stranger", identity.Approver, "other")), "[]")
	w.want(outcome(w.Spending(t.Context(), w.caller, 5)), "PermissionDenied")
}

func TestNoChargeIsListedWhereOneMayBePrivate(t *testing.T) {
	w := newWorld(t)
	w.setMandate(strings.NewReplacer("escalate,", "escalate, approval: {only_requester: true},", "users/staff/", "users/",
		"  - {id: users", "#").Replace(tallied))
	bo, tool := w.addApprover("bo", "bo@example.com"), w.withUser("bo@example.com", "1", "acme")
	p := w.previewAs(tool)
	w.want(w.answerBy(bo, p), "OK")
	must(w.confirm(p, "a"))
	w.want(w.charged(w.approver), "[0+1]")
	w.setMandate(tallied)
	w.deleting("ada")
	w.want(w.charged(w.approver), "[0+1 0+2]")
}

func TestRefusalsKeepPrivateRequestsPrivate(t *testing.T) {
	w := newWorld(t)
	w.cfg.RecordRefusals = true
	w.Service = service.New(w.cfg)
	w.setApproval("only_requester: true")
	tool := w.withUser("bo@example.com", "bo", "acme")
	w.deleting("for-nobody")
	for _, target := range []string{"users/1", "users/2"} { // these are later, and must not fill the page
		action := strings.Replace(forUser(tool.UserName).GetActionJson(), "users/1", target, 1)
		must(w.Check(t.Context(), tool, &writv1.CheckRequest{MandateId: "support", ActionJson: action}))
	}
	seen := func(who *identity.Principal) []any {
		page := must(w.ListRefusals(t.Context(), who, &writv1.ListRefusalsRequest{PageSize: 1})).GetRefusals()
		return []any{must(w.GetActivity(t.Context(), who, &writv1.GetActivityRequest{})).GetRefusals(), page[0].GetTarget()}
	}
	w.want(seen(w.auditor), "[3 users/2]")
	w.want(seen(w.approver), "[1 users/for-nobody]")
	must(w.RequestApproval(t.Context(), tool, &writv1.RequestApprovalRequest{Preview: w.previewAs(tool)}))
	w.setApproval("quorum: 1")
	w.want(seen(w.approver), "[1 users/for-nobody]")
}
