// Package monitor tells the operator what the service is doing: it counts and logs decisions, and keeps
// the series about mandates, pending requests and the store. No caller's own text becomes a label.
package monitor

import (
	"context"
	"maps"
	"math"
	"slices"
	"time"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/service/catalog"
	"github.com/writ/writ/internal/service/records"
	"github.com/writ/writ/internal/service/telemetry"
	"github.com/writ/writ/internal/service/upkeep"
	"github.com/writ/writ/internal/store"
)

// A scrape reads at most maxCountedRequests from the store, countStep at a time.
const maxCountedRequests, countStep = 20_000, 500

var outcomeWords = [...]string{
	writv1.Outcome_OUTCOME_PERMIT: "permit", writv1.Outcome_OUTCOME_DENY: "deny",
	writv1.Outcome_OUTCOME_ESCALATE: "escalate", writv1.Outcome_OUTCOME_ERROR: "error",
}

// Config is what a Monitor is made of.
type Config struct {
	Metrics *telemetry.Metrics
	// Decisions is nil unless a decision log is configured.
	Decisions *telemetry.DecisionLog
	Mandates  *catalog.Catalog
	Store     *store.Store
	Records   *records.Reader
	StoreUp   func() bool
	Now       func() time.Time
}

// Monitor is safe for concurrent use, except where a method says otherwise.
type Monitor struct {
	cfg Config
	// mandatesChanged belongs to MandatesReloaded.
	mandatesChanged bool
	refusals        refusals
}

// New returns a Monitor, and adds its series to cfg.Metrics.
func New(cfg Config) *Monitor {
	m := &Monitor{cfg: cfg}
	m.addMetrics()
	return m
}

// Decided notes a Check's decision. p is nil when the mandate is not loaded.
func (m *Monitor) Decided(who *identity.Principal, inline bool, p *policy.Policy, d *writv1.Decision) {
	o := telemetry.Outcome{Outcome: outcomeWords[d.GetOutcome()]}
	// An inline mandate's names are the caller's own text.
	if !inline && p != nil {
		o.Mandate, o.Clause = d.GetMandateRef(), d.GetClause()
	}
	m.cfg.Metrics.Count(o)
	if m.cfg.Decisions == nil {
		return
	}
	line := telemetry.Decision{
		Time: m.cfg.Now().UTC(), Outcome: o.Outcome, Code: d.GetCode(), MandateID: o.Mandate, Clause: o.Clause,
		ActionDigest: d.GetActionDigest(),
	}
	if who != nil {
		line.Caller = who.Name
	}
	if p != nil {
		line.MandateDigest = p.Digest()
	}
	m.cfg.Decisions.Add(line)
}

// MandatesReloaded follows each reload, and drops the series of the mandates, clauses and budgets that
// have gone. Only one may run at a time.
func (m *Monitor) MandatesReloaded(changed bool) {
	// A Check under the old version may count after the change, so the round after it forgets too.
	changedBefore := m.mandatesChanged
	if m.mandatesChanged = changed; !changed && !changedBefore {
		return
	}
	m.forgetBudgets()
	loaded := map[[2]string]bool{{}: true}
	for id, p := range m.cfg.Mandates.All() {
		loaded[[2]string{id}] = true
		if doc := p.Mandate(); doc != nil {
			for i := range doc.Clauses {
				loaded[[2]string{id, doc.Clauses[i].ID}] = true
			}
		}
	}
	m.cfg.Metrics.Forget(func(o telemetry.Outcome) bool { return !loaded[[2]string{o.Mandate, o.Clause}] })
}

func (m *Monitor) addMetrics() {
	series, byMandate := m.cfg.Metrics, []string{"mandate"}
	series.Gauge("writ_store_up", "Whether the store answered the latest probe.", nil, func(emit telemetry.Emit) {
		emit(oneIf(m.cfg.StoreUp()))
	})
	series.Gauge("writ_pending_requests", "Requests that await an answer, in the whole store.", byMandate,
		m.countPending)
	series.Gauge("writ_mandate_valid", "Whether a loaded mandate is valid.", byMandate, func(emit telemetry.Emit) {
		for id, p := range m.cfg.Mandates.All() {
			emit(oneIf(p.Valid()), id)
		}
	})
	series.Gauge("writ_mandate_expires_in_seconds", "The time until a mandate expires, negative once it has.",
		byMandate, func(emit telemetry.Emit) {
			for id, p := range m.cfg.Mandates.All() {
				if p.Valid() && p.Mandate().NotValidAfter != nil {
					emit(float64(p.Mandate().NotValidAfter.Unix()-m.cfg.Now().Unix()), id)
				}
			}
		})
	series.Counter("writ_budget_refusals_total", "Checks and Confirms that a budget denied or escalated.",
		[]string{"mandate", "budget"}, m.countRefusals)
	if log := m.cfg.Decisions; log != nil {
		series.Counter("writ_decision_log_dropped_total", "Decisions that the log dropped.", nil, func(emit telemetry.Emit) {
			emit(float64(log.Dropped()))
		})
	}
}

// countPending gives no series while the store is down, since zero would be a claim.
func (m *Monitor) countPending(emit telemetry.Emit) {
	if !m.cfg.StoreUp() {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), upkeep.ReadWithin)
	defer cancel()
	now, ids := m.cfg.Now(), slices.Collect(maps.Keys(m.cfg.Mandates.All()))
	filter := store.Filter{Mandates: ids, LiveAt: now, Before: math.MaxInt64, Limit: countStep}
	pending, counted := map[string]float64{}, 0
	for r, err := range m.cfg.Records.Scan(m.cfg.Store.View(ctx), filter) {
		if err != nil {
			return
		}
		waits, err := r.InState(writv1.State_STATE_PENDING, now)
		if err != nil {
			return
		}
		pending[r.MandateID] += oneIf(waits)
		if counted++; counted == maxCountedRequests {
			break
		}
	}
	for _, id := range ids {
		emit(pending[id], id)
	}
}

func oneIf(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
