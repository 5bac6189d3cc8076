package tokens_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	writv1 "github.com/writ/writ/gen/writ/v1"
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
func (s *stage) proxy(ctx context.Context, wait time.Duration) func(tool string, tokens ...string) string {
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(fmt.Sprint(r.Header), "eyJ") {
			s.t.Error("a token went upstream")
		}
		if s.expired.Load() {
			http.Error(w, "sign in again", http.StatusUnauthorized)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, ran)
	}))
	s.t.Cleanup(upstream.Close)
	p := &proxy.Proxy{
		Name: "s", Agent: "a", UserClaim: "nickname", Gate: enforce.Remote(s.caller, "m"),
		Map: must(proxy.ParseMap([]byte(tools))), Wait: wait, Logf: s.t.Logf,
	}
	l, done := must(net.Listen("tcp", "127.0.0.1:0")), make(chan error, 1)
	go func() { done <- p.Serve(ctx, l, must(p.NewEndpoint(upstream.URL, ""))) }()
	s.t.Cleanup(func() { <-done })
	return func(tool string, tokens ...string) string {
		body := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":{"tenant":"ann"}}}`, tool)
		req := must(http.NewRequest(http.MethodPost, "http://"+l.Addr().String()+proxy.Path, strings.NewReader(body)))
		req.Header["Writ-User-Token"] = tokens
		req.Header.Set("Authorization", "Bearer "+rand.Text()) // A verified user may renew it.
		req.Header["X-Copy"] = tokens[:min(len(tokens), 1)]
		resp, err := http.DefaultClient.Do(req)
		must(0, err)
		defer resp.Body.Close()
		return string(must(io.ReadAll(resp.Body)))
	}
}

func TestTheProxyGivesAUsersTokenToWritAlone(t *testing.T) {
	s := newStage(t)
	call, ann := s.proxy(t.Context(), 0), s.token("ann", 0)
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
			call, token := s.proxy(t.Context(), 30*time.Second), s.token("ann", life)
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

// turnedAway has the upstream refuse an approved call of Ann's twice, and returns that request's id.
func (s *stage) turnedAway(call func(string, ...string) string) string {
	s.expired.Store(true)
	defer s.expired.Store(false)
	call("delete", s.token("ann", 0))
	s.approve(time.Now())
	for range 2 {
		if got := call("delete", s.token("ann", 0)); got != "sign in again\n" {
			s.t.Fatalf("got %s, want the upstream's refusal", got)
		}
	}
	granted := must(s.inbox.ListRequests(s.t.Context(), &writv1.ListRequestsRequest{State: writv1.State_STATE_GRANTED}))
	return granted.GetRequests()[0].GetId()
}

func (s *stage) reaches(id string, want writv1.State) {
	s.t.Helper()
	for end := time.Now().Add(30 * time.Second); must(s.caller.Status(s.t.Context(), id, 0)).GetState() != want; {
		if time.Sleep(5 * time.Millisecond); time.Now().After(end) {
			s.t.Fatal("the request never became", want)
		}
	}
}

func TestOnlyTheSameUserTriesAgainAfterA401(t *testing.T) {
	s := newStage(t)
	call := s.proxy(t.Context(), 0)
	id := s.turnedAway(call)
	namesake := s.users.Token("app", "id-other", map[string]any{"nickname": "ann", "tenant": "ann"})
	for _, tokens := range [][]string{nil, {s.token("bob", 0)}, {namesake}, {s.token("ann", -time.Hour)}} {
		if got := call("delete", tokens...); !strings.Contains(got, `"isError":true`) {
			t.Fatalf("another asker got %s", got)
		}
	}
	if got := call("delete", s.token("ann", 0)); got != ran {
		t.Fatalf("got %s", got)
	}
	s.reaches(id, writv1.State_STATE_SUCCEEDED)
	if got := call("delete", s.token("ann", 0)); !strings.Contains(got, "must approve") {
		t.Fatalf("once it had run, got %s", got)
	}
}

func TestAGrantThatWasTurnedAwayEndsWithTheProxy(t *testing.T) {
	s := newStage(t)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	id := s.turnedAway(s.proxy(ctx, 0))
	stop()
	s.reaches(id, writv1.State_STATE_FAILED)
}

func TestTheServerDecidesWhetherAGrantStillHolds(t *testing.T) {
	s := newStage(t)
	call := s.proxy(t.Context(), 0)
	id := s.turnedAway(call)
	must(s.inbox.Settle(t.Context(), &writv1.SettleRequest{RequestId: id, Note: "It never ran."}))
	if got := call("delete", s.token("ann", 0)); !strings.Contains(got, "must approve") {
		t.Fatalf("got %s", got)
	}
}
