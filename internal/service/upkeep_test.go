package service_test

import (
	"context"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/mod/sumdb/tlog"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/audit"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/service"
	"github.com/writ/writ/internal/service/keyring"
	"github.com/writ/writ/internal/wire/describe"
)

const withText = "contents WHERE content <> ''"

func TestUpkeepFollowsKeysFreezesAndRetention(t *testing.T) {
	w := newWorld(t)
	w.cfg.Retention = 10 * time.Second
	w.Service = service.New(w.cfg)
	must(0, w.Upkeep().Start(t.Context()))
	ctx, stop := context.WithCancel(t.Context())
	var upkeep sync.WaitGroup
	upkeep.Go(func() { w.Upkeep().Run(ctx) })
	defer upkeep.Wait()
	defer stop()

	must(w.request(w.preview("old")))
	w.pass(time.Minute)
	recent := must(w.request(w.preview("recent")))
	w.setFrozen(theMandate, true)
	must(keyring.Rotate(w.dir, w.cfg.Now()))
	for end := time.Now().Add(20 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		code, keys, claimed, texts := must(w.checkUser()).GetCode(), len(w.GetKeys().GetKeys()), w.rowsOf("key_sets"), w.rowsOf(withText)
		if code == "frozen" && keys == 4 && claimed == 2 && texts == 1 {
			break
		}
		if time.Now().After(end) {
			t.Fatalf("code %s, %d keys, %d generations claimed, %d texts", code, keys, claimed, texts)
		}
	}
	w.want(w.stored(recent.GetId()).GetPreview().GetEffects().GetSummary(), "Delete user recent")
}

func (w *world) stored(id string) *writv1.Request {
	return must(w.GetRequest(w.t.Context(), w.approver, &writv1.GetRequestRequest{RequestId: id})).GetRequest()
}

func TestAnErasedRequestCanBeRejectedButNotApproved(t *testing.T) {
	w := newWorld(t)
	p, done := w.preview("1"), w.approved("2")
	id, g := must(w.request(p)).GetId(), must(w.confirm(done, "a"))
	must(0, w.report(g, "a", true))
	must(0, w.cfg.Store.Erase(t.Context(), []string{id, g.GetRequestId()}, w.operator()))
	w.want(w.rowsOf(withText), 0)

	w.refused(errOf(w.Approve(t.Context(), w.approver, &writv1.ApproveRequest{RequestId: id})), "erased")
	w.want(strings.HasPrefix(describe.Request(w.stored(id)), "The content of this request was erased"), true)
	w.want(outcome(w.inspect(p)), "OK")
	w.want(outcome(w.confirm(done, "b")), approval.ReasonAlreadyUsed)
	reject := func(who *identity.Principal, id string) string {
		return outcome(w.Reject(t.Context(), who, &writv1.RejectRequest{RequestId: id}))
	}
	w.want(reject(w.add("stranger", identity.Approver, "other"), id), "PermissionDenied")
	w.want(reject(w.approver, g.GetRequestId()), approval.ReasonAlreadyUsed)
	w.want([]string{reject(w.approver, id), reject(w.approver, id), outcome(w.confirm(p, "c"))}, "[OK OK REJECTED]")
	w.want(w.events()[5:], "[erased erased ALREADY_USED rejected REJECTED]")

	for index := range int64(len(w.events())) {
		proof := must(w.GetProof(t.Context(), w.auditor, &writv1.GetProofRequest{Index: index}))
		head := must(audit.OpenCheckpoint(proof.GetCheckpoint(), nil))
		var path tlog.RecordProof
		for _, hash := range proof.GetHashes() {
			path = append(path, tlog.Hash(hash))
		}
		w.want(tlog.CheckRecord(path, head.Size, head.Root, index, tlog.RecordHash([]byte(proof.GetEntry().GetLeaf()))), nil)
	}
}

func TestAReportsCredentialIsWithheld(t *testing.T) {
	w := newWorld(t)
	g, secret := must(w.confirm(w.approved("1"), "a")), "ghp_"+strings.Repeat("a1B2c3D4e", 4)
	must(w.Report(t.Context(), w.caller, &writv1.ReportRequest{RequestId: g.GetRequestId(), AttemptId: "a", Detail: "401 for " + secret}))
	r := w.stored(g.GetRequestId())
	if detail := r.GetReportDetail(); r.GetState() != writv1.State_STATE_FAILED || strings.Contains(detail, secret) || !strings.Contains(detail, "withheld") {
		t.Errorf("got %v with %q", r.GetState(), detail)
	}
}
