package store

import (
	"context"
	"time"

	"github.com/writ/writ/internal/audit"
)

// timeout bounds one query or one batch of writes, so that a hung database is soon an error.
const timeout = 4 * time.Second

// Write is what the store is told of a write before it runs.
type Write struct {
	// Keys are what it will read.
	Keys []Key
	// Party is whose write it is. Parties take turns. The server's own writes and the operator's have none.
	Party string
	// Bytes is roughly how much text it stores.
	Bytes int
}

// Tx is one write. Its reads see every earlier write, but of its own only charges. Those take effect
// together when its function returns nil.
type Tx struct {
	View
	logSize int64
	entries []audit.Entry
	staged  []Statement
	// unfollowed is set if the changes do not describe all that was staged.
	unfollowed bool
	changed    []string // request ids
	// longestKey is the most bytes that the write puts in one index entry.
	longestKey int
}

// stage adds any statement. The overlay cannot tell what it does, so the batch reads its keys again.
func (tx *Tx) stage(query string, args ...any) {
	tx.stageChange(nil, query, args...)
	tx.unfollowed = true
}

// stageChange adds a statement that every key can follow from that description. The description is
// nil for a statement that touches no key's rows.
func (tx *Tx) stageChange(change any, query string, args ...any) {
	tx.staged = append(tx.staged, Statement{Query: query, Args: args})
	if change != nil {
		for _, topic := range topicsOf(change) {
			tx.changes[topic] = append(tx.changes[topic], change)
		}
	}
}

// Log adds an event to the audit log and returns its index.
func (tx *Tx) Log(e audit.Event) int64 {
	index := tx.logSize + int64(len(tx.entries))
	tx.entries = append(tx.entries, e.Entry(index))
	return index
}

// Update is Apply for a rare write, which declares nothing.
func (s *Store) Update(ctx context.Context, fn func(*Tx) error) error {
	return s.Apply(ctx, Write{}, fn)
}

// Apply runs fn with no other write between its reads and its writes, and returns when those are
// durable. If fn fails, nothing is written. fn runs on another goroutine while every replica's writes
// wait, so it must be quick. When Apply fails, fn may still be running, so what it sets must not be read.
func (s *Store) Apply(ctx context.Context, w Write, fn func(*Tx) error) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	j := &job{Write: w, ctx: ctx, fn: fn, done: make(chan struct{})}
	s.queue.add(j, s.drain)
	select {
	case <-j.done:
		return j.err
	case <-ctx.Done():
		s.queue.remove(j) // or a hung database would let the queue grow
		return unavailable(ctx.Err())
	}
}

func (s *Store) drain() {
	for jobs := s.queue.take(); len(jobs) > 0; jobs = s.queue.take() {
		err := s.commit(jobs)
		for _, j := range jobs {
			// Even a refusal is void if the commit failed: it may rest on a write that was lost.
			if err != nil {
				j.err = err
			}
			close(j.done)
		}
	}
}

func (s *Store) commit(jobs []*job) error {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	b := &batch{ctx: ctx, backend: &s.backend, unswept: s.unswept}
	err := b.commit(jobs)
	if err == nil && s.backend.Intact != nil {
		err = unavailable(s.backend.Intact())
	}
	if err != nil || b.wrote { // a full disk lets a batch commit if it writes nothing
		s.writeFault.Store(&err)
	}
	if err == nil {
		s.wakers.wake(b.changed)
	}
	return err
}
