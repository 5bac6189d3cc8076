package cli_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/server/servertest"
)

// knowing is a mandate that knows programs, and asks about what no clause covers.
func knowing(clauses string) string {
	return strings.Replace(mandateOf(clauses), "default: deny",
		"default: escalate, expand_permits: true, know_programs: true, ask_about: [unknown_path, credential]", 1)
}

const workInCheckout = `
  {id: secrets, effect: deny, match: {kind: [file], target_glob: ["**/.env", "private/**"]}},
  {id: reboot, effect: deny, match: {kind: [process], command: [reboot]}},
  {id: programs, effect: permit, match: {kind: [process], command: [cat, ls, echo, cd, psql, curl]}},
  {id: work, effect: permit, match: {kind: [file], target_prefix: [./]}}`

// plant makes files below root. Text that begins with "-> " makes a link.
func plant(t *testing.T, root string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(root, name)
		err := os.MkdirAll(filepath.Dir(path), 0o700)
		if to, link := strings.CutPrefix(text, "-> "); err == nil && link {
			err = os.Symlink(to, path)
		} else if err == nil {
			err = os.WriteFile(path, []byte(text), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

func jsonOf(pairs ...string) string {
	object := map[string]string{}
	for i := 0; i < len(pairs); i += 2 {
		object[pairs[i]] = pairs[i+1]
	}
	text, _ := json.Marshal(object)
	return string(text)
}

func TestHookFollowsLinksInArguments(t *testing.T) {
	root := linkedWorkspace(t)
	plant(t, root, map[string]string{
		"real-checkout/.env": "", "real-checkout/src/a.go": "", "real-checkout/docs/a.md": "", "out/deep/x": "",
		"real-checkout/notes": "-> .env", "real-checkout/docs/b.md": "-> ../.env", "real-checkout/away": "-> ../out/deep",
		"real-checkout/near": "-> src", "real-checkout/loop": "-> loop", "real-me/co": "-> ../real-checkout",
		"real-checkout/lib/one": "-> ../docs",
	})
	mandate := knowing(workInCheckout)
	for _, flags := range [][]string{
		{"--mandate", hookFile(t, "m.yaml", mandate)}, hookServer(servertest.Start(t, mandate), "m"),
	} {
		for line, fate := range map[string]string{
			"cat src/a.go": "runs", "cat near/a.go": "runs", "cat src/*.go": "runs", "cat near/*.go": "runs",
			"cat docs/a*.md": "runs", "cat ~/co/src/a.go": "runs", "ls " + root + "/checkout": "runs", "ls": "runs",
			"cat notes": "blocked", "echo > notes": "blocked", "cat docs/*.md": "blocked", "cat lib/*/*.md": "blocked",
			"cd docs && cat b.md": "blocked", "cat ~/co/private/a": "blocked",
			"cat away/x": "asks", "cat away/*.txt": "asks", "cat away/../src/a.go": "asks", "cat loop": "asks",
		} {
			t.Run(line, func(t *testing.T) {
				hookTool("claude-code", root+"/checkout", "Bash", jsonOf("command", line), flags...).want(t, fate, "")
			})
		}
	}
	// Without know_programs, arguments are no files. Under the first format, only a redirection's link is.
	first := `{"schema_version":"0.2-draft","mandate_id":"m","purpose":"Test.","default":"deny","clauses":[
		{"id":"all","effect":"permit","match":{"kind":["process"]}}]}`
	for _, mandate := range []string{mandateOf(workInCheckout), first} {
		flags := []string{"--mandate", hookFile(t, "m.yaml", mandate)}
		for line, fate := range map[string]string{"cat notes": "runs", "cat < notes": "blocked", "cat < loop": "blocked"} {
			hookTool("claude-code", root+"/checkout", "Bash", jsonOf("command", line), flags...).want(t, fate, "")
		}
	}
}

func TestHookKnowsALinkedCheckoutByEitherName(t *testing.T) {
	root := linkedWorkspace(t)
	names := []string{root + "/checkout", root + "/real-checkout"}
	under := func(mandate string) []string { return []string{"--mandate", hookFile(t, "m.yaml", knowing(mandate))} }
	for i := range 8 {
		project, cwd, dir := names[i&1], names[i>>1&1], names[i>>2]
		t.Setenv("CLAUDE_PROJECT_DIR", project)
		for _, c := range [][3]string{
			{"Write", jsonOf("file_path", dir+"/a"), "runs"}, {"Bash", jsonOf("command", "cat b "+dir+"/a > c"), "runs"},
			{"Glob", jsonOf("pattern", "**/*.{ts,tsx}"), "runs"}, {"Grep", jsonOf("path", dir, "glob", "*.go"), "runs"},
			{"Read", jsonOf("file_path", dir+"/private/a"), "blocked"},
			{"Bash", jsonOf("command", "cat "+dir+"/private/a"), "blocked"},
		} {
			hookTool("claude-code", cwd, c[0], c[1], under(workInCheckout)...).want(t, c[2], "")
		}
	}
	// A permit for the real name serves, and does not outrank a later denial by the other.
	t.Setenv("CLAUDE_PROJECT_DIR", names[0])
	byName := under(fmt.Sprintf(`{id: work, effect: permit, match: {kind: [file], target_prefix: ["%s/"]}},
  {id: key, effect: deny, match: {kind: [file], target: ["%s/key"]}},
  {id: echo, effect: permit, match: {kind: [process], command: [echo]}}`, names[1], names[0]))
	for _, dir := range names {
		hookTool("claude-code", dir, "Write", jsonOf("file_path", "a"), byName...).want(t, "runs", "")
		hookTool("claude-code", dir, "Write", jsonOf("file_path", "key"), byName...).want(t, "blocked", "key")
		hookTool("claude-code", dir, "Bash", jsonOf("command", "echo > key"), byName...).want(t, "blocked", "key")
	}
	// A link that the agent makes does not lend its place's permit to the checkout.
	plant(t, root, map[string]string{"tmp/mine": "-> ../real-checkout"})
	flags := []string{"--mandate", hookFile(t, "m.yaml", knowing(strings.Replace(workInCheckout, "[./]", `["`+root+`/tmp/"]`, 1)))}
	hookTool("claude-code", names[0], "Write", jsonOf("file_path", root+"/tmp/a"), flags...).want(t, "runs", "")
	hookTool("claude-code", names[0], "Write", jsonOf("file_path", root+"/tmp/mine/a"), flags...).want(t, "asks", "")
	hookTool("claude-code", names[0], "Bash", jsonOf("command", "echo >"+root+"/tmp/mine/a"), flags...).want(t, "asks", "")
}

var requestID = regexp.MustCompile(`req_\w+`)

// approveOnly approves the one request that a call has opened, and returns it as text.
func approveOnly(t *testing.T, server *servertest.Server, r hookRun) string {
	t.Helper()
	ids := requestID.FindAllString(r.want(t, "blocked", "req_").stderr, -1)
	if len(ids) != 1 {
		t.Fatalf("%d requests: %+v", len(ids), r)
	}
	inbox := writv1.NewApprovalServiceClient(server.Conn(server.ApproverKey))
	reply, err := inbox.Approve(t.Context(), &writv1.ApproveRequest{RequestId: ids[0]})
	if err != nil {
		t.Fatal(err)
	}
	return reply.String()
}

func patchOf(body string) string {
	return jsonOf("command", "*** Begin Patch\n"+body+"\n*** End Patch")
}

func TestHookAsksOnceForACallHoweverItIsWorded(t *testing.T) {
	root := linkedWorkspace(t)
	plant(t, root, map[string]string{"out/link": "-> file"})
	server := servertest.Start(t, knowing(strings.Replace(workInCheckout, "{id: programs", `
  {id: gone, effect: escalate, match: {kind: [file], verb: [delete]}},
  {id: two, effect: escalate, match: {kind: [file], target_glob: ["**/two"]}, approval: {quorum: 2}},
  {id: programs`, 1)))
	flags, link := hookServer(server, "m"), root+"/out/link"
	for _, c := range [][5]string{ // The agent, tool, input, reworded input, and what the approver must be shown.
		{"gemini", "write_file", jsonOf("file_path", link), jsonOf("file_path", link, "wait_for_previous", "true"), "out/file"},
		{"codex", "exec_command", jsonOf("cmd", "echo >"+link, "justification", "a"), jsonOf("cmd", "echo >"+link, "timeout_ms", "1"), "out/file"},
		{"gemini", "replace", jsonOf("file_path", link, "instruction", "a"), jsonOf("file_path", link, "instruction", "b"), "out/file"},
		{"gemini", "web_fetch", jsonOf("prompt", "See https://a.test"), jsonOf("prompt", "Read https://a.test"), "a.test"},
		{"codex", "apply_patch", patchOf("*** Add File: ../a\n+one\n*** Add File: ../b\n+second-text"), "", "second-text"},
		{"codex", "apply_patch", patchOf("*** Add File: a\n+one\n*** Delete File: b\n*** Delete File: c"), "", "checkout/c"},
	} {
		send := func(input string) hookRun { return hookTool(c[0], root+"/checkout", c[1], input, flags...) }
		if shown := approveOnly(t, server, send(c[2])); !strings.Contains(shown, c[4]) {
			t.Errorf("%s is not in %s", c[4], shown)
		}
		if c[3] == "" {
			c[3] = c[2]
		}
		send(c[3]).want(t, "runs", "")
		send(c[2]).want(t, "blocked", "req_")
	}
	// An unknown tool's description is data, and a smaller quorum does not stand for a larger.
	for _, tool := range []string{"mcp__hub__post", "post"} {
		approveOnly(t, server, hookTool("codex", root, tool, jsonOf("description", "a"), flags...))
		hookTool("codex", root, tool, jsonOf("description", "b"), flags...).want(t, "blocked", "req_")
	}
	r := hookTool("codex", root+"/checkout", "apply_patch", patchOf("*** Add File: ../one\n*** Add File: two"), flags...)
	if len(requestID.FindAllString(r.stderr, -1)) != 2 {
		t.Errorf("%+v", r)
	}
}

func TestHookChargesACommandAndTheFileBehindItsLink(t *testing.T) {
	root := linkedWorkspace(t)
	plant(t, root, map[string]string{"free/link": "-> ../paid/a", "paid/link": "-> b"})
	flags := hookServer(servertest.Start(t, strings.Replace(mandateOf(`
  {id: echo, effect: permit, budgets: [b], match: {kind: [process], command: [echo]}},
  {id: paid, effect: permit, budgets: [b], match: {kind: [file], target_glob: ["**/paid/*"]}},
  {id: free, effect: permit, match: {kind: [file]}}`), "clauses:", "budgets: [{id: b, max_count: 4, window: 1h}], clauses:", 1)), "m")
	for _, c := range [][2]string{{"echo > free/link", "runs"}, {"echo > paid/link", "runs"}, {"echo", "blocked"}} {
		hookTool("claude-code", root, "Bash", jsonOf("command", c[0]), flags...).want(t, c[1], "")
	}
}

func TestHookFindsWhereCodexRunsACommand(t *testing.T) {
	root := linkedWorkspace(t)
	project := root + "/real-checkout"
	plant(t, root, map[string]string{"real-checkout/private/a": "", "real-checkout/src/a": "", "other/a": ""})
	t.Chdir(project)
	flags := []string{"--mandate", hookFile(t, "m.yaml", knowing(workInCheckout))}
	transcript := func(calls ...string) string {
		text := fmt.Sprintf(`{"type":"turn_context","payload":{"cwd":%q}}`+"\n", project)
		for _, arguments := range calls {
			text += fmt.Sprintf(`{"type":"response_item","payload":{"type":"function_call","call_id":"c1","arguments":%q}}`+"\n", arguments)
		}
		return `"` + hookFile(t, "t.jsonl", text) + `"`
	}
	in := func(pairs ...string) string { return jsonOf(append(pairs, "cmd", "cat a")...) }
	const unknown = "is not given"
	for _, c := range [][4]string{ // The transcript, the event's cwd, the command, and why it is stopped.
		{transcript(in()), project, "cat a", ""},
		{transcript(in("workdir", "src")), project + "/src", "cat a", ""},
		{transcript(in("workdir", "private")), project + "/private", "cat a", "secrets"},
		{transcript(in("workdir", "private")), project, "cat a", "secrets"}, // An older Codex.
		{transcript(in("workdir", "private", "Workdir", "src")), project, "cat a", "secrets"},
		{transcript(in("workdir", root+"/other")), root + "/other", "cat a", "default"},
		{transcript(in("shell", "pwsh")), project, "cat a", "reboot"},
		{transcript(in(), in("workdir", "private")), project, "cat a", unknown},
		{transcript(in()), project, "cat b", unknown},
		{transcript(), project, "cat a", unknown},
		{`"/missing"`, project, "cat a", unknown},
		{"null", project, "cat a", unknown},
		{"null", root + "/other", "cat " + root + "/other/a", "default"},
	} {
		event := fmt.Sprintf(`{"hook_event_name":"PreToolUse","transcript_path":%s,"cwd":%q,"tool_use_id":"c1",`+
			`"tool_name":"Bash","tool_input":{"command":%q}}`, c[0], c[1], c[2])
		hookFrom("codex", strings.NewReader(event), flags...).want(t, map[bool]string{true: "runs", false: "blocked"}[c[3] == ""], c[3])
	}
}
