package grpcapi

import (
	"context"
	"slices"

	"google.golang.org/grpc"

	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/service"
)

// registrar wraps each method as it is registered. grpc itself would run interceptors too late, after
// the request has been read.
type registrar struct {
	*grpc.Server
	cfg *Config
}

func (r registrar) RegisterService(desc *grpc.ServiceDesc, impl any) {
	wrapped := *desc
	wrapped.Methods, wrapped.Streams = slices.Clone(desc.Methods), slices.Clone(desc.Streams)
	for i, d := range desc.Methods {
		m := newMethod(r.cfg, desc.ServiceName, d.MethodName)
		wrapped.Methods[i].Handler = func(impl any, ctx context.Context, _ func(any) error, _ grpc.UnaryServerInterceptor) (reply any, err error) {
			err = m.run(ctx, func(c *incoming) (err error) {
				if reply, err = d.Handler(impl, c, c.receive, nil); err == nil && m.reads {
					reply, err = c.holdReply(reply)
				}
				return err
			})
			return reply, err
		}
	}
	for i, d := range desc.Streams {
		m := newMethod(r.cfg, desc.ServiceName, d.StreamName)
		wrapped.Streams[i].Handler = func(impl any, stream grpc.ServerStream) error {
			return m.run(stream.Context(), func(c *incoming) error { return d.Handler(impl, streamOf{stream, c}) })
		}
	}
	r.Server.RegisterService(&wrapped, impl)
}

// incoming is a call and its context.
type incoming struct {
	context.Context
	handle  func(*incoming) error
	who     *identity.Principal
	account *service.Account
	// bytes is how much of service.Bytes the request holds.
	bytes  int
	header [5]byte
}

type incomingKey struct{}

func (c *incoming) Value(key any) any {
	if key == (incomingKey{}) {
		return c
	}
	return c.Context.Value(key)
}

// principal is nil for a call with no key.
func principal(ctx context.Context) *identity.Principal {
	return ctx.Value(incomingKey{}).(*incoming).who
}

type streamOf struct {
	grpc.ServerStream
	call *incoming
}

func (s streamOf) Context() context.Context { return s.call }

func (c *incoming) leave() {
	c.account.Release(service.Calls, 1)
	if c.bytes > 0 {
		c.account.Release(service.Bytes, c.bytes)
	}
}
