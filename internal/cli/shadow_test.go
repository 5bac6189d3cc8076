package cli_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/writ/writ/internal/cli"
	"github.com/writ/writ/internal/policy/suite"
)

const shadowMandate = `schema_version: writ-1
mandate_id: trial
purpose: Test.
default: deny
clauses:
  - {id: env, effect: deny, match: {kind: [file], target_glob: ["**/.env"]}}
  - {id: wipe, effect: deny, match: {kind: [process], target_glob: ["*drop table*"]}}
  - {id: push, effect: escalate, match: {kind: [process], command: [git push, npm run deploy]}}
  - id: todo
    effect: deny
    match: {kind: [file], target_prefix: [/w/app/src/], when: "has(parameters.content) && parameters.content.contains('TODO')"}
  - {id: look, effect: permit, match: {kind: [process], command: [ls, cat, cd, git commit]}}
  - {id: work, effect: permit, match: {kind: [file], target_prefix: [/w/app/]}}
`

// shadowRun is a hook that records.
type shadowRun struct {
	t               *testing.T
	mandate, record string
	flags           []string
}

func newShadowRun(t *testing.T, mandate string) shadowRun {
	path := hookFile(t, "m.yaml", mandate)
	return shadowRun{t, path, path + ".jsonl", []string{"--mandate", path}}
}

func (s shadowRun) call(agent, tool string, input any) {
	event, _ := json.Marshal(map[string]any{
		"session_id": "monday", "cwd": "/w/app", "hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": input,
	})
	hookFrom(agent, bytes.NewReader(event), append(s.flags, "--shadow", s.record)...).want(s.t, "runs", "")
}

func (s shadowRun) bash(times int, lines ...string) {
	for _, line := range lines {
		for range times {
			s.call("claude-code", "Bash", args{"command": line})
		}
	}
}

type args = map[string]any

// writ runs a command on the record, and returns its standard output and then its standard error.
func (s shadowRun) writ(status int, command string, flags ...string) (string, string) {
	s.t.Helper()
	var out, notes bytes.Buffer
	if got := cli.Main(s.t.Context(), append([]string{command, s.record}, flags...), nil, &out, &notes); got != status {
		s.t.Fatalf("writ %s exits %d: %s%s", command, got, &out, &notes)
	}
	return out.String(), notes.String()
}

func (s shadowRun) lines() (records []suite.Record, text string) {
	s.t.Helper()
	file, err := os.ReadFile(s.record)
	for line := range bytes.Lines(file) {
		var r suite.Record
		if err == nil {
			err = json.Unmarshal(line, &r)
		}
		records = append(records, r)
	}
	if err != nil {
		s.t.Fatal(err)
	}
	return records, string(file)
}

func holds(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in:\n%s", want, text)
		}
	}
}

func TestAShadowKeepsNoContentsAndEveryRefusal(t *testing.T) {
	const secret, key = "tulips", "AKIA" + "Q7ZR4KT9XW2MB5NC"
	s := newShadowRun(t, shadowMandate)
	for _, c := range []struct {
		tool  string
		input args
	}{
		{"Write", args{"file_path": "/w/app/a", "content": secret}},
		{"Write", args{"file_path": "/w/app/b", "content": secret}},
		{"Edit", args{"file_path": "/w/app/a", "old_string": secret, "new_string": secret}},
		{"MultiEdit", args{"file_path": "/w/app/a", "edits": []args{{"new_string": secret}}}},
		{"NotebookEdit", args{"notebook_path": "/w/app/a.ipynb", "new_source": secret}},
		{"mcp__db__query", args{"sql": secret, "rows": []string{secret}}},
		{"WebFetch", args{"url": "https://a.example/?q=" + secret, "prompt": secret}},
		{"Bash", args{"command": "cat > a <<'E'\n" + secret + "\nE", "description": secret}},
		{"Bash", args{"command": "cat > a <<'E'\n" + strings.Repeat(secret+"\n", 20_000) + "E"}},
		{"mcp__db__login", args{"password": secret}},
		{"Write", args{"file_path": "/w/app/a", "content": key}},
		{"Bash", args{"command": "deploy " + key}},
		{"Read", args{"file_path": "/w/app/" + key}},
		{"Read", args{"file_path": " a"}},
	} {
		s.call("claude-code", c.tool, c.input)
	}
	s.call("codex", "apply_patch", args{"command": "*** Begin Patch\n*** Add File: a\n+" + secret + "\n*** End Patch"})
	s.flags = []string{"--mandate", s.mandate + ".missing"}
	s.bash(1, "ls")

	records, text := s.lines()
	var codes []string
	for _, r := range records {
		if codes = append(codes, r.Code); r.User == "" || r.Session == "" || r.Action != nil && r.Session != "monday" {
			t.Errorf("no user or session: %+v", r.Notes)
		}
	}
	want := "clause clause clause clause clause default default clause too_large " +
		"credential credential credential credential not_judged clause not_judged"
	if got := strings.Join(codes, " "); got != want {
		t.Errorf("recorded %s", got)
	}
	for _, leak := range []string{secret, key, fmt.Sprintf("%x", sha256.Sum256([]byte(secret)))} {
		if strings.Contains(text, leak) {
			t.Errorf("the record holds %s:\n%.4000s", leak, text)
		}
	}
	other := newShadowRun(t, shadowMandate)
	other.call("claude-code", "Write", args{"file_path": "/w/app/a", "content": secret})
	elsewhere, _ := other.lines()
	content := func(r suite.Record) suite.Withheld { return r.Withheld["parameters.content"] }
	if first := content(records[0]); first.Bytes != len(secret) || first != content(records[1]) || first == content(elsewhere[0]) {
		t.Errorf("a digest must be the same within a file, and not in another: %v", first)
	}
	out, _ := s.writ(0, "test", "--mandate", s.mandate)
	holds(t, out, "9 passed, 0 failed, 7 not replayed", "4 could not be replayed, as a credential was withheld")
}

func TestWithheldContentsAreNoChange(t *testing.T) {
	s := newShadowRun(t, shadowMandate)
	s.call("claude-code", "Write", args{"file_path": "/w/app/src/a.go", "content": "TODO"})
	s.call("claude-code", "Read", args{"file_path": "/w/app/src/a.go"})
	s.bash(1, `cat "drop table x"`, `git commit -m "two words"`)
	out, _ := s.writ(0, "test", "--mandate", s.mandate)
	holds(t, out, "2 passed, 0 failed, 2 not replayed", `clause "todo" reads parameters.content`, "text that was withheld")

	edited := hookFile(t, "edited.yaml", strings.Replace(shadowMandate, ", git commit", "", 1))
	out, _ = s.writ(1, "test", "--mandate", edited)
	holds(t, out, `1 changed from permit by clause "look" to deny by default:`, `:4: FAIL: git commit -m "…"`)
}

func TestChangesFitOneScreen(t *testing.T) {
	s, edited := newShadowRun(t, shadowMandate), shadowMandate
	s.bash(3, "cd web && npm test", "cd api && npm test")
	edited += "  - {id: npm, effect: permit, match: {kind: [process], command: [npm]}}\n"
	for i := range 20 {
		s.bash(1, fmt.Sprint("tool", i))
		edited += fmt.Sprintf("  - {id: t%d, effect: permit, match: {kind: [process], command: [tool%[1]d]}}\n", i)
	}
	out, _ := s.writ(1, "test", "--mandate", hookFile(t, "edited.yaml", edited))
	holds(t, out, "14 more, in 14 other groups", "FAIL: cd web && npm test", "26 failed")
	if !strings.HasPrefix(out, `6 changed from deny by default to permit by clause "npm"`) || strings.Count(out, "\n") > 24 {
		t.Error(out)
	}
}
