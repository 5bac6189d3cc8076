package proxy

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/enforce/proxy/message"
)

// arrival is what reached an upstream.
type arrival struct {
	header http.Header
	body   string
}

// recorder is an upstream that notes each request before h answers it.
func (w *writ) recorder(h http.HandlerFunc) (*Endpoint, chan arrival) {
	arrivals := make(chan arrival, 100)
	return w.endpoint(func(rw http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		arrivals <- arrival{r.Header, string(body)}
		h(rw, r)
	}), arrivals
}

func replying(w http.ResponseWriter, _ *http.Request) { respond(w, http.StatusOK, []byte(reply)) }

func open(method, url, body string, header http.Header) *http.Response {
	req := must(http.NewRequest(method, url, strings.NewReader(body)))
	req.Header, req.Host = header, cmp.Or(header.Get("Host"), req.Host)
	req.Close = true
	return must((&http.Client{Timeout: patience}).Do(req))
}

// post returns the status and the body.
func post(url, body string, header http.Header) string {
	resp := open(http.MethodPost, url, body, header)
	defer resp.Body.Close()
	return fmt.Sprintf("%d %s", resp.StatusCode, must(io.ReadAll(resp.Body)))
}

func arrived(t *testing.T, arrivals chan arrival, bodies ...string) {
	t.Helper()
	for _, want := range bodies {
		if got := receive(t, arrivals).body; got != want {
			t.Fatalf("the upstream got %.200q, want %q", got, want)
		}
	}
	if len(arrivals) > 0 {
		t.Fatalf("the upstream also got %.200q", (<-arrivals).body)
	}
}

func TestHTTPRelaysOnlyWhatIsPermitted(t *testing.T) {
	t.Parallel()
	w := newWrit(t)
	e, arrivals := w.recorder(replying)
	url := w.listen(e)
	contains(t, post(url, call(1, "no"), nil), "Writ: denied")
	contains(t, post(url, "["+call(1, "ok")+"]", nil), "400 ")
	contains(t, post(url, call(1, "ok")+strings.Repeat(" ", message.MaxBytes+1-len(call(1, "ok"))), nil), "413 ")
	for want, header := range map[string]http.Header{
		"Mcp-Name disagrees": {nameHeader: {"no"}}, "Mcp-Method disagrees": {methodHeader: {"ping"}}, "repeated": {nameHeader: {"ok", "no"}},
		"another origin": {"Origin": {"http://other.example"}}, "as localhost or by its IP address": {"Host": {"other.example"}},
	} {
		contains(t, post(url, call(1, "ok"), header), want)
	}
	contains(t, post(url, call(1, "ok"), http.Header{nameHeader: {wrapHeader("ok")}}), "200 "+reply)
	for _, method := range []string{http.MethodGet, http.MethodDelete, http.MethodPut} {
		_ = open(method, url, call(1, "no"), nil).Body.Close()
	}
	arrived(t, arrivals, call(1, "ok"), "", "")
}

func TestHTTPCancellationStopsAWaitingCallOfItsSession(t *testing.T) {
	w := newWrit(t)
	e, arrivals := w.recorder(replying)
	url, answer := w.listen(e), make(chan string, 1)
	mine, other := http.Header{sessionHeader: {"a"}}, http.Header{sessionHeader: {"b"}}
	go func() { answer <- post(url, call(1, "ask"), mine) }()
	id := w.pending()
	post(url, cancel, other)
	contains(t, post(url, call(1, "ok"), other), reply)
	contains(t, post(url, call(1, "ok"), mine), errInFlight.Error())
	post(url, cancel, mine)
	contains(t, receive(t, answer), `"isError":true`)
	arrived(t, arrivals, cancel, call(1, "ok"), cancel)
	w.reaches(id, writv1.State_STATE_WITHDRAWN)
}

func TestHTTPWithdrawsForAClientThatGoesAway(t *testing.T) {
	w := newWrit(t)
	e, _ := w.recorder(replying)
	conn := must(net.Dial("tcp", must(url.Parse(w.listen(e))).Host))
	body := call(1, "ask")
	must(fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: %s\r\nContent-Type: application/json\r\n"+
		"Content-Length: %d\r\n\r\n%s", Path, conn.RemoteAddr(), len(body), body))
	id := w.pending()
	_ = conn.Close()
	w.reaches(id, writv1.State_STATE_WITHDRAWN)
}

func TestEventsAreRelayedAsTheyCome(t *testing.T) {
	const progress = `{"jsonrpc":"2.0","method":"notifications/progress"}`
	const first = "\uFEFFdata:" + progress + "\r\n\r\n: alive\nid: 7\nretry: 5\ndata:\n\n"
	const rest = "event: other\ndata: x\n\nevent: message\rdata: " + reply + "\r\r"
	w, more := newWrit(t), make(chan bool, 1)
	e := w.endpoint(func(rw http.ResponseWriter, _ *http.Request) {
		rw.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(flusher{rw}, first)
		select {
		case <-more:
		case <-t.Context().Done():
		}
		_, _ = io.WriteString(rw, rest)
	})
	url := w.listen(e)
	for _, tool := range []string{"ok", "ask"} {
		opened := make(chan *http.Response, 1)
		go func() { opened <- open(http.MethodPost, url, call(1, tool), nil) }() //nolint:bodyclose // It is closed below.
		if tool == "ask" {
			id := w.pending()
			w.approve(id)
			defer w.reaches(id, writv1.State_STATE_SUCCEEDED)
		}
		body, start := receive(t, opened).Body, make([]byte, len(first)) //nolint:bodyclose // It is closed below.
		must(io.ReadFull(body, start))
		more <- true
		if got := string(start) + string(must(io.ReadAll(body))); got != first+rest {
			t.Errorf("%s: got %q", tool, got)
		}
		_ = body.Close()
	}
	p := w.stdio(e.Upstream())
	contains(t, p.ask(call(1, "ok")), progress)
	more <- true
	contains(t, p.next(), reply)
	p.end()
}

func TestACallIsNotSentAgain(t *testing.T) {
	w := newWrit(t)
	for _, fail := range []http.HandlerFunc{
		func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		func(rw http.ResponseWriter, r *http.Request) { http.Redirect(rw, r, "/", http.StatusSeeOther) },
	} {
		e, arrivals := w.recorder(func(rw http.ResponseWriter, r *http.Request) {
			if r.ContentLength == int64(len(ping(1))) {
				replying(rw, r)
			} else {
				fail(rw, r)
			}
		})
		// Go retries only on a connection that it has used before, and only with such a header.
		url := w.listen(e)
		for _, name := range []string{"Idempotency-Key", "X-Idempotency-Key"} {
			post(url, ping(1), nil)
			contains(t, post(url, call(1, "ok"), http.Header{name: {"1"}}), "502 ")
			arrived(t, arrivals, ping(1), call(1, "ok"))
		}
		p := w.stdio(e.Upstream())
		contains(t, p.ask(ping(1)), reply)
		contains(t, p.ask(call(2, "ok")), `"id":2,"error"`)
		arrived(t, arrivals, ping(1), call(2, "ok"))
	}
}

func TestAnUpstreamIsNotReachedByHTTP2(t *testing.T) {
	s := httptest.NewUnstartedServer(http.HandlerFunc(replying))
	s.EnableHTTP2, s.TLS = true, &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	s.StartTLS()
	defer s.Close()
	e := must(new(Proxy).NewEndpoint(s.URL, ""))
	transport, _ := e.transport.(*http.Transport)
	transport.CloseIdleConnections() // It settles the protocols, which a TLS configuration would narrow.
	transport.TLSClientConfig = cmp.Or(transport.TLSClientConfig, new(tls.Config))
	transport.TLSClientConfig.RootCAs = x509.NewCertPool()
	transport.TLSClientConfig.RootCAs.AddCert(s.Certificate())
	resp, err := e.do(t.Context(), http.MethodPost, http.Header{}, []byte(ping(1)))
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	contains(t, resp.Proto, "HTTP/1.1")
}

func TestAKeyOfWritsNeverReachesTheUpstream(t *testing.T) {
	w := newWrit(t)
	e, arrivals := w.recorder(replying)
	url := w.listen(e)
	basic := "Basic " + base64.StdEncoding.EncodeToString([]byte("me:"+w.key))
	for sent, want := range map[string]string{"Bearer own": "Bearer own", "Bearer " + w.key: "", "bearer\t" + w.key: "", w.key: "", basic: ""} {
		post(url, call(1, "ok"), http.Header{"Authorization": {sent}, "Cookie": {w.key}})
		if got := receive(t, arrivals).header; got.Get("Authorization") != want || strings.Contains(fmt.Sprint(got), w.key) {
			t.Errorf("for %q, the upstream got %v", sent, got)
		}
	}
	w.stdio(must(w.NewEndpoint(e.url, "token")).Upstream()).ask(call(1, "ok"))
	contains(t, receive(t, arrivals).header.Get("Authorization"), "Bearer token")
	for _, token := range []string{w.key, "Bearer " + w.key, `"` + w.key + `"`} {
		_, err := w.NewEndpoint(e.url, token)
		contains(t, fmt.Sprint(err), "a key of Writ's")
	}
}

func TestCancellingOverTheBridgeClosesTheStream(t *testing.T) {
	w, closed := withoutWrit(t), make(chan bool, 2)
	e, arrivals := w.recorder(func(_ http.ResponseWriter, r *http.Request) {
		<-r.Context().Done()
		closed <- true
	})
	p := w.stdio(e.Upstream())
	p.send(request(1, "prompts/get", `{"name":"é","_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"}}`))
	h := receive(t, arrivals).header
	contains(t, fmt.Sprint(h[versionHeader], h[methodHeader], h[nameHeader]), "[2026-07-28] [prompts/get] [=?base64?w6k=?=]")
	p.send(cancel)
	receive(t, closed)
	p.end()
	arrived(t, arrivals)
}
