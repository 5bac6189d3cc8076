package service

import (
	"context"
	"maps"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/store"
)

const codeFrozen = "frozen"

// frozenSet is what was frozen when the store was last read, for the calls that never touch it.
type frozenSet map[store.Target]bool

func frozenReason(scope string) string { return "The operator has frozen this " + scope + "." }

func (s *Service) readFreezes(ctx context.Context) error {
	freezes, err := s.cfg.Store.View(ctx).Freezes()
	if err != nil {
		return err
	}
	set := frozenSet{}
	for _, f := range freezes {
		set[f.Target] = true
	}
	if before := s.upkeep.frozen.Swap(&set); before == nil && len(set) > 0 || before != nil && !maps.Equal(*before, set) {
		s.cfg.Log.Warn("freezes changed", "frozen", freezes)
	}
	return nil
}

// applyFreezes turns a decision into a denial if its caller or loaded mandate is frozen. An error stays
// one, since there may be no action or mandate for a receipt to name.
func (s *Service) applyFreezes(d *writv1.Decision, who *identity.Principal, mandateID string) {
	set := s.upkeep.frozen.Load()
	if set == nil || len(*set) == 0 || who == nil || d.GetOutcome() == writv1.Outcome_OUTCOME_ERROR {
		return
	}
	for _, t := range [...]store.Target{{Scope: store.ScopeCaller, Name: who.Name}, {Scope: store.ScopeMandate, Name: mandateID}} {
		if (*set)[t] {
			d.Outcome, d.Code, d.Reason = writv1.Outcome_OUTCOME_DENY, codeFrozen, frozenReason(t.Scope)
			d.Clause, d.ClauseNote = "", ""
			return
		}
	}
}
