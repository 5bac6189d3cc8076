//go:build unix

// Package faults runs three replicas under load while it breaks them, their store and their
// connections, and checks what the clients were told. docs/faults.md has the method.
package faults

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/writ/writ/internal/cli"
)

var (
	minFlows = flag.Int("flows", 240, "how many flows to run, at least")
	seed     = flag.Uint64("seed", 1, "the seed of the flows and the faults")
)

// asCommand is the variable that makes this test binary the writ command. A replica is thus built
// with the test's own flags, such as -race and -overlay.
const asCommand = "FAULTS_AS_WRIT"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		go obeyFileLimits()
		os.Exit(cli.Main(context.Background(), os.Args[1:], strings.NewReader(""), os.Stdout, os.Stderr))
	}
	os.Exit(m.Run())
}

// obeyFileLimits reads sizes from standard input, past which the kernel is to refuse writes to any
// file; a negative one lifts the limit. It ends the replica when the test is gone.
func obeyFileLimits() {
	var roomy syscall.Rlimit
	err := syscall.Getrlimit(syscall.RLIMIT_FSIZE, &roomy)
	for err == nil {
		var size int64
		if _, err = fmt.Scanln(&size); err == nil {
			limit := roomy
			if size >= 0 {
				limit.Cur = uint64(size)
			}
			err = syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit)
		}
	}
	fmt.Fprintln(os.Stderr, "file limits:", err)
	os.Exit(1)
}

// writ runs a command that must succeed, and returns what it printed.
func writ(t *testing.T, args ...string) string {
	t.Helper()
	var stdout, stderr bytes.Buffer
	if code := cli.Main(t.Context(), args, strings.NewReader(""), &stdout, &stderr); code != 0 {
		t.Fatalf("writ %s %s exited %d: %s%s", args[0], args[1], code, &stdout, &stderr)
	}
	return strings.TrimSpace(stdout.String())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
