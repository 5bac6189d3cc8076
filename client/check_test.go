package client_test

import (
	"context"
	"encoding/json"
	"errors"
	"math/big"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/writ/writ/client"
	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/policy/starter"
	"github.com/writ/writ/internal/test/conformance"
)

const anyFile = `{"schema_version": "0.2-draft", "mandate_id": "sandbox", "purpose": "Anything.", "default": "deny",
	"clauses": [{"id": "all", "effect": "permit", "match": {"kind": ["file"]}}]}`

func write(target string) client.Action {
	return client.Action{Agent: "tester", Kind: "file", Verb: "write", Target: target, Justification: "A test."}
}

func wantError(t *testing.T, d client.Decision, code, reason string) {
	t.Helper()
	if d.Permitted() || d.Err() == nil || d.Outcome != client.Error || d.Code != code || !strings.Contains(d.Reason, reason) {
		t.Errorf("got %+v, want the error %s about %q", d, code, reason)
	}
}

func TestCheck(t *testing.T) {
	s := start(t)
	t.Setenv("WRIT_ADDR", s.Addr)
	t.Setenv("WRIT_KEY", s.CallerKey+"\r\n")
	c := dial(t, client.Config{})

	if d := c.Check(t.Context(), "sandbox", write("/workspace/project/a")); !d.Permitted() || d.Err() != nil || d.Clause != "permit-workspace" {
		t.Errorf("got %+v, want a permit", d)
	}
	for reason, d := range map[client.Reason]client.Decision{
		client.Denied:        c.Check(t.Context(), "sandbox", write("/etc/passwd")),
		client.NeedsApproval: c.Check(t.Context(), "support", client.RawAction(starter.Action(starter.Support))),
	} {
		wantRefusal(t, d.Err(), reason)
		if d.Permitted() || d.Receipt == nil {
			t.Errorf("got %+v, want a signed refusal", d)
		}
	}
	wantError(t, c.Check(t.Context(), "another", write("/a")), client.CodeCallFailed, "PermissionDenied")
	wantError(t, c.Check(t.Context(), "sandbox", nil), "unreadable", "no action")
	wantError(t, c.Check(t.Context(), "sandbox", write("/workspace/project/\xff")), "unreadable", "UTF-8")
	if zero := (client.Decision{}); zero.Permitted() || zero.Err() == nil {
		t.Error("the zero Decision reads as a permit")
	}
}

func TestCheckInlineAgreesWithEveryConformanceCase(t *testing.T) {
	s, cases := start(t), conformance.Load()
	c := dial(t, client.Config{Addr: s.Addr, Key: s.CallerKey})
	for _, want := range cases.Decisions {
		a := client.RawAction(want.Action)
		if a == nil {
			a = client.RawAction(want.ActionJSON)
		}
		d := c.CheckInline(t.Context(), cases.Mandates[want.Mandate], a)
		if string(d.Outcome) != want.Outcome || d.Code != want.Code || d.Clause != want.Clause {
			t.Errorf("%s: got %+v, want %s %s %s", want.Name, d, want.Outcome, want.Code, want.Clause)
		}
	}
}

func TestLargeIntegersStayExact(t *testing.T) {
	s := start(t)
	c := dial(t, client.Config{Addr: s.Addr, Key: s.CallerKey})
	check := func(id any) client.Decision {
		a := write("/workspace/project/a")
		a.Parameters = map[string]any{"ids": []any{id}}
		return c.Check(t.Context(), "sandbox", a)
	}
	want := check(json.RawMessage("9007199254740993"))
	for _, id := range []any{int64(1<<53 + 1), uint64(1<<53 + 1), json.Number("9007199254740993"), big.NewInt(1<<53 + 1)} {
		if d := check(id); !d.Permitted() || d.ActionDigest != want.ActionDigest {
			t.Errorf("%T: got %+v, want the digest %s", id, d, want.ActionDigest)
		}
	}
	if check(int64(1<<53)).ActionDigest == want.ActionDigest {
		t.Error("neighbouring integers have one digest")
	}
	wantError(t, check(float64(1<<53)), "unreadable", "rounded")
}

func TestCheckWithoutAnAnswer(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	cfg := client.Config{Addr: silent.Addr().String(), Timeout: 300 * time.Millisecond}
	wantError(t, dial(t, cfg).Check(t.Context(), "sandbox", write("/a")), client.CodeCallFailed, "DeadlineExceeded")
	silent.Close()
	cfg.Timeout = 0
	wantError(t, dial(t, cfg).Check(t.Context(), "sandbox", write("/a")), client.CodeCallFailed, "Unavailable")
}

func TestOnlyLoopbackIsPlainTextByDefault(t *testing.T) {
	s := start(t)
	// With a resolver's prefix the address no longer reads as loopback, and still reaches the test's server.
	cfg := client.Config{Addr: "passthrough:///" + s.Addr, Key: s.CallerKey}
	wantError(t, dial(t, cfg).Check(t.Context(), "sandbox", write("/workspace/project/a")), client.CodeCallFailed, "handshake")
	cfg.Insecure = true
	if err := dial(t, cfg).Check(t.Context(), "sandbox", write("/workspace/project/a")).Err(); err != nil {
		t.Error(err)
	}
}

func TestCheckRefusesAnAnswerThatWasTamperedWith(t *testing.T) {
	s := start(t)
	const permit = writv1.Outcome_OUTCOME_PERMIT
	for name, tc := range map[string]struct {
		request  func(*writv1.CheckRequest)
		decision func(*writv1.Decision)
		reason   string
	}{
		"outcome flipped": {decision: func(d *writv1.Decision) { d.Outcome = permit }, reason: `says "deny"`},
		"receipt forged":  {decision: func(d *writv1.Decision) { d.Outcome, d.Receipt.Outcome = permit, "permit" }, reason: "signature"},
		"receipt dropped": {decision: func(d *writv1.Decision) { d.Outcome, d.Receipt = permit, nil }, reason: "no receipt"},
		"unknown key":     {decision: func(d *writv1.Decision) { d.Receipt.Kid = "other" }, reason: "trusted keys"},
		"unknown outcome": {decision: func(d *writv1.Decision) { d.Outcome = 9 }, reason: "no outcome"},
		"action swapped":  {request: func(r *writv1.CheckRequest) { r.ActionJson = string(starter.Action(starter.Sandbox)) }, reason: "another action"},
		"mandate swapped": {request: func(r *writv1.CheckRequest) { r.MandateId = "support" }, reason: `"support"`},
		"inline mandate":  {request: func(r *writv1.CheckRequest) { r.MandateId, r.MandateText = "", anyFile }, reason: "inline"},
	} {
		t.Run(name, func(t *testing.T) {
			r := &relay{
				request: func(m proto.Message) {
					if req, ok := m.(*writv1.CheckRequest); ok && tc.request != nil {
						tc.request(req)
					}
				},
				reply: func(_ context.Context, m proto.Message) error {
					if reply, ok := m.(*writv1.CheckResponse); ok && tc.decision != nil {
						tc.decision(reply.Decision)
					}
					return nil
				},
			}
			d := dial(t, client.Config{Addr: r.listen(t, s)}).Check(t.Context(), "sandbox", write("/etc/passwd"))
			wantError(t, d, client.CodeUnverified, tc.reason)
		})
	}
}

func TestCheckInlineRefusesAnotherMandatesReceipt(t *testing.T) {
	r := &relay{request: func(m proto.Message) {
		if req, ok := m.(*writv1.CheckRequest); ok {
			req.MandateText = anyFile
		}
	}}
	c := dial(t, client.Config{Addr: r.listen(t, start(t))})
	wantError(t, c.CheckInline(t.Context(), starter.Mandate(starter.Sandbox), write("/etc/passwd")), client.CodeUnverified, "another digest")
}

func TestAWithdrawnKeyIsTrustedForAMinuteAtMost(t *testing.T) {
	var withdrawn atomic.Bool
	r := &relay{reply: func(_ context.Context, m proto.Message) error {
		if reply, ok := m.(*writv1.GetKeysResponse); ok && withdrawn.Load() {
			reply.Keys = nil
		}
		return nil
	}}
	c := dial(t, client.Config{Addr: r.listen(t, start(t))})
	for range 2 {
		if d := c.Check(t.Context(), "sandbox", write("/workspace/project/a")); !d.Permitted() {
			t.Fatalf("with fresh keys: got %+v", d)
		}
		withdrawn.Store(true)
		c.AgeKeys(30 * time.Second)
	}
	wantError(t, c.Check(t.Context(), "sandbox", write("/workspace/project/a")), client.CodeUnverified, "key")
}

func TestFreshKeysAreFetchedAgainOnlyForAnUnknownID(t *testing.T) {
	var fetches atomic.Int32
	r := &relay{reply: func(_ context.Context, m proto.Message) error {
		if reply, ok := m.(*writv1.GetKeysResponse); ok && fetches.Add(1) == 1 {
			reply.Keys = nil
		}
		return nil
	}}
	c := dial(t, client.Config{Addr: r.listen(t, start(t))})
	for i, want := range []bool{false, true, true} {
		if d := c.Check(t.Context(), "sandbox", write("/workspace/project/a")); d.Permitted() != want {
			t.Errorf("check %d: got %+v", i, d)
		}
	}
	if fetches.Load() != 2 {
		t.Errorf("keys were fetched %d times, want 2", fetches.Load())
	}
}

func TestPinnedKeys(t *testing.T) {
	mine, other := start(t), start(t)
	keys, err := dial(t, client.Config{Addr: mine.Addr}).Keys(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	a := write("/workspace/project/a")
	if err := dial(t, client.Config{Addr: mine.Addr, Key: mine.CallerKey, Keys: keys}).Check(t.Context(), "sandbox", a).Err(); err != nil {
		t.Error(err)
	}
	err = dial(t, client.Config{Addr: other.Addr, Key: other.CallerKey, Keys: keys}).Check(t.Context(), "sandbox", a).Err()
	if !errors.Is(err, client.ErrUnverified) {
		t.Errorf("another server's permit: got %v", err)
	}
}
