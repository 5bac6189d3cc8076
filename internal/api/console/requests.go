package console

import (
	"encoding/base64"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/failure"
	"github.com/writ/writ/internal/service/records"
	"github.com/writ/writ/internal/service/search"
)

var errBadLink = &failure.Error{Code: codes.InvalidArgument, Message: "the link is cut short or was changed"}

// question reads what a post is about. Nothing in it is trusted until the service has checked it.
func (b body) question() (*writv1.ApproveRequest, error) {
	q := &writv1.ApproveRequest{RequestId: b.RequestID, Comment: b.Comment}
	if b.RequestID != "" && b.Fragment == "" {
		return q, nil
	}
	q.Preview = &writv1.Preview{}
	packed, err := base64.RawURLEncoding.DecodeString(b.Fragment)
	// The page shows action_json, so that is the only form of action that it may approve.
	if err != nil || proto.Unmarshal(packed, q.Preview) != nil || q.Preview.GetActionJson() == "" || q.Preview.GetAction() != nil {
		return nil, errBadLink
	}
	return q, nil
}

func (c *console) inspect(in *call) (any, error) {
	q, err := in.question()
	if err != nil {
		return nil, err
	}
	r := &writv1.Request{Id: q.GetRequestId()}
	if q.GetPreview() != nil {
		if r, err = c.svc.Inspect(in.ctx, in.who, q); err != nil {
			return nil, err
		}
	}
	var log *records.LogState
	if r.GetId() != "" {
		if r, log, err = c.svc.Trail(in.ctx, in.who, r.GetId()); err != nil {
			return nil, err
		}
	}
	standing, err := c.svc.Standing(in.ctx, in.who, r)
	if err != nil {
		return nil, err
	}
	return detailOf(c.svc.Person(in.who), r, standing, log), nil
}

func (c *console) beginApproval(in *call) (any, error) {
	q, err := in.question()
	if err != nil {
		return nil, err
	}
	begun, err := c.svc.BeginApproval(in.ctx, in.who, q)
	return ceremony{Options: begun.Options, State: begun.State}, err
}

func (c *console) finishApproval(in *call) (any, error) {
	q, err := in.question()
	if err != nil {
		return nil, err
	}
	r, err := c.svc.FinishApproval(in.ctx, in.who, q, in.State, in.Response)
	return map[string]string{"id": r.GetId()}, err
}

func (c *console) reject(in *call) (any, error) {
	q, err := in.question()
	if err != nil {
		return nil, err
	}
	resp, err := c.svc.Reject(in.ctx, in.who, &writv1.RejectRequest{RequestId: q.GetRequestId(), Preview: q.GetPreview(), Comment: q.GetComment()})
	return map[string]string{"id": resp.GetRequest().GetId()}, err
}

// settle takes the comment as its note.
func (c *console) settle(succeeded bool) route {
	return func(in *call) (any, error) {
		req := &writv1.SettleRequest{RequestId: in.RequestID, Succeeded: succeeded, Note: in.Comment}
		resp, err := c.svc.Settle(in.ctx, in.who, req)
		return map[string]string{"id": resp.GetRequest().GetId()}, err
	}
}

// history is a post, so that what people search for stays out of proxies' logs.
func (c *console) history(in *call) (any, error) {
	state, known := writv1.State_value["STATE_"+strings.ToUpper(in.Filter)]
	if !known && in.Filter != "" {
		return nil, &failure.Error{Code: codes.InvalidArgument, Message: "the filter is not a state"}
	}
	query := search.Query{Text: in.Search, Partial: in.Partial, State: writv1.State(state), Page: in.Page}
	var err error
	if query.Scope, err = in.Scope.requests(); err != nil {
		return nil, err
	}
	page, err := c.svc.History(in.ctx, in.who, query)
	if err != nil {
		return nil, err
	}
	rows := make([]row, len(page.Requests))
	for i, r := range page.Requests {
		rows[i] = rowOf(c.svc.Person(in.who), r)
	}
	return map[string]any{"rows": rows, "next": page.Next, "log": logOf(page.Log)}, nil
}
