package store

import (
	"context"
	"database/sql"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/writ/writ/internal/approval"
)

// The table request_counts has running sums, so that the figures of a period cost the same however many requests it
// had. A request counts under the time at which it was opened. One of 09:20 that is answered in 100 seconds adds 1 to
//
//	figure      start  wait
//	opened      09:00  0     when it is opened
//	hour waits  09:00  120   when it is answered
//	day waits   00:00  120   likewise, so that a month is 30 sets of waits and not 720
const (
	figureOpened    = "opened"
	figureHourWaits = "hour waits"
	figureDayWaits  = "day waits"

	day = 24 * time.Hour
)

// countKey is the primary key of request_counts.
type countKey struct {
	figure, mandateID string
	start             int64
	wait              approval.Wait
	private           int64
}

// countChange is what to add to a row, for requests that were opened by the entries from first to last.
type countChange struct{ by, first, last int64 }

type countChanges map[countKey]countChange

// add counts a request, or with -1 takes it away.
func (c countChanges) add(r *approval.Request, by int64) {
	under := func(figure string, span time.Duration, wait approval.Wait) {
		k := countKey{figure, r.MandateID, r.Created.Truncate(span).UnixMicro(), wait, 0}
		if r.Terms.Private() {
			k.private = 1
		}
		was, found := c[k]
		if !found {
			was.first = r.Entry
		}
		c[k] = countChange{was.by + by, min(was.first, r.Entry), max(was.last, r.Entry)}
	}
	under(figureOpened, time.Hour, 0)
	if wait := r.Waited(); wait != approval.Unanswered {
		under(figureHourWaits, time.Hour, wait)
		under(figureDayWaits, day, wait)
	}
}

// statements makes the changes, which most often takes one statement or none.
func (c countChanges) statements() (all []Statement) {
	const rowsAtOnce = 100
	maps.DeleteFunc(c, func(_ countKey, change countChange) bool { return change.by == 0 })
	for keys := range slices.Chunk(slices.Collect(maps.Keys(c)), rowsAtOnce) {
		var args arguments
		rows := make([]string, len(keys))
		for i, k := range keys {
			rows[i] = list(&args,
				[]any{k.figure, k.mandateID, k.start, int64(k.wait), k.private, c[k].by, c[k].first, c[k].last})
		}
		all = append(all, Statement{Args: args, Query: `INSERT INTO request_counts AS c
			(figure, mandate_id, start, wait, private, requests, first_entry, last_entry)
			VALUES ` + strings.Join(rows, ", ") + `
			ON CONFLICT (figure, mandate_id, start, wait, private) DO UPDATE SET
			requests = c.requests + excluded.requests,
			first_entry = CASE WHEN c.first_entry < excluded.first_entry THEN c.first_entry ELSE excluded.first_entry END,
			last_entry = CASE WHEN c.last_entry > excluded.last_entry THEN c.last_entry ELSE excluded.last_entry END`})
	}
	return all
}

// count keeps the sums in step with a Put. It reads nothing, and a grant or a report changes no sum.
func (tx *Tx) count(before, after *approval.Request) {
	changes := countChanges{}
	if before != nil {
		changes.add(before, -1)
	}
	changes.add(after, 1)
	for _, s := range changes.statements() {
		tx.stageChange(nil, s.Query, s.Args...)
	}
}

// countHistory counts the requests from before the table, if its migration left the mark that there are some.
// No server can write meanwhile: an older one is fenced off, and any other has to migrate first.
func countHistory(ctx context.Context, db *sql.DB) error {
	const mark = `FROM request_counts WHERE figure = 'uncounted'`
	if marks, err := column[int](View{ctx: ctx, db: db}, `SELECT requests `+mark); err != nil || len(marks) == 0 {
		return err
	}
	changes := countChanges{}
	for after, more := int64(-1), true; more; {
		more = false
		if err := (View{ctx: ctx, db: db}).each(func(rows *sql.Rows) error {
			var record []byte
			err := rows.Scan(&after, &record)
			// A damaged record fails where it is read, and must not keep the store from opening.
			r := new(approval.Request)
			if _, damage := decodeRecord(record, r); damage == nil && r.ID != "" {
				changes.add(r, 1)
			}
			more = true
			return err
		}, `SELECT opened, record FROM requests WHERE opened > $1 ORDER BY opened LIMIT 1000`, after); err != nil {
			return err
		}
	}
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // it fails after a commit
	for _, s := range append(changes.statements(), Statement{Query: `DELETE ` + mark}) {
		if _, err := tx.ExecContext(ctx, s.Query, s.Args...); err != nil {
			return err
		}
	}
	return tx.Commit()
}

// Period selects the requests that were opened in some whole hours.
type Period struct {
	// Everything selects them all, as for an auditor. Otherwise Mandates must hold a request's mandate.
	Everything bool
	Mandates   []string
	// Private also selects those that only their requester may see.
	Private bool
	// Since and Until are widened to whole hours of UTC.
	Since, Until time.Time
}

func (p Period) hours() (since, until time.Time) {
	return p.Since.Truncate(time.Hour), p.Until.Add(time.Hour - 1).Truncate(time.Hour)
}

// rows gives the condition for one figure's rows, between two times.
func (p Period) rows(args *arguments, figure string, since, until time.Time) string {
	where := ` FROM request_counts WHERE figure = '` + figure + `'`
	if !p.Everything {
		where += ` AND mandate_id IN ` + list(args, p.Mandates)
	}
	if !p.Private {
		where += ` AND private = 0`
	}
	return where + ` AND start >= ` + args.add(since.UnixMicro()) + ` AND start < ` + args.add(until.UnixMicro())
}

// RequestCounts are the figures of a period.
type RequestCounts struct {
	// Opened is by the start of the hour, in Unix microseconds.
	Opened map[int64]int64
	// Waits leaves out the requests that are unanswered. Those are either Waiting or Expired.
	Waits            map[approval.Wait]int64
	Waiting, Expired int64
}

// CountRequests reads the sums and the live requests, and no past request. It makes one query, since between two a
// request could be answered, and would then seem to have expired.
func (v View) CountRequests(p Period, now time.Time) (RequestCounts, error) {
	var args arguments
	since, until := p.hours()
	sum := func(by, figure string, since, until time.Time) string {
		return `SELECT '` + by + `', ` + by + `, CAST(sum(requests) AS BIGINT), ''` +
			p.rows(&args, figure, since, until) + ` GROUP BY ` + by + ` UNION ALL `
	}
	firstDay, lastDay := since.Add(day-1).Truncate(day), until.Truncate(day)
	if firstDay.After(lastDay) {
		firstDay, lastDay = until, until
	}
	query := sum("start", figureOpened, since, until) + sum("wait", figureHourWaits, since, firstDay) +
		sum("wait", figureDayWaits, firstDay, lastDay) + sum("wait", figureHourWaits, lastDay, until) +
		`SELECT 'live', 0, 0, record FROM requests WHERE stage = 'open' AND until > ` + args.add(now.UnixMicro())
	if !p.Everything {
		query += ` AND ` + unindexedMandate + ` IN ` + list(&args, p.Mandates)
	}
	c := RequestCounts{Opened: map[int64]int64{}, Waits: map[approval.Wait]int64{}}
	err := v.each(func(rows *sql.Rows) error {
		var by string
		var key, n int64
		var record []byte
		if err := rows.Scan(&by, &key, &n, &record); err != nil {
			return err
		}
		switch {
		case by == "live":
			r := new(approval.Request)
			if _, err := decodeRecord(record, r); err != nil {
				return err
			}
			if r.Waited() == approval.Unanswered && (p.Private || !r.Terms.Private()) &&
				!r.Created.Before(since) && r.Created.Before(until) {
				c.Waiting, c.Expired = c.Waiting+1, c.Expired-1
			}
		case n == 0:
		case by == "start":
			c.Opened[key], c.Expired = n, c.Expired+n
		default:
			c.Waits[approval.Wait(key)] += n
			c.Expired -= n
		}
		return nil
	}, query, args...)
	return c, err
}

// EntriesOf bounds the indexes of the entries that opened a period's requests: from first, and below end.
func (v View) EntriesOf(p Period) (first, end int64, err error) {
	var args arguments
	since, until := p.hours()
	query := `SELECT coalesce(min(first_entry), 0), coalesce(max(last_entry) + 1, 0)` +
		p.rows(&args, figureOpened, since, until)
	err = v.each(func(rows *sql.Rows) error { return rows.Scan(&first, &end) }, query, args...)
	return first, end, err
}

// HadPrivate returns those of the mandates under which a private request has been opened since that time.
func (v View) HadPrivate(mandates []string, since time.Time) ([]string, error) {
	var args arguments
	query := `SELECT DISTINCT mandate_id FROM request_counts WHERE figure = '` + figureOpened + `' AND private = 1
		AND mandate_id IN ` + list(&args, mandates) + ` AND start >= ` + args.add(since.Truncate(time.Hour).UnixMicro())
	return column[string](v, query, args...)
}
