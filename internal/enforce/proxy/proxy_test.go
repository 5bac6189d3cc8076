package proxy

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/writ/writ/client"
	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/enforce"
	"github.com/writ/writ/server/servertest"
)

const (
	// patience is spent only by a test that fails.
	patience = 30 * time.Second

	mandate = `{"schema_version":"writ-1","mandate_id":"m","purpose":"A test.","default":"deny","clauses":[
		{"id":"ask","effect":"escalate","match":{"kind":["administrative"],"target":["mcp/s/ask"]}},
		{"id":"write","effect":"escalate","match":{"kind":["file"],"verb":["write"]}},
		{"id":"docs","effect":"permit","match":{"kind":["network"],"target_prefix":["https://docs.example/"]}},
		{"id":"ok","effect":"permit","match":{"kind":["administrative"],"target":["mcp/s/ok","users/a","users/b"]}}]}`

	reply  = `{"id":1, "jsonrpc":"2.0","result":{"n":12345678901234567890123,"new":1.50}}`
	cancel = `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`
)

func request(id int, method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`, id, method, params)
}

func callWith(id int, tool, arguments string) string {
	return request(id, "tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s}`, tool, arguments))
}

func call(id int, tool string) string { return callWith(id, tool, "{}") }
func ping(id int) string              { return request(id, "ping", "{}") }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func contains(t testing.TB, got, part string) {
	t.Helper()
	if !strings.Contains(got, part) {
		t.Fatalf("got %.400q, want %.400q", got, part)
	}
}

func receive[T any](t testing.TB, from <-chan T) (v T) {
	t.Helper()
	select {
	case v = <-from:
	case <-time.After(patience):
		t.Fatal("nothing came")
	}
	return v
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for end := time.Now().Add(patience); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatal("gave up waiting for " + what)
		}
	}
}

// writ is a proxy with a real Writ server, and that server's approver.
type writ struct {
	*Proxy
	t     testing.TB
	key   string
	inbox writv1.ApprovalServiceClient
}

func newWrit(t testing.TB) *writ {
	s := servertest.Start(t, mandate)
	p := proxyTo(t, client.Config{Addr: s.Addr, Key: s.CallerKey})
	return &writ{p, t, s.CallerKey, writv1.NewApprovalServiceClient(s.Conn(s.ApproverKey))}
}

func proxyTo(t testing.TB, cfg client.Config) *Proxy {
	c := must(client.Dial(cfg))
	t.Cleanup(func() { _ = c.Close() })
	return &Proxy{Name: "s", Agent: "test", Gate: enforce.Remote(c, "m"), Wait: time.Minute, Logf: t.Logf}
}

// withoutWrit is for tests in which nothing is judged.
func withoutWrit(t testing.TB) *writ { return &writ{Proxy: &Proxy{Logf: t.Logf}, t: t} }

func (w *writ) pending() (id string) {
	w.t.Helper()
	eventually(w.t, "a pending request", func() bool {
		for _, r := range must(w.inbox.ListRequests(w.t.Context(), &writv1.ListRequestsRequest{State: writv1.State_STATE_PENDING})).GetRequests() {
			id = r.GetId()
		}
		return id != ""
	})
	return id
}

func (w *writ) approve(id string) {
	must(w.inbox.Approve(w.t.Context(), &writv1.ApproveRequest{RequestId: id}))
}

func (w *writ) reaches(id string, state writv1.State) {
	w.t.Helper()
	eventually(w.t, state.String(), func() bool {
		return must(w.inbox.GetRequest(w.t.Context(), &writv1.GetRequestRequest{RequestId: id})).GetRequest().GetState() == state
	})
}

// pipe is a client's end of stdio.
type pipe struct {
	t     testing.TB
	in    io.WriteCloser
	out   io.ReadCloser
	lines func() <-chan string
	done  chan error
	stop  context.CancelFunc
}

func (w *writ) stdio(u Upstream) *pipe {
	inR, inW := io.Pipe()
	outR, outW := io.Pipe()
	ctx, stop := context.WithCancel(w.t.Context())
	p := &pipe{t: w.t, in: inW, out: outR, done: make(chan error, 1), stop: stop}
	p.lines = sync.OnceValue(func() <-chan string {
		lines := make(chan string, 100)
		go func() {
			defer close(lines)
			for s := bufio.NewScanner(outR); s.Scan(); {
				lines <- s.Text()
			}
		}()
		return lines
	})
	go func() {
		defer close(p.done)
		defer outW.Close()
		p.done <- w.ServeStdio(ctx, inR, outW, u)
	}()
	w.t.Cleanup(func() { _, _, _ = inW.Close(), outR.Close(), <-p.done })
	return p
}

// mirror has cat as the server, so the client sees all that reaches it, and can speak for it.
func (w *writ) mirror() *pipe { return w.stdio(Command([]string{"cat"}, nil)) }

func (p *pipe) send(line string) {
	p.lines()
	must(fmt.Fprintln(p.in, line))
}

func (p *pipe) next() string {
	p.t.Helper()
	return receive(p.t, p.lines())
}

func (p *pipe) ask(line string) string {
	p.t.Helper()
	p.send(line)
	return p.next()
}

func (p *pipe) passes(line string) {
	p.t.Helper()
	contains(p.t, p.ask(line), line)
}

// end stops the proxy, and fails if it had more to say.
func (p *pipe) end() {
	p.t.Helper()
	p.stop()
	if more := p.next(); more != "" {
		p.t.Fatalf("then came %s", more)
	}
}

func (w *writ) endpoint(h http.HandlerFunc) *Endpoint {
	s := httptest.NewServer(h)
	w.t.Cleanup(s.Close)
	return must(w.NewEndpoint(s.URL, ""))
}

// listen serves HTTP, and returns the URL.
func (w *writ) listen(e *Endpoint) string {
	l, done := must(net.Listen("tcp", "127.0.0.1:0")), make(chan error)
	go func() { done <- w.Serve(w.t.Context(), l, e) }()
	w.t.Cleanup(func() { <-done })
	return "http://" + l.Addr().String() + Path
}
