//go:build unix

package faults

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials/insecure"
)

// replica is a `writ serve` process, and the two ways to it.
type replica struct {
	args  []string
	cmd   *exec.Cmd
	stdin io.Writer
	log   logBuffer
	// lossy loses the reply of every call that succeeds.
	front, lossy    *relay
	conn, lossyConn *grpc.ClientConn
}

func newReplica(t *testing.T, replyLost func(), args ...string) *replica {
	r := &replica{args: args, front: newRelay(t, everyReply), lossy: newRelay(t, untilMessage(replyLost))}
	r.log.searches = map[string]search{}
	r.conn, r.lossyConn = dial(t, r.front), dial(t, r.lossy)
	t.Cleanup(func() {
		r.kill(t)
		if t.Failed() {
			log := r.log.String()
			t.Logf("the end of a replica's log:\n%s", log[max(0, len(log)-2000):])
		}
	})
	r.start(t)
	return r
}

func dial(t *testing.T, through *relay) *grpc.ClientConn {
	const soon = 20 * time.Millisecond
	conn, err := grpc.NewClient(through.addr(), grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy(),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: backoff.Config{BaseDelay: soon, Multiplier: 1, MaxDelay: soon}, MinConnectTimeout: patience}))
	must(t, err)
	t.Cleanup(func() { conn.Close() })
	return conn
}

func (r *replica) start(t *testing.T) {
	self, err := os.Executable()
	must(t, err)
	cmd := exec.Command(self, r.args...)
	cmd.Env, cmd.Stderr = []string{asCommand + "=1"}, &r.log
	r.stdin, err = cmd.StdinPipe()
	must(t, err)
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	r.cmd = cmd
	defer time.AfterFunc(patience, func() { _ = cmd.Process.Kill() }).Stop()
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if addr, ok := strings.CutPrefix(lines.Text(), "Writ is listening for gRPC on "); ok {
			r.front.aim(addr)
			r.lossy.aim(addr)
			return
		}
	}
	t.Fatal("a replica did not start")
}

// kill fails the test if the replica had ended by itself.
func (r *replica) kill(t *testing.T) {
	if r.cmd == nil {
		return
	}
	r.front.aim("")
	r.lossy.aim("")
	_ = r.cmd.Process.Kill()
	err := r.cmd.Wait()
	if r.cmd.ProcessState.Sys().(syscall.WaitStatus).Signal() != syscall.SIGKILL {
		t.Errorf("a replica ended by itself: %v", err)
	}
	r.cmd = nil
}

// limitFiles is the other end of obeyFileLimits.
func (r *replica) limitFiles(t *testing.T, size int64) {
	_, err := fmt.Fprintln(r.stdin, size)
	must(t, err)
}

type logBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
	// searches lets count go on from where it stopped, since a long run's log is large.
	searches map[string]search
}

type search struct{ through, found int }

func (l *logBuffer) count(text string) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	s := l.searches[text]
	lines := l.text.Bytes()[s.through:]
	lines = lines[:bytes.LastIndexByte(lines, '\n')+1]
	l.searches[text] = search{s.through + len(lines), s.found + bytes.Count(lines, []byte(text))}
	return l.searches[text].found
}

func (l *logBuffer) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *logBuffer) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}
