package sqlite

import (
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/ncruces/go-sqlite3/vfs"
)

// syncs records what SQLite asks of the disk. On macOS the driver turns SYNC_FULL into F_FULLFSYNC.
type syncs struct {
	vfs.VFSFilename
	mu   sync.Mutex
	seen map[vfs.OpenFlag][]vfs.SyncFlag
}

type syncedFile struct {
	vfs.FileSharedMemory
	kind vfs.OpenFlag
	to   *syncs
}

func (s *syncs) OpenFilename(name *vfs.Filename, flags vfs.OpenFlag) (vfs.File, vfs.OpenFlag, error) {
	file, opened, err := s.VFSFilename.OpenFilename(name, flags)
	if err != nil {
		return nil, opened, err
	}
	return syncedFile{file.(vfs.FileSharedMemory), flags & (vfs.OPEN_MAIN_DB | vfs.OPEN_WAL), s}, opened, nil
}

func (f syncedFile) Sync(flags vfs.SyncFlag) error {
	f.to.mu.Lock()
	defer f.to.mu.Unlock()
	f.to.seen[f.kind] = append(f.to.seen[f.kind], flags&vfs.SYNC_FULL)
	return f.FileSharedMemory.Sync(flags)
}

func TestCommitsAndCheckpointsAskForAFullSync(t *testing.T) {
	disk := &syncs{VFSFilename: vfs.Find("").(vfs.VFSFilename), seen: map[vfs.OpenFlag][]vfs.SyncFlag{}}
	vfs.Register("syncs", disk)
	defer vfs.Unregister("syncs")
	path := filepath.Join(t.TempDir(), "writ.db")
	writer, err := open(path, path, writerOptions+"&vfs=syncs")
	if err != nil {
		t.Fatal(err)
	}
	reader, err := open(path, path, readerOptions+"&vfs=syncs")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := writer.Exec(`CREATE TABLE t (a); PRAGMA wal_checkpoint; INSERT INTO t VALUES (1)`); err != nil {
		t.Fatal(err)
	}
	if _, err := reader.Exec(`SELECT a FROM t`); err != nil {
		t.Fatal(err)
	}
	writer.Close()
	reader.Close() // the last, so it makes a checkpoint
	for _, kind := range []vfs.OpenFlag{vfs.OPEN_MAIN_DB, vfs.OPEN_WAL} {
		if got := slices.Compact(disk.seen[kind]); !slices.Equal(got, []vfs.SyncFlag{vfs.SYNC_FULL}) {
			t.Errorf("files of kind %#x were synced with %v", kind, got)
		}
	}
}
