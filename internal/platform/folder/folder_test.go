package folder

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestWatcherFollowsTheFolder(t *testing.T) {
	dir := t.TempDir()
	a, b := filepath.Join(dir, "a"), filepath.Join(dir, "b")
	w := Watcher[string]{Dir: dir, MaxBytes: 3, Wants: func(string) bool { return true }, Load: func(_ string, content []byte, err error, _ string) string {
		if err != nil {
			return "error"
		}
		return string(content)
	}}
	type files = map[string]string
	step := func(name string, err error, changed bool, want files) {
		t.Helper()
		if got, _ := w.Scan(); err != nil || got != changed || !maps.Equal(w.Values(), want) {
			t.Fatalf("%s: error %v, changed %v, values %v", name, err, got, w.Values())
		}
	}
	now := time.Now()
	old := now.Add(-time.Hour)
	step("create", errors.Join(Create(a, []byte("1")), os.Chtimes(a, now, now)), true, files{"a": "1"})
	step("same size and time", errors.Join(os.WriteFile(a, []byte("2"), 0o600), os.Chtimes(a, now, now)), true, files{"a": "2"})
	step("touch", os.Chtimes(a, old, old), false, files{"a": "2"})
	step("replace by a look-alike", errors.Join(Replace(a, []byte("3")), os.Chtimes(a, old, old)), true, files{"a": "3"})
	step("dot-file", Create(filepath.Join(dir, ".a"), nil), false, files{"a": "3"})
	step("too long", Replace(a, []byte("123456")), true, files{"a": "1234"})
	step("rename", os.Rename(a, b), true, files{"b": "1234"})
	step("dangling link", errors.Join(Remove(b), os.Symlink("a", b)), true, files{"b": "error"})
	step("folder gone", os.RemoveAll(dir), true, files{})
}

func TestCreateKeepsWhatIsThere(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "a")
	first, second := Create(path, []byte("1")), Create(path, []byte("2"))
	content, _ := os.ReadFile(path)
	left, _ := os.ReadDir(filepath.Dir(path))
	if first != nil || !errors.Is(second, fs.ErrExist) || string(content) != "1" || len(left) != 1 {
		t.Errorf("got %v, %v, %q, %v", first, second, content, left)
	}
}
