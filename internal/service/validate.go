package service

import (
	"context"
	"time"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/policy/decide"
)

// Validate lists what is wrong with a mandate.
func (s *Service) Validate(ctx context.Context, who *identity.Principal, req *writv1.ValidateRequest) (*writv1.ValidateResponse, error) {
	p, err := s.resolve(ctx, who, req)
	if err != nil {
		return nil, err
	}
	if p == nil {
		p = policy.Broken(req.GetMandateId(), decide.CodeUnknownMandate, approval.NotLoaded.Reason)
	}
	return Validation(p, s.cfg.Now()), nil
}

// Validation is what Validate answers for a mandate.
func Validation(p *policy.Policy, now time.Time) *writv1.ValidateResponse {
	report := p.Report(now)
	resp := &writv1.ValidateResponse{
		Valid: report.Valid, Reason: report.Reason, Clauses: int32(report.Clauses), Expired: report.Expired,
		MandateRef: p.ID(), MandateDigest: p.Digest(),
	}
	for _, problem := range report.Problems {
		severity := "error"
		if problem.Warning {
			severity = "warning"
		}
		resp.Problems = append(resp.Problems, &writv1.Problem{
			Severity: severity, Code: problem.Code, Path: problem.Path, Line: problem.Pos.Line, Column: problem.Pos.Column,
			Message: problem.Message, Witness: problem.Witness,
		})
	}
	return resp
}
