package grpcapi

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/binary"
	"maps"
	"net"
	"sync"

	"golang.org/x/net/http2"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/peer"
)

const (
	frameHeaderBytes = 9
	// maxFrameBytes is the most that HTTP/2 lets a client put in a frame unless the server allows more.
	maxFrameBytes = 16 << 10
)

// watchedConn tells each call how large its request is, before the request is in memory.
//
// grpc has no hook between a message's size and its body: once a handler asks for a message, the client
// may send all of it. Until then, flow control holds back all but the first 64 KiB, and the size is in
// the first five bytes. So the connection looks at the HTTP/2 frames on their way to grpc, and changes
// none. For a 15 MiB request on stream 7:
//
//	HEADERS, stream 7    grpc opens the call, and open ties it to stream 7
//	DATA, stream 7       begins 00 00f00000, so the call learns its size, and asks the door for room
//	DATA, stream 7 ...   the rest, which the client may send only if the handler then reads
//
// A Read never goes past the end of a frame, so the call that grpc opens is that of the latest HEADERS.
type watchedConn struct {
	net.Conn
	// tls is nil for plaintext.
	tls    *tls.ConnectionState
	frames *bufio.Reader
	// left is how much of the current frame grpc has yet to read.
	left int

	mu sync.Mutex
	// opening is the header of the latest HEADERS frame.
	opening  http2.FrameHeader
	arriving map[uint32]*arrival
}

func watch(conn net.Conn) *watchedConn {
	return &watchedConn{
		Conn: conn, frames: bufio.NewReaderSize(conn, frameHeaderBytes+maxFrameBytes),
		left: len(http2.ClientPreface), arriving: map[uint32]*arrival{},
	}
}

func (c *watchedConn) Read(p []byte) (int, error) {
	if c.left == 0 {
		if err := c.look(); err != nil {
			return 0, err
		}
	}
	n, err := c.frames.Read(p[:min(len(p), c.left)])
	c.left -= n
	return n, err
}

// look takes note of the next frame. A malformed one is left for grpc to refuse.
func (c *watchedConn) look() error {
	frame, err := c.frames.Peek(frameHeaderBytes)
	if err != nil {
		return err
	}
	h := http2.FrameHeader{
		Length: binary.BigEndian.Uint32(frame) >> 8, Type: http2.FrameType(frame[3]), Flags: http2.Flags(frame[4]),
		StreamID: binary.BigEndian.Uint32(frame[5:]) &^ (1 << 31),
	}
	size := frameHeaderBytes + int(h.Length)
	switch h.Type {
	case http2.FrameHeaders:
		c.mu.Lock()
		c.opening = h
		c.mu.Unlock()
	case http2.FrameData:
		if frame, err = c.frames.Peek(size); err != nil { // which it is for a frame past the limit
			return err
		}
		c.data(h, frame[frameHeaderBytes:])
	}
	c.left = size
	return nil
}

func (c *watchedConn) data(h http2.FrameHeader, payload []byte) {
	if h.Flags.Has(http2.FlagDataPadded) {
		if len(payload) == 0 || int(payload[0]) >= len(payload) {
			return
		}
		payload = payload[1 : len(payload)-int(payload[0])]
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if a := c.arriving[h.StreamID]; a != nil {
		if a.take(payload); h.Flags.Has(http2.FlagDataEndStream) {
			a.settle()
		}
	}
}

// open returns the context of the call that grpc is opening.
func (c *watchedConn) open(ctx context.Context, conversation bool) *arrival {
	c.mu.Lock()
	defer c.mu.Unlock()
	a := &arrival{conn: c, stream: c.opening.StreamID, conversation: conversation, known: make(chan struct{})}
	a.Context, a.cancel = context.WithCancelCause(ctx)
	if c.opening.Flags.Has(http2.FlagHeadersEndStream) {
		a.settle()
	}
	// A call that grpc refuses by itself has no handler to forget it.
	if len(c.arriving) >= 2*maxStreams {
		maps.DeleteFunc(c.arriving, func(_ uint32, a *arrival) bool { return a.Err() != nil })
	}
	c.arriving[a.stream] = a
	return a
}

// watching is transport credentials that watch each connection, above its TLS.
type watching struct {
	credentials.TransportCredentials
}

// watchedInfo is how a call finds its connection.
type watchedInfo struct {
	credentials.AuthInfo
	conn *watchedConn
}

func (w watching) ServerHandshake(raw net.Conn) (net.Conn, credentials.AuthInfo, error) {
	conn, info, err := w.TransportCredentials.ServerHandshake(raw)
	if err != nil {
		return nil, nil, err
	}
	watched := watch(conn)
	if secure, ok := info.(credentials.TLSInfo); ok {
		watched.tls = &secure.State
	}
	return watched, watchedInfo{info, watched}, nil
}

func (w watching) Clone() credentials.TransportCredentials {
	return watching{w.TransportCredentials.Clone()}
}

func connOf(ctx context.Context) *watchedConn {
	p, _ := peer.FromContext(ctx)
	return p.AuthInfo.(watchedInfo).conn
}
