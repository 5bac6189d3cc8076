package server_test

import (
	"bufio"
	"cmp"
	"context"
	"database/sql"
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/identity/passkey/passkeytest"
	"github.com/writ/writ/internal/wire/describe"
)

type post = map[string]any

// tab does what the console's pages do, as an approver who has enrolled.
type tab struct {
	*rig
	device *passkeytest.Authenticator
	cookie *http.Cookie
}

var privateRoutes = []string{"GET session", "GET events", "POST sign-out", "POST history", "POST activity", "POST refusals",
	"POST inspect", "POST approve/begin", "POST approve/finish", "POST reject",
	"POST settle/done", "POST settle/undone"}

func newTab(r *rig) *tab {
	invitation := must(identity.Invite(r.cfg.DataDir, "approver", time.Now().Add(time.Hour)))
	r.start()
	b := &tab{rig: r, device: passkeytest.New(r.addr.PublicURL)}
	b.device.Synced = true // so that no counter helps to catch a replay
	resp := b.open("POST enrol/finish", b.signed("enrol", post{"invitation": invitation}, b.device.Create))
	defer resp.Body.Close()
	b.cookie = resp.Cookies()[0]
	return b
}

// open calls a route with a page's headers, as changed by those given in pairs.
func (b *tab) open(route string, body any, headers ...string) *http.Response {
	method, path, _ := strings.Cut(route, " ")
	req := must(http.NewRequestWithContext(b.t.Context(), method, "http://"+b.addr.HTTP+"/approvals/api/"+path, strings.NewReader(string(must(json.Marshal(body))))))
	req.Header, req.Close = http.Header{"Origin": {b.addr.PublicURL}, "Content-Type": {"application/json"}}, true
	if b.cookie != nil {
		req.AddCookie(b.cookie)
	}
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	resp, err := (&http.Client{Timeout: 8 * time.Second}).Do(req)
	check(err)
	return resp
}

func (b *tab) want(status int, route string, body any, headers ...string) []byte {
	b.t.Helper()
	resp := b.open(route, body, headers...)
	defer resp.Body.Close()
	if resp.StatusCode != status {
		b.t.Fatalf("%s %.60q: got %d, want %d", route, headers, resp.StatusCode, status)
	}
	return must(io.ReadAll(resp.Body))
}

// signed begins a ceremony and gives the body that finishes it.
func (b *tab) signed(ceremony string, body post, sign func([]byte) []byte) post {
	begun := decode[map[string]json.RawMessage](b.want(http.StatusOK, "POST "+ceremony+"/begin", body))
	body["state"], body["response"] = begun["state"], json.RawMessage(sign(begun["options"]))
	return body
}

func (b *tab) wantPending(p *writv1.Preview) {
	b.t.Helper()
	wantStatus(b.t, errOf(b.Confirm(b.caller, &writv1.ConfirmRequest{Preview: p, AttemptId: "0123456789abcdef"})), codes.FailedPrecondition, "APPROVAL_PENDING")
}

func linkTo(p *writv1.Preview) post {
	return post{"fragment": base64.RawURLEncoding.EncodeToString(must(proto.Marshal(p)))}
}

func TestConsoleTakesNoKey(t *testing.T) {
	b := newTab(newRig(t))
	p := b.preview("Read.")
	body := b.signed("approve", linkTo(p), b.device.Get)
	for _, who := range []context.Context{b.caller, b.approver, b.auditor} {
		md, _ := metadata.FromOutgoingContext(who)
		header := md.Get("authorization")[0]
		for _, route := range privateRoutes {
			b.want(http.StatusUnauthorized, route, body, "Cookie", "", "Authorization", header)
			b.want(http.StatusUnauthorized, route, body, "Cookie", b.cookie.Name+"="+strings.TrimPrefix(header, "Bearer "))
		}
	}
	b.wantPending(p)

	id := must(b.RequestApproval(b.caller, &writv1.RequestApprovalRequest{Preview: p})).GetRequest().GetId()
	_, static := b.send(t.Context(), http.MethodGet, "/approvals", "")
	for _, page := range []string{"", "/history", "/activity", "/refusals", "/preview", "/enrol", "/requests/" + id} {
		if status, got := b.send(b.caller, http.MethodGet, "/approvals"+page, ""); status != http.StatusOK || string(got) != string(static) {
			t.Errorf("%s: got %d %s", page, status, got)
		}
	}
}

func TestConsoleRefusesPostsFromElsewhere(t *testing.T) {
	b := newTab(newRig(t))
	p := b.preview("Read.")
	body := b.signed("approve", linkTo(p), b.device.Get)
	for _, route := range append([]string{"POST enrol/begin", "POST enrol/finish", "POST sign-in/begin", "POST sign-in/finish"}, privateRoutes[2:]...) {
		for _, origin := range []string{"", "null", "https://other.example", "http://localhost:1", "http://" + b.addr.HTTP} {
			b.want(http.StatusForbidden, route, body, "Origin", origin)
		}
		b.want(http.StatusUnsupportedMediaType, route, body, "Content-Type", "text/plain")
		b.want(http.StatusMethodNotAllowed, strings.Replace(route, "POST", "GET", 1), body)
		b.want(http.StatusRequestEntityTooLarge, route, post{"comment": strings.Repeat("x", 128<<10)})
		b.want(http.StatusBadRequest, route, []int{1})
	}
	b.wantPending(p)
	b.want(http.StatusOK, "POST approve/finish", body)
}

func TestConsoleRefusesReplayedAndMisdirectedAssertions(t *testing.T) {
	b := newTab(newRig(t))
	first, second := b.preview("Read one."), b.preview("Read another.")
	refused := func(name string, body post) {
		t.Helper()
		resp := b.open("POST approve/finish", body)
		if resp.Body.Close(); resp.StatusCode/100 != 4 {
			t.Fatalf("%s: got %d", name, resp.StatusCode)
		}
	}
	body, misdirected := b.signed("approve", linkTo(first), b.device.Get), linkTo(second)
	misdirected["state"], misdirected["response"] = body["state"], body["response"]
	refused("for another request", misdirected)
	refused("for signing in", b.signed("sign-in", linkTo(second), b.device.Get))
	refused("none", linkTo(second))
	b.wantPending(second)

	b.want(http.StatusOK, "POST approve/finish", body)
	must(b.Confirm(b.caller, &writv1.ConfirmRequest{Preview: first, AttemptId: "0123456789abcdef"}))
	again := b.preview("Read one.")
	body["fragment"] = linkTo(again)["fragment"]
	refused("replayed", body)
	b.wantPending(again)
}

func TestConsoleShowsOnlyWhatTheTokenVouchesFor(t *testing.T) {
	b := newTab(newRig(t))
	rules := len(b.ruleChanges())
	p := b.preview("Read.")
	p.ExpiresAt = timestamppb.New(time.Now().Add(100 * time.Hour))
	if left := decode[post](b.want(http.StatusOK, "POST inspect", linkTo(p)))["left_ms"].(float64); left > 15*60e3 {
		t.Errorf("the link's own expiry was believed: %v ms", left)
	}
	p.Effects.Summary = "Do nothing."
	for _, route := range []string{"POST inspect", "POST approve/begin", "POST reject"} {
		b.want(http.StatusConflict, route, linkTo(p))
		b.want(http.StatusBadRequest, route, post{"fragment": "!"})
	}
	if got := decode[struct{ Log struct{ Size int } }](b.want(http.StatusOK, "POST history", post{})); got.Log.Size > rules+1 {
		t.Errorf("looking wrote to the log, which has %d entries", got.Log.Size)
	}
}

func TestConsoleCookie(t *testing.T) {
	for _, public := range []string{"", "https://writ.example"} {
		r := newRig(t)
		r.cfg.PublicURL = public
		c, secure := newTab(r).cookie, public != ""
		if !c.HttpOnly || c.SameSite != http.SameSiteStrictMode || c.MaxAge <= 0 || c.Secure != secure ||
			strings.HasPrefix(c.Name, "__Host-") != secure || secure && c.Path != "/" {
			t.Errorf("%s: got %v", cmp.Or(public, "localhost"), c)
		}
	}
}

func TestConsoleStreamEndsWithTheSession(t *testing.T) {
	for name, end := range map[string]func(*tab){
		"signing out":                 func(b *tab) { b.want(http.StatusOK, "POST sign-out", post{}) },
		"signing out, then a request": func(b *tab) { b.want(http.StatusOK, "POST sign-out", post{}); b.ask("Too late.") },
		"removal":                     func(b *tab) { check(identity.Remove(b.cfg.DataDir, "approver")) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newTab(newRig(t))
			b.ask("Early.")
			resp := b.open("GET events", nil)
			defer resp.Body.Close()
			stream, seen := bufio.NewReader(resp.Body), ""
			for !strings.Contains(seen, "event: ready") {
				seen += must(stream.ReadString('\n'))
			}
			end(b)
			if rest, err := io.ReadAll(stream); err != nil || !strings.Contains(seen, "Early.") || strings.Contains(string(rest), "event:") {
				t.Errorf("got %q, then %q, %v", seen, rest, err)
			}
			b.want(http.StatusUnauthorized, "GET events", nil)
		})
	}
}

func (b *tab) ask(summary string) {
	must(b.RequestApproval(b.caller, &writv1.RequestApprovalRequest{Preview: b.preview(summary)}))
}

func TestConsoleWithErasedContentAndABrokenStore(t *testing.T) {
	b := newTab(newRig(t))
	id := must(b.RequestApproval(b.caller, &writv1.RequestApprovalRequest{Preview: b.preview("Personal.")})).GetRequest().GetId()
	db := must(sql.Open("sqlite3", filepath.Join(b.cfg.DataDir, "writ.db")))
	defer db.Close()
	must(db.ExecContext(t.Context(), `DELETE FROM contents`))
	if got := decode[post](b.want(http.StatusOK, "POST inspect", post{"request_id": id})); got["erased"] != true || got["fields"] != nil {
		t.Errorf("got %v", got)
	}
	if text := describe.Request(must(b.GetRequest(b.approver, &writv1.GetRequestRequest{RequestId: id})).GetRequest()); !strings.HasPrefix(text, "The content of this request was erased.") {
		t.Errorf("got %s", text)
	}
	must(db.ExecContext(t.Context(), `DROP TABLE requests`))
	b.want(http.StatusServiceUnavailable, "GET events", nil)
	b.want(http.StatusServiceUnavailable, "POST history", post{})
}
