package service_test

import (
	"errors"
	"fmt"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/service"
	"github.com/writ/writ/internal/service/search"
)

// allLive is in each query that makes the database go through every live request.
const allLive = "until >"

// openMany opens requests for users of those numbers, all at once.
func (w *world) openMany(from, to int, open func(*writv1.Preview) (*writv1.Request, error)) []string {
	ids := make([]string, to-from)
	var group sync.WaitGroup
	for i := range ids {
		group.Go(func() { ids[i] = must(open(w.preview(fmt.Sprint(from + i)))).GetId() })
	}
	group.Wait()
	return ids
}

// listFrom returns the rest of a list, and the number of its pages.
func (w *world) listFrom(s *service.Service, req *writv1.ListRequestsRequest) (all []*writv1.Request, pages int) {
	for pages == 0 || req.GetPageToken() != "" {
		page := must(s.ListRequests(w.t.Context(), w.approver, req))
		all, req.PageToken, pages = append(all, page.GetRequests()...), page.GetNextPageToken(), pages+1
	}
	return all, pages
}

func summaries(requests []*writv1.Request) (users []string) {
	for _, r := range requests {
		users = append(users, strings.TrimPrefix(r.GetPreview().GetEffects().GetSummary(), "Delete user "))
	}
	return users
}

func TestReadingEveryPendingRequestTakesFewQueriesAndRows(t *testing.T) {
	t.Parallel()
	const live = 600
	w := newWorld(t)
	w.setMandate(mandateWith("quorum: 2"))
	for from := 0; from < live; from += 200 {
		w.addPast("support", approval.Rejected, 1000) // half of them expired
		w.openMany(from, from+100, w.request)
		w.openMany(from+100, from+200, w.approve)
	}
	// The answered ones must be decided again, which takes their text.
	w.setMandate(mandateWith("quorum: 3"))
	caughtUp := errors.New("caught up")
	for name, read := range map[string]struct {
		queries int
		count   func(*counted) int
	}{
		"list": {1 + 2*live/50, func(c *counted) int {
			all, _ := w.listFrom(c.Service, &writv1.ListRequestsRequest{State: pending})
			return len(slices.Compact(slices.Sorted(slices.Values(summaries(all)))))
		}},
		"watch": {2 + 2*live/200, func(c *counted) (n int) {
			w.want(c.Watch(t.Context(), w.approver, func(*writv1.Request) error { n++; return nil },
				func() error { return caughtUp }), caughtUp)
			return n
		}},
		"a state that none has": {20, func(c *counted) int {
			all, _ := w.listFrom(c.Service, &writv1.ListRequestsRequest{State: approved, PageSize: 1})
			return live - len(all)
		}},
		"metric": {5, func(c *counted) (n int) {
			scrape := httptest.NewRecorder()
			c.Metrics().Handler().ServeHTTP(scrape, httptest.NewRequestWithContext(t.Context(), "GET", "/metrics", nil))
			_, value, _ := strings.Cut(scrape.Body.String(), `writ_pending_requests{mandate="support"} `)
			must(fmt.Sscan(value, &n))
			return n
		}},
	} {
		c := w.counted()
		spent := c.costOf(func() { w.want(read.count(c), live) })
		// A watch may last long enough to poll.
		queries := len(spent.queries) - spent.count("log_state") - spent.count("sessions")
		if queries > read.queries || spent.count(allLive) != 1 || spent.rows > 4*live {
			t.Errorf("%s: %d queries, %d of them through all the live requests, and %d rows",
				name, queries, spent.count(allLive), spent.rows)
		}
	}
}

func TestLaterPagesShowWhatChangedSinceTheFirst(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	open := func(user string, ttl time.Duration) *writv1.Preview {
		req := previewRequest(user, "Asked.")
		req.Ttl = durationpb.New(ttl)
		p := w.previewOf(req)
		must(w.request(p))
		return p
	}
	open("a", time.Hour)
	open("expires", 5*time.Second)
	rejected, answered := open("rejected", time.Hour), open("approved", time.Hour)
	open("b", time.Hour)
	open("c", time.Hour)
	first := func(s *service.Service) *writv1.ListRequestsRequest {
		req := &writv1.ListRequestsRequest{State: pending, PageSize: 1}
		req.PageToken = must(s.ListRequests(t.Context(), w.approver, req)).GetNextPageToken()
		return req
	}
	rest := func(req *writv1.ListRequestsRequest) []string {
		all, _ := w.listFrom(w.Service, req)
		return summaries(all)
	}
	next := first(w.Service)
	must(w.reject(rejected))
	must(w.approve(answered))
	w.pass(6 * time.Second)
	w.want(rest(next), "[b a]")

	open("d", time.Hour)
	w.want(rest(&writv1.ListRequestsRequest{State: pending}), "[d c b a]")

	// The first page came from another replica, and is newer than all that this one has listed.
	open("e", time.Hour)
	open("f", time.Hour)
	w.want(rest(first(w.counted().Service)), "[e d c b a]")

	w.pass(-6 * time.Second)
	w.want(rest(first(w.counted().Service)), "[e d c b expires a]")
}

func TestAPageOfLargeRequestsReadsLittleMoreThanItSends(t *testing.T) {
	t.Parallel()
	const requests, size = 40, 200_000
	w := newWorld(t)
	var want []string
	for i := range requests {
		req := previewRequest(fmt.Sprint(i), "Asked.")
		if i%10 != 0 {
			req.ActionJson = strings.Replace(req.GetActionJson(), `"verb"`,
				`"parameters":{"text":"`+strings.Repeat("a b ", size/4)+`"},"verb"`, 1)
		}
		must(w.request(w.previewOf(req)))
		want = slices.Insert(want, 0, fmt.Sprint(i))
	}
	c := w.counted()
	var all []*writv1.Request
	var pages int
	spent := c.costOf(func() { all, pages = w.listFrom(c.Service, &writv1.ListRequestsRequest{State: pending}) })
	w.want(summaries(all), want)
	if pages < 3 || len(spent.queries) > 5*pages || spent.bytes > requests*size*3/2 {
		t.Errorf("%d pages took %d queries and %d bytes", pages, len(spent.queries), spent.bytes)
	}
}

func TestAnApproverIsShownNoLiveRequestOfAnotherMandate(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.openMany(0, 3, w.request)
	// The list of live requests that this leaves behind is shared by all approvers.
	token := must(w.ListRequests(t.Context(), w.approver, &writv1.ListRequestsRequest{State: pending, PageSize: 1})).
		GetNextPageToken()
	other := w.add("bo", identity.Approver, "other")
	for _, token := range []string{token, ""} {
		page := must(w.ListRequests(t.Context(), other, &writv1.ListRequestsRequest{State: pending, PageToken: token}))
		w.want(page.GetRequests(), "[]")
		w.want(must(w.History(t.Context(), other, search.Query{State: pending, Page: token})).Requests, "[]")
	}
}
