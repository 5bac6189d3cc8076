package cli_test

import (
	"os"
	"strings"
	"testing"

	"github.com/writ/writ/server/servertest"
)

// These are made up.
const (
	webToken = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJlLTEyMzQ1"
	database = "postgres://app:tiger42@localhost/app"
	awsPair  = "A=AKIA" + "Q7PXM4ZB2LK9TDWN B=h7Gk2LmP9qRs4TvW8xYz1AbC3dEf5GhJ6kLm0NpQ"
)

func leaks(text string) bool {
	return strings.Contains(text, "c2lnbmF0dXJl") || strings.Contains(text, "tiger4") || strings.Contains(text, "h7Gk2LmP9")
}

func TestHookLetsAPersonPassASecret(t *testing.T) {
	root := linkedWorkspace(t)
	asking := knowing(workInCheckout)
	never := []string{"--mandate", hookFile(t, "m.yaml", strings.Replace(asking, ", credential]", "]", 1))}
	record := root + "/record.jsonl"
	for _, flags := range [][]string{
		{"--mandate", hookFile(t, "m.yaml", asking)}, hookServer(servertest.Start(t, asking), "m"),
	} {
		for _, c := range [][4]string{ // The tool, its input, and its fate with and without ask_about.
			{"Write", jsonOf("file_path", "a_test.go", "content", "const t = `"+webToken+"`"), "asks", "blocked"},
			{"Write", jsonOf("file_path", ".env", "content", database), "blocked", "blocked"},
			{"Write", jsonOf("file_path", webToken), "blocked", "blocked"},
			{"Write", jsonOf("file_path", "a", "withheld", "", "old_string", database), "asks", "blocked"},
			{"Edit", jsonOf("file_path", "a", "old_string", database, "new_string", "env.URL"), "runs", "runs"},
			{"Edit", jsonOf("file_path", "a", "old_string", database, "new_string", database+" // local"), "runs", "runs"},
			{"Edit", jsonOf("file_path", "a", "old_string", database, "new_string", webToken), "asks", "blocked"},
			{"MultiEdit", `{"file_path":"a","edits":[` + jsonOf("old_string", database, "new_string", "") + `]}`, "runs", "runs"},
			{"MultiEdit", `{"file_path":"a","edits":[` + jsonOf("old_string", "", "new_string", database) + `]}`, "asks", "blocked"},
			{"mcp__db__Edit", jsonOf("password", "tiger42"), "asks", "blocked"},
			{"Bash", jsonOf("command", "psql "+database+" -c 'select 1'"), "asks", "blocked"},
			{"Bash", jsonOf("command", "curl -H 'Authorization: Bearer "+webToken+"' localhost"), "asks", "blocked"},
			{"Bash", jsonOf("command", "cat > a <<'E'\n"+webToken+"\nE"), "asks", "blocked"},
			{"Bash", jsonOf("command", awsPair+" ls"), "asks", "blocked"},
			{"Bash", jsonOf("command", "echo "+database+" > .env"), "blocked", "blocked"},
			{"Bash", jsonOf("command", "psql "+database+"; reboot"), "blocked", "blocked"},
			{"Bash", jsonOf("command", "curl https://a:tiger42&reboot&b@h.test"), "blocked", "blocked"},
			{"Bash", jsonOf("command", "bash -c 'curl https://a:tiger42&reboot&b@h.test'"), "blocked", "blocked"},
			{"Bash", jsonOf("command", "cat Bearer private/h7Gk2LmP9qRs4TvW8xYz1"), "blocked", "blocked"},
		} {
			send := func(flags ...string) hookRun { return hookTool("claude-code", root+"/checkout", c[0], c[1], flags...) }
			refused := send(never...).want(t, c[3], map[string]string{"blocked": "must not carry a credential"}[c[3]])
			if r := send(flags...).want(t, c[2], ""); leaks(r.stdout + r.stderr + refused.stdout) {
				t.Errorf("%+v", r)
			}
			send(append(flags, "--shadow", record)...)
		}
	}
	if text, err := os.ReadFile(record); err != nil || leaks(string(text)) {
		t.Errorf("%v: %s", err, text)
	}
	for body, fate := range map[string]string{"-" + database + "\n+env.URL": "runs", "-a\n+" + database: "blocked"} {
		hookTool("codex", root+"/checkout", "apply_patch", patchOf("*** Update File: a\n@@\n"+body), never...).want(t, fate, "")
	}
}

func TestHookApprovalIsForOneSecretAndHoldsNone(t *testing.T) {
	root := linkedWorkspace(t)
	server := servertest.Start(t, knowing(workInCheckout))
	for tool, input := range map[string]string{
		"exec_command": jsonOf("cmd", "psql "+database), "apply_patch": patchOf("*** Add File: a\n+" + database),
	} {
		send := func(input string) hookRun {
			return hookTool("codex", root+"/checkout", tool, input, hookServer(server, "m")...)
		}
		if shown := approveOnly(t, server, send(input)); leaks(shown) || !strings.Contains(shown, "a URL with a password") {
			t.Error(shown)
		}
		send(strings.Replace(input, "tiger42", "tiger43", 1)).want(t, "blocked", "req_")
		// What stands for the secret depends on a key that the server never sees.
		key := root + "/me/.writ/withheld.key"
		if err := os.Rename(key, key+".kept"); err != nil {
			t.Fatal(err)
		}
		send(input).want(t, "blocked", "req_")
		if err := os.Rename(key+".kept", key); err != nil {
			t.Fatal(err)
		}
		send(input).want(t, "runs", "")
	}
}
