package hook_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/writ/writ/internal/enforce/hook"
)

const command = "/bin/writ hook --agent gemini --mandate /m.yaml"

func merge(agent, text string) (string, error) {
	host, _ := hook.Find(agent)
	merged, err := host.Merge([]byte(text), host.Config(command))
	return string(merged), err
}

func TestMergeKeepsWhatWasThere(t *testing.T) {
	const before = `// Mine.
{
	"z": 1.50, "a": "\u00e9",
	"hooks": {
		"BeforeTool": [
			{"hooks": [{"command": "lint hook"}]} // Lints.
		]
	}
}
`
	const after = `// Mine.
{
	"z": 1.50, "a": "\u00e9",
	"hooks": {
		"BeforeTool": [
			{"hooks": [{"command": "lint hook"}]}, // Lints.
			{
				"hooks": [
					{
						"command": "` + command + `",
						"timeout": 60000,
						"type": "command"
					}
				],
				"matcher": ".*"
			}
		]
	},
	"hooksConfig": {
		"enabled": true
	}
}
`
	for _, end := range []string{"\n", "\r\n"} {
		want := strings.ReplaceAll(after, "\n", end)
		for _, text := range []string{strings.ReplaceAll(before, "\n", end), want} {
			if got, err := merge("gemini", text); got != want {
				t.Errorf("%v:\n%s", err, got)
			}
		}
	}
}

func TestMergeLeavesOneWritHookForEveryTool(t *testing.T) {
	old := `{"type":"command","timeout":5,"command":"'/old place/writ' hook --agent codex --mandate-id x"}`
	for _, groups := range []string{
		`{"matcher":".*","hooks":[OLD,{"command":"mine"}]},{"hooks":[OLD]}`,
		`{"matcher":"Bash","hooks":[{"command":"mine"} ,OLD]}`,
	} {
		got, err := merge("codex", `{"hooks":{"PreToolUse":[`+strings.ReplaceAll(groups, "OLD", old)+`]}}`)
		again, _ := merge("codex", got)
		if err != nil || again != got || strings.Count(got, " hook ") != 1 || !strings.Contains(got, command) ||
			!strings.Contains(got, "mine") || strings.Count(got, `".*"`) != 1 {
			t.Errorf("%v: %s", err, got)
		}
	}
}

func TestMergeRefusesWhatTheHostWouldNotRun(t *testing.T) {
	for _, c := range [][3]string{
		{"claude-code", `{"key": hunter22}`, "line 1"}, {"claude-code", "// a\n{}", "as claude-code reads it"},
		{"gemini", `{"a": 1,}`, "as gemini reads it"}, {"codex", `[]`, "not an object"}, {"codex", `{"hooks": []}`, "not an object"},
		{"codex", `{"hooks": {}, "hooks": {}}`, "line 1"}, {"codex", `{"hooks": {"PreToolUse": {}}}`, "not a list"},
		{"claude-code", `{"disableAllHooks": true}`, "every hook off"}, {"gemini", `{"hooksConfig": {"enabled": false}}`, "every hook off"},
	} {
		if _, err := merge(c[0], c[1]); err == nil || !strings.Contains(err.Error(), c[2]) || strings.Contains(err.Error(), "hunter") {
			t.Errorf("%s: %v", c[1], err)
		}
	}
}

// What Merge gives has the hook, and is left alone by a second Merge.
func FuzzMerge(f *testing.F) {
	f.Add(`{/* a */"hooks": {"BeforeTool": [1, {"hooks": [{"command": "w hook --mandate x"}]}]} // b` + "\n}")
	f.Add("{ // a\n}")
	host, _ := hook.Find("gemini")
	f.Fuzz(func(t *testing.T, text string) {
		once, err := host.Merge([]byte(text), host.Config(command))
		if err != nil {
			return
		}
		twice, err := host.Merge(once, host.Config(command))
		if !bytes.Equal(once, twice) || !bytes.Contains(once, []byte(command)) {
			t.Fatalf("%v:\n%s\n%s", err, once, twice)
		}
	})
}
