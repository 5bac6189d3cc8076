package main

import (
	"context"
	"fmt"
	"strings"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/tools/bench/workload"
)

// shapes of parameters. Their words come close to credentials, so that the scan has work to do.
var shapes = []struct{ name, open, item, end string }{
	{"one text", `{"content":"`, `// Read the token and the key of account %07d from https://example.com/a?b=c.\n`, `"}`},
	{"small fields", `{"rows":[`, `{"id":"%07d","key_name":"primary","size":12.5,"tags":["a","b"]},`, `{}]}`},
}

// parameters shows how a Check's cost grows with its action. ghz would hold every request in memory, so drive sends them.
func (b *bench) parameters(ctx context.Context) error {
	// More would only queue, and fill the round with the growing of the heap.
	const callers = 4
	w, err := b.startWrit(ctx, sandbox(2), "")
	if err != nil {
		return err
	}
	var contenders []*contender
	for _, shape := range shapes {
		for _, size := range []struct {
			name  string
			bytes int
		}{{"100 KB", 100_000}, {"1 MB", 1_000_000}} {
			var text strings.Builder
			for n := 0; text.Len() < size.bytes; n++ {
				fmt.Fprintf(&text, shape.item, n)
			}
			parameters := shape.open + text.String() + shape.end
			contenders = append(contenders, &contender{
				name: size.name + " in " + shape.name, clauses: 2, servers: w.replicas, weight: size.bytes / 3000,
				load: func(ctx context.Context, calls int) (timing, error) {
					first := b.fresh(calls)
					return drive(withKey(ctx, w.callerKey), callers, upTo(calls), func(ctx context.Context, n int) error {
						a := workload.Nth(first+n, 2)
						return w.expect(ctx, &writv1.CheckRequest{MandateId: mandateID, ActionJson: a.JSON(parameters)}, a)
					})
				},
			})
		}
	}
	if err := b.race(ctx, contenders...); err != nil {
		return err
	}
	var rows [][]string
	for i, shape := range shapes {
		rows = append(rows, atMost("CPU for a byte of 1 MB against a byte of 100 KB, in "+shape.name, cpuRatio(contenders[2*i+1], contenders[2*i])/10, 1.5))
	}
	heading(fmt.Sprintf("Large parameters, %d calls in flight", callers))
	serverTable(contenders)
	goals(rows...)
	return nil
}
