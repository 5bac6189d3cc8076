package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/durationpb"

	writv1 "github.com/writ/writ/gen/writ/v1"
)

const (
	idleWaiters = 8000
	// waitersAtOnce fit on one connection, and within the limit on a caller's writes.
	waitersAtOnce = 1000
)

// waiters times flows on one server, in turn with and without calls that wait for answers which never come.
func (b *bench) waiters(ctx context.Context) error {
	pg, err := b.startPostgres()
	if err != nil {
		return err
	}
	url, err := pg.database()
	if err != nil {
		return err
	}
	var rows, ratios [][]string
	for _, store := range []struct{ name, url string }{{"SQLite", ""}, {"PostgreSQL at a distance", pg.relay.via(url)}} {
		w, err := b.startOnDisk(ctx, b.writ, store.url, 1)
		if err != nil {
			return err
		}
		requests, err := b.openRequests(ctx, w, idleWaiters)
		if err != nil {
			return err
		}
		var with, without latencies
		for round := range b.rounds {
			log.Printf("round %d of %d", round+1, b.rounds)
			if err := without.measure(ctx, b, w); err != nil {
				return err
			}
			if err := w.whileWaiting(ctx, requests, func() error { return with.measure(ctx, b, w) }); err != nil {
				return err
			}
		}
		rows = append(rows, without.row(store.name, "none"), with.row(store.name, count(idleWaiters)))
		measure := store.name + ": a flow's latency beside 8,000 idle waiters, "
		ratios = append(ratios,
			atMost(measure+"from 50 callers", with.crowd.p50.over(without.crowd.p50), 1.5),
			atMost(measure+"from one", with.alone.p50.over(without.alone.p50), 1.5))
		w.replicas[0].stop()
	}
	heading("Flows beside idle waiters")
	table("Store | Waiters | CPU a second at rest | p50 from one caller | From 50", rows)
	goals(ratios...)
	return nil
}

// latencies has a value for each round.
type latencies struct {
	atRest       series
	alone, crowd contender
}

func (l *latencies) measure(ctx context.Context, b *bench, w *writ) error {
	window := time.Duration(b.calls) * time.Second / 6000
	time.Sleep(window / 2) // the waiters' first reads, or their ends, are no part of being idle
	before, err := w.replicas[0].cpu()
	if err != nil {
		return err
	}
	time.Sleep(window)
	after, err := w.replicas[0].cpu()
	if err != nil {
		return err
	}
	l.atRest = append(l.atRest, micros(after-before)/window.Seconds())
	t, err := b.flowsFor(ctx, w, 1, window)
	if err != nil {
		return err
	}
	l.alone.record(t)
	if t, err = b.flowsFor(ctx, w, inFlight, window); err == nil {
		l.crowd.record(t)
	}
	return err
}

func (l *latencies) row(store, waiters string) []string {
	return []string{store, waiters, duration(l.atRest.median()), duration(l.alone.p50.median()), duration(l.crowd.p50.median())}
}

// whileWaiting runs do while a call waits for each request. It fails if any of them ends.
func (w *writ) whileWaiting(ctx context.Context, requests []opened, do func() error) error {
	waiting, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var calls sync.WaitGroup
	started := 0
	for some := range slices.Chunk(requests, waitersAtOnce) {
		conn, err := grpc.NewClient(w.replicas[0].addr, grpc.WithTransportCredentials(insecure.NewCredentials()))
		if err != nil {
			return err
		}
		defer conn.Close()
		for _, r := range some {
			calls.Go(func() {
				reply, err := writv1.NewDecisionServiceClient(conn).RequestApproval(withKey(waiting, r.key),
					&writv1.RequestApprovalRequest{Preview: r.preview, Wait: durationpb.New(time.Hour)})
				cancel(fmt.Errorf("a waiter ended in %s: %w", reply.GetRequest().GetState(), err))
			})
		}
		started += len(some)
		if err := w.awaitWaiters(waiting, started); err != nil {
			return err
		}
	}
	if err := do(); err != nil {
		return err
	}
	if err := context.Cause(waiting); err != nil {
		return err
	}
	cancel(nil)
	calls.Wait()
	return w.awaitWaiters(ctx, 0)
}

// awaitWaiters returns when the server's metrics show n waiters, and no write under way.
func (w *writ) awaitWaiters(ctx context.Context, n int) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	for ; ; time.Sleep(100 * time.Millisecond) {
		metrics, err := get(ctx, "http://"+w.httpAddr+"/metrics")
		if err != nil {
			return fmt.Errorf("waiting for %d waiters: %w", n, cmp.Or(context.Cause(ctx), err))
		}
		if strings.Contains(metrics, fmt.Sprintf("writ_limit_held{limit=\"waiters\"} %d\n", n)) &&
			strings.Contains(metrics, "writ_limit_held{limit=\"writes\"} 0\n") {
			return nil
		}
	}
}

func get(ctx context.Context, url string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return "", err
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if err == nil && reply.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", reply.Status, body)
	}
	return string(body), err
}
