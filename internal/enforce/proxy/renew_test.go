package proxy

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestARedirectIsFollowedOnlyWithinTheOrigin(t *testing.T) {
	w := newWrit(t)
	log := w.logs()
	other, elsewhere := w.recorder(replying)
	e, arrivals := w.recorder(func(rw http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/a":
			http.Redirect(rw, r, "/b", http.StatusTemporaryRedirect)
		case "/b":
			http.Redirect(rw, r, "http://"+r.Host+"/mcp", http.StatusPermanentRedirect)
		case "/loop":
			http.Redirect(rw, r, "/loop", http.StatusTemporaryRedirect)
		case "/away":
			http.Redirect(rw, r, other.url+"/?key=s3cret", http.StatusTemporaryRedirect)
		default:
			replying(rw, r)
		}
	})
	for path, want := range map[string]string{"/a": reply, "/loop": "more than 5 times", "/away": "another origin"} {
		e := must(w.NewEndpoint(e.url+path, "", Header{Name: "X-Api-Key", Value: "s3cret"}))
		for _, got := range []string{post(w.listen(e), call(1, "ok"), nil), w.stdio(e.Upstream()).ask(call(1, "ok"))} {
			for len(log) > 0 {
				got += <-log
			}
			if contains(t, got, want); strings.Contains(got, "s3cret") {
				t.Error(got)
			}
		}
	}
	for len(arrivals) > 0 {
		got := <-arrivals
		contains(t, got.header.Get("X-Api-Key")+got.body, "s3cret"+call(1, "ok"))
	}
	arrived(t, elsewhere)
}

func TestTheBridgeOpensAnotherSessionWhenTheServerForgetsIt(t *testing.T) {
	w := newWrit(t)
	ctx, stop := context.WithTimeout(t.Context(), patience)
	defer stop()
	var runs, sessions atomic.Int32
	server := mcp.NewServer(&mcp.Implementation{Name: "s"}, &mcp.ServerOptions{
		InitializedHandler: func(context.Context, *mcp.InitializedRequest) { sessions.Add(1) },
	})
	run := func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
		runs.Add(1)
		return &mcp.CallToolResult{}, nil, nil
	}
	mcp.AddTool(server, &mcp.Tool{Name: "ok"}, run)
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
	p := w.stdio(w.endpoint(handler.ServeHTTP).Upstream())
	session := must(mcp.NewClient(&mcp.Implementation{Name: "c"}, nil).Connect(ctx,
		&mcp.IOTransport{Reader: p.out, Writer: p.in}, &mcp.ClientSessionOptions{ProtocolVersion: "2025-11-25"}))
	defer session.Close()
	must(0, session.Ping(ctx, nil))
	for s := range server.Sessions() {
		must(0, s.Close())
	}
	var calls sync.WaitGroup
	for range 5 {
		calls.Go(func() {
			if result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: "ok"}); err != nil || result.IsError {
				t.Error(result, err)
			}
		})
	}
	calls.Wait()
	contains(t, fmt.Sprintf("%d runs in %d sessions.", runs.Load(), sessions.Load()), "5 runs in 2 sessions.")
	for s := range server.Sessions() {
		eventually(t, "the server's own request", func() bool { return s.Ping(ctx, nil) == nil })
	}
}

func TestA404InALiveSessionIsNotSentAgain(t *testing.T) {
	w := newWrit(t)
	initialize, probe := request(1, "initialize", "{}"), `{"jsonrpc":"2.0","id":"writ","method":"ping"}`
	e, arrivals := w.recorder(func(rw http.ResponseWriter, r *http.Request) {
		if r.ContentLength == int64(len(call(2, "ok"))) {
			http.NotFound(rw, r)
			return
		}
		rw.Header().Set(sessionHeader, "a")
		if r.Header.Get(sessionHeader) == "" {
			respond(rw, http.StatusOK, []byte("{\"id\":1,\r\n\"result\":{}}\n"))
		} else {
			respond(rw, http.StatusOK, []byte(`{"id":null,"error":{}}`))
		}
	})
	p := w.stdio(e.Upstream())
	contains(t, p.ask(initialize), `{"id":1,  "result":{}}`)
	contains(t, p.ask(call(2, "ok")),
		`"id":2,"error":{"code":-32603,"message":"Writ: the MCP server answered with the HTTP status 404`)
	arrived(t, arrivals, initialize, call(2, "ok"), probe)
}
