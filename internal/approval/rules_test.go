package approval_test

import (
	"cmp"
	"fmt"
	"testing"
	"time"

	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/approval/token"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/decide"
	"github.com/writ/writ/internal/receipt"
)

// Every set of faults is tried, and the first in the documented order must be the one that is named.
func TestTheOrderOfRefusals(t *testing.T) {
	faults := []struct {
		reason string
		cause  func(*world, *approval.Preview)
	}{
		{approval.ReasonAlreadyUsed, func(w *world, p *approval.Preview) {
			w.history = append(w.history, &approval.Request{
				Subject: p.Subject, Stage: approval.Granted, Grant: &receipt.Grant{}, SpentThrough: w.now,
			})
		}},
		{approval.ReasonEffectsChanged, func(_ *world, p *approval.Preview) { p.EffectsDigest = "other" }},
		{approval.ReasonTokenExpired, func(w *world, p *approval.Preview) { w.now = p.Token.Expires() }},
		{approval.ReasonNowDenied, func(w *world, _ *approval.Preview) { w.frozen = "caller" }},
		{approval.ReasonNowDenied, func(w *world, _ *approval.Preview) { w.mandate = denying }},
		{approval.ReasonNowDenied, func(w *world, _ *approval.Preview) { w.mandate = nil }},
		{approval.ReasonRejected, func(w *world, _ *approval.Preview) {
			w.history = append(w.history, &approval.Request{
				Stage: approval.Rejected, Expires: start.Add(time.Hour), Answers: []approval.Answer{{Approver: "bo"}},
			})
		}},
	}
	for set := range 1 << len(faults) {
		faulty := func() (w *world, p *approval.Preview, first string) {
			w = newWorld()
			p = w.preview("Asked.")
			for i, fault := range faults {
				if set>>i&1 == 1 {
					fault.cause(w, p)
					first = cmp.Or(first, fault.reason)
				}
			}
			return w, p, first
		}
		w, p, first := faulty()
		want(t, outcome(w.confirm(p, "a")), cmp.Or(first, approval.ReasonApprovalPending))
		want(t, outcome(w.answer(p, ana, true)), cmp.Or(first, "1 changed"))

		w, p, _ = faulty()
		asked := cmp.Or(first, "1 changed")
		if first == approval.ReasonRejected {
			asked = "0 changed" // the caller is given the rejected request
		}
		want(t, outcome(w.ask(p)), asked)

		w, p, _ = faulty()
		if result, err := w.answer(p, ana, false); set&0b111 != 0 {
			want(t, outcome(result, err), first)
		} else if err != nil || result.Request.Stage != approval.Rejected {
			t.Errorf("faults %b stopped a rejection: %v", set, err)
		}
	}
}

func TestOpenPreviewChecksTheTokenAndThenTheAction(t *testing.T) {
	p := newWorld().preview("Asked.")
	for audience, reason := range map[token.Audience]string{
		to: approval.ReasonActionChanged, {Caller: "other", MandateID: "support"}: approval.ReasonTokenInvalid,
	} {
		_, err := approval.OpenPreview([]token.Key{key}, p.TokenText, audience, deleteUser("Other."), p.Effects)
		want(t, outcome(approval.Result{}, err), reason)
	}
}

func TestAFreezeDeniesAllButAnError(t *testing.T) {
	a := deleteUser("Asked.")
	d := approval.Decide(anyOne, a, start)
	want(t, d.UnderFreeze("").Allows(), true)
	want(t, d.UnderFreeze("caller").Verdict,
		decide.Verdict{Outcome: decide.Deny, Code: "frozen", Reason: "The operator has frozen this caller."})
	want(t, approval.Decide(nil, a, start).UnderFreeze("caller").Verdict, approval.NotLoaded)

	w := newWorld()
	w.mandate, w.frozen = nil, "mandate"
	_, err := w.ask(w.preview("Asked."))
	want(t, err, "NOW_DENIED: The operator has frozen this mandate.")
}

func TestTally(t *testing.T) {
	yes := func(who ...approval.Approver) (answers []approval.Answer) {
		for _, a := range who {
			answers = append(answers, approval.Answer{Approver: a.Name, ApproverID: a.ID, Approved: true})
		}
		return answers
	}
	release, dba := approval.Rule{Quorum: 2, Group: "release"}, approval.Rule{Quorum: 1, Group: "dba"}
	others := approval.Rule{Quorum: 1, ExcludeRequester: true}
	for name, c := range map[string]struct {
		rules   []approval.Rule
		answers []approval.Answer
		want    string
	}{
		"no rules": {nil, yes(ana, bo, cy), "false []"},
		"anyone":   {[]approval.Rule{approval.Anyone}, yes(cy), "true [cy]"},
		"a no": {[]approval.Rule{approval.Anyone}, []approval.Answer{{Approver: "cy", ApproverID: "3"}},
			"false []"},
		"a namesake": {[]approval.Rule{approval.Anyone}, yes(approval.Approver{Name: "cy", ID: "old"}),
			"false []"},
		"outside the group": {[]approval.Rule{release}, yes(cy, bo), "false [bo]"},
		"one counts twice":  {[]approval.Rule{release, dba}, yes(bo, ana), "true [bo ana]"},
		"one rule short":    {[]approval.Rule{release, dba}, yes(ana), "false [ana]"},
		"the requester":     {[]approval.Rule{others}, yes(ana), "false []"},
		"not the requester": {[]approval.Rule{others}, yes(ana, bo), "true [bo]"},
	} {
		t.Run(name, func(t *testing.T) {
			roster := newWorld().roster
			tally := approval.Terms{Rules: c.rules}.Applied(&action.Action{OnBehalfOf: " ANA"}, c.answers, roster).Tally(c.answers, roster)
			want(t, fmt.Sprint(tally.Needs.Met(), " ", tally.Counted), c.want)
		})
	}
}

func TestARequestFromOpeningToReport(t *testing.T) {
	w := newWorld()
	w.mandate = twoOfThree
	p := w.preview("Asked.")
	state := func(at time.Time) approval.State {
		terms, _ := w.history[0].KnownTerms(w.mandate, at)
		state, _ := w.history[0].State(terms, w.roster, at)
		return state
	}
	first, _ := w.answer(p, ana, true)
	want(t, first.Changes[0].Became, approval.Pending)
	want(t, outcome(w.answer(p, ana, true)), "0 changed")
	want(t, state(w.now), approval.Pending)
	_, err := w.confirm(p, "a")
	want(t, err, "APPROVAL_PENDING: this has not been approved yet: it needs 1 more from any approver")
	second, _ := w.answer(p, bo, true)
	want(t, second.Changes[0].Became, approval.Approved)
	want(t, state(w.now), approval.Approved)
	want(t, state(p.Token.Expires()), approval.Expired)
	_, known := w.history[0].KnownTerms(anyOne, w.now)
	want(t, known, false)
	want(t, outcome(w.report("tool", "", true)), "FailedPrecondition")

	want(t, outcome(w.confirm(p, "a")), "1 changed")
	want(t, outcome(w.confirm(p, "a")), "0 changed")
	want(t, outcome(w.confirm(p, "b")), approval.ReasonAlreadyUsed)
	want(t, outcome(w.report("other", "a", true)), "NotFound")
	want(t, outcome(w.report("tool", "b", true)), "FailedPrecondition")
	want(t, outcome(w.report("tool", "a", true)), "1 changed")
	want(t, outcome(w.report("tool", "a", true)), "0 changed")
	want(t, outcome(w.report("tool", "a", false)), "FailedPrecondition")
	want(t, outcome(w.confirm(p, "a")), approval.ReasonAlreadyUsed)
	want(t, state(w.now), approval.Succeeded)
	r := w.history[0]
	want(t, []any{r.Entries(), r.GrantEntry, r.Grant.Approvers}, "[[0 1 2 4] 3 [ana bo]]")
}

func TestARejectionEndsEveryLiveRequestForTheOperation(t *testing.T) {
	for _, reject := range []func(*world, *approval.Preview) (approval.Result, error){
		func(w *world, p *approval.Preview) (approval.Result, error) { return w.answer(p, bo, false) },
		func(w *world, _ *approval.Preview) (approval.Result, error) {
			return w.run(func() (approval.Result, error) {
				return approval.RejectStored(w.history[1], w.history, bo, "", w.now)
			})
		},
	} {
		w := newWorld()
		reworded, p := w.preview("Reworded."), w.preview("Asked.")
		want(t, outcome(w.answer(reworded, ana, true)), "1 changed")
		want(t, outcome(w.ask(p)), "1 changed")
		result, err := reject(w, p)
		want(t, []any{outcome(result, err), result.Request.ID, result.Request.Stage}, "[2 changed req1 rejected]")
		want(t, outcome(reject(w, p)), "0 changed")
		want(t, outcome(w.confirm(reworded, "a")), approval.ReasonRejected)
	}
}

func TestLimitsOnOpeningARequest(t *testing.T) {
	w := newWorld()
	s := w.snapshot(w.preview("Asked."))
	s.LiveRequests = approval.MaxLiveRequests
	want(t, outcome(s.Ask("new", w.now)), "ResourceExhausted")
	want(t, outcome(s.Answer(approval.Reply{By: ana, Approved: true, RequestID: "gone"}, "new", w.now)),
		approval.ReasonTokenExpired)
}
