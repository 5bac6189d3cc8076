package service_test

import (
	"strings"
	"testing"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/audit"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/service"
	"github.com/writ/writ/internal/service/keyring"
	"github.com/writ/writ/internal/store/storetest"
)

// backUp returns a function that puts the service back on the store as it is now.
func (w *world) backUp() (restore func()) {
	restored := storetest.Restored(w.t, w.address)
	return func() {
		w.address, w.cfg.Store = restored, storetest.Open(w.t, restored)
		w.Service = service.New(w.cfg)
	}
}

func TestARestoreReplaysOnlyApprovalsThatWereUnusedAtTheBackup(t *testing.T) {
	w := newWorld(t)
	spent, unused, withdrawn := w.approved("1"), w.approved("2"), w.approved("3")
	must(w.confirm(spent, "first"))
	restore := w.backUp()
	later := w.approved("4")
	must(w.confirm(unused, "first"))
	must(w.confirm(later, "first"))
	must(w.reject(withdrawn))
	restore()

	w.want(outcome(w.confirm(spent, "second")), approval.ReasonAlreadyUsed)
	w.want(outcome(w.confirm(later, "second")), approval.ReasonApprovalPending)
	w.want(outcome(w.confirm(withdrawn, "second")), "OK")
	w.want(outcome(w.confirm(unused, "second")), "OK")
	w.want(outcome(w.confirm(unused, "third")), approval.ReasonAlreadyUsed)
}

func TestClosingWhatARestoreReopened(t *testing.T) {
	for name, c := range map[string]struct {
		remedy             func(*world, *writv1.Preview)
		oldToken, newToken string
	}{
		"waiting":   {func(w *world, _ *writv1.Preview) { w.pass(w.cfg.MaxTTL) }, approval.ReasonTokenExpired, approval.ReasonApprovalPending},
		"rejecting": {func(w *world, p *writv1.Preview) { must(w.reject(p)) }, approval.ReasonRejected, approval.ReasonRejected},
		"replacing the approver": {func(w *world, _ *writv1.Preview) {
			w.remove("ana")
			w.add("ana", identity.Approver, "support")
		}, approval.ReasonApprovalPending, approval.ReasonApprovalPending},
		// An approval is of the action and its effects, so a new preview finds it again.
		"revoking the keys is not enough": {func(w *world, _ *writv1.Preview) {
			_, _, err := keyring.Revoke(w.dir, "1", w.cfg.Now())
			must(0, err)
			must(0, w.cfg.Keys.Reload())
		}, approval.ReasonTokenInvalid, "OK"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			p := w.approved("1")
			restore := w.backUp()
			must(w.confirm(p, "first"))
			restore()
			c.remedy(w, p)
			w.want(outcome(w.confirm(p, "second")), c.oldToken)
			w.want(outcome(w.confirm(w.preview("1"), "third")), c.newToken)
		})
	}
}

func TestAKeptCheckpointExposesARestore(t *testing.T) {
	w := newWorld(t)
	p := w.approved("1")
	restore := w.backUp()
	must(w.confirm(p, "first"))
	kept := must(w.GetCheckpoint(t.Context(), w.auditor, &writv1.GetCheckpointRequest{})).GetCheckpoint()
	verifies := func(checkpoint []byte) bool {
		var export strings.Builder
		file := audit.NewWriter(&export)
		must(0, w.Export(t.Context(), w.auditor, &writv1.ExportRequest{}, func(page *writv1.ExportResponse) error {
			for _, e := range page.GetEntries() {
				must(0, file.Entry(e.GetLeaf(), e.GetContent()))
			}
			if page.GetCheckpoint() != "" {
				return file.Finish(page.GetCheckpoint())
			}
			return nil
		}))
		return errOf(audit.Verify(strings.NewReader(export.String()), audit.Options{Checkpoint: checkpoint})) == nil
	}
	w.want(verifies([]byte(kept)), true)
	restore()
	w.want([]bool{verifies(nil), verifies([]byte(kept))}, "[true false]")
	must(w.confirm(p, "second")) // the log is as long again
	w.want([]bool{verifies(nil), verifies([]byte(kept))}, "[true false]")
}
