package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"
)

// Migrate brings a database up to date with the folder "migrations" of files. The caller keeps other
// processes from doing the same meanwhile.
func Migrate(ctx context.Context, db *sql.DB, dialect goose.Dialect, files fs.FS) error {
	files, _ = fs.Sub(files, "migrations") // the name is valid
	migrations, err := goose.NewProvider(dialect, db, files, goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	found, known, err := migrations.GetVersions(ctx)
	if err != nil {
		return fmt.Errorf("reading the store's version: %w", err)
	}
	if found > known {
		return fmt.Errorf("the store has schema version %d, from a newer version of Writ; this one knows up to %d", found, known)
	}
	if _, err := migrations.Up(ctx); err != nil {
		return fmt.Errorf("migrating the store: %w", err)
	}
	if err := countHistory(ctx, db); err != nil {
		return fmt.Errorf("counting the store's requests: %w", err)
	}
	// An INSERT would wait for any write that is under way, even one that no standby will ever confirm.
	var heads int
	if err := db.QueryRowContext(ctx, `SELECT count(*) FROM log_state`).Scan(&heads); err != nil || heads > 0 {
		return err
	}
	_, err = db.ExecContext(ctx,
		`INSERT INTO log_state (one, log_id, size, edge) VALUES (1, $1, 0, $2) ON CONFLICT DO NOTHING`, rand.Text(), []byte{})
	return err
}
