package hook

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/document/credential"
	files "github.com/writ/writ/internal/platform/folder"
)

// keyFile is in the home. Its key tells withheld secrets apart, so that a call finds its approval in a later run.
const keyFile = ".writ/withheld.key"

// lastingKey falls back on a key for this run alone, under which no approval is found.
func (e *event) lastingKey() []byte {
	path, fresh := filepath.Join(e.home[0], keyFile), []byte(rand.Text())
	key, err := os.ReadFile(path)
	if err != nil {
		_ = files.Create(path, fresh) // Another run may have been first.
		key, _ = os.ReadFile(path)
	}
	if len(key) < len(fresh) {
		return fresh
	}
	return key
}

// existing names the arguments of an edit that bring no secret into the file. An edit fails unless the file has
// the text that it replaces.
func (e *event) existing(parameters canonjson.Value) []string {
	switch {
	case !e.builtIn():
	case e.tool == "Edit" || e.tool == "replace":
		if addsNoSecret(parameters) {
			return []string{"old_string", "new_string"}
		}
		return []string{"old_string"}
	case e.tool == "MultiEdit":
		edits, _ := parameters.Get("edits")
		if !slices.ContainsFunc(edits.Items, func(edit canonjson.Value) bool { return !addsNoSecret(edit) }) {
			return []string{"edits"}
		}
	case e.tool == "apply_patch":
		patch, _ := parameters.Get("patch")
		var before, after strings.Builder
		for line := range strings.Lines(patch.Text) {
			if line[0] == '-' || line[0] == ' ' {
				before.WriteString(line[1:])
			}
			if line[0] != '-' {
				after.WriteString(strings.TrimLeft(line[:1], "+ ") + line[1:])
			}
		}
		if !adds(before.String(), after.String()) {
			return []string{"patch"}
		}
	}
	return nil
}

func addsNoSecret(edit canonjson.Value) bool {
	before, _ := edit.Get("old_string")
	after, _ := edit.Get("new_string")
	return after.Kind == canonjson.String && !adds(before.Text, after.Text)
}

func adds(before, after string) bool {
	had := map[string]bool{}
	for _, s := range credential.Secrets(before) {
		had[before[s.Start:s.End]] = true
	}
	return slices.ContainsFunc(credential.Secrets(after), func(s credential.Span) bool { return !had[after[s.Start:s.End]] })
}
