package main

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/writ/writ/internal/tools/bench/workload"
)

// reload replaces a large mandate under load. The two versions differ in their last clause, which the load leaves alone.
func (b *bench) reload(ctx context.Context) error {
	const clauses = 10_000
	versions := map[bool]string{true: workload.Mandate(mandateID, clauses), false: workload.Mandate(mandateID, clauses-1)}
	w, err := b.startWrit(ctx, sandbox(clauses), "")
	if err != nil {
		return err
	}
	ctx = withKey(ctx, w.callerKey)
	// during keeps up the load while something else is done.
	during := func(other func() error) (timing, error) {
		var over atomic.Bool
		ended := make(chan error, 1)
		go func() { ended <- other(); over.Store(true) }()
		first := b.asked
		t, err := drive(ctx, inFlight, func(n int) bool { return n < inFlight || !over.Load() }, func(ctx context.Context, n int) error {
			a := workload.Nth(first+n, clauses-1)
			return w.expect(ctx, signed(n, a), a)
		})
		b.fresh(len(t.latencies) + inFlight)
		return t, errors.Join(err, <-ended)
	}
	// The server reads a file again until it is two seconds old, and that is part of a reload's cost.
	const window = 3 * time.Second
	idle := func(d time.Duration) func() error { return func() error { time.Sleep(d); return nil } }
	if _, err := during(idle(window)); err != nil {
		return err
	}
	reloading, steady := &contender{name: "With a reload"}, &contender{name: "Without"}
	for round := range b.rounds {
		whole := round%2 == 1
		t, err := during(func() error {
			defer func(end time.Time) { time.Sleep(time.Until(end)) }(time.Now().Add(window))
			if err := w.publish(mandateID, versions[whole]); err != nil {
				return err
			}
			return w.await(ctx, workload.Last(clauses), whole)
		})
		if err != nil {
			return err
		}
		reloading.record(t)
		if t, err = during(idle(t.took)); err != nil {
			return err
		}
		steady.record(t)
	}

	var rows [][]string
	for _, c := range []*contender{reloading, steady} {
		rows = append(rows, []string{
			c.name, number(c.rate.median()), duration(c.p50.median()), duration(c.p99.median()), duration(c.worst.median()), duration(slices.Max(c.worst)),
		})
	}
	heading("Reloading 10,000 clauses under load")
	table("Signed Checks | Calls a second | p50 | p99 | Slowest in a round | Slowest of all", rows)
	goals(
		// Either would have ended the run.
		goal("Failed calls and wrong answers", "0", "none", true),
		atMost("The slowest call with a reload against the slowest without", reloading.worst.median()/steady.worst.median(), 3),
	)
	return nil
}

// await returns when the server gives that answer.
func (w *writ) await(ctx context.Context, a workload.Action, want bool) error {
	for end := time.Now().Add(time.Minute); time.Now().Before(end); time.Sleep(20 * time.Millisecond) {
		if got, err := w.permits(ctx, signed(0, a)); err != nil || got == want {
			return err
		}
	}
	return errors.New("the new mandate was not served within a minute")
}
