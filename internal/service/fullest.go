package service

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/durationpb"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/budget"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/policy/mandate"
	"github.com/writ/writ/internal/service/records"
	"github.com/writ/writ/internal/store"
)

const defaultTotals, maxTotals = 20, 200

// ListTotals returns the totals nearest their caps, to an auditor or to an approver of their mandates. Its cost
// grows with the number of budgets, and not with that of their totals or charges.
func (s *Service) ListTotals(
	ctx context.Context, who *identity.Principal, req *writv1.ListTotalsRequest,
) (*writv1.ListTotalsResponse, error) {
	resp, _, err := s.nearestCaps(ctx, who, req)
	if err != nil {
		return nil, err
	}
	if _, err := s.overseen(who, req.GetMandateId()); err != nil { // it has waited for the store
		return nil, err
	}
	return resp, nil
}

// Spending is the totals nearest their caps, with what was charged to them.
type Spending struct {
	*writv1.ListTotalsResponse
	// Charges has those of each total.
	Charges []store.LatestCharges
}

// Spending is ListTotals for the Activity page.
func (s *Service) Spending(ctx context.Context, who *identity.Principal, limit int32) (*Spending, error) {
	resp, totals, err := s.nearestCaps(ctx, who, &writv1.ListTotalsRequest{Limit: limit})
	if err != nil {
		return nil, err
	}
	charges := make([]store.LatestCharges, len(totals))
	for i, t := range totals {
		if charges[i], err = s.cfg.Store.View(ctx).LatestCharges(t, s.cfg.Now()); err != nil {
			return nil, err
		}
	}
	if _, err := s.overseen(who, ""); err != nil { // it has waited for the store
		return nil, err
	}
	return &Spending{resp, charges}, nil
}

// nearestCaps also returns the total behind each of the answer's.
func (s *Service) nearestCaps(
	ctx context.Context, who *identity.Principal, req *writv1.ListTotalsRequest,
) (*writv1.ListTotalsResponse, []store.Total, error) {
	ids, err := s.overseen(who, req.GetMandateId())
	if err != nil {
		return nil, nil, err
	}
	limit := cmp.Or(int(req.GetLimit()), defaultTotals)
	if limit < 0 || limit > maxTotals {
		return nil, nil, fail(codes.InvalidArgument, "limit must be from 1 to %d", maxTotals)
	}
	resp := &writv1.ListTotalsResponse{}
	var totals []store.Total
	for _, id := range ids {
		found, gaps, err := s.fullest(ctx, who, id, limit)
		if err != nil {
			return nil, nil, err
		}
		totals, resp.Gaps = append(totals, found...), append(resp.Gaps, gaps...)
	}
	share := func(t store.Total) float64 { return t.Used.Float() / budget.Max(t.Budget).Float() }
	slices.SortStableFunc(totals, func(a, b store.Total) int { return cmp.Compare(share(b), share(a)) })
	totals, err = s.addTotals(ctx, who, resp, totals[:min(len(totals), limit)])
	return resp, totals, err
}

// overseen returns the mandates whose totals a principal may see, or only the one that they ask for.
func (s *Service) overseen(who *identity.Principal, asked string) (ids []string, err error) {
	switch {
	case who != nil && who.Role == identity.Caller:
		return nil, who.Need(identity.Auditor, identity.Approver)
	case who == nil || who.Role == identity.Auditor:
		_, err = s.current(who, identity.Auditor)
		ids = slices.Sorted(maps.Keys(s.cfg.Mandates.All()))
	case asked != "":
		_, err = s.authorize(who, identity.Approver, asked)
	default:
		if who, err = s.current(who, identity.Approver); err == nil {
			ids = who.Mandates
		}
	}
	switch {
	case err != nil || asked == "":
		return ids, err
	case s.cfg.Mandates.Get(asked) == nil:
		return nil, fail(codes.NotFound, "no mandate with that id is loaded")
	}
	return []string{asked}, nil
}

// fullest returns the largest totals of each of a mandate's budgets, and why any may be missing.
func (s *Service) fullest(
	ctx context.Context, who *identity.Principal, id string, limit int,
) (totals []store.Total, gaps []string, _ error) {
	p := s.cfg.Mandates.Get(id)
	if p == nil {
		return nil, nil, nil
	}
	if !p.Valid() {
		return nil, []string{fmt.Sprintf("the mandate %q is invalid, so its budgets are not known", id)}, nil
	}
	private := who.Role != identity.Auditor && hasPrivateClause(p) // a grant can charge any clause's budget
	for i := range p.Mandate().Budgets {
		b := &p.Mandate().Budgets[i]
		name := fmt.Sprintf("the budget %q of %q", b.ID, id)
		if private && len(b.Per) > 0 {
			gaps = append(gaps, name+" is only for auditors, as that mandate has private requests")
			continue
		}
		found, sure, err := s.cfg.Store.Fullest(ctx, id, b, limit, s.cfg.Now())
		if err != nil {
			return nil, nil, err
		}
		if totals = append(totals, found...); !sure {
			gaps = append(gaps, fmt.Sprintf("%s has many totals, and only the %d that were largest when last charged were read",
				name, store.MostRanked))
		}
	}
	return totals, gaps, nil
}

// hasPrivateClause reports whether users answer for themselves under a mandate. Every user is then one of its approvers.
func hasPrivateClause(p *policy.Policy) bool {
	return p != nil && p.Valid() && slices.ContainsFunc(p.Mandate().Clauses, func(c mandate.Clause) bool {
		return c.Approval != nil && c.Approval.OnlyRequester
	})
}

// addTotals gives totals their values of per. A request stays private after its mandate has changed, so it leaves
// out those whose values would come from one that an approver may not see, and returns the rest.
func (s *Service) addTotals(
	ctx context.Context, who *identity.Principal, resp *writv1.ListTotalsResponse, totals []store.Total,
) (added []store.Total, _ error) {
	origins, err := s.cfg.Store.Origins(ctx, totals)
	if err != nil {
		return nil, err
	}
	for i, t := range totals {
		origin := origins[i]
		if who.Role != identity.Auditor && origin.RequestID != "" {
			r, err := records.Find(s.cfg.Store.View(ctx), origin.RequestID)
			if err != nil {
				return nil, err
			}
			if !s.records.Sees(who, r) {
				continue
			}
		}
		added = append(added, t)
		resp.Totals = append(resp.Totals, &writv1.BudgetTotal{
			MandateId: t.MandateID, Budget: t.Budget.ID, Per: origin.Per, Erased: origin.Per == nil, Used: t.Used.String(),
			Max: budget.Max(t.Budget).String(), Currency: budget.Currency(t.Budget), Window: durationpb.New(t.Budget.Window),
		})
	}
	if len(resp.Totals) < len(totals) {
		resp.Gaps = append(resp.Gaps, "totals that a private request last charged are only for auditors")
	}
	return added, nil
}
