package service

import (
	"context"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/policy/decide"
	"github.com/writ/writ/internal/wire/reply"
)

// Validate lists what is wrong with a mandate.
func (s *Service) Validate(
	ctx context.Context, who *identity.Principal, req *writv1.ValidateRequest,
) (*writv1.ValidateResponse, error) {
	p, err := s.resolve(ctx, who, req)
	if err != nil {
		return nil, err
	}
	if p == nil {
		p = policy.Broken(req.GetMandateId(), decide.CodeUnknownMandate, approval.NotLoaded.Reason)
	}
	return reply.Validation(p, s.cfg.Now()), nil
}
