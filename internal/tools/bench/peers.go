package main

import (
	"context"
	"math"
	"os"
	"slices"

	"github.com/writ/writ/internal/tools/bench/workload"
)

// field is the servers of one size of policy.
type field struct{ cerbos, opa, signed, unsigned *contender }

func (f field) all() []*contender { return []*contender{f.cerbos, f.opa, f.signed, f.unsigned} }

func (b *bench) startField(ctx context.Context, clauses int) (f field, err error) {
	if f.cerbos, err = b.startCerbos(ctx, clauses); err != nil {
		return f, err
	}
	if f.opa, err = b.startOPA(ctx, clauses); err != nil {
		return f, err
	}
	w, err := b.startWrit(ctx, sandbox(clauses), "")
	if err != nil {
		return f, err
	}
	f.signed, f.unsigned = b.overGRPC("Writ, signed", clauses, 1, w.check(signed)), b.overGRPC("Writ, unsigned", clauses, 1, w.check(unsigned))
	return f, nil
}

// peers sets Writ beside Cerbos and OPA. Each goal is judged at the size where Writ does worst.
func (b *bench) peers(ctx context.Context) error {
	var fields []field
	var contenders []*contender
	for _, clauses := range workload.Sizes {
		f, err := b.startField(ctx, clauses)
		if err != nil {
			return err
		}
		fields, contenders = append(fields, f), append(contenders, f.all()...)
	}
	echo, signing, err := b.floors(ctx)
	if err != nil {
		return err
	}
	contenders = append(contenders, signing, echo)
	if err := b.race(ctx, contenders...); err != nil {
		return err
	}

	least := func(ratio func(field) float64) float64 {
		worst := math.Inf(1)
		for _, f := range fields {
			worst = min(worst, ratio(f))
		}
		return worst
	}
	large := fields[len(fields)-1]
	memory := max(large.signed.rss.median(), large.unsigned.rss.median()) / min(large.cerbos.rss.median(), large.opa.rss.median())
	heading("Beside Cerbos and OPA")
	serverTable(contenders)
	goals(
		atLeast("Cerbos's CPU against a signed Check, at Writ's worst size", least(func(f field) float64 { return cpuRatio(f.cerbos, f.signed) }), 4.5),
		atLeast("OPA's against a signed Check", least(func(f field) float64 { return cpuRatio(f.opa, f.signed) }), 1.5),
		atLeast("Cerbos's against a Check with `omit_receipt`", least(func(f field) float64 { return cpuRatio(f.cerbos, f.unsigned) }), 9),
		atLeast("OPA's against a Check with `omit_receipt`", least(func(f field) float64 { return cpuRatio(f.opa, f.unsigned) }), 3),
		goal("Writ's memory at 10,000 clauses against the smaller peer's", times(memory), "below 1×", memory < 1),
	)
	if b.chart == "" {
		return nil
	}
	return os.WriteFile(b.chart, chart(slices.Concat(large.all(), []*contender{signing, echo}), large.signed, large.unsigned), 0o644)
}
