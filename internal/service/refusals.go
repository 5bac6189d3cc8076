package service

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/grpc/codes"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/activity"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/policy/decide"
	"github.com/writ/writ/internal/store"
)

const (
	defaultRefusalPage, maxRefusalPage = 100, 1000
	defaultGroups, maxGroups           = 10, 200
	maxPeriods                         = 1000
	// tallyStep is how many rows one query reads for a summary, so that each ends well within its time.
	tallyStep = 2500
)

// recordRefusal goes by the id that was asked for, which is empty for an inline mandate. The id in such a mandate
// is its sender's choice, and must not bring the refusal before the approvers of a loaded one.
func (s *Service) recordRefusal(req checkOptions, c *checked) {
	batch, _ := req.(*writv1.CheckBatchRequest)
	if !s.cfg.RecordRefusals || c.verdict.Outcome == decide.Permit || batch.GetProbe() {
		return
	}
	f := activity.Of(c.action, &c.verdict)
	f.Caller, f.MandateID, f.Shadow = c.action.Caller, req.GetMandateId(), req.GetShadow()
	s.refused.Add(&f, c.at)
}

// ListRefusals returns a page of refusals, to an auditor or to an approver of their mandates.
func (s *Service) ListRefusals(
	ctx context.Context, who *identity.Principal, req *writv1.ListRefusalsRequest,
) (*writv1.ListRefusalsResponse, error) {
	filter, err := s.refusalFilter(ctx, who, req.GetFilter())
	if err != nil {
		return nil, err
	}
	size := cmp.Or(int(req.GetPageSize()), defaultRefusalPage)
	if size < 0 || size > maxRefusalPage {
		return nil, fail(codes.InvalidArgument, "page_size must be from 1 to %d", maxRefusalPage)
	}
	var after store.RefusalPlace
	if req.GetPageToken() == "" {
		s.refused.CatchUp(ctx)
	} else {
		first, id, _ := strings.Cut(req.GetPageToken(), ".")
		if after.First, err = strconv.ParseInt(first, 10, 64); err != nil || id == "" {
			return nil, fail(codes.InvalidArgument, "page_token is not one that ListRefusals gave")
		}
		after.ID = id
	}
	rows, next, err := s.cfg.Store.View(ctx).Refusals(filter, after, size)
	if err = cmp.Or(err, s.stillOversees(who, filter)); err != nil {
		return nil, err
	}
	resp := &writv1.ListRefusalsResponse{}
	for i := range rows {
		resp.Refusals = append(resp.Refusals, rows[i].Proto())
	}
	if next.ID != "" {
		resp.NextPageToken = strconv.FormatInt(next.First, 10) + "." + next.ID
	}
	return resp, nil
}

// GetActivity ranks what ListRefusals lists. It reads at most store.MaxRefusals rows, however many Checks they count.
func (s *Service) GetActivity(
	ctx context.Context, who *identity.Principal, req *writv1.GetActivityRequest,
) (*writv1.GetActivityResponse, error) {
	filter, err := s.refusalFilter(ctx, who, req.GetFilter())
	if err != nil {
		return nil, err
	}
	limit := cmp.Or(int(req.GetLimit()), defaultGroups)
	if limit < 0 || limit > maxGroups {
		return nil, fail(codes.InvalidArgument, "limit must be from 1 to %d", maxGroups)
	}
	var tally activity.Tally
	if req.GetStep() != nil {
		step, span := req.GetStep().AsDuration(), cmp.Or(filter.Until, s.cfg.Now()).Sub(filter.Since)
		if filter.Since.IsZero() || step <= 0 || (span-1)/step >= maxPeriods {
			return nil, fail(codes.InvalidArgument, "step needs filter.since, and must give at most %d periods", maxPeriods)
		}
		tally.OverTime(filter.Since, step, int((max(span, 1)-1)/step)+1)
	}
	s.refused.CatchUp(ctx)
	view := s.cfg.Store.View(ctx)
	for place, more := (store.RefusalPlace{}), true; more; more = place.ID != "" {
		var rows []activity.Refusal
		if rows, place, err = view.Refusals(filter, place, tallyStep); err != nil {
			return nil, err
		}
		for i := range rows {
			tally.Add(rows[i])
		}
	}
	resp := tally.Summary(limit)
	resp.Recording = s.cfg.RecordRefusals
	if resp.Dropped, err = view.DroppedRefusals(filter); err != nil {
		return nil, err
	}
	if err := s.addRequests(view, who, filter, resp); err != nil {
		return nil, err
	}
	if err := s.stillOversees(who, filter); err != nil {
		return nil, err
	}
	return resp, nil
}

// refusalFilter narrows a filter to what the principal may see. A mandate need not be loaded any more.
func (s *Service) refusalFilter(
	ctx context.Context, who *identity.Principal, f *writv1.RefusalFilter,
) (filter store.RefusalFilter, err error) {
	filter = store.RefusalFilter{
		Caller: f.GetCaller(), Agent: f.GetAgent(), Clause: f.GetClause(), Code: f.GetCode(), Subject: f.GetSubject(),
	}
	if id := f.GetMandateId(); id != "" {
		filter.Mandates = []string{id}
	} else if filter.Mandates, err = s.overseen(who, ""); err == nil {
		filter.AnyMandate = who.Role == identity.Auditor
	}
	if err = cmp.Or(err, s.stillOversees(who, filter)); err != nil {
		return filter, err
	}
	if f.GetSince() != nil {
		filter.Since, err = f.GetSince().AsTime(), f.GetSince().CheckValid()
	}
	if f.GetUntil() != nil {
		filter.Until, err = f.GetUntil().AsTime(), cmp.Or(err, f.GetUntil().CheckValid())
	}
	if err != nil || f.GetUntil() != nil && !filter.Until.After(filter.Since) {
		return filter, fail(codes.InvalidArgument, "filter.since and filter.until must be valid times, in that order")
	}
	if who.Role == identity.Auditor {
		return filter, nil
	}
	// The escalation that led to a private request would give it away, even after the mandate has changed.
	filter.Private, err = s.cfg.Store.View(ctx).HadPrivate(filter.Mandates, filter.Since)
	for _, id := range filter.Mandates {
		if hasPrivateClause(s.cfg.Mandates.Get(id)) {
			filter.Private = append(filter.Private, id)
		}
	}
	return filter, err
}

// stillOversees fails unless the principal, as it is now, may see all that the filter selects.
func (s *Service) stillOversees(who *identity.Principal, filter store.RefusalFilter) error {
	held, err := s.overseen(who, "")
	if err != nil || who.Role == identity.Auditor {
		return err
	}
	for _, id := range filter.Mandates {
		if _, found := slices.BinarySearch(held, id); !found {
			return fail(codes.PermissionDenied, "that mandate is not in %s's list", who.Name)
		}
	}
	return nil
}
