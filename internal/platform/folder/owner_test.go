//go:build unix

package folder

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestRootLeavesWhatTheOwnerCanRead(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can give a file away")
	}
	data, roots := t.TempDir(), t.TempDir()
	at := filepath.Join
	if err := errors.Join(
		os.Chown(data, 1234, 99),
		Create(at(data, "keys/1.json"), nil), Create(at(data, "keys/2.json"), nil), Replace(at(data, "keys/2.json"), nil),
		Create(at(data, "new/keys/1.json"), nil),
		os.WriteFile(at(roots, "1.json"), nil, 0o600), os.Chmod(at(roots, "1.json"), 0o644), os.Chown(at(roots, "1.json"), 0, 99),
		Create(at(roots, "2.json"), nil), Replace(at(roots, "1.json"), nil),
	); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		at(data, "keys"): "1234:99 700", at(data, "keys/1.json"): "1234:99 600", at(data, "keys/2.json"): "1234:99 600",
		at(data, "new"): "0:0 700", at(data, "new/keys/1.json"): "0:0 600",
		at(roots, "1.json"): "0:99 640", at(roots, "2.json"): "0:99 640",
	} {
		info, err := os.Stat(path)
		if err != nil {
			t.Fatal(err)
		}
		owner := info.Sys().(*syscall.Stat_t)
		if got := fmt.Sprintf("%d:%d %o", owner.Uid, owner.Gid, info.Mode().Perm()); got != want {
			t.Errorf("%s is %s, want %s", path, got, want)
		}
	}
}
