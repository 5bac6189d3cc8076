package server

import (
	"context"
	"net"
	"time"

	"golang.org/x/net/netutil"
	"golang.org/x/sync/errgroup"

	"github.com/writ/writ/internal/api/grpcapi"
	"github.com/writ/writ/internal/platform/loopback"
	"github.com/writ/writ/internal/service"
)

// serveGRPC serves until ctx ends and the calls under way have finished.
func (s *Server) serveGRPC(ctx context.Context, listener net.Listener, svc *service.Service) error {
	server, health := grpcapi.New(grpcapi.Config{
		Service: svc, TLS: s.tls,
		AllowAnonymous: s.cfg.AllowAnonymous || loopback.Is(listener.Addr().String()),
		// No wait outlasts its request, so this grace cuts none short.
		MaxAge: s.cfg.MaxConnectionAge, Grace: s.cfg.MaxTTL + time.Minute,
	})
	ctx, cancel := context.WithCancel(ctx)
	var probe errgroup.Group
	probe.Go(everySecond(ctx, func() {
		svc.Upkeep().ProbeStore(ctx)
		grpcapi.ReportStore(health, svc.StoreUp())
	}))
	defer func() { cancel(); _ = probe.Wait() }() // it cannot fail
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(netutil.LimitListener(listener, maxConnections)) }()
	select {
	case err := <-failed:
		server.Stop()
		return err
	case <-ctx.Done():
	}
	health.Shutdown()
	defer time.AfterFunc(stopWithin, server.Stop).Stop()
	server.GracefulStop()
	return nil
}
