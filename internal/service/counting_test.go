package service_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/writ/writ/internal/service"
	"github.com/writ/writ/internal/store"
	"github.com/writ/writ/internal/store/storetest"
)

// counted is another replica of a world. It only reads, hears of no write, and counts what it asks of the database.
type counted struct {
	*service.Service
	t        testing.TB
	stopping chan struct{}
	db       *sql.DB

	mu   sync.Mutex
	cost cost
	down bool
}

type cost struct {
	queries     []string
	rows, bytes int
}

func (c cost) count(part string) (n int) {
	for _, query := range c.queries {
		if strings.Contains(query, part) {
			n++
		}
	}
	return n
}

func (w *world) counted() *counted {
	c := &counted{t: w.t, stopping: make(chan struct{}), db: storetest.SQL(w.t, w.address)}
	c.db.SetMaxOpenConns(4)
	cfg := w.cfg
	cfg.Store, cfg.Stopping = store.Open(store.Backend{Writer: c.db, Reader: sql.OpenDB(countingConn{c})}), c.stopping
	w.t.Cleanup(func() { cfg.Store.Close() })
	c.Service = service.New(cfg)
	c.LookEvery(100 * time.Millisecond)
	return c
}

// costOf is what the replica read while do ran.
func (c *counted) costOf(do func()) cost {
	before := c.sofar()
	do()
	after := c.sofar()
	return cost{after.queries[len(before.queries):], after.rows - before.rows, after.bytes - before.bytes}
}

func (c *counted) sofar() cost {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.cost
}

// until returns once the replica has made n queries with that text, in all.
func (c *counted) until(part string, n int) {
	c.t.Helper()
	for end := time.Now().Add(time.Minute); c.sofar().count(part) < n; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(end) {
			c.t.Fatalf("there were not %d queries with %q", n, part)
		}
	}
}

// polls returns after n more reads of the log's head.
func (c *counted) polls(n int) { c.until("log_state", c.sofar().count("log_state")+n) }

// countingConn passes queries on to the real database.
type countingConn struct{ *counted }

func (c countingConn) Connect(context.Context) (driver.Conn, error) { return c, nil }
func (countingConn) Driver() driver.Driver                          { return nil }
func (countingConn) Prepare(string) (driver.Stmt, error)            { return nil, errors.ErrUnsupported }
func (countingConn) Begin() (driver.Tx, error)                      { return nil, errors.ErrUnsupported }
func (countingConn) Close() error                                   { return nil }

func (c countingConn) QueryContext(ctx context.Context, query string, named []driver.NamedValue) (driver.Rows, error) {
	args := make([]any, len(named))
	for i, arg := range named {
		args[i] = arg.Value
	}
	rows, err := c.db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	read, bytes := &readRows{}, 0
	if read.columns, err = rows.Columns(); err != nil {
		return nil, err
	}
	for rows.Next() {
		row, pointers := make([]any, len(read.columns)), make([]any, len(read.columns))
		for i := range row {
			pointers[i] = &row[i]
		}
		if err := rows.Scan(pointers...); err != nil {
			return nil, err
		}
		for _, value := range row {
			text, _ := value.(string)
			bytes += len(text)
		}
		read.rows = append(read.rows, row)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.down {
		return nil, errors.New("down")
	}
	c.cost = cost{append(c.cost.queries, query), c.cost.rows + len(read.rows), c.cost.bytes + bytes}
	return read, rows.Err()
}

type readRows struct {
	columns []string
	rows    [][]any
}

func (r *readRows) Columns() []string { return r.columns }
func (*readRows) Close() error        { return nil }

func (r *readRows) Next(into []driver.Value) error {
	if len(r.rows) == 0 {
		return io.EOF
	}
	for i, value := range r.rows[0] {
		into[i] = value
	}
	r.rows = r.rows[1:]
	return nil
}
