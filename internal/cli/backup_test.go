package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/writ/writ/internal/store/locate"
	"github.com/writ/writ/internal/store/storetest"
)

func TestBackup(t *testing.T) {
	data, out := t.TempDir(), t.TempDir()
	backup := func(store, file, want string) {
		t.Helper()
		c := backupCmd{File: file, storeFlags: storeFlags{dataFlag{data}, store}}
		if got := fmt.Sprint(c.Run(t.Context(), &terminal{out: io.Discard, err: io.Discard})); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	file := filepath.Join(out, "it's a copy.db")
	backup("", file, "there is no store")
	if err := storetest.Open(t, locate.Default(data)).Claim(t.Context(), "these keys"); err != nil {
		t.Fatal(err)
	}
	backup("postgres://u@db/writ", file, "pg_dump")
	backup(locate.Default(data)+"-lock", file, "cannot be read as a store")
	backup("", filepath.Join(data, "writ.db"), "exists")
	backup("", filepath.Join(out, "absent", "copy.db"), "absent")
	backup("", file, "<nil>")
	if left, _ := os.ReadDir(out); len(left) != 1 {
		t.Errorf("it left %v", left)
	}
	if err := storetest.Open(t, "sqlite:"+file).Claim(t.Context(), "other keys"); err == nil {
		t.Error("the copy lacks what was written")
	}
}
