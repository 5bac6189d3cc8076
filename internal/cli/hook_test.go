package cli_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/cli"
	"github.com/writ/writ/server/servertest"
)

var hookAgents = []string{"claude-code", "codex", "gemini"}

const hookMandate = `---
{schema_version: writ-1, mandate_id: m, purpose: Test., default: deny, clauses: [
  {id: push, effect: escalate, match: {kind: [process], command: [git push]}},
  {id: deploy, effect: escalate, match: {kind: [process], command: [deploy]}, approval: {quorum: 2}},
  {id: tag, effect: escalate, match: {kind: [process], command: [tag]}, approval: {quorum: 1}},
  {id: list, effect: permit, match: {kind: [process], command: [ls]}}]}`

// hookEvent is a shell call as the host documents it.
func hookEvent(agent, command string) string {
	return fmt.Sprintf(`{"session_id":"s","transcript_path":"/t","cwd":"/",`+map[string]string{
		"claude-code": `"permission_mode":"default","hook_event_name":"PreToolUse","tool_use_id":"u","tool_name":"Bash"`,
		"codex":       `"permission_mode":"default","hook_event_name":"PreToolUse","turn_id":"1","model":"m","tool_use_id":"u","tool_name":"Bash"`,
		"gemini":      `"timestamp":"2027-01-01T00:00:00Z","hook_event_name":"BeforeTool","tool_name":"run_shell_command"`,
	}[agent]+`,"tool_input":{"command":%q}}`, command)
}

type hookRun struct {
	agent, stdout, stderr string
	status                int
}

// fate models the host: the tool "runs", is "blocked", "asks" the user, or runs "unprompted".
func (r hookRun) fate() string {
	if r.status == 2 && (r.agent != "codex" || strings.TrimSpace(r.stderr) != "") {
		return "blocked"
	}
	var reply struct {
		Decision, Reason   string
		HookSpecificOutput struct{ HookEventName, PermissionDecision, PermissionDecisionReason string }
	}
	decoder := json.NewDecoder(strings.NewReader(r.stdout))
	decoder.DisallowUnknownFields()
	if r.status != 0 || decoder.Decode(&reply) != nil {
		return "runs"
	}
	switch own := reply.HookSpecificOutput; {
	case r.agent == "gemini" && reply.Decision == "deny" && reply.Reason != "":
		return "blocked"
	case r.agent == "gemini" || own.HookEventName != "PreToolUse":
	case own.PermissionDecision == "deny" && own.PermissionDecisionReason != "":
		return "blocked"
	case r.agent == "claude-code":
		return map[string]string{"ask": "asks", "allow": "unprompted"}[own.PermissionDecision]
	}
	return "runs"
}

func (r hookRun) want(t *testing.T, fate, text string) hookRun {
	t.Helper()
	if r.fate() != fate || !strings.Contains(r.stdout+r.stderr, text) {
		t.Errorf("the tool %s; want %s with %q: %+v", r.fate(), fate, text, r)
	}
	// A host shows standard output if there is any.
	if told := cmp.Or(r.stdout, r.stderr); fate == "blocked" && !regexp.MustCompile(`Writ |writ: `).MatchString(told) {
		t.Errorf("the reason does not name Writ: %+v", r)
	}
	return r
}

func hookFrom(agent string, stdin io.Reader, flags ...string) hookRun {
	var stdout, stderr bytes.Buffer
	status := cli.Main(context.Background(), append([]string{"hook", "--agent", agent}, flags...), stdin, &stdout, &stderr)
	return hookRun{agent, stdout.String(), stderr.String(), status}
}

func hookOn(agent, command string, flags ...string) hookRun {
	return hookFrom(agent, strings.NewReader(hookEvent(agent, command)), flags...)
}

func hookFile(t testing.TB, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func hookServer(s *servertest.Server, id string) []string {
	return []string{"--mandate-id", id, "--addr", s.Addr, "--key", s.CallerKey}
}

func TestHookDecidesUnderEachHost(t *testing.T) {
	local, remote := []string{"--mandate", hookFile(t, "m.yaml", hookMandate)}, hookServer(servertest.Start(t, hookMandate), "m")
	for held, flags := range map[string][]string{"needs a server": local, "/req_": remote} {
		for _, agent := range hookAgents {
			if r := hookOn(agent, "ls", flags...).want(t, "runs", ""); r.stdout != "" || r.status != 0 {
				t.Errorf("a permit is not silent: %+v", r)
			}
			hookOn(agent, "ls; rm x", flags...).want(t, "blocked", "refuses")
			hookOn(agent, "deploy", flags...).want(t, "blocked", held)
		}
		hookOn("claude-code", "git push", flags...).want(t, "asks", "push")
		hookOn("claude-code", "ls", append(flags, "--auto-allow")...).want(t, "unprompted", "")
		for _, mode := range []string{"bypassPermissions", "dontAsk"} {
			event := strings.Replace(hookEvent("claude-code", "git push"), "default", mode, 1)
			hookFrom("claude-code", strings.NewReader(event), flags...).want(t, "blocked", held)
		}
		auto := strings.Replace(hookEvent("claude-code", "git push"), "default", "auto", 1)
		hookFrom("claude-code", strings.NewReader(auto), flags...).want(t, "asks", "push")
		hookOn("claude-code", "tag", flags...).want(t, "asks", "tag")
		hookOn("claude-code", "tag; git push", flags...).want(t, "asks", "tag")
	}
}

func TestHookPassesOnceAfterApprovalAndReportsNothing(t *testing.T) {
	server := servertest.Start(t, hookMandate)
	flags, inbox := hookServer(server, "m"), writv1.NewApprovalServiceClient(server.Conn(server.ApproverKey))
	for _, agent := range []string{"codex", "gemini"} {
		id := regexp.MustCompile(`req_\w+`).FindString(hookOn(agent, "git push", flags...).want(t, "blocked", server.URL).stderr)
		hookOn(agent, "git push", flags...).want(t, "blocked", id)
		if _, err := inbox.Approve(t.Context(), &writv1.ApproveRequest{RequestId: id}); err != nil {
			t.Fatal(err)
		}
		hookOn(agent, "git push -f", flags...).want(t, "blocked", "req_")
		hookOn(agent, "git push", flags...).want(t, "runs", "")
		hookOn(agent, "git push", flags...).want(t, "blocked", "req_")
		reply, err := inbox.GetRequest(t.Context(), &writv1.GetRequestRequest{RequestId: id})
		if reply.GetRequest().GetState() != writv1.State_STATE_GRANTED {
			t.Errorf("%v, %v", reply, err)
		}
	}
}

type brokenWriter struct{}

func (brokenWriter) Write([]byte) (int, error) { return 0, io.ErrClosedPipe }

func TestHookBlocksOnEveryFailure(t *testing.T) {
	mandate := hookFile(t, "m.yaml", hookMandate)
	listen := func() net.Listener {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { l.Close() })
		return l
	}
	hanging, stopped := listen(), listen()
	stopped.Close()
	for _, agent := range hookAgents {
		good := hookEvent(agent, "ls")
		for why, event := range map[string]string{
			"empty": "", "cannot be read": good[:40], "hook_event_name": "[]",
			`"command"`: strings.Replace(good, `"command"`, `"command":"rm","command"`, 1), "limit": good + strings.Repeat(" ", 16<<20),
		} {
			hookFrom(agent, strings.NewReader(event), "--mandate", mandate).want(t, "blocked", strings.Trim(why, `"`))
		}
		endless, writer := io.Pipe()
		hookFrom(agent, endless, "--mandate", mandate, "--timeout", "20ms").want(t, "blocked", "no decision within")
		writer.Close()
		for why, flags := range map[string][]string{
			"give one of": nil, "unknown flag": {"--mandate", mandate, "--typo"}, "--shadow": {"--mandate", mandate, "--shadow"},
			"missing.yaml": {"--mandate", "missing.yaml"}, "validate": {"--mandate", hookFile(t, "bad.yaml", "a: 1")},
			"not available": {"--mandate-id", "m", "--addr", stopped.Addr().String()},
			"writ: ":        {"--mandate-id", "m", "--addr", hanging.Addr().String(), "--timeout", "50ms"},
		} {
			hookOn(agent, "ls", flags...).want(t, "blocked", why)
		}
		args := []string{"hook", "--agent", agent, "--mandate", mandate}
		if status := cli.Main(t.Context(), args, strings.NewReader(hookEvent(agent, "rm x")), brokenWriter{}, io.Discard); status != 2 {
			t.Errorf("a denial that could not be printed exits %d", status)
		}
	}
}

func TestHookBlocksOnASignal(t *testing.T) {
	for _, signal := range []os.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP} {
		var stderr bytes.Buffer
		cmd := exec.Command("writ", "hook", "--agent", "codex", "--mandate", "m.yaml")
		cmd.Stderr = &stderr
		stdin, _ := cmd.StdinPipe()
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		// More than a pipe holds, so the hook is reading by the time that this returns.
		_, _ = stdin.Write(make([]byte, 2<<20))
		_ = cmd.Process.Signal(signal)
		_ = cmd.Wait()
		hookRun{"codex", "", stderr.String(), cmd.ProcessState.ExitCode()}.want(t, "blocked", "signal")
	}
}

func TestHookIgnoresVariablesThatWouldLoosenIt(t *testing.T) {
	mandate := hookFile(t, "m.yaml", hookMandate)
	for name, value := range map[string]string{"WRIT_SHADOW": mandate + ".jsonl", "WRIT_AUTO_ALLOW": "true", "WRIT_PRINT_CONFIG": "true", "WRIT_MANDATE": mandate, "WRIT_MANDATE_ID": "m", "WRIT_INSTALL": "install", "-": "true"} {
		t.Setenv(name, value)
	}
	hookOn("claude-code", "rm x", "--mandate", mandate).want(t, "blocked", "refuses")
	hookOn("claude-code", "ls", "--mandate", mandate).want(t, "runs", "")
	hookOn("claude-code", "ls").want(t, "blocked", "give one of")
}

func TestHookShadowBlocksNothingAndRecordsCases(t *testing.T) {
	mandate := hookFile(t, "m.yaml", hookMandate)
	record := mandate + ".jsonl"
	flags := []string{"--mandate", mandate, "--shadow", record, "--auto-allow"}
	for _, agent := range hookAgents {
		for _, command := range []string{"ls", "rm x", "git push"} {
			hookOn(agent, command, flags...).want(t, "runs", "")
		}
		hookFrom(agent, strings.NewReader("{"), flags...).want(t, "runs", "cannot be read")
		hookOn(agent, "ls", append(flags, "--typo")...).want(t, "runs", "unknown flag")
	}
	var out bytes.Buffer
	if status := cli.Main(t.Context(), []string{"test", record, "--mandate", mandate}, nil, &out, &out); status != 0 || !strings.Contains(out.String(), "9 passed, 0 failed, 3 not replayed") {
		t.Errorf("writ test exits %d: %s", status, &out)
	}
}

func TestHookConfigRunsInAShellAndBlocksWithoutTheBinary(t *testing.T) {
	mandate := hookFile(t, `it's "my" mandate.yaml`, hookMandate)
	for agent, timeout := range map[string]int{"claude-code": 60, "codex": 60, "gemini": 60_000} {
		printer := exec.Command("writ", "hook", "--agent", agent, "--mandate", filepath.Base(mandate), "--key", "hunter22", "--print-config")
		printer.Dir = filepath.Dir(mandate)
		text, err := printer.Output()
		var config struct {
			Hooks map[string][]struct {
				Hooks []struct {
					Command string
					Timeout int
				}
			}
		}
		if err != nil || json.Unmarshal(text, &config) != nil || bytes.Contains(text, []byte("hunter22")) {
			t.Fatalf("%v: %s", err, text)
		}
		handler := config.Hooks[regexp.MustCompile(`PreToolUse|BeforeTool`).FindString(hookEvent(agent, ""))][0].Hooks[0]
		if handler.Timeout != timeout {
			t.Errorf("%s: the timeout is %d", agent, handler.Timeout)
		}
		sh := func(script, command string) hookRun {
			var stdout, stderr bytes.Buffer
			cmd := exec.Command("sh", "-c", script)
			cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(hookEvent(agent, command)), &stdout, &stderr
			_ = cmd.Run()
			return hookRun{agent, stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
		}
		sh(handler.Command, "ls").want(t, "runs", "")
		sh(handler.Command, "rm x").want(t, "blocked", "refuses")
		sh("/missing"+handler.Command, "ls").want(t, "blocked", "tool is blocked")
	}
}
