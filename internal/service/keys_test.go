package service_test

import (
	"crypto/ed25519"
	"os"
	"path/filepath"
	"testing"
	"time"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/audit"
	"github.com/writ/writ/internal/service/keyring"
)

func (w *world) rotate(after time.Duration) *keyring.Set {
	set := must(keyring.Rotate(w.dir, w.cfg.Now().Add(after)))
	must(0, w.cfg.Keys.Reload())
	return set
}

func (w *world) revoke(id string) {
	_, _, err := keyring.Revoke(w.dir, id, w.cfg.Now())
	must(0, err)
	must(0, w.cfg.Keys.Reload())
}

func (w *world) checkUser() (*writv1.Decision, error) {
	resp, err := w.Check(w.t.Context(), w.caller, &writv1.CheckRequest{MandateId: "support", ActionJson: deleteUser("1", "Asked.")})
	return resp.GetDecision(), err
}

func TestWhatIsLiveOutlastsARotation(t *testing.T) {
	w := newWorld(t)
	first, bo, p := w.cfg.Keys.Keys().Sets[0], w.person("bo"), w.preview("1")
	ceremony, second := bo.begin(p), w.rotate(time.Minute)
	w.want(len(w.GetKeys().GetKeys()), 4)
	w.want(must(w.checkUser()).GetReceipt().GetKid(), first.Kid())

	w.pass(time.Minute)
	w.want(must(w.checkUser()).GetReceipt().GetKid(), second.Kid())
	w.want(outcome(bo.finish(p, ceremony.State, bo.Get(ceremony.Options))), "OK")
	w.want(must(w.confirm(p, "a")).GetKid(), second.Kid())
	signed := must(w.GetCheckpoint(t.Context(), w.auditor, nil)).GetCheckpoint()
	w.want(outcome(audit.OpenCheckpoint(signed, []ed25519.PublicKey{second.OperatorPublic})), "OK")

	fresh := w.approved("2")
	w.pass(-time.Minute) // a replica that has not changed over
	w.want(must(w.confirm(fresh, "b")).GetKid(), first.Kid())
}

func TestARevokedKeyVouchesForNothing(t *testing.T) {
	w := newWorld(t)
	bo, approved, granted, waiting := w.person("bo"), w.approved("1"), w.approved("2"), must(w.request(w.preview("3")))
	must(w.confirm(granted, "a"))
	ceremony := bo.begin(w.preview("4"))
	w.revoke("1")

	w.want(len(w.GetKeys().GetKeys()), 2)
	w.want(outcome(w.confirm(approved, "b")), approval.ReasonTokenInvalid)
	w.want(outcome(w.confirm(granted, "a")), approval.ReasonTokenInvalid)
	w.refused(errOf(bo.finish(w.preview("4"), ceremony.State, bo.Get(ceremony.Options))), "not started here")
	w.want(outcome(w.Approve(t.Context(), w.approver, &writv1.ApproveRequest{RequestId: waiting.GetId()})), approval.ReasonTokenInvalid)
	rejected := must(w.Reject(t.Context(), w.approver, &writv1.RejectRequest{RequestId: waiting.GetId()}))
	w.want(rejected.GetRequest().GetState(), writv1.State_STATE_REJECTED)
	// The person's approval rests on no key of ours.
	w.want(must(w.confirm(w.preview("1"), "c")).GetKid(), w.GetKeys().GetKeys()[0].GetKid())
}

func TestAGrantOfARevokedKeyIsNotGivenAgain(t *testing.T) {
	w := newWorld(t)
	p := w.approved("1")
	w.rotate(0)
	must(w.confirm(p, "a"))
	w.revoke("2")
	w.want(outcome(w.confirm(p, "a")), approval.ReasonAlreadyUsed)
}

func TestWithNoKeyNothingIsSigned(t *testing.T) {
	w := newWorld(t)
	p := w.approved("1")
	must(0, os.RemoveAll(filepath.Join(w.dir, "keys")))
	w.refused(w.cfg.Keys.Reload(), "no key to sign with")
	w.want([]string{
		outcome(w.checkUser()), outcome(w.Preview(t.Context(), w.caller, previewRequest("1", "Asked."))), outcome(w.confirm(p, "a")),
		outcome(w.GetCheckpoint(t.Context(), w.auditor, nil)), outcome(w.SignIn().BeginSignIn(t.Context())),
	}, "[Unavailable Unavailable Unavailable Unavailable Unavailable]")
}
