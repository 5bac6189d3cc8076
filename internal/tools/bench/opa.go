package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"

	"github.com/writ/writ/internal/platform/folder"
	"github.com/writ/writ/internal/tools/bench/workload"
)

// startOPA gives OPA, which speaks only REST, a kept-alive connection for each call in flight.
func (b *bench) startOPA(ctx context.Context, clauses int) (*contender, error) {
	policy := filepath.Join(b.dir, fmt.Sprint("opa", clauses), "sandbox.rego")
	if err := folder.Create(policy, []byte(workload.Rego(clauses))); err != nil {
		return nil, err
	}
	p, err := b.start(ctx, filepath.Join(b.bin, "opa"), nil, func(addr string) []string {
		return []string{"run", "--server", "--skip-version-check", "--log-level=error", "--addr", addr, policy}
	})
	if err != nil {
		return nil, err
	}
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: inFlight, MaxConnsPerHost: inFlight, DisableCompression: true}}
	permits := func(ctx context.Context, a workload.Action) (bool, error) {
		return askOPA(ctx, client, "http://"+p.addr+"/v1/data/sandbox/allow", a)
	}
	return &contender{
		name: "OPA", clauses: clauses, servers: []*process{p}, weight: 1,
		agree: func(ctx context.Context) error {
			return workload.Agree(clauses, func(a workload.Action) (bool, error) { return permits(ctx, a) })
		},
		load: func(ctx context.Context, calls int) (timing, error) {
			first := b.fresh(calls)
			return drive(ctx, inFlight, upTo(calls), func(ctx context.Context, n int) error {
				_, err := permits(ctx, workload.Nth(first+n, clauses))
				return err
			})
		},
	}, nil
}

func askOPA(ctx context.Context, client *http.Client, url string, a workload.Action) (bool, error) {
	input := fmt.Sprintf(`{"input":{"agent":%q,"kind":%q,"verb":%q,"target":%q}}`, workload.Agent, a.Kind, a.Verb, a.Target)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(input))
	if err != nil {
		return false, err
	}
	reply, err := client.Do(request)
	if err != nil {
		return false, err
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if err != nil {
		return false, err
	}
	switch strings.TrimSpace(string(body)) {
	case `{"result":true}`:
		return true, nil
	case `{"result":false}`:
		return false, nil
	}
	return false, fmt.Errorf("%s: %s", reply.Status, body)
}
