package postgres

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"

	"github.com/writ/writ/internal/store"
)

// migrate takes goose's lock itself, since goose would read and make its own table before taking it.
func migrate(ctx context.Context, config *pgx.ConnConfig) error {
	if err := refuseSharedSessions(ctx, config); err != nil {
		return err
	}
	db := pool(config, 2, always, migrating)
	defer db.Close() // which ends the session, and so the lock
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	var encoding string
	if err := conn.QueryRowContext(ctx, `SHOW server_encoding`).Scan(&encoding); err != nil {
		return err
	}
	if encoding != "UTF8" {
		return fmt.Errorf("the database's encoding is %s, and it must be UTF8", encoding)
	}
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 300))
	if err != nil {
		return err
	}
	if err := locker.SessionLock(ctx, conn); err != nil {
		return fmt.Errorf("waiting for another server to migrate the store: %w", err)
	}
	return store.Migrate(ctx, db, goose.DialectPostgres, migrations)
}
