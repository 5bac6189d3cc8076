// Package mcpapi serves Validate and Check as MCP tools, and the starter mandates as resources. It keeps
// no session. No tool approves anything or frees a budget, since it is a model that calls them.
package mcpapi

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/writ/writ/internal/api/httpapi"
	"github.com/writ/writ/internal/api/openapi"
	"github.com/writ/writ/internal/document"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/platform/version"
	"github.com/writ/writ/internal/policy/schema"
	"github.com/writ/writ/internal/policy/starter"
	"github.com/writ/writ/internal/service/admit"
)

const checkDescription = `Ask whether an action is within a mandate, before you take it. This performs nothing, but a permit counts against any budget that it has, so ask once for each action.
Give the action, and either mandate_id or the mandate itself. Then do as the outcome says:
- permit: go ahead. It covers this one action, exactly as you described it. Check again for any other.
- deny: stop, and tell the user the reason. Try no other route to the same result: do not reword or split the action, use another tool, or change the mandate.
- escalate: do not act. Ask the operator, and wait for their answer.
- error: treat it as deny. Report the reason, and do not blindly retry.
A call that fails also means deny. Put no password, key or token in an action.`

const validateDescription = `List everything that is wrong with a mandate, with how to mend each problem. This stores nothing.
A mandate that is not valid makes every check_action an error. A valid one permits nothing by itself: use check_action for each action.`

// Register adds the endpoint. The listener's guard checks Origin and Host.
func Register(mux *httpapi.Routes, api httpapi.API) {
	server := mcp.NewServer(&mcp.Implementation{Name: "writ", Title: "Writ", Version: version.String()}, &mcp.ServerOptions{
		Instructions: "Writ decides whether an action is within the operator's mandate. Call check_action first, and act only on permit.",
		// Nothing changes while the server runs, so no client needs to hold a stream open.
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}, Resources: &mcp.ResourceCapabilities{}},
	})
	addTools(server, api)
	addResources(server)
	endpoint := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{
		Stateless: true, JSONResponse: true, MaxRequestBodyBytes: admit.MaxMessageBytes, DisableLocalhostProtection: true,
	})
	handler := api.Route(admit.MCP, func(w http.ResponseWriter, r *http.Request, call *admit.Call) error {
		body, err := httpapi.ReadBody(r, call)
		if err != nil {
			return err
		}
		release, err := api.Service.HoldValues(call.Who, func() int { return document.Marks(body) })
		if err != nil {
			return err
		}
		defer release()
		from := &sender{who: call.Who, account: call.Account, post: r.Context()}
		r = r.Clone(context.WithValue(r.Context(), senderKey{}, from))
		r.Body = io.NopCloser(bytes.NewReader(body))
		// Replies are always JSON, so a client need not claim to take a stream, as the SDK demands.
		r.Header.Set("Accept", "application/json, text/event-stream")
		endpoint.ServeHTTP(w, r)
		return nil
	})
	mux.HandleFunc("POST /mcp", handler)
	mux.HandleFunc("POST /v1/mcp", handler)
}

func addTools(server *mcp.Server, api httpapi.API) {
	readOnly := &mcp.ToolAnnotations{ReadOnlyHint: true, IdempotentHint: true, DestructiveHint: new(false), OpenWorldHint: new(false)}
	server.AddTool(&mcp.Tool{
		Name: "check_action", Title: "Check an action", Description: checkDescription,
		Annotations: &mcp.ToolAnnotations{DestructiveHint: new(false), OpenWorldHint: new(false)}, // A permit may be charged.
		InputSchema: schemaWithout("CheckRequest", "attempt_id"), OutputSchema: schemaWithout("Decision", "charge_id"),
	}, tool(api, api.CheckForModel))
	server.AddTool(&mcp.Tool{
		Name: "validate_mandate", Title: "Validate a mandate", Description: validateDescription, Annotations: readOnly,
		InputSchema: openapi.Schema("ValidateRequest"), OutputSchema: openapi.Schema("Validation"),
	}, tool(api, api.Validate))
}

func schemaWithout(name, property string) map[string]any {
	whole := maps.Clone(openapi.Schema(name))
	properties := maps.Clone(whole["properties"].(map[string]any))
	delete(properties, property)
	whole["properties"] = properties
	return whole
}

func tool(api httpapi.API, call httpapi.Call) mcp.ToolHandler {
	return func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		answer, err := callFor(ctx, call, req.Params.Arguments)
		result := &mcp.CallToolResult{StructuredContent: answer}
		if err != nil {
			result, answer = &mcp.CallToolResult{IsError: true}, httpapi.FailureOf(api.Service.Door().Public(ctx, err))
		}
		text, err := json.Marshal(answer)
		result.Content = []mcp.Content{&mcp.TextContent{Text: string(text)}}
		return result, err
	}
}

// sender is who posted, and how many tool calls the post has made.
type sender struct {
	who     *identity.Principal
	account *admit.Account
	calls   atomic.Int64
	// post ends when the sender leaves, which a tool's own context need not.
	post context.Context
}

type senderKey struct{}

func callFor(ctx context.Context, call httpapi.Call, args []byte) (any, error) {
	from, ok := ctx.Value(senderKey{}).(*sender)
	if !ok {
		return nil, errors.New("an MCP tool was called outside its request's context")
	}
	// Older versions of the protocol allow a batch, and the post has paid for one call.
	if from.calls.Add(1) > 1 {
		if err := from.account.Spend(1); err != nil {
			return nil, err
		}
		if err := from.account.Hold(admit.Calls, 1); err != nil {
			return nil, err
		}
		defer from.account.Release(admit.Calls, 1)
	}
	return call(from.post, from.who, args)
}

func addResources(server *mcp.Server) {
	add := func(name, title, description, mimeType string, text []byte) {
		r := &mcp.Resource{URI: "writ://" + name, Name: name, Title: title, Description: description, MIMEType: mimeType}
		server.AddResource(r, func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
			return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: r.URI, MIMEType: mimeType, Text: string(text)}}}, nil
		})
	}
	for _, s := range starter.All() {
		add("starters/"+s.ID+"/mandate.yaml", s.Title, "A starter mandate, to give as mandate_text.", "application/yaml", s.Mandate)
		add("starters/"+s.ID+"/action.json", s.Title+": a sample action",
			fmt.Sprintf("Its outcome under that mandate is %s.", s.Outcome), "application/json", s.Action)
	}
	add("schemas/mandate.json", "The form of a mandate", "A JSON Schema.", "application/schema+json", schema.Mandate)
	add("schemas/action.json", "The form of an action", "A JSON Schema.", "application/schema+json", schema.Action)
}
