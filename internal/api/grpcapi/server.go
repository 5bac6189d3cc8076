// Package grpcapi serves the service over gRPC, with health and reflection. It finds out who calls,
// and leaves what they may do to the service.
package grpcapi

import (
	"crypto/tls"
	"log/slog"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/encoding"
	protocodec "google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/reflection"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/service"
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
)

// Config says how to serve.
type Config struct {
	Service *service.Service
	Log     *slog.Logger
	// TLS is nil for plaintext.
	TLS            *tls.Config
	AllowAnonymous bool
	// A connection takes no new calls after MaxAge, and is closed after Grace more.
	MaxAge, Grace time.Duration
}

// New returns a server with everything registered, and the health that it reports.
func New(cfg Config) (*grpc.Server, *health.Server) {
	options := []grpc.ServerOption{
		// This bounds the requests of streams. Unary ones are read by receive.
		grpc.MaxRecvMsgSize(service.SmallMessageBytes),
		grpc.ForceServerCodecV2(codec{encoding.GetCodecV2(protocodec.Name)}),
		grpc.MaxConcurrentStreams(maxStreams),
		grpc.MaxHeaderListSize(maxHeaderBytes),
		grpc.ConnectionTimeout(10 * time.Second),
		grpc.KeepaliveParams(keepalive.ServerParameters{MaxConnectionAge: cfg.MaxAge, MaxConnectionAgeGrace: cfg.Grace, Time: time.Minute}),
		grpc.NumStreamWorkers(streamWorkers),
		grpc.StaticStreamWindowSize(streamWindowBytes),
		grpc.StaticConnWindowSize(connWindowBytes),
		grpc.WaitForHandlers(true),
	}
	if cfg.TLS != nil {
		options = append(options, grpc.Creds(credentials.NewTLS(cfg.TLS)))
	}
	server, status := registrar{grpc.NewServer(options...), &cfg}, health.NewServer()
	writv1.RegisterDecisionServiceServer(server, decisions{svc: cfg.Service})
	writv1.RegisterApprovalServiceServer(server, approvals{svc: cfg.Service})
	writv1.RegisterAuditServiceServer(server, audits{svc: cfg.Service})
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
