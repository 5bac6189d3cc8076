// Package locate opens the store that an address names.
package locate

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/writ/writ/internal/store"
	"github.com/writ/writ/internal/store/postgres"
	"github.com/writ/writ/internal/store/sqlite"
)

const sqliteScheme = "sqlite:"

var errAddress = errors.New("the store must be sqlite:PATH or postgres://USER@HOST/DATABASE")

func sqlitePath(address string) (string, bool) {
	path, ok := strings.CutPrefix(address, sqliteScheme)
	return strings.TrimPrefix(path, "//"), ok
}

func isPostgres(address string) bool {
	return strings.HasPrefix(address, "postgres://") || strings.HasPrefix(address, "postgresql://")
}

// Default is the address of the store in a data directory.
func Default(dataDir string) string { return sqliteScheme + filepath.Join(dataDir, "writ.db") }

// Open never quotes the address, which may hold a password.
func Open(ctx context.Context, address string) (*store.Store, error) {
	if path, ok := sqlitePath(address); ok {
		return sqlite.Open(ctx, path)
	}
	if isPostgres(address) {
		return postgres.Open(ctx, address)
	}
	return nil, errAddress
}

// Site returns the site of the store at an address. It makes and opens nothing.
func Site(address string) (store.Site, error) {
	if path, ok := sqlitePath(address); ok {
		return sqlite.Site(path)
	}
	if isPostgres(address) {
		return postgres.Site(address)
	}
	return nil, errAddress
}

// Absent reports whether an address names a SQLite store that opening it would make.
func Absent(address string) bool {
	path, ok := sqlitePath(address)
	if !ok {
		return false
	}
	info, err := os.Stat(path)
	return errors.Is(err, os.ErrNotExist) || err == nil && info.Size() == 0
}

// Backup copies a SQLite store to a new file.
func Backup(ctx context.Context, address, to string) error {
	path, err := backupPath(address)
	if err != nil {
		return err
	}
	return sqlite.Backup(ctx, path, to)
}

// Describe returns the id and the size of the log that Backup would copy.
func Describe(ctx context.Context, address string) (logID string, entries int64, _ error) {
	path, err := backupPath(address)
	if err != nil {
		return "", 0, err
	}
	return sqlite.Describe(ctx, path)
}

func backupPath(address string) (string, error) {
	if path, ok := sqlitePath(address); ok {
		return path, nil
	}
	if isPostgres(address) {
		return "", errors.New("back up a PostgreSQL store with pg_dump")
	}
	return "", errAddress
}
