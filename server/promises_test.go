package server_test

import (
	"bufio"
	"bytes"
	"context"
	"crypto/ed25519"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"google.golang.org/grpc/codes"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/audit"
	"github.com/writ/writ/server"
)

// TestMain is a server when spawn runs it, until it is killed or its parent ends.
func TestMain(m *testing.M) {
	data := os.Getenv("SERVER_TEST_DATA")
	if data == "" {
		os.Exit(m.Run())
	}
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(1)
	}()
	check(must(server.New(server.Config{
		DataDir: data, MandatesDir: os.Getenv("SERVER_TEST_MANDATES"), GRPCAddr: "127.0.0.1:0",
		Logger: slog.New(slog.DiscardHandler), OnReady: func(a server.Addresses) { fmt.Println(a.GRPC) },
	})).Run(context.Background()))
}

// spawn is like start, in a process of its own, which stop kills without warning.
func (r *rig) spawn() {
	cmd := exec.Command(must(os.Executable()))
	cmd.Env = append(os.Environ(), "SERVER_TEST_DATA="+r.cfg.DataDir, "SERVER_TEST_MANDATES="+r.cfg.MandatesDir)
	cmd.Stderr = os.Stderr
	must(cmd.StdinPipe())
	out := must(cmd.StdoutPipe())
	check(cmd.Start())
	r.stop = sync.OnceFunc(func() {
		check(cmd.Process.Kill())
		_ = cmd.Wait() // it reports the kill
	})
	r.t.Cleanup(r.stop)
	r.addr.GRPC = strings.TrimSpace(must(bufio.NewReader(out).ReadString('\n')))
	r.dial()
}

func TestPreviewChangesNothing(t *testing.T) { overEach(t, previewChangesNothing) }

func previewChangesNothing(t *testing.T, r *rig) {
	r.start()
	must(r.RequestApproval(r.caller, &writv1.RequestApprovalRequest{Preview: r.preview("Effect 0")}))
	snapshot := func() map[string][]byte {
		files := map[string][]byte{r.logFile: must(os.ReadFile(r.logFile))}
		check(filepath.WalkDir(r.cfg.DataDir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				files[path], err = os.ReadFile(path)
			}
			return err
		}))
		return files
	}
	// The server tidies its store once as it starts, which may fall in a round. A write by Preview would spoil all.
	for range 3 {
		before, tokens := snapshot(), map[string]bool{}
		for i := range 300 {
			tokens[r.preview(fmt.Sprint("Effect ", i%10)).GetConfirmToken()] = true
		}
		if len(tokens) != 300 || len(before[filepath.Join(r.cfg.DataDir, "writ.db")]) == 0 {
			t.Fatalf("%d tokens and %d files", len(tokens), len(before))
		}
		if maps.EqualFunc(before, snapshot(), bytes.Equal) {
			return
		}
	}
	t.Error("the log or the data directory changed")
}

func TestApprovalsAndSpentTokensSurviveAKill(t *testing.T) {
	r := newRig(t)
	r.spawn()
	p := r.preview("Read it.")
	confirm := func(attempt string) (*writv1.ConfirmResponse, error) {
		return r.Confirm(r.caller, &writv1.ConfirmRequest{Preview: p, AttemptId: attempt})
	}
	must(r.Approve(r.approver, &writv1.ApproveRequest{Preview: p}))
	r.stop()

	r.spawn()
	kept := must(r.GetCheckpoint(r.auditor, &writv1.GetCheckpointRequest{})).GetCheckpoint()
	granted, err := confirm("first")
	if err != nil {
		t.Fatalf("the approval was lost: %v", err)
	}
	r.stop()

	r.spawn()
	wantStatus(t, errOf(confirm("second")), codes.FailedPrecondition, "ALREADY_USED")
	if again, err := confirm("first"); again.GetGrant().GetSignature() != granted.GetGrant().GetSignature() {
		t.Errorf("a retry got %v, %v", again, err)
	}

	var export bytes.Buffer
	w, stream := audit.NewWriter(&export), must(r.Export(r.auditor, &writv1.ExportRequest{}))
	page := must(stream.Recv())
	for ; page.GetCheckpoint() == ""; page = must(stream.Recv()) {
		for _, e := range page.GetEntries() {
			check(w.Entry(e.GetLeaf(), e.GetContent()))
		}
	}
	check(w.Finish(page.GetCheckpoint()))
	for _, event := range []string{audit.Approved, audit.Granted, audit.Refused} {
		if n := strings.Count(export.String(), `"event":"`+event+`"`); n != 1 {
			t.Errorf("the log has %d %s entries", n, event)
		}
	}
	if got, err := audit.Verify(&export, audit.Options{Keys: []ed25519.PublicKey{r.publicKey("operator")}, Checkpoint: []byte(kept)}); err != nil || got.Anchored < 1 {
		t.Errorf("got %+v, %v", got, err)
	}
}
