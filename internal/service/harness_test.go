package service_test

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/failure"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/service"
	"github.com/writ/writ/internal/service/catalog"
	"github.com/writ/writ/internal/service/keyring"
	"github.com/writ/writ/internal/store/storetest"
)

const supportMandate = `
schema_version: 0.2-draft
mandate_id: support
purpose: Test.
default: deny
clauses:
  - {id: staff, effect: deny, match: {kind: [administrative], target_prefix: [users/staff/]}}
  - {id: users, effect: %s, match: {kind: [administrative], target_prefix: [users/]}}
`

func TestMain(m *testing.M) { storetest.Main(m) }

// world is a service on a real store, with a clock that moves only when it is read or told to.
type world struct {
	*service.Service
	t                         testing.TB
	cfg                       service.Config
	dir, address              string
	micros                    atomic.Int64
	caller, approver, auditor *identity.Principal
}

func newWorld(t testing.TB) *world {
	w := &world{t: t, dir: t.TempDir(), address: storetest.Address(t)}
	w.micros.Store(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC).UnixMicro())
	log := slog.New(slog.DiscardHandler)
	w.cfg = service.Config{
		Mandates: must(catalog.Open(w.dir, log)), Principals: identity.NewRegistry(w.dir, log), Keys: must(keyring.Open(w.dir)),
		Store: storetest.Open(t, w.address), Log: log,
		Now:    func() time.Time { return time.UnixMicro(w.micros.Add(1)) },
		MaxTTL: 24 * time.Hour, PublicURL: "https://writ.example",
	}
	w.Service = service.New(w.cfg)
	w.setMandate(fmt.Sprintf(supportMandate, "escalate"))
	w.caller, w.approver = w.add("tool", identity.Caller, "support"), w.add("ana", identity.Approver, "support")
	w.auditor = w.add("audit", identity.Auditor)
	return w
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (w *world) pass(d time.Duration) { w.micros.Add(d.Microseconds()) }

func (w *world) setMandate(text string) {
	must(0, os.WriteFile(filepath.Join(w.dir, "support.yaml"), []byte(text), 0o600))
	w.cfg.Mandates.Reload()
}

func (w *world) add(name string, role identity.Role, mandates ...string) *identity.Principal {
	key := must(identity.Add(w.dir, identity.Principal{Name: name, Role: role, Mandates: mandates}))
	w.cfg.Principals.Reload()
	return w.cfg.Principals.ByKey(key)
}

func (w *world) remove(name string) {
	must(0, identity.Remove(w.dir, name))
	w.cfg.Principals.Reload()
}

func deleteUser(user, why string) string {
	return fmt.Sprintf(`{"schema_version":"0.1-draft","requested_by":{"agent":"a"},"justification":%q,
		"operation":{"kind":"administrative","verb":"delete_user","target":"users/%s"}}`, why, user)
}

func previewRequest(user, why string) *writv1.PreviewRequest {
	return &writv1.PreviewRequest{
		MandateId: "support", ActionJson: deleteUser(user, why),
		Effects: &writv1.Effects{Summary: "Delete user " + user, State: "v1"},
	}
}

func (w *world) previewOf(req *writv1.PreviewRequest) *writv1.Preview {
	return must(w.Preview(w.t.Context(), w.caller, req)).GetPreview()
}

func (w *world) preview(user string) *writv1.Preview {
	return w.previewOf(previewRequest(user, "Asked."))
}

func (w *world) request(p *writv1.Preview) (*writv1.Request, error) {
	resp, err := w.RequestApproval(w.t.Context(), w.caller, &writv1.RequestApprovalRequest{Preview: p})
	return resp.GetRequest(), err
}

func (w *world) approve(p *writv1.Preview) (*writv1.Request, error) {
	resp, err := w.Approve(w.t.Context(), w.approver, &writv1.ApproveRequest{Preview: p})
	return resp.GetRequest(), err
}

func (w *world) reject(p *writv1.Preview) (*writv1.Request, error) {
	resp, err := w.Reject(w.t.Context(), w.approver, &writv1.RejectRequest{Preview: p, Comment: "Wrong user."})
	return resp.GetRequest(), err
}

func (w *world) approved(user string) *writv1.Preview {
	p := w.preview(user)
	must(w.approve(p))
	return p
}

func (w *world) confirm(p *writv1.Preview, attempt string) (*writv1.Grant, error) {
	resp, err := w.Confirm(w.t.Context(), w.caller, &writv1.ConfirmRequest{Preview: p, AttemptId: attempt})
	return resp.GetGrant(), err
}

func (w *world) report(g *writv1.Grant, attempt string, succeeded bool) error {
	_, err := w.Report(w.t.Context(), w.caller, &writv1.ReportRequest{RequestId: g.GetRequestId(), AttemptId: attempt, Succeeded: succeeded, Detail: "Done."})
	return err
}

// events lists what the audit log holds, with a refusal's reason.
func (w *world) events() []string {
	var events []string
	must(0, w.Export(w.t.Context(), w.auditor, &writv1.ExportRequest{}, func(page *writv1.ExportResponse) error {
		for _, e := range page.GetEntries() {
			leaf := must(canonjson.Parse([]byte(e.GetLeaf())))
			what, _ := leaf.Get("event")
			if reason, ok := leaf.Get("reason"); ok {
				what = reason
			}
			events = append(events, what.Text)
		}
		return nil
	}))
	return events
}

// outcome is "OK", a refusal's reason, or else the error's code.
func outcome[T any](_ T, err error) string {
	e, ok := errors.AsType[*failure.Error](err)
	switch {
	case err == nil:
		return codes.OK.String()
	case !ok:
		return err.Error()
	case e.Reason != "":
		return e.Reason
	}
	return e.Code.String()
}

func (w *world) want(got, want any) {
	w.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		w.t.Errorf("got %v, want %v", got, want)
	}
}

func edited(p *writv1.Preview, edit func(*writv1.Preview)) *writv1.Preview {
	p = proto.CloneOf(p)
	edit(p)
	return p
}
