package grpcapi

import (
	"context"
	"encoding/binary"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"

	"github.com/writ/writ/internal/failure"
	"github.com/writ/writ/internal/service/admit"
)

// prefixBytes come before each gRPC message: one says whether it is compressed, and four give its size.
const prefixBytes = 5

var (
	errCompressed = failure.New(codes.Unimplemented, "compressed requests are not accepted")
	errSecond     = failure.New(codes.Internal, "this call has one request, and more were sent")
	errNotSmall   = failure.New(codes.ResourceExhausted, "a message of this stream is larger than %d bytes", admit.SmallMessageBytes)
)

// arrival follows the messages that a client sends on one stream.
type arrival struct {
	context.Context
	cancel context.CancelCauseFunc
	conn   *watchedConn
	stream uint32
	header metadata.MD
	// conversation is set where a call takes many requests. Each of those must be small.
	conversation bool

	// known is closed once the request is all here, is announced as large, or has a fault. Neither
	// size nor fault changes after that.
	known chan struct{}
	size  int64
	fault error

	// The rest belongs to the connection's reader.
	isKnown  bool
	messages int
	prefix   [prefixBytes]byte
	// have is how much of the next prefix has come, and left how much of the current message has not.
	have int
	left int64
}

type arrivalKey struct{}

func (a *arrival) Value(key any) any {
	if key == (arrivalKey{}) {
		return a
	}
	return a.Context.Value(key)
}

func arrivalOf(ctx context.Context) *arrival { return ctx.Value(arrivalKey{}).(*arrival) }

// take follows the payload of a DATA frame, which may end anywhere in a message or its prefix.
func (a *arrival) take(data []byte) {
	for len(data) > 0 {
		if a.left > 0 {
			n := min(a.left, int64(len(data)))
			a.left, data = a.left-n, data[n:]
			continue
		}
		n := copy(a.prefix[a.have:], data)
		if a.have, data = a.have+n, data[n:]; a.have == prefixBytes {
			a.have, a.left = 0, int64(binary.BigEndian.Uint32(a.prefix[1:]))
			a.announce(a.prefix[0] != 0, a.left)
		}
	}
}

func (a *arrival) announce(compressed bool, size int64) {
	a.messages++
	switch large := size > admit.SmallMessageBytes; {
	case compressed:
		a.refuse(errCompressed)
	case a.conversation:
		if large {
			a.refuse(errNotSmall)
		}
	case a.messages > 1:
		a.refuse(errSecond)
	default:
		if a.size = size; large {
			a.settle()
		}
	}
}

// refuse cancels a call whose handler may be reading already, since grpc would read on.
func (a *arrival) refuse(fault error) {
	if a.isKnown || a.conversation {
		a.cancel(fault)
		return
	}
	a.fault = fault
	a.settle()
}

func (a *arrival) settle() {
	if !a.isKnown {
		a.isKnown = true
		close(a.known)
	}
}

// forget is called when the call has ended.
func (a *arrival) forget() {
	a.conn.mu.Lock()
	defer a.conn.mu.Unlock()
	delete(a.conn.arriving, a.stream)
}
