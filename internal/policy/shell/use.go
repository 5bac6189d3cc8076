package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/writ/writ/internal/policy/program"
)

// nowhere is the one file that is no part.
const nowhere = "/dev/null"

// maxPath is the longest word that is taken for a path where it may be other text.
const maxPath = 4096

// Use is a file that a line redirects, or that a command's arguments name.
type Use struct {
	Verb program.Verb
	// Path is absolute or begins with ~/, and has no "..". Written is the same before each ".." took a name away.
	Path, Written string
	// Wild is set when the * and ? in Path are wildcards, and a name of ** is any directories. They match a
	// name's leading dot only with Dots.
	Wild, Dots bool
	// Tree is set when all that is below the path is used too.
	Tree bool
	// Maybe is set when it may be no file at all.
	Maybe bool
	// Unknown says why the path is not known, and quotes nothing. Path then has * for what is missing.
	Unknown string
	// Redirected is set for a redirection, and Repeats for what may happen more than once.
	Redirected, Repeats bool
	// Group is as for a Command.
	Group int
}

// use is a Use whose path is from the directory in which the line starts.
type use struct {
	program.File
	elsewhere, repeats, redirected bool
	group                          int
}

// note records a file, in each directory that its command may run in.
func (s *script) note(u use, at place) {
	if u.Path == nowhere || u.Path == "" || u.Maybe && (len(u.Path) > maxPath || !isPrintable(toText.Replace(string(u.Path)))) {
		return
	}
	u.elsewhere, u.repeats = at.elsewhere, at.repeats
	for _, u.Path = range at.here.paths(u.Path) {
		if s.spend(len(u.Path)) {
			s.uses = append(s.uses, u)
		}
	}
}

// placed works out the paths, once the whole line is known.
func (f *findings) placed(cwd string) []Use {
	var uses []Use
	seen := map[Use]bool{}
	add := func(u Use) {
		if !seen[u] {
			seen[u], uses = true, append(uses, u)
		}
	}
	for _, u := range f.uses {
		// With no cwd, every command would otherwise ask about a directory that it does not name.
		if !u.Implied || path.Clean(string(u.Path)) != "." || strings.HasPrefix(cwd, "/") || f.movesDirectory {
			add(f.place(u, cwd))
		}
	}
	reopens := func(u Use) bool { return reopensDescriptor(File{u.Path, u.Verb == program.Write}) }
	if slices.ContainsFunc(uses, reopens) {
		for _, u := range slices.Clone(uses) {
			if u.Verb = program.Write; u.Redirected {
				add(u)
			}
		}
	}
	return uses
}

var toPattern = strings.NewReplacer(program.Star, "*", program.One, "?", program.Below, "**/",
	program.Unknown, "*", program.Words, "*", program.Home, "~")

func (f *findings) place(u use, cwd string) Use {
	word := string(u.Path)
	placed := Use{
		Verb: u.Verb, Tree: u.Tree, Maybe: u.Maybe, Redirected: u.redirected, Repeats: u.repeats, Group: u.group,
		Wild: !u.Path.Known(), Dots: strings.Contains(word, program.Below),
	}
	home, absolute := word == program.Home || strings.HasPrefix(word, program.Home+"/"), word[0] == '/'
	switch {
	case strings.ContainsAny(word, program.Unknown+program.Words) || strings.Contains(word[1:], program.Home):
		placed.Unknown = "part of its path is not known until the line runs"
	case u.Path.Known() && !home && word[:1] == program.Home, climbsWildly(word):
		placed.Unknown = "its path may lead anywhere"
	case home && (f.movesHome || u.elsewhere):
		placed.Unknown = "the line may change $HOME"
	case home, absolute:
	case f.movesDirectory || u.elsewhere:
		placed.Unknown = "its path is relative, and the line may change directory"
	case !strings.HasPrefix(cwd, "/"):
		placed.Unknown = "its path is relative, and the directory that the line runs in is not given"
	}
	switch word = toPattern.Replace(word); {
	case home || absolute:
	case placed.Unknown != "":
		word = "/*/" + word
	default:
		word = cwd + "/" + word
	}
	placed.Written = tidy(word)
	root, rest, _ := strings.Cut(placed.Written, "/")
	if home && strings.HasPrefix(path.Clean(rest)+"/", "../") {
		placed.Unknown = "its path leaves the home directory"
	}
	placed.Path = root + path.Clean("/"+rest)
	if last := word[strings.LastIndexByte(word, '/')+1:]; u.Tree || last == "" || last == "." || last == ".." {
		placed.Path = strings.TrimSuffix(placed.Path, "/") + "/"
	}
	return placed
}

// climbsWildly reports whether a path has a wildcard that may match "..", or one before a "..".
func climbsWildly(word string) bool {
	wild := false
	for name := range strings.SplitSeq(word, "/") {
		if program.Word(name).Known() {
			if wild && name == ".." {
				return true
			}
			continue
		}
		wild = true
		if rest := strings.ReplaceAll(name, program.Star, ""); name[0] == '.' &&
			(rest == "." || rest == ".." || rest == "."+program.One) {
			return true
		}
	}
	return false
}
