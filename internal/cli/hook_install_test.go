package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/writ/writ/server/servertest"
)

// writAt runs the program with a home of its own.
func writAt(home string, args ...string) (output string, status int) {
	cmd := exec.Command("writ", args...)
	cmd.Dir, cmd.Env = os.TempDir(), []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}
	text, _ := cmd.CombinedOutput()
	return string(text), cmd.ProcessState.ExitCode()
}

func contentOf(path string) string {
	text, _ := os.ReadFile(path)
	return string(text)
}

func TestHookInstallSetsUpANewcomer(t *testing.T) {
	home := t.TempDir()
	for agent, file := range map[string]string{
		"claude-code": ".claude/settings.json", "codex": ".codex/hooks.json", "gemini": ".gemini/settings.json",
	} {
		for _, want := range []string{"Installed", "already has"} {
			out, status := writAt(home, "hook", "install", "--agent", agent)
			if status != 0 || !strings.Contains(out, want) || !strings.Contains(out, "It denied a read of .env") {
				t.Fatalf("%s exits %d: %s", agent, status, out)
			}
		}
		if text := contentOf(filepath.Join(home, file)); strings.Count(text, home+"/.writ/coding.yaml") != 1 {
			t.Error(text)
		}
	}
}

func TestHookInstallKeepsALinkAndItsMode(t *testing.T) {
	home := t.TempDir()
	plant(t, home, map[string]string{
		"dots/c.json": "\ufeff" + `{"model": "m"}`, ".claude/settings.json": "-> ../dots/c.json", "m.yaml": hookMandate,
	})
	if err := os.Chmod(home+"/dots/c.json", 0o640); err != nil {
		t.Fatal(err)
	}
	out, status := writAt(home, "hook", "install", "--agent", "claude-code", "--mandate=~/m.yaml", "--shadow=~/r.jsonl")
	info, _ := os.Stat(home + "/dots/c.json")
	text := contentOf(home + "/dots/c.json")
	if status != 0 || info.Mode().Perm() != 0o640 || !strings.HasPrefix(text, `{"model": "m",`) ||
		!strings.Contains(text, home+"/m.yaml") || !strings.Contains(out, "blocks nothing") || contentOf(home+"/r.jsonl") != "" {
		t.Errorf("exits %d: %s\n%v %s", status, out, info.Mode(), text)
	}
}

func TestHookInstallChangesNothingUnlessTheHookWorks(t *testing.T) {
	home, server := t.TempDir(), servertest.Start(t, knowing(workInCheckout))
	expired := strings.Replace(hookMandate, "default:", "not_valid_after: 2020-01-01T00:00:00Z, default:", 1)
	plant(t, home, map[string]string{
		".codex/hooks.json": "{}", ".claude/settings.json": "{", "key": server.CallerKey, "wrong": "no", "old.yaml": expired,
	})
	served := func(id, key string) []string {
		return []string{"--agent", "codex", "--addr", server.Addr, "--mandate-id", id, "--key-file=~/" + key}
	}
	for why, flags := range map[string][]string{
		"not JSON": {"--agent", "claude-code"}, "does not work": served("m", "wrong"), "not in caller's list": served("x", "key"),
		"expired": {"--agent", "codex", "--mandate", home + "/old.yaml"},
	} {
		out, status := writAt(home, append([]string{"hook", "install"}, flags...)...)
		if status != 3 || !strings.Contains(out, why) ||
			contentOf(home+"/.codex/hooks.json")+contentOf(home+"/.claude/settings.json")+contentOf(home+"/.writ/coding.yaml") != "{}{" {
			t.Errorf("%s: exits %d: %s", why, status, out)
		}
	}
	if out, status := writAt(home, append([]string{"hook", "install"}, served("m", "key")...)...); status != 0 {
		t.Errorf("exits %d: %s", status, out)
	}
	if out, _ := writAt(home, append([]string{"hook", "--print-config"}, served("m", "key")...)...); !strings.Contains(out, " "+home+"/key ") {
		t.Error(out)
	}
}
