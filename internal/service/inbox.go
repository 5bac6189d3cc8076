package service

import (
	"cmp"
	"context"
	"math"
	"strconv"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/store"
)

const (
	defaultPageSize = 50
	maxPageSize     = 200
	// pageBytes ends a page early, so that it fits a client's default message limit.
	pageBytes = 2 << 20
)

// GetRequest returns one request.
func (s *Service) GetRequest(ctx context.Context, who *identity.Principal, req *writv1.GetRequestRequest) (*writv1.GetRequestResponse, error) {
	r, err := s.visible(s.cfg.Store.View(ctx), who, req.GetRequestId())
	return &writv1.GetRequestResponse{Request: r}, err
}

// visible returns a request that this approver may see.
func (s *Service) visible(v store.View, who *identity.Principal, id string) (*writv1.Request, error) {
	r, err := held(v, who, id)
	if err != nil {
		return nil, err
	}
	return s.present(v, r)
}

// held finds a request under one of this approver's mandates.
func held(v store.View, who *identity.Principal, id string) (*approval.Request, error) {
	if err := who.Need(identity.Approver); err != nil {
		return nil, err
	}
	r, err := find(v, id)
	if err != nil {
		return nil, err
	}
	if err := needMandate(who, identity.Approver, r.MandateID); err != nil {
		return nil, err
	}
	return r, nil
}

// ListRequests returns a page of the requests under the approver's mandates.
func (s *Service) ListRequests(ctx context.Context, who *identity.Principal, req *writv1.ListRequestsRequest) (*writv1.ListRequestsResponse, error) {
	if err := who.Need(identity.Approver); err != nil {
		return nil, err
	}
	now, view := s.cfg.Now(), s.cfg.Store.View(ctx)
	filter, err := listFilter(who, req, now)
	if err != nil {
		return nil, err
	}
	resp, size, bytes := &writv1.ListRequestsResponse{}, filter.Limit, 0
	filter.Limit++ // to learn whether there is another page
	for {
		found, err := view.Requests(filter)
		if err != nil {
			return nil, err
		}
		for _, r := range found {
			wanted, err := s.inState(view, r, req.GetState(), now)
			if err != nil {
				return nil, err
			}
			if wanted {
				if len(resp.Requests) == size || bytes > pageBytes {
					resp.NextPageToken = strconv.FormatInt(filter.Before, 10)
					return resp, nil
				}
				request, err := s.present(view, r)
				if err != nil {
					return nil, err
				}
				resp.Requests, bytes = append(resp.Requests, request), bytes+proto.Size(request)
			}
			filter.Before = r.Entry
		}
		if len(found) < filter.Limit {
			return resp, nil
		}
	}
}

// listFilter selects at least the requests in the state that is asked for.
func listFilter(who *identity.Principal, req *writv1.ListRequestsRequest, now time.Time) (store.Filter, error) {
	f := store.Filter{Mandates: who.Mandates, Before: math.MaxInt64, Limit: min(cmp.Or(int(req.GetPageSize()), defaultPageSize), maxPageSize)}
	if f.Limit < 0 {
		return f, fail(codes.InvalidArgument, "page_size is negative")
	}
	if req.GetPageToken() != "" {
		var err error
		if f.Before, err = strconv.ParseInt(req.GetPageToken(), 10, 64); err != nil {
			return f, fail(codes.InvalidArgument, "page_token is not one that ListRequests gave")
		}
	}
	switch req.GetState() {
	case writv1.State_STATE_UNSPECIFIED:
	case writv1.State_STATE_PENDING, writv1.State_STATE_APPROVED:
		f.LiveAt = now
	case writv1.State_STATE_EXPIRED:
		f.Stage = approval.Open
	default:
		for stage, state := range closedStates {
			if state == req.GetState() {
				f.Stage = stage
			}
		}
		if f.Stage == "" {
			return f, fail(codes.InvalidArgument, "state is not one that this server knows")
		}
	}
	return f, nil
}
