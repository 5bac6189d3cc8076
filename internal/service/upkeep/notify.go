package upkeep

import (
	"context"
	"time"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/service/notify"
	"github.com/writ/writ/internal/store"
)

// Announce queues a change's event, if it has one, in the write that stores it. It reads nothing from the store.
func (k *Keeper) Announce(tx *store.Tx, change approval.Change, now time.Time) {
	if change.Became == "" {
		return
	}
	if change.Became == approval.Pending { // the caller may be gone again before the next review
		k.met.Store(change.Request.CallerID, true)
	}
	k.cfg.Webhooks.Announce(tx, change.Request, change.Became, now)
}

// Sender returns what delivers the notifications that the service queues. It starts nothing.
func (k *Keeper) Sender() *notify.Sender {
	return &notify.Sender{
		Destinations: k.cfg.Webhooks, Store: k.cfg.Store, Log: k.cfg.Log, Link: k.cfg.Records.URL,
		Count: k.cfg.Metrics.CountDeliveries,
		Pending: func(r *approval.Request) bool {
			ctx, cancel := context.WithTimeout(context.Background(), ReadWithin)
			defer cancel()
			pending, err := k.cfg.Records.InState(k.cfg.Store.View(ctx), r, writv1.State_STATE_PENDING, k.cfg.Now())
			return pending || err != nil // a needless notification is better than a lost one
		},
	}
}
