package store

import (
	"context"
	"database/sql"
	"errors"

	"github.com/writ/writ/internal/audit"
)

// RuleChange is an entry for a change to a mandate, a principal, an issuer or the keys.
type RuleChange struct {
	// Number is its place among such entries, from 0.
	Number int64
	audit.Leaf
}

// RuleChanges returns the first changes from that number on. Unless there are none, more may follow.
func (v View) RuleChanges(from int64) ([]RuleChange, error) {
	return v.ruleChanges(`number >= $1 ORDER BY number LIMIT 500`, from)
}

// RuleChangesIn returns a page of changes, which ends early if they are large. The range's Before is a number.
func (v View) RuleChangesIn(r Range) ([]RuleChange, error) {
	since, until := r.micros()
	return v.ruleChanges(`number < $1 AND at >= $2 AND at < $3 ORDER BY number DESC LIMIT $4`, r.Before, since, until, r.Limit)
}

func (v View) ruleChanges(where string, args ...any) (changes []RuleChange, _ error) {
	size := 0
	err := v.each(func(rows *sql.Rows) (err error) {
		var c RuleChange
		var text []byte
		if err = rows.Scan(&c.Number, &text); err == nil {
			c.Leaf, err = audit.ReadLeaf(text)
		}
		changes = append(changes, c)
		if size += len(text); err == nil && size > pageBytes && len(changes) > 1 {
			return errEnough
		}
		return err
	}, `SELECT number, (SELECT leaf FROM entries WHERE entries.idx = rule_changes.idx) FROM rule_changes WHERE `+where, args...)
	return changes, err
}

// LogRules logs changes under the numbers from next on, and returns the index of the last. If that is not the next
// number, as when another replica has come first, it writes nothing and ok is false.
func (s *Store) LogRules(ctx context.Context, next int64, events []audit.Event) (last int64, ok bool, _ error) {
	count := lookup[int64]{
		name: "rule changes", query: `SELECT coalesce(max(number) + 1, 0) FROM rule_changes`, scan: scanOne[int64],
	}
	var index int64
	err := s.Apply(ctx, Write{Keys: []Key{count}}, func(tx *Tx) error {
		if counts, err := get(tx.View, count); err != nil {
			return err
		} else if counts[0] != next {
			return errOvertaken
		}
		for i, e := range events {
			index = tx.Log(e)
			tx.stage(`INSERT INTO rule_changes (number, idx, at) VALUES ($1, $2, $3)`, next+int64(i), index, e.At.UnixMicro())
		}
		return nil
	})
	if errors.Is(err, errOvertaken) {
		return 0, false, nil
	} else if err != nil {
		return 0, false, err
	}
	return index, true, nil
}
