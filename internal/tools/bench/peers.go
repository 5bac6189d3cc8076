package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/writ/writ/internal/tools/bench/workload"
)

// field is the ways to ask the three servers that have one size of policy.
type field struct {
	writ                          *writ
	cerbos, cerbosBatch, opa      *contender
	signed, shared, unsigned      *contender
	unsignedOverHTTP, sharedBatch *contender
}

func (f field) all() []*contender {
	return []*contender{f.cerbos, f.opa, f.signed, f.shared, f.unsigned, f.unsignedOverHTTP, f.cerbosBatch, f.sharedBatch}
}

func (b *bench) startFields(ctx context.Context) (fields []field, err error) {
	for _, clauses := range b.sizes {
		cerbos, err := b.startCerbos(ctx, clauses)
		if err != nil {
			return nil, err
		}
		opa, err := b.startOPA(ctx, clauses)
		if err != nil {
			return nil, err
		}
		w, err := b.startWrit(ctx, sandbox(clauses), "")
		if err != nil {
			return nil, err
		}
		fields = append(fields, field{
			writ: w, opa: opa,
			cerbos:           b.overGRPC("Cerbos", clauses, 3, askCerbos(cerbos, 1)),
			cerbosBatch:      b.overGRPC("Cerbos, batch of 50", clauses, batchSize, askCerbos(cerbos, batchSize)),
			signed:           b.overGRPC("Writ, own signature", clauses, 1, w.check(signed)),
			shared:           b.overGRPC("Writ, shared signature", clauses, 1, w.check(shared)),
			unsigned:         b.overGRPC("Writ, unsigned", clauses, 1, w.check(unsigned)),
			unsignedOverHTTP: b.overHTTP("Writ, unsigned, HTTP", clauses, w.unsignedREST()),
			sharedBatch:      b.overGRPC("Writ, batch of 50, shared", clauses, batchSize/5, w.batch(shared)),
		})
	}
	return fields, nil
}

// peers sets Writ beside Cerbos and OPA. Each goal is judged at the size where Writ does worst.
func (b *bench) peers(ctx context.Context) error {
	fields, err := b.startFields(ctx)
	if err != nil {
		return err
	}
	echo, signing, err := b.floors(ctx)
	if err != nil {
		return err
	}
	var contenders []*contender
	for _, f := range fields {
		contenders = append(contenders, f.all()...)
	}
	contenders = append(contenders, signing, echo)
	if err := b.race(ctx, contenders...); err != nil {
		return err
	}
	large := fields[len(fields)-1]
	treeSize, err := b.treeSize(ctx, large.writ, large.shared.clauses)
	if err != nil {
		return err
	}

	type pair = [2]*contender
	ratios := func(pick func(field) pair) (all []float64) {
		for _, f := range fields {
			all = append(all, cpuRatio(pick(f)[0], pick(f)[1]))
		}
		return all
	}
	least := func(pick func(field) pair) float64 { return slices.Min(ratios(pick)) }
	most := func(pick func(field) pair) float64 { return slices.Max(ratios(pick)) }
	memory := max(large.signed.rss.median(), large.unsigned.rss.median()) / min(large.cerbos.rss.median(), large.opa.rss.median())
	heading("Beside Cerbos and OPA")
	serverTable(contenders)
	fmt.Printf("With %d callers in the harness, a shared signature served %s Checks on average.\n\n", inFlight, number(treeSize))
	goals(
		atLeast("Cerbos's CPU against a Check with a shared signature", least(func(f field) pair { return pair{f.cerbos, f.shared} }), 7.5),
		atLeast("OPA's against the same", least(func(f field) pair { return pair{f.opa, f.shared} }), 2.7),
		atLeast("Cerbos's against an unsigned Check", least(func(f field) pair { return pair{f.cerbos, f.unsigned} }), 9),
		atLeast("OPA's against the same", least(func(f field) pair { return pair{f.opa, f.unsigned} }), 3),
		noGoal("Cerbos's against a Check with its own signature", least(func(f field) pair { return pair{f.cerbos, f.signed} })),
		noGoal("OPA's against the same", least(func(f field) pair { return pair{f.opa, f.signed} })),
		atLeast("A decision in Cerbos's batch of 50 against a signed one in Writ's", least(func(f field) pair { return pair{f.cerbosBatch, f.sharedBatch} }), 10),
		atLeast("OPA's REST call against an unsigned Check over HTTP", least(func(f field) pair { return pair{f.opa, f.unsignedOverHTTP} }), 2),
		atMost("A Check with its own signature against the signing floor", most(func(f field) pair { return pair{f.signed, signing} }), 1.2),
		noGoal("A Check with a shared signature against an unsigned one", most(func(f field) pair { return pair{f.shared, f.unsigned} })),
		below(fmt.Sprintf("Writ's memory at %s clauses against the smaller peer's", count(large.signed.clauses)), memory),
	)
	if b.chart == "" {
		return nil
	}
	svg := chart(append(large.all(), signing, echo), large.signed, large.shared, large.unsigned, large.unsignedOverHTTP, large.sharedBatch)
	return os.WriteFile(b.chart, svg, 0o644)
}

// treeSize is the mean number of Checks that share a signature. The harness makes the calls, since ghz drops its replies.
func (b *bench) treeSize(ctx context.Context, w *writ, clauses int) (float64, error) {
	var mu sync.Mutex
	signatures := map[string]bool{}
	_, err := b.asking(inFlight, func(ctx context.Context, n int) error {
		reply, err := w.decisions(0).Check(ctx, shared(n, workload.Nth(n, clauses)))
		mu.Lock()
		defer mu.Unlock()
		signatures[reply.GetDecision().GetReceipt().GetSignature()] = true
		return err
	})(withKey(ctx, w.callerKey), b.calls)
	return float64(b.calls) / float64(len(signatures)), err
}
