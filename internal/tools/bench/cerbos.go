package main

import (
	"context"
	"fmt"
	"path/filepath"

	effectv1 "github.com/cerbos/cerbos/api/genpb/cerbos/effect/v1"
	enginev1 "github.com/cerbos/cerbos/api/genpb/cerbos/engine/v1"
	requestv1 "github.com/cerbos/cerbos/api/genpb/cerbos/request/v1"
	responsev1 "github.com/cerbos/cerbos/api/genpb/cerbos/response/v1"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/writ/writ/internal/platform/folder"
	"github.com/writ/writ/internal/tools/bench/workload"
)

const cerbosMethod = "cerbos.svc.v1.CerbosService/CheckResources"

func (b *bench) startCerbos(ctx context.Context, clauses int) (*contender, error) {
	policies := filepath.Join(b.dir, fmt.Sprint("cerbos", clauses))
	if err := folder.Create(filepath.Join(policies, "sandbox.yaml"), []byte(workload.Cerbos(clauses))); err != nil {
		return nil, err
	}
	p, err := b.start(ctx, filepath.Join(b.bin, "cerbos"), []string{"CERBOS_NO_TELEMETRY=1"}, func(addr string) []string {
		return []string{
			"server", "--log-level=error", "--set=server.grpcListenAddr=" + addr, "--set=server.httpListenAddr=127.0.0.1:0",
			"--set=server.metricsEnabled=false", "--set=telemetry.disabled=true", "--set=audit.enabled=false",
			"--set=storage.driver=disk", "--set=storage.disk.directory=" + policies, "--set=storage.disk.watchForChanges=false",
		}
	})
	if err != nil {
		return nil, err
	}
	return b.overGRPC("Cerbos", clauses, 3, rpc{
		server: p, method: cerbosMethod, actions: 1, request: cerbosRequest,
		permits: func(ctx context.Context, request proto.Message) (bool, error) {
			var reply responsev1.CheckResourcesResponse
			if err := p.conn.Invoke(ctx, "/"+cerbosMethod, request, &reply); err != nil {
				return false, err
			}
			for _, result := range reply.GetResults() {
				for _, effect := range result.GetActions() {
					return effect == effectv1.Effect_EFFECT_ALLOW, nil
				}
			}
			return false, fmt.Errorf("no effect in %v", &reply)
		},
	}), nil
}

func cerbosRequest(_ int, action func(int) workload.Action) proto.Message {
	a := action(0)
	return &requestv1.CheckResourcesRequest{
		Principal: &enginev1.Principal{Id: workload.Agent, Roles: []string{"agent"}},
		Resources: []*requestv1.CheckResourcesRequest_ResourceEntry{{
			Actions:  []string{a.Verb},
			Resource: &enginev1.Resource{Kind: a.Kind, Id: "1", Attr: map[string]*structpb.Value{"target": structpb.NewStringValue(a.Target)}},
		}},
	}
}
