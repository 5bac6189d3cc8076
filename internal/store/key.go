package store

import (
	"database/sql"
	"errors"
)

// Key names something that a write will read, so that a whole batch's reads can share a round trip.
// Declaring is a matter of speed alone: what was not declared is read when it is asked for.
//
// A new kind takes one function that returns a [lookup], and a method of View that passes that to
// [get]. See nonceKey for the smallest.
type Key interface {
	// identity is the same for keys that may share one reading, and is comparable.
	identity() any
	// open returns an empty cell, and the statement that fills it.
	open() (cell, Statement)
}

// Row is one row of a result.
type Row interface{ Scan(into ...any) error }

// lookup is a key whose rows are each a T.
type lookup[T any] struct {
	// name is a comparable value, of a type that no other kind of key uses.
	name  any
	query string
	args  []any
	scan  func(Row) (T, error)
	// follow returns the rows as they are after a change that was given to Tx.stageChange, which is
	// most often of no concern to them. It is nil if no such change can touch them.
	follow func(rows []T, change any) []T
	// topic, if set, narrows those changes to the ones that name it. A write then sees its own changes too,
	// so follow must leave the rows that it is given as they are.
	topic any
}

func (k lookup[T]) identity() any { return k.name }

func (k lookup[T]) open() (cell, Statement) {
	c := &filled[T]{key: k}
	return c, Statement{Query: k.query, Args: searchable(k.args), Each: c.add}
}

// cell holds what one key stands for.
type cell interface {
	follow(change any)
	topic() any
}

// topicsOf returns the topics of the keys that a change concerns. The nil one is that of all keys with none.
func topicsOf(change any) []any {
	if narrow, ok := change.(interface{ topics() []any }); ok {
		return narrow.topics()
	}
	return []any{nil}
}

type filled[T any] struct {
	key  lookup[T]
	rows []T
	// err is why a row is unreadable. It fails those who ask for this key, and nobody else.
	err error
}

func (c *filled[T]) add(row Row) {
	value, err := c.key.scan(row)
	c.rows, c.err = append(c.rows, value), errors.Join(c.err, err)
}

func (c *filled[T]) topic() any { return c.key.topic }

func (c *filled[T]) follow(change any) {
	if c.err == nil && c.key.follow != nil {
		c.rows = c.key.follow(c.rows, change)
	}
}

// overlay has a cell for each key that has been read, by its identity. In a batch, the cells follow
// each write, so the next sees it although the database has yet to.
type overlay map[any]cell

// open adds a cell for each key that has none, and returns the statements that fill them.
func (o overlay) open(keys []Key) []Statement {
	var reads []Statement
	for _, k := range keys {
		if o[k.identity()] == nil {
			c, read := k.open()
			o[k.identity()], reads = c, append(reads, read)
		}
	}
	return reads
}

// follow applies a write's changes, which are given by topic.
func (o overlay) follow(changes map[any][]any) {
	for _, c := range o {
		for _, change := range changes[c.topic()] {
			c.follow(change)
		}
	}
}

// get returns a key's rows, which are shared and must not be changed.
func get[T any](v View, k lookup[T]) ([]T, error) {
	if v.batch != nil {
		if err := v.batch.load(k); err != nil {
			return nil, err
		}
	}
	c, held := v.overlay[k.name].(*filled[T])
	if !held {
		c = &filled[T]{key: k}
		if err := v.each(func(rows *sql.Rows) error { c.add(rows); return nil }, k.query, k.args...); err != nil {
			return nil, err
		}
	}
	if c.err != nil {
		return nil, unavailable(c.err)
	}
	rows := c.rows
	if k.topic != nil {
		for _, change := range v.changes[k.topic] {
			rows = k.follow(rows, change)
		}
	}
	return rows, nil
}

// scanOne reads a row that has one column.
func scanOne[T any](row Row) (value T, err error) {
	err = row.Scan(&value)
	return value, err
}
