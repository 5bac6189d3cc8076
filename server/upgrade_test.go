//go:build postgres && upgrade

package server_test

import (
	"bufio"
	"flag"
	"os/exec"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/store"
	"github.com/writ/writ/internal/store/locate"
	"github.com/writ/writ/internal/store/postgres/pgtest"
	"github.com/writ/writ/internal/store/storetest"
)

var firstRelease = flag.String("first-release", "", "the `PATH` of the first release's binary")

// startFirstRelease serves the rig's folders with that binary, and gives it principals of its own making.
func startFirstRelease(r *rig) *rig {
	old := *r
	add := func(role string) string {
		return "Bearer " + strings.TrimSpace(string(must(exec.CommandContext(r.t.Context(), *firstRelease,
			"principal", "add", "old-"+role, "--role", role, "--mandate", "m", "--data", r.cfg.DataDir).Output())))
	}
	old.caller, old.approver = r.header(add("caller")), r.header(add("approver"))
	cmd := exec.CommandContext(r.t.Context(), *firstRelease, "serve", "--data", r.cfg.DataDir, "--mandates", r.cfg.MandatesDir,
		"--store", r.cfg.Store, "--grpc-addr", "127.0.0.1:0", "--http-addr=")
	lines := bufio.NewScanner(must(cmd.StdoutPipe()))
	check(cmd.Start())
	r.t.Cleanup(func() { _ = cmd.Wait() })
	for lines.Scan() {
		if addr, ok := strings.CutPrefix(lines.Text(), "Writ is listening for gRPC on "); ok {
			old.addr.GRPC = addr
			old.dial()
			return &old
		}
	}
	r.t.Fatal("the first release did not start")
	return nil
}

func TestUpgradeStopsTheFirstReleasesWritesAndNotItsChecks(t *testing.T) {
	for kind, address := range map[string]string{"sqlite": locate.Default(t.TempDir()), "postgres": pgtest.Start(t).NewDatabase(t)} {
		t.Run(kind, func(t *testing.T) {
			r := newRig(t)
			r.cfg.Store = address
			old := startFirstRelease(r)
			approved, pending := old.preview("approved"), old.preview("pending")
			must(old.Approve(old.approver, &writv1.ApproveRequest{Preview: approved}))
			must(old.RequestApproval(old.caller, &writv1.RequestApprovalRequest{Preview: pending}))

			r.start()
			confirm := &writv1.ConfirmRequest{Preview: approved, AttemptId: "a"}
			for _, err := range []error{
				errOf(old.Confirm(old.caller, confirm)),
				errOf(old.Approve(old.approver, &writv1.ApproveRequest{Preview: pending})),
				errOf(old.Reject(old.approver, &writv1.RejectRequest{Preview: pending})),
				errOf(old.RequestApproval(old.caller, &writv1.RequestApprovalRequest{Preview: old.preview("later")})),
			} {
				wantStatus(t, err, codes.Unavailable, "")
			}
			outcome := func() writv1.Outcome {
				return must(old.Check(old.caller, &writv1.CheckRequest{MandateId: "m", ActionJson: readAction})).GetDecision().GetOutcome()
			}
			if got := outcome(); got != writv1.Outcome_OUTCOME_PERMIT {
				t.Errorf("the old server's Check gave %v", got)
			}

			must(r.Confirm(old.caller, confirm))
			must(r.Approve(old.approver, &writv1.ApproveRequest{Preview: pending}))
			must(r.Confirm(old.caller, &writv1.ConfirmRequest{Preview: pending, AttemptId: "b"}))

			must(storetest.Open(t, address).SetFrozen(t.Context(), store.Target{Scope: store.ScopeMandate, Name: "m"}, true, store.Operator{Name: "o", At: time.Now()}))
			for end := time.Now().Add(time.Minute); outcome() != writv1.Outcome_OUTCOME_DENY; time.Sleep(50 * time.Millisecond) {
				if time.Now().After(end) {
					t.Fatal("the old server never took up a freeze")
				}
			}
		})
	}
}
