package hook

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/writ/writ/internal/policy/shell"
)

const (
	// MaxTime is the longest that a hook may take. A host that gives up first runs the tool.
	MaxTime = 45 * time.Second
	// hostTimeout is also the shortest that any host has by default.
	hostTimeout = time.Minute
)

// Config returns the settings that have the host run a command before every tool. If enforce is set,
// a POSIX shell blocks the tool even when the command is missing or killed.
func (h *Host) Config(words []string, enforce bool) ([]byte, error) {
	all := strings.Join(words, " ")
	if !utf8.ValidString(all) || strings.ContainsFunc(all, unicode.IsControl) {
		return nil, errors.New("a path holds a control character, or is not UTF-8")
	}
	if h.Name == "gemini" && strings.Contains(all, "$") {
		return nil, errors.New("a path holds a $, which Gemini CLI would take for a variable even within quotes")
	}
	command := shell.Join(words)
	if enforce { // Codex ignores the status unless there is a reason.
		command += " || { echo 'writ: the tool is blocked' >&2; exit 2; }"
	}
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
	err := encoder.Encode(settings)
	return text.Bytes(), err
}
