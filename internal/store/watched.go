package store

import (
	"database/sql"
	"time"

	"github.com/writ/writ/internal/approval"
)

// Watch notes the state in which an open request was last announced. An open request can change its state with no
// write, and this is how one replica alone comes to announce that.
func (tx *Tx) Watch(r *approval.Request, state approval.State) {
	tx.stageChange(nil, `INSERT INTO watched (request_id, state, expires) VALUES ($1, $2, $3)
		ON CONFLICT (request_id) DO UPDATE SET state = excluded.state`, r.ID, string(state), r.Expires.UnixMicro())
}

// Unwatch undoes Watch.
func (tx *Tx) Unwatch(requestID string) {
	tx.stageChange(nil, `DELETE FROM watched WHERE request_id = $1`, requestID)
}

// Watched gives the state of each of those requests that is watched.
func (v View) Watched(requestIDs []string) (map[string]approval.State, error) {
	var args arguments
	query := `SELECT request_id, state FROM watched WHERE request_id IN ` + list(&args, requestIDs)
	states := map[string]approval.State{}
	err := v.each(func(rows *sql.Rows) error {
		var id, state string
		err := rows.Scan(&id, &state)
		states[id] = approval.State(state)
		return err
	}, query, args...)
	return states, err
}

// WatchedPast names up to limit watched requests that had expired by that time, the earliest first.
func (v View) WatchedPast(at time.Time, limit int) ([]string, error) {
	return column[string](v, `SELECT request_id FROM watched WHERE expires <= $1 ORDER BY expires LIMIT $2`,
		at.UnixMicro(), limit)
}
