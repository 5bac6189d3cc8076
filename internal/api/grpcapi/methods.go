package grpcapi

import (
	"context"

	"google.golang.org/grpc"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/service"
)

// call runs a method of the service for whoever called. A failure has no response.
func call[Req, Resp any](
	ctx context.Context, svc *service.Service, req Req, method func(context.Context, *identity.Principal, Req) (*Resp, error),
) (*Resp, error) {
	resp, err := method(ctx, principal(ctx), req)
	if err != nil {
		return nil, svc.Public(ctx, err)
	}
	return resp, nil
}

// write is call for a method that queues for the store.
func write[Req, Resp any](
	ctx context.Context, svc *service.Service, req Req, method func(context.Context, *identity.Principal, Req) (*Resp, error),
) (resp *Resp, err error) {
	err = svc.Account(principal(ctx)).While(service.Writes, func() error {
		resp, err = call(ctx, svc, req, method)
		return err
	})
	return resp, err
}

type decisions struct {
	writv1.UnimplementedDecisionServiceServer
	svc *service.Service
}

func (s decisions) Validate(ctx context.Context, req *writv1.ValidateRequest) (*writv1.ValidateResponse, error) {
	return call(ctx, s.svc, req, s.svc.Validate)
}

func (s decisions) Check(ctx context.Context, req *writv1.CheckRequest) (*writv1.CheckResponse, error) {
	return call(ctx, s.svc, req, s.svc.Check)
}

func (s decisions) CheckBatch(ctx context.Context, req *writv1.CheckBatchRequest) (*writv1.CheckBatchResponse, error) {
	return call(ctx, s.svc, req, s.svc.CheckBatch)
}

func (s decisions) Preview(ctx context.Context, req *writv1.PreviewRequest) (*writv1.PreviewResponse, error) {
	return call(ctx, s.svc, req, s.svc.Preview)
}

func (s decisions) RequestApproval(ctx context.Context, req *writv1.RequestApprovalRequest) (*writv1.RequestApprovalResponse, error) {
	return call(ctx, s.svc, req, s.svc.RequestApproval)
}

func (s decisions) Confirm(ctx context.Context, req *writv1.ConfirmRequest) (*writv1.ConfirmResponse, error) {
	return write(ctx, s.svc, req, s.svc.Confirm)
}

func (s decisions) Report(ctx context.Context, req *writv1.ReportRequest) (*writv1.ReportResponse, error) {
	return write(ctx, s.svc, req, s.svc.Report)
}

func (s decisions) GetKeys(context.Context, *writv1.GetKeysRequest) (*writv1.GetKeysResponse, error) {
	return s.svc.GetKeys(), nil
}

type approvals struct {
	writv1.UnimplementedApprovalServiceServer
	svc *service.Service
}

func (s approvals) Approve(ctx context.Context, req *writv1.ApproveRequest) (*writv1.ApproveResponse, error) {
	return write(ctx, s.svc, req, s.svc.Approve)
}

func (s approvals) Reject(ctx context.Context, req *writv1.RejectRequest) (*writv1.RejectResponse, error) {
	return write(ctx, s.svc, req, s.svc.Reject)
}

func (s approvals) GetRequest(ctx context.Context, req *writv1.GetRequestRequest) (*writv1.GetRequestResponse, error) {
	return call(ctx, s.svc, req, s.svc.GetRequest)
}

func (s approvals) ListRequests(ctx context.Context, req *writv1.ListRequestsRequest) (*writv1.ListRequestsResponse, error) {
	return call(ctx, s.svc, req, s.svc.ListRequests)
}

func (s approvals) WatchRequests(_ *writv1.WatchRequestsRequest, stream grpc.ServerStreamingServer[writv1.WatchRequestsResponse]) error {
	ctx := stream.Context()
	// A watch ends only by failing.
	return s.svc.Public(ctx, s.svc.WatchRequests(ctx, principal(ctx), func(r *writv1.Request) error {
		return stream.Send(&writv1.WatchRequestsResponse{Request: r})
	}))
}

type audits struct {
	writv1.UnimplementedAuditServiceServer
	svc *service.Service
}

func (s audits) GetCheckpoint(ctx context.Context, req *writv1.GetCheckpointRequest) (*writv1.GetCheckpointResponse, error) {
	return call(ctx, s.svc, req, s.svc.GetCheckpoint)
}

func (s audits) GetProof(ctx context.Context, req *writv1.GetProofRequest) (*writv1.GetProofResponse, error) {
	return call(ctx, s.svc, req, s.svc.GetProof)
}

func (s audits) Export(req *writv1.ExportRequest, stream grpc.ServerStreamingServer[writv1.ExportResponse]) error {
	ctx := stream.Context()
	who := principal(ctx)
	if err := s.svc.Account(who).While(service.Streams, func() error { return s.svc.Export(ctx, who, req, stream.Send) }); err != nil {
		return s.svc.Public(ctx, err)
	}
	return nil
}
