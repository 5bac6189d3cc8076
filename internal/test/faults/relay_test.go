//go:build unix

package faults

import (
	"bufio"
	"encoding/binary"
	"io"
	"net"
	"sync"
	"testing"
)

// relay passes TCP connections on to a target, and can cut them.
type relay struct {
	listener net.Listener
	replies  replyCopier

	mu     sync.Mutex
	target string // empty while the target is down, when its port may be anyone's
	silent bool
	open   map[net.Conn]bool
}

// A replyCopier passes on what the target sends. The connection is cut when it returns.
type replyCopier func(client io.Writer, target *bufio.Reader)

func everyReply(client io.Writer, target *bufio.Reader) { _, _ = io.Copy(client, target) }

// untilMessage passes HTTP/2 frames until the first DATA frame. A unary gRPC call has one only when
// it succeeded, so refusals arrive and successes are lost.
func untilMessage(lost func()) replyCopier {
	return func(client io.Writer, target *bufio.Reader) {
		const headerBytes, dataFrame = 9, 0
		for {
			header, err := target.Peek(headerBytes)
			if err != nil {
				return
			}
			if header[3] == dataFrame {
				lost()
				return
			}
			if _, err := io.CopyN(client, target, headerBytes+int64(binary.BigEndian.Uint32(header)>>8)); err != nil {
				return
			}
		}
	}
}

func newRelay(t *testing.T, replies replyCopier) *relay {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	r := &relay{listener: listener, replies: replies, open: map[net.Conn]bool{}}
	t.Cleanup(func() {
		listener.Close()
		r.cut()
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go r.serve(client)
		}
	}()
	return r
}

func (r *relay) addr() string { return r.listener.Addr().String() }

func (r *relay) aim(target string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.target, r.silent = target, false
}

// silence lasts until the next aim. A connection that has no target, or loses it, stays open and hears nothing.
func (r *relay) silence() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.target, r.silent = "", true
}

func (r *relay) hangUp(client net.Conn) {
	r.mu.Lock()
	silent := r.silent
	r.mu.Unlock()
	if silent {
		_, _ = io.Copy(io.Discard, client)
	}
	client.Close()
}

func (r *relay) serve(client net.Conn) {
	defer r.hangUp(client)
	target := r.connect(client)
	if target == nil {
		return
	}
	defer target.Close()
	go func() {
		_, _ = io.Copy(target, client)
		target.Close()
	}()
	r.replies(client, bufio.NewReader(target))
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.open, client)
}

func (r *relay) connect(client net.Conn) net.Conn {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.target == "" {
		return nil
	}
	target, err := net.Dial("tcp", r.target)
	if err != nil {
		return nil
	}
	r.open[client] = true
	return target
}

// cut closes the open connections, and reports whether there were any.
func (r *relay) cut() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	for conn := range r.open {
		conn.Close()
	}
	return len(r.open) > 0
}
