package proxy

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/writ/writ/internal/enforce"
	"github.com/writ/writ/internal/policy"
)

func TestARelativePathIsJudgedFromItsBase(t *testing.T) {
	root := workspace(t)
	must(0, os.Mkdir(root+"/docs", 0o700))
	must(0, os.Symlink("../dir", root+"/docs/more"))
	must(0, os.Symlink(".", root+"/docs/loop"))
	m := must(ParseMap(fmt.Appendf(nil, `base: %q
tools:
  read: [{kind: file, verb: read, path: file name}]
  add: [{kind: file, verb: read, path: files, list: true, tree: files, base: repo}]`, root)))
	for _, c := range []struct{ tool, arguments, want string }{
		{"read", `{"file name":"."}`, "read /"},
		{"read", `{"file name":"link/a b"}`, "read /link/a b, read /dir/a b"},
		{"read", `{"file name":"link/../a"}`, `the path "link/../a" must be written without ".."`},
		{"read", `{"file name":"~/a"}`, `the path "~/a" must be absolute, without ~ or quotes`},
		{"add", `{"repo":"dir","files":["a","sub","@/b"]}`, "read /dir/a, read /dir/sub/, read /dir/sub/file, read /b"},
		{"add", `{"repo":".","files":["docs"]}`,
			"read /docs/, read /docs/loop, read /docs/more, read /dir/, read /dir/sub/, read /dir/sub/file"},
		{"add", `{"repo":"dir","files":[".[e]nv"]}`, `the path ".[e]nv" could be read as a pattern: name each file`},
		{"add", `{"repo":"dir","files":[":/"]}`, `the path ":/" could be read as a pattern: name each file`},
		{"add", `{"repo":"@/link/..","files":["a"]}`, `the path "/link/.." must be written without ".."`},
		{"add", `{"files":["a"]}`, `the argument "repo" must be a string that is not empty`},
	} {
		if got := actions(t, m, root, c.tool, c.arguments); got != c.want {
			t.Errorf("%s: got %s", c.arguments, got)
		}
	}
}

func TestTheServerGetsThePathThatWasJudged(t *testing.T) {
	w, root := withoutWrit(t), workspace(t)
	w.Name, w.Agent, w.Map = "s", "a", must(ParseMap(FilesystemMap)).In(root)
	w.Gate = enforce.Local(policy.Compile([]byte(`{"schema_version":"writ-1","mandate_id":"m","purpose":"A test.",
		"default":"deny","clauses":[{"id":"a","effect":"permit","match":{"kind":["file"]}}]}`)))
	sent := callWith(1, "read_file", `{"n": 1.50, "x":{"path":"a"}, "path" : "@a" }`)
	contains(t, w.mirror().ask(strings.ReplaceAll(sent, "@", "")), strings.ReplaceAll(sent, "@", root+"/"))
	header := http.Header{paramHeader + "Path": {"a"}}
	contains(t, post(w.listen(w.endpoint(replying)), callWith(1, "read_file", `{"path":"a"}`), header), "disagrees")
}

func TestGitSaysWhichFilesACallWouldShow(t *testing.T) {
	root := must(filepath.EvalSymlinks(t.TempDir()))
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	script := exec.Command("sh", "-ec", `git init -q; git config user.name a; git config user.email a@example.com
		mkdir sub; echo 1 >.env; echo 1 >sub/a; echo 1 >b; git add .; git commit -qm one
		git mv .env moved; git commit -qm two
		echo 2 >b; git add b; echo 2 >sub/a; echo 2 >.env; echo 2 >"sub/c d"; echo x >.git/info/exclude; echo 2 >x
		git init -q sub/.other; echo .other >>.git/info/exclude; git rev-parse HEAD~1:.env`)
	script.Dir = root
	blob, m := strings.TrimSpace(string(must(script.Output()))), must(ParseMap(GitMap)).In(root)
	for _, c := range []struct{ tool, argument, want string }{
		{"git_status", `"":0`, "read /"},
		{"git_diff_unstaged", `"":0`, "read /, read /sub/a"},
		{"git_diff_staged", `"":0`, "read /, read /b"},
		{"git_diff", `"target":"HEAD"`, "read /, read /b, read /sub/a"},
		{"git_diff", `"target":"HEAD~1"`, "read /, read /.env, read /b, read /moved, read /sub/a"},
		{"git_diff", `"target":"HEAD:sub"`, `the revision "HEAD:sub" does not name a commit`},
		{"git_diff", `"target":"--output=z"`, `the revision "--output=z" does not name a commit`},
		{"git_diff", `"target":"^HEAD"`, `the revision "^HEAD" does not name a commit`},
		{"git_show", `"revision":"HEAD"`, "read /, read /.env, read /moved"},
		{"git_show", `"revision":"HEAD~1"`, "read /, read /.env, read /b, read /sub/a"},
		{"git_show", `"revision":"HEAD~1:./.env"`, "read /, read /.env"},
		{"git_show", `"revision":"HEAD:sub/../b"`, `the revision "HEAD:sub/../b" must be written without ".."`},
		{"git_show", `"revision":":b"`, `the revision ":b" does not name a commit`},
		{"git_show", `"revision":"` + blob + `"`, `the revision "` + blob + `" does not name a commit`},
		{"git_add", `"files":["sub"]`, "read /, read /sub, read /sub/c d, read /sub/a"},
		{"git_add", `"files":["@/x"]`, "read /, read /x"},
		{"git_add", `"files":[".e*"]`, "read /, read /.e*, read /.env"},
		{"git_add", `"files":[":!sub"]`, "read /, read /.env"},
	} {
		if got := actions(t, m, root, c.tool, `{"repo_path":".",`+c.argument+`}`); got != c.want {
			t.Errorf("%s %s: got %s", c.tool, c.argument, got)
		}
	}
	for _, other := range []string{"sub", ".git", "sub/.other"} {
		contains(t, actions(t, m, root, "git_status", `{"repo_path":"`+other+`"}`), "not one of the map's repositories")
	}
}

func TestAMappedToolThatTheServerLacksIsNamedOnce(t *testing.T) {
	w := withoutWrit(t)
	log := w.logs()
	w.Map = must(ParseMap([]byte("tools:\n  a: &r [{kind: file, verb: read}]\n  slip: *r\n  b: *r")))
	w.Map.File = "map.yaml"
	p := w.mirror()
	for i, page := range []string{`[{"name":"a"}],"nextCursor":"c"`, `[{"name":"b"}]`, `[]`} {
		p.passes(request(i, "tools/list", "{}"))
		p.passes(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"result":{"tools":%s}}`, i, page))
	}
	if contains(t, receive(t, log), `map.yaml:3: warning: the server has no tool "slip"`); len(log) > 0 {
		t.Error(<-log)
	}
}
