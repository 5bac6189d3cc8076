//go:build unix

package cli_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/writ/writ/client"
	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/activity"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/policy/starter"
	"github.com/writ/writ/internal/store"
	"github.com/writ/writ/internal/store/locate"
)

const refusedChecks = 100_000

// BenchmarkRecordingRefusals gives the CPU time of a server that records, over that of one that does not. Each is a
// process of its own, so the figure has its background writes and its stop, and none of the client.
func BenchmarkRecordingRefusals(b *testing.B) {
	for _, c := range []struct {
		name    string
		targets int64
	}{{"identical", 1}, {"different", refusedChecks}} {
		b.Run(c.name, func(b *testing.B) {
			spent, order := map[bool]time.Duration{}, []bool{false, true}
			for b.Loop() {
				for _, record := range order {
					spent[record] += refusingServerCPU(b, record, c.targets)
				}
				order[0], order[1] = order[1], order[0]
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(spent[false].Microseconds())/float64(b.N*refusedChecks), "cpu-µs/check-off")
			b.ReportMetric(float64(spent[true])/float64(spent[false]), "cpu-on/off")
		})
	}
}

func refusingServerCPU(b *testing.B, record bool, targets int64) time.Duration {
	need := func(err error) {
		if b.Helper(); err != nil {
			b.Fatal(err)
		}
	}
	data, mandates := b.TempDir(), b.TempDir()
	file := filepath.Join(mandates, "m.yaml")
	need(errors.Join(os.WriteFile(file, starter.Mandate(starter.Sandbox), 0o600), os.Chtimes(file, time.Time{}, time.Unix(1, 0))))
	key, err := identity.Add(data, identity.Principal{Name: "bot", Role: identity.Caller, Mandates: []string{starter.Sandbox}})
	need(err)
	db, err := locate.Open(b.Context(), locate.Default(data))
	need(err)
	defer db.Close()
	var before int64
	if record && targets > 1 { // so that the server has to make room
		before = store.MaxRefusals
		need(fillWithRefusals(b.Context(), db))
	}

	server := exec.CommandContext(b.Context(), "writ", "serve", "--data", data, "--mandates", mandates,
		"--grpc-addr", "127.0.0.1:0", "--http-addr=", fmt.Sprint("--record-refusals=", record))
	out, err := server.StdoutPipe()
	need(errors.Join(err, server.Start()))
	said, err := bufio.NewReader(out).ReadString('\n')
	need(err)
	need(refuseChecks(b.Context(), client.Config{Addr: strings.TrimSpace(said[strings.LastIndex(said, " "):]), Key: key}, targets))
	need(errors.Join(server.Process.Signal(syscall.SIGTERM), server.Wait()))

	all := store.RefusalFilter{AnyMandate: true}
	rows, _, err := db.View(b.Context()).Refusals(all, store.RefusalPlace{}, store.MaxRefusals)
	need(err)
	counted, err := db.View(b.Context()).DroppedRefusals(all)
	need(err)
	for _, r := range rows {
		counted += r.Count
	}
	if record && counted != before+refusedChecks {
		b.Fatalf("%d of %d refusals are kept or counted as dropped", counted, before+refusedChecks)
	}
	return server.ProcessState.UserTime() + server.ProcessState.SystemTime()
}

func fillWithRefusals(ctx context.Context, db *store.Store) error {
	for n := 0; n < store.MaxRefusals; {
		var rows []*activity.Refusal
		for at := time.Now(); len(rows) < store.MaxRefusalBatch; n++ {
			facts := activity.Facts{Caller: "bot", Target: fmt.Sprintf("/etc/earlier/report-%d.txt", n)}
			rows = append(rows, &activity.Refusal{Facts: facts, First: at, Last: at, Count: 1})
		}
		if _, err := db.AddRefusals(ctx, store.NewRefusalBatch(rows, nil)); err != nil {
			return err
		}
	}
	return nil
}

// refuseChecks makes signed Checks, 50 at a time.
func refuseChecks(ctx context.Context, cfg client.Config, targets int64) error {
	conn, err := client.Dial(cfg)
	if err != nil {
		return err
	}
	defer conn.Close()
	var next atomic.Int64
	var callers errgroup.Group
	for range 50 {
		callers.Go(func() error {
			for n := next.Add(1); n <= refusedChecks; n = next.Add(1) {
				resp, err := writv1.NewDecisionServiceClient(conn.Conn()).Check(ctx, &writv1.CheckRequest{
					MandateId: starter.Sandbox, Action: &writv1.Action{
						SchemaVersion: "0.1-draft", RequestedBy: &writv1.RequestedBy{Agent: "coding-agent"}, Justification: "Save it.",
						Operation: &writv1.Operation{Kind: "file", Verb: "write", Target: fmt.Sprintf("/etc/report-%d.txt", n%targets)},
					},
				})
				if resp.GetDecision().GetOutcome() != writv1.Outcome_OUTCOME_DENY {
					return errors.Join(err, fmt.Errorf("got %v", resp))
				}
			}
			return nil
		})
	}
	return callers.Wait()
}
