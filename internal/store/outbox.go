package store

import (
	"crypto/rand"
	"database/sql"
	"time"
)

// Notification is a row of the outbox: a destination that is still to be told of a request.
type Notification struct {
	ID, RequestID, Destination string
	// Attempts counts the leases taken, and so tells their holders apart.
	Attempts int
	// Due is when it may next be leased.
	Due time.Time
}

// Enqueue adds a notification, unless the same one is already waiting.
func (tx *Tx) Enqueue(requestID, destination string, now time.Time) {
	tx.stageChange(nil, `INSERT INTO outbox (id, request_id, destination, attempts, due) VALUES ($1, $2, $3, 0, $4)
		ON CONFLICT (request_id, destination) DO NOTHING`, "msg_"+rand.Text(), requestID, destination, now.UnixMicro())
	tx.indexed(requestID, destination)
	tx.changed = append(tx.changed, requestID)
}

// NextNotification returns the destination's notification that is due first, or nil.
func (v View) NextNotification(destination string) (*Notification, error) {
	found, err := v.notifications(`WHERE destination = $1 ORDER BY due LIMIT 1`, destination)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	return &found[0], nil
}

// StrayNotifications returns up to limit notifications that are for none of those destinations and
// were due before that time.
func (v View) StrayNotifications(destinations []string, before time.Time, limit int) ([]Notification, error) {
	var args arguments
	where := `WHERE due < ` + args.add(before.UnixMicro())
	for _, name := range destinations {
		if storable(name) {
			where += ` AND destination <> ` + args.add(name)
		}
	}
	where += ` LIMIT ` + args.add(limit)
	return v.notifications(where, args...)
}

// Lease counts an attempt at a notification that this Tx has read, and keeps it from every other
// sender until that time.
func (tx *Tx) Lease(n *Notification, until time.Time) {
	n.Attempts++
	tx.stageChange(nil, `UPDATE outbox SET attempts = $1, due = $2 WHERE id = $3`,
		n.Attempts, until.UnixMicro(), n.ID)
}

// Postpone ends a lease and sets the time of the next attempt. It does nothing if another sender has
// taken a lease since.
func (tx *Tx) Postpone(n *Notification, due time.Time) {
	tx.stageChange(nil, `UPDATE outbox SET due = $1 WHERE id = $2 AND attempts = $3`,
		due.UnixMicro(), n.ID, n.Attempts)
}

// Dequeue removes a notification.
func (tx *Tx) Dequeue(n *Notification) {
	tx.stageChange(nil, `DELETE FROM outbox WHERE id = $1`, n.ID)
}

func (v View) notifications(where string, args ...any) ([]Notification, error) {
	var found []Notification
	err := v.each(func(rows *sql.Rows) error {
		var n Notification
		var due int64
		err := rows.Scan(&n.ID, &n.RequestID, &n.Destination, &n.Attempts, &due)
		n.Due = time.UnixMicro(due)
		found = append(found, n)
		return err
	}, `SELECT id, request_id, destination, attempts, due FROM outbox `+where, args...)
	return found, err
}
