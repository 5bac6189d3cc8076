package main

import (
	"context"
	"fmt"
	"path/filepath"
	"strconv"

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

func (b *bench) startCerbos(ctx context.Context, clauses int) (*process, error) {
	policies := filepath.Join(b.dir, fmt.Sprint("cerbos", clauses))
	if err := folder.Create(filepath.Join(policies, "sandbox.yaml"), []byte(workload.Cerbos(clauses))); err != nil {
		return nil, err
	}
	return b.start(ctx, filepath.Join(b.bin, "cerbos"), []string{"CERBOS_NO_TELEMETRY=1"}, func(addr string) []string {
		return []string{
			"server", "--log-level=error", "--set=server.grpcListenAddr=" + addr, "--set=server.httpListenAddr=127.0.0.1:0",
			"--set=server.metricsEnabled=false", "--set=telemetry.disabled=true", "--set=audit.enabled=false",
			"--set=storage.driver=disk", "--set=storage.disk.directory=" + policies, "--set=storage.disk.watchForChanges=false",
		}
	})
}

// askCerbos puts that many resources in each call.
func askCerbos(p *process, resources int) rpc {
	return rpc{
		server: p, method: cerbosMethod, actions: resources,
		request: func(_ int, action func(int) workload.Action) proto.Message {
			request := &requestv1.CheckResourcesRequest{Principal: &enginev1.Principal{Id: workload.Agent, Roles: []string{"agent"}}}
			for i := range resources {
				a := action(i)
				request.Resources = append(request.Resources, &requestv1.CheckResourcesRequest_ResourceEntry{
					Actions: []string{a.Verb},
					Resource: &enginev1.Resource{
						Kind: a.Kind, Id: strconv.Itoa(i + 1), Attr: map[string]*structpb.Value{"target": structpb.NewStringValue(a.Target)},
					},
				})
			}
			return request
		},
		permits: func(ctx context.Context, request proto.Message) (bool, error) {
			var reply responsev1.CheckResourcesResponse
			if err := p.conn.Invoke(ctx, "/"+cerbosMethod, request, &reply); err != nil {
				return false, err
			}
			if results := reply.GetResults(); len(results) == resources {
				for _, effect := range results[resources-1].GetActions() {
					return effect == effectv1.Effect_EFFECT_ALLOW, nil
				}
			}
			return false, fmt.Errorf("an effect is missing from %v", &reply)
		},
	}
}
