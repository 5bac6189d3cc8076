// Overload floods a real server on loopback, and fails if its memory trends up, if goroutines or
// shares of a limit stay behind, or if a flood fails with anything but RESOURCE_EXHAUSTED.
//
//	go run ./internal/tools/overload -for 10m
package main

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/writ/writ/internal/platform/folder"
)

const (
	rss        = "process_resident_memory_bytes"
	goroutines = "go_goroutines"
	// The collector's sawtooth moves the median of a quarter of the run by about this much.
	allowedGrowth = 1.2
	// A reload or a probe may be under way when the count is taken.
	spareGoroutines = 5
)

func main() {
	duration := flag.Duration("for", time.Minute, "how long to flood")
	flag.Parse()
	if err := run(*duration); err != nil {
		fmt.Fprintln(os.Stderr, "overload:", err)
		os.Exit(1)
	}
}

func run(duration time.Duration) error {
	if duration < 20*time.Second {
		return errors.New("a trend needs at least 20s")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	dir, err := os.MkdirTemp("", "writ-overload")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	s, err := start(ctx, dir)
	if err != nil {
		return err
	}
	defer func() { stop(); _ = s.process.Wait() }() // it reports the kill
	before, err := s.scrape()
	if err != nil {
		return err
	}

	flooding, cancel := context.WithCancel(ctx)
	defer cancel()
	ended := make(chan error, 1)
	go func() { ended <- s.flood(flooding) }()
	var memory []float64
	for began := time.Now(); time.Since(began) < duration; time.Sleep(500 * time.Millisecond) {
		now, err := s.scrape()
		if err != nil {
			return err
		}
		if memory = append(memory, now[rss]/(1<<20)); len(memory)%10 == 0 {
			fmt.Printf("%4.0fs %5.0f MiB %6.0f goroutines\n", time.Since(began).Seconds(), now[rss]/(1<<20), now[goroutines])
		}
	}
	cancel()
	return errors.Join(<-ended, trend(memory), s.settle(before[goroutines]))
}

// trend leaves out the first quarter, in which the heap finds its size.
func trend(memory []float64) error {
	n := len(memory) / 4
	if n < 3 || memory[0] == 0 {
		return errors.New("too few samples of resident memory")
	}
	median := func(of []float64) float64 { return slices.Sorted(slices.Values(of))[len(of)/2] }
	early, late := median(memory[n:2*n]), median(memory[3*n:])
	fmt.Printf("median RSS: %.0f MiB in the second quarter, %.0f MiB in the last; peak %.0f MiB\n", early, late, slices.Max(memory))
	if late > early*allowedGrowth {
		return errors.New("memory trends up")
	}
	return nil
}

func (s *server) settle(before float64) error {
	// A reply on a broken connection is released by the collector, which runs at least every two minutes.
	for end := time.Now().Add(150 * time.Second); ; time.Sleep(3 * time.Second) {
		now, err := s.scrape()
		if err != nil {
			return err
		}
		var held float64
		for name, value := range now {
			if strings.HasPrefix(name, "writ_limit_held") {
				held += value
			}
		}
		fmt.Printf("goroutines: %.0f before, %.0f now; limits hold %.0f\n", before, now[goroutines], held)
		if now[goroutines] <= before+spareGoroutines && held == 0 {
			return nil
		}
		if time.Now().After(end) {
			return fmt.Errorf("%.0f goroutines stay behind, and limits hold %.0f", now[goroutines]-before, held)
		}
	}
}

type server struct {
	process            *exec.Cmd
	data               string
	grpcAddr, httpAddr string
}

func start(ctx context.Context, dir string) (*server, error) {
	binary, mandates := filepath.Join(dir, "writ"), filepath.Join(dir, "mandates")
	if out, err := exec.CommandContext(ctx, "go", "build", "-o", binary, "github.com/writ/writ/server/cmd/writ").CombinedOutput(); err != nil {
		return nil, fmt.Errorf("building the server: %w: %s", err, out)
	}
	if err := folder.Create(filepath.Join(mandates, "m.json"), []byte(mandate)); err != nil {
		return nil, err
	}
	s := &server{data: filepath.Join(dir, "data")}
	s.process = exec.CommandContext(ctx, binary, "serve", "--data", s.data, "--mandates", mandates, "--grpc-addr", "127.0.0.1:0", "--http-addr", "127.0.0.1:0")
	// No variable may point it at another store or a collector.
	s.process.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "WRIT_") || strings.HasPrefix(v, "OTEL_") })
	out, err := s.process.StdoutPipe()
	if err == nil {
		err = s.process.Start()
	}
	if err != nil {
		return nil, err
	}
	if _, err := fmt.Fscanf(out, "Writ is listening for gRPC on %s\nWrit is listening for HTTP and MCP on %s\n", &s.grpcAddr, &s.httpAddr); err != nil {
		return nil, fmt.Errorf("the server did not start: %w", err)
	}
	return s, nil
}

func (s *server) scrape() (map[string]float64, error) {
	resp, err := (&http.Client{Timeout: time.Minute}).Get("http://" + s.httpAddr + "/metrics")
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	series, lines := map[string]float64{}, bufio.NewScanner(resp.Body)
	for lines.Scan() {
		name, text, _ := strings.Cut(lines.Text(), " ")
		if value, err := strconv.ParseFloat(text, 64); err == nil {
			series[name] = value
		}
	}
	if series[goroutines] == 0 {
		return nil, errors.Join(fmt.Errorf("/metrics answered %s with no count of goroutines", resp.Status), lines.Err())
	}
	return series, lines.Err()
}
