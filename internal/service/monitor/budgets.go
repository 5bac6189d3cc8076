package monitor

import (
	"maps"
	"sync"

	"github.com/writ/writ/internal/budget"
	"github.com/writ/writ/internal/service/telemetry"
)

type budgetName struct{ mandate, budget string }

type refusals struct {
	sync.Mutex
	counts map[budgetName]float64
}

// Refused counts a Check or a Confirm that was stopped by that use of a loaded mandate's budget.
func (m *Monitor) Refused(mandateID string, u *budget.Use) {
	m.refusals.Lock()
	defer m.refusals.Unlock()
	if m.refusals.counts == nil {
		m.refusals.counts = map[budgetName]float64{}
	}
	m.refusals.counts[budgetName{mandateID, u.Budget.ID}]++
}

func (m *Monitor) loadedBudgets() map[budgetName]bool {
	loaded := map[budgetName]bool{}
	for id, p := range m.cfg.Mandates.All() {
		if p.Valid() {
			for _, b := range p.Mandate().Budgets {
				loaded[budgetName{id, b.ID}] = true
			}
		}
	}
	return loaded
}

// countRefusals starts each budget at zero, so that its first refusal shows as an increase.
func (m *Monitor) countRefusals(emit telemetry.Emit) {
	loaded := m.loadedBudgets()
	m.refusals.Lock()
	defer m.refusals.Unlock()
	for name := range loaded {
		emit(m.refusals.counts[name], name.mandate, name.budget)
	}
}

func (m *Monitor) forgetBudgets() {
	loaded := m.loadedBudgets()
	m.refusals.Lock()
	defer m.refusals.Unlock()
	maps.DeleteFunc(m.refusals.counts, func(name budgetName, _ float64) bool { return !loaded[name] })
}
