package records

import (
	"cmp"
	"math"
	"strconv"
	"time"

	"google.golang.org/grpc/codes"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/failure"
	"github.com/writ/writ/internal/store"
)

const (
	defaultPageSize = 50
	maxPageSize     = 200
)

// Filter selects at least the requests in the state that is asked for.
func Filter(mandates []string, req *writv1.ListRequestsRequest, now time.Time) (store.Filter, error) {
	size := min(cmp.Or(int(req.GetPageSize()), defaultPageSize), maxPageSize)
	f := store.Filter{Mandates: mandates, Before: math.MaxInt64, Limit: size}
	if f.Limit < 0 {
		return f, failure.New(codes.InvalidArgument, "page_size is negative")
	}
	if req.GetPageToken() != "" {
		var err error
		if f.Before, err = strconv.ParseInt(req.GetPageToken(), 10, 64); err != nil {
			return f, failure.New(codes.InvalidArgument, "page_token is not one that ListRequests gave")
		}
	}
	switch req.GetState() {
	case writv1.State_STATE_UNSPECIFIED:
	case writv1.State_STATE_PENDING, writv1.State_STATE_APPROVED:
		f.LiveAt = now
	case writv1.State_STATE_EXPIRED:
		f.Stage = approval.Open
	default:
		for stage, state := range states {
			if state == req.GetState() {
				f.Stage = approval.Stage(stage)
			}
		}
		if f.Stage == "" {
			return f, failure.New(codes.InvalidArgument, "state is not one that this server knows")
		}
	}
	return f, nil
}
