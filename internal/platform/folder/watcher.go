// Package folder keeps what is read from a directory of files in step with it, and writes such files
// whole or not at all. It polls and follows symlinks, so it sees a Kubernetes volume's swap, a
// network mount and an editor's rename alike.
package folder

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// coarsestClock is the longest that two writes can share a modification time. A file that is newer
// than this is read again at the next scan, however unchanged it looks.
const coarsestClock = 2 * time.Second

// Watcher loads a directory's files, and again when they change. It is not safe for concurrent use.
type Watcher[T any] struct {
	Dir string
	// Wants selects files by name. Dot-files are never wanted.
	Wants func(name string) bool
	// MaxBytes bounds a read. A longer file reaches Load cut to one byte more.
	MaxBytes int64
	// Load is given a file's content, or why it could not be read, and what it last gave for that name.
	Load func(name string, content []byte, err error, previous T) T

	files map[string]*file[T]
}

type file[T any] struct {
	value   T
	info    fs.FileInfo // nil after a failed read
	sum     [sha256.Size]byte
	settled bool
}

// Scan looks at the directory once. A directory that cannot be listed holds nothing.
func (w *Watcher[T]) Scan() (changed bool, err error) {
	entries, err := os.ReadDir(w.Dir)
	if err != nil {
		entries = nil
	}
	files := make(map[string]*file[T], len(entries))
	for _, entry := range entries {
		name := entry.Name()
		if strings.HasPrefix(name, ".") || entry.IsDir() || !w.Wants(name) {
			continue
		}
		f := w.files[name]
		if f == nil {
			f = &file[T]{}
		}
		files[name] = f
		changed = w.refresh(name, f) || changed
	}
	changed = changed || len(files) != len(w.files)
	w.files = files
	return changed, err
}

// Values returns what is loaded, by file name.
func (w *Watcher[T]) Values() map[string]T {
	values := make(map[string]T, len(w.files))
	for name, f := range w.files {
		values[name] = f.value
	}
	return values
}

func (w *Watcher[T]) refresh(name string, f *file[T]) (changed bool) {
	path := filepath.Join(w.Dir, name)
	info, err := os.Stat(path)
	if err == nil && f.settled && f.info != nil && looksSame(info, f.info) {
		return false
	}
	var content []byte
	if err == nil {
		content, err = read(path, info, w.MaxBytes)
	}
	sum := sha256.Sum256(content)
	if err != nil {
		info, sum = nil, sha256.Sum256([]byte(err.Error()))
	}
	f.info, f.settled = info, info != nil && time.Since(info.ModTime()).Abs() > coarsestClock
	if sum == f.sum {
		return false
	}
	f.sum, f.value = sum, w.Load(name, content, err, f.value)
	return true
}

func looksSame(a, b fs.FileInfo) bool {
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime()) && a.Mode() == b.Mode()
}

func read(path string, info fs.FileInfo, maxBytes int64) ([]byte, error) {
	if !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var content bytes.Buffer
	_, err = io.Copy(&content, io.LimitReader(f, maxBytes+1))
	return content.Bytes(), err
}
