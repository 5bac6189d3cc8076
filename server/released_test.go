package server_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/writ/writ/client"
	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/audit"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/service/keyring"
	"github.com/writ/writ/internal/store"
	"github.com/writ/writ/internal/store/locate"
	"github.com/writ/writ/internal/store/storetest"
)

var release = flag.String("release", "", "write testdata/released/`VERSION`, which must be new")

// forever keeps the test data's tokens live and its content unerased.
const forever = 50 * 365 * 24 * time.Hour

// releasedStore is how one kind of store gets into test data and out again.
type releasedStore struct {
	kind  string
	empty func(t *testing.T) (address string)
	save  func(t *testing.T, address, dir string)
	load  func(t *testing.T, dir string) (address string)
}

// releasedFacts is what a test must know beside the files. Its secrets open nothing but this test data.
type releasedFacts struct {
	Caller, Approver, Auditor string
	Passkey                   store.Passkey
}

func TestReleasedSQLiteStoresOpenWhole(t *testing.T) {
	testReleased(t, releasedStore{
		kind:  "sqlite",
		empty: func(t *testing.T) string { return locate.Default(t.TempDir()) },
		save: func(t *testing.T, address, dir string) {
			check(locate.Backup(t.Context(), address, filepath.Join(dir, "writ.db")))
		},
		load: func(_ *testing.T, dir string) string { return locate.Default(dir) },
	})
}

func testReleased(t *testing.T, s releasedStore) {
	if *release != "" {
		writeReleased(t, s, filepath.Join("testdata", "released", *release, s.kind))
	}
	dirs := must(filepath.Glob(filepath.Join("testdata", "released", "*", s.kind)))
	if len(dirs) == 0 {
		t.Fatal("there is no test data")
	}
	for _, dir := range dirs {
		t.Run(filepath.Base(filepath.Dir(dir)), func(t *testing.T) { openReleased(t, s, privateCopy(t, dir)) })
	}
}

func openReleased(t *testing.T, s releasedStore, dir string) {
	read := func(name string) []byte { return must(os.ReadFile(filepath.Join(dir, name))) }
	r, facts := newRig(t), decode[releasedFacts](read("facts.json"))
	r.cfg.DataDir, r.cfg.MandatesDir, r.cfg.Store = filepath.Join(dir, "data"), filepath.Join(dir, "mandates"), s.load(t, dir)
	r.cfg.MaxTTL, r.cfg.Retention = forever, forever
	r.caller, r.approver, r.auditor = r.header(facts.Caller), r.header(facts.Approver), r.header(facts.Auditor)
	r.start()

	then := new(writv1.ListRequestsResponse)
	check(protojson.Unmarshal(read("requests.json"), then))
	byState := map[writv1.State]*writv1.Preview{}
	for _, want := range then.GetRequests() {
		byState[want.GetState()] = want.GetPreview()
		got := must(r.GetRequest(r.approver, &writv1.GetRequestRequest{RequestId: want.GetId()})).GetRequest()
		if want.GetNeeds() == nil { // they are worked out, not stored, and v0.1 sent none
			got.Needs = nil
		}
		if got.Url = want.GetUrl(); !proto.Equal(got, want) { // the port is new
			t.Errorf("got %v, want %v", got, want)
		}
	}
	found := must(r.Search(r.auditor, &writv1.SearchRequest{Agent: "a", Verb: "read"})).GetRows()
	if len(found) != len(then.GetRequests()) {
		t.Fatalf("a search found %d of %d requests", len(found), len(then.GetRequests()))
	}
	for i, want := range then.GetRequests() {
		if got := found[i]; got.GetRequestId() != want.GetId() || "STATE_"+strings.ToUpper(got.GetOutcome()) != want.GetState().String() {
			t.Errorf("a search found %v for %v", got, want)
		}
	}
	if len(byState) < 7 {
		t.Errorf("the requests are in only %d states", len(byState))
	}
	figures := must(r.GetActivity(r.approver, &writv1.GetActivityRequest{})).GetRequests()
	if figures.GetOpened() != int64(len(then.GetRequests())) || figures.GetWaiting() != 1 || figures.GetExpired() != 1 {
		t.Errorf("%d requests are counted as %v", len(then.GetRequests()), figures)
	}
	if got := must(storetest.Open(t, r.cfg.Store).View(t.Context()).Passkey(facts.Passkey.ID)); !reflect.DeepEqual(got, &facts.Passkey) {
		t.Errorf("the passkey is now %+v", got)
	}

	receipt, _, err := client.ParseSigned(read("receipt.json"))
	check(err)
	verifier := client.Verifier{Keys: must(client.ParseKeys(r.publishedKeys())), MandateID: "m", Now: func() time.Time { return must(time.Parse(time.RFC3339, receipt.GetIssuedAt())) }}
	if err := verifier.Receipt(receipt, client.RawAction(readAction)); err != nil {
		t.Errorf("the receipt: %v", err)
	}

	for state, reason := range map[writv1.State]string{
		writv1.State_STATE_PENDING: "APPROVAL_PENDING", writv1.State_STATE_REJECTED: "REJECTED", writv1.State_STATE_EXPIRED: "TOKEN_EXPIRED",
		writv1.State_STATE_GRANTED: "ALREADY_USED", writv1.State_STATE_SUCCEEDED: "ALREADY_USED", writv1.State_STATE_FAILED: "ALREADY_USED",
	} {
		wantStatus(t, errOf(r.Confirm(r.caller, &writv1.ConfirmRequest{Preview: byState[state], AttemptId: "later"})), codes.FailedPrecondition, reason)
	}
	wantStatus(t, errOf(r.Confirm(r.caller, &writv1.ConfirmRequest{Preview: byState[writv1.State_STATE_APPROVED], AttemptId: "later"})), codes.OK, "")

	opts := audit.Options{Checkpoint: read("checkpoint.txt")}
	for _, key := range verifier.Keys {
		opts.Keys = append(opts.Keys, key.Public)
	}
	for name, export := range map[string][]byte{"the old export": read("audit.jsonl"), "a new export": r.wholeLog()} {
		if got, err := audit.Verify(bytes.NewReader(export), opts); err != nil || !got.Signed || got.Anchored < 1 || got.ByPasskey != 1 {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}

	// These tokens and requests may bear the caller's name alone, and still a namesake inherits none.
	waiting := byState[writv1.State_STATE_PENDING]
	must(r.Approve(r.approver, &writv1.ApproveRequest{Preview: waiting}))
	r.stop()
	check(identity.Remove(r.cfg.DataDir, waiting.GetCaller()))
	r.caller = r.add(identity.Caller, []string{"m"})
	r.start()
	wantStatus(t, errOf(r.Confirm(r.caller, &writv1.ConfirmRequest{Preview: waiting, AttemptId: "a"})), codes.PermissionDenied, "TOKEN_INVALID")
	again := r.preview(waiting.GetEffects().GetSummary())
	wantStatus(t, errOf(r.Confirm(r.caller, &writv1.ConfirmRequest{Preview: again, AttemptId: "a"})), codes.FailedPrecondition, "APPROVAL_PENDING")
}

// writeReleased records a server with a request in every state, a passkey, a freeze, and keys that
// were rotated and revoked.
func writeReleased(t *testing.T, s releasedStore, dir string) {
	check(os.MkdirAll(filepath.Dir(dir), 0o755))
	check(os.Mkdir(dir, 0o755))
	write := func(name string, content []byte) { check(os.WriteFile(filepath.Join(dir, name), content, 0o644)) }
	r := newRig(t)
	r.cfg.Store, r.cfg.MaxTTL = s.empty(t), forever
	must(keyring.Open(r.cfg.DataDir))
	must(keyring.Rotate(r.cfg.DataDir, time.Now().Add(-time.Second)))
	_, _, err := keyring.Revoke(r.cfg.DataDir, "1", time.Now())
	check(err)
	b := newTab(r)

	ask := func(summary string, ttl time.Duration) *writv1.Request {
		effects := &writv1.Effects{Summary: summary, Items: []string{"Zoë's 日本語"}, State: "v1"}
		action := strings.Replace(readAction, "/w/x", "/w/"+summary, 1)
		p := must(r.Preview(r.caller, &writv1.PreviewRequest{MandateId: "m", ActionJson: action, Effects: effects, Ttl: durationpb.New(ttl)})).GetPreview()
		return must(r.RequestApproval(r.caller, &writv1.RequestApprovalRequest{Preview: p})).GetRequest()
	}
	ask("pending", forever)
	expiring := ask("expired", 2*time.Second)
	b.want(200, "POST approve/finish", b.signed("approve", post{"request_id": ask("approved", forever).GetId()}, b.device.Get))
	must(r.Reject(r.approver, &writv1.RejectRequest{RequestId: ask("rejected", forever).GetId(), Comment: "No."}))
	for _, end := range []string{"granted", "succeeded", "failed"} {
		request := ask(end, forever)
		must(r.Approve(r.approver, &writv1.ApproveRequest{RequestId: request.GetId(), Comment: "Yes."}))
		must(r.Confirm(r.caller, &writv1.ConfirmRequest{Preview: request.GetPreview(), AttemptId: "first"}))
		if end != "granted" {
			must(r.Report(r.caller, &writv1.ReportRequest{RequestId: request.GetId(), AttemptId: "first", Succeeded: end == "succeeded", Detail: "Done."}))
		}
	}
	db := storetest.Open(t, r.cfg.Store)
	must(db.SetFrozen(t.Context(), store.Target{Scope: store.ScopeCaller, Name: "another"}, true, store.Operator{Name: "operator", At: time.Now()}))
	time.Sleep(time.Until(expiring.GetPreview().GetExpiresAt().AsTime()))

	indented := func(v any) []byte { return append(must(json.MarshalIndent(v, "", "  ")), '\n') }
	message := func(m proto.Message) []byte { return indented(json.RawMessage(must(protojson.Marshal(m)))) }
	write("requests.json", message(must(r.ListRequests(r.approver, &writv1.ListRequestsRequest{}))))
	write("receipt.json", message(must(r.Check(r.caller, &writv1.CheckRequest{MandateId: "m", ActionJson: readAction})).GetDecision().GetReceipt()))
	write("checkpoint.txt", []byte(must(r.GetCheckpoint(r.auditor, &writv1.GetCheckpointRequest{})).GetCheckpoint()))
	write("audit.jsonl", r.wholeLog())
	header := func(md metadata.MD, _ bool) string { return md.Get("authorization")[0] }
	write("facts.json", indented(releasedFacts{
		Caller: header(metadata.FromOutgoingContext(r.caller)), Approver: header(metadata.FromOutgoingContext(r.approver)),
		Auditor: header(metadata.FromOutgoingContext(r.auditor)), Passkey: *must(db.View(t.Context()).Passkey(b.device.CredentialID)),
	}))
	r.stop()
	s.save(t, r.cfg.Store, dir)
	check(os.CopyFS(filepath.Join(dir, "data"), os.DirFS(r.cfg.DataDir)))
	check(os.CopyFS(filepath.Join(dir, "mandates"), os.DirFS(r.cfg.MandatesDir)))
}

func (r *rig) publishedKeys() []byte {
	_, keys := r.send(r.t.Context(), "GET", "/.well-known/jwks.json", "")
	return keys
}

func (r *rig) wholeLog() []byte {
	var export bytes.Buffer
	w, stream := audit.NewWriter(&export), must(r.Export(r.auditor, &writv1.ExportRequest{}))
	page := must(stream.Recv())
	for ; page.GetCheckpoint() == ""; page = must(stream.Recv()) {
		for _, e := range page.GetEntries() {
			check(w.Entry(e.GetLeaf(), e.GetContent()))
		}
	}
	check(w.Finish(page.GetCheckpoint()))
	return export.Bytes()
}

// privateCopy gives a folder the modes that git does not keep.
func privateCopy(t *testing.T, from string) string {
	to := t.TempDir()
	check(os.CopyFS(to, os.DirFS(from)))
	check(filepath.WalkDir(to, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return os.Chmod(path, must(os.Stat(path)).Mode()&0o700)
	}))
	return to
}
