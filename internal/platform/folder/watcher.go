// Package folder keeps what is read from a directory of files in step with it, and writes such files
// whole or not at all. It polls and follows symlinks, so it sees a Kubernetes volume's swap, a
// network mount and an editor's rename alike. Running out of descriptors unloads no unchanged file.
package folder

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	// coarsestClock is the longest that two writes can share a modification time. A file is read again
	// at each scan until it has looked the same for this long.
	coarsestClock = 2 * time.Second
	// standStill is how long Poll waits for more of a file that may be half written.
	standStill = 2 * time.Second
	// giveUpAfter bounds how long a file that never stands still keeps its old version in use.
	giveUpAfter = 30 * time.Second
)

var errNeverStill = fmt.Errorf("it has been changing for %v: write it under another name, then rename it", giveUpAfter)

// Watcher loads a directory's files, and again when they change. It is not safe for concurrent use.
type Watcher[T any] struct {
	Dir string
	// Wants selects files by name. Dot-files are never wanted.
	Wants func(name string) bool
	// MaxBytes bounds a read. A longer file reaches Load cut to one byte more.
	MaxBytes int64
	// Load is given a file's content, or why it could not be read, and what it last gave for that name.
	Load func(name string, content []byte, err error, previous T) T
	// Whole, if set, spares Poll its wait where the content shows that it is a new and finished file.
	Whole func(content []byte, previous T) bool

	// files is nil until the first scan.
	files   map[string]*file[T]
	renames *renames
	hitch   error
}

type file[T any] struct {
	// value was made from the content with that sum.
	value  T
	sum    [sha256.Size]byte
	loaded bool

	// The file has looked like info, and held seenSum, since seenAt. info is nil after a failed read.
	// Times are this process's, since a file system's clock may be any amount ahead or behind.
	info    fs.FileInfo
	seenSum [sha256.Size]byte
	seenAt  time.Time
	settled bool
	// target is where the name led, through any symlinks.
	target string
	// waitingSince is when the content first differed from value's. It is zero unless Poll is waiting.
	waitingSince time.Time
}

// Scan looks at the directory once, and loads files as they are. A directory that is gone or forbidden
// holds nothing. A shortage in this process is an error only in the first scan: see Hitch.
func (w *Watcher[T]) Scan() (changed bool, err error) { return w.scan(false) }

// Poll is Scan for files that someone may be writing. A file that was not put in place whole, by a
// rename or a change of symlink, keeps its old value until it has stood still for two seconds.
func (w *Watcher[T]) Poll() (changed bool, err error) { return w.scan(true) }

// NoticeRenames lets Poll tell a renamed file from a new one that is still being written, until stop is
// called. Where the system cannot say which it is, Poll waits for both.
func (w *Watcher[T]) NoticeRenames() (stop func()) {
	w.renames = openRenames()
	w.renames.follow(w.Dir)
	return w.renames.close
}

// Hitch is the shortage, such as of file descriptors, that kept the latest scan from reading. Files
// that look unchanged then stay loaded, removed ones go, and changed ones count as unreadable.
func (w *Watcher[T]) Hitch() error { return w.hitch }

// Values returns what is loaded, by file name.
func (w *Watcher[T]) Values() map[string]T {
	values := make(map[string]T, len(w.files))
	for name, f := range w.files {
		if f.loaded {
			values[name] = f.value
		}
	}
	return values
}

// Waiting returns the names of the files that have yet to stand still.
func (w *Watcher[T]) Waiting() (names []string) {
	for name, f := range w.files {
		if !f.waitingSince.IsZero() {
			names = append(names, name)
		}
	}
	return names
}

// SeenAt is when a file was first seen as it is now.
func (w *Watcher[T]) SeenAt(name string) time.Time { return w.files[name].seenAt }

func (w *Watcher[T]) scan(patient bool) (changed bool, err error) {
	w.hitch = nil
	w.renames.follow(w.Dir)
	names, err := w.list()
	files := make(map[string]*file[T], len(names))
	for _, name := range names {
		files[name] = cmp.Or(w.files[name], &file[T]{})
		changed = w.refresh(name, files[name], patient) || changed
	}
	for name, f := range w.files {
		changed = changed || f.loaded && files[name] == nil
	}
	if w.files == nil {
		err = cmp.Or(err, w.hitch)
	}
	w.files = files
	return changed, err
}

func (w *Watcher[T]) list() (names []string, err error) {
	entries, err := os.ReadDir(w.Dir)
	if isShortage(err) {
		// Asking after a file by name takes no descriptor, so removals are still seen.
		w.hitch = err
		return slices.DeleteFunc(slices.Sorted(maps.Keys(w.files)), func(name string) bool {
			_, err := os.Lstat(filepath.Join(w.Dir, name))
			return errors.Is(err, fs.ErrNotExist)
		}), nil
	} else if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if name := entry.Name(); !strings.HasPrefix(name, ".") && !entry.IsDir() && w.Wants(name) {
			names = append(names, name)
		}
	}
	return names, nil
}

func (w *Watcher[T]) refresh(name string, f *file[T], patient bool) (changed bool) {
	path, now := filepath.Join(w.Dir, name), time.Now()
	info, err := os.Stat(path)
	same := err == nil && looksSame(info, f.info)
	if same && f.settled {
		return false
	}
	var content []byte
	if err == nil {
		content, err = read(path, info, w.MaxBytes)
	}
	if isShortage(err) {
		if w.hitch = cmp.Or(w.hitch, err); same && f.waitingSince.IsZero() || !f.loaded {
			return false
		}
	}
	sum := sha256.Sum256(content)
	if err != nil {
		info, sum = nil, sha256.Sum256([]byte(err.Error()))
	}
	if sum != f.seenSum || !looksSame(info, f.info) {
		f.info, f.seenSum, f.seenAt = info, sum, now
	}
	f.settled = false
	target, _ := filepath.EvalSymlinks(path) // empty if the file has gone, which the next scan sees
	relinked := f.target != "" && target != "" && target != f.target
	swapped := w.renames.take(name) || relinked
	f.target = target
	if patient && err == nil && sum != f.sum && !w.finished(path, f, content, swapped, now) {
		if f.waitingSince = cmp.Or(f.waitingSince, now); now.Sub(f.waitingSince) < giveUpAfter {
			return false
		}
		content, err, sum = nil, errNeverStill, sha256.Sum256([]byte(errNeverStill.Error()))
	} else {
		f.waitingSince = time.Time{}
		f.settled = err == nil && now.Sub(f.seenAt) > coarsestClock
	}
	if sum == f.sum {
		return false
	}
	f.sum, f.value, f.loaded = sum, w.Load(name, content, err, f.value), true
	return true
}

// finished reports whether the content that was just read is all that its writer meant to write.
func (w *Watcher[T]) finished(path string, f *file[T], content []byte, swapped bool, now time.Time) bool {
	if now.Sub(f.seenAt) >= standStill || w.Whole != nil && w.Whole(content, f.value) {
		return true
	}
	// Of the time before the first scan, only the file's own time can tell.
	old := w.files == nil && now.Sub(f.info.ModTime()) >= standStill
	if !old && !swapped {
		return false
	}
	// The rename may have come after the read, and replaced a half-written file.
	info, err := os.Stat(path)
	return err == nil && looksSame(info, f.info)
}

// isShortage tells the faults of this process from those of a file. A failing disk or mount is not
// among them: it would hide a removal too.
func isShortage(err error) bool {
	errno, ok := errors.AsType[syscall.Errno](err)
	return ok && slices.Contains(
		[]syscall.Errno{syscall.EMFILE, syscall.ENFILE, syscall.ENOMEM, syscall.ENOBUFS, syscall.EINTR, syscall.EAGAIN}, errno)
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
