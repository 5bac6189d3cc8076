package suite

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/writ/writ/internal/document"
	"github.com/writ/writ/internal/document/canonjson"
)

// Record is one line of a .jsonl file: an action that was seen, and the answer that it got.
// Write it with a json.Encoder.
type Record struct {
	Name string `json:"name"`
	// Time bears only on totals. The mandate is asked at the time of the run.
	Time   time.Time       `json:"time"`
	Action json.RawMessage `json:"action"`
	// Outcome is permit, deny, escalate or error. Clause is empty when no clause decided.
	Outcome string `json:"outcome"`
	Clause  string `json:"clause"`
	Code    string `json:"code"`
}

// Records reads one case a line, and holds only one line at a time. It goes on after a line that
// is wrong, and stops at one that is too long or cannot be read.
func Records(r io.Reader) iter.Seq2[Case, *Problem] {
	return func(yield func(Case, *Problem) bool) {
		lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
		lines.Buffer(nil, MaxBytes)
		number := int32(1)
		for ; lines.Scan(); number++ {
			if len(bytes.TrimSpace(lines.Bytes())) == 0 {
				continue
			}
			c, problem := parseRecord(lines.Bytes())
			if c.Line = int(number); problem != nil {
				problem.Pos.Line = number
			}
			if !yield(c, problem) {
				return
			}
		}
		if err := lines.Err(); err != nil {
			if errors.Is(err, bufio.ErrTooLong) {
				err = fmt.Errorf("the line is longer than the limit of %d MiB", MaxBytes>>20)
			}
			yield(Case{}, &Problem{Pos: canonjson.Position{Line: number, Column: 1}, Message: err.Error()})
		}
	}
}

func parseRecord(line []byte) (Case, *Problem) {
	doc, err := canonjson.Parse(line)
	if err != nil {
		return Case{}, problemOf(err)
	}
	var r document.Reader
	record := document.At(&doc, "")
	fields := r.Object(record, "name", "time", "action", "user", "caller", "approved", "outcome", "clause", "code")
	whole := fields.Get("action")
	if !whole.Given() {
		r.Missing(whole, "")
	}
	seen := readTime(&r, fields.Get("time"))
	c, problem := readCase(&r, record, *whole.Value, askers{}.within(&r, record))
	c.Seen = seen
	return c, problem
}
