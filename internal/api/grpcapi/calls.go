package grpcapi

import (
	"context"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/writ/writ/internal/api"
	"github.com/writ/writ/internal/failure"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/service"
	"github.com/writ/writ/internal/service/admit"
	"github.com/writ/writ/internal/wire"
)

// registrar puts the door in front of each method as it is registered. It registers all of them as
// streams, because grpc runs a stream's handler before it reads any message.
type registrar struct {
	*grpc.Server
	cfg  *Config
	rpcs map[string]api.RPC
	// conversations has the full names of the methods that take many requests.
	conversations map[string]bool
}

func (r *registrar) RegisterService(desc *grpc.ServiceDesc, impl any) {
	admitted := grpc.ServiceDesc{ServiceName: desc.ServiceName, Metadata: desc.Metadata}
	add := func(d grpc.StreamDesc, handle func(*incoming) error) {
		name := desc.ServiceName + "/" + d.StreamName
		if rpc, ours := r.rpcs[name]; ours {
			handle = func(in *incoming) error { return rpc.Serve(in.Context(), in.call.Who, in.receive, in.send) }
		}
		r.conversations["/"+name] = d.ClientStreams
		d.Handler = func(_ any, stream grpc.ServerStream) error { return r.admit(name, d.ServerStreams, stream, handle) }
		admitted.Streams = append(admitted.Streams, d)
	}
	for _, d := range desc.Methods {
		add(grpc.StreamDesc{StreamName: d.MethodName}, func(in *incoming) error {
			reply, err := d.Handler(impl, in.Context(), in.RecvMsg, nil)
			if err != nil {
				return fromStatus(err)
			}
			return in.send(reply.(proto.Message))
		})
	}
	for _, d := range desc.Streams {
		add(d, func(in *incoming) error { return fromStatus(d.Handler(impl, in)) })
	}
	r.Server.RegisterService(&admitted, nil)
}

func (r *registrar) admit(name string, streams bool, stream grpc.ServerStream, handle func(*incoming) error) error {
	ctx := stream.Context()
	in := &incoming{ServerStream: stream, arrival: arrivalOf(ctx), streams: streams, service: r.cfg.Service, release: func() {}}
	defer in.arrival.forget()
	header := in.arrival.header // HTTP/2 has its names in lower case.
	knock := admit.Knock{Method: name, AllowAnonymous: r.cfg.AllowAnonymous, Traceparent: header["traceparent"]}
	knock.Authorization, knock.UserToken, knock.TLS = header["authorization"], header[identity.UserTokenHeader], in.arrival.conn.tls
	return r.cfg.Service.Door().Admit(ctx, knock, func(call *admit.Call) error {
		in.call = call
		defer func() { in.release() }()
		return handle(in)
	})
}

// incoming is the stream of an admitted call. It reads a request only once there is room for it.
type incoming struct {
	grpc.ServerStream
	call    *admit.Call
	arrival *arrival
	service *service.Service
	// release gives back the room for the request's values.
	release func()
	// streams is set where there may be many replies.
	streams bool
}

func (in *incoming) RecvMsg(request any) error {
	if in.arrival.conversation {
		return in.ServerStream.RecvMsg(request)
	}
	return in.receive(request.(proto.Message))
}

// receive reads the one request of a call, which has arrived only when the client has said that
// nothing follows.
func (in *incoming) receive(request proto.Message) error {
	a := in.arrival
	var late <-chan time.Time
	select {
	case <-a.known:
	default:
		late = time.After(admit.ReceiveWithin)
		if err := in.await(a.known, late); err != nil {
			return err
		}
	}
	if a.fault != nil {
		return a.fault
	}
	if err := in.call.MakeRoom(a.size); err != nil {
		return err
	}
	if a.size <= admit.SmallMessageBytes { // All of it is here, so this cannot wait for the client.
		return fromStatus(in.ServerStream.RecvMsg(request))
	}
	if late == nil {
		late = time.After(admit.ReceiveWithin)
	}
	var err error
	var encoded undecoded
	read := make(chan struct{})
	go func() { // It ends with the call, if not before.
		defer close(read)
		err = in.ServerStream.RecvMsg(&encoded)
	}()
	if err := in.await(read, late); err != nil {
		return err
	}
	if err != nil {
		return fromStatus(err)
	}
	return in.decode(encoded, request)
}

// undecoded is a request as it came, which the codec passes through.
type undecoded []byte

func (in *incoming) decode(encoded []byte, request proto.Message) (err error) {
	in.release, err = in.service.HoldValues(in.call.Who, func() int {
		return wire.Values(encoded, request.ProtoReflect().Descriptor())
	})
	if err != nil {
		return err
	}
	if err := proto.Unmarshal(encoded, request); err != nil {
		return failure.New(codes.Internal, "grpc: failed to unmarshal the received message: %v", err)
	}
	return nil
}

func (in *incoming) await(done <-chan struct{}, late <-chan time.Time) error {
	select {
	case <-done:
		return nil
	case <-late:
		return failure.New(codes.DeadlineExceeded, "the request took more than %v to arrive", admit.ReceiveWithin)
	case <-in.Context().Done():
		return context.Cause(in.Context())
	}
}

// fromStatus passes on what grpc has to say to a client, which is no fault of the server's.
func fromStatus(err error) error {
	if s, ok := status.FromError(err); ok && err != nil {
		return failure.New(s.Code(), "%s", s.Message())
	}
	return err
}
