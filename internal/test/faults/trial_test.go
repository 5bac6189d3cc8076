//go:build unix

package faults

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc/metadata"
)

const (
	replicas = 3
	workers  = 12
	// patience is how long anything may take to recover. It only ends a test that has hung.
	patience = time.Minute
)

// trial is one run: the replicas, the load on them and what it saw.
type trial struct {
	t        *testing.T
	data     string
	random   *rand.Rand // the faults' own
	replicas []*replica
	// ctx ends at the first failure. The next three add a key to it.
	ctx                       context.Context
	abort                     context.CancelFunc
	caller, approver, auditor context.Context
	auditorKey                string
	// clock orders the starts and ends of calls.
	clock       atomic.Int64
	checkpoints []string

	mu     sync.Mutex
	flows  []*flow
	counts map[string]int
}

// A fault breaks something, waits for proof that it broke, and mends it.
type fault struct {
	name   string
	inject func()
}

// newTrial starts the replicas. store is the value of --store.
func newTrial(t *testing.T, store string) *trial {
	tr := &trial{t: t, data: t.TempDir(), random: rand.New(rand.NewPCG(*seed, 0)), counts: map[string]int{}}
	tr.ctx, tr.abort = context.WithCancel(t.Context())
	mandates := t.TempDir()
	must(t, os.WriteFile(filepath.Join(mandates, "support.yaml"), []byte(mandate), 0o600))
	add := func(role string, more ...string) string {
		return writ(t, append([]string{"principal", "add", role, "--role", role, "--data", tr.data}, more...)...)
	}
	with := func(key string) context.Context {
		return metadata.AppendToOutgoingContext(tr.ctx, "authorization", "Bearer "+key)
	}
	tr.auditorKey = add("auditor")
	tr.caller, tr.approver, tr.auditor = with(add("caller", "--mandate", "support")), with(add("approver", "--mandate", "support")), with(tr.auditorKey)
	for range replicas {
		tr.replicas = append(tr.replicas, newReplica(t, func() { tr.count("replies cut after a write") },
			"serve", "--data", tr.data, "--mandates", mandates, "--store="+store, "--grpc-addr", "127.0.0.1:0", "--http-addr="))
	}
	return tr
}

// run puts the load on, deals the store's faults with the common ones, and checks the result.
func (tr *trial) run(faults ...fault) {
	start := time.Now()
	faults = append(faults,
		fault{"one replica killed", func() { tr.restart(tr.replicas[tr.random.IntN(replicas)]) }},
		fault{"all replicas killed", func() { tr.restart(tr.replicas...) }},
		fault{"client connections cut", func() { tr.await("a connection to cut", tr.replicas[tr.random.IntN(replicas)].front.cut) }},
	)
	tr.underLoad(func() {
		// Faults are paced by flows, not by time, so the service must recover from each before the next.
		// A long run has at most about 400.
		gap := max(workers, min(50, *minFlows/(2*len(faults))), *minFlows/400)
		for tr.counted("flows") < *minFlows {
			for _, i := range tr.random.Perm(len(faults)) {
				tr.awaitMore("flows", gap)
				tr.keepCheckpoint()
				faults[i].inject()
				tr.count("fault: " + faults[i].name)
			}
		}
		tr.awaitMore("flows", gap)
	})
	tr.keepCheckpoint()
	tr.restart(tr.replicas...)
	tr.readStore()
	tr.readLog()
	tr.judge()
	tr.t.Logf("seed %d, %s", *seed, time.Since(start).Round(time.Second))
	for _, name := range slices.Sorted(maps.Keys(tr.counts)) {
		tr.t.Logf("%8d %s", tr.counts[name], name)
	}
}

// underLoad runs flows while do runs, and then lets those under way finish.
func (tr *trial) underLoad(do func()) {
	var stop atomic.Bool
	var group sync.WaitGroup
	for range workers {
		group.Go(func() {
			for !stop.Load() && tr.ctx.Err() == nil {
				tr.newFlow().run()
				tr.count("flows")
			}
		})
	}
	defer func() {
		stop.Store(true)
		if tr.t.Failed() {
			tr.abort()
		}
		defer time.AfterFunc(patience, func() { tr.fail("the last flows did not finish") }).Stop()
		group.Wait()
	}()
	do()
}

func (tr *trial) newFlow() *flow {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	number := len(tr.flows) + 1
	f := &flow{trial: tr, number: number, random: rand.New(rand.NewPCG(*seed, uint64(number)))}
	tr.flows = append(tr.flows, f)
	return f
}

func (tr *trial) restart(these ...*replica) {
	for _, r := range these {
		r.kill(tr.t)
	}
	for _, r := range these {
		r.start(tr.t)
	}
}

// judge checks the histories, and that the load met every case that it is meant to.
func (tr *trial) judge() {
	for _, f := range tr.flows {
		if !f.history.possible() {
			tr.t.Fatalf("seed %d: no order of its calls explains flow %d:\n%s", *seed, f.number, f.history)
		}
	}
	for _, name := range []string{
		"replies cut after a write", "calls with an unknown outcome",
		"Confirm: " + alreadyUsed, "Confirm: " + rejected, "Confirm: " + pending,
		"payment by Check: " + ok, "payment by Check: " + overBudget, "payment by grant: " + ok, "releases",
	} {
		if tr.counted(name) == 0 {
			tr.t.Errorf("the run had no %s", name)
		}
	}
	if grants := tr.counted("grants"); grants < *minFlows/2 {
		tr.t.Errorf("only %d of %d flows were granted", grants, len(tr.flows))
	}
	if charges := tr.counted("charges"); charges < *minFlows {
		tr.t.Errorf("only %d charges were made in %d flows", charges, len(tr.flows))
	}
	// The log's primary key stops the second of two writers that overlap, so no history shows them.
	if n := tr.logged("constraint"); n > 0 {
		tr.t.Errorf("%d writes broke a constraint: writers did not take turns", n)
	}
	if tr.logged("DATA RACE") > 0 {
		tr.t.Error("a replica has a data race")
	}
}

// logged counts a text in the replicas' logs.
func (tr *trial) logged(text string) (n int) {
	for _, r := range tr.replicas {
		n += r.log.count(text)
	}
	return n
}

func (tr *trial) count(name string) { tr.add(name, 1) }

func (tr *trial) counted(name string) int { return tr.add(name, 0) }

func (tr *trial) add(name string, n int) int {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	tr.counts[name] += n
	return tr.counts[name]
}

// fail ends the trial, from any goroutine.
func (tr *trial) fail(format string, args ...any) {
	if tr.ctx.Err() == nil {
		tr.t.Errorf("seed %d: %s", *seed, fmt.Sprintf(format, args...))
	}
	tr.abort()
}

// persist tries until it succeeds or the trial ends.
func (tr *trial) persist(try func() bool) {
	for tr.ctx.Err() == nil && !try() {
		time.Sleep(20 * time.Millisecond)
	}
}

// await is persist with a time limit, for the test's own goroutine.
func (tr *trial) await(what string, done func() bool) {
	defer time.AfterFunc(patience, func() { tr.fail("gave up waiting for %s", what) }).Stop()
	if tr.persist(done); tr.ctx.Err() != nil {
		tr.t.FailNow()
	}
}

// awaitMore gives up when the count stands still, and not when it is only slow.
func (tr *trial) awaitMore(name string, n int) {
	for seen, goal := tr.counted(name), tr.counted(name)+n; seen < goal; seen = tr.counted(name) {
		tr.await(name, func() bool { return tr.counted(name) > seen })
	}
}

// checkWithoutStore is for a time when the store is broken.
func (tr *trial) checkWithoutStore() {
	for _, r := range tr.replicas {
		tr.await("a Check without the store", func() bool { return tr.check(r) })
	}
}
