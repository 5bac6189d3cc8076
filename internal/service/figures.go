package service

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sort"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/store"
)

// addRequests gives a summary the figures of the requests that a principal may see. The sums are kept by mandate
// and hour alone, so with any other filter it adds none.
func (s *Service) addRequests(
	view store.View, who *identity.Principal, f store.RefusalFilter, resp *writv1.GetActivityResponse,
) error {
	if f.Caller+f.Agent+f.Clause+f.Code+f.Subject != "" {
		return nil
	}
	now := s.cfg.Now()
	counts, err := view.CountRequests(store.Period{
		Everything: f.AnyMandate, Mandates: f.Mandates, Private: who.Role == identity.Auditor,
		Since: f.Since, Until: cmp.Or(f.Until, now),
	}, now)
	if err != nil {
		return err
	}
	resp.Requests = figuresOf(counts)
	if periods := resp.GetPeriods(); len(periods) > 0 {
		for hour, n := range counts.Opened {
			later := func(i int) bool { return periods[i].GetStart().AsTime().After(time.UnixMicro(hour)) }
			periods[max(sort.Search(len(periods), later)-1, 0)].Requests += n
		}
	}
	return nil
}

func figuresOf(c store.RequestCounts) *writv1.RequestFigures {
	f := &writv1.RequestFigures{
		Waiting: c.Waiting, Expired: c.Expired,
		Withdrawn: c.Waits[approval.TakenBack], AnsweredByLink: c.Waits[approval.AnsweredByLink],
	}
	for _, n := range c.Opened {
		f.Opened += n
	}
	f.Answered = f.GetOpened() - f.GetWaiting() - f.GetExpired() - f.GetWithdrawn() - f.GetAnsweredByLink()
	var within int64
	for _, wait := range slices.Sorted(maps.Keys(c.Waits)) {
		if wait <= approval.Unanswered {
			continue
		}
		if within += c.Waits[wait]; f.MedianWait == nil && 2*within >= f.GetAnswered() {
			f.MedianWait = durationpb.New(wait.Duration())
		}
		if f.P90Wait == nil && 10*within >= 9*f.GetAnswered() {
			f.P90Wait = durationpb.New(wait.Duration())
		}
	}
	return f
}

// Freezes returns the freezes that bear on an approver's mandates: those of the mandates themselves, and of the
// callers and approvers who hold one.
func (s *Service) Freezes(ctx context.Context, who *identity.Principal) ([]store.Freeze, error) {
	view := s.cfg.Store.View(ctx)
	freezes, err := view.Freezes()
	if err != nil {
		return nil, err
	}
	principals := s.cfg.Principals
	holders := slices.Clone(principals.All())
	if slices.ContainsFunc(freezes, func(f store.Freeze) bool { return f.Scope == store.ScopeApprover }) {
		people, err := view.People()
		if err != nil {
			return nil, err
		}
		for _, person := range people {
			holders = append(holders, principals.Granted(&person.Login))
		}
	}
	if who, err = s.current(who, identity.Approver); err != nil {
		return nil, err
	}
	holders = slices.DeleteFunc(holders, func(p *identity.Principal) bool {
		return p == nil || !slices.ContainsFunc(p.Mandates, who.Holds)
	})
	return slices.DeleteFunc(freezes, func(f store.Freeze) bool {
		if f.Scope == store.ScopeMandate {
			return !who.Holds(f.Name)
		}
		return !slices.ContainsFunc(holders, func(p *identity.Principal) bool {
			if f.Scope == store.ScopeCaller {
				return p.Role == identity.Caller && p.Name == f.Name
			}
			return p.Role == identity.Approver && principals.Among([]string{f.Name}, principals.Person(p))
		})
	}), nil
}
