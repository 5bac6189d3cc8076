package client_test

import (
	"context"
	"net"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/writ/writ/client"
	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/policy/starter"
	"github.com/writ/writ/server/servertest"
)

func start(t *testing.T) *servertest.Server {
	t.Helper()
	return servertest.Start(t, string(starter.Mandate(starter.Sandbox)), string(starter.Mandate(starter.Support)))
}

func dial(t *testing.T, cfg client.Config) *client.Client {
	t.Helper()
	c, err := client.Dial(cfg)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Close() })
	return c
}

// relay stands between a client and a real server. It may change a request on its way in,
// and change or lose a reply on its way out.
type relay struct {
	writv1.UnimplementedDecisionServiceServer
	upstream writv1.DecisionServiceClient
	request  func(proto.Message)
	reply    func(context.Context, proto.Message) error
}

func (r *relay) listen(t *testing.T, s *servertest.Server) (addr string) {
	t.Helper()
	r.upstream = writv1.NewDecisionServiceClient(s.Conn(s.CallerKey))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	srv := grpc.NewServer()
	writv1.RegisterDecisionServiceServer(srv, r)
	go func() { _ = srv.Serve(listener) }()
	t.Cleanup(srv.Stop)
	return listener.Addr().String()
}

func forward[Q, R proto.Message](ctx context.Context, r *relay, req Q, call func(context.Context, Q, ...grpc.CallOption) (R, error)) (R, error) {
	if r.request != nil {
		r.request(req)
	}
	reply, err := call(ctx, req)
	if err == nil && r.reply != nil {
		err = r.reply(ctx, reply)
	}
	return reply, err
}

func (r *relay) Check(ctx context.Context, req *writv1.CheckRequest) (*writv1.CheckResponse, error) {
	return forward(ctx, r, req, r.upstream.Check)
}

func (r *relay) Preview(ctx context.Context, req *writv1.PreviewRequest) (*writv1.PreviewResponse, error) {
	return forward(ctx, r, req, r.upstream.Preview)
}

func (r *relay) Confirm(ctx context.Context, req *writv1.ConfirmRequest) (*writv1.ConfirmResponse, error) {
	return forward(ctx, r, req, r.upstream.Confirm)
}

func (r *relay) Report(ctx context.Context, req *writv1.ReportRequest) (*writv1.ReportResponse, error) {
	return forward(ctx, r, req, r.upstream.Report)
}

func (r *relay) GetKeys(ctx context.Context, req *writv1.GetKeysRequest) (*writv1.GetKeysResponse, error) {
	return forward(ctx, r, req, r.upstream.GetKeys)
}

func (r *relay) RequestApproval(
	ctx context.Context, req *writv1.RequestApprovalRequest,
) (*writv1.RequestApprovalResponse, error) {
	return forward(ctx, r, req, r.upstream.RequestApproval)
}
