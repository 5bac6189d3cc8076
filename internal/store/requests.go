package store

import (
	"cmp"
	"database/sql"
	"errors"
	"slices"
	"time"

	"github.com/writ/writ/internal/approval"
)

// storedRequest is a row of requests.
type storedRequest struct {
	*approval.Request
	// source is the record's text, if that has members which this version does not know.
	source []byte
}

func scanRequest(row Row) (storedRequest, error) {
	r := storedRequest{Request: new(approval.Request)}
	record, err := scanOne[[]byte](row)
	if err == nil {
		r.source, err = decodeRecord(record, r.Request)
	}
	if err == nil && r.ID == "" {
		err = errors.New("a request's record has no id")
	}
	return r, err
}

// requestPut describes a Put. The Request of before is nil for a new one.
type requestPut struct{ before, after storedRequest }

// Put stores a request, new or changed. It follows the Log of the event that changed it, so that
// no request changes without an audit entry.
func (tx *Tx) Put(r *approval.Request) error {
	if len(tx.entries) == 0 {
		return errors.New("a request cannot change without an audit entry")
	}
	if _, seen := tx.seen[r.ID]; !seen && r.Entry < tx.logSize {
		if _, err := tx.Request(r.ID); err != nil {
			return err
		}
	}
	put := requestPut{before: tx.seen[r.ID], after: storedRequest{Request: r.Clone()}}
	record, err := encodeRecord(r, put.before.Request, put.before.source)
	if err != nil {
		return err
	}
	if put.before.source != nil {
		put.after.source = record
	}
	tx.seen[r.ID] = put.after
	tx.stageChange(put, `INSERT INTO requests
		(opened, id, caller, mandate_id, operation_digest, stage, until, changed, record, caller_id)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
		ON CONFLICT (opened) DO UPDATE SET
			stage = excluded.stage, until = excluded.until, changed = excluded.changed, record = excluded.record`,
		r.Entry, r.ID, r.Caller, r.MandateID, r.OperationDigest, string(r.Stage), r.Until().UnixMicro(),
		tx.entries[len(tx.entries)-1].Index, string(record), r.CallerID)
	tx.count(put.before.Request, r)
	tx.indexed(r.OperationDigest, r.Caller, r.MandateID)
	tx.changed = append(tx.changed, r.ID)
	return nil
}

// requestsKey stands for the requests that a condition selects. selects must say the same in Go.
func requestsKey(name any, selects func(*approval.Request) bool, where string, args ...any) lookup[storedRequest] {
	return lookup[storedRequest]{
		name: name, query: `SELECT record FROM requests WHERE ` + where, args: args, scan: scanRequest,
		follow: func(rows []storedRequest, change any) []storedRequest {
			put, ok := change.(requestPut)
			if !ok {
				return rows
			}
			rows = slices.DeleteFunc(rows, func(r storedRequest) bool { return r.ID == put.after.ID })
			if selects(put.after.Request) {
				rows = append(rows, put.after)
			}
			return rows
		},
	}
}

// copies returns a key's requests as the caller's own.
func (v View) copies(k lookup[storedRequest]) ([]*approval.Request, error) {
	rows, err := get(v, k)
	var found []*approval.Request
	for _, r := range rows {
		if _, seen := v.seen[r.ID]; !seen && v.seen != nil {
			v.seen[r.ID] = r
		}
		found = append(found, r.Clone())
	}
	return found, err
}

// RequestKey declares a call of View.Request.
func RequestKey(id string) Key { return requestKey(id) }

func requestKey(id string) lookup[storedRequest] {
	type name string
	return requestsKey(name(id), func(r *approval.Request) bool { return r.ID == id }, `id = $1`, id)
}

// Request returns the request with that id, or nil.
func (v View) Request(id string) (*approval.Request, error) {
	found, err := v.copies(requestKey(id))
	if err != nil || len(found) == 0 {
		return nil, err
	}
	return found[0], nil
}

// HistoryKey declares a call of View.History.
func HistoryKey(s approval.Subject, since time.Time) Key { return historyKey(s, since.UnixMicro()) }

func historyKey(s approval.Subject, since int64) lookup[storedRequest] {
	type name struct {
		operation, caller, mandateID string
		since                        int64
	}
	selects := func(r *approval.Request) bool {
		return r.OperationDigest == s.OperationDigest && r.Caller == s.Caller && r.MandateID == s.MandateID &&
			r.Until().UnixMicro() >= since
	}
	// The order is for PostgreSQL. In a new store every index looks as good, and it would keep to the mandate's.
	return requestsKey(name{s.OperationDigest, s.Caller, s.MandateID, since}, selects,
		`operation_digest = $1 AND caller = $2 AND mandate_id = $3 AND until >= $4 ORDER BY until`,
		s.OperationDigest, s.Caller, s.MandateID, since)
}

// History returns the requests for the subject's operation that still mattered at that time, in the
// order in which they cease to.
func (v View) History(s approval.Subject, since time.Time) (approval.History, error) {
	found, err := v.copies(historyKey(s, since.UnixMicro()))
	slices.SortFunc(found, func(a, b *approval.Request) int {
		return cmp.Or(a.Until().Compare(b.Until()), cmp.Compare(a.Entry, b.Entry))
	})
	return found, err
}

// GrantedKey declares a call of View.Granted.
func GrantedKey(s approval.Subject, since time.Time) Key { return grantedKey(s, since.UnixMicro()) }

func grantedKey(s approval.Subject, since int64) lookup[storedRequest] {
	type name [3]string
	selects := func(r *approval.Request) bool {
		return r.OperationDigest == s.OperationDigest && r.Caller == s.Caller && r.MandateID == s.MandateID && r.Grant != nil
	}
	return requestsKey(name{s.OperationDigest, s.Caller, s.MandateID}, selects,
		`operation_digest = $1 AND caller = $2 AND mandate_id = $3 AND until >= $4
			AND stage || '' IN ('granted', 'succeeded', 'failed') ORDER BY until DESC LIMIT 1`,
		s.OperationDigest, s.Caller, s.MandateID, since)
}

// Granted returns the request for the subject's operation that was granted last since that time, or nil.
func (v View) Granted(s approval.Subject, since time.Time) (*approval.Request, error) {
	found, err := v.copies(grantedKey(s, since.UnixMicro()))
	if err != nil || len(found) == 0 {
		return nil, err
	}
	return slices.MaxFunc(found, func(a, b *approval.Request) int { return a.Until().Compare(b.Until()) }), nil
}

// LiveKey declares a call of View.CountLive.
func LiveKey(caller, callerID string, now time.Time) Key {
	return liveKey(caller, callerID, now.UnixMicro())
}

func liveKey(caller, callerID string, now int64) lookup[int] {
	type name [2]string
	count := func(r *approval.Request) int {
		if r != nil && r.Stage == approval.Open && r.Caller == caller && r.Until().UnixMicro() > now &&
			(r.CallerID == callerID || r.CallerID == "") {
			return 1
		}
		return 0
	}
	return lookup[int]{
		name: name{caller, callerID}, scan: scanOne[int], args: []any{caller, callerID, now},
		query: `SELECT count(*) FROM requests WHERE stage = 'open' AND caller = $1 AND caller_id IN ($2, '') AND until > $3`,
		follow: func(rows []int, change any) []int {
			if put, ok := change.(requestPut); ok {
				rows[0] += count(put.after.Request) - count(put.before.Request)
			}
			return rows
		},
	}
}

// CountLive returns how many live requests a caller has. A batch counts once for each caller, at the
// time that its first write gave, so a request that expired while the writes waited may be among them.
func (v View) CountLive(caller, callerID string, now time.Time) (int, error) {
	counts, err := get(v, liveKey(caller, callerID, now.UnixMicro()))
	if err != nil {
		return 0, err
	}
	return counts[0], nil
}

func (v View) requests(where string, args ...any) ([]*approval.Request, error) {
	var found []*approval.Request
	err := v.each(func(rows *sql.Rows) error {
		r, err := scanRequest(rows)
		found = append(found, r.Request)
		return err
	}, `SELECT record FROM requests `+where, args...)
	return found, err
}
