package server_test

import (
	"fmt"
	"io"
	"net/http"
	"runtime"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	writv1 "github.com/writ/writ/gen/writ/v1"
)

const yamlHead = "schema_version: writ-1\nmandate_id: m\npurpose: A test.\ndefault: deny\nclauses:\n"

func verbsMandate(n int) string {
	return yamlHead + "- id: c\n  effect: permit\n  match:\n    kind: [file]\n    verb: [" + strings.Repeat("a,", n) + "a]\n"
}

func TestTooManyValuesWithNoKeyAreRefusedUnparsed(t *testing.T) {
	const refusal = "limit without a key"
	r := newRig(t).start()
	cheaply := func(name string, send func()) {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		send()
		runtime.ReadMemStats(&after)
		if mib := (after.TotalAlloc - before.TotalAlloc) >> 20; mib > 150 {
			t.Errorf("%s: %d MiB allocated", name, mib)
		}
	}
	post := func(path, contentType, body string) {
		cheaply(path, func() {
			resp, err := http.Post("http://"+r.addr.HTTP+path, contentType, strings.NewReader(body))
			check(err)
			defer resp.Body.Close()
			if text := string(must(io.ReadAll(resp.Body))); resp.StatusCode != 429 || !strings.Contains(text, refusal) {
				t.Errorf("%s: %d %.200s", path, resp.StatusCode, text)
			}
		})
	}
	list := &structpb.ListValue{}
	for null := structpb.NewNullValue(); len(list.Values) < 1_000_000; {
		list.Values = append(list.Values, null)
	}
	huge := &structpb.Struct{Fields: map[string]*structpb.Value{"a": structpb.NewListValue(list)}}
	aliases := yamlHead + "- {id: c, effect: deny, match: &m {kind: [file], verb: [" + strings.Repeat("a,", 3000) + "a]}}\n"
	for i := range 300 {
		aliases += fmt.Sprintf("- {id: c%d, effect: deny, match: *m}\n", i)
	}
	commands := yamlHead + "- id: c\n  effect: deny\n  match:\n    kind: [process]\n    command: [" +
		strings.Repeat("git push,", 50_000) + "ls]\n"
	for _, req := range []*writv1.CheckRequest{
		{MandateText: verbsMandate(2_000_000)}, {MandateText: aliases}, {MandateText: commands}, {Mandate: huge},
		{Action: &writv1.Action{Operation: &writv1.Operation{Parameters: huge}}},
	} {
		cheaply("gRPC", func() { wantStatus(t, errOf(r.Check(t.Context(), req)), codes.ResourceExhausted, refusal) })
		post("/writ.v1.DecisionService/Check", "application/proto", string(must(proto.Marshal(req))))
	}
	for _, args := range []string{
		fmt.Sprintf(`{"mandate_text":%q}`, verbsMandate(2_000_000)),
		`{"mandate_text":"a: [` + strings.Repeat(`a\u002c`, 1_000_000) + `a]"}`,
		`{"mandate":{"a":[` + strings.Repeat("{},", 2_000_000) + `{}]}}`,
	} {
		post("/writ.v1.DecisionService/Validate", "application/json", args)
		post("/v1/validate", "application/json", args)
		post("/mcp", "application/json",
			`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"validate_mandate","arguments":`+args+`}}`)
	}
	if !must(r.Validate(r.caller, &writv1.ValidateRequest{MandateText: verbsMandate(210_000)})).GetValid() {
		t.Error("with a key, the mandate is not valid")
	}
	for i := range 2 { // The second has room only if the first gave it back.
		if !must(r.Validate(t.Context(), &writv1.ValidateRequest{MandateText: verbsMandate(150_000 + i)})).GetValid() {
			t.Error("under the limit, the mandate is not valid")
		}
	}
}
