package service_test

import (
	"fmt"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/wire/describe"
)

// tallied charges each deletion to its target and to everyone's total. Staff need an approval.
const tallied = `
schema_version: writ-1
mandate_id: support
purpose: Test.
default: deny
budgets:
  - {id: all, max_count: 10, window: 1h}
  - {id: each, max_count: 2, window: 1h, per: [target]}
clauses:
  - {id: staff, effect: escalate, budgets: [all, each], match: {kind: [administrative], target_prefix: [users/staff/]}}
  - {id: users, effect: permit, budgets: [all, each], match: {kind: [administrative], target_prefix: [users/]}}
`

func talliedWorld(t *testing.T) *world {
	w := newWorld(t)
	w.setMandate(tallied)
	return w
}

func (w *world) deleting(user string) *writv1.Decision {
	req := &writv1.CheckRequest{MandateId: "support", ActionJson: deleteUser(user, "Asked.")}
	return must(w.Check(w.t.Context(), w.caller, req)).GetDecision()
}

// listed gives a principal's totals, and then the number of gaps if there are any.
func (w *world) listed(who *identity.Principal, limit int32) string {
	list := must(w.ListTotals(w.t.Context(), who, &writv1.ListTotalsRequest{Limit: limit}))
	var lines []string
	for _, t := range list.GetTotals() {
		line := fmt.Sprintf("%s %s/%s %s", t.GetBudget(), t.GetUsed(), t.GetMax(), t.GetPer()["target"])
		if t.GetErased() {
			line += "erased"
		}
		lines = append(lines, strings.TrimSpace(line))
	}
	if n := len(list.GetGaps()); n > 0 {
		lines = append(lines, fmt.Sprint("gaps: ", n))
	}
	return strings.Join(lines, ", ")
}

func TestTotalsAreListedByTheShareOfTheirCaps(t *testing.T) {
	w := talliedWorld(t)
	w.deleting("ada")
	w.pass(40 * time.Minute)
	w.deleting("ada")
	bob := w.deleting("bob").GetChargeId()
	for _, who := range []*identity.Principal{w.auditor, w.approver} {
		w.want(w.listed(who, 0), "each 2/2 users/ada, each 1/2 users/bob, all 3/10")
	}
	w.want(w.listed(w.auditor, 1), "each 2/2 users/ada")
	w.pass(30 * time.Minute)
	must(w.Release(t.Context(), w.caller, &writv1.ReleaseRequest{ChargeId: bob}))
	w.want(w.listed(w.auditor, 0), "each 1/2 users/ada, all 1/10")

	stranger := w.add("stranger", identity.Approver, "other")
	w.want(w.listed(stranger, 0), "")
	ask := func(who *identity.Principal, id string, limit int32) string {
		return outcome(w.ListTotals(t.Context(), who, &writv1.ListTotalsRequest{MandateId: id, Limit: limit}))
	}
	w.want([]string{ask(stranger, "support", 0), ask(w.caller, "support", 0), ask(w.caller, "", 0)},
		"[PermissionDenied PermissionDenied PermissionDenied]")
	w.want([]string{ask(w.auditor, "absent", 0), ask(w.auditor, "", -1), ask(w.auditor, "", 201), ask(nil, "", 0)},
		"[NotFound InvalidArgument InvalidArgument Unauthenticated]")
	w.remove("ana")
	w.want(ask(w.approver, "", 0), "Unauthenticated")
}

func TestTotalsKeepPrivateRequestsPrivate(t *testing.T) {
	w := newWorld(t)
	private := `
schema_version: writ-1
mandate_id: support
purpose: Test.
default: deny
budgets: [{id: each, max_count: 2, window: 1h, per: [target]}]
clauses: [{id: own, effect: escalate, budgets: [each], match: {kind: [administrative]}, approval: {only_requester: true}}]
`
	w.setMandate(private)
	bo, tool := w.addApprover("bo", "bo@example.com"), w.withUser("bo@example.com", "1", "acme")
	p := w.previewAs(tool)
	w.want(w.answerBy(bo, p), "OK")
	must(w.confirm(p, "a"))
	whole := w.listed(w.auditor, 0)
	w.want(strings.HasPrefix(whole, "each 1/2 users/"), true)
	w.want([]string{w.listed(w.approver, 0), w.listed(bo, 0)}, "[gaps: 1 gaps: 1]")

	w.setMandate(strings.Replace(private, "only_requester: true", "quorum: 1", 1))
	w.want([]string{w.listed(w.approver, 0), w.listed(bo, 0)}, []string{"gaps: 1", whole})
}

func TestNothingThatAnOperatorDoesLowersATotal(t *testing.T) {
	w := talliedWorld(t)
	ctx := t.Context()
	erase := func(ids ...string) error { return w.cfg.Store.Erase(ctx, ids, w.operator()) }
	ada := []string{w.deleting("ada").GetChargeId(), w.deleting("ada").GetChargeId()}
	granted := must(w.Confirm(ctx, w.caller, &writv1.ConfirmRequest{Preview: w.approved("staff/cy"), AttemptId: "a"}))
	w.want(erase(ada[0], "chg_"+strings.Repeat("A", 26)) != nil, true)
	w.want(w.rowsOf("contents WHERE content LIKE '%users/ada%'"), 2)

	for _, step := range []func(){
		func() {
			must(0, erase(append(ada, granted.GetChargeId())...))
			w.want(w.rowsOf("contents WHERE content LIKE '%users/%'"), 0)
		},
		func() { must(w.cfg.Store.Sweep(ctx, w.cfg.Now())) },
		func() { must(w.cfg.Store.EraseBefore(ctx, w.cfg.Now(), w.operator())) },
		func() { w.rotate(0) },
		func() { w.revoke("1") },
		func() {
			w.remove("tool")
			w.caller = w.add("tool", identity.Caller, "support")
		},
	} {
		step()
		w.want(w.listed(w.auditor, 0), "each 2/2 erased, each 1/2 erased, all 3/10")
		w.want(w.deleting("ada").GetCode(), "over_budget")
	}
}

func TestRetentionErasesAChargeAndKeepsItsTotal(t *testing.T) {
	w := talliedWorld(t)
	w.deleting("ada")
	w.want(must(w.cfg.Store.Sweep(t.Context(), w.cfg.Now())), 1)
	w.want(w.listed(w.auditor, 0), "each 1/2 erased, all 1/10")
}

func TestAChargeIsErasableAfterItsWindow(t *testing.T) {
	w := talliedWorld(t)
	old := w.deleting("ada").GetChargeId()
	w.pass(2 * time.Hour)
	w.deleting("bob")
	w.want(w.rowsOf("charges"), 1)
	for range 2 {
		must(0, w.cfg.Store.Erase(t.Context(), []string{old}, w.operator()))
	}
	w.want([]int{w.rowsOf("contents WHERE content LIKE '%users/ada%'"), w.rowsOf("contents WHERE content LIKE '%users/bob%'")}, "[0 1]")
	w.want(w.events(), "[charged charged erased erased]")
}

func TestRefusalsAreCountedByBudget(t *testing.T) {
	w := talliedWorld(t)
	series := func() []string {
		page := httptest.NewRecorder()
		w.Metrics().Handler().ServeHTTP(page, httptest.NewRequestWithContext(t.Context(), "GET", "/", nil))
		return regexp.MustCompile(`\{budget=.*`).FindAllString(page.Body.String(), -1)
	}
	for range 3 {
		w.deleting("ada")
	}
	w.want(w.preview("ada") == nil, true)
	must(w.Check(t.Context(), w.caller, &writv1.CheckRequest{MandateId: "support", ActionJson: deleteUser("ada", "Asked."), Shadow: true}))
	w.want(series(), `[{budget="all",mandate="support"} 0 {budget="each",mandate="support"} 1]`)

	p := w.approved("staff/cy")
	w.setMandate(strings.Replace(tallied, "max_count: 10", "max_count: 2", 1))
	w.want(outcome(w.confirm(p, "a")), "NOW_DENIED")
	w.setMandate(strings.ReplaceAll(tallied, "each", "other"))
	w.want(series(), `[{budget="all",mandate="support"} 1 {budget="other",mandate="support"} 0]`)
}

func TestAnApproverIsToldEachTotalAndOfARelease(t *testing.T) {
	w := talliedWorld(t)
	w.deleting("ada")
	previewed := must(w.Preview(t.Context(), w.caller, previewRequest(`staff/\"cy`, "Asked.")))
	p := previewed.GetPreview()
	id := must(w.approve(p)).GetId()
	has := func(text, part string) {
		t.Helper()
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
	has(previewed.GetText(), "Budgets\n  all: 1 now and 2 after, within the cap of 10 in 1h\n"+
		`  each: 0 now and 1 after, within the cap of 2 in 1h, for target "users/staff/\"cy"`)
	w.deleting("bob")
	has(describe.Request(w.stored(id)), "all: 2 now and 3 after")
	granted := must(w.Confirm(t.Context(), w.caller, &writv1.ConfirmRequest{Preview: p, AttemptId: "a"}))
	w.want(strings.Contains(describe.Request(w.stored(id)), "released"), false)
	must(w.Release(t.Context(), w.caller, &writv1.ReleaseRequest{ChargeId: granted.GetChargeId()}))
	has(describe.Request(w.stored(id)), "released this grant's charge")
}
