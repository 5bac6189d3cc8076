package shell

import (
	"slices"
	"strings"

	"github.com/writ/writ/internal/policy/program"
)

// maxDirectories is the most directories that a command may be found to run in, before that counts as unknown.
const maxDirectories = 8

// directories are those that a command may run in, from the one in which its line starts. A cd can fail, so
// there may be several.
type directories []program.Word

var (
	atStart  = directories{""}
	anywhere = directories{program.Unknown}
)

func (d directories) or(other directories) directories {
	for _, dir := range other {
		if !slices.Contains(d, dir) {
			d = append(slices.Clip(d), dir)
		}
	}
	if len(d) > maxDirectories {
		return anywhere
	}
	return d
}

// paths returns what a path may mean in these directories.
func (d directories) paths(path program.Word) (all directories) {
	switch {
	case path == "":
		return d
	case strings.ContainsAny(string(path[:1]), "/"+program.Home+program.Unknown+program.Words):
		return directories{path}
	case path[0] == '~': // The shell has left it, and the program may not.
		return directories{program.Unknown + path[1:]}
	}
	for _, dir := range d {
		if dir != "" {
			dir += "/"
		}
		all = append(all, dir+path)
	}
	return all
}

// follows reports whether a command is a cd whose effect ends with this script, and is seen in the order of its text.
func (s *script) follows(args []argument) bool {
	return s.knows && len(args) > 0 && !args[0].Unknown && args[0].Text == "cd" && !s.repeats && !s.sharesShell &&
		!slices.ContainsFunc(s.uses, func(u use) bool { return u.repeats }) // A function may be called after the cd.
}

// destination returns where a cd leads if it succeeds.
func (s *script) destination(args []argument) directories {
	words := markedWords(args[1:])
	if len(words) > 0 && words[0] == "--" {
		words = words[1:]
	}
	switch {
	case len(words) == 0:
		return directories{program.Home}
	case len(words) > 1 || !words[0].Known() || isOption(string(words[0])):
		return anywhere
	}
	return s.here.paths(words[0])
}
