package store

import (
	"context"
	"database/sql"
	"math"
	"slices"
	"time"

	"github.com/writ/writ/internal/activity"
	"github.com/writ/writ/internal/policy/action"
)

// origin is the entry that holds the actions of a request or a charge, and whose they are.
type origin struct {
	entry             int64
	caller, mandateID string
}

// allActions stands in refusals_erased for every action's digest.
const allActions = ""

func refusedAction(f *activity.Facts) string {
	return digestOfTexts(f.Caller, f.MandateID, f.Verb, f.Target)
}

// eraseRefusalsOf erases the refusals with the caller, mandate, verb and target of those entries' actions. An
// action is most often checked, and escalated, before anyone asks for approval.
func (s *Store) eraseRefusalsOf(ctx context.Context, origins []origin, now time.Time) error {
	var facts []activity.Facts
	for _, o := range origins {
		contents, err := s.View(ctx).Contents([]int64{o.entry})
		if err != nil {
			return err
		}
		for _, text := range append(contents[o.entry].OtherActions, contents[o.entry].ActionJSON) {
			if a := action.Parse([]byte(text)); a.Fault == nil {
				facts = append(facts, activity.Facts{Caller: o.caller, MandateID: o.mandateID, Verb: a.Verb, Target: a.Target}.Clean())
			}
		}
	}
	// Each statement may search all of a caller's rows, so a write has few.
	for batch := range slices.Chunk(facts, 10) {
		if err := s.Update(ctx, func(tx *Tx) error {
			for _, f := range batch {
				tx.barRefusals(refusedAction(&f), now)
				tx.stageChange(nil, `DELETE FROM refusals WHERE caller = $1 AND mandate_id = $2 AND verb = $3 AND target = $4`,
					f.Caller, f.MandateID, f.Verb, f.Target)
			}
			return nil
		}); err != nil {
			return err
		}
	}
	return s.Update(ctx, func(tx *Tx) error {
		tx.rewriteRefusals()
		return nil
	})
}

// eraseRefusalsBefore returns how many rows it erased.
func (s *Store) eraseRefusalsBefore(ctx context.Context, cutoff time.Time) (int, error) {
	if err := s.Update(ctx, func(tx *Tx) error {
		tx.barRefusals(allActions, cutoff)
		return nil
	}); err != nil {
		return 0, err
	}
	return s.deleteRefusals(ctx, cutoff)
}

// barRefusals reaches the refusals that servers still have queued, as they look here before they write.
func (tx *Tx) barRefusals(digest string, before time.Time) {
	tx.stageChange(nil, `INSERT INTO refusals_erased AS e (action, before) VALUES ($1, $2)
		ON CONFLICT (action) DO UPDATE SET before = excluded.before WHERE e.before < excluded.before`,
		digest, before.UnixMicro())
}

// erasedRefusals returns a function that tells whether a refusal of the batch was erased while it was queued.
func (v View) erasedRefusals(b *RefusalBatch) (func(*activity.Refusal) bool, error) {
	bars, oldest := map[string]int64{}, int64(math.MaxInt64)
	for _, r := range b.rows {
		oldest = min(oldest, r.Last.UnixMicro())
	}
	err := v.each(func(rows *sql.Rows) error {
		var digest string
		var before int64
		err := rows.Scan(&digest, &before)
		bars[digest] = before
		return err
	}, `SELECT action, before FROM refusals_erased WHERE before > $1`, oldest)
	return func(r *activity.Refusal) bool {
		return len(bars) > 0 && r.Last.UnixMicro() < max(bars[allActions], bars[refusedAction(&r.Facts)])
	}, err
}

// A row that counts several refusals stays until the last of them is old. The first condition is for the index.
const oldRefusals = ` FROM refusals WHERE first_time < $1 AND last_time < $1`

// sweepRefusals only reads unless something is older than cutoff.
func (s *Store) sweepRefusals(ctx context.Context, cutoff time.Time) (int, error) {
	old, err := column[int](s.View(ctx), `SELECT 1`+oldRefusals+` UNION ALL SELECT 1 FROM refusals_erased WHERE before < $1
		UNION ALL SELECT 1 FROM refusals_dropped WHERE hour <= $2 LIMIT 1`,
		cutoff.UnixMicro(), cutoff.Add(-time.Hour).UnixMicro())
	if err != nil || len(old) == 0 {
		return 0, err
	}
	return s.deleteRefusals(ctx, cutoff)
}

func (s *Store) deleteRefusals(ctx context.Context, cutoff time.Time) (int, error) {
	var old []int
	if err := s.Update(ctx, func(tx *Tx) (err error) {
		old, err = column[int](tx.View, `SELECT count(*)`+oldRefusals, cutoff.UnixMicro())
		tx.stageChange(nil, `DELETE`+oldRefusals, cutoff.UnixMicro())
		tx.stageChange(nil, `DELETE FROM refusals_dropped WHERE hour <= $1`, cutoff.Add(-time.Hour).UnixMicro())
		tx.stageChange(nil, `DELETE FROM refusals_erased WHERE before < $1`, cutoff.UnixMicro())
		tx.rewriteRefusals()
		return err
	}); err != nil {
		return 0, err
	}
	return old[0], nil
}

// rewriteRefusals frees every page of SQLite's table, so that secure_delete overwrites it. As rows come and go,
// SQLite moves their neighbours, and leaves copies in pages that are still in use.
func (tx *Tx) rewriteRefusals() {
	if tx.batch.backend.Lock != "" { // only SQLite needs no row lock
		return
	}
	tx.stageChange(nil, `INSERT INTO refusals_aside SELECT * FROM refusals`)
	tx.stageChange(nil, `DELETE FROM refusals`)
	tx.stageChange(nil, `INSERT INTO refusals SELECT * FROM refusals_aside`)
	tx.stageChange(nil, `DELETE FROM refusals_aside`)
}
