package server_test

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/protobuf/types/known/durationpb"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/store"
	"github.com/writ/writ/server"
	"github.com/writ/writ/server/servertest"
)

const permit, deny, broken = "OUTCOME_PERMIT", "OUTCOME_DENY", "OUTCOME_ERROR"

// New listens on nothing, so these addresses are never used.
func TestPlaintextNeedsLoopback(t *testing.T) {
	for addr, local := range map[string]bool{
		"127.0.0.1:1": true, "[::1]:1": true, "LocalHost:1": true,
		":1": false, "0.0.0.0:1": false, "[::]:1": false, "192.0.2.1:1": false, "localhost.example:1": false, "127.0.0.1.example:1": false,
	} {
		if _, err := server.New(server.Config{GRPCAddr: addr}); (err == nil) != local || !local && !strings.Contains(err.Error(), "--insecure") {
			t.Errorf("%s: %v", addr, err)
		}
		if _, err := server.New(server.Config{HTTPAddr: addr}); (err == nil) != local {
			t.Errorf("HTTP on %s: %v", addr, err)
		}
		if _, err := server.New(server.Config{GRPCAddr: addr, Insecure: true}); err != nil {
			t.Errorf("%s with Insecure: %v", addr, err)
		}
	}
}

func TestTLS(t *testing.T) {
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	template := &x509.Certificate{DNSNames: []string{"localhost"}, NotAfter: time.Now().Add(time.Hour)}
	der := must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))
	roots := x509.NewCertPool()
	roots.AddCert(must(x509.ParseCertificate(der)))
	r := newRig(t)
	r.write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})))
	r.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))})))
	r.cfg.TLSCertFile, r.cfg.TLSKeyFile = r.path("cert.pem"), r.path("key.pem")
	r.start(grpc.WithTransportCredentials(credentials.NewClientTLSFromCert(roots, "localhost"))).soon("m", permit)
	r.dial()
	r.soon("m", "Unavailable")
}

func TestOtherKeysOnTheSameStore(t *testing.T) {
	r := newRig(t)
	r.cfg.Store = "sqlite:" + r.path("shared.db")
	r.start()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	other := r.cfg
	other.DataDir, other.OnReady = t.TempDir(), func(server.Addresses) { cancel() }
	if err := must(server.New(other)).Run(ctx); !errors.Is(err, store.ErrOtherKeys) {
		t.Errorf("got %v", err)
	}
}

func TestStopEndsWaiters(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	r := newRig(t).start()
	defer r.conn.Close()
	watch := must(r.WatchRequests(r.approver, &writv1.WatchRequestsRequest{}))
	waited := make(chan error, 1)
	go func() {
		waited <- errOf(r.RequestApproval(r.caller, &writv1.RequestApprovalRequest{Preview: r.preview("Read it."), Wait: durationpb.New(time.Hour)}))
	}()
	must(watch.Recv())
	r.stop()
	wantStatus(t, <-waited, codes.OK, "")
	var err error
	for err == nil {
		_, err = watch.Recv()
	}
	wantStatus(t, err, codes.Unavailable, "the server is stopping")
}

func TestReload(t *testing.T) {
	// swap publishes a version of a mandate as a Kubernetes volume does.
	swap := func(r *rig, version, effect string) {
		r.write(version+"/k.json", mandateText("k", effect))
		check(os.Symlink(version, r.path("..data_tmp")))
		check(os.Rename(r.path("..data_tmp"), r.path("..data")))
	}
	r := newRig(t, "edited", "invalid", "deleted", "twice", "k")
	for _, id := range []string{"edited", "invalid", "deleted", "twice"} {
		r.write("file-"+id+".json", mandateText(id, "permit"))
	}
	swap(r, "..1", "permit")
	check(os.Symlink("..data/k.json", r.path("k.json")))
	r.start()
	after := map[string]string{"edited": deny, "invalid": broken, "deleted": broken, "twice": broken, "k": deny}
	for id := range after {
		r.soon(id, permit)
	}

	r.write("file-edited.json", mandateText("edited", "deny"))
	r.write("file-invalid.json", "{")
	check(os.Remove(r.path("file-deleted.json")))
	r.write("copy.yaml", mandateText("twice", "permit"))
	swap(r, "..2", "deny")
	for id, want := range after {
		r.soon(id, want)
	}
	if log := string(must(os.ReadFile(r.logFile))); !strings.Contains(log, `level=ERROR msg="mandate is invalid, and answers error" mandate=invalid`) {
		t.Errorf("the log does not name the invalid mandate:\n%s", log)
	}

	r.write("file-invalid.json", mandateText("invalid", "permit"))
	check(os.Remove(r.path("copy.yaml")))
	r.soon("invalid", permit)
	r.soon("twice", permit)
	check(identity.Remove(r.cfg.DataDir, "caller"))
	r.soon("m", "Unauthenticated")
}

func TestServertest(t *testing.T) {
	s := servertest.Start(t, mandateText("m", "permit"))
	resp, err := writv1.NewDecisionServiceClient(s.Conn(s.CallerKey)).Check(t.Context(), &writv1.CheckRequest{MandateId: "m", ActionJson: readAction})
	if resp.GetDecision().GetOutcome() != writv1.Outcome_OUTCOME_PERMIT {
		t.Errorf("got %v, %v", resp, err)
	}
}
