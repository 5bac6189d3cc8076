package approval_test

import (
	"errors"
	"testing"
	"time"

	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/failure"
	"github.com/writ/writ/internal/policy/action"
)

func signedIn(issuer, subject, email string) approval.Approver {
	return approval.Approver{Name: issuer + ":" + subject, ID: issuer + subject, Login: &approval.Login{
		Account: approval.Account{Issuer: issuer, Subject: subject}, Email: email, At: start,
	}}
}

func TestWhoIsTheRequester(t *testing.T) {
	a := &action.Action{OnBehalfOf: "ana@example.com", User: &action.User{Issuer: "staff", Subject: "1"}}
	for name, c := range map[string]struct {
		who  approval.Approver
		want string
	}{
		"the account":                   {signedIn("staff", "1", "renamed@example.com"), "[true true]"},
		"the address, at other issuers": {signedIn("other", "1", "ana@example.com"), "[true false]"},
		"a colleague":                   {signedIn("staff", "2", ""), "[false false]"},
		"a linked file":                 {approval.Approver{Name: "a", Account: approval.Account{Issuer: "staff", Subject: "1"}}, "[true true]"},
		"an alias":                      {approval.Approver{Name: "a", Aliases: []string{"Ana@example.com"}}, "[true true]"},
		"the mailbox alone":             {ana, "[true false]"},
	} {
		t.Run(name, func(t *testing.T) {
			want(t, []bool{c.who.MayBeRequester(a), c.who.Is(approval.RequesterOf(a))}, c.want)
			want(t, c.who.Is(approval.RequesterOf(&action.Action{OnBehalfOf: a.OnBehalfOf})), false)
		})
	}
	want(t, signedIn("staff", "1", "").Same(signedIn("staff", "2", "")), false)
	want(t, signedIn("staff", "1", "").Same(approval.Approver{Account: approval.Account{Issuer: "staff", Subject: "1"}}), true)
}

func TestApprovingTakesARecentSignInAndRejectingDoesNot(t *testing.T) {
	w := newWorld()
	w.now = start.Add(approval.FreshFor - time.Second)
	s, who := w.snapshot(w.preview("Asked.")), signedIn("staff", "1", "")
	want(t, s.Answerable(approval.Reply{By: who, Approved: true}, w.now), nil)
	late := w.now.Add(2 * time.Second)
	refusal, _ := errors.AsType[*failure.Error](s.Answerable(approval.Reply{By: who, Approved: true}, late))
	want(t, refusal != nil && refusal.Reason == approval.ReasonSignInAgain, true)
	want(t, s.Answerable(approval.Reply{By: who}, late), nil)
}
