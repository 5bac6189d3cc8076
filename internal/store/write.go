package store

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/writ/writ/internal/audit"
)

const (
	// timeout bounds one query or one batch of writes, so that a hung database is soon an error.
	timeout = 4 * time.Second
	// maxBatch is how many waiting writes share a commit, and so one sync of the disk.
	maxBatch = 64
)

// Tx is one write. Its reads see every earlier write but not its own, which take effect together
// when its function returns nil.
type Tx struct {
	View
	logSize int64
	entries []audit.Entry
	staged  []Statement
	changed []string // request ids
	// longestKey is the most bytes that the write puts in one index entry.
	longestKey int
}

// Statement is SQL that changes something, with its arguments.
type Statement struct {
	Query string
	Args  []any
}

func (tx *Tx) stage(query string, args ...any) { tx.staged = append(tx.staged, Statement{query, args}) }

// Log adds an event to the audit log and returns its index.
func (tx *Tx) Log(e audit.Event) int64 {
	index := tx.logSize + int64(len(tx.entries))
	tx.entries = append(tx.entries, e.Entry(index))
	return index
}

type job struct {
	ctx  context.Context
	fn   func(*Tx) error
	err  error
	done chan struct{}
}

type queue struct {
	mu      sync.Mutex
	waiting []*job
	running bool
	idle    sync.WaitGroup
}

// Update runs fn with no other write between its reads and its writes, and returns when those are
// durable. If fn fails, nothing is written. fn runs on another goroutine, and must be quick. When
// Update fails, fn may still be running, so what it sets must not be read.
func (s *Store) Update(ctx context.Context, fn func(*Tx) error) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	j := &job{ctx: ctx, fn: fn, done: make(chan struct{})}
	s.queue.mu.Lock()
	s.queue.waiting = append(s.queue.waiting, j)
	if !s.queue.running {
		s.queue.running = true
		s.queue.idle.Go(s.drain)
	}
	s.queue.mu.Unlock()
	select {
	case <-j.done:
		return j.err
	case <-ctx.Done():
		s.queue.remove(j) // or a hung database would let the queue grow
		return unavailable(ctx.Err())
	}
}

func (s *Store) drain() {
	for batch := s.queue.take(); len(batch) > 0; batch = s.queue.take() {
		changed, err := s.commit(batch)
		if err == nil && s.backend.Intact != nil {
			err = unavailable(s.backend.Intact())
		}
		s.writeFault.Store(&err)
		if err == nil {
			s.wakers.wake(changed)
		}
		for _, j := range batch {
			// Even a refusal is void if the commit failed: it may rest on a write that was lost.
			if err != nil {
				j.err = err
			}
			close(j.done)
		}
	}
}

func (q *queue) remove(j *job) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if i := slices.Index(q.waiting, j); i >= 0 {
		q.waiting = slices.Delete(q.waiting, i, i+1)
	}
}

func (q *queue) take() []*job {
	q.mu.Lock()
	defer q.mu.Unlock()
	n := min(len(q.waiting), maxBatch)
	batch := q.waiting[:n:n]
	if q.waiting = q.waiting[n:]; n == 0 {
		q.waiting, q.running = nil, false
	}
	return batch
}
