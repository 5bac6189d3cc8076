package store

import (
	"database/sql"
	"maps"
	"slices"
	"time"

	"github.com/writ/writ/internal/activity"
)

// freeSlots returns at least n slots, to be used in order, and the counts of the refusals that it took out for them.
func (tx *Tx) freeSlots(n int) (slots []int64, dropped map[Drop]int64, err error) {
	if slots, err = column[int64](tx.View, `SELECT slot FROM refusals WHERE id IS NULL LIMIT $1`, n); err != nil {
		return nil, nil, err
	}
	unused, err := column[int64](tx.View, `SELECT coalesce(max(slot) + 1, 0) FROM refusals`)
	if err != nil {
		return nil, nil, err
	}
	for slot := unused[0]; slot < MaxRefusals && len(slots) < n; slot++ {
		slots = append(slots, slot)
	}
	if len(slots) == n {
		return slots, map[Drop]int64{}, nil
	}
	freed, dropped, err := tx.trimRefusals()
	return append(slots, freed...), dropped, err
}

// trimRefusals frees the oldest rows of the callers that have the most, so a caller with less than an equal share
// loses none.
func (tx *Tx) trimRefusals() (freed []int64, dropped map[Drop]int64, _ error) {
	held, err := pairs[string, int](tx.View, `SELECT caller, count(*) FROM refusals WHERE caller IS NOT NULL GROUP BY caller`)
	if err != nil {
		return nil, nil, err
	}
	share, dropped := fairShare(slices.Sorted(maps.Values(held)), trimmedRefusals), map[Drop]int64{}
	for caller, n := range held {
		if n <= share {
			continue
		}
		if err := tx.each(func(rows *sql.Rows) error {
			var slot, first, count int64
			f := activity.Facts{Caller: caller}
			err := rows.Scan(&slot, &first, &f.MandateID, &count)
			freed = append(freed, slot)
			dropped[DropOf(&f, time.UnixMicro(first))] += count
			return err
		}, `SELECT slot, first_time, mandate_id, count FROM refusals WHERE caller = $1 ORDER BY first_time LIMIT $2`,
			caller, n-share); err != nil {
			return nil, nil, err
		}
	}
	tx.freeRefusals(freed)
	return freed, dropped, nil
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

func (tx *Tx) freeRefusals(slots []int64) {
	for some := range slices.Chunk(slots, MaxRefusalBatch) {
		var rows, texts arguments
		query := `UPDATE refusals SET id = NULL, batch = NULL, first_time = NULL, last_time = NULL, count = NULL,
			caller = NULL, mandate_id = NULL, action = NULL WHERE slot IN ` + list(&rows, some)
		tx.stageChange(nil, query, rows...)
		query = `UPDATE refusal_texts SET text = ` + texts.add(tx.slotText(nil)) + ` WHERE slot IN ` + list(&texts, some)
		tx.stageChange(nil, query, texts...)
	}
}
