package main

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

// loads is one way to ask, under three loads.
type loads struct{ top, alone, half *contender }

// latency compares the slowest calls with one caller, and at half of each server's own top rate. The harness
// makes every call, so that no server's latency has another load generator in it.
func (b *bench) latency(ctx context.Context) error {
	fields, err := b.startFields(ctx)
	if err != nil {
		return err
	}
	type size struct{ cerbos, opa, signed, shared loads }
	var sizes []size
	var all []loads
	for _, f := range fields {
		s := size{b.loadsOf(f.cerbos), b.loadsOf(f.opa), b.loadsOf(f.signed), b.loadsOf(f.shared)}
		sizes, all = append(sizes, s), append(all, s.cerbos, s.opa, s.signed, s.shared)
	}
	var tops, timed []*contender
	for _, l := range all {
		tops, timed = append(tops, l.top), append(timed, l.alone, l.half)
	}
	if err := b.race(ctx, tops...); err != nil {
		return err
	}
	if err := b.race(ctx, timed...); err != nil {
		return err
	}

	var rows [][]string
	for _, l := range all {
		rows = append(rows, []string{
			l.top.name, count(l.top.clauses), duration(l.alone.p50.median()), duration(l.alone.p99.median()),
			number(l.top.rate.median()), number(l.half.rate.median()), duration(l.half.p50.median()), duration(l.half.p99.median()),
		})
	}
	var signedAlone, sharedAlone, signedHalf, sharedHalf, lone float64
	for _, s := range sizes {
		signedAlone = max(signedAlone, s.signed.alone.p99Over(s.cerbos.alone, s.opa.alone))
		sharedAlone = max(sharedAlone, s.shared.alone.p99Over(s.cerbos.alone, s.opa.alone))
		signedHalf = max(signedHalf, s.signed.half.p99Over(s.cerbos.half, s.opa.half))
		sharedHalf = max(sharedHalf, s.shared.half.p99Over(s.cerbos.half, s.opa.half))
		lone = max(lone, s.shared.alone.p50.over(s.signed.alone.p50))
	}
	heading("Latency")
	table("Server | Clauses | One caller: p50 | p99 | Top rate | At half: calls a second | p50 | p99", rows)
	goals(
		below("p99 with one caller against the better peer's: own signature", signedAlone),
		below("The same with a shared signature", sharedAlone),
		below("p99 at half of each one's top rate against the better peer's: own signature", signedHalf),
		below("The same with a shared signature", sharedHalf),
		noGoal("p50 with one caller: a shared signature against its own", lone),
	)
	return nil
}

func (c *contender) p99Over(a, b *contender) float64 {
	return max(c.p99.over(a.p99), c.p99.over(b.p99))
}

// loadsOf gives loads of which top must be raced before half.
func (b *bench) loadsOf(c *contender) loads {
	under := func(weight int, load func(context.Context, int) (timing, error)) *contender {
		return &contender{name: c.name, clauses: c.clauses, weight: weight, load: load}
	}
	top := under(c.weight, b.asking(inFlight, c.ask))
	top.agree = c.agree
	return loads{top, under(3, b.asking(1, c.ask)), under(2, func(ctx context.Context, calls int) (timing, error) {
		first := b.fresh(calls)
		return pace(ctx, top.rate.median()/2, calls, func(ctx context.Context, n int) error { return c.ask(ctx, first+n) })
	})}
}

// pace starts calls at an even rate, whether or not earlier ones have ended, so a stall counts against every
// call that meets it. It uses the kernel's timer, since Go's can be a millisecond late and would start them in bursts.
func pace(ctx context.Context, perSecond float64, calls int, call func(context.Context, int) error) (timing, error) {
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return timing{}, fmt.Errorf("making a timer: %w", err)
	}
	timer := os.NewFile(uintptr(fd), "timer")
	defer timer.Close()
	gap := unix.NsecToTimespec(int64(float64(time.Second) / perSecond))
	if err := unix.TimerfdSettime(fd, 0, &unix.ItimerSpec{Interval: gap, Value: gap}, nil); err != nil {
		return timing{}, fmt.Errorf("setting a timer: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)
	latencies, began := make([]time.Duration, calls), time.Now()
	var ticks [8]byte
	for n, due := 0, 0; n < calls; n++ {
		if n == due {
			if _, err := io.ReadFull(timer, ticks[:]); err != nil {
				return timing{}, err
			}
			due += int(binary.NativeEndian.Uint64(ticks[:]))
		}
		sent := time.Now()
		group.Go(func() error {
			err := call(ctx, n)
			latencies[n] = time.Since(sent)
			return err
		})
	}
	err = group.Wait()
	return timing{time.Since(began), latencies}, err
}
