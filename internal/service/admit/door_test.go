package admit

import (
	"bytes"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/service/telemetry"
)

// newDoor returns a door, its log, and the credentials of a principal of each role.
func newDoor(t testing.TB) (*Door, *bytes.Buffer, map[identity.Role]identity.Credentials) {
	dir, log, keys := t.TempDir(), new(bytes.Buffer), map[identity.Role]identity.Credentials{}
	for _, role := range []identity.Role{caller, approver, auditor} {
		key, err := identity.Add(dir, identity.Principal{Name: string(role), Role: role})
		if err != nil {
			t.Fatal(err)
		}
		keys[role] = identity.Credentials{Authorization: []string{"Bearer " + key}}
	}
	return New(Config{
		Principals: identity.NewRegistry(dir, slog.New(slog.DiscardHandler)), Log: slog.New(slog.NewTextHandler(log, nil)),
		Now: time.Now, Metrics: telemetry.NewMetrics(), RateLimit: 1 << 30,
	}), log, keys
}

func TestMethodOutsideTheTableIsRefused(t *testing.T) {
	d, _, keys := newDoor(t)
	for _, name := range []string{"", "writ.v1.DecisionService/Grant", "other.v1.Service/GetKeys", "/writ.v1.DecisionService/Check"} {
		err := d.Admit(t.Context(), Knock{Method: name, Credentials: keys[caller], AllowAnonymous: true}, func(*Call) error { return nil })
		if status.Code(err) != codes.Unimplemented {
			t.Errorf("%q: got %v", name, err)
		}
	}
}

func TestDoorAloneKeepsEachRoleToItsRPCs(t *testing.T) {
	d, _, keys := newDoor(t)
	keys[""] = identity.Credentials{}
	owners := map[string]identity.Role{"writ.v1.DecisionService": caller, "writ.v1.ApprovalService": approver, "writ.v1.AuditService": auditor}
	for name := range methods {
		service, method, _ := strings.Cut(name, "/")
		if owners[service] == "" {
			continue
		}
		for role, credentials := range keys {
			for _, anonymous := range []bool{false, true} {
				decides := method == "Validate" || strings.HasPrefix(method, "Check")
				shared := method == "ListTotals" || method == "GetActivity" || method == "ListRefusals"
				want, ran := role == owners[service] || shared && role == approver ||
					method == "GetKeys" || role == "" && anonymous && decides, false
				knock := Knock{Method: name, Credentials: credentials, AllowAnonymous: anonymous}
				if err := d.Admit(t.Context(), knock, func(*Call) error { ran = true; return nil }); ran != want || (err == nil) != want {
					t.Errorf("%s by %q, anonymous %v: ran %v, with %v", name, role, anonymous, ran, err)
				}
			}
		}
	}
}

func TestFaultsStayInTheLogAndHoldNothing(t *testing.T) {
	d, log, keys := newDoor(t)
	for _, fail := range []func() error{func() error { return errors.New("a cause") }, func() error { panic("content") }} {
		err := d.Admit(t.Context(), Knock{Method: "writ.v1.DecisionService/Confirm", Credentials: keys[caller]}, func(c *Call) error {
			if err := c.MakeRoom(1 << 20); err != nil || d.held[Writes].Load() != 1 || d.held[Bytes].Load() != 1<<20 {
				t.Errorf("the call does not hold its limits: %v", err)
			}
			return fail()
		})
		if !errors.Is(err, errInternal) {
			t.Errorf("got %v", err)
		}
	}
	for limit := range limitCount {
		if n := d.held[limit].Load(); n != 0 {
			t.Errorf("%d %s are still held", n, bounds[limit].what)
		}
	}
	if text := log.String(); !strings.Contains(text, "a cause") || strings.Contains(text, "content") ||
		strings.Count(text, "method=Confirm code=Internal") != 2 {
		t.Errorf("the log has:\n%s", text)
	}
}

func TestAdmittingAllocatesOnlyTheCall(t *testing.T) {
	d, _, keys := newDoor(t)
	knock := Knock{Method: "writ.v1.DecisionService/Check", Credentials: keys[caller]}
	identifying := testing.AllocsPerRun(100, func() { _, _ = d.cfg.Principals.Identify(knock.Credentials, time.Now) })
	admitting := testing.AllocsPerRun(100, func() {
		if err := d.Admit(t.Context(), knock, func(*Call) error { return nil }); err != nil {
			t.Fatal(err)
		}
	})
	if admitting > identifying+1 {
		t.Errorf("%v allocations, of which %v find the caller", admitting, identifying)
	}
}
