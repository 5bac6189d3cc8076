package server

import (
	"context"
	"time"

	"github.com/writ/writ/internal/service"
	"github.com/writ/writ/internal/service/telemetry"
)

// openTelemetry gives parts the tracer and the decision log, where they are configured. stop must be
// called even if it fails.
func (s *Server) openTelemetry(ctx context.Context, parts *service.Config) (stop func(), err error) {
	if parts.Tracer, err = telemetry.OpenTracer(ctx, parts.Log); err == nil && s.cfg.DecisionLogFile != "" {
		parts.Decisions, err = telemetry.OpenDecisionLog(s.cfg.DecisionLogFile, parts.Log)
	}
	return func() {
		if parts.Tracer != nil {
			parts.Tracer.Close()
		}
		if parts.Decisions != nil {
			if err := parts.Decisions.Close(); err != nil {
				parts.Log.Error("closing the decision log", "error", err)
			}
		}
	}, err
}

// countReloadFailures adds the series that show where the server is out of step with its files.
func (s *Server) countReloadFailures(m *telemetry.Metrics, parts service.Config) {
	m.Counter("writ_reload_failures_total", "Files or folders that could not be loaded.", []string{"source"}, func(emit telemetry.Emit) {
		emit(float64(parts.Mandates.Failures()), "mandates")
		emit(float64(parts.Principals.Failures()), "principals")
		if s.certificates != nil {
			emit(float64(s.certificates.failures.Load()), "tls")
		}
		if issuers := parts.Principals.Issuers(); issuers != nil {
			emit(float64(issuers.Failures()), "issuers")
		}
	})
	m.Gauge("writ_issuer_up", "1 if an issuer's keys were had at the latest try.", []string{"issuer"},
		func(emit telemetry.Emit) {
			for _, i := range parts.Principals.Issuers().All() {
				up := 0.0
				if i.Up() {
					up = 1
				}
				emit(up, i.Name)
			}
		})
	m.Gauge("writ_mandate_stale", "1 while a mandate's last valid version answers in place of its file.", []string{"mandate"},
		func(emit telemetry.Emit) {
			for id, entry := range parts.Mandates.Status().Mandates {
				stale := 0.0
				if entry.Kept != "" {
					stale = 1
				}
				emit(stale, id)
			}
		})
	if s.certificates != nil {
		m.Gauge("writ_tls_certificate_expires_in_seconds", "The time left to the certificate in use.", nil,
			func(emit telemetry.Emit) { emit(time.Until(s.certificateExpiry()).Seconds()) })
	}
}
