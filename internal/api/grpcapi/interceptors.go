package grpcapi

import (
	"context"
	"crypto/tls"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	authn "github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/auth"
	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/logging"
	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/recovery"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"

	"github.com/writ/writ/internal/service/telemetry"
)

// method is what is settled about a method before any call.
type method struct {
	*Config
	name   string
	series *telemetry.Method
	// chain takes an *incoming in place of a request, of which nothing has been read.
	chain grpc.UnaryHandler
	// reads is set where a call changes nothing, so that its reply can still be refused.
	reads bool
}

func newMethod(cfg *Config, serviceName, name string) *method {
	m := &method{Config: cfg, name: serviceName + "/" + name}
	m.series = cfg.Service.Metrics().Method(m.name)
	needsKey := strings.HasPrefix(serviceName, "writ.") && name != "GetKeys"
	// Check is too frequent to log, and Preview must leave no trace.
	quiet := slices.Contains([]string{"Check", "CheckBatch", "Validate", "Preview"}, name)
	m.reads = quiet || name == "GetRequest" || name == "ListRequests"

	info := &grpc.UnaryServerInfo{FullMethod: "/" + m.name}
	m.chain = func(_ context.Context, c any) (any, error) { return nil, c.(*incoming).handle(c.(*incoming)) }
	within := func(outer grpc.UnaryServerInterceptor) {
		inner := m.chain
		m.chain = func(ctx context.Context, c any) (any, error) { return outer(ctx, c, info, inner) }
	}
	// From the innermost. A call is logged once admitted, so a flood of refusals is not a flood of lines.
	if needsKey && !quiet {
		within(logging.UnaryServerInterceptor(logging.LoggerFunc(m.log), logging.WithLogOnEvents(logging.FinishCall)))
	}
	if needsKey && name != "Preview" && cfg.Service.Tracer() != nil {
		within(m.trace)
	}
	within(admit)
	if needsKey {
		within(authn.UnaryServerInterceptor(m.authenticate))
	}
	within(recovery.UnaryServerInterceptor(recovery.WithRecoveryHandler(m.recovered)))
	return m
}

// run authenticates and admits a call before any of its request is read, and counts it after.
func (m *method) run(ctx context.Context, handle func(*incoming) error) error {
	c, began := &incoming{Context: ctx, handle: handle, account: m.Service.OpenAccount()}, time.Now()
	_, err := m.chain(c, c)
	m.series.Done(status.Code(err), time.Since(began))
	return err
}

// recovered drops the panic's value, which may hold a request's content.
func (m *method) recovered(any) error {
	m.Log.Error("a call panicked", "stack", string(debug.Stack()))
	return status.Error(codes.Internal, "an internal fault, which the server's log describes")
}

func (m *method) authenticate(ctx context.Context) (_ context.Context, err error) {
	c := ctx.(*incoming)
	if c.who, err = m.Service.Identify(metadata.ValueFromIncomingContext(ctx, "authorization"), m.tlsState(ctx), m.AllowAnonymous); err != nil {
		return nil, err
	}
	c.account = m.Service.Account(c.who)
	return c, nil
}

func (m *method) tlsState(ctx context.Context) (state tls.ConnectionState) {
	if m.TLS != nil {
		if p, ok := peer.FromContext(ctx); ok {
			info, _ := p.AuthInfo.(credentials.TLSInfo)
			return info.State
		}
	}
	return state
}

func admit(ctx context.Context, call any, _ *grpc.UnaryServerInfo, next grpc.UnaryHandler) (any, error) {
	c := call.(*incoming)
	if err := c.account.Enter(); err != nil {
		return nil, err
	}
	defer c.leave()
	return next(ctx, c)
}

func (m *method) trace(ctx context.Context, call any, _ *grpc.UnaryServerInfo, next grpc.UnaryHandler) (any, error) {
	began := time.Now()
	_, err := next(ctx, call)
	m.Service.Tracer().Span(strings.Join(metadata.ValueFromIncomingContext(ctx, "traceparent"), ","), m.name, principalName(ctx), status.Code(err), began)
	return nil, err
}

// log keeps a few fields. The error's text is not one, since it may hold an approver's comment.
func (m *method) log(ctx context.Context, _ logging.Level, _ string, fields ...any) {
	var kept []any
	for all := logging.Fields(fields).Iterator(); all.Next(); {
		switch name, value := all.At(); name {
		case "grpc.method", "grpc.code", "grpc.time_ms":
			kept = append(kept, strings.TrimPrefix(name, "grpc."), value)
		}
	}
	m.Log.InfoContext(ctx, "call", append(kept, "principal", principalName(ctx))...)
}

func principalName(ctx context.Context) string {
	if who := principal(ctx); who != nil {
		return who.Name
	}
	return ""
}
