package server_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"testing"

	"connectrpc.com/connect"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

// overEach runs a test over gRPC, and over HTTP in both of Connect's encodings. The rig is not started.
func overEach(t *testing.T, test func(*testing.T, *rig), ids ...string) {
	for name, codec := range map[string]*connectCodec{"grpc": nil, "connect-json": &connectJSON, "connect-proto": &connectProto} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, ids...)
			r.codec = codec
			test(t, r)
		})
	}
}

// connectCodec lets connect-go's client carry messages whose types are known only as the test runs.
type connectCodec struct {
	name      string
	marshal   func(proto.Message) ([]byte, error)
	unmarshal func([]byte, proto.Message) error
}

var (
	connectJSON  = connectCodec{"json", protojson.Marshal, protojson.Unmarshal}
	connectProto = connectCodec{"proto", proto.Marshal, proto.Unmarshal}
)

func (c *connectCodec) Name() string                  { return c.name }
func (c *connectCodec) Marshal(v any) ([]byte, error) { return *v.(*[]byte), nil }
func (c *connectCodec) Unmarshal(b []byte, v any) error {
	*v.(*[]byte) = append([]byte{}, b...)
	return nil
}

// connectConn puts a real Connect client behind the generated gRPC stubs.
type connectConn struct {
	*connectCodec
	http *http.Client
	url  string
}

func (c connectConn) begin(ctx context.Context, method string, request any) (*connect.Client[[]byte, []byte], *connect.Request[[]byte]) {
	req := connect.NewRequest(new(must(c.marshal(request.(proto.Message)))))
	md, _ := metadata.FromOutgoingContext(ctx)
	for name, values := range md {
		req.Header()[http.CanonicalHeaderKey(name)] = values
	}
	return connect.NewClient[[]byte, []byte](c.http, c.url+method, connect.WithCodec(c.connectCodec)), req
}

func (c connectConn) Invoke(ctx context.Context, method string, request, reply any, _ ...grpc.CallOption) error {
	client, req := c.begin(ctx, method, request)
	resp, err := client.CallUnary(ctx, req)
	if err != nil {
		return asStatus(err)
	}
	return c.unmarshal(*resp.Msg, reply.(proto.Message))
}

func (c connectConn) NewStream(ctx context.Context, _ *grpc.StreamDesc, method string, _ ...grpc.CallOption) (grpc.ClientStream, error) {
	return &connectStream{conn: c, ctx: ctx, method: method}, nil
}

type connectStream struct {
	grpc.ClientStream
	conn    connectConn
	ctx     context.Context
	method  string
	replies *connect.ServerStreamForClient[[]byte]
}

func (s *connectStream) CloseSend() error { return nil }

func (s *connectStream) SendMsg(request any) (err error) {
	client, req := s.conn.begin(s.ctx, s.method, request)
	s.replies, err = client.CallServerStream(s.ctx, req)
	return err
}

func (s *connectStream) RecvMsg(reply any) error {
	switch {
	case s.replies.Receive():
		return s.conn.unmarshal(*s.replies.Msg(), reply.(proto.Message))
	case s.replies.Err() != nil:
		return asStatus(s.replies.Err())
	}
	return io.EOF
}

func asStatus(err error) error {
	failed, _ := errors.AsType[*connect.Error](err)
	s := status.New(codes.Code(failed.Code()), failed.Message())
	for _, detail := range failed.Details() {
		s = must(s.WithDetails(must(detail.Value()).(*errdetails.ErrorInfo)))
	}
	return s.Err()
}
