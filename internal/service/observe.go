package service

import (
	"context"
	"maps"
	"math"
	"slices"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/service/admit"
	"github.com/writ/writ/internal/service/telemetry"
	"github.com/writ/writ/internal/store"
)

// maxCountedRequests bounds what a scrape reads from the store.
const maxCountedRequests = 20_000

var outcomeWords = [...]string{
	writv1.Outcome_OUTCOME_PERMIT: "permit", writv1.Outcome_OUTCOME_DENY: "deny",
	writv1.Outcome_OUTCOME_ESCALATE: "escalate", writv1.Outcome_OUTCOME_ERROR: "error",
}

// observe notes a Check's decision. p is nil when the mandate is not loaded.
func (s *Service) observe(who *identity.Principal, inline bool, p *policy.Policy, d *writv1.Decision) {
	o := telemetry.Outcome{Outcome: outcomeWords[d.GetOutcome()]}
	// An inline mandate's names are the caller's own text.
	if !inline && p != nil {
		o.Mandate, o.Clause = d.GetMandateRef(), d.GetClause()
	}
	s.metrics.Count(o)
	if s.cfg.Decisions == nil {
		return
	}
	line := telemetry.Decision{
		Time: s.cfg.Now().UTC(), Outcome: o.Outcome, Code: d.GetCode(), MandateID: o.Mandate, Clause: o.Clause, ActionDigest: d.GetActionDigest(),
	}
	if who != nil {
		line.Caller = who.Name
	}
	if p != nil {
		line.MandateDigest = p.Digest()
	}
	s.cfg.Decisions.Add(line)
}

// Metrics has the server's series.
func (s *Service) Metrics() *telemetry.Metrics { return s.metrics }

// Door is where every call must be admitted.
func (s *Service) Door() *admit.Door { return s.door }

// ReloadMandates takes in what has changed on disk, and drops the series of the mandates and clauses
// that have gone. Only one may run at a time.
func (s *Service) ReloadMandates() {
	// A Check under the old version may count after the change, so the round after it forgets too.
	changed, changedBefore := s.cfg.Mandates.Reload(), s.mandatesChanged
	if s.mandatesChanged = changed; !changed && !changedBefore {
		return
	}
	loaded := map[[2]string]bool{{}: true}
	for id, p := range s.cfg.Mandates.All() {
		loaded[[2]string{id}] = true
		if m := p.Mandate(); m != nil {
			for i := range m.Clauses {
				loaded[[2]string{id, m.Clauses[i].ID}] = true
			}
		}
	}
	s.metrics.Forget(func(o telemetry.Outcome) bool { return !loaded[[2]string{o.Mandate, o.Clause}] })
}

func (s *Service) addMetrics() {
	m, byMandate := s.metrics, []string{"mandate"}
	m.Gauge("writ_store_up", "Whether the store answered the latest probe.", nil, func(emit telemetry.Emit) { emit(oneIf(s.StoreUp())) })
	m.Gauge("writ_pending_requests", "Requests that await an answer, in the whole store.", byMandate, s.countPending)
	m.Gauge("writ_mandate_valid", "Whether a loaded mandate is valid.", byMandate, func(emit telemetry.Emit) {
		for id, p := range s.cfg.Mandates.All() {
			emit(oneIf(p.Valid()), id)
		}
	})
	m.Gauge("writ_mandate_expires_in_seconds", "The time until a mandate expires, negative once it has.", byMandate, func(emit telemetry.Emit) {
		for id, p := range s.cfg.Mandates.All() {
			if p.Valid() && p.Mandate().NotValidAfter != nil {
				emit(float64(p.Mandate().NotValidAfter.Unix()-s.cfg.Now().Unix()), id)
			}
		}
	})
	if log := s.cfg.Decisions; log != nil {
		m.Counter("writ_decision_log_dropped_total", "Decisions that the log dropped.", nil, func(emit telemetry.Emit) { emit(float64(log.Dropped())) })
	}
}

// countPending gives no series while the store is down, since zero would be a claim.
func (s *Service) countPending(emit telemetry.Emit) {
	if !s.StoreUp() {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), probeWithin)
	defer cancel()
	now, ids := s.cfg.Now(), slices.Collect(maps.Keys(s.cfg.Mandates.All()))
	view := s.cfg.Store.View(ctx)
	live, err := view.Requests(store.Filter{Mandates: ids, LiveAt: now, Before: math.MaxInt64, Limit: maxCountedRequests})
	if err != nil {
		return
	}
	pending := map[string]float64{}
	for _, r := range live {
		waits, err := s.inState(view, r, writv1.State_STATE_PENDING, now)
		if err != nil {
			return
		}
		pending[r.MandateID] += oneIf(waits)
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
