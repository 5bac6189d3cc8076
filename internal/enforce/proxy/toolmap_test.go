package proxy

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/enforce/proxy/message"
)

const usersMap = `tools:
  delete_users: [{kind: administrative, verb: delete_user, target: ids, prefix: users/, list: true}]
resources: [{kind: network, verb: get, target: uri}]
prompts: [{kind: administrative, verb: get}]
`

var badMaps = map[string]string{
	`{}`:                                    "must be an object",
	`tool: {}`:                              "did you mean `tools`?",
	`tools: []`:                             "`tools` must be an object",
	`tools: {a: []}`:                        "one or more actions",
	`tools: {" a": []}`:                     "space around",
	`prompts: [{kind: file}]`:               "a kind and a verb",
	`prompts: [{kind: files}]`:              "`kind` must be one of",
	`prompts: [{paht: p}]`:                  "did you mean `path`?",
	`prompts: [{list: "true"}]`:             "true or false",
	`resources: [{kind: file, verb: read}]`: "target: uri",
	"\nbase: project":                       "full path",
	`repositories: [~/a]`:                   "full path",
	`prompts: [{kind: file, verb: read, path: p, base: /a}]`:  "names another argument",
	`prompts: [{kind: file, verb: read, path: p, git: dif}]`:  "did you mean `diff`?",
	`prompts: [{kind: file, verb: read, path: p, git: diff}]`: "`of` must be given",
	`prompts: [{kind: file, verb: read, git: names}]`:         "`git` needs",
	"tools:\n  a: [{kind: file\n  b: x":                       "",
	"tools:\n  a: x\n  a: y":                                  "",
	`prompts: [{kind: file, verb: read, list: true}]`:         "`list` needs",
	`prompts: [{kind: file, verb: read, tree: p}]`:            "`tree` needs",
	`prompts: [{kind: file, verb: read, path: p, prefix: p}]`: "`prefix` needs",
	`prompts: [{kind: file, verb: read, path: p, target: p}]`: "not both",
}

func TestABadMapNamesItsFault(t *testing.T) {
	for text, want := range badMaps {
		_, err := ParseMap([]byte(text))
		contains(t, fmt.Sprint(err), want)
		if cause, ok := errors.AsType[*canonjson.Error](err); !ok || cause.Pos.Line == 0 {
			t.Errorf("%q: %v has no line", text, err)
		}
	}
}

func TestAMapPutsListsResourcesAndPromptsUnderTheMandate(t *testing.T) {
	w := newWrit(t)
	resource := func(id int, uri string) string { return request(id, "resources/read", `{"uri":"`+uri+`"}`) }
	prompt := func(id int, name string) string { return request(id, "prompts/get", `{"name":"`+name+`"}`) }
	p := w.mirror()
	p.passes(resource(1, "https://other.example/a"))
	p.passes(prompt(2, "no"))
	p.end()

	w.Map = must(ParseMap([]byte("\uFEFF" + strings.ReplaceAll(usersMap, "\n", "\r\n"))))
	p = w.mirror()
	p.passes(resource(1, "https://docs.example/a"))
	p.passes(prompt(2, "ok"))
	p.passes(callWith(3, "delete_users", `{"ids":["a","b"]}`))
	contains(t, p.ask(resource(4, "https://other.example/a")), `"code":403,"message":"Writ: denied`)
	contains(t, p.ask(prompt(4, "no")), `"code":403,"message":"Writ: denied`)
	contains(t, p.ask(callWith(4, "Delete_Users", `{"ids":["a"]}`)), "must be spelled")
	for ids, want := range map[string]string{
		`["a","c","b"]`: "denied", `[]`: "must be a list", `"a"`: "must be a list", `["a",null]`: "must be a list", `["a",1]`: "must be a list",
		`["a"` + strings.Repeat(`,"a"`, maxActions) + `]`: "more than 1000",
	} {
		contains(t, p.ask(callWith(4, "delete_users", `{"ids":`+ids+`}`)), want)
	}
	p.end()
}

// workspace holds dir/sub/file, and link, which leads to dir.
func workspace(t *testing.T) string {
	root := must(filepath.EvalSymlinks(t.TempDir()))
	if err := errors.Join(os.MkdirAll(root+"/dir/sub", 0o700), os.WriteFile(root+"/dir/sub/file", nil, 0o600), os.Symlink("dir", root+"/link")); err != nil {
		t.Fatal(err)
	}
	return root
}

// actions lists a call's actions on files, or its error. In the arguments, @ stands for root.
func actions(t *testing.T, m Map, root, tool, arguments string) string {
	msg := must(message.Read([]byte(callWith(1, tool, strings.ReplaceAll(arguments, "@", root)))))
	j, err := (&Proxy{Name: "s", Map: m}).read(t.Context(), msg, sender{})
	var parts []string
	for _, s := range j.steps {
		if s.kind == "file" {
			parts = append(parts, s.verb+" "+s.target)
		}
	}
	if err != nil {
		parts = append(parts, err.Error())
	}
	return strings.ReplaceAll(strings.Join(parts, ", "), root, "")
}

func TestPathsAreCheckedInEachSpellingAndMovesInEachEntry(t *testing.T) {
	root, m := workspace(t), must(ParseMap(FilesystemMap))
	for _, c := range []struct{ tool, arguments, want string }{
		{"read_multiple_files", `{"paths":["@/link/new","@/dir"]}`, "read /link/new, read /dir/new, read /dir/"},
		{"move_file", `{"source":"@/dir/sub/file","destination":"@/to"}`, "read /dir/sub/file, write /dir/sub/file, write /to"},
		{"move_file", `{"source":"@/dir","destination":"@/to"}`, "read /dir/, read /dir/sub/, read /dir/sub/file, " +
			"write /dir/, write /dir/sub/, write /dir/sub/file, write /to, write /to/, write /to/sub/, write /to/sub/file"},
		{"move_file", `{"source":"@/dir"}`, `the argument "destination" must be a string that is not empty`},
		{"read_file", `{"path":"~/a"}`, `the path "~/a" must be absolute, without ~ or quotes`},
		{"read_file", `{"path":"@/link/../a"}`, `the path "/link/../a" must be written without ".."`},
	} {
		if got := actions(t, m, root, c.tool, c.arguments); got != c.want {
			t.Errorf("%s: got %s", c.arguments, got)
		}
	}
}

func TestPathsAreCheckedAgainAfterApproval(t *testing.T) {
	w, root := newWrit(t), workspace(t)
	w.Map = must(ParseMap(FilesystemMap))
	p := w.mirror()
	p.send(callWith(1, "write_file", `{"path":"`+root+`/new"}`))
	id := w.pending()
	if err := os.Symlink("dir/sub/file", root+"/new"); err != nil {
		t.Fatal(err)
	}
	w.approve(id)
	contains(t, p.next(), "its paths changed")
	p.end()
}

func TestAnApprovalDoesNotCoverAnotherToolWithTheSameAction(t *testing.T) {
	w, arguments := newWrit(t), `{"path":"`+workspace(t)+`/new"}`
	w.Map, w.Wait = must(ParseMap(FilesystemMap)), 0
	p := w.mirror()
	contains(t, p.ask(callWith(1, "create_directory", arguments)), "must approve")
	w.approve(w.pending())
	contains(t, p.ask(callWith(1, "write_file", arguments)), "must approve")
	p.passes(callWith(1, "create_directory", arguments))
	p.end()
}

// FuzzParseMap holds that no map takes a tool out from under the mandate, or has half a rule.
func FuzzParseMap(f *testing.F) {
	f.Add(FilesystemMap)
	f.Add(GitMap)
	f.Add([]byte(usersMap))
	for text := range badMaps {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		m, err := ParseMap(text)
		if _, placed := errors.AsType[*canonjson.Error](err); err != nil && !placed {
			t.Fatalf("%v has no position", err)
		}
		all := slices.Concat(m.resources, m.prompts)
		for name := range m.tools {
			rules := m.rules(&message.Message{Method: message.CallTool, Name: name})
			if all = append(all, rules...); len(rules) == 0 {
				t.Fatalf("%q is not judged", name)
			}
		}
		for _, r := range all {
			if r.kind == "" || r.verb == "" || r.path != "" && (r.target != "" || !m.hasPaths) {
				t.Fatalf("accepted %+v", r)
			}
		}
	})
}
