// Bench measures Writ beside Cerbos, OPA, cedar-go and two floors, and prints Markdown. It runs on Linux,
// from `make bench`, which first puts every program that it starts into .bin.
//
//	make bench BENCH='-only overhead -rounds 3'
//
// A failed call or a wrong answer fails the run. A missed goal does not.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/writ/writ/internal/tools/bench/workload"
)

// inFlight is the number of calls, or of flows, under way at once.
const inFlight = 50

// firstRelease is the first release's binary, in the folder of the programs.
const firstRelease = "writ-a33e23a"

var parts = []struct {
	name string
	run  func(*bench, context.Context) error
	// byDefault is false for a part that runs only when -only names it.
	byDefault bool
}{
	{"peers", (*bench).peers, true},
	{"latency", (*bench).latency, true},
	{"hook", (*bench).hook, true},
	{"overhead", (*bench).overhead, true},
	{"tokens", (*bench).tokens, true},
	{"matching", (*bench).matching, true},
	{"parameters", (*bench).parameters, true},
	{"reload", (*bench).reload, true},
	{"distance", (*bench).distance, true},
	{"budgets", (*bench).budgets, true},
	{"sqlite", (*bench).sqlite, false},
	{"postgres", (*bench).postgres, false},
	{"listing", (*bench).listing, false},
	{"waiters", (*bench).waiters, false},
}

type settings struct {
	bin, writ, chart string
	rounds, calls    int
	sizes            []int
	delay            time.Duration
}

// bench is one part's settings, and what the part has started.
type bench struct {
	settings
	dir string
	// cleanups run when the part ends, the latest first.
	cleanups []func()
	// asked counts the actions made so far, so that none comes twice.
	asked int
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("bench: ")
	var names, defaults []string
	for _, part := range parts {
		if names = append(names, part.name); part.byDefault {
			defaults = append(defaults, part.name)
		}
	}
	var s settings
	flag.StringVar(&s.bin, "bin", ".bin", "the `folder` of the programs")
	flag.StringVar(&s.writ, "writ", "", "the `binary` to measure, if not the one in that folder")
	flag.StringVar(&s.chart, "chart", "", "write the chart of the peers to this SVG `file`")
	flag.IntVar(&s.rounds, "rounds", 5, "the number of interleaved rounds")
	flag.IntVar(&s.calls, "calls", 6000, "the Checks in a round; costlier work is scaled to it")
	flag.DurationVar(&s.delay, "delay", 2*time.Millisecond, "how long the relay holds each of PostgreSQL's replies")
	only := flag.String("only", strings.Join(defaults, ","), "the `parts` to run, of "+strings.Join(names, ", "))
	s.sizes = workload.Sizes
	flag.Func("clauses", "compare with the peers at this one `number` of clauses, in place of 2, 100 and 10,000", func(text string) error {
		n, err := strconv.Atoi(text)
		if s.sizes = []int{n}; err != nil || n < 2 {
			return errors.New("it must be a whole number, and at least 2")
		}
		return nil
	})
	floor := flag.String("floor", "", "serve a floor, `echo or sign`, at the address given; the harness does this itself")
	flag.Parse()
	if *floor != "" {
		log.Fatal(serveFloor(*floor, flag.Arg(0)))
	}
	chosen := strings.Split(*only, ",")
	for _, name := range chosen {
		if !slices.Contains(names, name) {
			log.Fatalf("there is no part %q; there are %s", name, strings.Join(names, ", "))
		}
	}
	switch {
	case flag.NArg() > 0:
		log.Fatalf("unexpected argument %q", flag.Arg(0))
	case s.rounds < 1 || s.calls < 1:
		log.Fatal("-rounds and -calls must be at least 1")
	case s.chart != "" && !slices.Contains(chosen, "peers"):
		log.Fatal("-chart needs the part peers")
	}
	if s.writ == "" {
		s.writ = filepath.Join(s.bin, "writ")
	}
	if err := run(s, chosen); err != nil {
		log.Fatal(err)
	}
}

func run(s settings, chosen []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	fmt.Printf("Medians of %d interleaved rounds on %s.\n\n", s.rounds, machine())
	for _, part := range parts {
		if !slices.Contains(chosen, part.name) {
			continue
		}
		dir, err := os.MkdirTemp("", "writ-bench")
		if err != nil {
			return err
		}
		b, began := &bench{settings: s, dir: dir}, time.Now()
		err = part.run(b, ctx)
		for _, cleanup := range slices.Backward(b.cleanups) {
			cleanup()
		}
		if err = errors.Join(err, os.RemoveAll(dir)); err != nil {
			return fmt.Errorf("%s: %w", part.name, err)
		}
		log.Printf("%s took %.0f s", part.name, time.Since(began).Seconds())
	}
	return nil
}
