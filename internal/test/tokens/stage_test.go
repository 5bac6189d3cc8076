// Package tokens_test follows workloads' and users' tokens from the Go client, the proxy and the hook to a real server.
package tokens_test

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/writ/writ/client"
	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/cli"
	"github.com/writ/writ/internal/identity/issuer/issuertest"
	"github.com/writ/writ/server"
)

const mandate = `{"schema_version":"writ-1","mandate_id":"m","purpose":"A test.","default":"deny","clauses":[
	{"id":"ask","effect":"escalate","match":{"kind":["administrative"],"verb":["delete"]}},
	{"id":"shell","effect":"permit","match":{"kind":["process"]}},
	{"id":"own","effect":"permit","match":{"kind":["administrative"],"when":"action.target == 'tenants/' + user.tenant"}}]}`

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// stage is a server whose caller is a workload, with its token in keyFile.
type stage struct {
	t              *testing.T
	cluster, users *issuertest.Issuer
	addr, keyFile  string
	caller         *client.Client
	inbox          writv1.ApprovalServiceClient
	// expired has a proxy's upstream refuse every credential.
	expired atomic.Bool
}

func newStage(t *testing.T) *stage {
	t.Parallel()
	s := &stage{t: t, cluster: issuertest.New(t), users: issuertest.New(t), keyFile: filepath.Join(t.TempDir(), "token")}
	data, mandates := t.TempDir(), t.TempDir()
	file := filepath.Join(mandates, "m.json")
	must(0, os.WriteFile(file, []byte(mandate), 0o600))
	must(0, os.Chtimes(file, time.Time{}, time.Now().Add(-time.Minute))) // or the server waits for more of it
	add := func(flags ...string) string {
		out, code := s.writ("", append([]string{"principal", "add", "--data", data, "--mandate", "m"}, flags...)...)
		if code != 0 {
			t.Fatal("cannot add", flags)
		}
		return out
	}
	add("pod", "--role", "caller", "--issuer", "cluster", "--subject", "pod")
	approver := add("person", "--role", "approver")

	ready, done := make(chan server.Addresses, 1), make(chan error, 1)
	srv := must(server.New(server.Config{
		DataDir: data, MandatesDir: mandates, GRPCAddr: "127.0.0.1:0", HTTPAddr: "127.0.0.1:0",
		IssuersFile: issuertest.File(t, fmt.Sprintf(`{"issuers": [{"name": "cluster", "url": %q, "audience": "writ"},
			{"name": "users", "url": %q, "audience": "app", "users": {"name_claim": "nickname", "claims": ["tenant"]}}]}`,
			s.cluster.URL, s.users.URL)),
		Logger:  slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn})),
		OnReady: func(a server.Addresses) { ready <- a },
	}))
	go func() { done <- srv.Run(t.Context()) }()
	select {
	case a := <-ready:
		s.addr = a.GRPC
	case err := <-done:
		t.Fatal(err)
	}
	t.Cleanup(func() { <-done })

	s.renew(time.Hour)
	s.caller = s.dial(client.Config{KeyFile: s.keyFile})
	s.inbox = writv1.NewApprovalServiceClient(s.dial(client.Config{Key: approver}).Conn())
	return s
}

func (s *stage) dial(cfg client.Config) *client.Client {
	cfg.Addr = s.addr
	c := must(client.Dial(cfg))
	context.AfterFunc(s.t.Context(), func() { _ = c.Close() })
	return c
}

func (s *stage) writ(stdin string, args ...string) (stdout string, code int) {
	var out bytes.Buffer
	code = cli.Main(s.t.Context(), args, strings.NewReader(stdin), &out, s.t.Output())
	return out.String(), code
}

func lasting(life time.Duration) issuertest.Claims {
	return issuertest.Claims{"iat": time.Now().Add(-2 * time.Hour).Unix(), "exp": time.Now().Add(life).Unix()}
}

func (s *stage) renew(life time.Duration) {
	must(0, os.WriteFile(s.keyFile, []byte(s.cluster.Token("writ", "pod", lasting(life))), 0o600))
}

// token is that of a user whose tenant has their name. With no life, it lasts an hour.
func (s *stage) token(name string, life time.Duration) string {
	return s.users.Token("app", "id-"+name, issuertest.Claims{"nickname": name, "tenant": name}, lasting(cmp.Or(life, time.Hour)))
}

// approve waits for a pending request, and approves it no sooner than at.
func (s *stage) approve(at time.Time) {
	for end := time.Now().Add(30 * time.Second); time.Now().Before(end); time.Sleep(5 * time.Millisecond) {
		list := must(s.inbox.ListRequests(s.t.Context(), &writv1.ListRequestsRequest{State: writv1.State_STATE_PENDING}))
		if pending := list.GetRequests(); len(pending) > 0 {
			time.Sleep(time.Until(at))
			must(s.inbox.Approve(s.t.Context(), &writv1.ApproveRequest{RequestId: pending[0].GetId()}))
			return
		}
	}
	s.t.Fatal("no request came")
}
