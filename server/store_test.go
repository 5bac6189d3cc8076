package server_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/service/keyring"
	"github.com/writ/writ/internal/store/locate"
	"github.com/writ/writ/server"
)

func (r *rig) healthz() map[string]string {
	_, body := r.send(r.t.Context(), "GET", "/healthz", "")
	return decode[map[string]string](body)
}

func (r *rig) waitForStore(state string) {
	r.t.Helper()
	r.waitUntil("the store to be "+state, func() bool { return r.healthz()["store"] == state })
}

func (r *rig) waitForLogLine(words string) {
	r.t.Helper()
	r.waitUntil("the log to say "+words, func() bool { return bytes.Contains(must(os.ReadFile(r.logFile)), []byte(words)) })
}

// readyToConfirm approves a preview, and returns the call that asks for its grant.
func (r *rig) readyToConfirm() func() error {
	p := r.preview("Read it.")
	must(r.Approve(r.approver, &writv1.ApproveRequest{Preview: p}))
	return func() error { return errOf(r.Confirm(r.caller, &writv1.ConfirmRequest{Preview: p, AttemptId: "only"})) }
}

func (r *rig) database() string { return filepath.Join(r.cfg.DataDir, "writ.db") }

func TestTheStoreIsNamed(t *testing.T) {
	t.Parallel()
	r := newRig(t).start()
	said := r.healthz()
	if said["store_name"] != "sqlite:"+r.database() || said["store_name"] != r.addr.Store || said["log_id"] != r.addr.LogID {
		t.Errorf("/healthz says %v, and the start %+v", said, r.addr)
	}
	if checkpoint := must(r.GetCheckpoint(r.auditor, &writv1.GetCheckpointRequest{})); r.addr.LogID == "" ||
		!strings.Contains(checkpoint.String(), r.addr.LogID) {
		t.Errorf("%q is not the log of %v", r.addr.LogID, checkpoint)
	}
	r.waitForLogLine("log_id=" + r.addr.LogID)
}

func TestNoGrantFromADamagedFile(t *testing.T) {
	t.Parallel()
	overwrite := func(path string, at int64, with []byte) (mend func()) {
		// A server empties its write-ahead log soon after it starts, and the mending would undo that.
		db := must(sql.Open("sqlite3", "file:"+path+"?_pragma=busy_timeout(10000)"))
		must(db.Exec(`PRAGMA wal_checkpoint(TRUNCATE)`))
		check(db.Close())
		whole := must(os.ReadFile(path))
		write := func(at int64, text []byte) {
			f := must(os.OpenFile(path, os.O_WRONLY, 0))
			must(f.WriteAt(text, at))
			check(f.Close())
		}
		write(at, with)
		return func() { write(0, whole) }
	}
	moveAway := func(path string) (mend func()) {
		check(os.Rename(path, path+".away"))
		return func() { check(os.Rename(path+".away", path)) }
	}
	backup := func(path string) string {
		check(locate.Backup(t.Context(), "sqlite:"+path, path+".copy"))
		return path + ".copy"
	}
	harms := map[string]func(path string) (mend func()){
		"overwritten":             func(path string) func() { return overwrite(path, 0, bytes.Repeat([]byte("junk"), 1024)) },
		"overwritten by a backup": func(path string) func() { return overwrite(path, 0, must(os.ReadFile(backup(path)))[:100]) },
		"corrupt further in":      func(path string) func() { return overwrite(path, 4096, bytes.Repeat([]byte("junk"), 1024)) },
	}
	if runtime.GOOS != "windows" { // where an open file cannot be moved
		harms["gone"] = moveAway
		harms["without its log"] = func(path string) func() { return moveAway(path + "-wal") }
		harms["replaced"] = func(path string) func() {
			copied, mend := backup(path), moveAway(path)
			check(os.Rename(copied, path))
			return mend
		}
	}
	for name, harm := range harms {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t).start()
			r.stop() // which leaves every page in the database's own file
			confirm := r.start().readyToConfirm()
			mend := harm(r.database())
			if name != "corrupt further in" {
				wantStatus(t, confirm(), codes.Unavailable, "the store is unavailable")
			}
			r.waitForStore("down")
			wantStatus(t, confirm(), codes.Unavailable, "the store is unavailable")
			wantStatus(t, errOf(r.ListRequests(r.approver, &writv1.ListRequestsRequest{})), codes.Unavailable, "")
			if _, err := os.Stat(r.database()); name == "gone" && err == nil {
				t.Error("an empty store took its place")
			}
			r.soon("m", permit)
			mend()
			r.waitForStore("up")
			wantStatus(t, confirm(), codes.OK, "")
		})
	}
}

func TestStoppingSavesADeletedWriteAheadLog(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("an open file cannot be deleted")
	}
	t.Parallel()
	r := newRig(t).start()
	confirm := r.readyToConfirm()
	check(os.Remove(r.database() + "-wal"))
	r.waitForStore("down")
	r.stop()
	r.start()
	wantStatus(t, confirm(), codes.OK, "")
}

// runOnce returns why a server with that configuration does not start, or stops it as soon as it has.
func runOnce(ctx context.Context, cfg server.Config) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	cfg.OnReady = func(server.Addresses) { cancel() }
	srv, err := server.New(cfg)
	if err != nil {
		return err
	}
	return srv.Run(ctx)
}

func TestARestartPutsNoEmptyStoreInPlaceOfADeletedOne(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("an open file cannot be moved")
	}
	t.Parallel()
	r := newRig(t).start()
	confirm := r.readyToConfirm()
	check(os.Rename(r.database(), r.database()+".away"))
	r.stop()
	if err := runOnce(t.Context(), r.cfg); !strings.Contains(fmt.Sprint(err), "the store is gone") {
		t.Fatalf("got %v", err)
	}
	check(os.Rename(r.database()+".away", r.database()))
	r.start()
	wantStatus(t, confirm(), codes.OK, "")
}

func TestAnIdleServerWritesNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.cfg.Retention = time.Second // so that sweeps are among what it does every second
	r.start().readyToConfirm()
	r.waitForLog("erased text past its retention")
	files := func() (all string) {
		for _, path := range []string{r.database(), r.database() + "-wal", r.logFile} {
			all += fmt.Sprintln(must(os.Stat(path)).ModTime(), sha256.Sum256(must(os.ReadFile(path))))
		}
		return all
	}
	// The first round may hold the end of the erasure. A task that writes would spoil them all.
	for range 3 {
		before := files()
		time.Sleep(2500 * time.Millisecond)
		if r.healthz()["store"] == "up" && files() == before {
			return
		}
	}
	t.Errorf("the store or the log keeps changing:\n%s", must(os.ReadFile(r.logFile)))
}

func TestDownWhileWritesFail(t *testing.T) {
	t.Parallel()
	r := newRig(t).start()
	confirm := r.readyToConfirm()
	db := must(sql.Open("sqlite3", "file:"+r.database()+"?_pragma=busy_timeout(10000)"))
	defer db.Close()
	must(db.Exec(`CREATE TRIGGER full BEFORE INSERT ON entries BEGIN SELECT raise(ABORT, 'the disk is full'); END`))
	wantStatus(t, confirm(), codes.Unavailable, "")
	r.waitForStore("down")
	time.Sleep(2500 * time.Millisecond)
	if r.healthz()["store"] != "down" {
		t.Error("it is up again while writes still fail")
	}
	must(db.Exec(`DROP TRIGGER full`))
	r.waitForStore("up")
	log := must(os.ReadFile(r.database() + "-wal"))
	time.Sleep(2500 * time.Millisecond)
	if !bytes.Equal(log, must(os.ReadFile(r.database()+"-wal"))) {
		t.Error("it goes on writing once it is up")
	}
	wantStatus(t, confirm(), codes.OK, "")
}

func TestDifferentKeysOfOneGeneration(t *testing.T) {
	t.Parallel()
	testDifferentKeys(t, locate.Default(t.TempDir()))
}

func testDifferentKeys(t *testing.T, address string) {
	a := newRig(t)
	a.cfg.Store = address
	b := *a.start()
	b.cfg.DataDir = privateCopy(t, a.cfg.DataDir)
	b.start()
	for _, r := range []*rig{a, &b} {
		r.waitForSeries("writ_key_fault 0")
		must(keyring.Rotate(r.cfg.DataDir, time.Now().Add(time.Hour)))
	}
	a.waitForSeries("writ_key_fault 1")
	b.waitForSeries("writ_key_fault 1")
	a.waitForLogLine("different keys as generation 2")

	// The manual's way to mend it.
	file := func(r *rig, id int) string { return filepath.Join(r.cfg.DataDir, "keys", fmt.Sprint(id, ".json")) }
	first, second := must(os.ReadFile(file(a, 2))), must(os.ReadFile(file(&b, 2)))
	for _, r := range []*rig{a, &b} {
		check(os.WriteFile(file(r, 3), second, 0o600))
		check(os.WriteFile(file(r, 2), first, 0o600))
	}
	a.waitForSeries("writ_key_fault 0")
	b.waitForSeries("writ_key_fault 0")
}

func TestARefusedStartLeavesNothingInTheWay(t *testing.T) {
	t.Parallel()
	running := newRig(t).start()
	for want, change := range map[string]func(*server.Config){
		"other keys":          func(c *server.Config) { c.Store = "sqlite:" + running.database() },
		"must be sqlite":      func(c *server.Config) { c.Store = "writ.db" },
		"making the store":    func(c *server.Config) { c.Store = "sqlite:" + filepath.Join(c.DataDir, "absent", "writ.db") },
		running.addr.GRPC:     func(c *server.Config) { c.GRPCAddr = running.addr.GRPC },
		running.addr.HTTP:     func(c *server.Config) { c.HTTPAddr = running.addr.HTTP },
		"absent-decision-log": func(c *server.Config) { c.DecisionLogFile = filepath.Join(c.DataDir, "absent-decision-log", "log") },
	} {
		cfg := running.cfg
		cfg.DataDir = t.TempDir()
		change(&cfg)
		err := runOnce(t.Context(), cfg)
		if left := must(os.ReadDir(cfg.DataDir)); !strings.Contains(fmt.Sprint(err), want) || len(left) > 0 {
			t.Errorf("%s: got %v, and it left %v", want, err, left)
		}
	}
}
