package store

import (
	"database/sql"
	"strings"
	"time"

	"github.com/writ/writ/internal/activity"
)

// RefusalFilter selects refusals. A field with its zero value selects all, but for Mandates.
type RefusalFilter struct {
	// Mandates are the only ones selected, unless AnyMandate is set.
	Mandates                             []string
	AnyMandate                           bool
	Since, Until                         time.Time
	Caller, Agent, Clause, Code, Subject string
}

// RefusalPlace is a row's place in the listing. The zero value is before the first.
type RefusalPlace struct {
	First int64
	ID    string
}

// whose has the conditions that refusals and the counts of dropped ones share.
func (f *RefusalFilter) whose(args *arguments) []string {
	where := []string{`count > 0`}
	if !f.AnyMandate {
		where = append(where, `mandate_id IN `+list(args, f.Mandates))
	}
	if f.Caller != "" {
		where = append(where, `caller = `+args.add(f.Caller))
	}
	return where
}

// Refusals returns up to limit refusals past that place, the latest first. If there are more, next is not zero.
func (v View) Refusals(
	f RefusalFilter, after RefusalPlace, limit int,
) (found []activity.Refusal, next RefusalPlace, err error) {
	var args arguments
	where := f.whose(&args)
	for _, c := range [][2]string{{"agent", f.Agent}, {"clause", f.Clause}, {"code", f.Code}, {"subject", f.Subject}} {
		if c[1] != "" {
			where = append(where, c[0]+` = `+args.add(c[1]))
		}
	}
	if !f.Since.IsZero() { // the first condition is for the index
		where = append(where, `first_time >= `+args.add(f.Since.Truncate(activity.Window).UnixMicro()),
			`last_time >= `+args.add(f.Since.UnixMicro()))
	}
	if !f.Until.IsZero() {
		where = append(where, `first_time < `+args.add(f.Until.UnixMicro()))
	}
	if after.ID != "" {
		where = append(where, `(first_time, id) < (`+args.add(after.First)+`, `+args.add(after.ID)+`)`)
	}
	query := `SELECT id, ` + refusalColumns + ` FROM refusals WHERE ` + strings.Join(where, ` AND `) +
		` ORDER BY first_time DESC, id DESC LIMIT ` + args.add(limit+1)

	var r activity.Refusal
	var place RefusalPlace
	var last int64
	into := []any{&place.ID, &place.First, &last, &r.Count}
	for _, text := range refusalTexts(&r.Facts) {
		into = append(into, text)
	}
	into = append(into, &r.Shadow)
	err = v.each(func(rows *sql.Rows) error {
		if len(found) == limit {
			next = place
			return errEnough
		}
		err := rows.Scan(into...)
		r.First, r.Last = time.UnixMicro(place.First), time.UnixMicro(last)
		found = append(found, r)
		return err
	}, query, args...)
	return found, next, err
}

// DroppedRefusals counts those that found no room, in every hour that the filter's times touch. Of its other
// fields, only the mandates and the caller apply.
func (v View) DroppedRefusals(f RefusalFilter) (int64, error) {
	var args arguments
	where := f.whose(&args)
	if !f.Since.IsZero() {
		where = append(where, `hour >= `+args.add(f.Since.Truncate(time.Hour).UnixMicro()))
	}
	if !f.Until.IsZero() {
		where = append(where, `hour < `+args.add(f.Until.UnixMicro()))
	}
	sum, err := column[int64](v,
		`SELECT CAST(coalesce(sum(count), 0) AS BIGINT) FROM refusals_dropped WHERE `+strings.Join(where, ` AND `), args...)
	if err != nil {
		return 0, err
	}
	return sum[0], nil
}
