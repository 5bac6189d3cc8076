package hook

import (
	"errors"
	"regexp"
	"strings"
	"unicode"
)

// Gemini CLI does not run a line as it is written. It trims it, drops a shell and its -c from the start,
// and runs all the rest. So to it `bash -c git push` is a push, where bash would run git alone.
const jsSpace = `\s\v\p{Z}\x{FEFF}`

var (
	droppedShell = regexp.MustCompile(`(?i)^([^` + jsSpace + `]*/)?(sh|bash|zsh)[` + jsSpace + `]+-c[` + jsSpace + `]`)
	// plainScript is the one form that means the same whether or not the shell is dropped.
	plainScript = regexp.MustCompile(`^(?:[\w./-]*/)?(?:sh|bash|zsh) +-c +(?:'([^']*)'|"([^"\\]*)")$`)
	// droppedForeign matches wherever the line's first word may end in the name of cmd or PowerShell.
	droppedForeign = regexp.MustCompile(`(?i)^("[^"]*|'[^']*|[^` + jsSpace + `]*)\b(cmd|pwsh|powershell)(\.exe)?["']?[` + jsSpace + `]+[-/]`)

	errDroppedShell = errors.New("Gemini CLI would not run this line as a shell reads it: " + //nolint:staticcheck // a name
		"leave out the leading shell and its -c, and any unusual space at either end")
)

func geminiShell(e *event) error {
	err := e.each([]string{"command"}, func(line string) error {
		for {
			line = strings.Trim(line, " \t\n")
			if line != strings.TrimFunc(line, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' }) {
				return errDroppedShell
			}
			if droppedForeign.MatchString(line) {
				return e.unreadable(line, e.cwd)
			}
			if !droppedShell.MatchString(line) {
				return nil
			}
			script := plainScript.FindStringSubmatch(line)
			if script == nil {
				return errDroppedShell
			}
			line = script[1] + script[2]
		}
	})
	return errors.Join(err, shellIn("dir_path", "directory")(e))
}
