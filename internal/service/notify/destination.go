// Package notify tells the operator's webhooks of requests that wait for an answer. Each notification
// in the store's outbox is delivered at least once, unless it is given up with a log line. It carries
// a link, and no token or erasable text. No part of a destination but its name reaches a log, an
// error or the store.
package notify

import (
	"net/url"
	"slices"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/writ/writ/internal/approval"
)

// Destination is one webhook.
type Destination struct {
	Name string
	// Mandates are the ids that it covers. Nil covers all.
	Mandates []string

	url    *url.URL
	slack  bool
	signer *standardwebhooks.Webhook // nil for Slack
}

func (d *Destination) covers(mandateID string) bool {
	return d.Mandates == nil || slices.Contains(d.Mandates, mandateID)
}

// Destinations is the content of a webhooks file.
type Destinations []*Destination

// For names the destinations that are told of a request. A chat is not told of one that is for its
// requester alone.
func (all Destinations) For(r *approval.Request) []string {
	var names []string
	for _, d := range all {
		if d.covers(r.MandateID) && (!d.slack || !r.Terms.Private()) {
			names = append(names, d.Name)
		}
	}
	return names
}
