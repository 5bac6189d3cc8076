package store

import (
	"context"
	"fmt"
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
	var digests []string
	for _, o := range origins {
		contents, err := s.View(ctx).Contents([]int64{o.entry})
		if err != nil {
			return err
		}
		for _, text := range append(contents[o.entry].OtherActions, contents[o.entry].ActionJSON) {
			if a := action.Parse([]byte(text)); a.Fault == nil {
				f := activity.Facts{Caller: o.caller, MandateID: o.mandateID, Verb: a.Verb, Target: a.Target}.Clean()
				digests = append(digests, refusedAction(&f))
			}
		}
	}
	for some := range slices.Chunk(digests, eraseBatch) {
		if err := s.barRefusals(ctx, now, some...); err != nil {
			return err
		}
		var args arguments
		where := `action IN ` + list(&args, some)
		if _, err := s.eraseRefusals(ctx, where, args...); err != nil {
			return err
		}
	}
	return nil
}

// eraseRefusalsBefore returns how many rows it erased.
func (s *Store) eraseRefusalsBefore(ctx context.Context, cutoff time.Time) (int, error) {
	if err := s.barRefusals(ctx, cutoff, allActions); err != nil {
		return 0, err
	}
	return s.sweepRefusals(ctx, cutoff)
}

// barRefusals reaches the refusals that servers still have queued, as they look here before they write.
func (s *Store) barRefusals(ctx context.Context, before time.Time, digests ...string) error {
	return s.Update(ctx, func(tx *Tx) error {
		for _, digest := range digests {
			tx.stageChange(nil, `INSERT INTO refusals_erased AS e (action, before) VALUES ($1, $2)
				ON CONFLICT (action) DO UPDATE SET before = excluded.before WHERE e.before < excluded.before`,
				digest, before.UnixMicro())
		}
		return nil
	})
}

// erasedRefusals returns a function that tells whether a refusal of the batch was erased while it was queued.
func (v View) erasedRefusals(b *RefusalBatch) (func(*activity.Refusal) bool, error) {
	oldest := int64(math.MaxInt64)
	for _, r := range b.rows {
		oldest = min(oldest, r.Last.UnixMicro())
	}
	bars, err := pairs[string, int64](v, `SELECT action, before FROM refusals_erased WHERE before > $1`, oldest)
	return func(r *activity.Refusal) bool {
		return len(bars) > 0 && r.Last.UnixMicro() < max(bars[allActions], bars[refusedAction(&r.Facts)])
	}, err
}

// sweepRefusals only reads unless something is older than cutoff. A row that counts several refusals stays until the
// last of them is old.
func (s *Store) sweepRefusals(ctx context.Context, cutoff time.Time) (int, error) {
	before, lastHour := cutoff.UnixMicro(), cutoff.Add(-time.Hour).UnixMicro()
	old, err := column[int](s.View(ctx), `SELECT 1 FROM refusals_erased WHERE before < $1
		UNION ALL SELECT 1 FROM refusals_dropped WHERE hour <= $2 LIMIT 1`, before, lastHour)
	if len(old) > 0 {
		err = s.Update(ctx, func(tx *Tx) error {
			tx.stageChange(nil, `DELETE FROM refusals_erased WHERE before < $1`, before)
			tx.stageChange(nil, `DELETE FROM refusals_dropped WHERE hour <= $1`, lastHour)
			return nil
		})
	}
	if err != nil {
		return 0, err
	}
	return s.eraseRefusals(ctx, `first_time < $1 AND last_time < $1`, before) // the first is for the index
}

// eraseRefusals looks again under the lock, since a slot may have gone to another refusal meanwhile.
func (s *Store) eraseRefusals(ctx context.Context, where string, args ...any) (erased int, _ error) {
	query := fmt.Sprintf(`SELECT slot FROM refusals WHERE %s LIMIT %d`, where, eraseBatch)
	for {
		slots, err := column[int64](s.View(ctx), query, args...)
		if err != nil || len(slots) == 0 {
			return erased, err
		}
		if err := s.Update(ctx, func(tx *Tx) (err error) {
			slots, err = column[int64](tx.View, query, args...)
			tx.freeRefusals(slots)
			return err
		}); err != nil {
			return erased, err
		}
		erased += len(slots)
	}
}
