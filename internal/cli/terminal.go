package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/wire/display"
)

// terminal is a command's standard streams.
type terminal struct {
	in       *bufio.Reader
	out, err io.Writer
	// drained is set once standard input has been used as a file.
	drained bool
}

// line prints one line, in which nothing can move the cursor or hide.
func line(w io.Writer, format string, args ...any) {
	fmt.Fprintln(w, display.Text(fmt.Sprintf(format, args...)))
}

// printJSON prints v on one line of ASCII, which is safe for a terminal and survives any code page.
func (t *terminal) printJSON(v any) error {
	text, err := json.Marshal(v)
	if err != nil {
		return err
	}
	value, err := canonjson.Parse(text)
	if err != nil {
		return err
	}
	_, err = t.out.Write(append(canonjson.Append(nil, value), '\n'))
	return err
}

// ask is true only for a whole line that says y or yes.
func (t *terminal) ask(ctx context.Context, question string) (bool, error) {
	for {
		fmt.Fprintf(t.out, "%s [y/N] ", question)
		answer, err := await(ctx, func() ([]byte, error) { return t.in.ReadSlice('\n') })
		if err != nil {
			fmt.Fprintln(t.out)
			if !errors.Is(err, io.EOF) {
				return false, fmt.Errorf("no answer was read: %w", err)
			}
			fmt.Fprintln(t.out, "The input ended without an answer, which is not a yes.")
			return false, nil
		}
		switch strings.ToLower(strings.TrimSpace(string(answer))) {
		case "y", "yes":
			return true, nil
		case "n", "no", "":
			return false, nil
		}
		fmt.Fprintln(t.out, "Please type y or n.")
	}
}

// await lets a signal end a read that would block. The read is abandoned, as the process is about to exit.
func await[T any](ctx context.Context, read func() (T, error)) (T, error) {
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	go func() {
		value, err := read()
		done <- result{value, err}
	}()
	select {
	case r := <-done:
		return r.value, r.err
	case <-ctx.Done():
		var none T
		return none, context.Cause(ctx)
	}
}

func count[N int | int32 | int64](n N, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
