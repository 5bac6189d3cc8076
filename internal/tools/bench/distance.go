package main

import (
	"context"
	"fmt"
	"path/filepath"
	"time"
)

// distance runs flows on a PostgreSQL that is a network away, beside the first release and beside SQLite.
func (b *bench) distance(ctx context.Context) error {
	pg, err := b.startPostgres()
	if err != nil {
		return err
	}
	var contenders []*contender
	var url string
	for _, row := range []struct {
		name, program string
		postgres      bool
		replicas      int
	}{
		{"PostgreSQL, release a33e23a", filepath.Join(b.bin, firstRelease), true, 1},
		{"SQLite", b.writ, false, 1},
		{"PostgreSQL", b.writ, true, 1},
		{"PostgreSQL", b.writ, true, 3},
	} {
		if url = ""; row.postgres {
			if url, err = pg.database(); err != nil {
				return err
			}
		}
		w, err := b.startOnDisk(ctx, row.program, pg.relay.via(url), row.replicas)
		if err != nil {
			return err
		}
		contenders = append(contenders, &contender{
			name: row.name, servers: w.replicas, weight: 1,
			load: func(ctx context.Context, calls int) (timing, error) {
				return b.flowsFor(ctx, w, inFlight, time.Duration(calls)*500*time.Microsecond)
			},
		})
	}
	trip, err := roundTrip(ctx, pg.relay.via(url))
	if err != nil {
		return err
	}
	if err := b.race(ctx, contenders...); err != nil {
		return err
	}
	release, sqlite, one, three := contenders[0].rate, contenders[1].rate, contenders[2].rate, contenders[3].rate
	heading("Two-phase flows with PostgreSQL at a distance")
	fmt.Printf("A round trip through the relay took %s at rest. Over the run, it held a reply for %s on average.\n\n",
		duration(trip), duration(pg.relay.meanDelay()))
	flowTable(contenders...)
	goals(
		atLeast("Flows a second against the release", one.over(release), 8),
		atLeast("Against SQLite", one.over(sqlite), 0.5),
		atLeast("Three replicas against one", three.over(one), 0.8),
	)
	return nil
}

func (b *bench) flowsFor(ctx context.Context, w *writ, callers int, d time.Duration) (timing, error) {
	return b.callsFor(ctx, callers, d, w.flow)
}

// callsFor starts calls for a time, since a number that suits one store would take minutes on another.
func (b *bench) callsFor(
	ctx context.Context, callers int, d time.Duration, call func(context.Context, int) error,
) (timing, error) {
	first, end := b.asked, time.Now().Add(d)
	t, err := drive(ctx, callers, func(n int) bool { return n < callers || time.Now().Before(end) },
		func(ctx context.Context, n int) error { return call(ctx, first+n) })
	b.fresh(len(t.latencies) + callers)
	return t, err
}
