package telemetry

import (
	"bufio"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
)

var quiet = slog.New(slog.DiscardHandler)

func TestNothingLeavesByDefault(t *testing.T) {
	t.Setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "")
	t.Setenv("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc")
	for endpoint, refused := range map[string]bool{"": false, " ": false, "no URL": true} {
		t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", endpoint)
		if tracer, err := OpenTracer(t.Context(), quiet); tracer != nil || (err != nil) != refused {
			t.Errorf("%q gave %v, %v", endpoint, tracer, err)
		}
	}
}

func TestAStuckDecisionLogDropsAndCounts(t *testing.T) {
	out, in, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer out.Close()
	l := &DecisionLog{file: in, log: quiet, stop: make(chan struct{}), done: make(chan struct{})}
	go l.run()
	const total = 3 * maxQueuedDecisions
	for range total {
		l.Add(Decision{Outcome: "permit"})
	}
	closed := make(chan error)
	go func() { close(l.stop); <-l.done; closed <- in.Close() }()
	var lines uint64
	for s := bufio.NewScanner(out); s.Scan(); {
		lines++
	}
	if err := <-closed; err != nil || l.Dropped() == 0 || lines+l.Dropped() != total {
		t.Errorf("%d written and %d dropped of %d: %v", lines, l.Dropped(), total, err)
	}
}

func TestCountingDoesNotAllocate(t *testing.T) {
	l, err := OpenDecisionLog(filepath.Join(t.TempDir(), "log"), quiet)
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	m := NewMetrics()
	method := m.Method("Check")
	if n := testing.AllocsPerRun(1000, func() {
		m.Count(Outcome{"m", "c", "permit"})
		method.Done(codes.OK, time.Millisecond)
		l.Add(Decision{})
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}
