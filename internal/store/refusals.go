package store

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/writ/writ/internal/activity"
)

const (
	// MaxRefusals is the most rows of refusals that a store holds, however many replicas write them.
	MaxRefusals = 20_000
	// MaxRefusalBatch is the most in one write, so that no other waits long behind it.
	MaxRefusalBatch = 200
	// trimmedRefusals leaves room for several batches, since finding whose rows must go takes a scan.
	trimmedRefusals = MaxRefusals - 5*MaxRefusalBatch
)

// slotBytes is the size of every text in SQLite, which fits two to a page. A row that is only ever overwritten with
// one of its size is never moved, and moving leaves copies that secure_delete does not reach.
const slotBytes = 2000

// refusalTexts lists what refusal_texts holds, in its order.
func refusalTexts(f *activity.Facts) []*string {
	return []*string{
		&f.Agent, &f.Session, &f.User, &f.Clause, &f.Outcome, &f.Code,
		&f.Kind, &f.Verb, &f.Target, &f.Subject, &f.Counterparty, &f.Amount,
	}
}

func packFacts(f *activity.Facts) (text []byte) {
	for _, field := range refusalTexts(f) {
		text = append(append(text, *field...), 0)
	}
	return append(strconv.AppendBool(text, f.Shadow), 0)
}

func unpackFacts(text []byte, f *activity.Facts) {
	for _, field := range refusalTexts(f) {
		var value []byte
		value, text, _ = bytes.Cut(text, []byte{0})
		*field = string(value)
	}
	f.Shadow = bytes.HasPrefix(text, []byte("true"))
}

// slotText pads a text for SQLite, which alone needs no row lock.
func (tx *Tx) slotText(text []byte) []byte {
	size := len(text)
	if tx.batch.backend.Lock == "" {
		size = max(size, slotBytes)
	}
	return append(make([]byte, 0, size), text...)[:size]
}

// Drop is what refusals that found no room are counted by.
type Drop struct {
	// Hour is its start, in Unix microseconds.
	Hour              int64
	Caller, MandateID string
}

// DropOf returns what a refusal at that time is counted by.
func DropOf(f *activity.Facts, at time.Time) Drop {
	return Drop{at.Truncate(time.Hour).UnixMicro(), f.Caller, f.MandateID}
}

// RefusalBatch is one write of refusals. A write that failed may still have landed, so each row keeps the name of
// the batch that last added to it, and sending a batch again adds nothing to such a row.
type RefusalBatch struct {
	name    string
	rows    map[string]*activity.Refusal
	dropped map[Drop]int64
}

// NewRefusalBatch takes at most MaxRefusalBatch clean refusals, each within one activity.Window.
func NewRefusalBatch(refusals []*activity.Refusal, dropped map[Drop]int64) *RefusalBatch {
	b := &RefusalBatch{name: rand.Text()[:12], rows: map[string]*activity.Refusal{}, dropped: dropped}
	for _, r := range refusals {
		// Ids that begin with the time are near each other in the index.
		id := fmt.Sprintf("%x-%s", r.First.Truncate(activity.Window).Unix(),
			digestOfTexts(r.Caller, r.MandateID, string(packFacts(&r.Facts))))
		if alike := b.rows[id]; alike != nil {
			alike.Merge(r)
		} else {
			b.rows[id] = r
		}
	}
	return b
}

// Count returns how many Checks the batch stands for, apart from those that were dropped.
func (b *RefusalBatch) Count() (n int64) {
	for _, r := range b.rows {
		n += r.Count
	}
	return n
}

func digestOfTexts(texts ...string) string {
	var joined []byte
	for _, text := range texts {
		joined = append(binary.AppendUvarint(joined, uint64(len(text))), text...)
	}
	sum := sha256.Sum256(joined)
	return fmt.Sprintf("%x", sum[:12])
}

// AddRefusals writes a batch, but for what has been erased since it was refused. It returns how many older
// refusals it dropped to make room.
func (s *Store) AddRefusals(ctx context.Context, b *RefusalBatch) (int64, error) {
	var trimmed int64
	if err := s.Update(ctx, func(tx *Tx) error {
		slots, dropped, err := tx.freeSlots(len(b.rows))
		if err != nil {
			return err
		}
		for _, n := range dropped {
			trimmed += n
		}
		for d, n := range b.dropped {
			dropped[d] += n
		}
		for d, n := range dropped {
			tx.stageChange(nil, `INSERT INTO refusals_dropped AS d (id, batch, hour, caller, mandate_id, count)
				VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (id) DO UPDATE
				SET batch = excluded.batch, count = d.count + excluded.count WHERE d.batch <> excluded.batch`,
				digestOfTexts(fmt.Sprint(d.Hour), d.Caller, d.MandateID), b.name, d.Hour, d.Caller, d.MandateID, n)
		}
		return tx.putRefusals(b, slots)
	}); err != nil {
		return 0, err
	}
	return trimmed, nil
}

// putRefusals takes enough free slots for the whole batch, among them any that this write has freed.
func (tx *Tx) putRefusals(b *RefusalBatch, free []int64) error {
	erased, err := tx.erasedRefusals(b)
	if err != nil {
		return err
	}
	var args arguments
	query := `SELECT id, slot FROM refusals WHERE id IN ` + list(&args, slices.Collect(maps.Keys(b.rows)))
	stored, err := pairs[string, int64](tx.View, query, args...)
	if err != nil {
		return err
	}
	maps.DeleteFunc(stored, func(_ string, slot int64) bool { return slices.Contains(free, slot) })
	for id, r := range b.rows {
		first, last := r.First.UnixMicro(), r.Last.UnixMicro()
		switch slot, found := stored[id]; {
		case erased(r):
		case found:
			tx.stageChange(nil, `UPDATE refusals SET batch = $1, count = count + $2,
				first_time = CASE WHEN $3 < first_time THEN $3 ELSE first_time END,
				last_time = CASE WHEN $4 > last_time THEN $4 ELSE last_time END
				WHERE slot = $5 AND batch <> $1`, b.name, r.Count, first, last, slot)
		default:
			slot, free = free[0], free[1:]
			tx.stageChange(nil, `INSERT INTO refusals (slot, id, batch, first_time, last_time, count, caller, mandate_id, action)
				VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT (slot) DO UPDATE SET
				id = $2, batch = $3, first_time = $4, last_time = $5, count = $6, caller = $7, mandate_id = $8, action = $9`,
				slot, id, b.name, first, last, r.Count, r.Caller, r.MandateID, refusedAction(&r.Facts))
			tx.stageChange(nil, `INSERT INTO refusal_texts (slot, text) VALUES ($1, $2)
				ON CONFLICT (slot) DO UPDATE SET text = excluded.text`, slot, tx.slotText(packFacts(&r.Facts)))
		}
	}
	return nil
}

// pairs runs a query that selects a key and a value.
func pairs[K comparable, V any](v View, query string, args ...any) (map[K]V, error) {
	found := map[K]V{}
	return found, v.each(func(rows *sql.Rows) error {
		var key K
		var value V
		err := rows.Scan(&key, &value)
		found[key] = value
		return err
	}, query, args...)
}
