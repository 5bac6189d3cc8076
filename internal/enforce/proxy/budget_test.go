package proxy

import (
	"errors"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/writ/writ/client"
	"github.com/writ/writ/internal/enforce/proxy/message"
	"github.com/writ/writ/server/servertest"
)

const once = `{"schema_version":"writ-1","mandate_id":"m","purpose":"A test.","default":"deny",
	"budgets":[{"id":"b","max_count":1,"window":"1h"}],
	"clauses":[{"id":"ok","effect":"permit","budgets":["b"],"match":{"kind":["administrative","file"]}}]}`

func TestOnlyACallThatReachesTheServerStaysCharged(t *testing.T) {
	s := servertest.Start(t, once)
	w := &writ{Proxy: proxyTo(t, client.Config{Addr: s.Addr, Key: s.CallerKey}), t: t}
	dir := must(filepath.EvalSymlinks(t.TempDir()))
	must(0, os.Symlink("file", dir+"/link"))
	w.Map = Map{tools: map[string][]rule{"save": {{kind: "file", verb: "write", path: "path"}}}}
	text := callWith(1, "save", `{"path":"`+dir+`/link"}`)

	l := must(net.Listen("tcp", "127.0.0.1:0"))
	must(0, l.Close())
	_, refused := (&Endpoint{url: "http://" + l.Addr().String(), transport: new(http.Transport)}).do(t.Context(), "POST", http.Header{}, nil) //nolint:bodyclose // nothing listens there
	for _, forward := range []forwarder{
		func(*message.Message, bool) (message.Outcome, error) { return message.Unknown, errCancelled },
		func(*message.Message, bool) (message.Outcome, error) { return outcomeOf(refused), nil },
		func(*message.Message, bool) (message.Outcome, error) { return message.TurnedAway, nil },
	} {
		err := w.judge(t.Context(), must(message.Read([]byte(text))), sender{forward: forward})
		if err != nil && !errors.Is(err, errCancelled) {
			t.Fatal(err)
		}
	}
	endpoint, arrivals := w.recorder(replying)
	url := w.listen(endpoint)
	if got := post(url, text, nil); got != "200 "+reply {
		t.Fatal(got)
	}
	if got := post(url, text, nil); !strings.Contains(got, "denied") || strings.Contains(got, "chg_") {
		t.Fatal(got)
	}
	arrived(t, arrivals, text)
}
