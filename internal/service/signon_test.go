package service_test

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/oauth2"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/audit"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/identity/issuer"
	"github.com/writ/writ/internal/identity/issuer/issuertest"
	"github.com/writ/writ/internal/identity/passkey/passkeytest"
	"github.com/writ/writ/internal/service"
	"github.com/writ/writ/internal/store"
)

const (
	staffIssuer = `
issuers:
  - name: staff
    url: %s
    approvers:
      client_id: writ
      grants: [{member_of: %s, mandates: [support]}, {member_of: money, groups: [finance]}]
`
	browser = "a browser's secret"
)

// office is a world with single sign-on. Its issuer checks PKCE and takes a code any number of times, so
// that it hides no guard of Writ's.
type office struct {
	*world
	issuer *issuertest.Issuer
	file   string
	codes  sync.Map
}

func newOffice(t *testing.T) *office {
	o := &office{world: newWorld(t), issuer: issuertest.New(t)}
	o.issuer.Mux.HandleFunc("POST /token", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		token, ok := o.codes.Load(r.FormValue("code") + oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")))
		if !ok {
			http.Error(w, "", http.StatusBadRequest)
			return
		}
		must(0, json.NewEncoder(w).Encode(map[string]any{"access_token": "a", "token_type": "Bearer", "id_token": token}))
	})
	o.file = issuertest.File(t, fmt.Sprintf(staffIssuer, o.issuer.URL, "leads"))
	set := must(issuer.Open(o.file, o.cfg.Log, o.cfg.Now))
	t.Cleanup(set.Close)
	o.cfg.Principals = identity.NewRegistryWith(set, o.dir, o.cfg.Log)
	o.Service = service.New(o.cfg)
	return o
}

// visit has someone sign in at the issuer, and returns what it sends back.
func (o *office) visit(subject string, fresh bool, more ...issuertest.Claims) (state, code string) {
	asked := must(url.Parse(must(o.SignIn().BeginSignOn(o.t.Context(), "staff", browser, fresh)))).Query()
	o.want(asked.Get("max_age") == "0", fresh)
	now := o.cfg.Now().Unix()
	claims := issuertest.Claims{
		"iat": now, "exp": now + 3600, "auth_time": now, "nonce": asked.Get("nonce"),
		"email": subject + "@example.com", "groups": []string{"leads", "everyone"},
	}
	for _, m := range more {
		maps.Copy(claims, m)
	}
	code = rand.Text()
	o.codes.Store(code+asked.Get("code_challenge"), o.issuer.Token("writ", subject, claims))
	return asked.Get("state"), code
}

// employee is signed in. Their device has no passkey until they enrol.
type employee struct {
	person
	permit string
}

func (o *office) finish(browser, state, code string) (employee, error) {
	session, permit, err := o.SignIn().FinishSignOn(o.t.Context(), "staff", browser, state, code)
	if err != nil {
		return employee{}, err
	}
	who, err := o.SignIn().SignedIn(o.t.Context(), session.Secret)
	return employee{person{o.device(), o.world, who, session.Secret}, permit}, err
}

func (o *office) signOn(subject string, fresh bool, more ...issuertest.Claims) (employee, error) {
	state, code := o.visit(subject, fresh, more...)
	return o.finish(browser, state, code)
}

func (e employee) enrol(permit string, a *passkeytest.Authenticator) (employee, error) {
	c, err := e.w.SignIn().BeginPasskey(e.w.t.Context(), e.who, permit)
	if err != nil {
		return e, err
	}
	return e, e.w.SignIn().FinishPasskey(e.w.t.Context(), e.who, permit, c.State, a.Create(c.Options))
}

func (o *office) enrolled(subject string) employee {
	e := must(o.signOn(subject, true))
	return must(e.enrol(e.permit, e.Authenticator))
}

func (e employee) vouch() string {
	c := must(e.w.SignIn().BeginVouching(e.w.t.Context(), e.who))
	return must(e.w.SignIn().FinishVouching(e.w.t.Context(), e.who, c.State, e.Get(c.Options)))
}

func (e employee) approves(preview *writv1.Preview) (*writv1.Request, error) {
	c, err := e.w.BeginApproval(e.w.t.Context(), e.who, &writv1.ApproveRequest{Preview: preview})
	if err != nil {
		return nil, err
	}
	return e.finish(preview, c.State, e.Get(c.Options))
}

func (e employee) signedIn() string {
	return outcome(e.w.SignIn().SignedIn(e.w.t.Context(), e.session))
}

func (o *office) operator() store.Operator {
	return store.Operator{Name: "operator:x", At: o.cfg.Now()}
}

func (o *office) refused(_ any, err error) func(string) {
	return func(why string) {
		o.t.Helper()
		if err == nil || !strings.Contains(err.Error(), why) {
			o.t.Errorf("got %v, want a refusal with %q", err, why)
		}
	}
}

func TestSignOnIsForOneBrowserOnce(t *testing.T) {
	o := newOffice(t)
	state, code := o.visit("bo", false)
	o.refused(o.finish("another browser", state, code))("not started in this browser")
	o.refused(o.finish(browser, "fresh."+state, code))("not started in this browser")
	otherState, _ := o.visit("bo", false)
	o.refused(o.finish(browser, otherState, code))("cannot use the issuer") // its verifier is another

	o.Service = service.New(o.cfg) // another replica
	must(o.finish(browser, state, code))
	o.refused(o.finish(browser, state, code))("used once already")

	o.refused(o.signOn("bo", false, issuertest.Claims{"nonce": "other"}))("for another sign-in")
	o.refused(o.signOn("bo", false, issuertest.Claims{"aud": "other"}))("audience")
	o.refused(o.signOn("bo", false, issuertest.Claims{"groups": []any{"money", "Leads", []string{"leads"}}}))("none of")
	state, code = o.visit("bo", false)
	o.pass(10 * time.Minute)
	o.refused(o.finish(browser, state, code))("over ten minutes")
}

func TestSignOnNamesPassForNobodyElse(t *testing.T) {
	o := newOffice(t)
	bo := must(o.signOn("bo", false, issuertest.Claims{"groups": "leads"})).who
	twin := must(o.signOn("twin", false, issuertest.Claims{"email": "bo@example.com"})).who
	o.want([]bool{twin.Name == bo.Name, twin.ID == bo.ID}, "[false false]")
	for want, claims := range map[string]issuertest.Claims{
		"staff:cy":        {"email": "bo@example.com", "email_verified": false, "name": "ana"},
		"staff:x_1__ana_": {"email": "x#1, ana\u202e"},
	} {
		name, _, _ := strings.Cut(must(o.signOn("cy", false, claims)).who.Name, "#")
		o.want(name, want)
	}
}

func TestASessionAloneEnrolsNoPasskey(t *testing.T) {
	o := newOffice(t)
	bo := must(o.signOn("bo", false))
	o.want(bo.permit, "")
	o.want(outcome(bo.approves(o.preview("1"))), "ENROL_FIRST")
	o.refused(bo.enrol(must(o.signOn("cy", true)).permit, bo.Authenticator))("needs a fresh login")
	o.refused(o.signOn("bo", true, issuertest.Claims{"auth_time": nil}))("auth_time")
	o.refused(o.signOn("bo", true, issuertest.Claims{"auth_time": o.cfg.Now().Unix() - 30}))("log in again")

	spare := must(o.signOn("bo", true)).permit
	bo = o.enrolled("bo")
	o.refused(bo.enrol(spare, o.device()))("had a passkey before")
	o.want(must(o.signOn("bo", true)).permit, "")
	o.refused(bo.signIn())("use single sign-on")

	permit, second := bo.vouch(), o.device()
	must(bo.enrol(permit, second))
	o.refused(bo.enrol(permit, o.device()))("needs a fresh login")
	bo.Authenticator = second
	must(bo.approves(o.preview("1")))
}

func TestARevokedPasskeyIsReplacedOnlyWithTheOperatorsLeave(t *testing.T) {
	o, ctx := newOffice(t), t.Context()
	bo, p := o.enrolled("bo"), o.preview("1")
	permit, begun := bo.vouch(), bo.begin(p)
	must(o.cfg.Store.RevokePasskey(ctx, bo.CredentialID, o.operator()))
	o.want(bo.signedIn(), "Unauthenticated")
	o.refused(bo.finish(p, begun.State, bo.Get(begun.Options)))("not enrolled")
	o.refused(bo.enrol(permit, o.device()))("needs a fresh login")
	o.want(must(o.signOn("bo", true)).permit, "")

	known := must(o.cfg.Store.View(ctx).Person(bo.who.ID))
	must(0, o.cfg.Store.AllowEnrolment(ctx, *known, o.cfg.Now().Add(time.Hour), o.operator()))
	o.want(must(o.signOn("bo", false)).permit, "")
	must(o.enrolled("bo").approves(p))
	o.want(must(o.signOn("bo", true)).permit, "")
	o.want(o.events(), "[enrolled passkey_revoked enrolment_allowed enrolled requested approved]")

	invitation, device := o.newcomer("di"), o.device()
	must(o.enrol(invitation, device))
	must(o.cfg.Store.RevokePasskey(ctx, device.CredentialID, o.operator()))
	o.refused(person{Authenticator: device, w: o.world}.signIn())("not enrolled")
	o.refused(o.enrol(invitation, o.device()))("used once already")
}

func TestRightsFollowTheGroups(t *testing.T) {
	o := newOffice(t)
	bo := o.enrolled("bo")
	o.pass(16 * time.Minute)
	o.want(outcome(bo.approves(o.preview("1"))), "SIGN_IN_AGAIN")

	rich := must(o.signOn("bo", false, issuertest.Claims{"groups": []string{"leads", "money"}}))
	o.want(rich.who.Groups, "[finance]")
	plain := must(o.signOn("bo", false))
	o.want(rich.signedIn(), "Unauthenticated")

	state, code := o.visit("bo", false)
	o.pass(time.Second)
	o.refused(o.signOn("bo", false, issuertest.Claims{"groups": nil}))("none of the groups")
	o.want(plain.signedIn(), "Unauthenticated")
	o.refused(o.finish(browser, state, code))("signed in again since")

	cy, p := o.enrolled("cy"), o.preview("2")
	must(cy.approves(p))
	must(0, os.WriteFile(o.file, fmt.Appendf(nil, staffIssuer, o.issuer.URL, "others"), 0o600))
	o.cfg.Principals.Reload()
	o.want(cy.signedIn(), "Unauthenticated")
	o.want(outcome(o.confirm(p, "attempt-0123456789abcdef")), "APPROVAL_PENDING")
}

func TestAFrozenApproverIsShutOutAtOnce(t *testing.T) {
	o, ctx := newOffice(t), t.Context()
	bo, bos, anas := o.enrolled("bo"), o.preview("1"), o.approved("2")
	must(bo.approves(bos))
	for _, name := range []string{bo.who.Name, "ana"} {
		must(o.cfg.Store.SetFrozen(ctx, store.Target{Scope: store.ScopeApprover, Name: name}, true, o.operator()))
	}
	// This server has yet to read the freezes into memory.
	for _, p := range []*writv1.Preview{bos, anas} {
		o.want(outcome(o.confirm(p, "attempt-0123456789abcdef")), "APPROVAL_PENDING")
	}
	o.refused(bo.approves(o.preview("3")))("shut you out")
	o.refused(o.approve(o.preview("3")))("shut you out")
	o.refused(o.reject(o.preview("3")))("shut you out")
	o.refused(o.signOn("bo", false, issuertest.Claims{"email": "renamed@example.com"}))("shut you out")

	must(0, o.Upkeep().Start(ctx))
	o.want(bo.signedIn(), "Unauthenticated")
	o.want(outcome(o.ListRequests(ctx, o.approver, &writv1.ListRequestsRequest{})), "Unauthenticated")
	must(o.enrolled("cy").approves(o.preview("3")))
}

func TestTheLogVerifiesAfterAnAddressChanges(t *testing.T) {
	o := newOffice(t)
	device := o.enrolled("bo").Authenticator
	bo := must(o.signOn("bo", false, issuertest.Claims{"email": "renamed@example.com"}))
	bo.Authenticator = device
	must(bo.approves(o.preview("1")))
	var export strings.Builder
	file := audit.NewWriter(&export)
	must(0, o.Export(t.Context(), o.auditor, &writv1.ExportRequest{}, func(page *writv1.ExportResponse) error {
		for _, e := range page.GetEntries() {
			must(0, file.Entry(e.GetLeaf(), e.GetContent()))
		}
		if page.GetCheckpoint() != "" {
			return file.Finish(page.GetCheckpoint())
		}
		return nil
	}))
	o.want(must(audit.Verify(strings.NewReader(export.String()), audit.Options{})).ByPasskey, 1)
	enrolled, _, _ := strings.Cut(export.String(), "\n")
	o.want(strings.Contains(enrolled, `"subject":"bo"`) && strings.Contains(enrolled, `"issuer":"`+o.issuer.URL), true)
}
