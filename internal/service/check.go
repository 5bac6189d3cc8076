package service

import (
	"cmp"
	"context"
	"time"

	"google.golang.org/grpc/codes"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/receipt"
	"github.com/writ/writ/internal/wire"
	"github.com/writ/writ/internal/wire/reply"
)

const maxBatch = 1000

// Check decides one action.
func (s *Service) Check(
	ctx context.Context, who *identity.Principal, req *writv1.CheckRequest,
) (*writv1.CheckResponse, error) {
	p, err := s.resolve(ctx, who, req)
	if err != nil {
		return nil, err
	}
	a, err := wire.Action(req.GetAction(), req.GetActionJson())
	if err != nil {
		return nil, fail(codes.InvalidArgument, "%v", err)
	}
	d, err := s.check(ctx, who, req, p, a)
	if err != nil {
		return nil, err
	}
	return &writv1.CheckResponse{Decision: d}, nil
}

// CheckBatch decides several actions under one version of one mandate.
func (s *Service) CheckBatch(
	ctx context.Context, who *identity.Principal, req *writv1.CheckBatchRequest,
) (*writv1.CheckBatchResponse, error) {
	if n := len(req.GetChecks()); n > maxBatch {
		return nil, fail(codes.InvalidArgument, "the batch has %d checks, and the limit is %d", n, maxBatch)
	}
	p, err := s.resolve(ctx, who, req)
	if err != nil {
		return nil, err
	}
	decisions := make([]*writv1.Decision, len(req.GetChecks()))
	for i, item := range req.GetChecks() {
		a, err := wire.Action(item.GetAction(), item.GetActionJson())
		if err != nil {
			return nil, fail(codes.InvalidArgument, "checks[%d]: %v", i, err)
		}
		if decisions[i], err = s.check(ctx, who, req, p, a); err != nil {
			return nil, err
		}
	}
	return &writv1.CheckBatchResponse{Decisions: decisions}, nil
}

type checkOptions interface {
	GetMandateId() string
	GetOmitReceipt() bool
}

// check decides one action. A batch can run for long, so each action looks again at whether the call
// has ended and whether its caller is still allowed.
func (s *Service) check(
	ctx context.Context, who *identity.Principal, req checkOptions, p *policy.Policy, a *action.Action,
) (*writv1.Decision, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	latest, err := s.checker(who, req.GetMandateId())
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(needAgent(latest, a), attribute(a, who)); err != nil {
		return nil, err
	}
	now := s.cfg.Now()
	id, inline := req.GetMandateId(), req.GetMandateId() == ""
	verdict := s.decide(who, id, p, a, now).Verdict
	if inline {
		id = p.ID()
	}
	d := reply.Decision(verdict, id, a)
	s.monitor.Decided(who, inline, p, d)
	if d.GetOutcome() == writv1.Outcome_OUTCOME_ERROR || req.GetOmitReceipt() {
		return d, nil
	}
	keys, err := signing(s.cfg.Keys, now)
	if err != nil {
		return nil, err
	}
	signer := keys.Inline
	if !inline {
		signer = keys.Operator
	}
	r := receipt.Receipt{
		Outcome: wire.Word(d.GetOutcome()), ActionDigest: a.Digest,
		MandateDigest: p.Digest(), MandateRef: p.ID(), Clause: d.GetClause(),
	}
	r.IssuedAt, r.NotAfter = receipt.Window(now, receipt.ReceiptLife, p.Mandate().NotValidAfter)
	r.Sign(signer)
	d.Receipt = wire.ReceiptProto(r)
	return d, nil
}

// decide is for the calls that never touch the store, so it goes by the freezes that were last read.
func (s *Service) decide(
	who *identity.Principal, mandateID string, p *policy.Policy, a *action.Action, now time.Time,
) approval.Decision {
	d := approval.Decide(p, a, now)
	if who == nil {
		return d
	}
	return d.UnderFreeze(s.upkeep.Frozen(who.Name, mandateID))
}
