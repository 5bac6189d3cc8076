package message

import (
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

var streams = map[string][]string{
	"data: a\n\ndata:b\n\n":                      {"a", "b"},
	"\uFEFFdata: a\r\ndata:  b\r\n\r\n":          {"a\n b"},
	"data: a\r\rdata: b\r\r":                     {"a", "b"},
	": note\nid: 1\ndata:\n\ndata: cut short\n":  nil,
	"event: x\ndata: a\n\ndata: b\nevent:\n\n":   {"b"},
	"event: message\ndata\ndata: a\nDATA: b\n\n": {"\na"},
}

func eventsOf(t *testing.T, r io.Reader) (all []string) {
	if err := Each(r, "text/event-stream; charset=utf-8", func(data []byte) { all = append(all, string(data)) }); err != nil {
		t.Fatal(err)
	}
	return all
}

func TestEvents(t *testing.T) {
	for stream, want := range streams {
		if got := eventsOf(t, strings.NewReader(stream)); !slices.Equal(got, want) {
			t.Errorf("%q: got %q", stream, got)
		}
	}
}

// FuzzEvents holds that neither the line endings nor the size of the reads changes a stream's
// messages, and that nothing in a stream spoils the event after it.
func FuzzEvents(f *testing.F) {
	for stream := range streams {
		f.Add(stream)
	}
	f.Fuzz(func(t *testing.T, stream string) {
		stream += "\n\n\ndata: last\n\n"
		got := eventsOf(t, iotest.OneByteReader(strings.NewReader(stream)))
		want := eventsOf(t, strings.NewReader(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(stream)))
		if !slices.Equal(got, want) || len(got) == 0 || got[len(got)-1] != "last" {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
