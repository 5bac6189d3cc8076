package cli_test

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"os/exec"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

// examples FLAG... runs writ serve --examples in the script's folder, and sets $WRIT_ADDR.
func examples(ts *testscript.TestScript, _ bool, args []string) {
	ctx, stop := context.WithCancel(context.Background())
	cmd := exec.CommandContext(ctx, "writ", append([]string{"serve", "--examples", "--grpc-addr=127.0.0.1:0", "--http-addr="}, args...)...)
	cmd.Dir = ts.MkAbs(".")
	out, err := cmd.StdoutPipe()
	ts.Defer(func() { stop(); _ = cmd.Wait() })
	ts.Check(cmp.Or(err, cmd.Start()))
	said, err := bufio.NewReader(out).ReadString('\n')
	ts.Check(err)
	go func() { _, _ = io.Copy(io.Discard, out) }()
	ts.Setenv("WRIT_ADDR", strings.TrimSpace(said[strings.LastIndex(said, " "):]))
}
