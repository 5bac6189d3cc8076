// Package postgres opens the store that replicas share. They coordinate through the database alone:
// a row lock orders writes, an advisory lock orders migrations, and NOTIFY wakes waiters.
package postgres

import (
	"context"
	"embed"
	"fmt"

	"github.com/writ/writ/internal/store"
)

//go:embed migrations/*.sql
var migrations embed.FS

const readers = 8

// Open opens the store in the database at that URL, and makes its tables if they are not there. No
// error quotes the URL.
func Open(ctx context.Context, address string) (*store.Store, error) {
	config, err := parse(address)
	if err != nil {
		return nil, err
	}
	if err := migrate(ctx, config); err != nil {
		return nil, fmt.Errorf("opening the PostgreSQL store: %w", err)
	}
	return store.Open(store.Backend{
		Writer: pool(config, 1, always, serving), Reader: pool(config, readers, always, serving),
		Begin: begin, Lock: "FOR UPDATE", Send: send, Notify: notify,
		Listen: func(ctx context.Context, changed func(string)) { listen(ctx, config, changed) },
	}), nil
}
