package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
)

// ErrUnavailable wraps every failure of the database. A write that fails with it may still have landed.
var ErrUnavailable = errors.New("the store is unavailable")

func unavailable(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", ErrUnavailable, err)
}

// View reads the store. Each of its methods sees every write that was acknowledged before it began,
// or before Store.Read did for the keys given to that.
type View struct {
	ctx context.Context
	db  interface {
		QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	}
	overlay overlay
	known   Known
	// batch is set in a write, and so is seen, which has each request that the write has read or put.
	batch *batch
	seen  map[string]storedRequest
	// changes describe the write's staged statements to the overlay, by topic.
	changes map[any][]any
}

// View returns a reader that lasts as long as ctx.
func (s *Store) View(ctx context.Context) View { return View{ctx: ctx, db: s.backend.Reader} }

// errEnough ends a query early, with no error.
var errEnough = errors.New("enough rows")

// each calls row for every row. Placeholders must first appear in order, as SQLite numbers them so.
func (v View) each(row func(*sql.Rows) error, query string, args ...any) error {
	ctx := v.ctx
	if v.batch == nil { // a batch has one limit for all
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	} else if err := v.batch.send(); err != nil {
		return err
	}
	rows, err := v.db.QueryContext(ctx, query, searchable(args)...)
	if err != nil {
		return v.failed(err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := row(rows); errors.Is(err, errEnough) {
			return nil
		} else if err != nil {
			return unavailable(err) // the fault is the row's, so other writes go on
		}
	}
	return v.failed(rows.Err())
}

// failed takes an error of the database itself, which ends a batch whatever the write makes of it.
func (v View) failed(err error) error {
	if err = unavailable(err); err != nil && v.batch != nil {
		v.batch.err = err
	}
	return err
}

// column runs a query that selects one column.
func column[T any](v View, query string, args ...any) ([]T, error) {
	var values []T
	err := v.each(func(rows *sql.Rows) error {
		var value T
		err := rows.Scan(&value)
		values = append(values, value)
		return err
	}, query, args...)
	return values, err
}

// arguments numbers the placeholders of a query that is put together in parts.
type arguments []any

func (a *arguments) add(value any) string {
	*a = append(*a, value)
	return fmt.Sprintf("$%d", len(*a))
}

// list returns placeholders for an IN, which matches nothing when values is empty.
func list[T any](a *arguments, values []T) string {
	placeholders := make([]string, len(values))
	for i, value := range values {
		placeholders[i] = a.add(value)
	}
	return "(" + cmp.Or(strings.Join(placeholders, ", "), "NULL") + ")"
}
