package service

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/budget"
	"github.com/writ/writ/internal/store"
)

// errOutdated says that a decision must be made again, as its mandate has been replaced, begun or ended.
var errOutdated = errors.New("the decision is out of date")

// matter is a preview that a call is about, with what its mandate says of it. Deciding may be slow, so it
// comes before the write, where it keeps nobody else waiting.
type matter struct {
	*approval.Preview
	// bytes is the size of its text.
	bytes    int
	decision approval.Decision
	decided  time.Time
}

func (s *Service) judge(p *approval.Preview, bytes int) *matter {
	now := s.cfg.Now()
	return &matter{p, bytes, approval.Judge(s.cfg.Mandates.Get(p.MandateID), p.Action, now), now}
}

// keys declares what snapshot reads.
func (m *matter) keys() []store.Key {
	return []store.Key{
		store.FrozenKey(m.Caller, m.MandateID), store.FrozenApproversKey(), store.HistoryKey(m.Subject, m.Since(m.decided)),
	}
}

// repeatsSince is from when a grant makes the matter a repeat.
func (m *matter) repeatsSince() time.Time { return m.decided.Add(-approval.RepeatWithin) }

// snapshot reads what the store holds that bears on a matter. It fails with errOutdated unless the decision stands.
func (s *Service) snapshot(v store.View, m *matter, now time.Time) (snap approval.Snapshot, err error) {
	if !m.decision.Stands(s.cfg.Mandates.Get(m.MandateID), now) {
		return snap, errOutdated
	}
	if s.cfg.Principals.Current(m.Caller, m.CallerID) == nil {
		return snap, errCallerGone
	}
	snap = approval.Snapshot{Preview: m.Preview, Decision: m.decision, Roster: s.records.Roster(m.MandateID)}
	if snap.Frozen, err = v.Frozen(m.Caller, m.MandateID); err != nil {
		return snap, err
	}
	if snap.Roster, err = s.signIn.Unfrozen(v, snap.Roster); err != nil {
		return snap, err
	}
	// The earlier time is the declared one, unless the clock has been set back.
	history, err := v.History(m.Subject, m.Since(slices.MinFunc([]time.Time{m.decided, now}, time.Time.Compare)))
	snap.History = history.Bearing(m.Preview, m.decision.Terms().Private(), s.records.Owned)
	return snap, err
}

// afresh calls try until the matter's decision is not out of date.
func afresh[T any](ctx context.Context, s *Service, m *matter, try func(*matter) (T, error)) (T, error) {
	for {
		value, err := try(m)
		if !errors.Is(err, errOutdated) {
			return value, err
		}
		if ctx.Err() != nil {
			return value, ctx.Err()
		}
		m = s.judge(m.Preview, m.bytes)
	}
}

// look takes a snapshot in one round trip and under no lock, so nothing may be written on the strength of it.
func (s *Service) look(ctx context.Context, m *matter) (snap approval.Snapshot, now time.Time, err error) {
	snap, err = afresh(ctx, s, m, func(m *matter) (approval.Snapshot, error) {
		v, err := s.cfg.Store.Read(ctx, m.keys()...)
		if err != nil {
			return approval.Snapshot{}, err
		}
		now = s.cfg.Now()
		return s.snapshot(v, m, now)
	})
	return snap, now, err
}

// explained adds to a refusal what is not worth reading under the lock: a rejecter's comment, or when a
// budget will have room.
func (s *Service) explained(ctx context.Context, err error) error {
	if over, ok := errors.AsType[*approval.OverBudgetError](err); ok {
		s.cfg.Store.FindRoom(ctx, over.MandateID, []*budget.Use{&over.Use}, s.cfg.Now())
	}
	rejection, ok := errors.AsType[*approval.RejectionError](err)
	if !ok {
		return err
	}
	contents, _ := s.cfg.Store.View(ctx).Contents(approval.Commented(rejection.Answers)) // it stands without them
	return rejection.With(func(entry int64) string { return contents[entry].Text })
}
