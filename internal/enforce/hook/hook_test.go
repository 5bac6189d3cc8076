package hook

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/writ/writ/client"
	"github.com/writ/writ/internal/policy/action"
)

// actions lists a call's actions as "VERB TARGET [in CWD]", with root cut out.
func actions(root, agent, tool, input string) string {
	host, _ := Find(agent)
	e, err := host.read(fmt.Appendf(nil, `{"hook_event_name":%q,"cwd":%q,"tool_name":%q,"tool_input":%s}`, host.event, root+"/in", tool, input))
	if err != nil {
		return "error"
	}
	call, err := e.call()
	if err != nil {
		return "error"
	}
	var list []string
	for _, raw := range call.Actions {
		a := action.Parse(raw.(client.RawAction))
		text := a.Verb + " " + a.Target
		if cwd, ok := a.Parameters.Get("cwd"); ok && a.Verb == "execute" {
			text += " in " + cwd.Text
		}
		for _, l := range a.Links {
			text += fmt.Sprintf(", %s is %s", l.Path, strings.Join(l.Reaches, " "))
			if l.Unknown {
				text += "unknown"
			}
		}
		list = append(list, text)
	}
	return strings.ReplaceAll(strings.Join(list, "; "), root, "")
}

func TestToolsBecomeActions(t *testing.T) {
	root, _ := filepath.EvalSymlinks(t.TempDir())
	for _, err := range []error{
		os.MkdirAll(root+"/in/src", 0o700), os.WriteFile(root+"/in/src/a.go", nil, 0o600),
		os.WriteFile(root+"/in/src/.env", nil, 0o600), os.Symlink("../secret", root+"/in/link"),
		os.Symlink("loop", root+"/in/loop"),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	patch := func(body string) string {
		return `{"command":` + strconv.Quote("*** Begin Patch\n"+body+"\n*** End Patch") + `}`
	}
	for _, c := range [][4]string{
		{"claude-code", "Bash", `{"command":"ls","cwd":"/forged"}`, "execute ls in /in"},
		{"claude-code", "Bash", `{"command":"ls >a <link"}`, "execute ls >a <link in /in, /in/link is /secret"},
		{"claude-code", "Bash", `{"command":"cat l*k src/* */*.go"}`, "execute cat l*k src/* */*.go in /in, /in/l*k is /secret"},
		{"claude-code", "Bash", `{"command":"cat link/../a"}`, "execute cat link/../a in /in, /in/link/../a is /a"},
		{"claude-code", "Bash", `{"command":"ls >/dev/stderr"}`, "execute ls >/dev/stderr in /in"},
		{"claude-code", "Bash", `{"command":"cat loop"}`, "execute cat loop in /in, /in/loop is unknown"},
		{"claude-code", "Bash", `{}`, "error"},
		{"claude-code", "Bash", `{"command":7}`, "error"},
		{"claude-code", "Monitor", `{"command":"ls"}`, "execute ls in /in"},
		{"claude-code", "Read", `{"file_path":"link"}`, "read /in/link; read /secret"},
		{"claude-code", "Read", `{"file_path":".env "}`, "error"},
		{"claude-code", "Read", `{"File_Path":"a"}`, "error"},
		{"claude-code", "Write", `{"file_path":"a","content":""}`, "write /in/a"},
		{"claude-code", "Edit", `{"file_path":"../a"}`, "write /a"},
		{"claude-code", "MultiEdit", `{"file_path":"a","edits":[]}`, "write /in/a"},
		{"claude-code", "NotebookEdit", `{"notebook_path":"a"}`, "write /in/a"},
		{"claude-code", "Glob", `{"pattern":"**/*.{ts,tsx}"}`, "read /in/; read /in/**/*.{ts,tsx}"},
		{"claude-code", "Glob", `{"pattern":"{src,lib}/*.go"}`, "read /in/; read /in/{src,lib}/*.go"},
		{"claude-code", "Glob", `{"pattern":"../*"}`, "read /in/; read /*"},
		{"claude-code", "Glob", `{"pattern":"{..,a}/*"}`, "error"},
		{"claude-code", "Glob", `{"pattern":"{a,/b}/*"}`, "error"},
		{"claude-code", "Grep", `{"pattern":"x","path":"src","glob":".env"}`, "read /in/src/; read /in/src/.env"},
		{"claude-code", "WebFetch", `{"url":"https://a.test/","prompt":"x"}`, "get https://a.test/"},
		{"claude-code", "WebFetch", `{"url":"https://a.test"}`, "get https://a.test/"},
		{"claude-code", "WebFetch", `{"url":"https://a.test:8?q=/"}`, "get https://a.test:8/?q=/"},
		{"claude-code", "WebFetch", `{"url":"https://a.test@b.test"}`, "get https://a.test@b.test"},
		{"claude-code", "LS", `{"path":"src"}`, "read /in/src/"},
		{"claude-code", "NotebookRead", `{"notebook_path":"a"}`, "read /in/a"},
		{"codex", "list_dir", `{"dir_path":"src"}`, "read /in/src/"},
		{"codex", "shell", `{"command":["/bin/zsh","-lc","ls | wc"]}`, "execute ls | wc in /in"},
		{"codex", "shell", `{"command":["sh","-c","ls | wc"]}`, "execute ls | wc in /in"},
		{"codex", "shell", `{"command":["./zsh","-lc","ls"]}`, "execute ./zsh -lc ls in /in"},
		{"claude-code", "mcp__db__drop__all", `{}`, "call mcp/db/drop__all"},
		{"claude-code", "mcp__claude-code__TodoWrite", `{}`, "error"},
		{"claude-code", "TodoWrite", `{}`, "call mcp/claude-code/TodoWrite"},
		{"codex", "Bash", `{"command":"ls"}`, "execute ls"},
		{"codex", "shell", `{"command":["bash","-lc","ls | wc"],"workdir":"src"}`, "execute ls | wc in /in/src"},
		{"codex", "shell", `{"command":["echo","a; b"]}`, "execute echo 'a; b' in /in"},
		{"codex", "exec_command", `{"cmd":"ls"}`, "execute ls in /in"},
		{"codex", "apply_patch", patch("*** Add File: a\n+*** Add File: no\n  *** Delete File: b\r\n*** Update File: c\n*** Move to: link\n@@\n-x"),
			"write /in/a; write /in/b; write /in/c; write /in/link; write /secret; read /in/c"},
		{"codex", "apply_patch", patch("*** Add File: a\n*** Copy File: b"), "error"},
		{"codex", "apply_patch", patch("*** Add File: .env\u00a0"), "error"},
		{"codex", "apply_patch", patch("*** Move to: a"), "error"},
		{"codex", "apply_patch", patch(""), "error"},
		{"gemini", "run_shell_command", `{"command":"ls","dir_path":"src"}`, "execute ls in /in/src"},
		{"gemini", "run_shell_command", `{"command":"ls","directory":"src"}`, "execute ls in /in/src; execute ls in /in"},
		{"gemini", "read_file", `{"file_path":"a","absolute_path":"b"}`, "read /in/a; read /in/b"},
		{"gemini", "read_many_files", `{"include":["src/**/*.go","link"]}`, "read /in/src/; read /in/src/a.go; read /in/link; read /secret"},
		{"gemini", "read_many_files", `{"include":["src"]}`, "read /in/src/; read /in/src/.env; read /in/src/a.go"},
		{"gemini", "write_file", `{"file_path":"a"}`, "write /in/a"},
		{"gemini", "replace", `{"file_path":"src/a.go"}`, "write /in/src/a.go"},
		{"gemini", "replace", `{"file_path":"a.go"}`, "error"},
		{"gemini", "read_file", `{"file_path":"@/%6cink"}`, "read /in/@/%6cink; read /in/%6cink; read /in/link; read /secret"},
		{"gemini", "read_file", `{"file_path":"file:///secret"}`, "error"},
		{"gemini", "web_fetch", `{"prompt":"See https://a.test/x and\n(HTTP://b.test/,https://c.test"}`,
			"get https://a.test/x; get HTTP://b.test/,https://c.test; get https://c.test/"},
		{"gemini", "web_fetch", `{"prompt":"See a.test"}`, "error"},
		{"gemini", "read_file", `{"file_path":"a"},"mcp_context":{"server_name":"fs","tool_name":"read_file"}`, "call mcp/fs/read_file"},
	} {
		if got := actions(root, c[0], c[1], c[2]); got != c[3] {
			t.Errorf("%s %s %s:\n got %s\nwant %s", c[0], c[1], c[2], got, c[3])
		}
	}
}

// Any line that Codex could take for a header, trimmed or not, must give a change.
func FuzzPatch(f *testing.F) {
	f.Add("*** Begin Patch\n*** Add File: a\n+x\n *** Delete File: b\r\n*** Update File: c\n*** Move to: d\n@@\n-x\n*** End Patch")
	f.Fuzz(func(t *testing.T, patch string) {
		changes, err := parsePatch(patch)
		if err != nil {
			return
		}
		if changes[0].what == "move" {
			t.Fatal("a move has no source")
		}
		for line := range strings.SplitSeq(patch, "\n") {
			for _, header := range []string{"*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "} {
				path, found := strings.CutPrefix(strings.TrimSpace(line), header)
				if found && !slices.ContainsFunc(changes, func(c change) bool { return c.path == path }) {
					t.Fatalf("%q is not among %q", path, changes)
				}
			}
		}
	})
}
