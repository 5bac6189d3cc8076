package store

import (
	"cmp"
	"database/sql"
	"slices"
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
	// Private are mandates under which no refusal is selected that names a user.
	Private []string
}

// RefusalPlace is a row's place in the listing. The zero value is before the first.
type RefusalPlace struct {
	First int64
	ID    string
}

// whose has the conditions that refusals and the counts of dropped ones share.
func (f *RefusalFilter) whose(args *arguments) []string {
	where := []string{`count > 0`} // which a free slot lacks
	if !f.AnyMandate {
		where = append(where, `mandate_id IN `+list(args, f.Mandates))
	}
	if f.Caller != "" {
		where = append(where, `caller = `+args.add(f.Caller))
	}
	return where
}

func (f *RefusalFilter) matchesTexts(r *activity.Facts) bool {
	return cmp.Or(f.Agent, r.Agent) == r.Agent && cmp.Or(f.Clause, r.Clause) == r.Clause &&
		cmp.Or(f.Code, r.Code) == r.Code && cmp.Or(f.Subject, r.Subject) == r.Subject &&
		(r.User == "" || !slices.Contains(f.Private, r.MandateID))
}

// Refusals returns up to limit refusals past that place, the latest first. If there are more, next is not zero.
func (v View) Refusals(
	f RefusalFilter, after RefusalPlace, limit int,
) (found []activity.Refusal, next RefusalPlace, err error) {
	var args arguments
	where := f.whose(&args)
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
	query := `SELECT id, first_time, last_time, count, caller, mandate_id,
		(SELECT text FROM refusal_texts WHERE refusal_texts.slot = refusals.slot)
		FROM refusals WHERE ` + strings.Join(where, ` AND `) + ` ORDER BY first_time DESC, id DESC`
	if f.matchesTexts(&activity.Facts{}) && len(f.Private) == 0 { // it names none, so every row will count
		query += ` LIMIT ` + args.add(limit+1)
	}
	var latest RefusalPlace
	err = v.each(func(rows *sql.Rows) error {
		var r activity.Refusal
		var place RefusalPlace
		var last int64
		var text sql.RawBytes
		if err := rows.Scan(&place.ID, &place.First, &last, &r.Count, &r.Caller, &r.MandateID, &text); err != nil {
			return err
		}
		switch unpackFacts(text, &r.Facts); {
		case !f.matchesTexts(&r.Facts):
			return nil
		case len(found) == limit:
			next = latest
			return errEnough
		}
		r.First, r.Last = time.UnixMicro(place.First), time.UnixMicro(last)
		found, latest = append(found, r), place
		return nil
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
