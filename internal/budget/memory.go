package budget

import "time"

// Memory keeps one mandate's totals as plain lists, for a mandate's tests. The store must agree with it.
// The zero Memory is empty, and it is for one goroutine.
type Memory struct{ totals map[string][]spent }

type spent struct {
	at     time.Time
	amount Sum
}

// Uses sets each charge beside its total. A charge counts from its moment until a whole window has passed.
func (m *Memory) Uses(charges []Charge, now time.Time) []Use {
	var uses []Use
	for _, c := range charges {
		u := Use{Charge: c}
		var counted []spent
		for _, s := range m.totals[c.Total("")] {
			if now.Before(s.at.Add(c.Budget.Window)) {
				counted, u.Before = append(counted, s), u.Before.Plus(s.amount)
			}
		}
		var freed Sum
		for _, s := range counted {
			if u.CanFit() && freed.Compare(u.Excess()) < 0 {
				freed, u.Room = freed.Plus(s.amount), s.at.Add(c.Budget.Window)
			}
		}
		uses = append(uses, u)
	}
	return uses
}

// Charge adds to the totals, whether or not there is room. Times must not go back.
func (m *Memory) Charge(charges []Charge, now time.Time) {
	if m.totals == nil {
		m.totals = map[string][]spent{}
	}
	for _, c := range charges {
		m.totals[c.Total("")] = append(m.totals[c.Total("")], spent{now, c.Amount})
	}
}
