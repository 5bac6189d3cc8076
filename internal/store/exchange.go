package store

import (
	"context"
	"database/sql"
	"time"
)

// Statement is SQL with its arguments.
type Statement struct {
	Query string
	Args  []any
	// Each is called with every row. It is nil for a statement whose result is not wanted.
	Each func(Row)
}

// exchange runs statements in order, and stops at the first that fails. Across a network it is one
// round trip.
func (b *Backend) exchange(ctx context.Context, conn *sql.Conn, statements []Statement) error {
	if b.Send != nil {
		return unavailable(b.Send(ctx, conn, statements))
	}
	for _, s := range statements {
		if err := s.run(ctx, conn); err != nil {
			return unavailable(err)
		}
	}
	return nil
}

func (s Statement) run(ctx context.Context, conn *sql.Conn) error {
	if s.Each == nil {
		_, err := conn.ExecContext(ctx, s.Query, s.Args...)
		return err
	}
	rows, err := conn.QueryContext(ctx, s.Query, s.Args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		s.Each(rows)
	}
	return rows.Err()
}

// connect takes a connection and makes the first exchange on it. It tries twice, since a connection
// that broke while it was idle shows that only when it is used.
func connect(ctx context.Context, db *sql.DB, first func(*sql.Conn) error) (conn *sql.Conn, err error) {
	for range 2 {
		if conn, err = db.Conn(ctx); err != nil {
			return nil, unavailable(err)
		}
		if err = first(conn); err == nil {
			return conn, nil
		}
		abandon(ctx, conn)
		if ctx.Err() != nil {
			break
		}
	}
	return nil, err
}

// abandon ends any transaction and gives the connection back. Both drivers discard one that is still
// in a transaction.
func abandon(ctx context.Context, conn *sql.Conn) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_, _ = conn.ExecContext(ctx, `ROLLBACK`) // it fails if there is none
	conn.Close()
}

// Read returns a view that has read those keys in one round trip, and gives them as they were then.
// It reads all else when asked.
func (s *Store) Read(ctx context.Context, keys ...Key) (View, error) {
	v := s.View(ctx)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	conn, err := connect(ctx, s.backend.Reader, func(conn *sql.Conn) error {
		v.overlay = overlay{}
		return s.backend.exchange(ctx, conn, v.overlay.open(keys))
	})
	if err != nil {
		return View{}, err
	}
	conn.Close()
	return v, nil
}
