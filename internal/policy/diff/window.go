package diff

import (
	"time"

	"github.com/writ/writ/internal/policy/mandate"
)

// window is a span of time, with nil for an open end.
type window struct{ start, end *time.Time }

func windowOf(m *mandate.Mandate) window { return window{m.NotValidBefore, m.NotValidAfter} }

func (w window) meet(other window) window {
	if w.start == nil || other.start != nil && other.start.After(*w.start) {
		w.start = other.start
	}
	if w.end == nil || other.end != nil && other.end.Before(*w.end) {
		w.end = other.end
	}
	return w
}

func (w window) empty() bool { return w.start != nil && w.end != nil && !w.start.Before(*w.end) }

// moment returns a time in a window that is not empty, or nil if it is all time.
func (w window) moment() *time.Time {
	switch {
	case w.start != nil:
		return new(w.start.UTC())
	case w.end != nil:
		return new(w.end.Add(-time.Second).UTC())
	}
	return nil
}

// beyond returns a time in w before the other window, and one after it, where there is such a time.
func (w window) beyond(other window) (times []*time.Time) {
	for _, outside := range []window{{end: other.start}, {start: other.end}} {
		if both := w.meet(outside); outside != (window{}) && !both.empty() {
			times = append(times, both.moment())
		}
	}
	return times
}
