package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"time"

	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/proto"

	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/tools/bench/workload"
)

// rpc is a way to ask a gRPC server.
type rpc struct {
	server *process
	// method is SERVICE/METHOD, and key is empty if the server takes none.
	method, key string
	// user is an end user's token, if one is sent.
	user string
	// request makes the nth call. Only a batch looks past the first action.
	request func(n int, action func(int) workload.Action) proto.Message
	actions int
	// permits sends a request, and says whether its actions are permitted. It is nil for a floor.
	permits func(context.Context, proto.Message) (bool, error)
}

func withKey(ctx context.Context, key string) context.Context {
	if key == "" {
		return ctx
	}
	return metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+key)
}

func (b *bench) overGRPC(name string, clauses, weight int, r rpc) *contender {
	c := &contender{name: name, clauses: clauses, servers: []*process{r.server}, weight: weight, batch: r.actions}
	c.load = func(ctx context.Context, calls int) (timing, error) { return b.ghz(ctx, r, max(clauses, 2), calls) }
	if r.permits != nil {
		var asked atomic.Int64
		c.answeredBy(func(ctx context.Context, a workload.Action) (bool, error) {
			if r.user != "" {
				ctx = metadata.AppendToOutgoingContext(ctx, identity.UserTokenHeader, r.user)
			}
			return r.permits(withKey(ctx, r.key), r.request(int(asked.Add(1)), func(int) workload.Action { return a }))
		})
	}
	return c
}

// ghz is given every request in binary, which it reads before it starts its clock.
func (b *bench) ghz(ctx context.Context, r rpc, clauses, calls int) (timing, error) {
	calls = max(calls, inFlight)
	var requests bytes.Buffer
	for n := range calls {
		first := b.fresh(r.actions)
		request := r.request(n, func(i int) workload.Action { return workload.Nth(first+i, clauses) })
		if _, err := protodelim.MarshalTo(&requests, request); err != nil {
			return timing{}, err
		}
	}
	cmd := exec.CommandContext(ctx, filepath.Join(b.bin, "ghz"), "--insecure", "--call", r.method, "--binary", "--format", "json",
		"--disable-template-functions", "--disable-template-data", "--concurrency", strconv.Itoa(inFlight), "--total", strconv.Itoa(calls))
	if r.key != "" {
		path := filepath.Join(b.dir, "metadata.json")
		headers := fmt.Sprintf(`"authorization": "Bearer %s"`, r.key)
		if r.user != "" {
			headers += fmt.Sprintf(`, %q: %q`, identity.UserTokenHeader, r.user)
		}
		if err := os.WriteFile(path, []byte("{"+headers+"}"), 0o600); err != nil {
			return timing{}, err
		}
		cmd.Args = append(cmd.Args, "--metadata-file", path)
	}
	cmd.Args = append(cmd.Args, r.server.addr)
	cmd.Stdin, cmd.Stderr = &requests, os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return timing{}, fmt.Errorf("ghz: %w", err)
	}
	var report struct {
		Total                                     time.Duration
		StatusCodeDistribution, ErrorDistribution map[string]int
		Details                                   []struct{ Latency time.Duration }
	}
	if err := json.Unmarshal(out, &report); err != nil {
		return timing{}, fmt.Errorf("ghz's report: %w", err)
	}
	if ok := report.StatusCodeDistribution["OK"]; ok != calls {
		return timing{}, fmt.Errorf("%d of %d calls failed: %v", calls-ok, calls, report.ErrorDistribution)
	}
	if len(report.Details) != calls {
		return timing{}, fmt.Errorf("ghz timed only %d of %d calls, so ask for fewer", len(report.Details), calls)
	}
	t := timing{took: report.Total}
	for _, call := range report.Details {
		t.latencies = append(t.latencies, call.Latency)
	}
	return t, nil
}
