package service

import (
	"context"
	"time"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/service/notify"
	"github.com/writ/writ/internal/store"
)

// queueNotifications has every destination that covers the request told of it, if tx commits.
func (s *Service) queueNotifications(tx *store.Tx, r *approval.Request, now time.Time) {
	for _, name := range s.cfg.Webhooks.For(r.MandateID) {
		tx.Enqueue(r.ID, name, now)
	}
}

// Sender returns what delivers the notifications that the service queues. It starts nothing.
func (s *Service) Sender() *notify.Sender {
	return &notify.Sender{
		Destinations: s.cfg.Webhooks, Store: s.cfg.Store, Log: s.cfg.Log, Link: s.requestURL,
		Pending: func(r *approval.Request) bool {
			ctx, cancel := context.WithTimeout(context.Background(), probeWithin)
			defer cancel()
			pending, err := s.inState(s.cfg.Store.View(ctx), r, writv1.State_STATE_PENDING, s.cfg.Now())
			return pending || err != nil // a needless notification is better than a lost one
		},
	}
}

// requestURL is the address of a request's page, or empty if there is no public URL.
func (s *Service) requestURL(id string) string {
	if s.cfg.PublicURL == "" {
		return ""
	}
	return s.cfg.PublicURL + "/approvals/requests/" + id
}
