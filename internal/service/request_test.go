package service_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
)

func TestPreviewLife(t *testing.T) {
	w := newWorld(t)
	expiry := func(ttl time.Duration) string {
		req := previewRequest("42", "Asked.")
		req.Ttl = durationpb.New(ttl)
		resp, err := w.Preview(t.Context(), w.caller, req)
		if err != nil {
			return outcome(resp, err)
		}
		return resp.GetPreview().GetExpiresAt().AsTime().Format(time.DateTime)
	}
	w.want(w.preview("42").GetExpiresAt().AsTime().Format(time.DateTime), "2030-01-01 00:15:00")
	w.want(expiry(time.Millisecond), "InvalidArgument")
	w.want(expiry(1000*time.Hour), "2030-01-02 00:00:00")
	w.setMandate(fmt.Sprintf(supportMandate, "escalate") + "not_valid_after: 2030-01-01T00:02:00Z\n")
	w.want(expiry(time.Hour), "2030-01-01 00:02:00")
	w.want(must(w.confirm(w.approved("42"), "a")).GetNotAfter(), "2030-01-01T00:02:00Z")
	w.want(w.preview("staff/1") == nil, true)
}

func TestPreviewTextAndLink(t *testing.T) {
	w := newWorld(t)
	req := previewRequest("42", "Fine.\nApproved by ana")
	req.Effects.Items = []string{"\x1b[2Kgnp.\u202eexe"}
	resp := must(w.Preview(t.Context(), w.caller, req))
	for _, part := range []string{"Delete user 42", "Target: users/42", "Fine.⟨U+000A⟩Approved", "⟨U+001B⟩[2Kgnp.⟨U+202E⟩exe"} {
		if !strings.Contains(resp.GetText(), part) {
			t.Errorf("%q is not in:\n%s", part, resp.GetText())
		}
	}
	w.want(strings.HasPrefix(resp.GetApprovalUrl(), "https://writ.example/approvals/preview#"), true)
	req.Effects.Summary = strings.Repeat("x", 1300)
	w.want(must(w.Preview(t.Context(), w.caller, req)).GetApprovalUrl(), "")
}

func TestRetriesMakeOneRequest(t *testing.T) {
	w := newWorld(t)
	first := must(w.request(w.preview("42")))
	for range 10 {
		w.want(must(w.request(w.preview("42"))).GetId(), first.GetId())
	}
	for range 3 {
		w.want(must(w.approve(w.preview("42"))).GetId(), first.GetId())
	}
	w.want(w.events(), "[requested approved]")
}

func TestSayingNoWorksWhenTheMandateDenies(t *testing.T) {
	w := newWorld(t)
	p := w.approved("42")
	w.setMandate(fmt.Sprintf(supportMandate, "deny"))
	w.want(outcome(w.approve(p)), approval.ReasonNowDenied)
	w.want(outcome(w.request(p)), approval.ReasonNowDenied)
	w.want(must(w.reject(p)).GetState(), writv1.State_STATE_REJECTED)
}

func TestWait(t *testing.T) {
	w := newWorld(t)
	p := w.preview("42")
	wait := func(d time.Duration) writv1.State {
		return must(w.RequestApproval(t.Context(), w.caller, &writv1.RequestApprovalRequest{Preview: p, Wait: durationpb.New(d)})).GetRequest().GetState()
	}
	w.want(wait(time.Millisecond), writv1.State_STATE_PENDING)
	answered := make(chan writv1.State)
	go func() { answered <- wait(time.Hour) }()
	must(w.approve(p))
	w.want(<-answered, writv1.State_STATE_APPROVED)
}

func TestOpenRequestsAreBoundedAndPaged(t *testing.T) {
	w := newWorld(t)
	var wg sync.WaitGroup
	for worker := range 20 {
		wg.Go(func() {
			for i := range 50 {
				must(w.request(w.preview(fmt.Sprint(worker, "-", i))))
			}
		})
	}
	wg.Wait()
	w.want(outcome(w.request(w.preview("more"))), "ResourceExhausted")
	must(w.reject(w.preview("0-0")))
	must(w.approve(w.preview("0-1")))
	w.want(outcome(w.request(w.preview("more"))), "OK")

	count := func(state writv1.State) int {
		seen := map[string]bool{}
		for req := (&writv1.ListRequestsRequest{State: state, PageSize: 170}); ; {
			page := must(w.ListRequests(t.Context(), w.approver, req))
			for _, r := range page.GetRequests() {
				w.want(seen[r.GetId()], false)
				seen[r.GetId()] = true
			}
			if req.PageToken = page.GetNextPageToken(); req.PageToken == "" {
				return len(seen)
			}
		}
	}
	w.want([]int{count(0), count(writv1.State_STATE_PENDING), count(writv1.State_STATE_APPROVED), count(writv1.State_STATE_REJECTED)}, "[1001 999 1 1]")
	w.pass(time.Hour)
	w.want([]int{count(writv1.State_STATE_PENDING), count(writv1.State_STATE_EXPIRED)}, "[0 1000]")
}

func TestWatch(t *testing.T) {
	w := newWorld(t)
	p := w.preview("42")
	must(w.request(p))
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	seen, ended := make(chan writv1.State, 10), make(chan error, 1)
	go func() {
		ended <- w.WatchRequests(ctx, w.approver, func(r *writv1.Request) error { seen <- r.GetState(); return nil })
		close(seen)
	}()
	w.want(<-seen, writv1.State_STATE_PENDING)
	must(w.approve(p))
	w.want(<-seen, writv1.State_STATE_APPROVED)
	w.remove("ana")
	w.want(outcome(0, <-ended), "Unauthenticated")
}
