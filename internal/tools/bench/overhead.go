package main

import (
	"context"
	"fmt"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/tools/bench/workload"
)

const manyMandates = 1000

// overhead sets each way to call Writ beside the floors, and beside the plainest way.
func (b *bench) overhead(ctx context.Context) error {
	echo, signing, err := b.floors(ctx)
	if err != nil {
		return err
	}
	text, tenants := workload.Mandate(mandateID, 2), map[string]string{}
	tenant := func(n int) string { return fmt.Sprint("tenant-", n%manyMandates) }
	for n := range manyMandates {
		tenants[tenant(n)] = workload.Mandate(tenant(n), 2)
	}
	var servers [3]*writ
	for i, mandates := range []map[string]string{sandbox(2), sandbox(10_000), tenants} {
		if servers[i], err = b.startWrit(ctx, mandates, ""); err != nil {
			return err
		}
	}
	w := servers[0]
	var (
		plain  = b.overGRPC("Check", 2, 1, w.check(signed))
		large  = b.overGRPC("Check", 10_000, 1, servers[1].check(signed))
		bare   = b.overGRPC("Check with `omit_receipt`", 2, 1, w.check(unsigned))
		asJSON = b.overGRPC("Check with `action_json`", 2, 1, w.check(func(_ int, a workload.Action) *writv1.CheckRequest {
			return &writv1.CheckRequest{MandateId: mandateID, ActionJson: a.JSON("")}
		}))
		inline = b.overGRPC("Check with `mandate_text`", 2, 1, w.check(func(_ int, a workload.Action) *writv1.CheckRequest {
			return &writv1.CheckRequest{MandateText: text, Action: typed(a)}
		}))
		many = b.overGRPC("Check across 1,000 mandates", 2, 1, servers[2].check(func(n int, a workload.Action) *writv1.CheckRequest {
			return &writv1.CheckRequest{MandateId: tenant(n), Action: typed(a)}
		}))
		batch     = b.overGRPC("CheckBatch of 50", 2, batchSize, w.batch(signed))
		bareBatch = b.overGRPC("CheckBatch of 50 with `omit_receipt`", 2, batchSize, w.batch(unsigned))
	)
	contenders := []*contender{echo, signing, plain, large, inline, many, asJSON, bare, batch, bareBatch}
	if err := b.race(ctx, contenders...); err != nil {
		return err
	}

	beyondSignature := make(series, b.rounds)
	for i := range beyondSignature {
		beyondSignature[i] = batch.cpu[i] - (signing.cpu[i] - echo.cpu[i])
	}
	heading("Beside the floors")
	serverTable(contenders)
	goals(
		noGoal("A signed Check against the signing floor", cpuRatio(plain, signing)),
		noGoal("A Check with `omit_receipt` against the echo", cpuRatio(bare, echo)),
		atMost("10,000 clauses against 2", cpuRatio(large, plain), 1.1),
		atMost("A repeated `mandate_text` against `mandate_id`", cpuRatio(inline, plain), 1.2),
		atMost("1,000 mandates against one", cpuRatio(many, plain), 1.1),
		atMost("A decision in a batch, less the gap between the floors, against the echo", beyondSignature.over(echo.cpu), 0.5),
		noGoal("A decision in a batch with `omit_receipt` against the echo", cpuRatio(bareBatch, echo)),
	)
	return nil
}
