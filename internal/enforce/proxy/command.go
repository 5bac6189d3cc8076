package proxy

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"github.com/writ/writ/internal/enforce/proxy/message"
)

type child struct {
	cmd    *exec.Cmd
	in     io.WriteCloser
	exited chan struct{}
}

// Command is an upstream that runs as a child, without the WRIT_ variables.
func Command(args []string, stderr io.Writer) Upstream {
	cmd := exec.Command(args[0], args[1:]...) //nolint:gosec // Running the operator's command is the job.
	cmd.Env, cmd.Stderr, cmd.WaitDelay = environment(), stderr, grace
	tie(cmd)
	return &child{cmd: cmd, exited: make(chan struct{})}
}

func environment() []string {
	return slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(strings.ToUpper(v), "WRIT_") })
}

func (c *child) asker() string { return "" }

func (c *child) start(s *session) (<-chan error, error) {
	// StdoutPipe would close at the child's exit, and lose its last words.
	out, childOut, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childOut.Close()
	c.cmd.Stdout = childOut
	if c.in, err = c.cmd.StdinPipe(); err == nil {
		err = c.cmd.Start()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot start the MCP server: %w", err), out.Close())
	}
	ended, drained := make(chan error, 2), make(chan struct{})
	go func() {
		err := relayLines(bufio.NewReaderSize(out, 64<<10), s.deliver)
		close(drained)
		if !errors.Is(err, io.EOF) || !within(grace, c.wait) {
			ended <- fmt.Errorf("cannot read from the MCP server: %w", err)
		}
	}()
	go func() {
		defer close(c.exited)
		defer out.Close()
		err := c.cmd.Wait()
		signal(c.cmd.Process, syscall.SIGKILL) // for what it has left behind
		within(grace, func() { <-drained })
		if err != nil {
			err = fmt.Errorf("the MCP server ended: %w", err)
		}
		ended <- err
	}()
	return ended, nil
}

func relayLines(r *bufio.Reader, deliver func([]byte)) error {
	for {
		line, err := message.Line(r, message.MaxReplyBytes)
		if err != nil {
			return err
		}
		deliver(terminated(line))
	}
}

func terminated(line []byte) []byte {
	if bytes.HasSuffix(line, []byte("\n")) {
		return line
	}
	return append(line, '\n')
}

func (c *child) send(_ context.Context, m *message.Message) {
	if _, err := c.in.Write(terminated(m.Raw)); err != nil {
		signal(c.cmd.Process, syscall.SIGTERM) // It can take no more, and its end stops the proxy.
	}
}

func (c *child) wait() { <-c.exited }

func (c *child) stop() {
	_ = c.in.Close()
	for _, next := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		if within(grace, c.wait) {
			return
		}
		signal(c.cmd.Process, next)
	}
	within(grace, c.wait)
}
