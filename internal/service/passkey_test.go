package service_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/audit"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/identity/passkey/passkeytest"
	"github.com/writ/writ/internal/identity/signin"
	"github.com/writ/writ/internal/service"
	"github.com/writ/writ/internal/store/storetest"
)

// person is an approver with no key, who has enrolled a passkey and is signed in.
type person struct {
	*passkeytest.Authenticator
	w       *world
	who     *identity.Principal
	session string
}

// device counts no signatures, so that the counter hides no other guard.
func (w *world) device() *passkeytest.Authenticator {
	a := passkeytest.New(w.cfg.PublicURL)
	a.Synced = true
	return a
}

func (w *world) newcomer(name string) (invitation string) {
	p := identity.Principal{Name: name, Role: identity.Approver, Mandates: []string{"support"}}
	return must(identity.AddInvited(w.dir, p, w.cfg.Now().Add(time.Hour)))
}

func (w *world) enrol(invitation string, a *passkeytest.Authenticator) (signin.Session, error) {
	_, c, err := w.SignIn().BeginEnrolment(w.t.Context(), invitation)
	if err != nil {
		return signin.Session{}, err
	}
	return w.SignIn().FinishEnrolment(w.t.Context(), invitation, c.State, a.Create(c.Options))
}

func (w *world) person(name string) person { return w.personWith(name, w.device()) }

func (w *world) personWith(name string, a *passkeytest.Authenticator) person {
	session := must(w.enrol(w.newcomer(name), a)).Secret
	return person{a, w, must(w.SignIn().SignedIn(w.t.Context(), session)), session}
}

func (p person) signIn() (signin.Session, error) {
	c := must(p.w.SignIn().BeginSignIn(p.w.t.Context()))
	return p.w.SignIn().FinishSignIn(p.w.t.Context(), c.State, p.Get(c.Options))
}

func (p person) begin(preview *writv1.Preview) signin.Ceremony {
	return must(p.w.BeginApproval(p.w.t.Context(), p.who, &writv1.ApproveRequest{Preview: preview}))
}

func (p person) finish(preview *writv1.Preview, state string, response []byte) (*writv1.Request, error) {
	return p.w.FinishApproval(p.w.t.Context(), p.who, &writv1.ApproveRequest{Preview: preview, Comment: "Fine."}, state, response)
}

func (p person) approve(preview *writv1.Preview) (*writv1.Request, error) {
	c := p.begin(preview)
	return p.finish(preview, c.State, p.Get(c.Options))
}

func (w *world) refused(err error, why string) {
	w.t.Helper()
	if err == nil || !strings.Contains(err.Error(), why) {
		w.t.Errorf("got %v, want a refusal with %q", err, why)
	}
}

func errOf[T any](_ T, err error) error { return err }

func (w *world) rowsOf(table string) (n int) {
	db := storetest.SQL(w.t, w.address)
	must(0, db.QueryRowContext(w.t.Context(), "SELECT count(*) FROM "+table).Scan(&n))
	return n
}

func TestPasskeyApprovalIsGrantedAndVerifiesWithoutContent(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	bo, byLink, byID := w.person("bo"), w.preview("1"), w.preview("2")
	c := bo.begin(byLink)
	w.Service = service.New(w.cfg) // another replica finishes it
	must(bo.finish(byLink, c.State, bo.Get(c.Options)))
	w.want(must(w.confirm(byLink, "attempt-1")).GetApprovers(), []string{"bo"})

	q := &writv1.ApproveRequest{RequestId: must(w.request(byID)).GetId()}
	c = must(w.BeginApproval(ctx, bo.who, q))
	w.want(must(w.FinishApproval(ctx, bo.who, q, c.State, bo.Get(c.Options))).GetState(), writv1.State_STATE_APPROVED)
	w.approved("3")

	var export strings.Builder
	file := audit.NewWriter(&export)
	must(0, w.Export(ctx, w.auditor, &writv1.ExportRequest{OmitContent: true}, func(page *writv1.ExportResponse) error {
		for _, e := range page.GetEntries() {
			must(0, file.Entry(e.GetLeaf(), e.GetContent()))
		}
		if page.GetCheckpoint() != "" {
			return file.Finish(page.GetCheckpoint())
		}
		return nil
	}))
	summary := must(audit.Verify(strings.NewReader(export.String()), audit.Options{}))
	w.want([]int64{summary.ByPasskey, summary.ByKey}, []int64{2, 1})
}

func TestPasskeySessionRejectsButCannotApprove(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	// Even an approver who has a key too.
	session := must(w.enrol(must(identity.Invite(w.dir, "ana", w.cfg.Now().Add(time.Hour))), w.device()))
	ana, p := must(w.SignIn().SignedIn(ctx, session.Secret)), w.preview("1")
	w.refused(errOf(w.Approve(ctx, ana, &writv1.ApproveRequest{Preview: p})), "needs the passkey")
	w.want(outcome(w.confirm(p, "attempt-1")), approval.ReasonApprovalPending)
	w.want(outcome(w.cfg.Principals.Identify(identity.Credentials{Authorization: []string{"Bearer " + session.Secret}}, time.Now)), "Unauthenticated")
	must(w.Reject(ctx, ana, &writv1.RejectRequest{Preview: p}))
	w.want(outcome(w.confirm(p, "attempt-1")), approval.ReasonRejected)
	w.want(outcome(w.BeginApproval(ctx, ana, &writv1.ApproveRequest{Preview: p})), approval.ReasonRejected)
	w.want(outcome(w.BeginApproval(ctx, w.caller, &writv1.ApproveRequest{Preview: p})), "PermissionDenied")
}

func TestPasskeyAssertionServesOnce(t *testing.T) {
	w := newWorld(t)
	bo, p := w.person("bo"), w.preview("1")
	c := bo.begin(p)
	response := bo.Get(c.Options)
	must(bo.finish(p, c.State, response))
	must(w.confirm(p, "attempt-1"))
	again := w.preview("1") // the same digests, so the same challenge
	must(bo.signIn())       // which sweeps
	w.refused(errOf(bo.finish(again, c.State, response)), "used once already")
	w.refused(errOf(bo.finish(again, bo.begin(again).State, response)), "challenge")
	w.want(outcome(w.confirm(again, "attempt-2")), approval.ReasonApprovalPending)

	c = must(w.SignIn().BeginSignIn(t.Context()))
	response = bo.Get(c.Options)
	must(w.SignIn().FinishSignIn(t.Context(), c.State, response))
	w.refused(errOf(w.SignIn().FinishSignIn(t.Context(), c.State, response)), "used once already")
	w.refused(errOf(w.SignIn().FinishSignIn(t.Context(), must(w.SignIn().BeginSignIn(t.Context())).State, response)), "challenge")
}

func TestPasskeyAssertionIsBound(t *testing.T) {
	w := newWorld(t)
	bo, cy, p := w.person("bo"), w.person("cy"), w.preview("1")
	otherEffects := previewRequest("1", "Asked.")
	otherEffects.Effects.State = "v2"
	otherCaller := must(w.Preview(t.Context(), w.add("second", identity.Caller, "support"), previewRequest("1", "Asked."))).GetPreview()
	changed := func(change func(*passkeytest.Authenticator)) *passkeytest.Authenticator {
		a := *bo.Authenticator
		change(&a)
		return &a
	}
	own := bo.begin(p)
	forger := w.device()
	forger.CredentialID = bo.CredentialID
	for name, c := range map[string]struct {
		signin.Ceremony
		by  *passkeytest.Authenticator
		why string
	}{
		"another action":   {bo.begin(w.previewOf(previewRequest("1", "Reworded."))), bo.Authenticator, "challenge"},
		"other effects":    {bo.begin(w.previewOf(otherEffects)), bo.Authenticator, "challenge"},
		"another caller":   {bo.begin(otherCaller), bo.Authenticator, "challenge"},
		"another's state":  {cy.begin(p), bo.Authenticator, "not started here"},
		"another's key":    {own, cy.Authenticator, "not enrolled"},
		"unknown key":      {own, w.device(), "not enrolled"},
		"forged signature": {own, forger, "signature"},
		"for signing in":   {must(w.SignIn().BeginSignIn(t.Context())), bo.Authenticator, "not started here"},
		"edited state":     {signin.Ceremony{Options: own.Options, State: strings.Replace(own.State, ".1", ".2", 1)}, bo.Authenticator, "not started here"},
		"unverified":       {own, changed(func(a *passkeytest.Authenticator) { a.Unverified = true }), "refused"},
		"another origin":   {own, changed(func(a *passkeytest.Authenticator) { a.Origin = "https://writ.example:8443" }), "origin"},
	} {
		if _, err := bo.finish(p, c.State, c.by.Get(c.Options)); !strings.Contains(fmt.Sprint(err), c.why) {
			t.Errorf("%s: got %v, want %q", name, err, c.why)
		}
	}
	_, enrolment, _ := w.SignIn().BeginEnrolment(t.Context(), must(identity.Invite(w.dir, "bo", w.cfg.Now().Add(time.Hour))))
	w.refused(errOf(bo.finish(p, enrolment.State, bo.Get(own.Options))), "not started here")
	w.refused(errOf(w.SignIn().FinishSignIn(t.Context(), own.State, bo.Get(own.Options))), "not started here")
	w.refused(errOf(bo.finish(p, own.State, nil)), "refused")
	w.pass(5 * time.Minute)
	w.refused(errOf(bo.finish(p, own.State, bo.Get(own.Options))), "expired")
	w.want(w.events(), []string{"enrolled", "enrolled"})
	w.want(outcome(bo.approve(p)), "OK")
}

func TestPasskeyCounterMustGrow(t *testing.T) {
	w := newWorld(t)
	bo := w.personWith("bo", passkeytest.New(w.cfg.PublicURL))
	must(bo.signIn())
	bo.Counter--
	w.refused(errOf(bo.approve(w.preview("1"))), "may have been copied")
	w.want(outcome(bo.approve(w.preview("1"))), "OK")
}

func TestPasskeyInvitation(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	replaced := w.newcomer("bo")
	name, c, err := w.SignIn().BeginEnrolment(ctx, replaced)
	w.want(fmt.Sprint(name, err), "bo<nil>")
	invitation := must(identity.Invite(w.dir, "bo", w.cfg.Now().Add(time.Hour)))
	w.refused(errOf(w.SignIn().FinishEnrolment(ctx, replaced, c.State, w.device().Create(c.Options))), "replaced")
	w.refused(errOf(w.enrol("", w.device())), "not known")

	unverified, elsewhere := w.device(), passkeytest.New("https://other.example")
	unverified.Unverified = true
	w.refused(errOf(w.enrol(invitation, unverified)), "refused")
	w.refused(errOf(w.enrol(invitation, elsewhere)), "origin")
	w.refused(errOf(w.enrol(invitation, w.person("cy").Authenticator)), "enrolled already")

	results := make([]string, 8)
	var begun, finished sync.WaitGroup
	begun.Add(len(results))
	for i := range results {
		finished.Go(func() {
			_, c, _ := w.SignIn().BeginEnrolment(ctx, invitation)
			begun.Done()
			begun.Wait()
			results[i] = outcome(w.SignIn().FinishEnrolment(ctx, invitation, c.State, w.device().Create(c.Options)))
		})
	}
	finished.Wait()
	slices.Sort(results)
	w.want(results, append([]string{"OK"}, slices.Repeat([]string{"PermissionDenied"}, 7)...))
	_, _, err = w.SignIn().BeginEnrolment(ctx, invitation)
	w.refused(err, "used once already")

	late := w.newcomer("di")
	w.cfg.Principals.Reload()
	w.pass(time.Hour)
	w.refused(errOf(w.enrol(late, w.device())), "expired")
	w.want(w.events(), []string{"enrolled", "enrolled"})
}

func TestPasskeyInvitationInACopiedFileEnrolsNobody(t *testing.T) {
	w := newWorld(t)
	invitation, dir := w.newcomer("bo"), filepath.Join(w.dir, "principals")
	copied := strings.Replace(string(must(os.ReadFile(filepath.Join(dir, "bo.json")))), `"bo"`, `"cy"`, 1)
	must(0, os.WriteFile(filepath.Join(dir, "cy.json"), []byte(copied), 0o600))
	w.refused(errOf(w.enrol(invitation, w.device())), "not known")
}

func TestPasskeyEndsWithItsApprover(t *testing.T) {
	w := newWorld(t)
	bo, p := w.person("bo"), w.preview("1")
	c := bo.begin(p)
	w.remove("bo")
	for range 2 {
		w.want(outcome(w.SignIn().SignedIn(t.Context(), bo.session)), "Unauthenticated")
		w.want(outcome(bo.finish(p, c.State, bo.Get(c.Options))), "Unauthenticated")
		w.refused(errOf(bo.signIn()), "not enrolled")
		_ = identity.Remove(w.dir, "bo") // there in the second round only
		namesake := w.add("bo", identity.Approver, "support")
		w.refused(errOf(w.BeginApproval(t.Context(), namesake, &writv1.ApproveRequest{Preview: p})), "no passkey")
	}
}

func TestPasskeySessionsEndAndAreSwept(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	bo := w.person("bo")
	second := must(bo.signIn())
	must(0, w.SignIn().SignOut(ctx, bo.session))
	must(0, w.SignIn().SignOut(ctx, bo.session))
	w.want(outcome(w.SignIn().SignedIn(ctx, bo.session)), "Unauthenticated")
	w.want(outcome(w.SignIn().SignedIn(ctx, identity.Hash(second.Secret))), "Unauthenticated")
	w.want(must(w.SignIn().SignedIn(ctx, second.Secret)).Name, "bo")
	w.pass(12 * time.Hour)
	w.want(outcome(w.SignIn().SignedIn(ctx, second.Secret)), "Unauthenticated")
	must(bo.signIn())
	w.want([]int{w.rowsOf("sessions"), w.rowsOf("spent_nonces")}, []int{1, 1})
}
