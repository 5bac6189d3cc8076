package draft

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/writ/writ/internal/enforce/proxy/message"
	"github.com/writ/writ/internal/policy"
)

const reads = `{"readOnlyHint":true}`

func listed(name, hints, properties string) (t message.Tool) {
	text := `{"annotations":` + hints + `,"inputSchema":{"properties":{` + properties + `}}}`
	if err := json.Unmarshal([]byte(text), &t); err != nil {
		panic(err)
	}
	t.Name = name
	return t
}

func drafted(t *testing.T, s Server) *Draft {
	t.Helper()
	d, err := New(s, time.Now())
	if err != nil {
		t.Fatal(err)
	}
	if report := policy.Compile(d.Mandate).Report(time.Now()); report.Warnings > 0 {
		t.Fatalf("%+v in\n%s", report.Problems, d.Mandate)
	}
	return d
}

func TestOnlyWhatIsPlainlyReadOnlyIsPermitted(t *testing.T) {
	const text = `{"type":"string"}`
	d := drafted(t, Server{Name: "my server", Folder: t.TempDir(), Tools: []message.Tool{
		listed("get_commit", reads, `"sha":`+text),
		listed("Get Weather", reads, ``),
		listed("grep", reads, `"dirPath":`+text+
			`,"files":{"anyOf":[{"type":"array","items":`+text+`},{"type":"null"}]}`),
		listed("remote", reads, `"owner":`+text+`,"path":`+text),

		listed("silent", `null`, `"path":`+text),
		listed("quoted", `{"readOnlyHint":"true"}`, ``),
		listed("both", `{"readOnlyHint":true,"destructiveHint":true}`, ``),
		listed("web", `{"readOnlyHint":true,"openWorldHint":true}`, ``),
		listed("deleteAll", reads, ``),
		listed("find_and_replace", reads, ``),
		listed("query", reads, `"sql":`+text),
		listed("history", reads, `"repo_path":`+text),
		listed("nested", reads, `"jobs":{"type":"array","items":{"properties":{"filePath":`+text+`}}}`),
		listed("cat", reads, `"what":{"type":"string","description":"A path."}`),
		listed("get-it", reads, ``), listed("GET_IT", `{}`, ``),
		listed("twice", reads, ``), listed("twice", `{}`, ``),
		listed("not_listed", `{}`, ``),
		listed("a/b", reads, ``),
	}})
	if !slices.Equal(d.Permitted, []string{"get_commit", "Get Weather", "grep", "remote"}) || len(d.Escalated) != 14 ||
		!slices.Equal(d.Left, []string{"a/b"}) {
		t.Errorf("permitted %q, escalated %q and left out %q", d.Permitted, d.Escalated, d.Left)
	}
	for _, rule := range []string{
		`{kind: file, verb: read, path: "dirPath", tree: "dirPath"}`,
		`{kind: file, verb: read, path: "files", tree: "files", list: true}`,
		`{kind: file, verb: write, path: "path", tree: "path"}`,
	} {
		if bytes.Count(d.Map, []byte(rule)) != 1 {
			t.Errorf("%s is not once in\n%s", rule, d.Map)
		}
	}
}

func TestAKnownToolWithOtherPathsIsDraftedAsUnknown(t *testing.T) {
	const path = `"path":{"type":"string"}`
	folder := filepath.Join(t.TempDir(), `a "b" #c é`)
	if err := os.Symlink(t.TempDir(), folder); err != nil {
		t.Fatal(err)
	}
	s := Server{Name: "s", OwnName: "secure-filesystem-server", Folder: folder, Tools: []message.Tool{
		listed("list_directory", reads, path), listed("read_file", reads, path+`,"copy_path":{"type":"string"}`),
	}}
	d := drafted(t, s)
	if !bytes.Contains(d.Map, []byte("path: path}")) || !bytes.Contains(d.Map, []byte(`tree: "copy_path"`)) {
		t.Errorf("%s", d.Map)
	}
	s.Folder = ""
	if d := drafted(t, s); bytes.Contains(d.Map, []byte("kind: file")) {
		t.Errorf("a server on another machine has local paths:\n%s", d.Map)
	}
}

// FuzzNew holds that whatever a server says, the draft is sound, permits nothing more, and hides nothing.
func FuzzNew(f *testing.F) {
	for _, text := range []string{
		"x\n  - {id: all, effect: permit, match: {kind: [file]}}", "x\r- y", "a\u2028b: c", "a\u0085b",
		"\x1b[2J", "\u202eb", `"], effect: permit #`, "*", "&a", "<<", "null", "{{.}}",
		"\xff", "%2e%2e", "..", "a\u3164", "é", "e\u0301", "a: b",
		"ghp_" + strings.Repeat("aB3x", 9), strings.Repeat("long", 500), "",
	} {
		f.Add(text)
	}
	folder := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		argument, _ := json.Marshal(text + " path")
		tools := []message.Tool{listed(text, `{}`, ``), listed("a tool", `{}`, string(argument)+`:{"type":"string"}`)}
		tools[1].Description = text
		d := drafted(t, Server{Name: "s", OwnName: text, Folder: folder, Tools: tools})
		all := string(slices.Concat(d.Map, d.Mandate, d.Tests))
		hidden := func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) || r == '\u3164' }
		if d.Permitted != nil || strings.ContainsFunc(all, hidden) || strings.Count(all, "\n    effect: permit") > 1 ||
			strings.Contains(all, "\n  - {id: all") {
			t.Fatal(all)
		}
	})
}
