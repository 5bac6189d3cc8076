package folder

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
)

// Create writes a new file that only its owner can read, durably, making its directory if need be.
// It fails with fs.ErrExist if the name is taken.
func Create(path string, content []byte) error { return write(path, content, os.Link) }

// Replace is like Create, but takes the place of a file that is there.
func Replace(path string, content []byte) error { return write(path, content, os.Rename) }

func write(path string, content []byte, publish func(from, to string) error) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(dir, ".new-*")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.Write(content)
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	if err := publish(f.Name(), path); err != nil {
		return err
	}
	return syncDir(dir)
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
