package store

import (
	"cmp"
	"database/sql"
	"slices"
	"time"

	"github.com/writ/writ/internal/approval"
)

// unindexedMandate keeps a planner from the indexes that begin with the mandate, where another is far narrower.
const unindexedMandate = `mandate_id || ''`

// Filter selects requests.
type Filter struct {
	// Mandates must hold the request's mandate.
	Mandates []string
	// ID, if set, is the request's id.
	ID string
	// Stage, if set, is the request's stage.
	Stage approval.Stage
	// LiveAt, if set, is a time at which the request is live.
	LiveAt time.Time
	// From and Before bound the index of the entry that opened the request.
	From, Before int64
	Limit        int
}

// Requests returns the newest requests that pass the filter, newest first.
func (v View) Requests(f Filter) ([]*approval.Request, error) {
	var args arguments
	mandate, opened := "mandate_id", "opened"
	if f.ID != "" || !f.LiveAt.IsZero() {
		// Sort the few that pass, rather than walk a mandate's whole history in order.
		mandate, opened = unindexedMandate, "opened + 0"
	}
	where := `WHERE ` + mandate + ` IN ` + list(&args, f.Mandates)
	if f.ID != "" {
		where += ` AND id = ` + args.add(f.ID)
	}
	switch {
	case !f.LiveAt.IsZero():
		where += ` AND stage = 'open' AND until > ` + args.add(f.LiveAt.UnixMicro())
	case f.Stage != "":
		where += ` AND stage = ` + args.add(string(f.Stage))
	}
	if f.From > 0 {
		where += ` AND ` + opened + ` >= ` + args.add(f.From)
	}
	where += ` AND ` + opened + ` < ` + args.add(f.Before) + ` ORDER BY ` + opened + ` DESC LIMIT ` + args.add(f.Limit)
	return v.requests(where, args...)
}

// Opening names a request by the index of the entry that opened it.
type Opening struct {
	Entry     int64
	MandateID string
}

// Live names every request that is live at that time, newest first.
func (v View) Live(at time.Time) ([]Opening, error) {
	var live []Opening
	err := v.each(func(rows *sql.Rows) error {
		var o Opening
		err := rows.Scan(&o.Entry, &o.MandateID)
		live = append(live, o)
		return err
	}, `SELECT opened, mandate_id FROM requests WHERE stage = 'open' AND until > $1`, at.UnixMicro())
	// An ORDER BY would tempt a planner to walk the whole history in order.
	slices.SortFunc(live, func(a, b Opening) int { return cmp.Compare(b.Entry, a.Entry) })
	return live, err
}

// OpenedBy returns the requests that those entries opened, newest first.
func (v View) OpenedBy(entries []int64) ([]*approval.Request, error) {
	if len(entries) == 0 {
		return nil, nil
	}
	var args arguments
	where := `WHERE opened IN ` + list(&args, entries) + ` ORDER BY opened DESC`
	return v.requests(where, args...)
}

// Changed returns the requests under those mandates whose latest entry has an index from from up to,
// but not including, to, in the order of those entries.
func (v View) Changed(mandates []string, from, to int64) ([]*approval.Request, error) {
	args := arguments{from, to}
	where := `WHERE changed >= $1 AND changed < $2 AND ` + unindexedMandate + ` IN ` + list(&args, mandates) + ` ORDER BY changed`
	return v.requests(where, args...)
}
