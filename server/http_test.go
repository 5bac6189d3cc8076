package server_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"golang.org/x/text/encoding/unicode"
	"google.golang.org/grpc/metadata"

	"github.com/writ/writ/internal/policy/action"
)

// send makes a request with the key that who carries. Headers come in pairs.
func (r *rig) send(who context.Context, method, path, body string, headers ...string) (int, []byte) {
	req := must(http.NewRequestWithContext(who, method, "http://"+r.addr.HTTP+path, strings.NewReader(body)))
	md, _ := metadata.FromOutgoingContext(who)
	req.Header = http.Header{"Authorization": md.Get("authorization"), "Content-Type": {"application/json"}}
	// Otherwise a refusal can reset the connection while the body is still being written.
	if len(body) > 64<<10 {
		req.Header.Set("Expect", "100-continue")
	}
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	req.Host, req.Close = cmp.Or(req.Header.Get("Host"), req.Host), true
	resp, err := http.DefaultClient.Do(req)
	check(err)
	defer resp.Body.Close()
	return resp.StatusCode, must(io.ReadAll(resp.Body))
}

func decode[T any](text []byte) (v T) {
	check(json.Unmarshal(text, &v))
	return v
}

// arguments leaves nested documents as they are written.
func (q question) arguments() string {
	var fields []string
	for name, value := range map[string]any{
		"mandate_id": q.id, "mandate_text": q.mandateText, "action_json": q.actionText, "mandate": q.mandate, "action": q.action,
	} {
		if text := string(must(json.Marshal(value))); text != `""` && text != "null" {
			fields = append(fields, fmt.Sprintf("%q:%s", name, text))
		}
	}
	return "{" + strings.Join(fields, ",") + "}"
}

func viaHTTP[T any](path string) func(*rig, question) *T {
	return func(r *rig, q question) *T {
		status, body := r.send(r.caller, "POST", path, q.arguments())
		if status != http.StatusOK {
			r.t.Errorf("%s: %d %s", path, status, body)
		}
		return decode[*T](body)
	}
}

func TestHTTPStatuses(t *testing.T) {
	r := newRig(t).start()
	nobody, byID := t.Context(), `{"mandate_id":"m","action":`+readAction+`}`
	inline := `{"mandate":` + mandateText("x", "permit") + `,"action":`
	big := strings.Replace(readAction, `"/w/x"`, `"/w/x","parameters":{"n":9007199254740993}`, 1)
	for name, c := range map[string]struct {
		who    context.Context
		body   string
		status int
		want   string
	}{
		"by id":            {r.caller, byID, 200, `"outcome":"permit"`},
		"UTF-16":           {r.caller, must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(byID)), 200, `"outcome":"permit"`},
		"nulls":            {r.caller, `{"mandate":null,"omit_receipt":null,` + byID[1:], 200, `"signature"`},
		"unsigned":         {r.caller, `{"omit_receipt":true,` + byID[1:], 200, action.Parse([]byte(readAction)).Digest + `"}`},
		"shared":           {r.caller, `{"shared_signature":true,` + byID[1:], 200, `"salt":"`},
		"shared as text":   {r.caller, `{"shared_signature":"true",` + byID[1:], 400, "shared_signature must be true or false"},
		"shared, unsigned": {r.caller, `{"shared_signature":true,"omit_receipt":true,` + byID[1:], 400, "not both"},
		"inline":           {nobody, inline + readAction + "}", 200, `"outcome":"permit"`},
		"large integer":    {nobody, inline + big + "}", 200, action.Parse([]byte(big)).Digest},
		"repeated key":     {nobody, inline + `{"justification":"",` + readAction[1:] + "}", 200, `"code":"unreadable"`},
		"no key":           {nobody, byID, 401, `"error":"unauthenticated"`},
		"wrong key":        {r.header("Bearer no"), inline + readAction + "}", 401, "not known"},
		"approver":         {r.approver, byID, 403, "role"},
		"not in list":      {r.caller, strings.Replace(byID, `"m"`, `"other"`, 1), 403, "list"},
		"empty":            {r.caller, "", 400, `"error":"bad_request"`},
		"cut short":        {r.caller, byID[:40], 400, "not JSON"},
		"two objects":      {r.caller, byID + byID, 400, "one JSON object"},
		"two actions":      {r.caller, `{"action":{},` + byID[1:], 400, "action twice"},
		"both forms":       {r.caller, `{"action_json":"{}",` + byID[1:], 400, "not both"},
		"two mandates":     {r.caller, `{"mandate":{},` + byID[1:], 400, "exactly one"},
		"no action":        {r.caller, `{"mandate_id":"m"}`, 400, "action"},
		"miscased field":   {r.caller, `{"Action":{},` + byID[1:], 400, "is not one of"},
		"wrong type":       {r.caller, `{"mandate_id":1,"action":{}}`, 400, "string"},
		"deep":             {r.caller, inline + strings.Repeat("[", 1<<20), 400, "not JSON"},
		"too large":        {r.caller, strings.Repeat(" ", 16<<20+1), 413, "16 MiB"},
	} {
		if status, body := r.send(c.who, "POST", "/v1/check", c.body); status != c.status || !strings.Contains(string(body), c.want) {
			t.Errorf("%s: got %d %s, want %d with %s", name, status, body, c.status, c.want)
		}
	}
}

func TestOtherSitesAreRefused(t *testing.T) {
	r := newRig(t)
	r.cfg.PublicURL = "https://writ.example"
	r.start()
	for path, body := range map[string]string{"/v1/validate": `{"mandate":{}}`, "/mcp": initialize, "/v1/mcp": initialize} {
		for _, c := range []struct {
			status  int
			headers []string
		}{
			{200, nil},
			{200, []string{"Origin", "http://" + r.addr.HTTP}},
			{200, []string{"Origin", "https://writ.example"}},
			{200, []string{"Host", "writ.example"}},
			{403, []string{"Origin", "https://other.example"}},
			{403, []string{"Origin", "http://localhost:1"}},
			{403, []string{"Origin", "null"}},
			{403, []string{"Sec-Fetch-Site", "cross-site"}},
			{403, []string{"Host", "other.example"}},
			{403, []string{"Host", "other.example", "Origin", "http://other.example", "Sec-Fetch-Site", "same-origin"}},
		} {
			if status, got := r.send(t.Context(), "POST", path, body, c.headers...); status != c.status {
				t.Errorf("%s with %q: got %d %s", path, c.headers, status, got)
			}
		}
	}
}

func TestOnlyOperatorKeysAreInJWKS(t *testing.T) {
	r := newRig(t).start()
	for path, want := range map[string]string{"/.well-known/jwks.json": "[{operator}]", "/.well-known/hanria-receipt-keys.json": "[{operator} {inline}]"} {
		_, body := r.send(t.Context(), "GET", path, "")
		if got := decode[struct{ Keys []struct{ Scope string } }](body).Keys; fmt.Sprint(got) != want {
			t.Errorf("%s: got %s", path, body)
		}
	}
}

type openAPIBody struct {
	Content map[string]struct{ Schema jsonschema.Schema }
}

// closed forbids the fields that a schema does not describe.
func closed(s *jsonschema.Schema) *jsonschema.Schema {
	for _, field := range s.Properties {
		s.AdditionalProperties = &jsonschema.Schema{Not: &jsonschema.Schema{}}
		closed(field)
	}
	if s.Items != nil {
		closed(s.Items)
	}
	return s
}

func TestOpenAPIDescribesTheReplies(t *testing.T) {
	r, cases := conformanceRig(t)
	_, text := r.send(t.Context(), "GET", "/openapi.json", "")
	doc := decode[struct {
		Paths map[string]map[string]struct {
			RequestBody openAPIBody
			Responses   map[string]openAPIBody
		}
		Components struct{ Schemas map[string]*jsonschema.Schema }
	}](text)
	fits := func(body openAPIBody, text []byte) error {
		name := strings.TrimPrefix(body.Content["application/json"].Schema.Ref, "#/components/schemas/")
		return must(closed(doc.Components.Schemas[name]).Resolve(nil)).Validate(decode[any](text))
	}
	sound := map[string]string{"/v1/check": `{"mandate_id":"m","action":` + readAction + "}", "/v1/validate": `{"mandate":{}}`}
	bodies := map[string][]string{"/v1/check": {`{"mandate_id":"other"}`}}
	for _, c := range cases.Decisions {
		bodies["/v1/check"] = append(bodies["/v1/check"], question{id: c.Mandate, actionText: string(c.Action) + c.ActionJSON}.arguments())
	}
	for _, c := range cases.Validations {
		bodies["/v1/validate"] = append(bodies["/v1/validate"], question{mandateText: string(c.Mandate) + c.MandateText}.arguments())
	}
	for path, methods := range doc.Paths {
		if strings.HasPrefix(path, "/writ.v1.") {
			continue // TestOpenAPIDescribesTheRPCs
		}
		for method, operation := range methods {
			if sound[path] != "" {
				if err := fits(operation.RequestBody, []byte(sound[path])); err != nil {
					t.Errorf("a request to %s: %v", path, err)
				}
			}
			for _, body := range append(bodies[path], sound[path], "") {
				status, reply := r.send(r.caller, strings.ToUpper(method), path, body)
				described, ok := operation.Responses[strconv.Itoa(status)]
				if !ok {
					described = operation.Responses["default"]
				}
				if err := fits(described, reply); err != nil {
					t.Errorf("%s gave %d %s: %v", path, status, reply, err)
				}
			}
		}
	}
	if len(doc.Paths) < 5 {
		t.Errorf("only %d routes are described", len(doc.Paths))
	}
}
