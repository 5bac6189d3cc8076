package sqlite

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

const backupOptions = "_pragma=busy_timeout(3000)&" + durable

// Describe returns the id and the size of a store's log, and does not migrate it.
func Describe(ctx context.Context, path string) (logID string, entries int64, _ error) {
	if _, err := os.Stat(path); err != nil {
		return "", 0, fmt.Errorf("there is no store to copy: %w", err)
	}
	db, err := open(path, path, backupOptions)
	if err != nil {
		return "", 0, err
	}
	defer db.Close()
	if err := db.QueryRowContext(ctx, `SELECT log_id, size FROM log_head`).Scan(&logID, &entries); err != nil {
		return "", 0, fmt.Errorf("%s cannot be read as a store: %w", path, err)
	}
	return logID, entries, nil
}

// Backup copies the store as of one moment to a new file, whole or not at all, while servers go on
// writing. It does not migrate, so it can come before an upgrade.
func Backup(ctx context.Context, path, to string) error {
	if _, _, err := Describe(ctx, path); err != nil {
		return err
	}
	if _, err := os.Lstat(to); err == nil {
		return fmt.Errorf("%s exists, and a backup replaces nothing", to)
	}
	db, err := open(path, path, backupOptions)
	if err != nil {
		return err
	}
	defer db.Close()
	// An absolute path is never taken for a URI.
	dir, err := filepath.Abs(filepath.Dir(to))
	if err != nil {
		return err
	}
	partial, err := os.CreateTemp(dir, filepath.Base(to)+".partial")
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	_, err = db.ExecContext(ctx, `VACUUM INTO $1`, partial.Name())
	if err := errors.Join(err, partial.Sync(), partial.Close()); err != nil {
		return fmt.Errorf("copying the store: %w", err)
	}
	return os.Rename(partial.Name(), to)
}
