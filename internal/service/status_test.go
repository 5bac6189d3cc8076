package service_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/service"
	"github.com/writ/writ/internal/service/catalog"
	"github.com/writ/writ/internal/service/keyring"
	"github.com/writ/writ/internal/store/locate"
)

func (w *world) status() *writv1.GetServerStatusResponse {
	return must(w.GetServerStatus(w.t.Context(), w.auditor, nil))
}

// wantConcerns wants one concern for each text, in order, in a reply that can be sent.
func (w *world) wantConcerns(texts ...string) *writv1.GetServerStatusResponse {
	w.t.Helper()
	st := w.status()
	fits := len(st.GetConcerns()) == len(texts)
	for i, text := range texts {
		fits = fits && strings.Contains(st.GetConcerns()[i], text)
	}
	if _, err := proto.Marshal(st); !fits || err != nil {
		w.t.Fatalf("got %q (%v), want %q", st.GetConcerns(), err, texts)
	}
	return st
}

func TestStatusIsForAuditors(t *testing.T) {
	w := newWorld(t)
	w.want(outcome(w.GetServerStatus(t.Context(), w.caller, nil)), "PermissionDenied")
	w.want(outcome(w.GetServerStatus(t.Context(), w.approver, nil)), "PermissionDenied")
	w.remove("audit")
	w.want(outcome(w.GetServerStatus(t.Context(), w.auditor, nil)), "Unauthenticated")
}

func TestStatusOfMandates(t *testing.T) {
	w := newWorld(t)
	sound := fmt.Sprintf(supportMandate, "escalate")
	p := w.cfg.Mandates.Get("support")
	w.want(p.Report(w.cfg.Now()).Problems[0].Code, "no_expiry") // advice, which needs no attention
	m := w.wantConcerns().GetMandates()[0]
	w.want(proto.Equal(m, &writv1.MandateStatus{MandateId: "support", MandateDigest: p.Digest(), Valid: true}), true)

	w.setMandate(sound + "not_valid_after: 2030-02-01T00:00:00Z\n")
	w.want(w.wantConcerns().GetMandates()[0].GetExpiresAt().AsTime(), "2030-02-01 00:00:00 +0000 UTC")
	w.pass(32 * 24 * time.Hour)
	w.wantConcerns(`mandate "support" has expired`)

	const staff = "{kind: [administrative], target_prefix: [users/staff/]}"
	unreachable := func(n int) (clauses string) {
		for i := range n {
			clauses += fmt.Sprintf("  - {id: c%d, effect: deny, match: %s}\n", i, staff)
		}
		return clauses
	}
	w.setMandate(sound + unreachable(1))
	w.want(w.wantConcerns("has a warning").GetMandates()[0].GetProblems()[0].GetSeverity(), "warning")
	w.setMandate(sound + unreachable(12))
	w.want(len(w.wantConcerns("has 12 warnings").GetMandates()[0].GetProblems()), 10)

	w.setMandate(sound + "typo: 1\n")
	m = w.wantConcerns(`mandate "support" is invalid`).GetMandates()[0]
	w.want(fmt.Sprint(m.GetValid(), " ", m.GetProblems()[0].GetCode()), "false unknown_field")
}

func TestStatusSaysWhereTheFolderIsNotWhatRuns(t *testing.T) {
	w := newWorld(t)
	dir := t.TempDir()
	write := func(text string) { must(0, os.WriteFile(filepath.Join(dir, "m.yaml"), []byte(text), 0o600)) }
	w.cfg.Mandates = must(catalog.Follow(t.Context(), catalog.Config{Dir: dir, Log: w.cfg.Log, KeepLastValid: true}))
	w.Service = service.New(w.cfg)
	sound := fmt.Sprintf(supportMandate, "escalate")
	write(sound)
	w.cfg.Mandates.Reload()
	digest := w.wantConcerns().GetMandates()[0].GetMandateDigest()

	write(sound + "typo: 1\n")
	w.cfg.Mandates.Poll()
	w.wantConcerns(`"m.yaml" is not in use yet`)
	w.cfg.Mandates.Reload()
	w.want(w.wantConcerns("runs its last valid version").GetMandates()[0].GetMandateDigest(), digest)

	must(0, os.RemoveAll(dir))
	w.cfg.Mandates.Reload()
	w.wantConcerns("the mandates folder cannot be read")
}

func TestStatusOfTheStoreAndWhatTheServerAdds(t *testing.T) {
	w := newWorld(t)
	w.want(w.status().GetCertificateExpiresAt() == nil, true)
	site := must(locate.Site(w.address))
	defer site.Close()
	expiry := time.Date(2031, 1, 1, 0, 0, 0, 0, time.UTC)
	w.cfg.CertificateExpiry = func() time.Time { return expiry }
	w.cfg.Concerns = func() []string { return []string{"the file \xff"} }
	w.Service = service.New(w.cfg)
	w.setFrozen(theCaller, true)
	must(0, w.Upkeep().Start(t.Context()))
	w.Upkeep().Attend(t.Context(), site)
	st := w.wantConcerns(`the caller "tool" is frozen`, "the file \ufffd")
	w.want(st.GetStore(), site.Name())
	w.want(st.GetLogId(), must(w.cfg.Store.View(t.Context()).Head()).LogID)
	w.want(st.GetCertificateExpiresAt().AsTime(), expiry)
	w.want(st.GetFreezes()[0].GetScope()+" "+st.GetFreezes()[0].GetName(), "caller tool")

	must(0, w.cfg.Store.Close())
	w.Upkeep().ProbeStore(t.Context())
	w.want(w.wantConcerns("the store is down", "is frozen", "the file").GetLogId(), st.GetLogId())
}

func TestStatusOfKeys(t *testing.T) {
	w := newWorld(t)
	signing := func() (numbers []string) {
		for _, g := range w.wantConcerns().GetKeyGenerations() {
			numbers = append(numbers, fmt.Sprint(g.GetNumber(), g.GetSigns(), w.cfg.Keys.Keys().Publishes(g.GetKid())))
		}
		return numbers
	}
	must(keyring.Rotate(w.dir, w.cfg.Now().Add(time.Hour)))
	must(0, w.cfg.Keys.Reload())
	w.want(signing(), "[1 true true 2 false true]")
	w.pass(2 * time.Hour)
	w.want(signing(), "[1 false true 2 true true]")

	must(0, os.Remove(filepath.Join(w.dir, "keys", "2.json")))
	ctx, stop := context.WithCancel(t.Context())
	var upkeep sync.WaitGroup
	upkeep.Go(func() { w.Upkeep().Run(ctx) })
	defer upkeep.Wait()
	defer stop()
	for end := time.Now().Add(20 * time.Second); w.Upkeep().KeyFault() == nil && time.Now().Before(end); {
		time.Sleep(10 * time.Millisecond)
	}
	w.wantConcerns("generation 2 is out of use")
}
