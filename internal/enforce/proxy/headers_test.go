package proxy

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	writv1 "github.com/writ/writ/gen/writ/v1"
)

// logs sends the proxy's log to a channel.
func (w *writ) logs() chan string {
	lines := make(chan string, 200)
	w.Logf = func(format string, args ...any) { lines <- fmt.Sprintf(format, args...) }
	return lines
}

func TestOnlyEndToEndHeadersCrossTheProxy(t *testing.T) {
	w := newWrit(t)
	log := w.logs()
	e, arrivals := w.recorder(func(rw http.ResponseWriter, r *http.Request) {
		for _, name := range []string{
			"X-Ratelimit-Left", "Set-Cookie", "Location", "Access-Control-Allow-Origin", "Keep-Alive",
		} {
			rw.Header().Set(name, "1")
		}
		replying(rw, r)
	})
	kept := []string{"X-Api-Key", "X-Mcp-Readonly", "Cookie", "Idempotency-Key", "Traceparent", "Mcp-Session-Id"}
	header := http.Header{"Connection": {"x-hop"}, "X-Copy": {"key=" + w.key}, "X-Console": {"a=b; writ-session8080=c"}}
	for _, name := range append(kept, "X-Hop", "Keep-Alive", "Proxy-Authorization", "Te", "Accept-Encoding", "Writ-Key",
		"Content-Encoding", "X-Http-Method-Override", "X-Original-Url", "X-Forwarded-For", "Mcp_name",
		"Writ_user_token") {
		header.Set(name, "sent")
	}
	resp := open(http.MethodPost, w.listen(e), call(1, "ok"), header)
	defer resp.Body.Close()
	got := receive(t, arrivals).header
	for _, name := range kept {
		contains(t, name+got.Get(name), name+"sent")
		delete(header, name)
	}
	for name := range header {
		if got[name] != nil {
			t.Errorf("the upstream got %s", name)
		}
	}
	contains(t, fmt.Sprint(resp.Header["X-Ratelimit-Left"], resp.Header["Set-Cookie"], resp.Header["Location"],
		resp.Header["Access-Control-Allow-Origin"], resp.Header["Keep-Alive"]), "[1] [1] [] [] []")
	told := ""
	for len(log) > 0 {
		told += <-log
	}
	if contains(t, told, "X-Copy is not passed on"); strings.Contains(told, w.key) {
		t.Error("the log has the key")
	}

	own := must(w.NewEndpoint(e.url, "", Header{Name: "x-mcp-readonly", Value: "true"}))
	resp = open(http.MethodPost, w.listen(own), call(1, "ok"), http.Header{
		"X-Mcp-Readonly": {"false"}, "X_mcp_readonly": {"false"}, "Connection": {"X-Mcp-Readonly"},
	})
	defer resp.Body.Close()
	got = receive(t, arrivals).header
	contains(t, fmt.Sprint(got["X-Mcp-Readonly"], got["X_mcp_readonly"], resp.Header["Set-Cookie"]), "[true] [] []")
}

func TestABadUpstreamHeaderIsRefusedWithoutItsValue(t *testing.T) {
	for want, h := range map[string]Header{
		"does not allow": {Name: "Bearer s3cret", Value: "s3cret"},
		"line break":     {Name: "A", Value: "s3cret\r\nB: c"},
		"for the proxy":  {Name: "Mcp-Name", Value: "s3cret"},
		"given twice":    {Name: "x-team", Value: "s3cret"},
		"plain text":     {Name: "X-API-Key", Value: "s3cret"},
		"use https":      {Name: "A", Value: "s3cret", Secret: true},
	} {
		_, err := new(Proxy).NewEndpoint("http://mcp.invalid/", "", Header{Name: "X-Team", Value: "a"}, h)
		if contains(t, fmt.Sprint(err), want); strings.Contains(err.Error(), "s3cret") {
			t.Error(err)
		}
	}
}

func TestAHeaderThatRepeatsAnArgumentMustAgreeWithIt(t *testing.T) {
	w := newWrit(t)
	url := w.listen(w.endpoint(replying))
	body := callWith(1, "ok", `{"region":"eu","other":"us","deep":{"n":42.0,"on":true,"name":"é"}}`)
	for header, want := range map[[2]string]string{
		{"Region", "eu"}: "200 ", {"Zone", "us"}: "200 ", {"N", "42"}: "200 ", {"On", "true"}: "200 ",
		{"Name", wrapHeader("é")}: "200 ",
		{"Region", "us"}:          "400 ", {"Zone", "asia"}: "400 ", {"N", "43"}: "400 ", {"Region", `"eu"`}: "400 ",
	} {
		contains(t, header[1]+post(url, body, http.Header{paramHeader + header[0]: {header[1]}}), header[1]+want)
	}
}

func TestAnApprovalIsForTheCredentialThatAsked(t *testing.T) {
	for _, name := range []string{"Authorization", "X-Who", "X-Dynatrace-Token", "X-Datadog-Api-Key", "X-Forwarded-User"} {
		w := newWrit(t)
		w.Wait = 0
		e, arrivals := w.recorder(replying)
		url := w.listen(e)
		contains(t, post(url, call(1, "ask"), http.Header{name: {"ann-token"}, "Traceparent": {"1"}}), "must approve")
		id := w.pending()
		w.approve(id)
		contains(t, post(url, call(1, "ask"), http.Header{name: {"bob-token"}}), "must approve")
		contains(t, post(url, call(1, "ask"), nil), "must approve")
		bridged := w.stdio(must(w.NewEndpoint(e.url, "")).Upstream())
		contains(t, bridged.ask(call(1, "ask")), "must approve")
		again := http.Header{name: {"ann-token"}, "Traceparent": {"2"}, "Sentry-Trace": {"2"}, "X-Forwarded-For": {"::1"}}
		contains(t, post(url, call(2, "ask"), again), reply)
		arrived(t, arrivals, call(2, "ask"))
		stored := must(w.inbox.GetRequest(t.Context(), &writv1.GetRequestRequest{RequestId: id}))
		if strings.Contains(stored.String(), "ann-token") {
			t.Error("the token is stored")
		}
	}
}

func TestAnApprovalIsForTheProxysOwnCredential(t *testing.T) {
	w := newWrit(t)
	w.Wait = 0
	url := w.endpoint(replying).url
	ann, bob := w.stdio(must(w.NewEndpoint(url, "ann")).Upstream()), w.stdio(must(w.NewEndpoint(url, "bob")).Upstream())
	contains(t, ann.ask(call(1, "ask")), "must approve")
	w.approve(w.pending())
	contains(t, bob.ask(call(1, "ask")), "must approve")
	contains(t, ann.ask(call(1, "ask")), reply)
}

func TestWithoutAVerifiedUserA401AsksAgain(t *testing.T) {
	w := newWrit(t)
	w.Wait = 0
	url := w.listen(w.endpoint(func(rw http.ResponseWriter, _ *http.Request) {
		rw.Header().Set("Www-Authenticate", "Bearer")
		http.Error(rw, "who?", http.StatusUnauthorized)
	}))
	post(url, call(1, "ask"), nil)
	id := w.pending()
	w.approve(id)
	contains(t, post(url, call(1, "ask"), nil), "401 who?")
	w.reaches(id, writv1.State_STATE_FAILED)
	contains(t, post(url, call(1, "ask"), nil), "must approve")
}

func TestALocalMandateTakesNobodysWordForAUser(t *testing.T) {
	w := newWrit(t)
	w.Local = true
	header := http.Header{userHeader: {"e30.eyJzdWIiOiJhbm4ifQ.x"}}
	contains(t, post(w.listen(w.endpoint(replying)), call(1, "ok"), header), "only a Writ server can verify")
}
