package proxy

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	writv1 "github.com/writ/writ/gen/writ/v1"
)

// The SDK's server refuses a request whose session or headers are wrong for its version.
func TestBetweenTheOfficialClientAndServer(t *testing.T) {
	t.Parallel()
	for _, version := range []string{"2025-11-25", "2026-07-28"} {
		t.Run("stdio/"+version, func(t *testing.T) {
			converse(t, version, func(w *writ, e *Endpoint) mcp.Transport {
				p := w.stdio(e.Upstream())
				return &mcp.IOTransport{Reader: p.out, Writer: p.in}
			})
		})
		t.Run("HTTP/"+version, func(t *testing.T) {
			converse(t, version, func(w *writ, e *Endpoint) mcp.Transport {
				return &mcp.StreamableClientTransport{Endpoint: w.listen(e)}
			})
		})
	}
}

func converse(t *testing.T, version string, connect func(*writ, *Endpoint) mcp.Transport) {
	w, sessions := newWrit(t), version == "2025-11-25"
	ctx, stop := context.WithTimeout(t.Context(), patience)
	defer stop()
	var runs, deletions atomic.Int32
	server := mcp.NewServer(&mcp.Implementation{Name: "s"}, nil)
	for _, name := range []string{"ok", "no", "ask"} {
		mcp.AddTool(server, &mcp.Tool{Name: name}, func(ctx context.Context, r *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
			runs.Add(1)
			err := r.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: name, Message: name})
			if sessions && err == nil {
				err = r.Session.Ping(ctx, nil)
			}
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "ran " + name}}}, nil, err
		})
	}
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: !sessions})
	transport := connect(w, w.endpoint(func(rw http.ResponseWriter, r *http.Request) {
		if r.Header.Get(sessionHeader) != "" && r.Header.Get(versionHeader) != version {
			t.Errorf("a %s has the version %q", r.Method, r.Header.Get(versionHeader))
		}
		if r.Method == http.MethodDelete {
			deletions.Add(1)
		}
		handler.ServeHTTP(rw, r)
	}))
	progress := make(chan string, 10)
	session := must(mcp.NewClient(&mcp.Implementation{Name: "c"}, &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) { progress <- r.Params.Message },
	}).Connect(ctx, transport, &mcp.ClientSessionOptions{ProtocolVersion: version}))
	defer session.Close()
	contains(t, session.InitializeResult().ProtocolVersion, version)
	use := func(ctx context.Context, name string) string {
		result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: name})
		if err != nil {
			return err.Error()
		}
		return fmt.Sprint(result.Content[0])
	}

	answer := make(chan string, 1)
	go func() { answer <- use(ctx, "ask") }()
	id := w.pending()
	contains(t, use(ctx, "no"), "Writ: denied")
	contains(t, use(ctx, "ok"), "ran ok")
	contains(t, receive(t, progress), "ok")
	for s := range server.Sessions() {
		// Outside any call, a request needs the stream that the client's side opens in its own time.
		eventually(t, "the server's own request", func() bool { return !sessions || s.Ping(ctx, nil) == nil })
	}
	w.approve(id)
	contains(t, receive(t, answer), "ran ask")
	w.reaches(id, writv1.State_STATE_SUCCEEDED)
	if runs.Load() != 2 {
		t.Errorf("%d tools ran, want 2", runs.Load())
	}
	_ = session.Close()
	eventually(t, "the session's end", func() bool { return !sessions || deletions.Load() == 1 })
}
