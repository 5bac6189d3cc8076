//go:build unix

package folder

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// handOver lets a server that is not root read what root writes for it. The new file or folder goes to the
// owner of the folder that holds it. In a folder of root's own, a file takes the owner, the group and the
// group's leave to read from one of its kind there.
func handOver(made *os.File, path string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	dir := filepath.Dir(path)
	model, err := os.Stat(dir)
	if err != nil {
		return err
	}
	if model.Sys().(*syscall.Stat_t).Uid == 0 {
		if model = sibling(path); model == nil {
			return nil
		}
		if err := made.Chmod(0o600 | model.Mode()&0o040); err != nil {
			return err
		}
	}
	owner := model.Sys().(*syscall.Stat_t)
	err = made.Chown(int(owner.Uid), int(owner.Gid))
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EINVAL) {
		return nil // root in name alone, as in a container without that right, writes as any user does
	}
	return err
}

// sibling returns the file at path, or else the first with its extension, or nil.
func sibling(path string) fs.FileInfo {
	dir, kind := filepath.Dir(path), filepath.Ext(path)
	if kind == "" {
		return nil
	}
	candidates := []string{path}
	entries, _ := os.ReadDir(dir) // with none, root keeps the file
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == kind {
			candidates = append(candidates, filepath.Join(dir, entry.Name()))
		}
	}
	for _, name := range candidates {
		if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() {
			return info
		}
	}
	return nil
}
