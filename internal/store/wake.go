package store

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
)

// AnyRequest subscribes to changes of every request.
const AnyRequest = ""

type wakers struct {
	mu      sync.Mutex
	byTopic map[string]map[chan struct{}]struct{}
}

// Subscribe returns a channel that receives after the request with that id has changed. It is a hint
// to read again: subscribe before the first read, and see that CatchUp is called now and then.
func (s *Store) Subscribe(requestID string) (changed <-chan struct{}, cancel func()) {
	w, ch := &s.wakers, make(chan struct{}, 1)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.byTopic == nil {
		w.byTopic = map[string]map[chan struct{}]struct{}{}
	}
	if w.byTopic[requestID] == nil {
		w.byTopic[requestID] = map[chan struct{}]struct{}{}
	}
	w.byTopic[requestID][ch] = struct{}{}
	return ch, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if delete(w.byTopic[requestID], ch); len(w.byTopic[requestID]) == 0 {
			delete(w.byTopic, requestID)
		}
	}
}

// Position is how far CatchUp has read the log. The zero value is for its first call.
type Position struct {
	logID string
	size  int64
}

// CatchUp wakes the subscribers of the requests that have changed since a position, and returns the next. It makes up
// for lost notifications, and for processes that send none. While nothing changes, it reads one row.
//
// If it cannot tell what has changed it wakes everyone, whose own reads then say what is wrong.
func (s *Store) CatchUp(ctx context.Context, since Position) Position {
	view := s.View(ctx)
	head, err := view.Head()
	now := Position{head.LogID, head.Tree.Size()}
	follows := err == nil && now.logID == since.logID && now.size >= since.size
	if follows && now.size > since.size {
		var ids []string
		ids, err = column[string](view, `SELECT id FROM requests WHERE changed >= $1 AND changed < $2`, since.size, now.size)
		s.wakers.wake(ids)
	}
	if (err != nil || !follows) && !errors.Is(ctx.Err(), context.Canceled) {
		s.wakers.heard(AnyRequest)
	}
	if err != nil {
		return since
	}
	return now
}

// SessionsMark differs once a session has ended, which leaves no entry in the log.
type SessionsMark struct{ count, latest int64 }

// SessionsMark sums up the sessions that are valid at that time. If one ends and another begins, the count is the
// same but the latest expiry is not.
func (v View) SessionsMark(now time.Time) (mark SessionsMark, err error) {
	err = v.each(func(rows *sql.Rows) error { return rows.Scan(&mark.count, &mark.latest) },
		`SELECT count(*), coalesce(max(expires), 0) FROM sessions WHERE expires > $1`, now.UnixMicro())
	return mark, err
}

func (w *wakers) wake(requestIDs []string) {
	if len(requestIDs) == 0 {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, topic := range append(requestIDs, AnyRequest) {
		for ch := range w.byTopic[topic] {
			select {
			case ch <- struct{}{}:
			default:
			}
		}
	}
}

// heard takes the word of another process: ids with spaces between them. AnyRequest wakes everyone.
func (w *wakers) heard(requestIDs string) {
	topics := strings.Fields(requestIDs)
	if requestIDs == AnyRequest {
		w.mu.Lock()
		topics = slices.Collect(maps.Keys(w.byTopic))
		w.mu.Unlock()
	}
	w.wake(topics)
}
