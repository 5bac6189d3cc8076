package main

import (
	"context"
	"fmt"
	"log"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/writ/writ/internal/tools/bench/workload"
)

// fewestCalls keeps a round of the costliest work from being empty.
const fewestCalls = 8

// timing is one round, as its callers saw it.
type timing struct {
	took      time.Duration
	latencies []time.Duration
}

// contender is one row of a table.
type contender struct {
	name    string
	clauses int
	// servers are those whose CPU and memory count.
	servers []*process
	// otherCPU gives the time spent outside them that counts too, such as a store's.
	otherCPU func() (time.Duration, error)
	// weight is how many Checks of a round one of its calls stands for.
	weight int
	// batch is how many decisions a call has, if more than one. CPU is counted for each.
	batch int
	// agree checks its answers before any round. It is nil if load checks each one, or if there is no policy.
	agree func(context.Context) error
	load  func(ctx context.Context, calls int) (timing, error)
	// ask makes one call from the harness itself, for the nth action, and checks its answer. It may be nil.
	ask func(ctx context.Context, n int) error

	// Each has a value for each round. Times are in microseconds.
	cpu, rate, p50, p99, worst, rss series
}

type series []float64

func (s series) median() float64 {
	sorted := slices.Sorted(slices.Values(s))
	return (sorted[(len(s)-1)/2] + sorted[len(s)/2]) / 2
}

// over is the median of each round's ratio. A shared machine's speed drifts less within a round than between them.
func (s series) over(other series) float64 {
	ratios := make(series, len(s))
	for i := range s {
		ratios[i] = s[i] / other[i]
	}
	return ratios.median()
}

func (c *contender) String() string {
	if c.clauses == 0 {
		return c.name
	}
	return fmt.Sprintf("%s at %d clauses", c.name, c.clauses)
}

// race checks every contender's answers and warms it up. Then it gives each a turn in each round, so that
// whatever else the machine does falls on all alike.
func (b *bench) race(ctx context.Context, contenders ...*contender) error {
	for _, c := range contenders {
		if c.agree == nil {
			continue
		}
		if err := c.agree(ctx); err != nil {
			return fmt.Errorf("%s: %w", c, err)
		}
	}
	for _, c := range contenders {
		if _, err := c.load(ctx, max(b.calls/c.weight/2, fewestCalls)); err != nil {
			return fmt.Errorf("warming up %s: %w", c, err)
		}
	}
	order := slices.Clone(contenders)
	for round := range b.rounds {
		log.Printf("round %d of %d", round+1, b.rounds)
		for _, c := range order {
			if err := c.measure(ctx, max(b.calls/c.weight, fewestCalls)); err != nil {
				return fmt.Errorf("%s: %w", c, err)
			}
		}
		slices.Reverse(order)
	}
	return nil
}

func (c *contender) measure(ctx context.Context, calls int) error {
	before, _, err := c.usage()
	if err != nil {
		return err
	}
	t, err := c.load(ctx, calls)
	if err != nil {
		return err
	}
	after, rss, err := c.usage()
	if err != nil {
		return err
	}
	c.cpu, c.rss = append(c.cpu, micros(after-before)/float64(len(t.latencies)*max(c.batch, 1))), append(c.rss, rss)
	c.record(t)
	return nil
}

func (c *contender) record(t timing) {
	slices.Sort(t.latencies)
	n := len(t.latencies)
	c.rate = append(c.rate, float64(n)/t.took.Seconds())
	c.p50, c.p99 = append(c.p50, micros(t.latencies[n/2])), append(c.p99, micros(t.latencies[n*99/100]))
	c.worst = append(c.worst, micros(t.latencies[n-1]))
}

func (c *contender) usage() (cpu time.Duration, rss float64, err error) {
	if c.otherCPU != nil {
		if cpu, err = c.otherCPU(); err != nil {
			return 0, 0, err
		}
	}
	for _, p := range c.servers {
		spent, err := p.cpu()
		if err != nil {
			return 0, 0, err
		}
		held, err := p.rss()
		if err != nil {
			return 0, 0, err
		}
		cpu, rss = cpu+spent, rss+held
	}
	return cpu, rss, nil
}

func micros(d time.Duration) float64 { return d.Seconds() * 1e6 }

// drive does as ghz does: each caller makes one call after another, while more holds for the call's number.
// The first failure ends it.
func drive(ctx context.Context, callers int, more func(n int) bool, call func(ctx context.Context, n int) error) (timing, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	latencies, began := make([][]time.Duration, callers), time.Now()
	for caller := range callers {
		group.Go(func() error {
			for {
				n := int(next.Add(1) - 1)
				if !more(n) {
					return nil
				}
				sent := time.Now()
				if err := call(ctx, n); err != nil {
					return err
				}
				latencies[caller] = append(latencies[caller], time.Since(sent))
			}
		})
	}
	err := group.Wait()
	return timing{time.Since(began), slices.Concat(latencies...)}, err
}

func upTo(calls int) func(int) bool { return func(n int) bool { return n < calls } }

// asking is a load of ask's calls, from that many callers.
func (b *bench) asking(callers int, ask func(context.Context, int) error) func(context.Context, int) (timing, error) {
	return func(ctx context.Context, calls int) (timing, error) {
		first := b.fresh(calls)
		return drive(ctx, callers, upTo(calls), func(ctx context.Context, n int) error { return ask(ctx, first+n) })
	}
}

// answeredBy gives a contender its agree and ask.
func (c *contender) answeredBy(permits func(context.Context, workload.Action) (bool, error)) {
	c.agree = func(ctx context.Context) error {
		return workload.Agree(c.clauses, func(a workload.Action) (bool, error) { return permits(ctx, a) })
	}
	c.ask = func(ctx context.Context, n int) error {
		a := workload.Nth(n, c.clauses)
		got, err := permits(ctx, a)
		if err == nil && got != a.Permitted {
			err = fmt.Errorf("%s %s: permitted is %t", a.Verb, a.Target, got)
		}
		return err
	}
}

// fresh reserves the numbers of some actions that nobody has been asked, and returns the first.
func (b *bench) fresh(actions int) int {
	b.asked += actions
	return b.asked - actions
}
