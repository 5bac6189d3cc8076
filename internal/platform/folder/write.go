package folder

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// Create writes a new file that only its owner can read, durably, making its directory if need be.
// It fails with fs.ErrExist if the name is taken. What root writes goes to the directory's owner.
func Create(path string, content []byte) error { return write(path, content, os.Link) }

// Replace is like Create, but takes the place of a file that is there.
func Replace(path string, content []byte) error { return write(path, content, os.Rename) }

func write(path string, content []byte, publish func(from, to string) error) error {
	dir := filepath.Dir(path)
	if err := makeDir(dir); err != nil {
		return err
	}
	f, err := os.CreateTemp(dir, ".new-*")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.Write(content)
	if err := errors.Join(err, handOver(f, path), f.Sync(), f.Close()); err != nil {
		return err
	}
	if err := publish(f.Name(), path); err != nil {
		return err
	}
	return syncDir(dir)
}

// makeDir hands over a directory only if its parent was there already. So a data directory that root makes
// stays root's, even in the home of a user who must not read it.
func makeDir(dir string) error {
	switch err := os.Mkdir(dir, 0o700); {
	case errors.Is(err, fs.ErrExist):
		return nil
	case err != nil:
		return os.MkdirAll(dir, 0o700)
	}
	// The parent's owner could have put a link in its place, which a Root does not follow outside.
	made, err := os.OpenInRoot(filepath.Dir(dir), filepath.Base(dir))
	if err != nil {
		return err
	}
	return errors.Join(handOver(made, dir), made.Close(), syncDir(filepath.Dir(dir)))
}

// Remove deletes a file durably.
func Remove(path string) error {
	if err := os.Remove(path); err != nil {
		return err
	}
	return syncDir(filepath.Dir(path))
}

func syncDir(dir string) error {
	if runtime.GOOS == "windows" { // it cannot sync a directory
		return nil
	}
	d, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(d.Sync(), d.Close())
}
