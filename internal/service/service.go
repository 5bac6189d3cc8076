// Package service is Writ's behaviour, below every transport, and the one place that authorises.
// It keeps five promises:
//
//  1. No sequence of calls with callers' keys alone ends in a grant.
//  2. One approval gives at most one grant, for exactly the action and effects that the approver saw.
//  3. Preview changes nothing.
//  4. No approval or grant is acknowledged before it and its audit entry are durable together.
//  5. No permit or grant under a budget is given before its charge is durable.
//
// Validate, Check and Preview wait for the store only for budgets. The rules of the two phases are in package
// approval: a method here authorises, reads, calls a rule, and writes what the rule gives.
package service

import (
	"log/slog"
	"sync"
	"time"

	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/identity/signin"
	"github.com/writ/writ/internal/service/admit"
	"github.com/writ/writ/internal/service/catalog"
	"github.com/writ/writ/internal/service/keyring"
	"github.com/writ/writ/internal/service/monitor"
	"github.com/writ/writ/internal/service/notary"
	"github.com/writ/writ/internal/service/notify"
	"github.com/writ/writ/internal/service/records"
	"github.com/writ/writ/internal/service/refusals"
	"github.com/writ/writ/internal/service/telemetry"
	"github.com/writ/writ/internal/service/upkeep"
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
	// Webhooks are told what becomes of requests.
	Webhooks notify.Destinations
	// Retention is how long the text beside an audit entry is kept.
	Retention time.Duration
	// RecordRefusals keeps each Check that does not permit.
	RecordRefusals bool
	// RateLimit is how many calls and checks a caller may make in a second, or 0 for any number.
	RateLimit int
	// Decisions and Tracer are nil unless they are configured.
	Decisions *telemetry.DecisionLog
	Tracer    *telemetry.Tracer
	// Concerns and CertificateExpiry give GetServerStatus what only the server knows. Either may be nil.
	Concerns          func() []string
	CertificateExpiry func() time.Time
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

	door    *admit.Door
	signIn  *signin.Desk
	records *records.Reader
	upkeep  *upkeep.Keeper
	metrics *telemetry.Metrics
	monitor *monitor.Monitor
	lookout *lookout
	refused *refusals.Recorder
	notary  notary.Notary
}

// New returns a Service. It starts nothing.
func New(cfg Config) *Service {
	s := &Service{cfg: cfg, inline: catalog.NewInline(), metrics: telemetry.NewMetrics()}
	s.lookout = &lookout{cfg: &s.cfg, every: lookEvery, sleepers: map[*sleeper]struct{}{}}
	s.records = records.NewReader(cfg.Mandates, cfg.Principals, cfg.Now, cfg.PublicURL)
	s.signIn = signin.New(signin.Config{
		Principals: cfg.Principals, Store: cfg.Store, Keys: ceremonyKeys{cfg.Keys}, Log: cfg.Log, Now: cfg.Now,
		PublicURL: cfg.PublicURL,
	})
	s.upkeep = upkeep.New(upkeep.Config{
		Keys: cfg.Keys, Store: cfg.Store, Records: s.records, Webhooks: cfg.Webhooks, Log: cfg.Log, Now: cfg.Now,
		Retention: cfg.Retention, Principals: cfg.Principals, Mandates: cfg.Mandates, Metrics: s.metrics,
	})
	s.monitor = monitor.New(monitor.Config{
		Metrics: s.metrics, Decisions: cfg.Decisions, Mandates: cfg.Mandates, Store: cfg.Store, Records: s.records,
		StoreUp: s.upkeep.StoreUp, Now: cfg.Now,
	})
	s.refused = refusals.New(refusals.Config{
		Store: cfg.Store, StoreUp: s.upkeep.StoreUp, Metrics: s.metrics, Log: cfg.Log,
	})
	s.door = admit.New(admit.Config{
		Principals: cfg.Principals, Log: cfg.Log, Now: cfg.Now, Metrics: s.metrics, Tracer: cfg.Tracer,
		RateLimit: cfg.RateLimit,
	})
	return s
}

// Door is where every call must be admitted.
func (s *Service) Door() *admit.Door { return s.door }

// SignIn has enrolment and sessions.
func (s *Service) SignIn() *signin.Desk { return s.signIn }

// Person returns an approver with every name by which they are known.
func (s *Service) Person(who *identity.Principal) approval.Approver { return s.records.Person(who) }

// Upkeep has the work that no call asks for. It must be started before the first call.
func (s *Service) Upkeep() *upkeep.Keeper { return s.upkeep }

// Monitor must be told of each reload of the mandates.
func (s *Service) Monitor() *monitor.Monitor { return s.monitor }

// Refusals must be run for as long as calls are, if they are recorded.
func (s *Service) Refusals() *refusals.Recorder { return s.refused }

// Metrics has the server's series.
func (s *Service) Metrics() *telemetry.Metrics { return s.metrics }

// StoreUp reports whether the store answered the latest probe. It never waits.
func (s *Service) StoreUp() bool { return s.upkeep.StoreUp() }
