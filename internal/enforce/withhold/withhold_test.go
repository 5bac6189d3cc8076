package withhold_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/enforce/withhold"
	"github.com/writ/writ/internal/policy/shell"
)

// Each of these holds the word "tulips", which no rule could tell from a name, or "hunter22".
var lines = map[string]string{
	"cat > a.txt <<'EOF'\npw tulips\nEOF":                   "cat >a.txt <<'EOF'\n…\nEOF",
	"cat <<EOF >a\ntulips $(git push) tulips\nEOF\nls":      "cat <<EOF >a\n…$(git push)…\nEOF\nls",
	"cat <<-EOF\n\ttulips\n\tEOF":                           "",
	"git commit -m \"$(cat <<'EOF'\ntulips\nEOF\n)\"":       "",
	"cat <<A <<B\ntulips\nA\ntulips\nB":                     "",
	"cat <<< tulips":                                        "cat <<<…",
	"echo -n tulips > a":                                    "echo -n … >a",
	`sudo /bin/echo "tulips $HOME" | tee a`:                 `sudo /bin/echo "…$HOME" | tee a`,
	`printf '%s\n' tulips`:                                  "printf '…' …",
	`python3 -c 'print("tulips")'`:                          "python3 -c '…'",
	`git commit -m "add tulips"`:                            `git commit -m "…"`,
	"CI=1 PW=tulips npm test":                               "CI=1 PW=… npm test",
	"export PW=tulips":                                      "export PW=…",
	"a=(tulips)":                                            "a=(…)",
	"ls ${PW:-tulips}":                                      "ls ${PW:-…}",
	"env PW=tulips make":                                    "env 'PW=…' make",
	"tool --password tulips --token=tulips --out=a.txt":     "tool --password … '--token=…' --out=a.txt",
	"mysql -u root -ptulips":                                "mysql -u … …",
	"tool hunter22":                                         "tool …",
	"curl -u ana:tulips 'https://a.example/x?k=tulips'":     "curl -u … 'https://a.example/x?…'",
	"curl -H 'X-Key: tulips' -d '{\"a\":\"tulips\"}' a":     "curl -H '…' -d '…' a",
	"psql postgres://ana:tulips@db/x":                       "",
	"sed -i s/roses/tulips/ a.go":                           "sed -i 's/…/…/' a.go",
	`bash -lc "echo tulips > /a; git push"`:                 "bash -lc 'echo … >/a\ngit push'",
	"ls # tulips":                                           "ls # …",
	"apply_patch '*** Begin Patch\n+tulips\n*** End Patch'": "apply_patch '…'",
	"for x in 'two tulips'; do ls; done":                    "for x in '…'; do ls; done",
}

func TestALineLosesItsContentsAndKeepsItsParts(t *testing.T) {
	for line, want := range lines {
		got := withhold.Target("process", line)
		if strings.Contains(got, "tulips") || strings.Contains(got, "hunter22") || want != "" && got != want {
			t.Errorf("%q became %q, want %q", line, got, want)
		}
		before, _ := shell.Parse(line, "/w")
		after, err := shell.Parse(got, "/w")
		if got != "…" && (err != nil || len(before.Commands) != len(after.Commands) || !slices.Equal(before.Files, after.Files)) {
			t.Errorf("%q became %q, which has other parts: %v", line, got, err)
		}
	}
}

func TestEverydayLinesStayWhole(t *testing.T) {
	for _, line := range []string{
		"npm run test:e2e", "cd web && go test ./... 2>&1 | tail -20", `cat "$PWD/.env"`, "echo $GITHUB_TOKEN",
		"sed -n '1,20p' src/v2beta1/a.go", `find . -name '*.go' -exec wc -l {} \;`, "uv run python3 -m pytest",
		"git log --format=%h > 'my notes.txt'", "curl https://a.example/docs/", "[ ! -f a ]", "ls données",
	} {
		if got := withhold.Target("process", line); got != line {
			t.Errorf("%q became %q", line, got)
		}
	}
}

func TestOtherTargets(t *testing.T) {
	for _, c := range [][3]string{
		{"process", "echo 'tulips", "echo …"},
		{"process", "PW=tulips (", "…"},
		{"process", "cat " + strings.Repeat("tulips ", 10_000), "cat …"},
		{"network", "https://a.example/x?k=tulips#tulips", "https://a.example/x?…"},
		{"administrative", "update users set pw = 'tulips'", "…"},
		{"administrative", "mcp/my server/look up", "mcp/my server/look up"},
		{"file", "/w/my notes?.txt", "/w/my notes?.txt"},
	} {
		if got := withhold.Target(c[0], c[1]); got != c[2] {
			t.Errorf("%.40q became %.40q, want %q", c[1], got, c[2])
		}
	}
}

func TestOnlyHarmlessParametersStay(t *testing.T) {
	all, err := canonjson.Parse([]byte(`{"file_path": "a", "source": "/w/a", "limit": 3, "replace_all": true,
		"content": "x", "edits": [{"new_string": "x"}], "pin": 1234, "path": "two\nlines", "unheard_of": "x"}`))
	if err != nil {
		t.Fatal(err)
	}
	for kind, want := range map[string]string{
		"file":           `{"file_path":"a","limit":3,"replace_all":true,"source":"/w/a"}`,
		"administrative": `{"replace_all":true,"source":"/w/a"}`,
	} {
		kept, withheld := withhold.Parameters(kind, "/w/a", all)
		if got := string(canonjson.Append(nil, canonjson.Map(kept...))); got != want || len(kept)+len(withheld) != 9 {
			t.Errorf("%s keeps %s, and withholds %d", kind, got, len(withheld))
		}
	}
}

func FuzzAHereDocumentIsNeverKept(f *testing.F) {
	for line := range lines {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		const body = "kq kq zv"
		withhold.Target("process", line)
		if got := withhold.Target("process", "cat <<'E'\n"+body+"\nE\n"+line); strings.Contains(got, body) && !strings.Contains(line, "kq") {
			t.Errorf("%q became %q", line, got)
		}
	})
}
