package grpcapi

import (
	"encoding/binary"
	"errors"
	"io"
	"runtime"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/encoding"
	protocodec "google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/writ/writ/internal/service"
)

// receiveWithin is how long a large request may take to arrive.
const receiveWithin = time.Minute

// frames is what grpc's own parser uses of a stream. No hook of grpc's sees a message's length before
// the message is in memory, so unary requests are read here. Until then, flow control holds them back.
type frames interface {
	ReadMessageHeader(header []byte) error
	Read(n int) (mem.BufferSlice, error)
}

// receive reads a unary call's request, if there is room for it.
func (c *incoming) receive(request any) error {
	stream, ok := grpc.ServerTransportStreamFromContext(c.Context).(frames)
	if !ok {
		return status.Error(codes.Internal, "this server was built with a version of grpc-go that it cannot read from")
	}
	if err := stream.ReadMessageHeader(c.header[:]); err != nil {
		return unread(err)
	}
	var data mem.BufferSlice
	var err error
	switch size := binary.BigEndian.Uint32(c.header[1:]); {
	case c.header[0] != 0:
		return status.Error(codes.Unimplemented, "compressed requests are not accepted")
	case size > service.MaxMessageBytes:
		return status.Errorf(codes.ResourceExhausted, "the message is larger than max (%d vs. %d)", size, service.MaxMessageBytes)
	case size > service.SmallMessageBytes:
		data, err = c.readLarge(stream, int(size))
	default:
		data, err = stream.Read(int(size))
	}
	if err != nil {
		return unread(err)
	}
	defer data.Free()
	if err := stream.ReadMessageHeader(c.header[:]); err == nil {
		return status.Error(codes.Internal, "a unary call has one request, and this has more")
	} else if !errors.Is(err, io.EOF) {
		return unread(err)
	}
	if err := encoding.GetCodecV2(protocodec.Name).Unmarshal(data, request); err != nil {
		return status.Errorf(codes.Internal, "the request cannot be unmarshalled: %v", err)
	}
	return nil
}

func (c *incoming) readLarge(stream frames, size int) (mem.BufferSlice, error) {
	if err := c.account.Hold(service.Bytes, size); err != nil {
		return nil, err
	}
	c.bytes = size
	var data mem.BufferSlice
	done := make(chan error, 1)
	go func() { // it ends with the call, if not before
		var err error
		data, err = stream.Read(size)
		done <- err
	}()
	select {
	case err := <-done:
		return data, err
	case <-time.After(receiveWithin):
		return nil, status.Errorf(codes.DeadlineExceeded, "the request took more than %v to arrive", receiveWithin)
	}
}

func unread(err error) error {
	if _, known := status.FromError(err); known {
		return err
	}
	return status.Errorf(codes.Internal, "the request cannot be read: %v", err)
}

// heldReply is a large reply, which counts against its account until the client has read it. grpc
// keeps it after the handler returns, and then puts it back in its pool, which this is.
type heldReply struct {
	bytes   []byte
	release func()
}

func (c *incoming) holdReply(reply any) (any, error) {
	message := reply.(proto.Message)
	size := proto.Size(message)
	if size <= service.SmallMessageBytes {
		return reply, nil
	}
	bytes, err := proto.Marshal(message)
	if err != nil {
		return nil, status.Errorf(codes.Internal, "the reply cannot be marshalled: %v", err)
	}
	account := c.account
	if err := account.Hold(service.Bytes, size); err != nil {
		return nil, err
	}
	held := &heldReply{bytes, sync.OnceFunc(func() { account.Release(service.Bytes, size) })}
	// When a connection breaks, grpc may leave its buffers to the collector.
	runtime.AddCleanup(held, func(release func()) { release() }, held.release)
	return held, nil
}

func (r *heldReply) Get(n int) *[]byte { return new(make([]byte, n)) }
func (r *heldReply) Put(*[]byte)       { r.release() }

// codec is grpc's own, and passes a heldReply through.
type codec struct{ encoding.CodecV2 }

func (c codec) Marshal(v any) (mem.BufferSlice, error) {
	if held, ok := v.(*heldReply); ok {
		return mem.BufferSlice{mem.NewBuffer(&held.bytes, held)}, nil
	}
	return c.CodecV2.Marshal(v)
}
