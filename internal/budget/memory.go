package budget

import (
	"sort"
	"time"
)

// Memory keeps one mandate's totals as plain lists, for a mandate's tests. The store must agree with it.
// The zero Memory is empty, and it is for one goroutine.
type Memory struct{ totals map[string][]spent }

type spent struct {
	at time.Time
	// earlier is the sum of the charges before this one, and sum has this one too.
	earlier, sum Sum
}

// Uses sets each charge beside its total. A charge counts from its moment until a whole window has passed.
func (m *Memory) Uses(charges []Charge, now time.Time) []Use {
	var uses []Use
	for _, c := range charges {
		u := Use{Charge: c}
		all := m.totals[c.Total("")]
		counted := all[sort.Search(len(all), func(i int) bool { return now.Before(all[i].at.Add(c.Budget.Window)) }):]
		upTo := func(i int) Sum { return counted[i].sum.Minus(counted[0].earlier) }
		if len(counted) > 0 {
			u.Before = upTo(len(counted) - 1)
		}
		if u.Over() && u.CanFit() {
			last := sort.Search(len(counted), func(i int) bool { return upTo(i).Compare(u.Excess()) >= 0 })
			u.Room = counted[last].at.Add(c.Budget.Window)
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
		var earlier Sum
		total := c.Total("")
		if all := m.totals[total]; len(all) > 0 {
			earlier = all[len(all)-1].sum
		}
		m.totals[total] = append(m.totals[total], spent{now, earlier, earlier.Plus(c.Amount)})
	}
}
