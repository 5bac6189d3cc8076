package server_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/identity/issuer/issuertest"
)

func TestTokensOnEveryFace(t *testing.T) {
	r, idp, down := newRig(t), issuertest.New(t), issuertest.New(t)
	failing := func(w http.ResponseWriter, _ *http.Request) bool { w.WriteHeader(http.StatusBadGateway); return true }
	down.Before.Store(&failing)
	r.cfg.IssuersFile = issuertest.File(t, fmt.Sprintf(`issuers:
  - {name: cluster, url: %q, audience: writ}
  - {name: customers, url: %[1]q, audience: app, users: {}}
  - {name: down, url: %q, audience: writ}`, idp.URL, down.URL))
	check(identity.AddWorkload(r.cfg.DataDir, identity.Principal{
		Name: "tool", Role: identity.Caller, Mandates: []string{"m"}, Issuer: "cluster", Subject: "s",
	}))
	auditorKey := must(identity.Add(r.cfg.DataDir, identity.Principal{Name: "reader", Role: identity.Auditor}))
	r.start()
	tool, ana := idp.Token("writ", "s"), idp.Token("app", "ana")
	action := strings.Replace(readAction, `"agent":`, `"on_behalf_of":"ana","agent":`, 1)
	arguments := fmt.Sprintf(`{"mandate_id":"m","action":%s}`, action)
	bodies := map[string]string{
		"/writ.v1.DecisionService/Check": fmt.Sprintf(`{"mandate_id":"m","action_json":%q}`, action),
		"/v1/check":                      arguments,
		"/mcp":                           `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"check_action","arguments":` + arguments + `}}`,
	}
	send := func(method, path string, header http.Header) (int, string) {
		request := must(http.NewRequestWithContext(t.Context(), method, "http://"+r.addr.HTTP+path, strings.NewReader(bodies[path])))
		request.Header, request.Close = header, true
		reply, err := http.DefaultClient.Do(request)
		check(err)
		defer reply.Body.Close()
		return reply.StatusCode, string(must(io.ReadAll(reply.Body)))
	}
	for _, c := range []struct {
		bearer string
		users  []string
		code   codes.Code
		words  string
	}{
		{tool, nil, codes.OK, ""},
		{tool, []string{ana}, codes.OK, ""},
		{idp.Token("writ", "stranger"), nil, codes.Unauthenticated, "unknown subject"},
		{idp.Token("app", "s"), nil, codes.Unauthenticated, "not for workloads"},
		{down.Token("writ", "s"), nil, codes.Unavailable, "cannot be verified for now"},
		{tool, []string{tool}, codes.Unauthenticated, "not for users"},
		{tool, []string{idp.Token("app", "ana", issuertest.Claims{"exp": 1})}, codes.Unauthenticated, "token has expired"},
		{tool, []string{""}, codes.Unauthenticated, "not a signed JWT"},
		{tool, []string{ana, ana}, codes.Unauthenticated, "repeated"},
		{"", []string{ana}, codes.Unauthenticated, "needs a caller"},
		{auditorKey, []string{ana}, codes.PermissionDenied, "only a caller"},
	} {
		sent := metadata.MD{"writ-user-token": c.users}
		if c.bearer != "" {
			sent.Set("authorization", "Bearer "+c.bearer)
		}
		_, err := r.Check(metadata.NewOutgoingContext(t.Context(), sent), &writv1.CheckRequest{MandateId: "m", ActionJson: action})
		wantStatus(t, err, c.code, c.words)
		sent.Set("Content-Type", "application/json")
		sent.Set("Accept", "application/json, text/event-stream")
		for path := range bodies {
			status, body := send(http.MethodPost, path, http.Header(sent))
			permitted := status == http.StatusOK && strings.Contains(body, "permit")
			if permitted != (c.code == codes.OK) || !strings.Contains(body, c.words) {
				t.Errorf("%s: got %d %s, want %q", path, status, body, c.words)
			}
		}
	}

	concerns := must(r.GetServerStatus(r.auditor, &writv1.GetServerStatusRequest{})).GetConcerns()
	if !strings.Contains(fmt.Sprint(concerns), `the issuer "down" cannot be fetched`) {
		t.Error(concerns)
	}
	_, metrics := send(http.MethodGet, "/metrics", http.Header{})
	for _, line := range []string{`writ_issuer_up{issuer="cluster"} 1`, `writ_issuer_up{issuer="down"} 0`} {
		if !strings.Contains(metrics, line) {
			t.Error("the metrics lack", line)
		}
	}
	if log := string(must(os.ReadFile(r.logFile))); strings.Contains(log, "eyJ") || !strings.Contains(log, "keys cannot be fetched") {
		t.Error(log)
	}
}
