package server_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"go.uber.org/goleak"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/store/sqlite"
	"github.com/writ/writ/server"
)

const (
	hookKey    = "YSB0ZXN0IGtleSwgdGhhdCBpcyBub3QgYSBzZWNyZXQu"
	hookSecret = "whsec_" + hookKey
	hookPath   = "/services/private-path"
)

type delivery struct {
	header http.Header
	body   []byte
	at     time.Time
}

// receiver is a webhook on loopback that keeps whatever it is sent.
type receiver struct {
	*httptest.Server
	mu   sync.Mutex
	kept []delivery
}

// newReceiver answers with reply, or with 200 if that is nil.
func newReceiver(t *testing.T, reply http.HandlerFunc) *receiver {
	rc := new(receiver)
	rc.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		rc.mu.Lock()
		rc.kept = append(rc.kept, delivery{req.Header, body, time.Now()})
		rc.mu.Unlock()
		if reply != nil {
			reply(w, req)
		}
	}))
	t.Cleanup(rc.Close)
	return rc
}

func (rc *receiver) got() []delivery {
	rc.mu.Lock()
	defer rc.mu.Unlock()
	return rc.kept
}

func (rc *receiver) entry(name string, more ...string) string {
	return fmt.Sprintf("- {name: %s, url: %q, secret: %s, %s}\n", name, rc.URL+hookPath, hookSecret, strings.Join(more, ", "))
}

func hangUp(http.ResponseWriter, *http.Request)          { panic(http.ErrAbortHandler) }
func neverAnswer(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func (r *rig) webhooks(entries ...string) *rig {
	r.cfg.WebhooksFile = filepath.Join(r.t.TempDir(), "webhooks.yaml")
	check(os.WriteFile(r.cfg.WebhooksFile, []byte("destinations:\n"+strings.Join(entries, "")), 0o600))
	return r
}

func (r *rig) openRequest(p *writv1.Preview) *writv1.Request {
	return must(r.RequestApproval(r.caller, &writv1.RequestApprovalRequest{Preview: p})).GetRequest()
}

func (r *rig) waitUntil(what string, holds func() bool) {
	r.t.Helper()
	for end := time.Now().Add(10 * time.Second); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(end) {
			r.t.Fatalf("still waiting for %s; the log has:\n%s", what, must(os.ReadFile(r.logFile)))
		}
	}
}

func (r *rig) waitForLog(words string) {
	r.t.Helper()
	r.waitUntil(words, func() bool { return bytes.Contains(must(os.ReadFile(r.logFile)), []byte(words)) })
}

// waitForEmptyOutbox returns once nothing more can be sent.
func (r *rig) waitForEmptyOutbox() {
	r.t.Helper()
	s := must(sqlite.Open(r.t.Context(), filepath.Join(r.cfg.DataDir, "writ.db")))
	defer s.Close()
	r.waitUntil("an empty outbox", func() bool {
		return len(must(s.View(r.t.Context()).StrayNotifications(nil, time.Now().Add(time.Hour), 1))) == 0
	})
}

func TestTenRetriesMakeOneRequestAndOneNotification(t *testing.T) {
	rc, other := newReceiver(t, nil), newReceiver(t, nil)
	r := newRig(t).webhooks(rc.entry("ops", "mandates: [m]"), other.entry("other", "mandates: [n]")).start()
	var request *writv1.Request
	for range 10 {
		request = r.openRequest(r.preview("Erasable text."))
		r.waitForEmptyOutbox()
	}
	inbox := must(r.ListRequests(r.approver, &writv1.ListRequestsRequest{})).GetRequests()
	if len(inbox) != 1 || len(rc.got()) != 1 || len(other.got()) != 0 {
		t.Fatalf("%d in the inbox, %d notifications, %d for another mandate", len(inbox), len(rc.got()), len(other.got()))
	}
	d := rc.got()[0]
	if err := must(standardwebhooks.NewWebhook(hookSecret)).Verify(d.body, d.header); err != nil {
		t.Error(err)
	}
	var body struct {
		Type      string
		Timestamp time.Time
		Data      map[string]string
	}
	check(json.Unmarshal(d.body, &body))
	if body.Type != "approval.requested" || !body.Timestamp.Equal(request.GetCreatedAt().AsTime()) || !maps.Equal(body.Data, map[string]string{
		"request_id": request.GetId(), "url": r.addr.PublicURL + "/approvals/requests/" + request.GetId(),
		"caller": "caller", "mandate_id": "m", "clause": "c", "kind": "file", "verb": "read", "session": "",
		"expires_at": request.GetPreview().GetExpiresAt().AsTime().Format(time.RFC3339Nano),
	}) {
		t.Errorf("got %s", d.body)
	}
	r.waitForLog(`not loaded" destination=other`)
}

func TestPreviewAndAnswersNotifyNobody(t *testing.T) {
	rc := newReceiver(t, nil)
	r := newRig(t).webhooks(rc.entry("ops")).start()
	r.preview("Only looked at.")
	must(r.Approve(r.approver, &writv1.ApproveRequest{Preview: r.preview("Approved by its link.")}))
	id := r.openRequest(r.preview("Asked for.")).GetId()
	r.waitForEmptyOutbox()
	if got := rc.got(); len(got) != 1 || !bytes.Contains(got[0].body, []byte(id)) {
		t.Errorf("got %d notifications, want only that of %s", len(got), id)
	}
}

func TestAReceiverThatIsDownIsNotifiedAfterARestart(t *testing.T) {
	var up atomic.Bool
	rc := newReceiver(t, func(w http.ResponseWriter, req *http.Request) {
		if !up.Load() {
			hangUp(w, req)
		}
	})
	r := newRig(t).webhooks(rc.entry("ops")).start()
	id := r.openRequest(r.preview("Read it.")).GetId()
	r.waitForLog("notification failed")
	if state := must(r.GetRequest(r.approver, &writv1.GetRequestRequest{RequestId: id})).GetRequest().GetState(); state != writv1.State_STATE_PENDING {
		t.Errorf("a failed delivery left the request %v", state)
	}
	r.stop()
	failures := len(rc.got())
	up.Store(true)
	r.start().waitForEmptyOutbox()
	got := rc.got()
	if len(got) != failures+1 || got[0].header.Get("webhook-id") != got[failures].header.Get("webhook-id") {
		t.Errorf("after %d failures, got %v", failures, got)
	}
}

func TestRetryAfterPausesTheDestination(t *testing.T) {
	var answered atomic.Bool
	rc := newReceiver(t, func(w http.ResponseWriter, _ *http.Request) {
		if !answered.Swap(true) {
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		}
	})
	r := newRig(t).webhooks(rc.entry("ops")).start()
	r.openRequest(r.preview("One."))
	r.openRequest(r.preview("Two."))
	r.waitForEmptyOutbox()
	if got := rc.got(); len(got) != 3 || got[1].at.Sub(got[0].at) < time.Second {
		t.Errorf("got %v", got)
	}
}

func TestNotificationsAreGivenUp(t *testing.T) {
	rc := newReceiver(t, hangUp)
	r := newRig(t).webhooks(rc.entry("removed"), rc.entry("narrowed"), rc.entry("kept")).start()
	id := r.openRequest(r.preview("Read it.")).GetId()
	r.stop()
	r.webhooks(rc.entry("narrowed", "mandates: [n]"), rc.entry("kept")).start()
	r.waitForLog("destination=removed request=" + id + ` cause="the destination is no longer configured"`)
	r.waitForLog("destination=narrowed request=" + id + ` cause="the destination no longer covers`)
	must(r.Approve(r.approver, &writv1.ApproveRequest{RequestId: id}))
	r.waitForLog("destination=kept request=" + id + ` cause="the request is no longer pending"`)
	r.waitForEmptyOutbox()
}

func TestAHungReceiverDelaysNoOtherAndLeavesNoGoroutine(t *testing.T) {
	hung, rc := newReceiver(t, neverAnswer), newReceiver(t, nil)
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	r := newRig(t).webhooks(hung.entry("hung"), rc.entry("ops")).start()
	for i := range 3 {
		r.openRequest(r.preview(fmt.Sprint(i)))
	}
	r.waitUntil("three notifications", func() bool { return len(rc.got()) == 3 && len(hung.got()) == 1 })
	r.conn.Close()
	r.stop()
	r.waitForLog("the server is stopping")
}

func TestWebhookSecretsStayOutOfTheLogAndTheStore(t *testing.T) {
	elsewhere := newReceiver(t, nil)
	redirect := newReceiver(t, http.RedirectHandler(elsewhere.URL+hookPath, http.StatusTemporaryRedirect).ServeHTTP)
	echo := newReceiver(t, func(w http.ResponseWriter, req *http.Request) {
		conn, _, err := http.NewResponseController(w).Hijack()
		check(err)
		fmt.Fprintf(conn, "%s\r\n", req.URL)
		conn.Close()
	})
	untrusted := &receiver{Server: httptest.NewTLSServer(nil)}
	defer untrusted.Close()
	r := newRig(t).webhooks(redirect.entry("redirect"), echo.entry("echo"), untrusted.entry("untrusted")).start()
	r.openRequest(r.preview("Read it."))
	for _, cause := range []string{"status 307", "did not speak", "certificate is untrusted"} {
		r.waitForLog(cause)
	}
	r.stop()
	if len(elsewhere.got()) > 0 {
		t.Error("a redirect was followed")
	}
	for _, path := range append(must(filepath.Glob(filepath.Join(r.cfg.DataDir, "writ.db*"))), r.logFile) {
		for _, secret := range []string{hookKey, hookPath, untrusted.Listener.Addr().String()} {
			if bytes.Contains(must(os.ReadFile(path)), []byte(secret)) {
				t.Errorf("%s has %s", path, secret)
			}
		}
	}
}

func TestTwoServersOnOneStoreNotifyOnce(t *testing.T) {
	// Slow enough that each server polls while the other holds a lease.
	rc := newReceiver(t, func(http.ResponseWriter, *http.Request) { time.Sleep(150 * time.Millisecond) })
	first := newRig(t).webhooks(rc.entry("ops")).start()
	second := *first
	servers := []*rig{first, second.start()}
	const requests = 12
	for i := range requests {
		servers[i%2].openRequest(first.preview(fmt.Sprint(i)))
	}
	first.waitForEmptyOutbox()
	first.stop()
	second.stop()
	ids := map[string]bool{}
	for _, d := range rc.got() {
		ids[d.header.Get("webhook-id")] = true
	}
	if len(ids) != requests || len(rc.got()) != requests {
		t.Errorf("%d deliveries of %d notifications, want %d", len(rc.got()), len(ids), requests)
	}
}

func TestABadWebhooksFileStopsTheStart(t *testing.T) {
	r := newRig(t).webhooks("- name: ops\n  url: 7\n")
	if _, err := server.New(r.cfg); err == nil || !strings.Contains(err.Error(), "webhooks.yaml:3:8: `url` must be text") {
		t.Errorf("got %v", err)
	}
}
