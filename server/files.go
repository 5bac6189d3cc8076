package server

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/identity/issuer"
	"github.com/writ/writ/internal/service"
	"github.com/writ/writ/internal/service/catalog"
)

// openFiles loads the mandates and the principals.
func (s *Server) openFiles(ctx context.Context, parts *service.Config) (err error) {
	issuers, err := s.openIssuers()
	if err != nil {
		return err
	}
	parts.Mandates, err = catalog.Follow(ctx, catalog.Config{
		Dir: s.cfg.MandatesDir, Log: s.cfg.Logger, KeepLastValid: s.cfg.KeepLastValid,
	})
	// After the mandates, which can take long enough for a principal to be removed meanwhile.
	parts.Principals = identity.NewRegistryWith(issuers, s.cfg.DataDir, s.cfg.Logger)
	parts.Concerns, parts.CertificateExpiry = func() []string { return s.concerns(*parts) }, s.certificateExpiry
	return err
}

// openIssuers returns nil if there is no issuers file.
func (s *Server) openIssuers() (*issuer.Set, error) {
	if s.cfg.IssuersFile == "" {
		return nil, nil
	}
	return issuer.Open(s.cfg.IssuersFile, s.cfg.Logger, time.Now)
}

// followFiles takes in the operator's changes until ctx ends.
func (s *Server) followFiles(ctx context.Context, group *errgroup.Group, svc *service.Service, parts service.Config) {
	stopMandates, stopPrincipals := parts.Mandates.NoticeRenames(), parts.Principals.NoticeRenames()
	// Apart, so that a slow folder delays no other.
	group.Go(func() error {
		defer stopMandates()
		defer parts.Mandates.Close()
		return everySecond(ctx, func() {
			svc.Monitor().MandatesReloaded(parts.Mandates.Poll())
			svc.Upkeep().NoteRules()
		})()
	})
	group.Go(func() error {
		defer stopPrincipals()
		return everySecond(ctx, parts.Principals.Poll)()
	})
	if s.certificates != nil {
		group.Go(everySecond(ctx, s.certificates.reload))
	}
	var warned map[string]bool
	warnOnce := func() {
		present := map[string]bool{}
		for _, concern := range s.warnings(parts) {
			if present[concern] = true; !warned[concern] {
				s.cfg.Logger.Warn(concern)
			}
		}
		warned = present
	}
	warnOnce()
	group.Go(everySecond(ctx, warnOnce))
}

// concerns is what an operator should look at now among the settings, the principals and the certificate.
func (s *Server) concerns(parts service.Config) []string {
	concerns := append(s.warnings(parts), parts.Principals.Issuers().Concerns()...)
	if err := parts.Principals.Fault(); err != nil {
		concerns = append(concerns, "the principals cannot be read: "+err.Error())
	}
	if s.certificates != nil {
		if fault := s.certificates.fault.Load(); fault != nil {
			concerns = append(concerns, "the TLS files are unusable, so the previous ones stay in use: "+*fault)
		}
	}
	return concerns
}

// warnings are the concerns that no reload logs as an error. Each keeps its words for as long as it lasts.
func (s *Server) warnings(parts service.Config) (warnings []string) {
	warn := func(format string, args ...any) { warnings = append(warnings, fmt.Sprintf(format, args...)) }
	mandates := parts.Mandates.Status()
	switch {
	case s.cfg.MandatesDir == "":
		warn("no --mandates folder was given, so only inline mandates can be checked, and nothing can be approved")
	case len(mandates.Mandates) == 0 && len(mandates.Pending) == 0 && mandates.Fault == nil:
		warn("the --mandates folder %q holds no .json, .yaml or .yml mandate; folders within it are not read", s.cfg.MandatesDir)
	}
	for _, p := range parts.Principals.All() {
		for _, id := range p.Mandates {
			if _, known := mandates.Mandates[id]; !known {
				warn("the principal %q holds the mandate %q, which is not loaded", p.Name, id)
			}
		}
	}
	warnings = append(warnings, parts.Principals.Unbound()...)
	if s.cfg.Retention < s.cfg.MaxTTL {
		warn("--retention (%v) is below --max-ttl (%v), so a preview can be due for erasure while its request is open",
			s.cfg.Retention, s.cfg.MaxTTL)
	}
	if s.certificates != nil {
		if concern := s.certificates.concern(time.Now()); concern != "" {
			warn("%s", concern)
		}
	}
	return warnings
}

// certificateExpiry is when the certificate in use expires. It is zero without TLS.
func (s *Server) certificateExpiry() time.Time {
	if s.certificates == nil {
		return time.Time{}
	}
	return s.certificates.leaf().NotAfter
}
