// Package api binds each RPC to the service, once for every transport. The faces below it only find
// a call's credentials, pass the door, and translate.
package api

import (
	"context"

	"google.golang.org/protobuf/proto"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/service"
)

// RPC is one method of the protos.
type RPC struct {
	// Streams is set where there may be any number of replies, and not exactly one.
	Streams bool
	// Serve has receive fill the request in, and passes each reply to send.
	Serve func(ctx context.Context, who *identity.Principal, receive, send func(proto.Message) error) error
}

// RPCs returns every RPC by its name in the door's table.
func RPCs(svc *service.Service) map[string]RPC {
	getKeys := func(context.Context, *identity.Principal, *writv1.GetKeysRequest) (*writv1.GetKeysResponse, error) {
		return svc.GetKeys(), nil
	}
	watch := func(
		ctx context.Context, who *identity.Principal, _ *writv1.WatchRequestsRequest, send func(*writv1.WatchRequestsResponse) error,
	) error {
		return svc.WatchRequests(ctx, who, func(r *writv1.Request) error { return send(&writv1.WatchRequestsResponse{Request: r}) })
	}
	return map[string]RPC{
		"writ.v1.DecisionService/Validate":        unary(svc.Validate),
		"writ.v1.DecisionService/Check":           unary(svc.Check),
		"writ.v1.DecisionService/CheckBatch":      unary(svc.CheckBatch),
		"writ.v1.DecisionService/Preview":         unary(svc.Preview),
		"writ.v1.DecisionService/RequestApproval": unary(svc.RequestApproval),
		"writ.v1.DecisionService/Confirm":         unary(svc.Confirm),
		"writ.v1.DecisionService/Report":          unary(svc.Report),
		"writ.v1.DecisionService/GetStatus":       unary(svc.GetStatus),
		"writ.v1.DecisionService/Withdraw":        unary(svc.Withdraw),
		"writ.v1.DecisionService/Release":         unary(svc.Release),
		"writ.v1.DecisionService/GetKeys":         unary(getKeys),
		"writ.v1.ApprovalService/Approve":         unary(svc.Approve),
		"writ.v1.ApprovalService/Reject":          unary(svc.Reject),
		"writ.v1.ApprovalService/Settle":          unary(svc.Settle),
		"writ.v1.ApprovalService/GetRequest":      unary(svc.GetRequest),
		"writ.v1.ApprovalService/ListRequests":    unary(svc.ListRequests),
		"writ.v1.ApprovalService/WatchRequests":   stream(watch),
		"writ.v1.AuditService/GetCheckpoint":      unary(svc.GetCheckpoint),
		"writ.v1.AuditService/GetProof":           unary(svc.GetProof),
		"writ.v1.AuditService/GetServerStatus":    unary(svc.GetServerStatus),
		"writ.v1.AuditService/GetActivity":        unary(svc.GetActivity),
		"writ.v1.AuditService/ListRefusals":       unary(svc.ListRefusals),
		"writ.v1.AuditService/ListTotals":         unary(svc.ListTotals),
		"writ.v1.AuditService/Search":             unary(svc.Search),
		"writ.v1.AuditService/ListRuleChanges":    unary(svc.ListRuleChanges),
		"writ.v1.AuditService/Export":             stream(svc.Export),
	}
}

// message is a pointer to the generated type T.
type message[T any] interface {
	*T
	proto.Message
}

func unary[T any, Request message[T], Reply proto.Message](
	method func(context.Context, *identity.Principal, Request) (Reply, error),
) RPC {
	return RPC{Serve: func(ctx context.Context, who *identity.Principal, receive, send func(proto.Message) error) error {
		request := Request(new(T))
		if err := receive(request); err != nil {
			return err
		}
		reply, err := method(ctx, who, request)
		if err != nil {
			return err
		}
		return send(reply)
	}}
}

func stream[T any, Request message[T], Reply proto.Message](
	method func(context.Context, *identity.Principal, Request, func(Reply) error) error,
) RPC {
	serve := func(ctx context.Context, who *identity.Principal, receive, send func(proto.Message) error) error {
		request := Request(new(T))
		if err := receive(request); err != nil {
			return err
		}
		return method(ctx, who, request, func(reply Reply) error { return send(reply) })
	}
	return RPC{Streams: true, Serve: serve}
}
