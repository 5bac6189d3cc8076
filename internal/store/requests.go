package store

import (
	"database/sql"
	"encoding/json"
	"errors"
	"time"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/writ/writ/internal/approval"
)

// Put stores a request, new or changed. It follows the Log of the event that changed it, so that
// no request changes without an audit entry.
func (tx *Tx) Put(r *approval.Request) error {
	if len(tx.entries) == 0 {
		return errors.New("a request cannot change without an audit entry")
	}
	record, err := json.Marshal(r)
	if err != nil {
		return err
	}
	tx.stage(`INSERT INTO requests (opened, id, caller, mandate_id, operation_digest, stage, until, changed, record)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
		ON CONFLICT (opened) DO UPDATE SET
			stage = excluded.stage, until = excluded.until, changed = excluded.changed, record = excluded.record`,
		r.Entry, r.ID, r.Caller, r.MandateID, r.OperationDigest, string(r.Stage), r.Until().UnixMicro(),
		tx.entries[len(tx.entries)-1].Index, string(record))
	tx.indexed(r.OperationDigest, r.Caller, r.MandateID)
	tx.changed = append(tx.changed, r.ID)
	return nil
}

// Request returns the request with that id, or nil.
func (v View) Request(id string) (*approval.Request, error) {
	found, err := v.requests(`WHERE id = $1`, id)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	return found[0], nil
}

// History returns the requests for the subject's operation that still mattered at that time.
func (v View) History(s approval.Subject, since time.Time) (approval.History, error) {
	return v.requests(`WHERE operation_digest = $1 AND caller = $2 AND mandate_id = $3 AND until >= $4`,
		s.OperationDigest, s.Caller, s.MandateID, since.UnixMicro())
}

// CountLive returns how many live requests a caller has.
func (v View) CountLive(caller string, now time.Time) (int, error) {
	counts, err := column[int](v, `SELECT count(*) FROM requests WHERE stage = 'open' AND caller = $1 AND until > $2`,
		caller, now.UnixMicro())
	if err != nil {
		return 0, err
	}
	return counts[0], nil
}

func (v View) requests(where string, args ...any) ([]*approval.Request, error) {
	var found []*approval.Request
	err := v.each(func(rows *sql.Rows) error {
		var record []byte
		if err := rows.Scan(&record); err != nil {
			return err
		}
		r := new(approval.Request)
		found = append(found, r)
		return jsonv2.Unmarshal(record, r) // twice as fast, and a flow reads five times
	}, `SELECT record FROM requests `+where, args...)
	return found, err
}
