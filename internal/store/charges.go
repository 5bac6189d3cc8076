package store

import (
	"crypto/rand"
	"database/sql"
	"errors"
	"time"

	"github.com/writ/writ/internal/budget"
	"github.com/writ/writ/internal/policy/mandate"
)

// AttemptLife is how long a retry finds its charge.
const AttemptLife = 15 * time.Minute

// Charge is what one permit or grant added to its totals. Its JSON is a stored format, and holds none of
// the action's text.
type Charge struct {
	ID        string    `json:"id"`
	Caller    string    `json:"caller"`
	CallerID  string    `json:"caller_id"`
	MandateID string    `json:"mandate_id"`
	At        time.Time `json:"at"`
	// Entry is the index of its audit entry.
	Entry        int64  `json:"entry"`
	ActionDigest string `json:"action_digest"`
	// RequestID is set for a grant.
	RequestID string `json:"request_id,omitempty"`
	// For a Check with an attempt's id, Attempt is a digest of that with its caller and mandate, Deed is a
	// digest of all that was asked, and NotAfter is its receipt's.
	Attempt  string `json:"attempt,omitempty"`
	Deed     string `json:"deed,omitempty"`
	NotAfter string `json:"not_after,omitempty"`
	Lines    []Line `json:"lines"`
	Released bool   `json:"released,omitempty"`
}

// Line is a charge's share of one total.
type Line struct {
	Series  string     `json:"series"`
	Total   string     `json:"total"`
	Seconds int64      `json:"window_seconds"`
	Amount  budget.Sum `json:"amount"`
	// At is the time of its row of spending.
	At int64 `json:"at"`
}

// Window is the budget's, as it was at the charge.
func (l Line) Window() time.Duration { return time.Duration(l.Seconds) * time.Second }

// NewChargeID returns an id that nobody can guess.
func NewChargeID() string { return "chg_" + rand.Text() }

// storedCharge is a row of charges, and describes a write of one.
type storedCharge struct {
	Charge
	// source is the record's text, if that has members which this version does not know.
	source []byte
}

type (
	chargeTopic  string
	attemptTopic string
)

func (c storedCharge) topics() []any { return []any{chargeTopic(c.ID), attemptTopic(c.Attempt)} }

func chargesKey(topic any, where string, args ...any) lookup[storedCharge] {
	return lookup[storedCharge]{
		name: topic, topic: topic, query: `SELECT record FROM charges WHERE ` + where, args: args,
		scan: func(row Row) (c storedCharge, err error) {
			record, err := scanOne[[]byte](row)
			if err == nil {
				c.source, err = decodeRecord(record, &c.Charge)
			}
			return c, err
		},
		follow: func(_ []storedCharge, change any) []storedCharge { return []storedCharge{change.(storedCharge)} },
	}
}

func chargeKey(id string) lookup[storedCharge] { return chargesKey(chargeTopic(id), `id = $1`, id) }

func attemptKey(attempt string, now time.Time) lookup[storedCharge] {
	return chargesKey(attemptTopic(attempt), `attempt = $1 AND at > $2 ORDER BY at DESC LIMIT 1`,
		attempt, now.Add(-AttemptLife).UnixMicro())
}

// AttemptKey declares a call of View.Attempt.
func AttemptKey(attempt string, now time.Time) Key { return attemptKey(attempt, now) }

// Attempt returns the charge that an attempt made, or nil. In a write, it may be the write's own.
func (v View) Attempt(attempt string, now time.Time) (*Charge, error) {
	return v.charge(attemptKey(attempt, now))
}

// Charge returns the charge with that id, or nil.
func (v View) Charge(id string) (*Charge, error) { return v.charge(chargeKey(id)) }

func (v View) charge(k lookup[storedCharge]) (*Charge, error) {
	rows, err := get(v, k)
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	return new(rows[0].Charge), nil
}

// AddCharge adds the uses to their totals, whether or not there is room, and fills in the charge's lines. It
// follows the Log of the charge's entry.
func (tx *Tx) AddCharge(c *Charge, uses []budget.Use) error {
	if c.Entry < tx.logSize {
		return errors.New("nothing can be charged without an audit entry")
	}
	lasts := AttemptLife
	for _, u := range uses {
		line := Line{
			Series: budget.Series(c.MandateID, u.Budget), Total: u.Total(c.MandateID),
			Seconds: int64(u.Budget.Window / time.Second), Amount: u.Amount,
		}
		var err error
		if line.At, err = tx.move(line, false, c.Entry, c.At); err != nil {
			return err
		}
		c.Lines, lasts = append(c.Lines, line), max(lasts, u.Budget.Window)
		tx.sweep(line, c.At)
	}
	record, err := encodeRecord(c, nil, nil)
	tx.stageChange(storedCharge{Charge: *c},
		`INSERT INTO charges (id, attempt, at, expires, record) VALUES ($1, $2, $3, $4, $5)`, c.ID,
		sql.NullString{String: c.Attempt, Valid: c.Attempt != ""}, c.At.UnixMicro(), c.At.Add(lasts).UnixMicro(), string(record))
	return err
}

func lineKey(l Line) lookup[int] {
	type name struct {
		total string
		at    int64
	}
	return lookup[int]{
		name: name{l.Total, l.At}, query: `SELECT 1 FROM spending WHERE total = $1 AND at = $2`,
		args: []any{l.Total, l.At}, scan: scanOne[int],
	}
}

// ReleaseKeys declares calls of View.Charge and Tx.Release for a charge that was read before.
func ReleaseKeys(c *Charge, now time.Time) []Key {
	keys := []Key{chargeKey(c.ID)}
	for _, line := range c.Lines {
		keys = append(keys, lineKey(line), totalKey(line.Total, line.Window(), now))
	}
	return keys
}

// Release takes a charge off its totals, unless that has been done. It follows the Log of the release's entry.
func (tx *Tx) Release(id string, now time.Time) error {
	rows, err := get(tx.View, chargeKey(id))
	if err != nil || len(rows) == 0 || rows[0].Released {
		return err
	}
	before, after := rows[0], rows[0]
	after.Released = true
	for _, line := range before.Lines {
		kept, err := get(tx.View, lineKey(line))
		if len(kept) > 0 { // once swept, it is in no total
			_, err = tx.move(line, true, before.Entry, now)
		}
		if err != nil {
			return err
		}
	}
	record, err := encodeRecord(&after.Charge, &before.Charge, before.source)
	if before.source != nil {
		after.source = record
	}
	tx.stageChange(after, `UPDATE charges SET record = $1 WHERE id = $2`, string(record), id)
	return err
}

// sweepEvery is after how many rows a budget is swept, if a second has not passed sooner. A sweep deletes
// up to four times as many.
const sweepEvery = 100

// unswept is what a budget has gained since this process last swept it.
type unswept struct {
	since time.Time
	rows  int
}

// sweep now and then deletes what has left a budget's window. It comes with a charge, so that an idle
// server writes nothing. It also looks at one other budget, in case that is no longer in use.
func (tx *Tx) sweep(line Line, now time.Time) {
	state := tx.batch.unswept[line.Series]
	if state.rows++; state.rows >= sweepEvery || now.Sub(state.since).Abs() >= time.Second {
		state = unswept{since: now}
		tx.sweepSeries(`$1`, line.Series, now.Add(-line.Window()))
		other := budget.Series(rand.Text(), &mandate.Budget{})
		tx.sweepSeries(`(SELECT min(series) FROM spending WHERE series >= $1)`, other, now.Add(-mandate.MaxWindow))
		tx.stageChange(nil, `DELETE FROM charges WHERE id IN (SELECT id FROM charges WHERE expires < $1 ORDER BY expires LIMIT $2)`,
			now.UnixMicro(), 4*sweepEvery)
	}
	tx.batch.unswept[line.Series] = state
}

// sweepSeries deletes the oldest rows first, and a total together with its last row. No key need follow that,
// since the rows that a window has left do not bear on it.
func (tx *Tx) sweepSeries(series, arg string, before time.Time) {
	oldest := `(SELECT total, at FROM spending WHERE series = ` + series + ` AND at <= $2 ORDER BY at, total LIMIT $3)`
	for _, from := range []string{`totals WHERE (total, latest)`, `spending WHERE (total, at)`} {
		tx.stageChange(nil, `DELETE FROM `+from+` IN `+oldest, arg, before.UnixMicro(), 4*sweepEvery)
	}
}
