// Package servertest runs a real Writ server inside a test, on loopback and with a real store.
package servertest

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/platform/folder"
	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/server"
)

// Server is a running server.
type Server struct {
	// Addr is its gRPC host and port.
	Addr string
	// URL is the base of its HTTP routes.
	URL string
	// The keys of the principals "caller", "approver" and "auditor".
	CallerKey, ApproverKey, AuditorKey string
	// Changes to these folders are taken in while it runs, within five seconds.
	DataDir, MandatesDir string

	t testing.TB
}

// Start runs a server until the test ends. Each mandate is JSON or YAML and must be valid. The caller
// and the approver hold them all.
func Start(t testing.TB, mandates ...string) *Server {
	t.Helper()
	s := &Server{DataDir: t.TempDir(), MandatesDir: t.TempDir(), t: t}
	var ids []string
	for i, text := range mandates {
		p := policy.Compile([]byte(text))
		if report := p.Report(time.Now()); !report.Valid {
			t.Fatalf("servertest: mandate %d is invalid: %s", i, report.Problems[0].Message)
		}
		ids = append(ids, p.ID())
		file := filepath.Join(s.MandatesDir, fmt.Sprintf("%d.yaml", i))
		s.must(folder.Create(file, []byte(text)))
		// A server would wait two seconds for more of a file that was written a moment ago.
		s.must(os.Chtimes(file, time.Time{}, time.Now().Add(-time.Minute)))
	}
	s.CallerKey, s.ApproverKey, s.AuditorKey = s.add(identity.Caller, ids), s.add(identity.Approver, ids), s.add(identity.Auditor, nil)

	ready := make(chan server.Addresses, 1)
	srv, err := server.New(server.Config{
		DataDir: s.DataDir, MandatesDir: s.MandatesDir, GRPCAddr: "127.0.0.1:0", HTTPAddr: "127.0.0.1:0",
		Logger:  slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn})),
		OnReady: func(a server.Addresses) { ready <- a },
	})
	s.must(err)
	// Not t.Context: later clean-ups may still need the server.
	ctx, stop := context.WithCancel(context.WithoutCancel(t.Context()))
	done := make(chan error, 1)
	go func() { done <- srv.Run(ctx) }()
	select {
	case addresses := <-ready:
		s.Addr, s.URL = addresses.GRPC, addresses.PublicURL
	case err := <-done:
		s.must(err)
	}
	t.Cleanup(func() {
		stop()
		s.must(<-done)
	})
	return s
}

// Conn returns a connection that sends key, or no key if it is empty. It is closed when the test ends.
func (s *Server) Conn(key string) *grpc.ClientConn {
	s.t.Helper()
	options := []grpc.DialOption{grpc.WithTransportCredentials(insecure.NewCredentials())}
	if key != "" {
		options = append(options, grpc.WithPerRPCCredentials(bearer(key)))
	}
	conn, err := grpc.NewClient(s.Addr, options...)
	s.must(err)
	s.t.Cleanup(func() { conn.Close() })
	return conn
}

func (s *Server) add(role identity.Role, mandates []string) string {
	s.t.Helper()
	key, err := identity.Add(s.DataDir, identity.Principal{Name: string(role), Role: role, Mandates: mandates})
	s.must(err)
	return key
}

func (s *Server) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatalf("servertest: %v", err)
	}
}

type bearer string

func (key bearer) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return map[string]string{"authorization": "Bearer " + string(key)}, nil
}

func (bearer) RequireTransportSecurity() bool { return false }
