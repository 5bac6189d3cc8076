package hook

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/policy/shell"
)

const (
	// MaxTime is the longest that a hook may take. A host that gives up first runs the tool.
	MaxTime = 45 * time.Second
	// hostTimeout is also the shortest that any host has by default.
	hostTimeout = time.Minute
	// trialEvent marks an event of Prove's, which must not be charged, recorded or put before an approver.
	trialEvent = "writ_trial"
	// trialPassed is the reply to such an event, if it would not have been denied.
	trialPassed = "the trial was not denied"
)

// Command returns those words as a line for a POSIX shell. If enforce is set, it blocks the tool even when the
// program is missing or killed.
func (h *Host) Command(words []string, enforce bool) (string, error) {
	all := strings.Join(words, " ")
	if !utf8.ValidString(all) || strings.ContainsFunc(all, unicode.IsControl) {
		return "", errors.New("a path holds a control character, or is not UTF-8")
	}
	if h.Name == "gemini" && strings.Contains(all, "$") {
		return "", errors.New("a path holds a $, which Gemini CLI would take for a variable even within quotes")
	}
	command := shell.Join(words)
	if enforce { // Codex ignores the status unless there is a reason.
		command += " || { echo 'writ: the tool is blocked' >&2; exit 2; }"
	}
	return command, nil
}

// Config returns the settings that have the host run a command before every tool.
func (h *Host) Config(command string) []byte {
	type object = map[string]any
	handler := object{"type": "command", "command": command, "timeout": int64(hostTimeout / h.timeoutUnit)}
	settings := object{"hooks": object{h.event: []object{{"matcher": ".*", "hooks": []object{handler}}}}}
	if h.Name == "gemini" {
		// It is the default, but only if the system's settings state it does it outrank a repository's false.
		settings["hooksConfig"] = object{"enabled": true}
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(settings) // It has only text, a number and true.
	return text.Bytes()
}

// SettingsFile returns the user's file that takes the output of Config. It may begin with ~.
func (h *Host) SettingsFile() string {
	switch h.Name {
	case "claude-code":
		return filepath.Join(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), "~/.claude"), "settings.json")
	case "codex":
		return filepath.Join(cmp.Or(os.Getenv("CODEX_HOME"), "~/.codex"), "hooks.json")
	}
	return filepath.Join(cmp.Or(os.Getenv("GEMINI_CLI_HOME"), "~"), ".gemini", "settings.json")
}

// NextStep says what the user must do before an installed hook runs.
func (h *Host) NextStep() string {
	step := map[string]string{
		"claude-code": "Restart Claude Code.",
		"codex":       "Restart Codex and trust the hook in /hooks: until then, Codex skips it.",
		"gemini":      "Restart Gemini CLI. It runs the hook only in folders that you trust.",
	}[h.Name]
	return step + " A repository's settings can turn the hook off: docs/hosts.md says how to prevent that."
}

// Prove gives a command, in a shell as the host would, calls that a mandate is likely to deny, and describes the
// first that it denies. No tool runs. The last call is one that every mandate denies.
func (h *Host) Prove(ctx context.Context, command string, shadow bool) (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	read, path := "Read", "file_path"
	switch h.Name {
	case "codex":
		read, path = "view_image", "path"
	case "gemini":
		read = "read_file"
	}
	fetch := field("url", "https://example.invalid/../x")
	for _, trial := range []struct {
		what, tool string
		input      canonjson.Member
	}{
		{"a read of .env", read, field(path, ".env")},
		{"a read of ~/.ssh/id_rsa", read, field(path, "~/.ssh/id_rsa")},
		{"an unsafe URL (the mandate does not deny reading .env or ~/.ssh/id_rsa)", "Fetch", fetch},
	} {
		reason, err := h.try(ctx, command, canonjson.Map(
			field("hook_event_name", h.event), field("cwd", dir), field("tool_name", trial.tool),
			canonjson.Field("tool_input", canonjson.Map(trial.input)), canonjson.Field(trialEvent, canonjson.Boolean(true))))
		switch {
		case err != nil:
			return "", err
		case reason != "" && shadow:
			return fmt.Sprintf("It blocks nothing, and would have denied %s: %s", trial.what, reason), nil
		case reason != "":
			return fmt.Sprintf("It denied %s: %s", trial.what, reason), nil
		}
	}
	return "", errors.New("it denied nothing")
}

// try returns the reason of a denial, or "" for any other decision.
func (h *Host) try(ctx context.Context, command string, event canonjson.Value) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, hostTimeout)
	defer cancel()
	var out, complaint bytes.Buffer
	cmd := exec.CommandContext(ctx, "sh", "-c", command)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(canonjson.Append(nil, event)), &out, &complaint
	err := cmd.Run()
	told, _, _ := strings.Cut(strings.TrimPrefix(complaint.String(), "writ: "), "\n")
	if reply, _ := canonjson.Parse(out.Bytes()); err == nil {
		own, _ := reply.Get("hookSpecificOutput")
		reason, _ := own.Get("permissionDecisionReason")
		told = reason.Text
	}
	if reason, denied := strings.CutPrefix(told, refuses); denied {
		return reason, nil
	}
	if told == trialPassed {
		return "", nil
	}
	return "", errors.New(cmp.Or(told, fmt.Sprintf("it gave no answer (%v)", err)))
}
