package server_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/starter"
	"github.com/writ/writ/internal/wire"
)

const initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":` +
	`{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`

type toolResult struct {
	IsError           bool
	StructuredContent json.RawMessage
	Content           []struct{ Text string }
}

func (r *rig) callTool(who context.Context, name, arguments string, headers ...string) toolResult {
	status, body := r.send(who, "POST", "/v1/mcp",
		fmt.Sprintf(`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, name, arguments), headers...)
	if status != http.StatusOK || !strings.Contains(string(body), `"result"`) {
		panic(fmt.Sprintf("%d %s", status, body))
	}
	return decode[struct{ Result toolResult }](body).Result
}

func viaMCP[T any](name string) func(*rig, question) *T {
	return func(r *rig, q question) *T {
		result := r.callTool(r.caller, name, q.arguments())
		if result.IsError || !reflect.DeepEqual(decode[any](result.StructuredContent), decode[any]([]byte(result.Content[0].Text))) {
			r.t.Errorf("%s: got %+v", name, result)
		}
		return decode[*T](result.StructuredContent)
	}
}

func TestMCPWithNoSession(t *testing.T) {
	r := newRig(t).start()
	big := strings.Replace(readAction, `"/w/x"`, `"/w/x","parameters":{"n":9007199254740993}`, 1)
	for _, accept := range [][]string{nil, {"Accept", "*/*"}, {"Accept", "application/json"}, {"Accept", "text/event-stream"}} {
		if status, body := r.send(t.Context(), "POST", "/mcp", initialize, accept...); status != 200 || !json.Valid(body) ||
			!strings.Contains(string(body), `"protocolVersion":"2025-11-25"`) {
			t.Errorf("initialize with %q: %d %s", accept, status, body)
		}
		result := r.callTool(r.caller, "check_action", `{"mandate_id":"m","action":`+big+"}", accept...)
		if d := decode[wire.PlainDecision](result.StructuredContent); d.Outcome != "permit" || d.ActionDigest != action.Parse([]byte(big)).Digest {
			t.Errorf("with %q: got %+v", accept, d)
		}
	}
	twice := r.callTool(r.caller, "check_action", `{"mandate_id":"m","action":{"justification":"",`+readAction[1:]+"}")
	if d := decode[wire.PlainDecision](twice.StructuredContent); d.Code != "unreadable" {
		t.Errorf("a repeated key: got %+v", d)
	}
	if got := r.callTool(t.Context(), "check_action", `{"mandate_id":"m","action":`+readAction+"}"); !got.IsError || got.StructuredContent != nil {
		t.Errorf("with no key: got %+v", got)
	}
	if status, _ := r.send(r.header("Bearer no"), "POST", "/mcp", initialize); status != 401 {
		t.Errorf("a wrong key: got %d", status)
	}
}

func TestMCPClientTriesEachStarter(t *testing.T) {
	r, ctx := newRig(t).start(), t.Context()
	transport := &http.Transport{}
	defer transport.CloseIdleConnections()
	session := must(mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(ctx,
		&mcp.StreamableClientTransport{Endpoint: r.addr.PublicURL + "/mcp", HTTPClient: &http.Client{Transport: transport}}, nil))
	defer session.Close()
	if got := session.InitializeResult().ProtocolVersion; got != "2026-07-28" {
		t.Errorf("spoke %s", got)
	}
	tools := must(session.ListTools(ctx, nil)).Tools
	for _, tool := range tools {
		if len(tools) != 2 || tool.Annotations.ReadOnlyHint == (tool.Name == "check_action") || tool.OutputSchema == nil {
			t.Errorf("of %d tools, got %+v", len(tools), tool)
		}
	}
	for _, s := range starter.All() {
		read := func(name string) string {
			return must(session.ReadResource(ctx, &mcp.ReadResourceParams{URI: "writ://starters/" + s.ID + "/" + name})).Contents[0].Text
		}
		result := must(session.CallTool(ctx, &mcp.CallToolParams{
			Name: "check_action", Arguments: map[string]any{"mandate_text": read("mandate.yaml"), "action": json.RawMessage(read("action.json"))},
		}))
		if got := result.StructuredContent.(map[string]any)["outcome"]; got != s.Outcome {
			t.Errorf("%s: got %v, want %s", s.ID, got, s.Outcome)
		}
	}
}
