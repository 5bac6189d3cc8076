package store

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"time"

	"github.com/writ/writ/internal/budget"
)

// A total is read in the same few steps however many charges it has. Each row of spending notes the
// running sum that came before it, so the window holds the running sum less that of its first row:
//
//	at   opening  amount
//	1    0        30
//	5    30       50      ← the first row of a window that reaches back to 2
//	9    80       20      running is 100, so the window holds 100 − 30
//
// A release takes its amount off the running sum. If it is in the window and its charge is not, the
// window never had that amount, so it is added back.

// tally is a total as one window sees it.
type tally struct {
	running budget.Sum
	latest  int64
	// first is the time of the window's first row, or 0 if it has none.
	first              int64
	opening, addedBack budget.Sum
}

func (t tally) used() budget.Sum {
	if t.first == 0 {
		return budget.Sum{}
	}
	return t.running.Plus(t.addedBack).Minus(t.opening)
}

// totalTopic names a total to the overlay.
type totalTopic string

// movement is a row of spending, and describes its insertion.
type movement struct {
	total                    string
	at, undoes               int64
	opening, amount, closing budget.Sum
}

func (m movement) topics() []any { return []any{totalTopic(m.total)} }

func (t tally) after(m movement) tally {
	if t.running, t.latest = m.closing, m.at; t.first == 0 {
		t.first, t.opening = m.at, m.opening
	}
	if m.undoes != 0 && m.undoes < t.first {
		t.addedBack = t.addedBack.Plus(m.amount)
	}
	return t
}

// totalKey reads once for all the writes of a batch, at the time that the first of them gave.
func totalKey(total string, window time.Duration, now time.Time) lookup[tally] {
	type name struct {
		total  string
		window time.Duration
	}
	return lookup[tally]{
		name: name{total, window}, topic: totalTopic(total), args: []any{total, now.Add(-window).UnixMicro()},
		query: `SELECT t.running, t.latest, coalesce(f.at, 0), coalesce(f.opening, '0'),
				(SELECT coalesce(string_agg(r.amount, ' '), '') FROM spending r
					WHERE r.total = $1 AND r.undoes < f.at AND r.at + 0 >= f.at)
			FROM totals t LEFT JOIN (SELECT at, opening FROM spending WHERE total = $1 AND at > $2 ORDER BY at LIMIT 1) f
				ON true
			WHERE t.total = $1`,
		scan: scanTally,
		follow: func(rows []tally, change any) []tally {
			return []tally{only(rows).after(change.(movement))}
		},
	}
}

func scanTally(row Row) (t tally, err error) {
	var running, opening []byte
	var releases string
	if err := row.Scan(&running, &t.latest, &t.first, &opening, &releases); err != nil {
		return t, err
	}
	err = errors.Join(t.running.UnmarshalText(running), t.opening.UnmarshalText(opening))
	for text := range strings.FieldsSeq(releases) {
		var amount budget.Sum
		err = errors.Join(err, amount.UnmarshalText([]byte(text)))
		t.addedBack = t.addedBack.Plus(amount)
	}
	return t, err
}

// only returns the one row, or the zero value if there is none.
func only[T any](rows []T) (row T) {
	if len(rows) > 0 {
		return rows[0]
	}
	return row
}

// TotalKeys declares a call of View.Uses, and of Tx.AddCharge for its result.
func TotalKeys(mandateID string, charges []budget.Charge, now time.Time) []Key {
	keys := make([]Key, len(charges))
	for i, c := range charges {
		keys[i] = totalKey(c.Total(mandateID), c.Budget.Window, now)
	}
	return keys
}

// Uses sets each charge beside what its total holds. In a write, that includes the write's own charges.
func (v View) Uses(mandateID string, charges []budget.Charge, now time.Time) ([]budget.Use, error) {
	var uses []budget.Use
	for _, c := range charges {
		rows, err := get(v, totalKey(c.Total(mandateID), c.Budget.Window, now))
		if err != nil {
			return nil, err
		}
		uses = append(uses, budget.Use{Charge: c, Before: only(rows).used()})
	}
	return uses, nil
}

// move charges a line to its total, or releases it. It returns the time of the new row, which is later than
// the total's others even if this server's clock is behind.
func (tx *Tx) move(line Line, release bool, entry int64, now time.Time) (int64, error) {
	rows, err := get(tx.View, totalKey(line.Total, line.Window(), now))
	if err != nil {
		return 0, err
	}
	t := only(rows)
	m := movement{
		total: line.Total, at: max(now.UnixMicro(), t.latest+1),
		opening: t.running, amount: line.Amount, closing: t.running.Plus(line.Amount),
	}
	if release {
		m.undoes, m.closing = line.At, t.running.Minus(line.Amount)
		tx.stageChange(nil, `UPDATE spending SET amount = '0' WHERE total = $1 AND at = $2`, line.Total, line.At)
	}
	tx.stageChange(m, `INSERT INTO spending (total, at, series, opening, amount, undoes) VALUES ($1, $2, $3, $4, $5, $6)`,
		m.total, m.at, line.Series, m.opening.String(), m.amount.String(), sql.NullInt64{Int64: m.undoes, Valid: release})
	tx.stageChange(nil, `INSERT INTO totals (total, series, running, latest, used, entry) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (total) DO UPDATE SET running = excluded.running, latest = excluded.latest, used = excluded.used,
			entry = CASE WHEN excluded.entry > totals.entry THEN excluded.entry ELSE totals.entry END`,
		m.total, line.Series, m.closing.String(), m.at, t.after(m).used().Float(), entry)
	return m.at, nil
}

const (
	// Most refusals need only a total's oldest few charges to leave the window. A call reads that many for
	// each, and many for a few.
	fewCharges, manyCharges, deepReads = 32, 20_000, 4
)

// Spent is one charge's share of a total.
type Spent struct {
	At     time.Time
	Amount budget.Sum
}

func scanSpent(row Row) (s Spent, err error) {
	var at int64
	var amount []byte
	if err = row.Scan(&at, &amount); err == nil {
		s.At, err = time.UnixMicro(at), s.Amount.UnmarshalText(amount)
	}
	return s, err
}

func oldestKey(total string, since int64, limit int) lookup[Spent] {
	type name struct {
		total string
		limit int
	}
	return lookup[Spent]{
		name: name{total, limit}, args: []any{total, since, limit},
		query: `SELECT at, amount FROM spending WHERE total = $1 AND at > $2 AND undoes IS NULL ORDER BY at LIMIT $3`,
		scan:  scanSpent,
	}
}

// FindRoom sets Room in each use that is over and can fit. It takes no lock. Where it cannot tell sooner,
// it gives the time at which all that is in the window now has left it.
func (s *Store) FindRoom(ctx context.Context, mandateID string, uses []*budget.Use, now time.Time) {
	oldest := func(u *budget.Use, limit int) lookup[Spent] {
		return oldestKey(u.Total(mandateID), now.Add(-u.Budget.Window).UnixMicro(), limit)
	}
	var keys []Key
	var over []*budget.Use
	for _, u := range uses {
		if u.Over() && u.CanFit() {
			u.Room, over, keys = now.Add(u.Budget.Window), append(over, u), append(keys, oldest(u, fewCharges))
		}
	}
	if len(over) == 0 {
		return
	}
	v, err := s.Read(ctx, keys...)
	if err != nil {
		return
	}
	deep := 0
	for _, u := range over {
		rows, _ := get(v, oldest(u, fewCharges))
		if !setRoom(u, rows) && len(rows) == fewCharges && deep < deepReads {
			deep++
			rows, _ = get(v, oldest(u, manyCharges))
			setRoom(u, rows)
		}
	}
}

func setRoom(u *budget.Use, oldest []Spent) bool {
	excess, freed := u.Excess(), budget.Sum{}
	for _, s := range oldest {
		if freed = freed.Plus(s.Amount); freed.Compare(excess) >= 0 {
			u.Room = s.At.Add(u.Budget.Window)
			return true
		}
	}
	return false
}
