package store

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
)

// idsPerNotice keeps a notification within PostgreSQL's 8,000 bytes.
const idsPerNotice = 200

// batch is writes that share a transaction. It makes two exchanges with the database: the first takes
// the lock and reads every declared key, and the second writes and commits. Say two Confirms of one
// request are in it. Both declared the same history, which is read once. The first grants, and the
// overlay follows that, so the second finds the token spent.
//
// A read that was not declared costs an exchange, which first sends what has been written so far.
type batch struct {
	ctx     context.Context
	backend *Backend
	conn    *sql.Conn
	head    Head
	overlay overlay
	unsent  []Statement
	unswept map[string]unswept
	// changed has the ids of the requests to wake subscribers for.
	changed []string
	wrote   bool
	// err is the database's first failure. The transaction may have ended with it, so nothing more is sent.
	err error
}

// commit runs the jobs in one transaction, and sets each one's own error.
func (b *batch) commit(jobs []*job) error {
	if err := b.begin(declared(jobs)); err != nil {
		return err
	}
	if b.err = b.head.writable(); b.err == nil {
		b.run(jobs)
	}
	if b.err != nil {
		abandon(b.ctx, b.conn)
		return b.err
	}
	b.conn.Close()
	return nil
}

func declared(jobs []*job) (keys []Key) {
	for _, j := range jobs {
		keys = append(keys, j.Keys...)
	}
	return keys
}

// begin puts the lock before the reads, so they see all that was committed while it waited.
func (b *batch) begin(keys []Key) (err error) {
	b.conn, err = connect(b.ctx, b.backend.Writer, func(conn *sql.Conn) error {
		b.overlay = overlay{}
		start := Statement{Query: cmp.Or(b.backend.Begin, `BEGIN IMMEDIATE`)}
		head := headKey(b.backend.Lock)
		reads := b.overlay.open(append([]Key{head}, keys...))
		err := b.backend.exchange(b.ctx, conn, append([]Statement{start}, reads...))
		if err == nil {
			b.head, err = View{overlay: b.overlay}.head(head)
		}
		return err
	})
	return err
}

func (b *batch) run(jobs []*job) {
	sizeBefore := b.head.Tree.Size()
	for i, j := range jobs {
		if j.err = unavailable(j.ctx.Err()); j.err != nil {
			continue
		}
		// This does nothing unless an earlier write emptied the overlay.
		if len(b.overlay) == 0 && len(j.Keys) > 0 && b.load(declared(jobs[i:])...) != nil {
			return
		}
		tx := &Tx{logSize: b.head.Tree.Size()}
		tx.View = View{ctx: b.ctx, db: b.conn, batch: b, overlay: b.overlay}
		tx.seen, tx.changes = map[string]storedRequest{}, map[any][]any{}
		if j.err = j.run(tx); j.err == nil {
			b.accept(tx)
		}
	}
	if tree := b.head.Tree; tree.Size() != sizeBefore {
		b.queue(`UPDATE log_state SET size = $1, edge = $2`, tree.Size(), tree.Edge())
	}
	if b.backend.Notify != "" {
		for ids := range slices.Chunk(b.changed, idsPerNotice) {
			b.queue(b.backend.Notify, strings.Join(ids, " "))
		}
	}
	if b.wrote {
		b.closeFence()
	}
	// A batch that wrote nothing commits too. On PostgreSQL that waits for a synchronous standby, which
	// may still lack what the batch has read and is about to acknowledge.
	b.queue(`COMMIT`)
	_ = b.send() // b.err has it
}

func (b *batch) queue(query string, args ...any) {
	b.unsent = append(b.unsent, Statement{Query: query, Args: args})
}

// send runs what has been written so far, and then those reads.
func (b *batch) send(reads ...Statement) error {
	if b.unsent = append(b.unsent, reads...); b.err == nil && len(b.unsent) > 0 {
		b.unsent, b.err = nil, b.backend.exchange(b.ctx, b.conn, b.unsent)
	}
	return b.err
}

// load reads the keys that the overlay lacks.
func (b *batch) load(keys ...Key) error {
	if reads := b.overlay.open(keys); len(reads) > 0 {
		return b.send(reads...)
	}
	return b.err
}

// accept makes a write that succeeded part of the batch.
func (b *batch) accept(tx *Tx) {
	if !b.wrote && len(tx.staged)+len(tx.entries) > 0 {
		b.wrote = true
		b.openFence()
	}
	b.unsent, b.changed = append(b.unsent, tx.staged...), append(b.changed, tx.changed...)
	for _, e := range tx.entries {
		hashes := b.head.Tree.Append([]byte(e.Leaf))
		b.queue(`INSERT INTO entries (idx, leaf, hashes) VALUES ($1, $2, $3)`, e.Index, e.Leaf, hashes)
		if e.Content != "" {
			b.queue(`INSERT INTO contents (idx, content) VALUES ($1, $2)`, e.Index, e.Content)
		}
	}
	if tx.unfollowed {
		clear(b.overlay)
	}
	b.overlay.follow(tx.changes)
}

// run keeps one write's panic from ending the process, since no caller's recovery covers this goroutine.
func (j *job) run(tx *Tx) (err error) {
	defer func() {
		if recover() != nil {
			err = fmt.Errorf("a write panicked: %s", debug.Stack())
		}
	}()
	if err := j.fn(tx); err != nil {
		return err
	}
	return tx.checkText()
}
