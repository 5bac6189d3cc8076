package proxy

import (
	"context"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestListReadsEveryPageInEitherVersion(t *testing.T) {
	server := mcp.NewServer(&mcp.Implementation{Name: "own"}, &mcp.ServerOptions{PageSize: 2})
	for i := range 5 {
		server.AddTool(&mcp.Tool{Name: fmt.Sprint("t", i), InputSchema: map[string]any{"type": "object"}}, nil)
	}
	for want, modern := range map[string]bool{`"own" 5`: false, `"" 5`: true} {
		w := withoutWrit(t)
		handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server },
			&mcp.StreamableHTTPOptions{Stateless: modern})
		name, tools, err := w.List(t.Context(), w.endpoint(func(rw http.ResponseWriter, r *http.Request) {
			if modern && r.Header.Get(versionHeader) != "2026-07-28" {
				rw.WriteHeader(http.StatusBadRequest)
				return
			}
			handler.ServeHTTP(rw, r)
		}).Upstream())
		contains(t, fmt.Sprintf("%q %d %v", name, len(tools), err), want+" <nil>")
	}
}

func TestListGivesUpOnAServerThatWillNotList(t *testing.T) {
	t.Parallel()
	const endless = `n=0; while read -r line; do case $line in *'"id"'*) n=$((n+1))
		echo '{"id":'$n',"result":{"tools":[],"nextCursor":"c"}}';; esac; done`
	for script, want := range map[string]string{
		"exit 3": "exit status 3", "cat >/dev/null": "deadline", endless: "more than 2000",
	} {
		limit := patience
		if want == "deadline" {
			limit = 50 * time.Millisecond
		}
		ctx, stop := context.WithTimeout(t.Context(), limit)
		_, _, err := withoutWrit(t).List(ctx, Command([]string{"sh", "-c", script}, nil))
		stop()
		contains(t, fmt.Sprint(err), want)
	}
}
