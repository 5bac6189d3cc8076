package store

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/writ/writ/internal/audit"
)

const (
	// eraseBatch is how much one write erases, so that no other waits long behind it.
	eraseBatch = 200
	// blankMargin is more blank rows than fit in the three pages that SQLite rebalances at once.
	blankMargin = 2500
)

// Erase erases the text of those requests and charges, each with an audit entry. A grant's charge stands for its
// request, which has the same values. Refusals of the same actions go too.
// If one is unknown, it erases none. Scrub must follow.
func (s *Store) Erase(ctx context.Context, ids []string, by Operator) error {
	charges, err := s.View(ctx).loggedCharges(ids)
	if err != nil {
		return err
	}
	var origins []origin
	var last int64
	for _, id := range ids {
		c, found := charges[id]
		if found && c.RequestID == "" {
			origins = append(origins, origin{c.Index, c.Caller, c.MandateID})
			continue
		}
		r, err := s.View(ctx).Request(cmp.Or(c.RequestID, id))
		if err != nil || r == nil {
			return cmp.Or(err, fmt.Errorf("there is no request or charge %q, so nothing was erased", id))
		}
		origins, last = append(origins, origin{r.Entry, r.Caller, r.MandateID}), max(last, r.Entry)
	}
	s.saveAgents(ctx, last)
	// This comes first, since only the text says which refusals were of the same action.
	if err := s.eraseRefusalsOf(ctx, origins, by.At); err != nil {
		return err
	}
	for batch := range slices.Chunk(ids, eraseBatch) {
		if err := s.Update(ctx, func(tx *Tx) error {
			for _, id := range batch {
				c, found := charges[id]
				if !found {
					c.RequestID = id
				}
				e := by.event(audit.Erased)
				e.ChargeID, e.Caller, e.MandateID, e.ActionDigest = c.ID, c.Caller, c.MandateID, c.ActionDigest
				if c.RequestID == "" {
					tx.Log(e)
					tx.erase([]int64{c.Index})
				} else if err := tx.eraseRequest(c.RequestID, e); err != nil {
					return err
				}
			}
			return nil
		}); err != nil {
			return err
		}
	}
	return nil
}

// eraseRequest also stores the request, which wakes whoever is showing its text.
func (tx *Tx) eraseRequest(id string, e audit.Event) error {
	r, err := tx.Request(id)
	if err != nil || r == nil {
		return cmp.Or(err, fmt.Errorf("the request %s is missing from the store", id))
	}
	e.RequestID, e.Subject = r.ID, r.Subject
	r.Mention(tx.Log(e))
	tx.erase(r.Entries())
	return tx.Put(r)
}

// EraseBefore erases the refusals and the entries' text that are older than cutoff, and returns how many. Its
// audit entry comes first, so that nothing goes unrecorded if it is cut short. Scrub must follow.
func (s *Store) EraseBefore(ctx context.Context, cutoff time.Time, by Operator) (int, error) {
	e := by.event(audit.Erased)
	e.Before = cutoff
	if err := s.Update(ctx, func(tx *Tx) error {
		tx.Log(e)
		return nil
	}); err != nil {
		return 0, err
	}
	refusals, err := s.eraseRefusalsBefore(ctx, cutoff)
	if err != nil {
		return 0, err
	}
	entries, err := s.eraseOlder(ctx, cutoff, true)
	return refusals + entries, err
}

// Sweep erases as EraseBefore does, with no audit entry. It relies on entries being roughly in order
// of time, and with nothing to erase it only reads. Scrub must follow.
func (s *Store) Sweep(ctx context.Context, cutoff time.Time) (int, error) {
	if err := s.dropBlanks(ctx); err != nil {
		return 0, err
	}
	refusals, err := s.sweepRefusals(ctx, cutoff)
	if err != nil {
		return 0, err
	}
	entries, err := s.eraseOlder(ctx, cutoff, false)
	return refusals + entries, err
}

// dropBlanks deletes the oldest erased rows, as far as they are well clear of any row with text.
func (s *Store) dropBlanks(ctx context.Context) error {
	for {
		var blanks []int64
		err := s.View(ctx).each(func(rows *sql.Rows) error {
			var index int64
			var blank bool
			if err := rows.Scan(&index, &blank); err != nil || !blank {
				return cmp.Or(err, errEnough)
			}
			blanks = append(blanks, index)
			return nil
		}, `SELECT idx, content = '' FROM contents ORDER BY idx LIMIT $1`, eraseBatch+blankMargin)
		if err != nil || len(blanks) < eraseBatch+blankMargin {
			return err
		}
		if err := s.Update(ctx, func(tx *Tx) error {
			tx.stage(`DELETE FROM contents WHERE idx < $1`, blanks[eraseBatch])
			return nil
		}); err != nil {
			return err
		}
	}
}

func (s *Store) eraseOlder(ctx context.Context, cutoff time.Time, toTheEnd bool) (erased int, _ error) {
	for after := int64(-1); ; {
		old, last, err := s.View(ctx).older(cutoff, after)
		if err != nil || last == after || len(old) == 0 && !toTheEnd {
			return erased, err
		}
		if after = last; len(old) == 0 {
			continue
		}
		s.saveAgents(ctx, last)
		if err := s.Update(ctx, func(tx *Tx) error {
			tx.erase(old)
			return nil
		}); err != nil {
			return erased, err
		}
		erased += len(old)
	}
}

// saveAgents indexes the log through that entry, since the first release kept an agent's name only in the text that is
// about to go. A failure must not keep text from being erased.
func (s *Store) saveAgents(ctx context.Context, entry int64) { _ = s.Index(ctx, entry+1) }

// older reads a batch of the entries past that index that have text. It returns those older than
// cutoff, and the index that it read up to.
func (v View) older(cutoff time.Time, after int64) (old []int64, last int64, err error) {
	last = after
	err = v.each(func(rows *sql.Rows) error {
		var text []byte
		if err := rows.Scan(&last, &text); err != nil {
			return err
		}
		var leaf struct{ Time time.Time }
		if err := json.Unmarshal(text, &leaf); err != nil {
			return fmt.Errorf("entry %d: %w", last, err)
		}
		if leaf.Time.Before(cutoff) {
			old = append(old, last)
		}
		return nil
	}, `SELECT idx, (SELECT leaf FROM entries WHERE entries.idx = contents.idx) FROM contents
		WHERE idx > $1 AND content <> '' ORDER BY idx LIMIT $2`, after, eraseBatch)
	return old, last, err
}

// erase blanks rows where they stand. Deleting one makes SQLite move its neighbours, and leave copies
// of them that secure_delete never overwrites.
func (tx *Tx) erase(indexes []int64) {
	var args arguments
	query := `UPDATE contents SET content = '' WHERE idx IN ` + list(&args, indexes)
	tx.stage(query, args...)
}

// Scrub takes erased text out of SQLite's files: until a checkpoint, it stands in the database's old
// pages and in the write-ahead log. PostgreSQL's files are its own to clean.
func (s *Store) Scrub(ctx context.Context) error {
	if s.backend.Lock != "" { // only SQLite needs no row lock
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var busy, frames, moved int
	if err := s.backend.Writer.QueryRowContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&busy, &frames, &moved); err != nil {
		return unavailable(err)
	}
	if busy != 0 {
		return errors.New("erased text is still in the store's files, because another process is using them")
	}
	return nil
}
