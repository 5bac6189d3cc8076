// Package upkeep is the work that no call asks for: probing the store, taking in new keys and freezes,
// logging changes to the rules, indexing the log, erasing old text, and announcing and delivering events.
// What it has learnt is read without waiting, so that Check never depends on the store.
package upkeep

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/service/catalog"
	"github.com/writ/writ/internal/service/keyring"
	"github.com/writ/writ/internal/service/notify"
	"github.com/writ/writ/internal/service/records"
	"github.com/writ/writ/internal/service/telemetry"
	"github.com/writ/writ/internal/store"
)

const (
	refreshEvery = time.Second
	// sweepEvery is the longest between two sweeps for old text.
	sweepEvery = time.Minute
	// complainEvery is how often a lasting fault is logged again.
	complainEvery = time.Minute
)

// Config is what a Keeper is made of.
type Config struct {
	Principals *identity.Registry
	Mandates   *catalog.Catalog
	Metrics    *telemetry.Metrics
	Keys       *keyring.Ring
	Store      *store.Store
	Records    *records.Reader
	Webhooks   notify.Destinations
	Log        *slog.Logger
	Now        func() time.Time
	// Retention is how long the text beside an audit entry is kept, or 0 for ever.
	Retention time.Duration
}

// Keeper does the upkeep of one server.
type Keeper struct {
	cfg    Config
	frozen atomic.Pointer[frozenSet]
	probed atomic.Pointer[probed]
	// downReason is why the store was last logged as down, at downLogged.
	downReason string
	downLogged time.Time
	// freezesChanged has the server show that at once, for a command that waits.
	freezesChanged chan struct{}
	// site is nil until Attend. showing is held while it is shown something.
	site    store.Site
	showing sync.Mutex

	keysFolder, keysDiffer fault
	// claimed holds the fingerprints that the store is known to have.
	claimed []string
	// scrubbed is set while no erased text can be left in the store's files.
	scrubbed bool
	// met has as keys the ids of the principals that this server has ever had.
	met sync.Map

	effect  effect
	ruleLog ruleLog
}

// New returns a Keeper. It starts nothing.
func New(cfg Config) *Keeper {
	k := &Keeper{cfg: cfg, freezesChanged: make(chan struct{}, 1)}
	k.frozen.Store(new(frozenSet))
	k.probed.Store(new(probed))
	return k
}

// fault is an error or nil, which one task sets and anyone reads.
type fault struct{ latest atomic.Pointer[error] }

func (f *fault) set(err error) { f.latest.Store(&err) }

func (f *fault) get() error {
	if err := f.latest.Load(); err != nil {
		return *err
	}
	return nil
}

// Start reads from the store what calls rely on. It must succeed before the first call.
func (k *Keeper) Start(ctx context.Context) error {
	if err := k.claimKeys(ctx); err != nil {
		return err
	}
	return k.readFreezes(ctx)
}

// Run repeats the tasks until ctx ends. Each task runs apart, so that a store that hangs
// never delays a revocation.
func (k *Keeper) Run(ctx context.Context) {
	var tasks sync.WaitGroup
	repeat := func(interval time.Duration, failure string, task func(context.Context) error) {
		tasks.Go(func() { k.keepDoing(ctx, interval, failure, task) })
	}
	repeat(refreshEvery, "the keys folder has a fault", func(context.Context) error { return k.reloadKeys() })
	repeat(refreshEvery, "new keys are not recorded in the store", k.claimKeys)
	repeat(refreshEvery, "freezes cannot be read, so the last ones read stand", k.readFreezes)
	if k.site != nil {
		repeat(refreshEvery, "commands cannot see that this server uses the store", k.showPresence)
		repeat(refreshEvery, "replicas have different keys", k.compareKeys)
		tasks.Go(func() { k.showChanges(ctx) })
		tasks.Go(func() {
			k.keepDoing(ctx, refreshEvery, "changes to the rules wait to be logged", k.recordRules)
			k.recordLastRules(ctx)
		})
	}
	repeat(refreshEvery, "the audit log is not indexed for searches", k.indexLog)
	if k.cfg.Retention > 0 {
		repeat(min(max(k.cfg.Retention/10, refreshEvery), sweepEvery), "old text is not erased", k.sweepContent)
	}
	if k.cfg.Webhooks.Watch() {
		repeat(refreshEvery, "expiries are not announced", k.expiries(0))
		repeat(refreshEvery, "open requests are not reviewed for webhooks", k.reviews())
	} else { // what is left from an earlier file, unless a replica with a newer one takes it first
		repeat(sweepEvery, "expiries are not announced", k.expiries(notify.StrayAfter))
	}
	k.Sender().Run(ctx)
	tasks.Wait()
}

// keepDoing logs a task's failure when it begins, at intervals while it lasts, and when it ends.
func (k *Keeper) keepDoing(
	ctx context.Context, interval time.Duration, failure string, task func(context.Context) error,
) {
	var complained time.Time
	for {
		switch err := task(ctx); {
		case ctx.Err() != nil:
			return
		case err != nil && time.Since(complained) >= complainEvery:
			complained = time.Now()
			k.cfg.Log.Error(failure, "error", err)
		case err == nil && !complained.IsZero():
			complained = time.Time{}
			k.cfg.Log.Info("a fault has ended", "fault", failure)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(interval):
		}
	}
}

// indexLog takes whole steps only, which cost least. A search does the rest.
func (k *Keeper) indexLog(ctx context.Context) error {
	head, err := k.cfg.Store.View(ctx).Head()
	if size := head.Tree.Size(); err == nil && size >= store.IndexStep {
		err = k.cfg.Store.Index(ctx, size-size%store.IndexStep)
	}
	return err
}

// sweepContent erases the text that is past its retention.
func (k *Keeper) sweepContent(ctx context.Context) error {
	erased, err := k.cfg.Store.Sweep(ctx, k.cfg.Now().Add(-k.cfg.Retention))
	if erased > 0 {
		k.cfg.Log.Info("erased text past its retention", "entries", erased)
	}
	if erased > 0 || err != nil {
		k.scrubbed = false
	}
	if err == nil && !k.scrubbed {
		err = k.cfg.Store.Scrub(ctx)
		k.scrubbed = err == nil
	}
	return err
}
