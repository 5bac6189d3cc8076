package sqlite

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/writ/writ/internal/platform/folder"
	"github.com/writ/writ/internal/store"
)

const lockSuffix = ".lock"

// site keeps a folder beside the store. Each server has a file there that says what it shows, and holds
// the lock on a second: ".writ.db-servers/ID" and "ID.lock". The dot keeps it out of "cp writ.db* backup/".
type site struct {
	path string
	// own is this server's file, which holds shown while lock is set.
	own, shown string
	lock       *flock.Flock
}

// Site returns the site of the store in that file.
func Site(path string) (store.Site, error) {
	path, err := filepath.Abs(path)
	return &site{path: path}, err
}

func (s *site) Name() string { return "sqlite:" + s.path }

// dir follows links, as SQLite does, so that every path to the store leads to one folder.
func (s *site) dir() (string, error) {
	path, err := filepath.EvalSymlinks(s.path)
	return filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+"-servers"), err
}

func (s *site) Show(_ context.Context, p store.Presence) error {
	text, err := json.Marshal(p)
	if err != nil {
		return err
	}
	if s.lock == nil || !exists(s.own) || !exists(s.lock.Path()) {
		return s.join(text)
	}
	if string(text) != s.shown {
		if err := folder.Replace(s.own, text); err != nil {
			return err
		}
		s.shown = string(text)
	}
	return nil
}

// join also clears away what killed servers left.
func (s *site) join(text []byte) error {
	dir, err := s.dir()
	if err := errors.Join(err, s.Close()); err != nil {
		return err
	}
	_, ended, err := survey(dir)
	if err != nil {
		return err
	}
	for _, name := range ended {
		forget(name)
	}
	own := filepath.Join(dir, rand.Text())
	if err := folder.Create(own, text); err != nil {
		return err
	}
	lock := flock.New(own + lockSuffix)
	if err = folder.Create(lock.Path(), nil); err == nil {
		err = lock.Lock()
	}
	if err != nil {
		forget(own)
		return err
	}
	s.own, s.shown, s.lock = own, string(text), lock
	return nil
}

func (s *site) Servers(context.Context) ([]store.Presence, error) {
	dir, err := s.dir()
	if err != nil {
		return nil, err
	}
	running, _, err := survey(dir)
	servers := make([]store.Presence, len(running))
	for i, name := range running {
		// One whose file cannot be read is running all the same, and has shown nothing.
		if text, err := os.ReadFile(name); err != nil || json.Unmarshal(text, &servers[i]) != nil {
			servers[i] = store.Presence{Freezes: ^uint32(0)}
		}
	}
	return servers, err
}

// survey sorts the servers' files by whether their lock is held.
func survey(dir string) (running, ended []string, _ error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	for _, entry := range entries {
		name, isLock := strings.CutSuffix(filepath.Join(dir, entry.Name()), lockSuffix)
		if !isLock {
			continue
		}
		lock := flock.New(name+lockSuffix, flock.SetFlag(os.O_RDONLY))
		free, err := lock.TryRLock()
		switch err := errors.Join(err, lock.Close()); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return nil, nil, err
		case free:
			ended = append(ended, name)
		default:
			running = append(running, name)
		}
	}
	return running, ended, nil
}

// Writable has nothing to add to what the open store knows of its files.
func (s *site) Writable(context.Context) error { return nil }

func (s *site) Close() error {
	if s.lock == nil {
		return nil
	}
	err := s.lock.Close()
	forget(s.own)
	s.lock = nil
	return err
}

// forget may fail, since files whose lock is free count for nothing.
func forget(name string) {
	_ = os.Remove(name)
	_ = os.Remove(name + lockSuffix)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}
