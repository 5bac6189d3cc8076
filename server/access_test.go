package server_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/dynamicpb"

	writv1 "github.com/writ/writ/gen/writ/v1"
)

// first makes a call, and reads its first response.
func (r *rig) first(ctx context.Context, method string, streams bool, req, resp proto.Message) error {
	if !streams {
		return r.rpcs.Invoke(ctx, method, req, resp)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream := must(r.rpcs.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true}, method))
	if err := stream.SendMsg(req); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	return stream.RecvMsg(resp)
}

func TestEveryRPCAgainstEveryRole(t *testing.T) { overEach(t, everyRPCAgainstEveryRole) }

func everyRPCAgainstEveryRole(t *testing.T, r *rig) {
	r.start()
	p := r.preview("Read it.")
	// This one stays pending, so that a watch has something to send.
	id := must(r.RequestApproval(r.caller, &writv1.RequestApprovalRequest{Preview: p})).GetRequest().GetId()
	const absent = "req_AAAAAAAAAAAAAAAAAAAA"
	rpcs := map[protoreflect.Name]struct {
		role string
		req  proto.Message
		code codes.Code
	}{
		"Validate":        {"caller", &writv1.ValidateRequest{MandateId: "m"}, codes.OK},
		"Check":           {"caller", &writv1.CheckRequest{MandateId: "m", ActionJson: readAction}, codes.OK},
		"CheckBatch":      {"caller", &writv1.CheckBatchRequest{MandateId: "m"}, codes.OK},
		"Preview":         {"caller", &writv1.PreviewRequest{MandateId: "m", ActionJson: readAction, Effects: p.GetEffects()}, codes.OK},
		"RequestApproval": {"caller", &writv1.RequestApprovalRequest{Preview: p}, codes.OK},
		"Confirm":         {"caller", &writv1.ConfirmRequest{Preview: p, AttemptId: "1"}, codes.FailedPrecondition},
		"Report":          {"caller", &writv1.ReportRequest{RequestId: absent, AttemptId: "1"}, codes.NotFound},
		"GetStatus":       {"caller", &writv1.GetStatusRequest{RequestId: absent}, codes.NotFound},
		"Withdraw":        {"caller", &writv1.WithdrawRequest{RequestId: absent}, codes.NotFound},
		"Settle":          {"approver", &writv1.SettleRequest{RequestId: absent, Note: "Seen."}, codes.NotFound},
		"Release":         {"caller", &writv1.ReleaseRequest{ChargeId: absent}, codes.NotFound},
		"GetKeys":         {"anyone", &writv1.GetKeysRequest{}, codes.OK},
		"Approve":         {"approver", &writv1.ApproveRequest{Preview: r.preview("Another.")}, codes.OK},
		"Reject":          {"approver", &writv1.RejectRequest{RequestId: absent}, codes.NotFound},
		"GetRequest":      {"approver", &writv1.GetRequestRequest{RequestId: id}, codes.OK},
		"ListRequests":    {"approver", &writv1.ListRequestsRequest{}, codes.OK},
		"WatchRequests":   {"approver", &writv1.WatchRequestsRequest{}, codes.OK},
		"Export":          {"auditor", &writv1.ExportRequest{}, codes.OK},
		"GetCheckpoint":   {"auditor", &writv1.GetCheckpointRequest{}, codes.OK},
		"GetServerStatus": {"auditor", &writv1.GetServerStatusRequest{}, codes.OK},
		"GetActivity":     {"auditor or approver", &writv1.GetActivityRequest{}, codes.OK},
		"ListRefusals":    {"auditor or approver", &writv1.ListRefusalsRequest{}, codes.OK},
		"ListTotals":      {"auditor or approver", &writv1.ListTotalsRequest{}, codes.OK},
		"Search":          {"auditor", &writv1.SearchRequest{}, codes.OK},
		"ListRuleChanges": {"auditor", &writv1.ListRuleChangesRequest{}, codes.OK},
		"GetProof":        {"auditor", &writv1.GetProofRequest{}, codes.OK},
	}
	keyed := map[string]context.Context{"caller": r.caller, "approver": r.approver, "auditor": r.auditor}
	everyone := map[string]context.Context{
		"caller": r.caller, "approver": r.approver, "auditor": r.auditor, "no key": t.Context(), "wrong key": r.header("Bearer writ_wrong"),
		"empty key": r.header("Bearer"), "two keys": metadata.AppendToOutgoingContext(r.caller, "authorization", "Bearer writ_wrong"),
	}
	protoregistry.GlobalFiles.RangeFilesByPackage("writ.v1", func(file protoreflect.FileDescriptor) bool {
		for i := range file.Services().Len() {
			service := file.Services().Get(i)
			for j := range service.Methods().Len() {
				method := service.Methods().Get(j)
				name, path := method.Name(), fmt.Sprintf("/%s/%s", service.FullName(), method.Name())
				c, listed := rpcs[name]
				if delete(rpcs, name); !listed {
					t.Fatalf("%s is not in this test's table", name)
				}
				for who, ctx := range everyone {
					want := codes.Unauthenticated
					if strings.Contains(c.role, who) || c.role == "anyone" {
						want = c.code
					} else if keyed[who] != nil {
						want = codes.PermissionDenied
					}
					if err := r.first(ctx, path, method.IsStreamingServer(), c.req, dynamicpb.NewMessage(method.Output())); status.Code(err) != want {
						t.Errorf("%s by %s: got %v, want %v", name, who, err, want)
					}
				}
			}
		}
		return true
	})
	if len(rpcs) > 0 {
		t.Errorf("never called: %v", rpcs)
	}
}

func TestMandateOutsideTheList(t *testing.T) { overEach(t, mandateOutsideTheList) }

func mandateOutsideTheList(t *testing.T, r *rig) {
	r.write("loaded.json", mandateText("loaded", "permit"))
	r.start()
	for _, id := range []string{"loaded", "absent"} {
		p := &writv1.Preview{MandateId: id, ActionJson: readAction, Effects: &writv1.Effects{Summary: "Read it."}}
		for _, err := range []error{
			errOf(r.Validate(r.caller, &writv1.ValidateRequest{MandateId: id})),
			errOf(r.Check(r.caller, &writv1.CheckRequest{MandateId: id, ActionJson: readAction})),
			errOf(r.CheckBatch(r.caller, &writv1.CheckBatchRequest{MandateId: id})),
			errOf(r.Preview(r.caller, &writv1.PreviewRequest{MandateId: id, ActionJson: readAction, Effects: p.GetEffects()})),
			errOf(r.RequestApproval(r.caller, &writv1.RequestApprovalRequest{Preview: p})),
			errOf(r.Confirm(r.caller, &writv1.ConfirmRequest{Preview: p, AttemptId: "1"})),
		} {
			wantStatus(t, err, codes.PermissionDenied, "not in caller's list")
		}
	}
}

func TestWhatNeedsNoKey(t *testing.T) {
	r := newRig(t).start()
	inline := &writv1.CheckRequest{MandateText: mandateText("m", "permit"), ActionJson: readAction}
	wantStatus(t, errOf(r.Check(t.Context(), inline)), codes.OK, "")
	wantStatus(t, errOf(r.Check(r.header("Bearer writ_wrong"), inline)), codes.Unauthenticated, "not known")
	for _, name := range []string{"", "writ.v1.DecisionService"} {
		got := must(grpc_health_v1.NewHealthClient(r.conn).Check(t.Context(), &grpc_health_v1.HealthCheckRequest{Service: name}))
		if got.GetStatus() != grpc_health_v1.HealthCheckResponse_SERVING {
			t.Errorf("health of %q: %v", name, got)
		}
	}
	// The two versions have the same messages on the wire.
	for _, version := range []string{"v1", "v1alpha"} {
		var resp grpc_reflection_v1.ServerReflectionResponse
		err := r.first(t.Context(), "/grpc.reflection."+version+".ServerReflection/ServerReflectionInfo", true, &grpc_reflection_v1.ServerReflectionRequest{
			MessageRequest: &grpc_reflection_v1.ServerReflectionRequest_FileContainingSymbol{FileContainingSymbol: "writ.v1.DecisionService"},
		}, &resp)
		if err != nil || resp.GetFileDescriptorResponse() == nil {
			t.Errorf("reflection %s: %v, %v", version, &resp, err)
		}
	}
}
