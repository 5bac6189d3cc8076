package client_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/writ/writ/client"
	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/server"
	"github.com/writ/writ/server/servertest"
)

var refund = client.Action{
	Agent: "tester", Kind: "transaction", Verb: "refund", Target: "orders/1", Justification: "A test.",
	Amount: &client.Amount{Value: "50", Currency: "USD"},
}

func startRefunds(t *testing.T) *servertest.Server {
	t.Helper()
	mandate, err := os.ReadFile("testdata/refunds.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return servertest.Start(t, string(mandate))
}

// replica starts a second server on the store of the first.
func replica(t *testing.T, s *servertest.Server) (addr string) {
	t.Helper()
	ready, done := make(chan server.Addresses, 1), make(chan error, 1)
	srv, err := server.New(server.Config{
		DataDir: s.DataDir, MandatesDir: s.MandatesDir, GRPCAddr: "127.0.0.1:0", HTTPAddr: "127.0.0.1:0",
		Logger: slog.New(slog.DiscardHandler), OnReady: func(a server.Addresses) { ready <- a },
	})
	if err != nil {
		t.Fatal(err)
	}
	go func() { done <- srv.Run(t.Context()) }()
	select {
	case a := <-ready:
		t.Cleanup(func() { <-done })
		return a.GRPC
	case err := <-done:
		t.Fatal(err)
		return ""
	}
}

func wantTotal(t *testing.T, d client.Decision, after string) {
	t.Helper()
	if !d.Permitted() || d.ChargeID() == "" || len(d.Budgets()) != 1 || d.Budgets()[0].GetAfter() != after {
		t.Fatalf("got %+v with %v, want a permit that makes %s", d, d.Budgets(), after)
	}
}

func TestTwentyRefundsOverTwoReplicasPermitFour(t *testing.T) {
	s := startRefunds(t)
	clients := []*client.Client{
		dial(t, client.Config{Addr: s.Addr, Key: s.CallerKey}), dial(t, client.Config{Addr: replica(t, s), Key: s.CallerKey}),
	}
	var (
		calls         sync.WaitGroup
		permits, over atomic.Int32
	)
	for i := range 20 {
		calls.Go(func() {
			if d := clients[i%2].Check(t.Context(), "refunds", refund); d.Permitted() {
				permits.Add(1)
			} else if d.Code == "over_budget" {
				over.Add(1)
			}
		})
	}
	if calls.Wait(); permits.Load() != 4 || over.Load() != 16 {
		t.Errorf("%d were permitted and %d over budget", permits.Load(), over.Load())
	}
}

func TestAnAttemptIsChargedOnceUntilItIsReleased(t *testing.T) {
	s := startRefunds(t)
	var checks atomic.Int32
	lossy := &relay{reply: func(_ context.Context, m proto.Message) error {
		if _, ok := m.(*writv1.CheckResponse); ok && checks.Add(1) <= 2 {
			return status.Error(codes.Unavailable, "lost")
		}
		return nil
	}}
	wantTotal(t, dial(t, client.Config{Addr: lossy.listen(t, s)}).Check(t.Context(), "refunds", refund), "50")

	c := dial(t, client.Config{Addr: s.Addr, Key: s.CallerKey})
	c.CheckAttempt(t.Context(), "refunds", "mine", refund)
	d := c.CheckAttempt(t.Context(), "refunds", "mine", refund)
	wantTotal(t, d, "100")
	if text, err := json.Marshal(d); err != nil || strings.Contains(fmt.Sprintf("%s %+v", text, d), d.ChargeID()) {
		t.Errorf("a printed decision shows its charge, or %v", err)
	}
	for range 2 {
		if err := c.Release(t.Context(), d.ChargeID()); err != nil {
			t.Fatal(err)
		}
	}
	batch := c.CheckBatch(t.Context(), "refunds", []client.BatchItem{{Action: refund}, {Action: refund}}, client.BatchOptions{})
	wantTotal(t, batch[0], "100")
	wantTotal(t, batch[1], "150")
}

func TestAModelGetsNeitherIDThatHTTPHas(t *testing.T) {
	s := startRefunds(t)
	const check = `"mandate_id":"refunds","action":{"schema_version":"0.1-draft","requested_by":{"agent":"a"},"justification":"A test.",
		"operation":{"kind":"transaction","verb":"refund","target":"orders/1","amount":{"value":"50","currency":"USD"}}}`
	const tool = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"check_action","arguments":{%s}}}`
	for _, c := range []struct{ path, body, want string }{
		{"/v1/check", `{"attempt_id":"a",` + check + `}`, `"after":"50"`},
		{"/v1/check", `{"attempt_id":"a",` + check + `}`, `"after":"50"`},
		{"/mcp", fmt.Sprintf(tool, check), `"after":"100"`},
		{"/mcp", fmt.Sprintf(tool, `"attempt_id":"a",`+check), `"isError":true`},
	} {
		req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, s.URL+c.path, strings.NewReader(c.body))
		req.Header = http.Header{"Authorization": {"Bearer " + s.CallerKey}, "Content-Type": {"application/json"}}
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(resp.Body)
		resp.Body.Close()
		if !strings.Contains(string(body), c.want) || strings.Contains(string(body), "chg_") == (c.path == "/mcp") {
			t.Errorf("%s: got %s, want %s", c.path, body, c.want)
		}
		if _, _, err := client.ParseSigned(body); c.path != "/mcp" && err != nil {
			t.Error(err)
		}
	}
}

func TestReleasedStructsStayComparable(t *testing.T) {
	for _, v := range []any{client.Decision{}, client.Amount{}, client.Refusal{}} {
		if !reflect.TypeOf(v).Comparable() {
			t.Errorf("a program that compares a %T would not compile", v)
		}
	}
}
