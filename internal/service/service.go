// Package service is Writ's behaviour, below every transport, and the one place that authorises.
// It keeps four promises:
//
//  1. No sequence of calls with callers' keys alone ends in a grant.
//  2. One approval gives at most one grant, for exactly the action and effects that the approver saw.
//  3. Preview changes nothing.
//  4. No approval or grant is acknowledged before it and its audit entry are durable together.
//
// Validate, Check and Preview never touch the store.
package service

import (
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/service/admit"
	"github.com/writ/writ/internal/service/catalog"
	"github.com/writ/writ/internal/service/keyring"
	"github.com/writ/writ/internal/service/notify"
	"github.com/writ/writ/internal/service/telemetry"
	"github.com/writ/writ/internal/store"
)

// Config is what a Service is made of.
type Config struct {
	Mandates   *catalog.Catalog
	Principals *identity.Registry
	Keys       *keyring.Ring
	Store      *store.Store
	Log        *slog.Logger
	Now        func() time.Time
	// MaxTTL is the longest that a token lasts.
	MaxTTL time.Duration
	// PublicURL is where people reach the approval pages, with no final slash. Without it there are no links.
	PublicURL string
	// Webhooks are told of each request that is opened and waits for an answer.
	Webhooks notify.Destinations
	// Retention is how long the text beside an audit entry is kept.
	Retention time.Duration
	// RateLimit is how many calls and checks a caller may make in a second, or 0 for any number.
	RateLimit int
	// Decisions and Tracer are nil unless they are configured.
	Decisions *telemetry.DecisionLog
	Tracer    *telemetry.Tracer
	// Stopping is closed when the server begins to stop, which ends waits and watches.
	Stopping <-chan struct{}
}

// Service is safe for concurrent use. Each method takes the principal that the door found, which
// is nil for a call with no key, and fails with a *failure.Error unless the fault is internal.
type Service struct {
	cfg    Config
	inline *catalog.Inline
	// refusals holds a *rate.Limiter for each caller's name.
	refusals sync.Map
	upkeep   upkeep
	// terms holds what a changed mandate demands of the requests that were opened before the change.
	terms *lru.Cache[termsKey, approval.Terms]

	door      *admit.Door
	metrics   *telemetry.Metrics
	storeDown atomic.Bool
	// mandatesChanged belongs to ReloadMandates.
	mandatesChanged bool
}

// New returns a Service. It starts nothing.
func New(cfg Config) *Service {
	s := &Service{cfg: cfg, inline: catalog.NewInline(), metrics: telemetry.NewMetrics()}
	s.terms, _ = lru.New[termsKey, approval.Terms](maxCountedRequests) // it fails only for a size below 1
	s.addMetrics()
	s.door = admit.New(admit.Config{
		Principals: cfg.Principals, Log: cfg.Log, Now: cfg.Now, Metrics: s.metrics, Tracer: cfg.Tracer, RateLimit: cfg.RateLimit,
	})
	return s
}
