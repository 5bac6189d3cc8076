package service

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/service/upkeep"
	"github.com/writ/writ/internal/store"
)

// lookEvery bounds how late a waiter or a watch learns of a change that nobody told it of.
const lookEvery = time.Second

// lookout polls on behalf of all waiters and watches, so that each of them can sleep. It runs only while there are any.
type lookout struct {
	cfg   *Config
	every time.Duration

	mu       sync.Mutex
	sleepers map[*sleeper]struct{}
	stop     context.CancelFunc
}

// sleeper is one waiter or watch.
type sleeper struct {
	// written receives when its request, or for a watch any request, may have changed in the store.
	written <-chan struct{}
	// nudged receives when something else has changed: a principal or a mandate, the time past due, or for a watch
	// the sessions.
	nudged chan struct{}
	watch  bool
	// due is guarded by the lookout's mutex, and is zero for never.
	due time.Time
}

// join must come before the first read of what the sleeper depends on. A watch gives store.AnyRequest.
func (l *lookout) join(requestID string) (_ *sleeper, leave func()) {
	written, unsubscribe := l.cfg.Store.Subscribe(requestID)
	s := &sleeper{written: written, nudged: make(chan struct{}, 1), watch: requestID == store.AnyRequest}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.sleepers[s] = struct{}{}; len(l.sleepers) == 1 {
		var ctx context.Context
		ctx, l.stop = context.WithCancel(context.Background())
		go l.run(ctx, l.rules())
	}
	return s, func() {
		unsubscribe()
		l.mu.Lock()
		defer l.mu.Unlock()
		if delete(l.sleepers, s); len(l.sleepers) == 0 {
			l.stop()
		}
	}
}

// nudgeAt backs up a sleeper's own timer, which does not follow the clock when that is set or the machine is suspended.
func (l *lookout) nudgeAt(s *sleeper, due time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	s.due = due
}

// rules is what a request's state depends on, outside the store.
type rules struct {
	principals uint64
	mandates   map[string]*policy.Policy
}

func (l *lookout) rules() rules { return rules{l.cfg.Principals.Changes(), l.cfg.Mandates.All()} }

func (l *lookout) run(ctx context.Context, seen rules) {
	ticker := time.NewTicker(l.every)
	defer ticker.Stop()
	var position store.Position
	var sessions store.SessionsMark
	for {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
		latest, now, watched := l.rules(), l.cfg.Now(), false
		changed := latest.principals != seen.principals || !maps.Equal(latest.mandates, seen.mandates)
		seen = latest
		l.nudge(func(s *sleeper) bool {
			watched = watched || s.watch
			return changed || !s.due.IsZero() && !now.Before(s.due)
		})

		reading, cancel := context.WithTimeout(ctx, upkeep.ReadWithin)
		position = l.cfg.Store.CatchUp(reading, position)
		if watched {
			mark, err := l.cfg.Store.View(reading).SessionsMark(now)
			if err != nil || mark != sessions {
				l.nudge(func(s *sleeper) bool { return s.watch })
			}
			sessions = mark
		}
		cancel()
	}
}

func (l *lookout) nudge(concerned func(*sleeper) bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for s := range l.sleepers {
		if concerned(s) {
			select {
			case s.nudged <- struct{}{}:
			default:
			}
		}
	}
}
