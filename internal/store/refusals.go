package store

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/writ/writ/internal/activity"
)

const (
	// MaxRefusals is the most rows of refusals that a store holds, however many replicas write them.
	MaxRefusals = 20_000
	// MaxRefusalBatch is the most in one write, so that no other waits long behind it.
	MaxRefusalBatch = 250
	// trimmedRefusals leaves room for several batches, since finding whose rows must go takes a scan.
	trimmedRefusals = MaxRefusals - 4*MaxRefusalBatch
)

const refusalColumns = `first_time, last_time, count, caller, agent, session, on_behalf_of, mandate_id, clause,
	outcome, code, kind, verb, target, subject, counterparty, amount, shadow`

// refusalTexts lists the texts in the order of refusalColumns.
func refusalTexts(f *activity.Facts) []*string {
	return []*string{
		&f.Caller, &f.Agent, &f.Session, &f.User, &f.MandateID, &f.Clause,
		&f.Outcome, &f.Code, &f.Kind, &f.Verb, &f.Target, &f.Subject, &f.Counterparty, &f.Amount,
	}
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
		texts := []string{fmt.Sprint(r.Shadow)}
		for _, text := range refusalTexts(&r.Facts) {
			texts = append(texts, *text)
		}
		// Ids that begin with the time are near each other in the index.
		id := fmt.Sprintf("%x-%s", r.First.Truncate(activity.Window).Unix(), digestOfTexts(texts...))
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
		dropped, err := tx.trimRefusals(len(b.rows))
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
		return tx.putRefusals(b)
	}); err != nil {
		return 0, err
	}
	return trimmed, nil
}

func (tx *Tx) putRefusals(b *RefusalBatch) error {
	erased, err := tx.erasedRefusals(b)
	if err != nil {
		return err
	}
	for id, r := range b.rows {
		if erased(r) {
			continue
		}
		args := []any{id, b.name, r.First.UnixMicro(), r.Last.UnixMicro(), r.Count}
		for _, text := range refusalTexts(&r.Facts) {
			args = append(args, *text)
		}
		var shadow int64
		if r.Shadow {
			shadow = 1
		}
		tx.stageChange(nil, `INSERT INTO refusals AS r (id, batch, `+refusalColumns+`)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20)
			ON CONFLICT (id) DO UPDATE SET batch = excluded.batch, count = r.count + excluded.count,
			first_time = CASE WHEN excluded.first_time < r.first_time THEN excluded.first_time ELSE r.first_time END,
			last_time = CASE WHEN excluded.last_time > r.last_time THEN excluded.last_time ELSE r.last_time END
			WHERE r.batch <> excluded.batch`, append(args, shadow)...)
	}
	return nil
}

// trimRefusals makes room for that many rows, and returns the counts of what it took out. It takes the oldest rows
// of the callers that have the most, so a caller with less than an equal share loses none.
func (tx *Tx) trimRefusals(room int) (map[Drop]int64, error) {
	dropped, held := map[Drop]int64{}, map[string]int{}
	total, err := column[int](tx.View, `SELECT count(*) FROM refusals`)
	if err != nil || total[0]+room <= MaxRefusals {
		return dropped, err
	}
	err = tx.each(func(rows *sql.Rows) error {
		var caller string
		var n int
		err := rows.Scan(&caller, &n)
		held[caller] = n
		return err
	}, `SELECT caller, count(*) FROM refusals GROUP BY caller`)
	if err != nil {
		return nil, err
	}
	share := fairShare(slices.Sorted(maps.Values(held)), trimmedRefusals)
	for caller, n := range held {
		if n <= share {
			continue
		}
		var id string
		var first int64
		if err := tx.each(func(rows *sql.Rows) error {
			f, count := activity.Facts{Caller: caller}, int64(0)
			err := rows.Scan(&first, &id, &f.MandateID, &count)
			dropped[DropOf(&f, time.UnixMicro(first))] += count
			return err
		}, `SELECT first_time, id, mandate_id, count FROM refusals WHERE caller = $1 ORDER BY first_time, id LIMIT $2`,
			caller, n-share); err != nil {
			return nil, err
		}
		tx.stageChange(nil, `DELETE FROM refusals WHERE caller = $1 AND (first_time, id) <= ($2, $3)`, caller, first, id)
	}
	return dropped, nil
}

// fairShare returns the most rows that each caller may keep if all are to fit. With room for 10, and callers that
// hold 2, 7 and 9, the first keeps its 2 and the share is 4.
func fairShare(ascending []int, room int) int {
	for i, n := range ascending {
		if share := room / (len(ascending) - i); n > share {
			return share
		}
		room -= n
	}
	return MaxRefusals
}
