package service

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/grpc/codes"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/audit"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/store"
	"github.com/writ/writ/internal/wire/display"
)

const (
	historyPageSize = 25
	maxSearchBytes  = 256
	// One call reads about this many requests, or this much of their text, and no more.
	stretchRequests = 1000
	stretchBytes    = 8 << 20
)

// Search selects past requests. Empty fields select all.
type Search struct {
	// Text is words that must each occur, in any case. No character is a wildcard.
	Text  string
	State writv1.State
	// Page is the Next of the page before.
	Page string
}

// HistoryPage is what one stretch of the history held, newest first.
type HistoryPage struct {
	Requests []*writv1.Request
	// Next is empty at the end. A page may have no requests and still a Next.
	Next string
	Log  *LogState
}

// History searches the requests under the approver's mandates.
func (s *Service) History(ctx context.Context, who *identity.Principal, search Search) (*HistoryPage, error) {
	if err := who.Need(identity.Approver); err != nil {
		return nil, err
	}
	if len(search.Text) > maxSearchBytes {
		return nil, fail(codes.InvalidArgument, "the search has %d bytes, and the limit is %d", len(search.Text), maxSearchBytes)
	}
	now, view := s.cfg.Now(), s.cfg.Store.View(ctx)
	filter, err := listFilter(who, &writv1.ListRequestsRequest{State: search.State, PageToken: search.Page, PageSize: historyPageSize + 1}, now)
	if err != nil {
		return nil, err
	}
	page, words := &HistoryPage{}, strings.Fields(strings.ToLower(search.Text))
	if page.Log, err = logState(view, nil); err != nil {
		return nil, err
	}
	if id := strings.TrimSpace(search.Text); requestIDPattern.MatchString(id) {
		filter.ID = id // found at once, however old
	}
	for read, bytes := 0, 0; ; {
		found, err := view.Requests(filter)
		if err != nil {
			return nil, err
		}
		contents, err := openings(view, found, len(words) > 0)
		if err != nil {
			return nil, err
		}
		for _, r := range found {
			if len(page.Requests) == historyPageSize || read >= stretchRequests || bytes >= stretchBytes {
				page.Next = strconv.FormatInt(filter.Before, 10)
				return page, nil
			}
			content := contents[r.Entry]
			filter.Before, read, bytes = r.Entry, read+1, bytes+len(content.ActionJSON)+len(content.Effects.Summary)
			wanted, err := s.inState(view, r, search.State, now)
			if err != nil {
				return nil, err
			}
			if wanted && mentions(r, content, words) {
				request, err := s.present(view, r)
				if err != nil {
					return nil, err
				}
				page.Requests, bytes = append(page.Requests, request), bytes+len(request.GetPreview().GetActionJson())
			}
		}
		if len(found) < filter.Limit {
			return page, nil
		}
	}
}

// openings reads the previews that opened those requests, if they are wanted.
func openings(v store.View, requests []*approval.Request, wanted bool) (map[int64]audit.Content, error) {
	if !wanted {
		return nil, nil
	}
	indexes := make([]int64, len(requests))
	for i, r := range requests {
		indexes[i] = r.Entry
	}
	return v.Contents(indexes)
}

// mentions looks in the text as people are shown it. The database holds it as JSON within JSON, where
// LIKE would match field names and miss any letter that is escaped.
func mentions(r *approval.Request, content audit.Content, words []string) bool {
	if len(words) == 0 {
		return true
	}
	texts := append([]string{r.ID, r.Caller, r.MandateID, r.Clause, r.Verb, content.Effects.Summary}, content.Effects.Items...)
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
