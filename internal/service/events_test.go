package service_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/service"
	"github.com/writ/writ/internal/service/notify"
	"github.com/writ/writ/internal/store"
	"github.com/writ/writ/internal/store/storetest"
)

const (
	signed     = "secret: whsec_YSB0ZXN0IGtleSwgdGhhdCBpcyBub3QgYSBzZWNyZXQu"
	everyEvent = "events: [approval.requested, approval.approved, approval.rejected, approval.withdrawn, " +
		"approval.expired, approval.granted, approval.reported]"
)

type heard struct {
	Type      string
	Timestamp time.Time
	Data      map[string]string
	id, body  string
	at        time.Time
}

// hooked is a world on the real clock, with one webhook that keeps what it is sent.
type hooked struct {
	*world
	mu   sync.Mutex
	kept []heard
	// refusal, if set, is the body of the next answer, which is an error.
	refusal string
}

func newHooked(t *testing.T, fields ...string) *hooked {
	t.Parallel()
	h := &hooked{world: newWorld(t)}
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body := must(io.ReadAll(req.Body))
		e := heard{id: req.Header.Get("webhook-id"), body: string(body), at: time.Now()}
		must(0, json.Unmarshal(body, &e))
		h.mu.Lock()
		defer h.mu.Unlock()
		if h.kept = append(h.kept, e); h.refusal != "" {
			http.Error(w, h.refusal, http.StatusGone)
			h.refusal = ""
		}
	}))
	t.Cleanup(receiver.Close)
	file := filepath.Join(t.TempDir(), "webhooks.yaml")
	must(0, os.WriteFile(file, fmt.Appendf(nil, "destinations: [{name: ops, url: %q, %s}]", receiver.URL, strings.Join(fields, ", ")), 0o600))
	h.cfg.Webhooks, h.cfg.Now = must(notify.Load(file)), time.Now
	h.Service = service.New(h.cfg)
	return h
}

// run does a service's upkeep until the test ends.
func (h *hooked) run(s *service.Service) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { s.Upkeep().Run(ctx) })
	h.t.Cleanup(func() { cancel(); running.Wait() })
}

func (h *hooked) replica() *service.Service {
	cfg := h.cfg
	cfg.Store = storetest.Open(h.t, h.address)
	return service.New(cfg)
}

func (h *hooked) until(holds func() bool) {
	h.t.Helper()
	for end := time.Now().Add(15 * time.Second); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(end) {
			h.t.Fatalf("still waiting, with %v", h.got())
		}
	}
}

func (h *hooked) got() []heard {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.kept)
}

func (h *hooked) queued() int {
	return len(must(h.cfg.Store.View(h.t.Context()).StrayNotifications(nil, time.Now().Add(time.Hour), 100)))
}

// after waits for at least n deliveries and an empty outbox.
func (h *hooked) after(n int) []heard {
	h.t.Helper()
	h.until(func() bool { return len(h.got()) >= n && h.queued() == 0 })
	return h.got()
}

func (h *hooked) story(requestID string) (events []string) {
	for _, e := range h.got() {
		if e.Data["request_id"] == requestID {
			events = append(events, strings.TrimPrefix(e.Type, "approval.")+e.Data["outcome"])
		}
	}
	return events
}

func (h *hooked) announced(requestID string) string {
	return string(must(h.cfg.Store.View(h.t.Context()).Watched([]string{requestID}))[requestID])
}

func (h *hooked) lasting(ttl time.Duration, user string) *writv1.Preview {
	req := previewRequest(user, "Asked.")
	req.Ttl = durationpb.New(ttl)
	req.ActionJson = strings.Replace(req.GetActionJson(), `"agent":"a"`, `"agent":"a","session":"flow-`+user+`"`, 1)
	return h.previewOf(req)
}

func TestEventsTellEachRequestsStory(t *testing.T) {
	h := newHooked(t, signed, everyEvent)
	bo, cy := h.member("bo"), h.member("cy")
	h.setMandate(mandateWith("quorum: 2"))
	p := h.lasting(time.Hour, "1")
	done := must(h.request(p)).GetId()
	must(h.approve(p))
	h.want(h.queued(), 1)
	for _, who := range []*identity.Principal{bo, bo, cy} {
		must(h.approveAs(who, p))
	}
	must(h.confirm(p, "a"))
	grant := must(h.confirm(p, "a"))
	must(0, h.report(grant, "a", false))
	must(0, h.report(grant, "a", false))

	h.setMandate(mandateWith("quorum: 1"))
	refused, reworded := h.preview("2"), h.previewOf(previewRequest("2", "In other words."))
	rejected, alike := must(h.request(refused)).GetId(), must(h.request(reworded)).GetId()
	must(h.reject(refused))
	must(h.Reject(t.Context(), bo, &writv1.RejectRequest{Preview: refused}))
	byLink := must(h.approve(h.preview("3"))).GetId()
	for range 2 {
		must(h.Withdraw(t.Context(), h.caller, &writv1.WithdrawRequest{RequestId: byLink}))
	}
	storetest.WithBrokenLog(t, h.address, func() { _, err := h.request(h.preview("4")); h.want(err != nil, true) })
	h.want(h.rowsOf("watched"), 0)

	h.run(h.replica())
	got := h.after(10)
	h.want(len(got), 10)
	h.want(h.story(done), "[requested approved granted reportedfailed]")
	h.want([][]string{h.story(rejected), h.story(alike)}, "[[requested rejected] [requested rejected]]")
	h.want(h.story(byLink), "[approved withdrawn]")
	for _, e := range got[:4] {
		h.want([]any{e.Data["session"], len(e.Data) - strings.Count(e.body, `"outcome"`)}, "[flow-1 9]")
		h.want(strings.Contains(e.body, p.GetConfirmToken()), false)
	}
}

func TestEventsOfExpiryComeOnceAndOnlyForOpenRequests(t *testing.T) {
	h := newHooked(t, signed, "events: [approval.expired]")
	const ttl = 4 * time.Second
	first, second := h.replica(), h.replica()
	granted := h.lasting(ttl, "1")
	must(h.approve(granted))
	must(h.confirm(granted, "a"))
	must(h.reject(must(h.request(h.lasting(ttl, "2"))).GetPreview()))
	must(h.Withdraw(t.Context(), h.caller, &writv1.WithdrawRequest{RequestId: must(h.request(h.lasting(ttl, "3"))).GetId()}))
	unused := must(h.approve(h.lasting(ttl, "4")))

	// A server with no webhooks opens one request, and grants one that is watched.
	late := h.lasting(ttl, "5")
	must(h.approve(late))
	plain := h.cfg
	plain.Webhooks = nil
	h.Service = service.New(plain)
	must(h.confirm(late, "a"))
	unanswered := must(h.request(h.lasting(ttl, "6")))

	h.run(first)
	h.run(second)
	h.until(func() bool { return h.announced(unanswered.GetId()) != "" })
	h.until(func() bool { return h.announced(unanswered.GetId()) == "" })
	got := h.after(2)
	h.want([]any{len(got), h.story(unused.GetId()), h.story(unanswered.GetId()), h.rowsOf("watched")}, "[2 [expired] [expired] 0]")
	for _, e := range got {
		h.want(e.Timestamp.Format(time.RFC3339Nano), e.Data["expires_at"])
		h.want(e.at.Before(e.Timestamp), false)
	}
}

func TestEventsOfExpiryOutlastAStopAndKeepTheirID(t *testing.T) {
	h := newHooked(t, signed, "events: [approval.expired]")
	r := must(h.request(h.lasting(2*time.Second, "1")))
	time.Sleep(time.Until(r.GetPreview().GetExpiresAt().AsTime()))
	h.refusal = "no"
	h.run(h.replica())
	got := h.after(2)
	h.want([]any{h.story(r.GetId()), got[0].id, got[0].body}, []any{"[expired expired]", got[1].id, got[1].body})
}

func TestEventsLeaveAnIdleStoreAlone(t *testing.T) {
	h := newHooked(t, signed, everyEvent)
	must(h.request(h.preview("1")))
	must(0, h.Upkeep().Start(t.Context()))
	h.run(h.Service)
	h.after(1)
	before := storetest.Snapshot(t, h.address)
	time.Sleep(2200 * time.Millisecond)
	h.want(storetest.Snapshot(t, h.address) == before, true)
}

func TestEventsFollowTheMandateAndTheCaller(t *testing.T) {
	h := newHooked(t, signed, everyEvent)
	h.setMandate(mandateWith("quorum: 2"))
	h.run(h.Service)
	h.run(h.replica())
	id := must(h.approve(h.preview("1"))).GetId()
	h.after(1)
	h.setMandate(mandateWith("quorum: 1"))
	h.after(2)
	h.remove("ana")
	h.until(func() bool { return h.announced(id) == "pending" })
	must(h.approveAs(h.member("bo"), h.preview("1")))
	h.after(3)
	h.remove("tool")
	h.after(4)
	h.want(h.story(id), "[requested approved approved expired]")
}

func TestEventsAreNotMadeUpByAReplicaThatIsBehind(t *testing.T) {
	h := newHooked(t, signed, "events: [approval.expired]")
	behind := h.cfg
	behind.Principals = identity.NewRegistry(h.dir, h.cfg.Log)
	behind.Principals.Reload()
	known := must(h.request(h.lasting(2*time.Second, "1"))).GetId()
	h.run(service.New(behind))
	h.after(1) // so it has started
	h.caller = h.add("newcomer", identity.Caller, "support")
	id := must(h.request(h.preview("2"))).GetId()
	h.setMandate(mandateWith("quorum: 2"))
	time.Sleep(1500 * time.Millisecond)
	h.want([]any{h.story(known), h.story(id), h.announced(id)}, "[[expired] [] pending]")
}

func TestEventsHaveDetailsUnlessErased(t *testing.T) {
	h := newHooked(t, signed, "details: true")
	req := previewRequest("1", "Asked.")
	req.ActionJson = strings.Replace(req.GetActionJson(), `"verb"`, `"amount":{"value":"12.5","currency":"EUR"},"verb"`, 1)
	must(h.request(h.previewOf(req)))
	erased := must(h.request(h.lasting(time.Hour, "2"))).GetId()
	must(0, h.cfg.Store.Erase(t.Context(), []string{erased}, store.Operator{}))
	h.run(h.Service)
	got := h.after(2)
	h.want([]string{got[0].Data["summary"], got[0].Data["target"], got[0].Data["amount"]}, "[Delete user 1 users/1 12.5 EUR]")
	h.want([]any{len(got[1].Data), got[1].Data["session"]}, "[9 ]")
}

func TestEventsReachSlackOnceASecondFromAllReplicas(t *testing.T) {
	h := newHooked(t, "format: slack")
	logFile := must(os.Create(filepath.Join(t.TempDir(), "log")))
	t.Cleanup(func() { logFile.Close() })
	h.cfg.Log, h.refusal = slog.New(slog.NewTextHandler(logFile, nil)), "channel_is_archived"
	must(h.request(h.preview("1")))
	must(h.request(h.preview("2")))
	var metrics string
	replicas := []*service.Service{h.replica(), h.replica()}
	for _, s := range replicas {
		h.run(s)
	}
	got := h.after(3)
	for i := 1; i < len(got); i++ {
		h.want(got[i].at.Sub(got[i-1].at) >= time.Second, true)
	}
	h.want(strings.Contains(string(must(os.ReadFile(logFile.Name()))), "status 410: channel_is_archived"), true)
	for _, s := range replicas {
		page := httptest.NewRecorder()
		s.Metrics().Handler().ServeHTTP(page, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/metrics", nil))
		metrics += page.Body.String()
	}
	const failed = `writ_webhook_deliveries_total{destination="ops",event="approval.requested",result="failed"} `
	h.want([]int{strings.Count(metrics, failed+"1\n"), strings.Count(metrics, failed+"0\n")}, "[1 1]")
}
