package service

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"google.golang.org/protobuf/proto"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/service/records"
	"github.com/writ/writ/internal/service/search"
	"github.com/writ/writ/internal/store"
)

// pageBytes ends a page early, so that it fits a client's default message limit.
const pageBytes = 2 << 20

// GetRequest returns one request.
func (s *Service) GetRequest(
	ctx context.Context, who *identity.Principal, req *writv1.GetRequestRequest,
) (*writv1.GetRequestResponse, error) {
	r, err := s.visible(ctx, who, req.GetRequestId())
	return &writv1.GetRequestResponse{Request: r}, err
}

// visible returns a request that this approver may see.
func (s *Service) visible(ctx context.Context, who *identity.Principal, id string) (*writv1.Request, error) {
	v := s.cfg.Store.View(ctx)
	r, err := s.held(v, who, id)
	if err != nil {
		return nil, err
	}
	return s.present(ctx, v, r)
}

// held finds a request under one of this approver's mandates.
func (s *Service) held(v store.View, who *identity.Principal, id string) (*approval.Request, error) {
	if _, err := s.current(who, identity.Approver); err != nil {
		return nil, err
	}
	r, err := records.Find(v, id)
	if err != nil {
		return nil, err
	}
	if who, err = s.authorize(who, identity.Approver, r.MandateID); err != nil {
		return nil, err
	}
	if !s.records.Sees(who, r) {
		return nil, approval.ErrNoRequest
	}
	return r, nil
}

// ListRequests returns a page of the requests under the approver's mandates.
func (s *Service) ListRequests(
	ctx context.Context, who *identity.Principal, req *writv1.ListRequestsRequest,
) (*writv1.ListRequestsResponse, error) {
	who, err := s.current(who, identity.Approver)
	if err != nil {
		return nil, err
	}
	now, view := s.cfg.Now(), s.cfg.Store.View(ctx)
	filter, err := records.Filter(who.Mandates, req, now)
	if err != nil {
		return nil, err
	}
	resp, size, bytes := &writv1.ListRequestsResponse{}, filter.Limit, 0
	filter.Limit++ // to learn whether there is another page
	var last int64
	for r, err := range s.records.Scan(view, filter) {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		if wanted, err := r.InState(req.GetState(), now); err != nil {
			return nil, err
		} else if wanted && s.records.Sees(who, r.Request) {
			if len(resp.Requests) == size || bytes > pageBytes {
				resp.NextPageToken = strconv.FormatInt(last, 10)
				break
			}
			request, err := r.Present()
			if err != nil {
				return nil, err
			}
			resp.Requests, bytes = append(resp.Requests, request), bytes+proto.Size(request)
		}
		last = r.Entry
	}
	return resp, nil
}

// History searches the requests under the approver's mandates.
func (s *Service) History(ctx context.Context, who *identity.Principal, q search.Query) (*search.Page, error) {
	who, err := s.current(who, identity.Approver)
	if err != nil {
		return nil, err
	}
	return search.Find(ctx, s.cfg.Store, s.records, who, q, s.cfg.Now())
}

// Trail returns a request and the entries that concern it, as the log has them.
func (s *Service) Trail(
	ctx context.Context, who *identity.Principal, id string,
) (*writv1.Request, *records.LogState, error) {
	view := s.cfg.Store.View(ctx)
	r, err := s.held(view, who, id)
	if err != nil {
		return nil, nil, err
	}
	indexes := append(r.Entries(), r.Mentions...)
	if r.GrantEntry != 0 {
		indexes = append(indexes, r.GrantEntry)
	}
	if r.WithdrawalEntry != 0 {
		indexes = append(indexes, r.WithdrawalEntry)
	}
	slices.Sort(indexes)
	state, err := records.Log(view, indexes)
	if err != nil {
		return nil, nil, err
	}
	request, err := s.present(ctx, view, r)
	return request, state, err
}
