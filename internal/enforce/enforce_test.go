package enforce_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/writ/writ/client"
	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/enforce"
	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/policy/action"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func build(target, parameters string) client.RawAction {
	op := enforce.Operation{Agent: "a", Kind: "file", Verb: "write", Target: target, Parameters: []byte(parameters)}
	return must(enforce.Build(op)).(client.RawAction)
}

func TestBuildKeepsDigitsAndDigestsOnlyWhatIsTooLarge(t *testing.T) {
	large := strings.Repeat("x", action.MaxBytes)
	raw := build("/a", `{"n":12345678901234567890123,"text":"`+large+`"}`)
	a := action.Parse(raw)
	if a.Fault != nil || !bytes.Contains(raw, []byte(`"n":12345678901234567890123`)) {
		t.Fatalf("%v in %.300s", a.Fault, raw)
	}
	if bytes.Equal(raw, build("/a", `{"n":12345678901234567890123,"text":"y`+large+`"}`)) {
		t.Error("two large arguments give one action")
	}
	if bytes.Equal(raw, build("/a", string(canonjson.Append(nil, a.Parameters)))) {
		t.Error("an argument passes for another's digest")
	}
	for _, bad := range []string{`[]`, `{"a":1,"a":2}`, `{`} {
		if _, err := enforce.Build(enforce.Operation{Parameters: []byte(bad)}); err == nil {
			t.Errorf("%s was taken", bad)
		}
	}
}

func TestMCPTargetRefusesNamesThatCouldPoseAsOthers(t *testing.T) {
	if got := must(enforce.MCPTarget("my-files", "read_file.v2")); got != "mcp/my-files/read_file.v2" {
		t.Error(got)
	}
	for _, name := range []string{"", "..", "a/b", `a\b`, "a%2fb", "a b", "a\n", "ａ"} {
		if got, err := enforce.MCPTarget("s", name); err == nil {
			t.Errorf("%q gave %q", name, got)
		}
	}
}

func TestSpellings(t *testing.T) {
	root := must(filepath.EvalSymlinks(t.TempDir()))
	t.Setenv("HOME", root+"/out")
	for _, dir := range []string{"/in", "/out/deep"} {
		must(0, os.MkdirAll(root+dir, 0o700))
	}
	for link, to := range map[string]string{"deep": "../out/deep", "dangling": root + "/out/new", "loop": "loop"} {
		must(0, os.Symlink(to, root+"/in/"+link))
	}
	for path, want := range map[string]string{
		"a/./b": "/in/a/b", ".": "/in/", "~/x": "/out/x", "deep": "/in/deep/ /out/deep/",
		"deep/new/file": "/in/deep/new/file /out/deep/new/file", "dangling": "/in/dangling /out/new",
		"deep/../x": "/in/x /out/x", "none/../dangling": "/in/dangling /out/new", "loop": "", "": "", "a\x00": "",
	} {
		got, err := enforce.Spellings(path, root+"/in")
		if strings.ReplaceAll(strings.Join(got, " "), root, "") != want || (err != nil) != (want == "") {
			t.Errorf("%q: %q, %v; want %q", path, got, err, want)
		}
	}
	if got, err := enforce.Spellings("a", ""); err == nil {
		t.Errorf("a relative path with no directory gave %q", got)
	}
}

const mandate = `---
{schema_version: writ-1, mandate_id: m, purpose: Test., default: deny, clauses: [
  {id: ask, effect: escalate, match: {kind: [file], target_prefix: [/ask/]}},
  {id: go, effect: permit, match: {kind: [file], target_prefix: [/go/]}}]}`

func callOn(targets ...string) enforce.Call {
	call := enforce.Call{Summary: "Write"}
	for _, target := range targets {
		call.Actions = append(call.Actions, build(target, ""))
	}
	return call
}

func TestTheStrictestAnswerStands(t *testing.T) {
	gate := enforce.Local(policy.Compile([]byte(mandate)))
	for targets, want := range map[string]client.Outcome{
		"": client.Error, "/go/a /go/b": client.Permit, "/go/a /ask/a": client.Escalate, "/go/a /ask/a /no": client.Deny,
	} {
		list := strings.Fields(targets)
		for range 2 {
			if got := gate.Decide(t.Context(), callOn(list...)); got.Outcome != want {
				t.Errorf("%q: %+v, want %s", list, got, want)
			}
			slices.Reverse(list)
		}
	}
}

func TestARecordHoldsNoCredential(t *testing.T) {
	var record bytes.Buffer
	gate := enforce.Local(policy.Compile([]byte(mandate)))
	gate.Shadow(&record)
	gate.Decide(t.Context(), enforce.Call{Actions: []client.AnyAction{build("/go/a", `{"password":"hunter22"}`), build("/go/b", "")}})
	if text := record.String(); strings.Contains(text, "hunter22") || !strings.Contains(text, "/go/b") {
		t.Error(text)
	}
}
