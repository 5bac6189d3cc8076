package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/writ/writ/internal/document"
	"github.com/writ/writ/internal/policy/action"
)

// maxSmallFile bounds the files that have no limit of their own: keys, receipts and checkpoints.
const maxSmallFile = 1 << 20

// badContent is a file that could be opened, and whose bytes cannot be used.
type badContent struct{ path, code, message string }

func (e *badContent) Error() string { return fileName(e.path) + ": " + e.message }

func fileName(path string) string {
	if path == "-" {
		return "<stdin>"
	}
	return path
}

// open opens a file, or standard input for "-".
func (t *terminal) open(path string) (io.ReadCloser, error) {
	if path != "-" {
		return os.Open(path)
	}
	if t.drained {
		return nil, errors.New("standard input can stand for only one file: give - once")
	}
	t.drained = true
	return io.NopCloser(t.in), nil
}

// readText returns a file's text in UTF-8, if that is at most limit bytes.
func (t *terminal) readText(ctx context.Context, path string, limit int) ([]byte, error) {
	// UTF-16 takes up to twice the bytes of UTF-8, and two more for its mark.
	rawLimit := 2*limit + 2
	raw, err := await(ctx, func() ([]byte, error) {
		file, err := t.open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		return io.ReadAll(io.LimitReader(file, int64(rawLimit)+1))
	})
	if err != nil {
		return nil, err
	}
	if len(raw) <= rawLimit {
		text, err := document.Decode(raw)
		if err != nil {
			return nil, &badContent{path, action.CodeUnreadable, err.Error()}
		}
		if len(text) <= limit {
			return text, nil
		}
	}
	return nil, &badContent{path, action.CodeTooLarge, fmt.Sprintf("the file is larger than the limit of %d MiB", limit>>20)}
}

// output has write fill a file, or standard output if path is empty or "-". The file is private,
// and appears whole or not at all.
func (t *terminal) output(path string, write func(io.Writer) error) error {
	if path == "" || path == "-" {
		return buffered(t.out, write)
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not an ordinary file: name a file, or - for standard output", path)
	}
	return writeWhole(path, write)
}

func writeWhole(path string, write func(io.Writer) error) error {
	temp, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	defer os.Remove(temp.Name())
	defer temp.Close()
	if err := buffered(temp, write); err != nil {
		return err
	}
	if err := errors.Join(temp.Sync(), temp.Close()); err != nil {
		return err
	}
	return os.Rename(temp.Name(), path)
}

func buffered(w io.Writer, write func(io.Writer) error) error {
	buffer := bufio.NewWriter(w)
	if err := write(buffer); err != nil {
		return err
	}
	return buffer.Flush()
}

func writing(text []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(text)
		return err
	}
}
