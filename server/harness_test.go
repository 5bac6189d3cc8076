package server_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/server"
)

const readAction = `{"schema_version":"0.1-draft","requested_by":{"agent":"a"},` +
	`"operation":{"kind":"file","verb":"read","target":"/w/x"},"justification":"Part of the task."}`

// mandateText is a mandate whose one clause gives readAction that effect.
func mandateText(id, effect string) string {
	return fmt.Sprintf(`{"schema_version":"0.2-draft","mandate_id":%q,"purpose":"A test.","default":"deny",`+
		`"clauses":[{"id":"c","effect":%q,"match":{"kind":["file"],"verb":["read"]}}]}`, id, effect)
}

// rig is a server's folders and principals, and once it is started, clients of it.
type rig struct {
	t       *testing.T
	cfg     server.Config
	logFile string
	// Each context carries that principal's key.
	caller, approver, auditor context.Context

	// codec is set where the RPCs go over HTTP. conn is gRPC either way.
	codec *connectCodec

	addr server.Addresses
	conn *grpc.ClientConn
	rpcs grpc.ClientConnInterface
	stop func()
	writv1.DecisionServiceClient
	writv1.ApprovalServiceClient
	writv1.AuditServiceClient
}

// newRig has the mandate "m", which permits readAction. Its caller and approver also hold the given ids.
func newRig(t *testing.T, ids ...string) *rig {
	r := &rig{t: t, logFile: filepath.Join(t.TempDir(), "log")}
	log := must(os.Create(r.logFile))
	t.Cleanup(func() { log.Close() })
	r.cfg = server.Config{
		DataDir: t.TempDir(), MandatesDir: t.TempDir(), GRPCAddr: "127.0.0.1:0", HTTPAddr: "127.0.0.1:0",
		Logger: slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug})),
	}
	r.write("m.json", mandateText("m", "permit"))
	ids = append(ids, "m")
	r.caller, r.approver, r.auditor = r.add(identity.Caller, ids), r.add(identity.Approver, ids), r.add(identity.Auditor, nil)
	return r
}

func (r *rig) add(role identity.Role, ids []string) context.Context {
	return r.header("Bearer " + must(identity.Add(r.cfg.DataDir, identity.Principal{Name: string(role), Role: role, Mandates: ids})))
}

func (r *rig) header(authorization string) context.Context {
	return metadata.AppendToOutgoingContext(r.t.Context(), "authorization", authorization)
}

func (r *rig) path(name string) string { return filepath.Join(r.cfg.MandatesDir, name) }

func (r *rig) write(name, text string) {
	check(os.MkdirAll(filepath.Dir(r.path(name)), 0o700))
	check(os.WriteFile(r.path(name), []byte(text), 0o600))
}

func (r *rig) start(options ...grpc.DialOption) *rig {
	cfg, ready, done := r.cfg, make(chan server.Addresses, 1), make(chan error, 1)
	cfg.OnReady = func(a server.Addresses) { ready <- a }
	srv := must(server.New(cfg))
	ctx, cancel := context.WithCancel(r.t.Context())
	go func() { done <- srv.Run(ctx) }()
	r.stop = sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			r.t.Errorf("Run: %v", err)
		}
	})
	select {
	case r.addr = <-ready:
	case err := <-done:
		r.t.Fatalf("Run: %v", err)
	}
	r.t.Cleanup(r.stop)
	r.dial(options...)
	return r
}

func (r *rig) dial(options ...grpc.DialOption) {
	conn := must(grpc.NewClient(r.addr.GRPC, append([]grpc.DialOption{grpc.WithTransportCredentials(insecure.NewCredentials())}, options...)...))
	r.t.Cleanup(func() { conn.Close() })
	r.conn = conn
	r.useStubs()
}

func (r *rig) useStubs() {
	r.rpcs = r.conn
	if r.codec != nil {
		r.rpcs = connectConn{r.codec, &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}, "http://" + r.addr.HTTP}
	}
	r.DecisionServiceClient = writv1.NewDecisionServiceClient(r.rpcs)
	r.ApprovalServiceClient, r.AuditServiceClient = writv1.NewApprovalServiceClient(r.rpcs), writv1.NewAuditServiceClient(r.rpcs)
}

func (r *rig) preview(summary string) *writv1.Preview {
	return must(r.Preview(r.caller, &writv1.PreviewRequest{MandateId: "m", ActionJson: readAction, Effects: &writv1.Effects{Summary: summary}})).GetPreview()
}

// answer is the outcome of readAction under a mandate, or the call's code if it fails.
func (r *rig) answer(id string) string {
	resp, err := r.Check(r.caller, &writv1.CheckRequest{MandateId: id, ActionJson: readAction})
	if err != nil {
		return status.Code(err).String()
	}
	return resp.GetDecision().GetOutcome().String()
}

// soon waits for an answer for as long as a reload may take.
func (r *rig) soon(id, want string) {
	r.t.Helper()
	for end := time.Now().Add(5 * time.Second); r.answer(id) != want; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(end) {
			r.t.Fatalf("%s answers %s, want %s", id, r.answer(id), want)
		}
	}
}

func wantStatus(t *testing.T, err error, code codes.Code, words string) {
	t.Helper()
	if s := status.Convert(err); s.Code() != code || !strings.Contains(s.Message(), words) {
		t.Errorf("got %v, want %v with %q", err, code, words)
	}
}

// check and must are for steps that set a test up.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func errOf[T any](_ T, err error) error { return err }
