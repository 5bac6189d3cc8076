package tokens_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/writ/writ/internal/enforce"
	"github.com/writ/writ/internal/enforce/proxy"
)

const (
	ran   = `{"jsonrpc":"2.0","id":1,"result":{}}`
	tools = `tools:
  get: [{kind: administrative, verb: get, target: tenant, prefix: tenants/}]
  delete: [{kind: administrative, verb: delete, target: tenant, prefix: tenants/}]
  both:
    - {kind: administrative, verb: get, target: tenant, prefix: tenants/}
    - {kind: administrative, verb: delete, target: tenant, prefix: tenants/}
`
)

// proxy returns a function that calls a tool on Ann's tenant through an HTTP proxy.
func (s *stage) proxy() func(tool string, tokens ...string) string {
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(fmt.Sprint(r.Header), "eyJ") {
			s.t.Error("a token went upstream")
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, ran)
	}))
	s.t.Cleanup(upstream.Close)
	p := &proxy.Proxy{
		Name: "s", Agent: "a", UserClaim: "nickname", Gate: enforce.Remote(s.caller, "m"),
		Map: must(proxy.ParseMap([]byte(tools))), Wait: 30 * time.Second, Logf: s.t.Logf,
	}
	l, done := must(net.Listen("tcp", "127.0.0.1:0")), make(chan error, 1)
	go func() { done <- p.Serve(s.t.Context(), l, must(p.NewEndpoint(upstream.URL, ""))) }()
	s.t.Cleanup(func() { <-done })
	return func(tool string, tokens ...string) string {
		body := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":{"tenant":"ann"}}}`, tool)
		req := must(http.NewRequest(http.MethodPost, "http://"+l.Addr().String()+proxy.Path, strings.NewReader(body)))
		req.Header["Writ-User-Token"] = tokens
		resp, err := http.DefaultClient.Do(req)
		must(0, err)
		defer resp.Body.Close()
		return string(must(io.ReadAll(resp.Body)))
	}
}

func TestTheProxyGivesAUsersTokenToWritAlone(t *testing.T) {
	s := newStage(t)
	call, ann := s.proxy(), s.token("ann", 0)
	for _, c := range []struct {
		want   string
		tokens []string
	}{
		{ran, []string{ann}},
		{`"isError":true`, nil},
		{"denied", []string{s.token("bob", 0)}},
		{"expired", []string{s.token("ann", -time.Hour)}},
		{"one JWT", []string{ann, ann}},
		{"one JWT", []string{"eyJ"}},
		{"--user-claim", []string{s.users.Token("app", "ann")}},
	} {
		if got := call("get", c.tokens...); !strings.Contains(got, c.want) || strings.Contains(got, "eyJ") {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestAUsersTokenExpiresWhileTheProxyWaits(t *testing.T) {
	// A permitted action must be checked again after the wait, which takes a good token.
	for tool, want := range map[string]string{"delete": ran, "both": "sent again"} {
		t.Run(tool, func(t *testing.T) {
			const life = 3 * time.Second
			s, answer := newStage(t), make(chan string, 1)
			call, token := s.proxy(), s.token("ann", life)
			go func() { answer <- call(tool, token) }()
			s.approve(time.Now().Add(life))
			if got := <-answer; !strings.Contains(got, want) {
				t.Fatalf("got %s, want %s", got, want)
			}
			if want != ran && call(tool, s.token("ann", 0)) != ran {
				t.Error("the approval was lost")
			}
		})
	}
}
