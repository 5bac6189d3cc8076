package sqlite

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ncruces/go-sqlite3"
)

const (
	lookEvery = time.Second
	// checkWithin bounds a check of the pages, since the write-ahead log cannot be emptied while it reads.
	checkWithin = time.Second
	// restFor is how many times its own length a check waits for the next, so that checks cost 1% of a core.
	restFor = 100
)

// guard notices when the store's files are not the ones that were opened. SQLite does not: it goes on
// committing to a file that has no name, and answers from its cache for one that was overwritten.
type guard struct {
	path string
	// conn keeps the write-ahead log from being removed and made anew, as it is when the last connection closes.
	conn *sqlite3.Conn
	file *os.File
	// opened has the database, then its write-ahead log and that log's index.
	opened []openedFile

	// failing is what intact last found, and corrupt what the last check of the pages found.
	failing, corrupt atomic.Bool

	stop    context.CancelFunc
	watcher sync.WaitGroup
}

type openedFile struct {
	path string
	info os.FileInfo
}

func newGuard(path string) (_ *guard, err error) {
	ctx, stop := context.WithCancel(context.Background())
	g := &guard{path: path, stop: stop}
	defer func() {
		if err != nil {
			g.Close()
		}
	}()
	if g.file, err = os.Open(path); err != nil {
		return nil, err
	}
	if g.conn, err = sqlite3.Open(uri(path, path, readerOptions)); err != nil {
		return nil, err
	}
	if err := g.conn.Exec(`SELECT 1 FROM log_head`); err != nil {
		return nil, err
	}
	// The other two stand beside the file that a link leads to.
	target := g.conn.Filename("main").String()
	for _, name := range []string{path, target + "-wal", target + "-shm"} {
		info, err := os.Stat(name)
		if err != nil {
			return nil, err
		}
		// On Windows, the first comparison is what reads a file's identity.
		os.SameFile(info, info)
		g.opened = append(g.opened, openedFile{name, info})
	}
	g.watcher.Go(func() { g.watch(ctx) })
	return g, nil
}

// intact is cheap enough to follow every commit.
func (g *guard) intact() error {
	err := g.sameFiles()
	if err == nil && g.corrupt.Load() {
		err = fmt.Errorf("%s is corrupt: stop the server and restore a backup", g.path)
	}
	g.failing.Store(err != nil)
	return err
}

func (g *guard) sameFiles() error {
	advice := "put that very file back, or stop the server and restore a backup"
	for _, f := range g.opened {
		if now, err := os.Stat(f.path); err != nil {
			return fmt.Errorf("%w: %s", err, advice)
		} else if !os.SameFile(now, f.info) {
			return fmt.Errorf("%s was replaced while it was open: %s", f.path, advice)
		}
		advice = "stop the server without killing it, which saves what the file held, and start it again"
	}
	// The two bytes after the page size say that it has a write-ahead log, which a copy by Backup has not.
	var header [20]byte
	if _, err := g.file.ReadAt(header[:], 0); err != nil ||
		string(header[:16]) != "SQLite format 3\x00" || string(header[18:]) != "\x02\x02" {
		return fmt.Errorf("%s was overwritten while it was open: stop the server and restore a backup", g.path)
	}
	return nil
}

// watch checks the pages once, and again after the database's file has changed, which at rest it never does.
func (g *guard) watch(ctx context.Context) {
	var checked os.FileInfo
	for rest := lookEvery; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(rest):
		}
		rest = lookEvery
		now, err := g.file.Stat()
		if err != nil || checked != nil && now.Size() == checked.Size() && now.ModTime().Equal(checked.ModTime()) {
			continue
		}
		began := time.Now()
		switch err := g.checkPages(ctx); {
		case errors.Is(err, sqlite3.CORRUPT), errors.Is(err, sqlite3.NOTADB):
			checked = now
			g.corrupt.Store(true)
		case err == nil, errors.Is(err, sqlite3.INTERRUPT):
			checked, rest = now, max(rest, restFor*time.Since(began))
			g.corrupt.Store(false)
		}
	}
}

// checkPages is cut short unless the store is known to be corrupt, as only a whole check can clear it.
func (g *guard) checkPages(ctx context.Context) error {
	if !g.corrupt.Load() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, checkWithin)
		defer cancel()
	}
	defer g.conn.SetInterrupt(g.conn.SetInterrupt(ctx))
	_ = g.conn.ReleaseMemory() // which empties its cache, and cannot fail
	stmt, _, err := g.conn.Prepare(`PRAGMA quick_check(1)`)
	if err != nil {
		return err
	}
	if stmt.Step() && stmt.ColumnText(0) != "ok" {
		err = sqlite3.CORRUPT
	}
	return errors.Join(err, stmt.Err(), stmt.Close())
}

func (g *guard) Close() error {
	g.stop()
	g.watcher.Wait()
	err := g.conn.Close()
	if g.file != nil {
		err = errors.Join(err, g.file.Close())
	}
	return err
}

// guarded gives out no connection while the files are wrong. An old one would answer from the past, and a
// new one would make an empty store, or pair another database with this one's write-ahead log.
type guarded struct {
	driver.Connector
	guard *guard
	// owner is set on the connector that closes the guard.
	owner bool
}

type guardedConn struct {
	conn
	guard *guard
}

func (g guarded) Connect(ctx context.Context) (driver.Conn, error) {
	if err := g.guard.intact(); err != nil {
		return nil, err
	}
	c, err := g.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return guardedConn{c.(conn), g.guard}, nil
}

func (g guarded) Close() error {
	if g.owner {
		return g.guard.Close()
	}
	return nil
}

// ResetSession runs before each use of a connection but its first.
func (c guardedConn) ResetSession(context.Context) error {
	if c.guard.failing.Load() {
		return driver.ErrBadConn
	}
	return nil
}
