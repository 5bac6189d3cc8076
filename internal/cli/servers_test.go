//go:build unix

package cli_test

import (
	"bufio"
	"bytes"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/writ/writ/internal/store/locate"
)

// writIn is the command, with those variables alone.
func writIn(t *testing.T, env []string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "writ", args...)
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH")}, env...)
	return cmd
}

func serveIn(t *testing.T, env []string) *exec.Cmd {
	cmd := writIn(t, env, "serve", "--grpc-addr", "127.0.0.1:0", "--http-addr=")
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	if !bufio.NewScanner(out).Scan() {
		t.Fatal("the server did not start")
	}
	return cmd
}

func TestFreezeCountsServers(t *testing.T) {
	t.Parallel()
	testFreezeCountsServers(t, locate.Default(t.TempDir()))
}

func testFreezeCountsServers(t *testing.T, address string) {
	env := []string{"WRIT_DATA=" + t.TempDir(), "WRIT_STORE=" + address}
	// A loaded machine may be slow to notice a server's end, so the command has a few tries.
	says := func(want string, args ...string) {
		t.Helper()
		for end := time.Now().Add(30 * time.Second); ; time.Sleep(100 * time.Millisecond) {
			var said bytes.Buffer
			cmd := writIn(t, env, args...)
			cmd.Stderr = &said
			if err := cmd.Run(); err != nil || strings.Contains(said.String(), "@") {
				t.Fatalf("%v: %v\n%s", args, err, &said)
			} else if strings.Contains(said.String(), want) {
				return
			} else if time.Now().After(end) {
				t.Fatalf("%v does not say %q:\n%s", args, want, &said)
			}
		}
	}
	first, second := serveIn(t, env), serveIn(t, env)
	says("2 of 2 running servers have taken it up", "freeze", "--caller", "a")
	if err := second.Process.Signal(syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	says("warning: only 1 of 2 running servers have taken it up", "freeze", "--caller", "b")
	_ = second.Process.Kill()
	says("1 running server uses this store", "freeze", "--list")
	says(" of 1 running server has taken it up", "unfreeze", "--caller", "a")
	_ = first.Process.Kill()
	says("warning: no running server uses this store", "freeze", "--caller", "c")
}
