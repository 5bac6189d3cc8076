package records

import (
	"iter"
	"slices"
	"sort"
	"time"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/audit"
	"github.com/writ/writ/internal/store"
)

// keepLiveFor bounds how long a list of the live requests is used, in case the store was restored beneath it.
const keepLiveFor = 10 * time.Second

// Found is a stored request. Its text is read when first needed, together with that of the others that were found
// with it, so they are all for one goroutine.
type Found struct {
	*approval.Request
	reader *Reader
	texts  *store.Texts
}

// Together prepares to read the text of those requests in few queries.
func (rd *Reader) Together(v store.View, requests []*approval.Request) []Found {
	var indexes []int64
	for _, r := range requests {
		indexes = append(indexes, r.Entries()...)
	}
	found, texts := make([]Found, len(requests)), v.Texts(indexes)
	for i, r := range requests {
		found[i] = Found{r, rd, texts}
	}
	return found
}

// Present is Reader.Present.
func (f Found) Present() (*writv1.Request, error) {
	return f.reader.present(f.texts.Contents, f.Request)
}

// InState is Reader.InState.
func (f Found) InState(want writv1.State, now time.Time) (bool, error) {
	return f.reader.inState(f.texts.Contents, f.Request, want, now)
}

// Opening is the preview that opened the request, or empty if that was erased.
func (f Found) Opening() (audit.Content, error) {
	contents, err := f.texts.Contents([]int64{f.Entry})
	return contents[f.Entry], err
}

// Scan gives every request that passes the filter, newest first, and ends after an error. The filter's limit is how
// many it reads at first. A loop that wants more is served in larger steps.
func (rd *Reader) Scan(v store.View, f store.Filter) iter.Seq2[Found, error] {
	return func(yield func(Found, error) bool) {
		step, err := rd.stepper(v, f)
		for limit, more := f.Limit, true; more && err == nil; limit = max(limit, min(2*limit, maxPageSize)) {
			var requests []*approval.Request
			requests, more, err = step(limit)
			for _, found := range rd.Together(v, requests) {
				if !yield(found, nil) {
					return
				}
			}
		}
		if err != nil {
			yield(Found{}, err)
		}
	}
}

// step reads up to limit further requests, and says whether there may be more.
type step func(limit int) (requests []*approval.Request, more bool, err error)

func (rd *Reader) stepper(v store.View, f store.Filter) (step, error) {
	if f.LiveAt.IsZero() || f.ID != "" {
		return func(limit int) ([]*approval.Request, bool, error) {
			f.Limit = limit
			requests, err := v.Requests(f)
			if err != nil || len(requests) == 0 {
				return nil, false, err
			}
			f.Before = requests[len(requests)-1].Entry
			return requests, len(requests) == limit, nil
		}, nil
	}
	live, err := rd.liveBefore(v, f.Before, f.LiveAt)
	wanted := map[string]bool{}
	for _, id := range f.Mandates {
		wanted[id] = true
	}
	return func(limit int) ([]*approval.Request, bool, error) {
		var entries []int64
		for ; len(live) > 0 && len(entries) < limit; live = live[1:] {
			if wanted[live[0].MandateID] {
				entries = append(entries, live[0].Entry)
			}
		}
		requests, err := v.OpenedBy(entries)
		if err != nil {
			return nil, false, err
		}
		ended := func(r *approval.Request) bool { return !r.Live(f.LiveAt) }
		return slices.DeleteFunc(requests, ended), len(live) > 0, nil
	}, err
}

// liveList names the requests that were live at a time, newest first.
type liveList struct {
	at       time.Time
	requests []store.Opening
}

// liveBefore names at least the live requests that were opened before that entry, newest first.
//
// An expired request stays open in the store, so no index has just the live ones in order, and finding a page of
// them means going through them all. That is done for a first page, and the list is kept for the pages after it:
// a request never becomes live again, and a new one comes after all that the list has. For example, a list of
// 90, 70 and 40 serves the page before 70, but not a first page or the page before 95.
func (rd *Reader) liveBefore(v store.View, before int64, now time.Time) ([]store.Opening, error) {
	list := rd.live.Load()
	if list == nil || len(list.requests) == 0 || before > list.requests[0].Entry ||
		now.Before(list.at) || now.Sub(list.at) > keepLiveFor {
		// The list reaches a little back, to serve the calls that read the clock just before this one.
		list = &liveList{at: now.Add(-time.Second)}
		var err error
		if list.requests, err = v.Live(list.at); err != nil {
			return nil, err
		}
		rd.live.Store(list)
	}
	first := sort.Search(len(list.requests), func(i int) bool { return list.requests[i].Entry < before })
	return list.requests[first:], nil
}
