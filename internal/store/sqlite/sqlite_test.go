package sqlite

import (
	"path/filepath"
	"testing"
	"time"
)

func TestOpenWaitsForAnotherServersMigration(t *testing.T) {
	path := filepath.Join(t.TempDir(), "writ.db")
	other, err := open(path+"-lock", path+"-lock", "_txlock=immediate")
	if err != nil {
		t.Fatal(err)
	}
	defer other.Close()
	migration, err := other.BeginTx(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	opened := make(chan error)
	go func() {
		s, err := Open(t.Context(), path)
		if err == nil {
			err = s.Close()
		}
		opened <- err
	}()
	select {
	case err := <-opened:
		t.Fatalf("Open did not wait, and returned %v", err)
	case <-time.After(500 * time.Millisecond):
	}
	if err := migration.Rollback(); err != nil {
		t.Fatal(err)
	}
	if err := <-opened; err != nil {
		t.Error(err)
	}
}
