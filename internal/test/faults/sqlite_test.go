//go:build unix

package faults

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestSQLite(t *testing.T) {
	path := filepath.Join(t.TempDir(), "writ.db")
	tr := newTrial(t, "sqlite:"+path)
	limit := func(size int64) {
		for _, r := range tr.replicas {
			r.limitFiles(t, size)
		}
	}
	fill := func() {
		const failure = "disk I/O error"
		before := tr.logged(failure)
		// First the write-ahead log can grow by part of a page, which tears a write. It may be reusing
		// old room instead, so then nothing can be written at all.
		wal, err := os.Stat(path + "-wal")
		must(t, err)
		limit(wal.Size() + tr.random.Int64N(4096))
		time.Sleep(100 * time.Millisecond)
		limit(0)
		tr.await("writes to fail", func() bool { return tr.logged(failure) >= before+workers })
		tr.checkWithoutStore()
	}
	tr.run(
		fault{"disk full", func() {
			fill()
			limit(-1)
			// The same processes must write again.
			for _, r := range tr.replicas {
				f := tr.newFlow()
				f.begin()
				tr.await("a write with room again", func() bool { return f.try(step{verb: reject}, r.conn) == ok })
			}
		}},
		fault{"all replicas killed on a full disk", func() {
			fill()
			tr.restart(tr.replicas...)
		}},
	)
}
