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
	"github.com/writ/writ/internal/service/records"
	"github.com/writ/writ/internal/store"
	"github.com/writ/writ/internal/wire"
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
	// Text is words and quoted phrases that must each occur, in any case. No character is a wildcard.
	Text string
	// Partial selects the matches in which some word occurs only inside a longer one. Otherwise the exact matches are
	// selected. Each kind has its own pages, so that no number of partial matches can bury an exact one.
	Partial bool
	State   writv1.State
	Scope   Scope
	// Page is the Next of the page before.
	Page string
}

// Page is what one call found, newest first.
type Page struct {
	Requests []*writv1.Request
	// Next is a number that falls from page to page, or empty at the end. A page may have no requests and still a Next.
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
	if err := q.Scope.narrow(view, &filter); err != nil {
		return nil, err
	}
	page, terms, sought := &Page{}, parse(q.Text), exact
	if page.Log, err = records.Log(view, nil); err != nil {
		return nil, err
	}
	if q.Partial {
		if sought = partial; !slices.ContainsFunc(terms, func(t term) bool { return !t.quoted }) {
			return page, nil
		}
	}
	if id := strings.Trim(quotes.Replace(q.Text), "\" \t\r\n"); records.IsID(id) {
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
		if len(terms) > 0 {
			if content, err = r.Opening(); err != nil {
				return nil, err
			}
		}
		last, read, bytes = r.Entry, read+1, bytes+size(content)
		wanted, err := r.InState(q.State, now)
		if err != nil {
			return nil, err
		}
		if wanted && q.Scope.has(r.Request) && reader.Sees(who, r.Request) &&
			(len(terms) == 0 || fitOf(terms, fields(r.Request, content)) == sought) {
			request, err := r.Present()
			if err != nil {
				return nil, err
			}
			page.Requests, bytes = append(page.Requests, request), bytes+len(request.GetPreview().GetActionJson())
		}
	}
	return page, nil
}

func size(c audit.Content) int {
	n := len(c.ActionJSON) + len(c.UserJSON) + len(c.Effects.Summary)
	for _, item := range c.Effects.Items {
		n += len(item)
	}
	return n
}

// fields is the text as people are shown it. The database holds it as JSON within JSON, where
// LIKE would match field names and miss any letter that is escaped.
func fields(r *approval.Request, content audit.Content) []string {
	texts := append([]string{r.ID, r.Caller, r.MandateID, r.Clause, r.Verb, content.Effects.Summary},
		content.Effects.Items...)
	for _, answer := range r.Answers {
		texts = append(texts, answer.Approver)
	}
	if content.ActionJSON == "" {
		return texts
	}
	a := wire.Asked(r.Caller, content.ActionJSON, content.UserJSON)
	// A list shows the verb and the target as one line, which people copy.
	texts = append(texts, r.Verb+" "+a.Target, a.Counterparty, a.Agent, a.Session, a.OnBehalfOf)
	for _, parameter := range display.Parameters(a) {
		texts = append(texts, parameter.Label, parameter.Value)
	}
	verified, _ := display.Asker(a, r.Caller)
	for _, field := range verified {
		texts = append(texts, field.Value)
	}
	return texts
}
