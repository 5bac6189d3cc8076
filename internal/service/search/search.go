// Package search finds past requests by their words and state. One call does a bounded amount of work,
// however long the history is, and says where the next should go on.
package search

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/grpc/codes"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/audit"
	"github.com/writ/writ/internal/failure"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/service/records"
	"github.com/writ/writ/internal/store"
	"github.com/writ/writ/internal/wire/display"
)

const (
	pageSize       = 25
	maxSearchBytes = 256
	// One call reads about this many requests, or this much of their text, and no more.
	maxReadRequests = 1000
	maxReadBytes    = 8 << 20
)

// Query selects past requests. Empty fields select all.
type Query struct {
	// Text is words that must each occur, in any case. No character is a wildcard.
	Text  string
	State writv1.State
	// Page is the Next of the page before.
	Page string
}

// Page is what one call found, newest first.
type Page struct {
	Requests []*writv1.Request
	// Next is empty at the end. A page may have no requests and still a Next.
	Next string
	Log  *records.LogState
}

// Find searches the requests that an approver may see.
func Find(
	ctx context.Context, db *store.Store, reader *records.Reader, who *identity.Principal, q Query, now time.Time,
) (*Page, error) {
	if len(q.Text) > maxSearchBytes {
		return nil, failure.New(codes.InvalidArgument, "the search has %d bytes, and the limit is %d", len(q.Text),
			maxSearchBytes)
	}
	view := db.View(ctx)
	list := &writv1.ListRequestsRequest{State: q.State, PageToken: q.Page, PageSize: pageSize + 1}
	filter, err := records.Filter(who.Mandates, list, now)
	if err != nil {
		return nil, err
	}
	page, words := &Page{}, strings.Fields(strings.ToLower(q.Text))
	if page.Log, err = records.Log(view, nil); err != nil {
		return nil, err
	}
	if id := strings.TrimSpace(q.Text); records.IsID(id) {
		filter.ID = id // found at once, however old
	}
	var last int64
	read, bytes := 0, 0
	for r, err := range reader.Scan(view, filter) {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		if len(page.Requests) == pageSize || read >= maxReadRequests || bytes >= maxReadBytes {
			page.Next = strconv.FormatInt(last, 10)
			break
		}
		var content audit.Content
		if len(words) > 0 {
			if content, err = r.Opening(); err != nil {
				return nil, err
			}
		}
		last, read, bytes = r.Entry, read+1, bytes+len(content.ActionJSON)+len(content.Effects.Summary)
		wanted, err := r.InState(q.State, now)
		if err != nil {
			return nil, err
		}
		if wanted && reader.Sees(who, r.Request) && mentions(r.Request, content, words) {
			request, err := r.Present()
			if err != nil {
				return nil, err
			}
			page.Requests, bytes = append(page.Requests, request), bytes+len(request.GetPreview().GetActionJson())
		}
	}
	return page, nil
}

// mentions looks in the text as people are shown it. The database holds it as JSON within JSON, where
// LIKE would match field names and miss any letter that is escaped.
func mentions(r *approval.Request, content audit.Content, words []string) bool {
	if len(words) == 0 {
		return true
	}
	texts := append([]string{r.ID, r.Caller, r.MandateID, r.Clause, r.Verb, content.Effects.Summary},
		content.Effects.Items...)
	if content.ActionJSON != "" {
		a := action.Parse([]byte(content.ActionJSON))
		texts = append(texts, a.Target, a.Counterparty)
		for _, parameter := range display.Parameters(a) {
			texts = append(texts, parameter.Label, parameter.Value)
		}
	}
	all := strings.ToLower(strings.Join(texts, "\n"))
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(all, word) })
}
