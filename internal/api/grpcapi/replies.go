package grpcapi

import (
	"runtime"

	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/proto"
)

// heldReply is a large reply, which counts against its account until the client has read it. grpc
// keeps it after the handler returns, and then puts it back in its pool, which this is.
type heldReply struct {
	bytes   []byte
	release func()
}

// send passes a reply to grpc. A stream's replies are bounded by flow control and the limit on streams.
func (in *incoming) send(reply proto.Message) error {
	if in.streams {
		return fromStatus(in.SendMsg(reply))
	}
	release, err := in.call.HoldReply(proto.Size(reply))
	if err != nil {
		return err
	}
	if release == nil {
		return fromStatus(in.SendMsg(reply))
	}
	held := &heldReply{release: release}
	// When a connection breaks, grpc may leave its buffers to the collector.
	runtime.AddCleanup(held, func(release func()) { release() }, release)
	if held.bytes, err = (proto.MarshalOptions{UseCachedSize: true}).Marshal(reply); err != nil {
		release()
		return err
	}
	return fromStatus(in.SendMsg(held))
}

func (r *heldReply) Get(n int) *[]byte { return new(make([]byte, n)) }
func (r *heldReply) Put(*[]byte)       { r.release() }

// codec is grpc's own, and passes a heldReply and an undecoded request through.
type codec struct{ encoding.CodecV2 }

func (c codec) Marshal(v any) (mem.BufferSlice, error) {
	if held, ok := v.(*heldReply); ok {
		return mem.BufferSlice{mem.NewBuffer(&held.bytes, held)}, nil
	}
	return c.CodecV2.Marshal(v)
}

func (c codec) Unmarshal(data mem.BufferSlice, v any) error {
	if encoded, ok := v.(*undecoded); ok {
		*encoded = data.Materialize()
		return nil
	}
	return c.CodecV2.Unmarshal(data, v)
}
