package upkeep

import (
	"context"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/service/notify"
)

// Sender returns what delivers the notifications that the service queues. It starts nothing.
func (k *Keeper) Sender() *notify.Sender {
	return &notify.Sender{
		Destinations: k.cfg.Webhooks, Store: k.cfg.Store, Log: k.cfg.Log, Link: k.cfg.Records.URL,
		Pending: func(r *approval.Request) bool {
			ctx, cancel := context.WithTimeout(context.Background(), ReadWithin)
			defer cancel()
			pending, err := k.cfg.Records.InState(k.cfg.Store.View(ctx), r, writv1.State_STATE_PENDING, k.cfg.Now())
			return pending || err != nil // a needless notification is better than a lost one
		},
	}
}
