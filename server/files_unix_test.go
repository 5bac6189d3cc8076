//go:build unix

package server_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	writv1 "github.com/writ/writ/gen/writ/v1"
)

// The limit is the whole process's, so this test must not be parallel.
func TestOutOfDescriptors(t *testing.T) {
	r := newRig(t, "removed")
	r.write("removed.json", mandateText("removed", "permit"))
	r.start().soon("removed", permit)
	var usual syscall.Rlimit
	check(syscall.Getrlimit(syscall.RLIMIT_NOFILE, &usual))
	restore := func() { check(syscall.Setrlimit(syscall.RLIMIT_NOFILE, &usual)) }
	defer restore()
	check(syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Max: usual.Max}))

	check(os.Remove(r.path("removed.json")))
	r.soon("removed", broken)
	time.Sleep(1500 * time.Millisecond) // for the keys and the principals to be looked at too
	resp, err := r.Check(r.caller, &writv1.CheckRequest{MandateId: "m", ActionJson: readAction})
	if resp.GetDecision().GetOutcome().String() != permit {
		t.Errorf("got %v, %v", resp, err)
	}
	check(os.Remove(filepath.Join(r.cfg.DataDir, "principals", "caller.json")))
	r.soon("m", "Unauthenticated")
	restore()
	r.waitForLog("unchanged mandates stay in use")
	r.waitForLog("unchanged principals stay in use")
	r.waitForLog("the mandates folder can be read again")
}
