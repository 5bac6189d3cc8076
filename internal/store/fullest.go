package store

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/writ/writ/internal/audit"
	"github.com/writ/writ/internal/budget"
	"github.com/writ/writ/internal/policy/mandate"
)

// MostRanked is how many of a budget's totals Fullest looks at, however many it has.
const MostRanked = 2000

// rankStep is how many totals are read in one round trip, at least.
const rankStep = 50

// Total is what one of a budget's totals holds.
type Total struct {
	MandateID string
	Budget    *mandate.Budget
	Used      budget.Sum

	name  string
	entry int64
	// bound is what it held when it last moved. Since then, charges can only have left its window.
	bound float64
}

// Fullest returns a budget's largest totals, largest first. It looks at them in the order of their bounds,
// until no bound is above what it has found. sure is false if it got to MostRanked before that.
func (s *Store) Fullest(
	ctx context.Context, mandateID string, b *mandate.Budget, limit int, now time.Time,
) (fullest []Total, sure bool, err error) {
	var live []Total
	looked, lowest := 0, 0.0
	if err := s.View(ctx).each(func(rows *sql.Rows) error {
		t, latest := Total{MandateID: mandateID, Budget: b}, int64(0)
		err := rows.Scan(&t.name, &t.entry, &t.bound, &latest)
		if looked, lowest = looked+1, t.bound; latest > now.Add(-b.Window).UnixMicro() {
			live = append(live, t)
		}
		return err
	}, `SELECT total, entry, used, latest FROM totals WHERE series = $1 ORDER BY used DESC LIMIT $2`,
		budget.Series(mandateID, b), MostRanked); err != nil {
		return nil, false, err
	}
	beats := func(bound float64) bool { return len(fullest) == limit && fullest[limit-1].Used.Float() >= bound }
	for step := range slices.Chunk(live, max(limit, rankStep)) {
		if beats(step[0].bound) {
			break
		}
		if err := s.measure(ctx, step, now); err != nil {
			return nil, false, err
		}
		fullest = slices.DeleteFunc(append(fullest, step...), func(t Total) bool { return t.Used.Float() == 0 })
		slices.SortStableFunc(fullest, func(a, b Total) int { return b.Used.Compare(a.Used) })
		fullest = fullest[:min(len(fullest), limit)]
	}
	return fullest, looked < MostRanked || lowest == 0 || beats(lowest), nil
}

// measure sets each total's Used.
func (s *Store) measure(ctx context.Context, totals []Total, now time.Time) error {
	keys := make([]Key, len(totals))
	for i, t := range totals {
		keys[i] = totalKey(t.name, t.Budget.Window, now)
	}
	v, err := s.Read(ctx, keys...)
	if err != nil {
		return err
	}
	for i, t := range totals {
		rows, err := get(v, totalKey(t.name, t.Budget.Window, now))
		if err != nil {
			return err
		}
		totals[i].Used = only(rows).used()
	}
	return nil
}

// latestRows is how many of a total's charges and releases LatestCharges reads.
const latestRows = 50

// LatestCharges are the last that a total holds, the latest first.
type LatestCharges struct {
	Charges []Spent
	// Unlisted is what the rest add up to.
	Unlisted budget.Sum
}

// LatestCharges lists none under a mandate that has ever had a private request, since any of them may be its grant's.
func (v View) LatestCharges(t Total, now time.Time) (LatestCharges, error) {
	latest := LatestCharges{Unlisted: t.Used}
	err := v.each(func(rows *sql.Rows) error {
		s, err := scanSpent(rows)
		latest.Charges, latest.Unlisted = append(latest.Charges, s), latest.Unlisted.Minus(s.Amount)
		return err
	}, `SELECT at, amount FROM (
			SELECT at, amount, undoes FROM spending WHERE total = $1 AND at > $2 ORDER BY at DESC LIMIT $3) latest
		WHERE undoes IS NULL AND amount <> '0' AND NOT EXISTS (
			SELECT 1 FROM request_counts WHERE figure = '`+figureOpened+`' AND mandate_id = $4 AND private = 1)
		ORDER BY at DESC`, t.name, now.Add(-t.Budget.Window).UnixMicro(), latestRows, t.MandateID)
	return latest, err
}

// Origin is what the entry of a total's latest charge says of it.
type Origin struct {
	// Per is nil once the entry's text has been erased.
	Per map[string]string
	// RequestID is set if that charge was a grant's.
	RequestID string
}

// Origins returns the origin of each total.
func (s *Store) Origins(ctx context.Context, totals []Total) ([]Origin, error) {
	v, origins := s.View(ctx), make([]Origin, len(totals))
	for i, t := range totals { // one at a time, since an entry may hold a large action
		if len(t.Budget.Per) == 0 {
			origins[i].Per = map[string]string{}
			continue
		}
		entries, err := v.Entries(t.entry, t.entry+1, true)
		if err != nil {
			return nil, err
		}
		entry := only(entries)
		var leaf loggedCharge
		content, err := audit.ReadContent(entry.Content)
		if err := cmp.Or(err, json.Unmarshal([]byte(entry.Leaf), &leaf)); err != nil {
			return nil, unavailable(fmt.Errorf("entry %d: %w", t.entry, err))
		}
		origins[i].RequestID = leaf.RequestID
		if at := slices.IndexFunc(content.Per, t.isFor); at >= 0 {
			origins[i].Per = content.Per[at]
		}
	}
	return origins, nil
}

// isFor tells this total's values of per from those of the others that were charged with it.
func (t Total) isFor(per map[string]string) bool {
	c := budget.Charge{Budget: t.Budget}
	for _, name := range t.Budget.Per {
		c.Per = append(c.Per, per[name])
	}
	return len(per) == len(c.Per) && c.Total(t.MandateID) == t.name
}
