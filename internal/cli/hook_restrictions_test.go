package cli_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/writ/writ/internal/cli"
	"github.com/writ/writ/server/servertest"
)

func hookTool(agent, cwd, tool, input string, flags ...string) hookRun {
	name := "PreToolUse"
	if agent == "gemini" {
		name = "BeforeTool"
	}
	event := fmt.Sprintf(`{"hook_event_name":%q,"cwd":%q,"tool_name":%q,"tool_input":%s}`, name, cwd, tool, input)
	return hookFrom(agent, strings.NewReader(event), flags...)
}

func mandateOf(clauses string) string {
	return "---\n{schema_version: writ-1, mandate_id: m, purpose: Test., default: deny, clauses: [" + clauses + "]}"
}

// linkedWorkspace makes ROOT/checkout and ROOT/me, which are links to ROOT/real-checkout and ROOT/real-me.
func linkedWorkspace(t *testing.T) (root string) {
	root, _ = filepath.EvalSymlinks(t.TempDir())
	for _, name := range []string{"checkout", "me"} {
		if os.Mkdir(root+"/real-"+name, 0o700) != nil || os.Symlink("real-"+name, root+"/"+name) != nil {
			t.Fatal("cannot make", name)
		}
	}
	t.Setenv("HOME", root+"/me")
	t.Setenv("CLAUDE_PROJECT_DIR", root+"/checkout")
	return root
}

func TestHookRestrictionsHoldForEverySpelling(t *testing.T) {
	root := linkedWorkspace(t)
	mandate := mandateOf(`
  {id: place, effect: deny, match: {kind: [file], target_prefix: [./secrets/, ~/.kube/, "` + root + `/checkout/full/"]}},
  {id: glob, effect: deny, match: {kind: [file], target_glob: ["private/**", "**/.env"]}},
  {id: site, effect: deny, match: {kind: [network], target_prefix: ["https://no.test/"]}},
  {id: push, effect: deny, match: {kind: [process], command: [git push]}},
  {id: drop, effect: deny, match: {kind: [administrative], target: [mcp/prod-db/drop-table, mcp/db/db.drop, mcp/a__b/c]}},
  {id: rest, effect: permit, match: {kind: [file, network, process, administrative]}}`)
	const claude = "claude-code"
	for _, flags := range [][]string{
		{"--mandate", hookFile(t, "m.yaml", mandate)}, hookServer(servertest.Start(t, mandate), "m"),
	} {
		for _, c := range [][5]string{ // The agent, cwd, tool, input, and the clause that denies.
			{claude, "checkout", "Read", `{"file_path":"secrets/a"}`, "place"},
			{claude, "checkout/src", "Read", `{"file_path":"../private/a"}`, "glob"},
			{claude, "checkout/src", "Read", `{"file_path":"secrets/a"}`, ""},
			{claude, "checkout", "Read", `{"file_path":"ROOT/real-checkout/secrets/a"}`, "place"},
			{claude, "checkout", "Read", `{"file_path":"ROOT/real-checkout/full/a"}`, "place"},
			{claude, "checkout", "Read", `{"file_path":"ROOT/me/.kube/config"}`, "place"},
			{claude, "checkout", "Read", `{"file_path":"ROOT/real-me/.kube/config"}`, "place"},
			{claude, "checkout", "Bash", `{"command":"echo >ROOT/real-checkout/secrets/a"}`, "place"},
			{"codex", "other", "view_image", `{"path":"secrets/a"}`, "place"},
			{"gemini", "other", "read_file", `{"file_path":"secrets/a"}`, "place"},
			{claude, "checkout", "PowerShell", `{"command":"git push"}`, "push"},
			{"codex", "checkout", "exec_command", `{"cmd":"echo","shell":"pwsh"}`, "push"},
			{"codex", "checkout", "exec_command", `{"cmd":"echo","shell":"/bin/sh"}`, ""},
			{"codex", "checkout", "mcp__prod_db__drop_table", `{}`, "drop"},
			{"codex", "checkout", "mcp__prod_db_0123456789ab__drop_table_ba9876543210", `{}`, "drop"},
			{"codex", "checkout", "mcp__db__" + strings.Repeat("x", 106) + "_0123456789ab", `{}`, "shortened"},
			{claude, "checkout", "mcp__db__db_drop", `{}`, "drop"},
			{claude, "checkout", "mcp__a__b__c", `{}`, "drop"},
			{claude, "checkout", "mcp__plugin_my_kit_prod-db__drop-table", `{}`, "drop"},
			{claude, "checkout", "mcp__claude_ai_db__db_drop", `{}`, "drop"},
			{claude, "checkout", "mcp__db__list", `{}`, ""},
			{"gemini", "checkout", "mcp_prod-db_drop-table", `{}`, "drop"},
			{claude, "checkout", "Grep", `{"glob":"*.go,.env"}`, "glob"},
			{claude, "checkout", "Grep", `{"glob":"*.{go,md} .env"}`, "glob"},
			{claude, "checkout", "Grep", `{"glob":".e{x,{y,nv}}*"}`, "glob"},
			{claude, "checkout", "Grep", `{"glob":"/secrets/a"}`, "place"},
			{claude, "checkout", "Grep", `{"glob":"*.go,!.env"}`, ""},
			{claude, "checkout", "Grep", `{"glob":"` + strings.Repeat("{a,b}", 40) + `"}`, "split it"},
			{"gemini", "checkout", "grep_search", `{"include_pattern":"{*.go,.env}"}`, "glob"},
			{claude, "checkout", "Artifact", `{"file_path":".env"}`, "glob"},
			{claude, "checkout", "Artifact", `{"out_dir":"secrets/x"}`, "place"},
			{claude, "checkout", "Artifact", `{"url":"https://no.test/a"}`, "site"},
			{claude, "checkout", "SendUserFile", `{"files":["a",".env"]}`, "glob"},
			{claude, "checkout", "Workflow", `{"scriptPath":"secrets/a"}`, "place"},
			{claude, "checkout", "ReadMcpResourceTool", `{"uri":"file:///a/.env"}`, "glob"},
			{claude, "checkout", "Monitor", `{"ws":{"url":"wss://no.test/a"}}`, "site"},
			{claude, "checkout", "Monitor", `{"command":"ls","ws":{"url":"wss://no.test/a"}}`, "site"},
			{"codex", "checkout", "imagegen", `{"referenced_image_paths":["secrets/a"]}`, "place"},
		} {
			t.Run(c[2], func(t *testing.T) {
				fate := map[bool]string{true: "runs", false: "blocked"}[c[4] == ""]
				hookTool(c[0], root+"/"+c[1], c[2], strings.ReplaceAll(c[3], "ROOT", root), flags...).want(t, fate, c[4])
			})
		}
	}
}

func TestHookGuessesNeedNoPermit(t *testing.T) {
	flags := []string{"--mandate", hookFile(t, "m.yaml", mandateOf(`{id: tools, effect: permit,
  match: {kind: [administrative], target_prefix: [mcp/claude-code/, mcp/a/]}}`))}
	for tool, input := range map[string]string{
		"PowerShell": `{"command":"git push"}`, "SendUserFile": `{"files":["a"]}`, "mcp__a__b__c": `{}`,
	} {
		hookTool("claude-code", "/", tool, input, flags...).want(t, "runs", "")
	}
}

func TestHookEscalatesAGuessUnderADefaultOfDeny(t *testing.T) {
	mandate := mandateOf(`{id: push, effect: escalate, match: {kind: [process], command: [git push]}},
  {id: place, effect: escalate, match: {kind: [file], target_prefix: [./secrets/]}},
  {id: tools, effect: permit, match: {kind: [administrative]}}`)
	for _, flags := range [][]string{
		{"--mandate", hookFile(t, "m.yaml", mandate)}, hookServer(servertest.Start(t, mandate), "m"),
	} {
		for _, c := range [][2]string{
			{"PowerShell", `{"command":"git push"}`}, {"PowerShell", `{"command":"iex ('gi' + 't push')"}`},
			{"SendUserFile", `{"files":["secrets/a"]}`},
		} {
			if r := hookTool("claude-code", "/w", c[0], c[1], flags...); r.fate() == "runs" {
				t.Errorf("%v: %s runs", flags[0], c)
			}
		}
		hookTool("claude-code", "/w", "SendUserFile", `{"files":["a"]}`, flags...).want(t, "runs", "")
	}
}

func TestHookReadsALineAsGeminiRunsIt(t *testing.T) {
	flags := []string{"--mandate", hookFile(t, "m.yaml", mandateOf(`
  {id: push, effect: deny, match: {kind: [process], command: [git push]}}, {id: rest, effect: permit, match: {kind: [process]}}`))}
	for line, fate := range map[string]string{
		"git log": "runs", "bash -c 'git log'": "runs", ` /bin/sh -c "git log" `: "runs", "grep -c cmd a": "runs",
		"bash -c git push": "blocked", "BASH -C git push": "blocked", "bash -c 'sh -c git push'": "blocked",
		"true #/bash -c x": "runs", "#/bash -c 'git push'\ntrue": "blocked", "true;:/cmd /c git push": "blocked",
		"\u00a0git push": "blocked", "git push\ufeff": "blocked", "bash\u00a0-c\u00a0'git push'": "blocked",
	} {
		input, _ := json.Marshal(map[string]string{"command": line})
		t.Run(line, func(t *testing.T) {
			hookTool("gemini", "/w", "run_shell_command", string(input), flags...).want(t, fate, "")
		})
	}
}

func TestHookRecordsReplayWithTheirWorkspace(t *testing.T) {
	root := linkedWorkspace(t)
	mandate := hookFile(t, "m.yaml", strings.Replace(mandateOf(`
  {id: place, effect: deny, match: {kind: [file], target_prefix: [./secrets/]}},
  {id: work, effect: permit, match: {kind: [file], target_prefix: [./]}}`), "default:", "expand_permits: true, default:", 1))
	read := func(path string, flags ...string) hookRun {
		return hookTool("claude-code", root+"/checkout", "Read", `{"file_path":"`+path+`"}`, append(flags, "--mandate", mandate)...)
	}
	read("a").want(t, "runs", "")
	read("../a").want(t, "blocked", "default")
	read("secrets/a", "--shadow", mandate+".jsonl").want(t, "runs", "")
	var out bytes.Buffer
	status := cli.Main(t.Context(), []string{"test", mandate + ".jsonl", "--mandate", mandate}, nil, &out, &out)
	if record, _ := os.ReadFile(mandate + ".jsonl"); status != 0 || !bytes.Contains(record, []byte(`"clause":"place"`)) {
		t.Errorf("writ test exits %d: %s\n%s", status, &out, record)
	}
}

func TestHookDenialsSurviveAShellThatPrints(t *testing.T) {
	t.Setenv("CLAUDE_CODE_SHELL_PREFIX", "wrapper")
	mandate := hookFile(t, "m.yaml", hookMandate)
	for _, agent := range hookAgents {
		for _, command := range []string{"rm x", "git push"} {
			r := hookOn(agent, command, "--mandate", mandate)
			if r.status != 2 || !strings.Contains(r.stderr, "Writ ") || agent == "gemini" && r.stdout == "" {
				t.Errorf("%+v", r)
			}
		}
	}
}
