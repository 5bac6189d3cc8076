package demo

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"github.com/writ/writ/client"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/policy/starter"
	"github.com/writ/writ/server"
)

// stage is everything that the demo runs on, all of it in one temporary directory.
type stage struct {
	users                     users
	caller, approver, auditor *client.Client
	cleanups                  []func() error
}

func (s *stage) open(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "writ-demo-")
	if err != nil {
		return err
	}
	s.cleanups = append(s.cleanups, func() error { return os.RemoveAll(dir) })

	if s.users.db, err = sql.Open("sqlite3", filepath.Join(dir, "users.db")); err != nil {
		return err
	}
	s.cleanups = append(s.cleanups, s.users.db.Close)
	if _, err := s.users.db.ExecContext(ctx, schema); err != nil {
		return err
	}
	return s.openWrit(ctx, filepath.Join(dir, "data"), filepath.Join(dir, "mandates"))
}

func (s *stage) openWrit(ctx context.Context, data, mandates string) error {
	if err := os.Mkdir(mandates, 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(mandates, "support.yaml"), starter.Mandate(starter.Support), 0o600); err != nil {
		return err
	}
	support := []string{starter.Support}
	cast := []struct {
		principal identity.Principal
		client    **client.Client
		key       string
	}{
		{principal: identity.Principal{Name: "support-tool", Role: identity.Caller, Mandates: support}, client: &s.caller},
		{principal: identity.Principal{Name: "you", Role: identity.Approver, Mandates: support}, client: &s.approver},
		{principal: identity.Principal{Name: "auditor", Role: identity.Auditor}, client: &s.auditor},
	}
	for i := range cast {
		var err error
		if cast[i].key, err = identity.Add(data, cast[i].principal); err != nil {
			return err
		}
	}
	addr, err := s.serve(ctx, data, mandates)
	if err != nil {
		return err
	}
	for _, member := range cast {
		c, err := client.Dial(client.Config{Addr: addr, Key: member.key})
		if err != nil {
			return err
		}
		*member.client, s.cleanups = c, append(s.cleanups, c.Close)
	}
	return nil
}

func (s *stage) serve(ctx context.Context, data, mandates string) (addr string, err error) {
	ready, stopped := make(chan server.Addresses, 1), make(chan error, 1)
	srv, err := server.New(server.Config{
		DataDir: data, MandatesDir: mandates, GRPCAddr: "127.0.0.1:0",
		Logger: slog.New(slog.DiscardHandler), OnReady: func(a server.Addresses) { ready <- a },
	})
	if err != nil {
		return "", err
	}
	// The server stops in close, after its clients, even when the demo is interrupted.
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	go func() { stopped <- srv.Run(ctx) }()
	select {
	case a := <-ready:
		s.cleanups = append(s.cleanups, func() error { stop(); return <-stopped })
		return a.GRPC, nil
	case err := <-stopped:
		stop()
		return "", errors.Join(errors.New("the server did not start"), err)
	}
}

func (s *stage) close() error {
	var errs []error
	for _, cleanup := range slices.Backward(s.cleanups) {
		errs = append(errs, cleanup())
	}
	return errors.Join(errs...)
}
