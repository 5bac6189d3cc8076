package service

import (
	"cmp"
	"context"
	"time"

	"google.golang.org/grpc/codes"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/budget"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/decide"
	"github.com/writ/writ/internal/receipt"
	"github.com/writ/writ/internal/store"
	"github.com/writ/writ/internal/wire"
	"github.com/writ/writ/internal/wire/reply"
)

const maxBatch = 1000

// checked is an action with its verdict, which is final once any charges have met their totals.
type checked struct {
	action  *action.Action
	verdict decide.Verdict
	at      time.Time

	// The rest is for an action with budgets.
	actionJSON string
	uses       []budget.Use
	charge     *store.Charge
	// into is where its decision belongs.
	into **writv1.Decision
}

type checkOptions interface {
	GetMandateId() string
	GetOmitReceipt() bool
	GetSharedSignature() bool
	GetShadow() bool
}

type checkItem interface {
	GetAction() *writv1.Action
	GetActionJson() string
	GetAttemptId() string
}

// Check decides one action, and charges its budgets if it permits.
func (s *Service) Check(
	ctx context.Context, who *identity.Principal, req *writv1.CheckRequest,
) (*writv1.CheckResponse, error) {
	if req.GetOmitReceipt() && req.GetSharedSignature() {
		return nil, errOmittedAndShared
	}
	p, err := s.resolve(ctx, who, req)
	if err != nil {
		return nil, err
	}
	a, err := readItem(req)
	if err != nil {
		return nil, fail(codes.InvalidArgument, "%v", err)
	}
	c, err := s.check(ctx, who, req, p, a)
	if err != nil {
		return nil, err
	}
	resp := &writv1.CheckResponse{}
	if len(c.verdict.Charges) == 0 {
		resp.Decision = s.decision(who, req, p, &c)
	} else if err := s.finish(ctx, who, req, p, []*deed{c.deed(req.GetAttemptId(), &resp.Decision)}); err != nil {
		return nil, err
	}
	if err := s.sign(req, resp.GetDecision()); err != nil {
		return nil, err
	}
	return resp, nil
}

// CheckBatch decides several actions under one version of one mandate. It charges them in order, in one
// write, so a call that fails has charged none.
func (s *Service) CheckBatch(
	ctx context.Context, who *identity.Principal, req *writv1.CheckBatchRequest,
) (*writv1.CheckBatchResponse, error) {
	if n := len(req.GetChecks()); n > maxBatch {
		return nil, fail(codes.InvalidArgument, "the batch has %d checks, and the limit is %d", n, maxBatch)
	}
	if req.GetProbe() && !req.GetShadow() {
		return nil, fail(codes.InvalidArgument, "probe needs shadow")
	}
	if req.GetOmitReceipt() && req.GetSharedSignature() {
		return nil, errOmittedAndShared
	}
	p, err := s.resolve(ctx, who, req)
	if err != nil {
		return nil, err
	}
	decisions := make([]*writv1.Decision, len(req.GetChecks()))
	deeds := make([]*deed, len(decisions))
	for i, item := range req.GetChecks() {
		a, err := readItem(item)
		if err != nil {
			return nil, fail(codes.InvalidArgument, "checks[%d]: %v", i, err)
		}
		c, err := s.check(ctx, who, req, p, a)
		if err != nil {
			return nil, err
		}
		if len(c.verdict.Charges) > 0 || req.GetTogether() {
			deeds[i] = c.deed(item.GetAttemptId(), &decisions[i])
		}
		if len(c.verdict.Charges) == 0 {
			decisions[i] = s.decision(who, req, p, &c)
		}
	}
	if req.GetTogether() && len(deeds) > 0 {
		deeds = []*deed{together(deeds, req.GetChecks())}
	}
	if err := s.finish(ctx, who, req, p, deeds); err != nil {
		return nil, err
	}
	if err := s.sign(req, decisions...); err != nil {
		return nil, err
	}
	return &writv1.CheckBatchResponse{Decisions: decisions}, nil
}

func readItem(item checkItem) (*action.Action, error) {
	if len(item.GetAttemptId()) > maxAttemptBytes {
		return nil, errLongAttempt
	}
	return wire.Action(item.GetAction(), item.GetActionJson())
}

// check decides one action. A batch can run for long, so each action looks again at whether the call
// has ended and whether its caller is still allowed.
func (s *Service) check(
	ctx context.Context, who *identity.Principal, req checkOptions, p *policy.Policy, a *action.Action,
) (checked, error) {
	if err := ctx.Err(); err != nil {
		return checked{}, err
	}
	latest, err := s.checker(who, req.GetMandateId())
	if err != nil {
		return checked{}, err
	}
	if err := cmp.Or(needAgent(latest, a), attribute(a, who)); err != nil {
		return checked{}, err
	}
	c := checked{action: a, at: s.cfg.Now()}
	c.verdict = s.unlessFrozen(who, req.GetMandateId(), approval.Decide(p, a, c.at)).Verdict
	if req.GetMandateId() == "" {
		c.verdict = c.verdict.Uncharged("an inline mandate has no totals: have the operator load it, and give its mandate_id")
	}
	return c, nil
}

// deed keeps the action only if it has budgets.
func (c checked) deed(attempt string, into **writv1.Decision) *deed {
	d := &deed{charges: c.verdict.Charges, outcome: c.verdict.Outcome, attempt: attempt, digests: []string{c.action.Digest}}
	if user := c.action.User; user != nil {
		d.digests = append(d.digests, user.Digest)
	}
	if c.into = into; len(d.charges) > 0 {
		d.checks = []*checked{&c}
	}
	return d
}

// together makes one deed of a batch's.
func together(deeds []*deed, items []*writv1.CheckItem) *deed {
	all := &deed{outcome: decide.Permit, attempt: deeds[0].attempt}
	var parts [][]budget.Charge
	for i, d := range deeds {
		all.checks, all.digests = append(all.checks, d.checks...), append(all.digests, d.digests...)
		all.outcome = stricter(all.outcome, d.outcome)
		if last := len(parts) - 1; items[i].GetAlternative() && i > 0 {
			parts[last] = budget.Larger(parts[last], d.charges)
		} else {
			parts = append(parts, d.charges)
		}
	}
	all.charges = budget.Add(parts...)
	return all
}

// finish spends those of the deeds that have budgets, and puts their decisions in place.
func (s *Service) finish(
	ctx context.Context, who *identity.Principal, req checkOptions, p *policy.Policy, deeds []*deed,
) error {
	sp := &spending{who: who, policy: p, shadow: req.GetShadow()}
	for _, d := range deeds {
		if d != nil && len(d.charges) > 0 {
			sp.deeds = append(sp.deeds, d)
		}
	}
	if len(sp.deeds) == 0 {
		return nil
	}
	sp.now = sp.deeds[0].checks[0].at
	if _, err := signing(s.cfg.Keys, sp.now); err != nil && !req.GetOmitReceipt() && !sp.shadow {
		return err // before anything is charged
	}
	if err := s.spend(ctx, sp); err != nil {
		return err
	}
	for _, d := range sp.deeds {
		for _, c := range d.checks {
			*c.into = s.decision(who, req, p, c)
		}
	}
	return nil
}

// decision counts a final verdict, and gives it a receipt that has yet to be signed.
func (s *Service) decision(who *identity.Principal, req checkOptions, p *policy.Policy, c *checked) *writv1.Decision {
	id, inline := req.GetMandateId(), req.GetMandateId() == ""
	if inline {
		id = p.ID()
	}
	d := reply.Decision(c.verdict, id, c.action)
	if d.Budgets = reply.Budgets(c.uses); c.charge != nil {
		d.ChargeId = c.charge.ID
	}
	s.monitor.Decided(who, inline, p, d)
	s.recordRefusal(req, c)
	if c.verdict.Code == decide.CodeOverBudget && !req.GetShadow() {
		s.monitor.Refused(id, budget.Refusal(c.uses, false))
	}
	if d.GetOutcome() == writv1.Outcome_OUTCOME_ERROR || req.GetOmitReceipt() || req.GetShadow() {
		return d
	}
	r := &writv1.Receipt{
		Outcome: wire.Word(d.GetOutcome()), ActionDigest: c.action.Digest,
		MandateDigest: p.Digest(), MandateRef: p.ID(),
	}
	if d.GetClause() != "" {
		r.Clause = new(d.GetClause())
	}
	r.IssuedAt, r.NotAfter = receipt.Window(c.at, receipt.ReceiptLife, p.Mandate().NotValidAfter)
	if c.charge != nil { // a retry gains no time, and such texts sort as their times do
		r.NotAfter = min(r.NotAfter, c.charge.NotAfter)
	}
	d.Receipt = r
	return d
}

// unlessFrozen is for the calls that may never touch the store, so it goes by the freezes that were last read.
func (s *Service) unlessFrozen(who *identity.Principal, mandateID string, d approval.Decision) approval.Decision {
	if who == nil {
		return d
	}
	return d.UnderFreeze(s.upkeep.Frozen(who.Name, mandateID))
}
