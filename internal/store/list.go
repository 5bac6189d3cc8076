package store

import (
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
	// Before bounds the index of the entry that opened the request.
	Before int64
	Limit  int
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
	where += ` AND ` + opened + ` < ` + args.add(f.Before) + ` ORDER BY ` + opened + ` DESC LIMIT ` + args.add(f.Limit)
	return v.requests(where, args...)
}

// Changed returns the requests under those mandates whose latest entry has an index from from up to,
// but not including, to, in the order of those entries.
func (v View) Changed(mandates []string, from, to int64) ([]*approval.Request, error) {
	args := arguments{from, to}
	where := `WHERE changed >= $1 AND changed < $2 AND ` + unindexedMandate + ` IN ` + list(&args, mandates) + ` ORDER BY changed`
	return v.requests(where, args...)
}
