package client

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/writ/writ/internal/document"
)

const (
	maxKeyFileBytes = 64 << 10
	// renewalTime is how long a file may be empty or missing while it is written again.
	renewalTime = 500 * time.Millisecond
	renewalPoll = 10 * time.Millisecond
)

// keyFile is a file that holds a key or a workload's token, and may be renewed at any time.
type keyFile struct {
	path string

	mu   sync.Mutex
	last string
	// failing is since when the file has given no key, or zero.
	failing time.Time
}

func openKeyFile(path string) (*keyFile, error) {
	full, err := filepath.Abs(path) // The program may change its directory.
	if err != nil {
		return nil, err
	}
	f := &keyFile{path: full}
	if _, err := f.current(context.Background()); err != nil {
		// A key that was given in place of its file's name must not be shown.
		if _, missing := os.Lstat(full); missing != nil && (strings.HasPrefix(path, "writ_") || strings.HasPrefix(path, "eyJ")) {
			return nil, errors.New("the key file's name looks like a key or a token: give the name of a file that holds it")
		}
		return nil, fmt.Errorf("the key file %s: %w", path, err)
	}
	return f, nil
}

// current returns the key that the file holds, and waits out a renewal. After that it returns the last key
// that it read, and why there is no newer one. It waits once for each gap, however many calls fall in it.
func (f *keyFile) current(ctx context.Context) (string, error) {
	for {
		key, err := f.read()
		f.mu.Lock()
		if err == nil {
			f.last, f.failing = key, time.Time{}
		} else if f.failing.IsZero() {
			f.failing = time.Now()
		}
		key, renewing := f.last, err != nil && time.Since(f.failing) < renewalTime
		f.mu.Unlock()
		if !renewing || ctx.Err() != nil {
			return key, err
		}
		time.Sleep(renewalPoll)
	}
}

func (f *keyFile) read() (string, error) {
	// Reading a pipe could block for ever.
	if info, err := os.Stat(f.path); err == nil && (!info.Mode().IsRegular() || info.Size() > maxKeyFileBytes) {
		return "", errors.New("it is not an ordinary file of at most 64 KiB")
	}
	raw, err := os.ReadFile(f.path)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return "", cause.Err
	}
	text, err := document.Decode(raw)
	key := strings.TrimSpace(string(text))
	switch {
	case err != nil || !fitsHeader(key):
		return "", errors.New("it " + strayCharacter)
	case key == "":
		return "", errors.New("it holds no key")
	}
	return key, nil
}
