// Package grpcapi serves the RPCs over gRPC, with health and reflection. It finds a call's credentials,
// and reads none of its request until the door has admitted it.
package grpcapi

import (
	"context"
	"crypto/tls"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/encoding"
	protocodec "google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/reflection"
	"google.golang.org/grpc/tap"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/api"
	"github.com/writ/writ/internal/service"
	"github.com/writ/writ/internal/service/admit"
)

const (
	// Workers keep their grown stacks from call to call, and fixed windows save the pings that size them.
	streamWorkers   = 64
	connWindowBytes = 1 << 20
	// A stream's window is what a client can send before its call is admitted. Reading widens it.
	streamWindowBytes = 64 << 10
	// maxStreams leaves room on a connection for Checks beside all of a caller's waits.
	maxStreams     = 2048
	maxHeaderBytes = 16 << 10
	// minPingInterval leaves room below the ten seconds that are the least that grpc-go lets a client set.
	minPingInterval = 5 * time.Second
)

// Config says how to serve.
type Config struct {
	Service *service.Service
	// TLS is nil for plaintext.
	TLS            *tls.Config
	AllowAnonymous bool
	// A connection takes no new calls after MaxAge, and is closed after Grace more.
	MaxAge, Grace time.Duration
}

// New returns a server with everything registered, and the health that it reports.
func New(cfg Config) (*grpc.Server, *health.Server) {
	server := &registrar{cfg: &cfg, rpcs: api.RPCs(cfg.Service), conversations: map[string]bool{}}
	transport := insecure.NewCredentials()
	if cfg.TLS != nil {
		transport = credentials.NewTLS(cfg.TLS)
	}
	server.Server = grpc.NewServer(
		grpc.Creds(watching{transport}),
		grpc.ReadBufferSize(0), // a watched connection has its own
		grpc.InTapHandle(func(ctx context.Context, info *tap.Info) (context.Context, error) {
			a := connOf(ctx).open(ctx, server.conversations[info.FullMethodName])
			a.header = info.Header
			return a, nil
		}),
		grpc.MaxRecvMsgSize(admit.MaxMessageBytes),
		grpc.ForceServerCodecV2(codec{encoding.GetCodecV2(protocodec.Name)}),
		grpc.MaxConcurrentStreams(maxStreams),
		grpc.MaxHeaderListSize(maxHeaderBytes),
		grpc.ConnectionTimeout(10*time.Second),
		grpc.KeepaliveParams(keepalive.ServerParameters{MaxConnectionAge: cfg.MaxAge, MaxConnectionAgeGrace: cfg.Grace, Time: time.Minute}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: minPingInterval, PermitWithoutStream: true}),
		grpc.NumStreamWorkers(streamWorkers),
		grpc.StaticStreamWindowSize(streamWindowBytes),
		grpc.StaticConnWindowSize(connWindowBytes),
		grpc.WaitForHandlers(true),
	)
	server.RegisterService(&writv1.DecisionService_ServiceDesc, nil)
	server.RegisterService(&writv1.ApprovalService_ServiceDesc, nil)
	server.RegisterService(&writv1.AuditService_ServiceDesc, nil)
	status := health.NewServer()
	for name := range server.GetServiceInfo() {
		status.SetServingStatus(name, grpc_health_v1.HealthCheckResponse_SERVING)
	}
	grpc_health_v1.RegisterHealthServer(server, status)
	reflection.Register(server)
	return server.Server, status
}

// ReportStore sets the health of the services that are nothing without the store. The server as a
// whole and DecisionService stay serving, since Validate, Check and Preview go on.
func ReportStore(status *health.Server, up bool) {
	serving := grpc_health_v1.HealthCheckResponse_NOT_SERVING
	if up {
		serving = grpc_health_v1.HealthCheckResponse_SERVING
	}
	status.SetServingStatus(writv1.ApprovalService_ServiceDesc.ServiceName, serving)
	status.SetServingStatus(writv1.AuditService_ServiceDesc.ServiceName, serving)
}
