package store

import (
	"crypto/rand"
	"database/sql"
	"time"
)

// Notification is a row of the outbox: a destination that is still to be told of an event.
type Notification struct {
	ID, RequestID, Destination, Event string
	// Happened means nothing in a row of the first release, which is of the request's opening.
	Happened time.Time
	// Attempts counts the leases taken, and so tells their holders apart.
	Attempts int
	// Due is when it may next be leased. That is never within a pause of its destination.
	Due time.Time
}

// Enqueue adds a notification, and gives it its id.
func (tx *Tx) Enqueue(n Notification) {
	tx.stageChange(nil, `INSERT INTO outbox (id, request_id, destination, attempts, due, event, happened)
		VALUES ($1, $2, $3, 0, $4, $5, $6)`,
		"msg_"+rand.Text(), n.RequestID, n.Destination, n.Due.UnixMicro(), n.Event, n.Happened.UnixMicro())
	tx.indexed(n.Destination)
	tx.changed = append(tx.changed, n.RequestID)
}

// NextNotification returns the destination's notification that is due first, or nil.
func (v View) NextNotification(destination string) (*Notification, error) {
	found, err := v.notifications(`WHERE destination = $1 ORDER BY due LIMIT 1`, destination)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	return &found[0], nil
}

// Pause keeps every sender from a destination until that time, in place of any earlier pause.
func (tx *Tx) Pause(destination string, until time.Time) {
	tx.stageChange(nil, `INSERT INTO pauses (destination, until) VALUES ($1, $2)
		ON CONFLICT (destination) DO UPDATE SET until = excluded.until`, destination, until.UnixMicro())
	tx.indexed(destination)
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
		var due, paused, happened int64
		err := rows.Scan(&n.ID, &n.RequestID, &n.Destination, &n.Event, &happened, &n.Attempts, &due, &paused)
		n.Due, n.Happened = time.UnixMicro(max(due, paused)), time.UnixMicro(happened)
		found = append(found, n)
		return err
	}, `SELECT id, request_id, destination, event, happened, attempts, due,
		coalesce((SELECT until FROM pauses WHERE pauses.destination = outbox.destination), 0) FROM outbox `+where, args...)
	return found, err
}
