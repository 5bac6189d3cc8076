package upkeep

import (
	"context"
	"time"
)

// ReadWithin bounds a read of the store that no call is waiting for.
const ReadWithin = 2 * time.Second

// newReasonAfter keeps reasons that differ in some detail, such as a port, from filling the log.
const newReasonAfter = 5 * time.Second

// probed is what the latest probe of the store found.
type probed struct {
	logID string
	fault error
}

// Store names the store, with no user or password, and its audit log. fault says why the latest probe
// found it down. It never waits.
func (k *Keeper) Store() (name, logID string, fault error) {
	if k.site != nil {
		name = k.site.Name()
	}
	latest := k.probed.Load()
	return name, latest.logID, latest.fault
}

// StoreUp reports whether the latest probe found the store fit for reads and writes. It never waits.
func (k *Keeper) StoreUp() bool { return k.probed.Load().fault == nil }

// ProbeStore looks at the store, and logs when the result differs from the last. Attend must come first.
func (k *Keeper) ProbeStore(ctx context.Context) {
	probe, cancel := context.WithTimeout(ctx, ReadWithin)
	defer cancel()
	head, err := k.cfg.Store.Probe(probe, k.site)
	if ctx.Err() != nil {
		return
	}
	before := k.probed.Load()
	if head.LogID == "" {
		head.LogID = before.logID
	}
	k.probed.Store(&probed{head.LogID, err})
	switch {
	// The first reason is often only a broken connection, and a later one the cause.
	case err != nil && (before.fault == nil || err.Error() != k.downReason && time.Since(k.downLogged) > newReasonAfter):
		k.downReason, k.downLogged = err.Error(), time.Now()
		k.cfg.Log.Error("the store is down", "store", k.site.Name(), "error", err)
	case err == nil && before.fault != nil:
		k.cfg.Log.Info("the store is up again", "store", k.site.Name(), "log_id", head.LogID)
	}
}
