package upkeep

import (
	"context"
	"time"
)

// ReadWithin bounds a read of the store that no call is waiting for.
const ReadWithin = 2 * time.Second

// StoreUp reports whether the store answered the latest probe. It never waits.
func (k *Keeper) StoreUp() bool { return !k.storeDown.Load() }

// ProbeStore reads from the store, and logs when the result differs from the last.
func (k *Keeper) ProbeStore(ctx context.Context) {
	probe, cancel := context.WithTimeout(ctx, ReadWithin)
	defer cancel()
	_, err := k.cfg.Store.View(probe).Head()
	switch down := err != nil; {
	case ctx.Err() != nil || k.storeDown.Swap(down) == down:
	case down:
		k.cfg.Log.Error("the store is down", "error", err)
	default:
		k.cfg.Log.Info("the store is up again")
	}
}
