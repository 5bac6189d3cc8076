package notify

import (
	"slices"
	"time"

	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/store"
)

const (
	requested = "approval.requested"
	approved  = "approval.approved"
	rejected  = "approval.rejected"
	withdrawn = "approval.withdrawn"
	expired   = "approval.expired"
	granted   = "approval.granted"
	reported  = "approval.reported"
)

var knownEvents = []string{requested, approved, rejected, withdrawn, expired, granted, reported}

// eventOf names the event of coming into each state.
var eventOf = map[approval.State]string{
	approval.Pending:                   requested,
	approval.Approved:                  approved,
	approval.Expired:                   expired,
	approval.State(approval.Rejected):  rejected,
	approval.State(approval.Withdrawn): withdrawn,
	approval.State(approval.Granted):   granted,
	approval.State(approval.Succeeded): reported,
	approval.State(approval.Failed):    reported,
}

// Announce queues, for each destination that is to hear of it, that a request has come into a state. It reads nothing.
func (all Destinations) Announce(tx *store.Tx, r *approval.Request, state approval.State, now time.Time) {
	n := store.Notification{RequestID: r.ID, Event: eventOf[state], Happened: now, Due: now}
	if state == approval.Expired && r.Expires.Before(now) {
		n.Happened = r.Expires
	}
	for _, d := range all {
		if d.hears(r) && d.lists(n.Event) {
			n.Destination = d.Name
			tx.Enqueue(n)
		}
	}
	switch {
	case !all.Watches(r) || n.Event == reported:
	case state == approval.Pending || state == approval.Approved:
		tx.Watch(r, state)
	default:
		tx.Unwatch(r.ID)
	}
}

// Watch reports whether any destination lists an event that can come about with no call.
func (all Destinations) Watch() bool { return slices.ContainsFunc(all, (*Destination).watches) }

// Watches is Watch for one request.
func (all Destinations) Watches(r *approval.Request) bool {
	return slices.ContainsFunc(all, func(d *Destination) bool { return d.watches() && d.hears(r) })
}

func (d *Destination) watches() bool { return d.lists(approved) || d.lists(expired) }
