package issuer

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/writ/writ/internal/document"
	"github.com/writ/writ/internal/platform/folder"
)

// maxBytes bounds each file, and each reply of an issuer.
const maxBytes = 1 << 20

var errTooLarge = errors.New("it is larger than the limit of 1 MiB")

// followed is one file that is kept in step with the disk.
type followed struct {
	watcher folder.Watcher[content]
	name    string
	// unlisted is why its folder could not be read.
	unlisted error
}

type content struct {
	bytes []byte
	err   error
}

func follow(path string) *followed {
	f := &followed{name: filepath.Base(path)}
	f.watcher = folder.Watcher[content]{
		Dir: filepath.Dir(path), MaxBytes: maxBytes,
		Wants: func(name string) bool { return name == f.name },
		Load: func(_ string, bytes []byte, err error, _ content) content {
			if len(bytes) > maxBytes {
				err = errTooLarge
			}
			return content{bytes, err}
		},
	}
	_, f.unlisted = f.watcher.Scan()
	return f
}

func (f *followed) look(patient bool) (changed bool) {
	if patient {
		changed, f.unlisted = f.watcher.Poll()
	} else {
		changed, f.unlisted = f.watcher.Scan()
	}
	return changed
}

func (f *followed) read() ([]byte, error) {
	if strings.HasPrefix(f.name, ".") {
		return nil, errors.New("its name begins with a dot, and such files are not read")
	}
	c, found := f.watcher.Values()[f.name]
	if !found {
		return nil, cmp.Or(f.unlisted, fs.ErrNotExist)
	}
	return c.bytes, c.err
}

// readSecret reads a file that may be renewed at any time. No error has its path, which may be the
// secret in the wrong place.
func readSecret(field, path string) (string, error) {
	var bytes []byte
	f, err := os.Open(path)
	if err == nil {
		defer f.Close()
		bytes, err = io.ReadAll(io.LimitReader(f, maxBytes+1))
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	} else if len(bytes) > maxBytes {
		err = errTooLarge
	}
	if err == nil {
		bytes, err = document.Decode(bytes)
	}
	secret := strings.TrimSpace(string(bytes))
	if err == nil && (secret == "" || strings.ContainsAny(secret, "\r\n")) {
		err = errors.New("it must hold one line")
	}
	if err != nil {
		return "", fmt.Errorf("its %s cannot be used: %w", field, err)
	}
	return secret, nil
}
