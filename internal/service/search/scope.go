package search

import (
	"slices"
	"time"

	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/store"
)

// Scope narrows a search to the requests behind one figure of the activity summary. Empty fields select all.
type Scope struct {
	MandateID string
	// Since and Until bound when a request was opened. Like the figures, they leave out private requests.
	Since, Until time.Time
	// Waited, if set, has the least and the most that a request may have waited.
	Waited *[2]approval.Wait
}

// narrow keeps a filter from reading requests of other mandates and hours.
func (s Scope) narrow(v store.View, f *store.Filter) error {
	if s.MandateID != "" {
		f.Mandates = slices.DeleteFunc(slices.Clone(f.Mandates), func(id string) bool { return id != s.MandateID })
	}
	if s.Until.IsZero() {
		return nil
	}
	first, end, err := v.EntriesOf(store.Period{Mandates: f.Mandates, Since: s.Since, Until: s.Until})
	f.From, f.Before = first, min(f.Before, end)
	return err
}

func (s Scope) has(r *approval.Request) bool {
	return (s.Until.IsZero() || !r.Created.Before(s.Since) && r.Created.Before(s.Until) && !r.Terms.Private()) &&
		(s.Waited == nil || s.Waited[0] <= r.Waited() && r.Waited() <= s.Waited[1])
}
