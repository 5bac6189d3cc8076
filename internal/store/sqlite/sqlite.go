// Package sqlite opens the embedded store. It needs no cgo, and syncs the disk at every commit.
package sqlite

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	sqlitedriver "github.com/ncruces/go-sqlite3/driver"
	"github.com/pressly/goose/v3"

	"github.com/writ/writ/internal/store"
)

//go:embed migrations/*.sql
var migrations embed.FS

const (
	readers = 4
	// On macOS only fullfsync reaches the disk itself. Elsewhere it changes nothing.
	durable = "_pragma=synchronous(full)&_pragma=fullfsync(on)&_pragma=checkpoint_fullfsync(on)"
	// secure_delete overwrites what is erased, which would otherwise linger in free pages.
	writerOptions = "_pragma=busy_timeout(3000)&" + durable +
		"&_pragma=journal_mode(wal)&_pragma=secure_delete(on)&_txlock=immediate"
	// Whichever connection closes last moves the write-ahead log into the database, so it too must be durable.
	readerOptions = "_pragma=busy_timeout(3000)&" + durable + "&_pragma=query_only(on)"
	lockOptions   = "_pragma=busy_timeout(300000)&_pragma=journal_mode(off)&_txlock=immediate"
)

var errDeleted = errors.New("the store is gone, and its -wal file is still there: put that very file back, " +
	"or move the -wal and -shm files away and then restore a backup or start with an empty store")

// Open opens the store in that file, and makes it if it is not there.
func Open(ctx context.Context, path string) (*store.Store, error) {
	g, err := prepare(ctx, path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	writing, errWriting := connector(path, path, writerOptions)
	reading, errReading := connector(path, path, readerOptions)
	if err := errors.Join(errWriting, errReading); err != nil {
		return nil, errors.Join(err, g.Close())
	}
	writer, reader := sql.OpenDB(guarded{writing, g, true}), sql.OpenDB(guarded{reading, g, false})
	writer.SetMaxOpenConns(1)
	reader.SetMaxOpenConns(readers)
	reader.SetMaxIdleConns(readers)
	return store.Open(store.Backend{Writer: writer, Reader: reader, Intact: g.intact}), nil
}

// prepare makes or migrates the store, and starts to guard its files.
func prepare(ctx context.Context, path string) (*guard, error) {
	// An empty store in its place would lift every freeze, and SQLite would discard the log. The log is
	// looked for first, since a server that is making the store at this moment makes that last.
	if _, err := os.Stat(path + "-wal"); err == nil {
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			return nil, errDeleted
		}
	}
	db, err := open(path, path, writerOptions)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	db.SetMaxOpenConns(1)
	if err := migrate(ctx, path, db); err != nil {
		return nil, err
	}
	return newGuard(path)
}

// migrate keeps other processes out by a transaction on an empty database beside the store, which
// is a lock that works on every system and that ends with its holder.
func migrate(ctx context.Context, path string, writer *sql.DB) error {
	lock, err := open(path+"-lock", path, lockOptions)
	if err != nil {
		return err
	}
	defer lock.Close()
	held, err := lock.BeginTx(ctx, nil)
	if err != nil {
		return fmt.Errorf("waiting for another server to migrate the store: %w", err)
	}
	defer func() { _ = held.Rollback() }() // it wrote nothing
	return store.Migrate(ctx, writer, goose.DialectSQLite3, migrations)
}

// open makes the file if it is not there. It gets the mode and the owner of like, as do those that SQLite
// makes beside it, so that a command run as root leaves nothing that the server cannot open.
func open(path, like, options string) (*sql.DB, error) {
	if err := create(path); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("making the store: %w", err)
	}
	c, err := connector(path, like, options)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(c), nil
}

func connector(path, like, options string) (driver.Connector, error) {
	c, err := new(sqlitedriver.SQLite).OpenConnector(uri(path, like, options))
	return preparing{c}, err
}

func uri(path, like, options string) string {
	escaped := strings.ReplaceAll(url.QueryEscape(like), "+", "%20")
	return "file:" + (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath() + "?modeof=" + escaped + "&" + options
}

// create makes an empty file, which SQLite would make readable by all.
func create(path string) error {
	f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return f.Close()
}
