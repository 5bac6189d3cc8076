package main

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/writ/writ/internal/platform/folder"
	"github.com/writ/writ/internal/tools/bench/workload"
)

// startOPA serves OPA, which speaks only REST.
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
	return b.overHTTP("OPA", clauses, rest{
		server: p, url: "http://" + p.addr + "/v1/data/sandbox/allow",
		request: func(a workload.Action) string {
			return fmt.Sprintf(`{"input":{"agent":%q,"kind":%q,"verb":%q,"target":%q}}`, workload.Agent, a.Kind, a.Verb, a.Target)
		},
		permits: func(reply string) (permitted, decided bool) {
			permitted = reply == `{"result":true}`
			return permitted, permitted || reply == `{"result":false}`
		},
	}), nil
}
