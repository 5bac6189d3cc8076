// Package refusals carries refused Checks to the store. Adding one never waits for the store, memory is bounded,
// no caller can take another's share of it, and every refusal is either written or counted as dropped.
package refusals

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/writ/writ/internal/activity"
	"github.com/writ/writ/internal/service/telemetry"
	"github.com/writ/writ/internal/store"
)

const (
	// writeEvery is the time between batches. It bounds what a flood of different refusals can cost.
	writeEvery = time.Second
	// readWithin and stopWithin are how long a reader and a stop wait for what is queued.
	readWithin, stopWithin = 2 * time.Second, 5 * time.Second
	complainEvery          = time.Minute
)

// Config is what a Recorder is made of.
type Config struct {
	Store   *store.Store
	StoreUp func() bool
	Metrics *telemetry.Metrics
	Log     *slog.Logger
}

// Recorder is safe for concurrent use.
type Recorder struct {
	cfg   Config
	queue *queue
	// trimmed counts what this replica took out of the store to make room.
	trimmed atomic.Int64
	// writing is a lock that one can stop waiting for. It guards unsent, a batch whose write failed.
	writing chan struct{}
	unsent  *store.RefusalBatch
}

// New returns a Recorder. It starts nothing.
func New(cfg Config) *Recorder {
	return &Recorder{cfg: cfg, queue: newQueue(), writing: make(chan struct{}, 1)}
}

// Add records a refusal. The facts need not be clean.
func (r *Recorder) Add(f *activity.Facts, at time.Time) { r.queue.add(f, at) }

// Start adds the metric, and writes batches until stop, which first writes all that is queued.
func (r *Recorder) Start(ctx context.Context) (stop func()) {
	const help = "Refused Checks that were not recorded, or not kept, for lack of room."
	r.cfg.Metrics.Counter("writ_refusals_dropped_total", help, nil, func(emit telemetry.Emit) {
		_, dropped := r.queue.sizes()
		emit(float64(dropped + r.trimmed.Load()))
	})
	ctx = context.WithoutCancel(ctx)
	running, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		r.run(running)
	}()
	return func() {
		cancel()
		<-done
		if err := r.flush(ctx, stopWithin); err != nil {
			r.cfg.Log.Error("refusals that were still queued are lost", "refusals", r.abandon(), "error", err)
		}
	}
}

func (r *Recorder) run(ctx context.Context) {
	for complained := (time.Time{}); ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(writeEvery):
		}
		if err := r.write(ctx, 1); err != nil && ctx.Err() == nil && time.Since(complained) >= complainEvery {
			complained = time.Now()
			r.cfg.Log.Error("refusals cannot be written, so they wait in memory", "error", err)
		}
	}
}

// CatchUp tries to write what is queued, so that a reader finds what this replica has just refused.
func (r *Recorder) CatchUp(ctx context.Context) {
	if r.cfg.StoreUp() {
		_ = r.flush(ctx, readWithin) // run tries again, and logs the fault
	}
}

// flush leaves what comes meanwhile, or a flood would never let it end.
func (r *Recorder) flush(ctx context.Context, within time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, within)
	defer cancel()
	rows, _ := r.queue.sizes()
	return r.write(ctx, 2+rows/store.MaxRefusalBatch) // one more for the rest, and one that may be unsent
}

func (r *Recorder) write(ctx context.Context, batches int) error {
	select {
	case r.writing <- struct{}{}:
		defer func() { <-r.writing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	for range batches {
		if r.unsent == nil {
			rows, dropped := r.queue.take(store.MaxRefusalBatch)
			if len(rows)+len(dropped) == 0 {
				return nil
			}
			r.unsent = store.NewRefusalBatch(rows, dropped)
		}
		trimmed, err := r.cfg.Store.AddRefusals(ctx, r.unsent)
		if err != nil {
			return err
		}
		r.unsent = nil
		r.trimmed.Add(trimmed)
	}
	return nil
}

// abandon empties the queue, and returns how many Checks it stood for.
func (r *Recorder) abandon() (lost int64) {
	r.writing <- struct{}{}
	defer func() { <-r.writing }()
	if r.unsent != nil {
		lost, r.unsent = r.unsent.Count(), nil
	}
	return lost + store.NewRefusalBatch(r.queue.take(maxQueued)).Count()
}
