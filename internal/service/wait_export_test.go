package service

import (
	"context"
	"math"
	"time"

	"github.com/writ/writ/internal/approval"
)

// Await is the wait of RequestApproval, without the write before it.
func (s *Service) Await(ctx context.Context, id string, wait time.Duration) (*approval.Request, error) {
	return s.await(ctx, id, wait, math.MaxInt, func() error { return nil })
}

// LookEvery must come before the first waiter or watch.
func (s *Service) LookEvery(d time.Duration) { s.lookout.every = d }
