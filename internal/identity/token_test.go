package identity

import (
	"fmt"
	"log/slog"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/identity/issuer"
	"github.com/writ/writ/internal/identity/issuer/issuertest"
)

type tokenRig struct {
	*Registry
	idp              *issuertest.Issuer
	data, file, text string
}

func newTokenRig(t *testing.T) *tokenRig {
	r, log := &tokenRig{idp: issuertest.New(t), data: t.TempDir()}, slog.New(slog.DiscardHandler)
	r.text = fmt.Sprintf("issuers:\n- {name: cluster, url: %q, audience: writ}\n"+
		"- {name: customers, url: %[1]q, audience: app, users: {}}\n", r.idp.URL)
	r.file = issuertest.File(t, r.text)
	issuers := must(issuer.Open(r.file, log, time.Now))
	t.Cleanup(issuers.Close)
	must(0, AddWorkload(r.data, Principal{Name: "tool", Role: Caller, Issuer: "cluster", Subject: "s"}))
	r.Registry = NewRegistryWith(issuers, r.data, log)
	return r
}

func (r *tokenRig) identify(bearer string, user ...string) (*Principal, error) {
	return r.Identify(Credentials{Authorization: []string{"Bearer " + bearer}, UserToken: user}, time.Now)
}

func (r *tokenRig) setIssuers(text string) {
	must(0, os.WriteFile(r.file, []byte(text), 0o600))
	r.Reload()
}

func (r *tokenRig) edit(edit func(*Principal)) {
	must(0, change(r.data, "tool", func(p *Principal) error { edit(p); return nil }))
	r.Reload()
}

func (r *tokenRig) addPartners() {
	r.setIssuers(r.text + fmt.Sprintf("- {name: partners, url: %q, audience: partner, users: {}}\n", r.idp.URL))
}

func (r *tokenRig) copyTool() {
	must(0, (&Principal{Name: "copy", Role: Caller, Issuer: "cluster", Subject: "s"}).create(r.data))
	r.Reload()
}

func TestALongCallEndsWithItsBinding(t *testing.T) {
	for name, end := range map[string]func(*tokenRig){
		"subject":        func(r *tokenRig) { r.edit(func(p *Principal) { p.Subject = "other" }) },
		"issuer":         func(r *tokenRig) { r.edit(func(p *Principal) { p.Issuer = "other" }) },
		"user issuers":   func(r *tokenRig) { r.edit(func(p *Principal) { p.UserIssuers = []string{"other"} }) },
		"leak":           func(r *tokenRig) { _, key, err := Renew(r.data, "tool"); must(key, err); r.Reload() },
		"audience":       func(r *tokenRig) { r.setIssuers(strings.Replace(r.text, "audience: writ", "audience: x", 1)) },
		"user's issuer":  func(r *tokenRig) { r.setIssuers(strings.Replace(r.text, ", users: {}", "", 1)) },
		"broken file":    func(r *tokenRig) { r.setIssuers("{") },
		"second issuer":  (*tokenRig).addPartners,
		"shared subject": (*tokenRig).copyTool,
	} {
		t.Run(name, func(t *testing.T) {
			r := newTokenRig(t)
			who := must(r.identify(r.idp.Token("writ", "s"), r.idp.Token("app", "ana")))
			r.edit(func(p *Principal) { p.Mandates = []string{"m"} })
			if latest := r.Latest(who); latest == nil || !latest.Holds("m") || latest.UserName != "ana" || latest.User != who.User || latest.ShowedKey() {
				t.Fatalf("got %+v", latest)
			}
			if r.Named("tool").User != nil {
				t.Error("one call's user stayed with the caller")
			}
			before := r.Changes()
			if end(r); r.Latest(who) != nil || r.Changes() == before {
				t.Error("the call goes on")
			}
		})
	}
}

func TestASharedSubjectOpensNeither(t *testing.T) {
	r := newTokenRig(t)
	if err := AddWorkload(r.data, Principal{Name: "second", Role: Caller, Issuer: "cluster", Subject: "s"}); err == nil {
		t.Error("a subject was given twice")
	}
	r.copyTool()
	if _, err := r.identify(r.idp.Token("writ", "s")); !strings.Contains(fmt.Sprint(err), "opens neither") {
		t.Error(err)
	}
}

func TestEachCallerNamesItsUserIssuers(t *testing.T) {
	r := newTokenRig(t)
	r.addPartners()
	presents := func(audience string) bool {
		_, err := r.identify(r.idp.Token("writ", "s"), r.idp.Token(audience, "ana"))
		return err == nil
	}
	if presents("app") || presents("partner") {
		t.Error("a caller that names no issuer chose among two")
	}
	r.edit(func(p *Principal) { p.UserIssuers = []string{"partners"} })
	if presents("app") || !presents("partner") {
		t.Error("the caller's list is not what counts")
	}
}

func TestALinkedApprover(t *testing.T) {
	r := newTokenRig(t)
	key := must(Add(r.data, Principal{Name: "ana", Role: Approver, Issuer: "customers", Subject: "u1"}))
	who := must(r.identify(key))
	for _, p := range []*Principal{who, r.Latest(who), r.Current("ana", who.ID)} {
		if got := r.Person(p).Account; got != (approval.Account{Issuer: r.idp.URL, Subject: "u1"}) {
			t.Errorf("got %+v", got)
		}
	}
	if _, err := r.identify(r.idp.Token("app", "u1")); err == nil {
		t.Error("an account's token is the approver's bearer")
	}
	r.setIssuers(strings.Replace(r.text, "customers", "renamed", 1))
	if r.Latest(who) != nil || r.Current("ana", who.ID) != nil || !strings.Contains(fmt.Sprint(r.Unbound()), "shut out") {
		t.Error("an approver goes on without their account")
	}
}

func TestRotate(t *testing.T) {
	r, now := newTokenRig(t), time.Now()
	r.now = func() time.Time { return now }
	first := must(Add(r.data, Principal{Name: "app", Role: Caller}))
	under := must(r.identify(first))
	second := must(Rotate(r.data, "app", now, now.Add(time.Hour)))
	third := must(Rotate(r.data, "app", now, now.Add(2*time.Hour)))
	for _, key := range []string{third, second, first} {
		if who := must(r.identify(key)); who.ID != under.ID || r.Latest(under) == nil {
			t.Fatal("an overlapping key is another principal's")
		}
	}
	before := r.Changes()
	now = now.Add(time.Hour)
	if _, err := r.identify(first); r.Latest(under) != nil || r.ByKey(first) != nil || !strings.Contains(fmt.Sprint(err), "replaced") {
		t.Error("a key outlasted its overlap:", err)
	}
	if r.Poll(); r.Changes() == before || r.ByKey(second) == nil {
		t.Error("waiting calls were not told, or the wrong key ended")
	}
	fourth := must(Rotate(r.data, "app", now, now))
	if r.ByKey(fourth) == nil || r.ByKey(third) != nil || r.ByKey(second) != nil {
		t.Error("an earlier key outlasted a shorter overlap")
	}
	fifth := must(Rotate(r.data, "app", now, now.Add(time.Hour)))
	_, sixth, err := Renew(r.data, "app")
	if who := must(r.identify(must(sixth, err))); who.ID == under.ID || r.ByKey(fourth) != nil || r.ByKey(fifth) != nil {
		t.Error("something outlasted a leak")
	}
	if _, err := Rotate(r.data, "tool", now, now); err == nil {
		t.Error("a workload was given a key")
	}
}
