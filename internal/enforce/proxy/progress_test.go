package proxy

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	writv1 "github.com/writ/writ/gen/writ/v1"
)

func progressed(n int) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/progress",`+
		`"params":{"progressToken":"t","progress":%d}}`, n)
}

func TestProgressRisesWhileACallWaitsAndThenIsTheServers(t *testing.T) {
	asking := request(1, "tools/call", `{"name":"ask","_meta":{"progressToken":"t"}}`)
	streaming := func(rw http.ResponseWriter, _ *http.Request) {
		rw.Header().Set("Content-Type", eventStream)
		_, _ = io.WriteString(rw, "data: "+progressed(0)+"\n\ndata: "+progressed(1)+"\n\nid: 7\ndata: "+reply+"\n\n")
	}
	refusing := func(rw http.ResponseWriter, _ *http.Request) { rw.WriteHeader(http.StatusUnauthorized) }
	for _, c := range []struct {
		upstream http.HandlerFunc
		want     string
		state    writv1.State
	}{
		{streaming, reply, writv1.State_STATE_SUCCEEDED},
		{replying, reply, writv1.State_STATE_SUCCEEDED},
		{refusing, `"id":1,"error":{"code":-32603,"message":"Writ: not run`, writv1.State_STATE_FAILED},
	} {
		for _, overHTTP := range []bool{false, true} {
			w := newWrit(t)
			w.pulse = time.Millisecond
			var next func() string
			if e := w.endpoint(c.upstream); overHTTP {
				resp := open(http.MethodPost, w.listen(e), asking, http.Header{"Accept": {eventStream}})
				t.Cleanup(func() { _ = resp.Body.Close() })
				contains(t, resp.Header.Get("Content-Type"), eventStream)
				lines := bufio.NewScanner(resp.Body)
				next = func() string {
					for lines.Scan() && !strings.HasPrefix(lines.Text(), "data: ") {
					}
					return strings.TrimPrefix(lines.Text(), "data: ")
				}
			} else {
				p := w.stdio(e.Upstream())
				p.send(asking)
				next = p.next
			}
			id, last := w.pending(), -1.0
			for n := 0; ; n++ {
				var note struct{ Params map[string]any }
				line := next()
				if must(0, json.Unmarshal([]byte(line), &note)); note.Params == nil && n > 2 {
					contains(t, line, c.want)
					break
				}
				done, _ := note.Params["progress"].(float64)
				if done <= last || note.Params["progressToken"] != "t" {
					t.Fatalf("after %v came %s", last, line)
				}
				if last = done; n == 2 {
					contains(t, line, id)
					w.approve(id)
				}
			}
			w.reaches(id, c.state)
		}
	}
}
