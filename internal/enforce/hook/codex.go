package hook

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/writ/writ/internal/document/canonjson"
)

// maxTranscriptTail bounds how much of the end of a transcript is read.
const maxTranscriptTail = 4 << 20

// Codex runs a command in a directory of the model's choosing. Some versions put that in the event's cwd, where
// it must not pass for the checkout. Others leave it out, and the event does not say which. But Codex has written
// the model's whole call to its transcript by then, and it starts the hook in the checkout.

// execCall is what a Bash event leaves out of the model's call.
type execCall struct{ Workdir, Shell, Environment string }

// placeCommand finds the checkout, and the directory and the shell of a Bash event. What it cannot find stays empty.
func (e *event) placeCommand(doc canonjson.Value) {
	file, given := doc.Get("transcript_path")
	tail, err := readTail(file.Text)
	if err != nil && (!given || file.Kind != canonjson.Null) { // A session that keeps no transcript has null.
		return
	}
	id, _ := doc.Get("tool_use_id")
	command, _ := e.input.Get("command")
	project, calls := findCall(tail, id.Text, command.Text)
	if e.project = project; project == "" {
		e.project, _ = os.Getwd()
	}
	if len(calls) == 0 && project != "" && e.cwd != project {
		e.workdir = e.cwd
	}
	for call := range calls {
		e.shell = cmp.Or(call.Shell, e.shell)
		dir := call.Workdir
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(e.project, dir)
		}
		// If cwd has not moved, a .. may be for the system to follow.
		stayed := samePlace(e.cwd, e.project) && !strings.Contains(call.Workdir, "..")
		switch {
		case len(calls) > 1 || call.Environment != "":
		case samePlace(e.cwd, dir):
			e.workdir = e.cwd
		case stayed:
			e.workdir = filepath.Clean(dir)
		}
	}
}

func samePlace(a, b string) bool {
	one, err := os.Stat(a)
	other, errOther := os.Stat(b)
	return err == nil && errOther == nil && os.SameFile(one, other)
}

func readTail(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil, cmp.Or(err, os.ErrInvalid)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.NewSectionReader(file, max(info.Size()-maxTranscriptTail, 0), maxTranscriptTail))
}

// findCall returns the directory of the last turn, and each different call in it with that id and command.
func findCall(transcript []byte, id, command string) (project string, calls map[execCall]bool) {
	calls = map[execCall]bool{}
	for line := range bytes.Lines(transcript) {
		var entry struct {
			Type    string
			Payload struct {
				Type, Cwd, Arguments string
				CallID               string `json:"call_id"`
			}
		}
		mayBeCall := id != "" && bytes.Contains(line, []byte(id))
		if !mayBeCall && !bytes.Contains(line, []byte(`"turn_context"`)) || json.Unmarshal(line, &entry) != nil {
			continue
		}
		switch p := entry.Payload; {
		case entry.Type == "turn_context" && filepath.IsAbs(p.Cwd):
			project = p.Cwd
			clear(calls)
		case entry.Type == "response_item" && p.Type == "function_call" && p.CallID == id:
			// This reader takes names as they are spelled, as Codex does: to encoding/json, Workdir is workdir.
			arguments, _ := canonjson.Parse([]byte(p.Arguments))
			text := func(name string) string {
				v, _ := arguments.Get(name)
				return v.Text
			}
			if command != "" && cmp.Or(text("cmd"), text("command")) == command {
				calls[execCall{text("workdir"), text("shell"), text("environment_id")}] = true
			}
		}
	}
	return project, calls
}
