package server

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/net/netutil"

	"github.com/writ/writ/internal/api/console"
	"github.com/writ/writ/internal/api/httpapi"
	"github.com/writ/writ/internal/api/mcpapi"
	"github.com/writ/writ/internal/api/pages"
	"github.com/writ/writ/internal/api/tryit"
	"github.com/writ/writ/internal/platform/loopback"
	"github.com/writ/writ/internal/platform/origin"
	"github.com/writ/writ/internal/service"
	"github.com/writ/writ/internal/service/admit"
)

// localURL is the public URL of a loopback listener, and empty for any other. It names localhost,
// since a passkey cannot belong to an IP address.
func (s *Server) localURL(listener net.Listener) string {
	addr := listener.Addr().String()
	if !loopback.Is(addr) {
		return ""
	}
	_, port, _ := net.SplitHostPort(addr)
	if s.tls != nil {
		return "https://localhost:" + port
	}
	return "http://localhost:" + port
}

type connectedKey struct{}

// retireOld makes a reply the last of a connection that has reached its age.
func (s *Server) retireOld(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if time.Since(r.Context().Value(connectedKey{}).(time.Time)) > s.cfg.MaxConnectionAge {
			w.Header().Set("Connection", "close")
		}
		next.ServeHTTP(w, r)
	}
}

// serveHTTP serves until ctx ends and the requests under way have finished.
func (s *Server) serveHTTP(ctx context.Context, listener net.Listener, svc *service.Service, publicURL string) error {
	onLoopback := loopback.Is(listener.Addr().String())
	public, err := url.Parse(publicURL)
	if err != nil {
		return err
	}
	site := http.NewServeMux()
	pages.Register(site)
	tryit.Register(site)
	console.Register(site, svc, public)
	site.Handle("GET /{$}", http.RedirectHandler("/try", http.StatusFound))
	api := httpapi.API{Service: svc, AllowAnonymous: s.cfg.AllowAnonymous || onLoopback, OnLoopback: onLoopback}
	routes := api.Routes(site)
	mcpapi.Register(routes, api)
	server := &http.Server{
		Handler: s.retireOld(origin.Guard(routes, public, onLoopback)), TLSConfig: s.tls.Clone(),
		ConnContext: func(ctx context.Context, _ net.Conn) context.Context {
			return context.WithValue(ctx, connectedKey{}, time.Now())
		},
		WriteTimeout:      2 * time.Minute, // a wait or a stream sets its own
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: admit.ReceiveWithin, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(s.cfg.Logger.Handler(), slog.LevelWarn),
	}
	listener = netutil.LimitListener(listener, maxConnections)
	failed := make(chan error, 1)
	go func() {
		if s.tls != nil {
			failed <- server.ServeTLS(listener, "", "")
		} else {
			failed <- server.Serve(listener)
		}
	}()
	select {
	case err := <-failed:
		return errors.Join(err, server.Close())
	case <-ctx.Done():
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopWithin)
	defer cancel()
	if server.Shutdown(ctx) != nil {
		return server.Close()
	}
	return nil
}
