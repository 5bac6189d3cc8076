package document

import (
	"errors"
	"strings"
	"testing"

	"github.com/writ/writ/internal/document/canonjson"
)

var slipped = []struct {
	text, advice string
	line         int32
}{
	{"a: \"Hunter2\nb: 1\nc: \"x\"\n\n", `closing "`, 1},
	{"a: 'Hunter2\nb: 1\n", "closing '", 1},
	{"a: 1\nb Hunter2\nc: 2\n", "colon is missing", 2},
	{"a:\n  b: [Hunter2\n\n  c: 1\n", "closing ]", 2},
	{"a: {b: Hunter2\nc: 1\n", "closing }", 1},
	{"a:\n  b: 1\n   c: Hunter2\n", "indented wrongly", 3},
	{"a:\n  b: 1\n\tc: Hunter2\n", "tab", 3},
	{"a: 1\nb: see: Hunter2\n", "in quotes", 2},
	{"{\n  \"a\": \"Hunter2\"\n  \"b\": 1\n}", "comma is missing", 2},
	{"{\n  \"a\": \"Hunter2\",\n}", "remove it", 2},
	{"{\n  \"a\" \"Hunter2\"\n}", "colon is missing", 2},
}

func TestASlipIsNamedInPlainWords(t *testing.T) {
	for _, c := range slipped {
		for _, file := range []string{c.text, "\ufeff" + strings.ReplaceAll(c.text, "\n", "\r\n")} {
			_, err := read(file)
			e, ok := errors.AsType[*canonjson.Error](err)
			if !ok || e.Pos.Line != c.line || !strings.Contains(e.Message, c.advice) || strings.Contains(e.Message, "Hunter2") {
				t.Errorf("%q: got %#v; want %q on line %d", file, err, c.advice, c.line)
			}
		}
	}
}

func FuzzMendingNeverAcceptsText(f *testing.F) {
	for _, c := range slipped {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, asWritten := parse(t.Context(), []byte(strings.TrimPrefix(text, "\ufeff")))
		if _, err := Parse([]byte(text)); (err == nil) != (asWritten == nil) {
			t.Errorf("got %v, and as written %v", err, asWritten)
		}
	})
}
