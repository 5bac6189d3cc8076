// Package store keeps requests and the audit log in a SQL database. Writes happen one after another,
// across every process that shares the database, and a write returns only when it and its audit
// entries are durable together.
package store

import (
	"context"
	"database/sql"
	"errors"
	"sync"
	"sync/atomic"
)

// Backend is an open database, already migrated, and what is particular to its kind.
type Backend struct {
	// Writer runs write transactions, one at a time. Reader runs everything else.
	Writer, Reader *sql.DB
	// Begin starts a write transaction. If it is empty, SQLite's BEGIN IMMEDIATE does.
	Begin string
	// Lock ends a SELECT so that it keeps other writers out until the transaction ends. It is empty
	// where beginning a transaction does that.
	Lock string
	// Send, if set, runs statements in order on the connection, with one round trip for all.
	Send func(context.Context, *sql.Conn, []Statement) error
	// Notify, if set, is a statement that gives every Listen the text $1 when it commits.
	Notify string
	// Listen runs until ctx ends. It calls changed with each text that it is given, and with
	// AnyRequest when it may have missed some.
	Listen func(ctx context.Context, changed func(requestIDs string))
	// Intact, if set, fails when a commit would not last, as when the database's file has been deleted.
	// No write is acknowledged unless it succeeds after the commit.
	Intact func() error
}

// Store is safe for concurrent use.
type Store struct {
	backend       Backend
	queue         queue
	wakers        wakers
	listener      sync.WaitGroup
	stopListening context.CancelFunc
	// unswept is by series, and belongs to the batch that is running.
	unswept    map[string]unswept
	writeFault atomic.Pointer[error]
	// indexing is held for a step of Index, so that two searches do not both take it.
	indexing chan struct{}
}

// Open returns a Store that owns the backend.
func Open(b Backend) *Store {
	ctx, cancel := context.WithCancel(context.Background())
	s := &Store{backend: b, stopListening: cancel, unswept: map[string]unswept{}, indexing: make(chan struct{}, 1)}
	if b.Listen != nil {
		s.listener.Go(func() { b.Listen(ctx, s.wakers.heard) })
	}
	return s
}

// WriteFault returns why a commit failed, or nil if none has since the latest one that wrote something.
func (s *Store) WriteFault() error {
	if fault := s.writeFault.Load(); fault != nil {
		return *fault
	}
	return nil
}

// Close waits for the writes that are under way.
func (s *Store) Close() error {
	s.stopListening()
	s.listener.Wait()
	s.queue.idle.Wait()
	return errors.Join(s.backend.Reader.Close(), s.backend.Writer.Close())
}
