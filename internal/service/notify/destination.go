// Package notify tells the operator's webhooks what becomes of requests. Each notification in the store's
// outbox is delivered at least once, unless it is given up with a log line. It carries a link, and nothing
// that gives power over the request. Erasable text is read as it is sent, and is never copied to the outbox.
// No part of a destination but its name reaches a log, an error or the store.
package notify

import (
	"net/url"
	"slices"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/writ/writ/internal/approval"
)

// Destinations is the content of a webhooks file.
type Destinations []*Destination

// Destination is one webhook.
type Destination struct {
	Name string
	// Mandates are the ids that it covers. Nil covers all.
	Mandates []string

	url     *url.URL
	slack   bool
	listed  []string // nil if the file lists no events
	details bool
	signer  *standardwebhooks.Webhook // nil for Slack
}

func (d *Destination) covers(mandateID string) bool {
	return d.Mandates == nil || slices.Contains(d.Mandates, mandateID)
}

// hears keeps a chat from knowing of a request that is for its requester alone.
func (d *Destination) hears(r *approval.Request) bool {
	return d.covers(r.MandateID) && (!d.slack || !r.Terms.Private())
}

func (d *Destination) events() []string {
	if d.listed == nil {
		return []string{requested}
	}
	return d.listed
}

func (d *Destination) lists(event string) bool { return slices.Contains(d.events(), event) }
