// Package server is Writ as a library: fill in a Config, call New, then Run. It has no globals, so
// several servers can share a process. For tests, see servertest.
package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/writ/writ/internal/service"
	"github.com/writ/writ/internal/service/notify"
	"github.com/writ/writ/internal/store/locate"
)

const (
	// maxConnections is for each listener. More wait in the kernel's queue.
	maxConnections = 4096
	// stopWithin is how long calls under way have to finish when the server stops.
	stopWithin = 10 * time.Second
)

// Server is a Writ server.
type Server struct {
	cfg Config
	// tls and certificates are nil for plaintext.
	tls          *tls.Config
	certificates *certificates
	webhooks     notify.Destinations
}

// New checks a configuration. It starts nothing and writes nothing.
func New(cfg Config) (*Server, error) {
	s := &Server{cfg: cfg.withDefaults()}
	if err := s.cfg.check(); err != nil {
		return nil, err
	}
	if cfg.TLSCertFile != "" {
		s.certificates = &certificates{cfg: &s.cfg}
		if _, err := s.certificates.load(); err != nil {
			return nil, err
		}
		s.tls = s.certificates.listenerConfig()
	}
	if cfg.WebhooksFile != "" {
		var err error
		if s.webhooks, err = notify.Load(cfg.WebhooksFile); err != nil {
			return nil, err
		}
	}
	issuers, err := s.openIssuers()
	if err != nil {
		return nil, err
	}
	issuers.Close()
	return s, nil
}

// Run serves until ctx ends, lets the calls under way finish, and then returns nil.
func (s *Server) Run(ctx context.Context) (err error) {
	group, ctx := errgroup.WithContext(ctx)
	cfg := s.cfg
	parts := service.Config{
		Log: cfg.Logger, Now: time.Now, MaxTTL: cfg.MaxTTL, Retention: cfg.Retention, PublicURL: cfg.PublicURL,
		Webhooks: s.webhooks, Stopping: ctx.Done(), RateLimit: cfg.RateLimit, RecordRefusals: cfg.RecordRefusals,
	}
	err = s.openFiles(ctx, &parts)
	if parts.Principals != nil {
		defer parts.Principals.Issuers().Close()
	}
	if err != nil {
		return err
	}
	grpcListener, err := net.Listen("tcp", s.cfg.GRPCAddr)
	if err != nil {
		return err
	}
	defer grpcListener.Close()
	addresses := Addresses{GRPC: grpcListener.Addr().String()}
	var httpListener net.Listener
	if s.cfg.HTTPAddr != "" {
		if httpListener, err = net.Listen("tcp", s.cfg.HTTPAddr); err != nil {
			return err
		}
		defer httpListener.Close()
		addresses.HTTP, parts.PublicURL = httpListener.Addr().String(), cmp.Or(parts.PublicURL, s.localURL(httpListener))
	}
	addresses.PublicURL = parts.PublicURL

	stopTelemetry, err := s.openTelemetry(ctx, &parts)
	defer stopTelemetry()
	if err != nil {
		return err
	}
	// The store and the keys come last, so that a start which is refused for any other reason makes neither.
	site, err := locate.Site(cfg.Store)
	if err != nil {
		return err
	}
	defer site.Close()
	s.warnIfUnwritable(ctx, site)
	if parts.Store, parts.Keys, err = s.openStore(ctx, site.Name()); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, parts.Store.Close()) }()
	svc := service.New(parts)
	s.countReloadFailures(svc.Metrics(), parts)
	watchKeys(svc)
	if err := svc.Upkeep().Start(ctx); err != nil {
		return fmt.Errorf("%s: %w", site.Name(), err)
	}
	svc.Upkeep().Attend(ctx, site)
	addresses.Store, addresses.LogID, _ = svc.Upkeep().Store() // the probe has logged any fault
	if cfg.RecordRefusals {
		defer svc.Refusals().Start(ctx)() // it stops after the last call, and before the store closes
	}
	group.Go(func() error { return s.serveGRPC(ctx, grpcListener, svc) })
	if httpListener != nil {
		group.Go(func() error { return s.serveHTTP(ctx, httpListener, svc, parts.PublicURL) })
	}
	warnOfWebhooks(parts)
	group.Go(func() error { svc.Upkeep().Run(ctx); return nil })
	s.followFiles(ctx, group, svc, parts)

	s.cfg.Logger.Info("listening", "grpc", addresses.GRPC, "http", addresses.HTTP,
		"store", addresses.Store, "log_id", addresses.LogID)
	if s.cfg.OnReady != nil {
		s.cfg.OnReady(addresses)
	}
	return group.Wait()
}

// everySecond returns a task that repeats something until ctx ends.
func everySecond(ctx context.Context, do func()) func() error {
	return func() error {
		for {
			select {
			case <-ctx.Done():
				return nil
			case <-time.After(time.Second):
				do()
			}
		}
	}
}
