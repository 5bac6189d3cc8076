package hook

import (
	"cmp"
	"errors"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/policy/shell"
)

// windows is a variable for tests.
var windows = runtime.GOOS == "windows"

// notParameters are the command itself, and the cwd that only the hook may set.
var notParameters = []string{"command", "cmd", "cwd"}

// readableShells are those whose lines the engine reads. It refuses a line that they would read differently.
var readableShells = []string{"sh", "bash", "dash", "zsh"}

// shellIn reads a shell tool that takes its directory from one of those arguments.
func shellIn(names ...string) reader {
	return func(e *event) error {
		dirs, err := e.directories(names)
		for i := 0; err == nil && i < len(dirs); i++ {
			err = e.commands(dirs[i])
		}
		return err
	}
}

// codexBash does not go by the event's cwd, which may not be where the command runs.
func codexBash(e *event) error {
	if dir, _ := e.input.Get("workdir"); dir.Text != "" {
		return shellIn("workdir")(e)
	}
	return e.commands(e.workdir)
}

// monitor watches either a command or something else.
func monitor(e *event) error {
	if _, runs := e.input.Get("command"); runs {
		return errors.Join(e.commands(e.cwd), e.guessPlaces())
	}
	return other(e)
}

// powerShell is permitted as a tool, since Writ cannot read its language.
func powerShell(e *event) error {
	return errors.Join(other(e), e.each([]string{"command"}, func(line string) error { return e.unreadable(line, e.cwd) }))
}

// unreadable guesses that a line runs anything: an unknown program meets every command restriction.
// It also guesses at each command that bash would find, so that an escalation which is plainly met
// can be approved under a default of deny.
func (e *event) unreadable(line, dir string) error {
	lines := []string{`"$SHELL" -c ` + shell.Join([]string{line})}
	parsed, _ := shell.Parse(line, filepath.ToSlash(dir))
	for _, c := range parsed.Commands {
		if len(c.Words) > 0 {
			lines = append(lines, c.Text)
		}
	}
	return e.guess(func() (err error) {
		for i := 0; err == nil && i < len(lines); i++ {
			err = e.add("process", "execute", lines[i], e.shellParameters(dir))
		}
		return err
	})
}

// foreignShell reports whether the line goes to a shell that Writ cannot read.
func (e *event) foreignShell() bool {
	chosen, _ := e.input.Get("shell")
	if name := cmp.Or(chosen.Text, e.shell); name != "" {
		return !slices.Contains(readableShells, filepath.Base(name))
	}
	return windows && e.host.Name != "claude-code" // Its Bash tool is bash there too.
}

// directories returns each directory that a tool may work in. A host ignores the names after the
// first unless it is an older one, so they never take the place of the event's own directory.
func (e *event) directories(names []string) ([]string, error) {
	dirs, err := e.texts(names...)
	for i, dir := range dirs {
		if !filepath.IsAbs(dir) {
			dirs[i] = e.cwd + "/" + dir
			if !filepath.IsAbs(e.cwd) {
				return nil, errors.New("the tool's directory is relative, and the event has no absolute cwd")
			}
		}
		if !strings.Contains(dirs[i], "..") { // Past a symbolic link, cleaning would change its meaning.
			dirs[i] = filepath.Clean(dirs[i])
		}
	}
	if first, _ := e.texts(names[0]); len(first) == 0 {
		dirs = append(dirs, e.cwd)
	}
	return dirs, err
}

func (e *event) commands(dir string) error {
	for _, name := range []string{"command", "cmd"} {
		v, _ := e.input.Get(name)
		if v.Kind == canonjson.Null {
			continue
		}
		line, err := commandLine(v)
		if err != nil {
			return err
		}
		if err := e.command(line, dir); err != nil {
			return err
		}
	}
	return nil
}

// commandLine takes a line, or the words of one command.
func commandLine(v canonjson.Value) (string, error) {
	if v.Kind == canonjson.String {
		return v.Text, nil
	}
	var words []string
	for _, item := range v.Items {
		if item.Kind == canonjson.String && !strings.ContainsRune(item.Text, 0) {
			words = append(words, item.Text)
		}
	}
	if len(words) == 0 || len(words) < len(v.Items) {
		return "", errors.New("the command is neither text nor a list of words")
	}
	// A program of that name elsewhere could be anything.
	dir, program := path.Split(words[0])
	system := slices.Contains([]string{"", "/bin/", "/usr/bin/", "/usr/local/bin/", "/opt/homebrew/bin/"}, dir)
	if len(words) == 3 && system && slices.Contains(readableShells, program) && (words[1] == "-c" || words[1] == "-lc") {
		return words[2], nil
	}
	return shell.Join(words), nil
}

func (e *event) shellParameters(dir string) canonjson.Value {
	members := e.without(notParameters...)
	if dir != "" {
		members = append(members, field("cwd", filepath.ToSlash(dir)))
	}
	return canonjson.Map(members...)
}

func (e *event) command(line, dir string) error {
	parameters := e.shellParameters(dir)
	if e.foreignShell() {
		if err := e.unreadable(line, dir); err != nil {
			return err
		}
	}
	err := e.add("process", "execute", line, parameters)
	if len(e.checkout) > 1 || len(e.home) > 1 {
		parsed, _ := shell.Parse(line, filepath.ToSlash(dir))
		for _, f := range parsed.Files {
			verb := map[bool]string{false: "read", true: "write"}[f.Write]
			err = cmp.Or(err, e.guessOtherNames(verb, e.inHome(f.Path), parameters))
		}
	}
	return err
}
