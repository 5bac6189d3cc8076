package hook

import (
	"fmt"
	"os"
	"time"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/wire/display"
)

// Host is a coding agent's side of the protocol.
type Host struct {
	// Name is also the agent in each action.
	Name string

	event       string
	timeoutUnit time.Duration
	// prompts is set if a hook can raise and skip the host's own prompt. Codex takes "ask" and
	// "allow" for a failed hook, and runs the tool. Gemini CLI runs some tools despite "ask", and with nobody
	// at the keyboard it never finishes the call.
	prompts bool
	tools   map[string]reader
}

// Find returns the host of that name.
func Find(name string) (*Host, error) {
	switch name {
	case "claude-code":
		return &Host{name, "PreToolUse", time.Second, true, claudeTools()}, nil
	case "codex":
		return &Host{name, "PreToolUse", time.Second, false, codexTools()}, nil
	case "gemini":
		return &Host{name, "BeforeTool", time.Millisecond, false, geminiTools()}, nil
	}
	return nil, fmt.Errorf("the agent must be claude-code, codex or gemini, not %.40q", name)
}

func claudeTools() map[string]reader {
	return map[string]reader{
		"Bash":         shellIn(""),
		"Monitor":      monitor,
		"PowerShell":   powerShell,
		"Read":         file("read", "file_path"),
		"NotebookRead": file("read", "notebook_path"),
		"LS":           file("read", "path"),
		"Write":        file("write", "file_path"),
		"Edit":         file("write", "file_path"),
		"MultiEdit":    file("write", "file_path"),
		"NotebookEdit": file("write", "notebook_path"),
		"Glob":         search([]string{"path"}, "pattern"),
		"Grep":         search([]string{"path"}, "glob"),
		"WebFetch":     fetch("url"),
		"Agent":        other,
		"Task":         other,
	}
}

func codexTools() map[string]reader {
	inWorkdir := shellIn("workdir")
	return map[string]reader{
		"Bash":          codexBash,
		"shell":         inWorkdir,
		"local_shell":   shellIn("working_directory", "workdir"),
		"shell_command": inWorkdir,
		"exec_command":  inWorkdir,
		"apply_patch":   applyPatch,
		"view_image":    file("read", "path"),
		"read_file":     file("read", "file_path"),
		"list_dir":      file("read", "dir_path"),
		"grep_files":    search([]string{"path"}, "include"),
	}
}

// Gemini CLI has renamed several arguments. Today's name comes first.
func geminiTools() map[string]reader {
	dirs := []string{"dir_path", "path"}
	grep := search(dirs, "include_pattern", "include")
	return map[string]reader{
		"run_shell_command":   geminiShell,
		"read_file":           file("read", "file_path", "absolute_path"),
		"list_directory":      file("read", dirs...),
		"read_many_files":     readMany,
		"write_file":          file("write", "file_path"),
		"replace":             replace,
		"glob":                search(dirs, "pattern"),
		"grep_search":         grep,
		"search_file_content": grep,
		"web_fetch":           fetchFromPrompt,
	}
}

// readsReply reports whether the host is sure to get standard output as the hook wrote it. Codex and
// Gemini CLI start the hook in a shell whose start-up files may print first. Claude Code uses /bin/sh,
// which reads none, unless it is told to use a wrapper or is on Windows, where it uses bash.
func (h *Host) readsReply() bool {
	return h.prompts && os.Getenv("CLAUDE_CODE_SHELL_PREFIX") == "" && (!windows || os.Getenv("BASH_ENV") == "")
}

// Refusal returns what to print beside the status Block. Gemini CLI heeds that status only if standard
// output is not JSON, and shows that output as the reason: a start-up file's "42" alone would pass.
// The reason begins as it does on standard error, so that the model can tell who stopped the call.
func (h *Host) Refusal(reason string) []byte {
	if h.Name != "gemini" {
		return nil
	}
	return h.reply("deny", "writ: "+reason)
}

// reply has no field beyond those needed, since Codex runs the tool if it meets one that it does not know.
func (h *Host) reply(decision, reason string) []byte {
	reason = display.Text(reason)
	doc := canonjson.Map(canonjson.Field("hookSpecificOutput", canonjson.Map(
		field("hookEventName", h.event), field("permissionDecision", decision), field("permissionDecisionReason", reason))))
	if h.Name == "gemini" {
		doc = canonjson.Map(field("decision", decision), field("reason", reason))
	}
	return append(canonjson.Append(nil, doc), '\n')
}

func field(name, text string) canonjson.Member { return canonjson.Field(name, canonjson.Text(text)) }
