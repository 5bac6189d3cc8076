package server

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/service"
	"github.com/writ/writ/internal/service/catalog"
)

// openFiles loads the mandates and the principals.
func (s *Server) openFiles(_ context.Context, parts *service.Config) (err error) {
	parts.Principals = identity.NewRegistry(s.cfg.DataDir, s.cfg.Logger)
	parts.Mandates, err = catalog.Open(s.cfg.MandatesDir, s.cfg.Logger)
	return err
}

// followFiles takes in the operator's changes until ctx ends.
func (s *Server) followFiles(ctx context.Context, group *errgroup.Group, svc *service.Service, parts service.Config) {
	// Apart, so that compiling a large mandate never delays the removal of a principal.
	group.Go(everySecond(ctx, func() { svc.Monitor().MandatesReloaded(parts.Mandates.Reload()) }))
	group.Go(everySecond(ctx, parts.Principals.Reload))
	if s.certificates != nil {
		group.Go(everySecond(ctx, s.certificates.reload))
	}
}
