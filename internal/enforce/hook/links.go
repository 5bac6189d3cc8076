package hook

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/writ/writ/internal/enforce"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/shell"
)

// descriptor matches the files that are a process's own, which the engine knows.
var descriptor = regexp.MustCompile(`^/dev/(std(in|out|err)|fd/\d+)$`)

// links says where the files of a command line really lead. The hook cannot tell whether a served mandate knows
// programs, so it looks at the files of both readings, and the engine takes those that are parts.
func (e *event) links(line, dir string) []action.Link {
	plain, _ := shell.Parse(line, dir) // The mandate answers for a line that does not parse.
	known, _ := shell.ParseKnown(line, dir)
	uses := known.Uses
	for _, f := range plain.Files {
		uses = append(uses, shell.Use{Path: f.Path, Written: f.Path})
	}
	var links []action.Link
	var files []string
	search := linkSearch{event: e, room: action.MaxLinks - action.MaxNames, entries: maxWalked}
	seen := map[shell.Use]bool{}
	for _, u := range uses {
		key := shell.Use{Written: u.Written, Wild: u.Wild, Dots: u.Dots, Maybe: u.Maybe}
		if u.Unknown != "" || descriptor.MatchString(u.Written) || seen[key] {
			continue
		}
		seen[key], search.link = true, action.Link{Path: u.Written}
		if search.follow(u); !search.link.Unknown && search.link.Reaches == nil {
			continue
		}
		// A word that names nothing may be any text, such as a password, which a link must not repeat.
		fixed, _ := splitUse(u)
		if _, err := os.Lstat(e.inHome(fixed)); err == nil || !u.Maybe {
			links = joinLink(links, search.link)
		}
		files = append(files, u.Path, e.inHome(u.Path))
	}
	return append(e.names(files...), links...)
}

// joinLink keeps a path that is used in two ways from reaching the same file twice, which a budget would count.
func joinLink(links []action.Link, l action.Link) []action.Link {
	if slices.ContainsFunc(links, func(had action.Link) bool {
		return had.Path == l.Path && had.Unknown == l.Unknown && slices.Equal(had.Reaches, l.Reaches)
	}) {
		return links
	}
	return append(links, l)
}

// linkSearch fills in one link after another, within limits that they share.
type linkSearch struct {
	*event
	link          action.Link
	room, entries int
}

// splitUse cuts a path before the first name that has a wildcard.
func splitUse(u shell.Use) (fixed, pattern string) {
	at := strings.IndexAny(u.Written, "*?")
	if !u.Wild || at < 0 {
		return u.Written, ""
	}
	at = strings.LastIndexByte(u.Written[:at], '/') + 1
	return u.Written[:at], u.Written[at:]
}

func (s *linkSearch) follow(u shell.Use) {
	fixed, pattern := splitUse(u)
	spellings := s.spell(s.inHome(fixed))
	for i, spelling := range spellings {
		if i > 0 || fixed[0] == '~' {
			s.reach(spelling, pattern)
		}
	}
	if pattern != "" && spellings != nil {
		s.match(spellings[len(spellings)-1], strings.Split(pattern, "/"), u.Dots)
	}
}

func (s *linkSearch) spell(file string) []string {
	spellings, err := enforce.Spellings(file, "")
	s.link.Unknown = s.link.Unknown || err != nil
	return spellings
}

func (s *linkSearch) reach(file, rest string) {
	if rest != "" {
		file = path.Join(file, rest)
	}
	switch {
	case slices.Contains(s.link.Reaches, file):
	case s.room == 0 || len(file) > action.MaxFolderBytes || file != strings.ToValidUTF8(file, ""):
		s.link.Unknown = true
	default:
		s.link.Reaches, s.room = append(s.link.Reaches, file), s.room-1
	}
}

var onlyWildcards = strings.NewReplacer(`\`, `\\`, `[`, `\[`)

// match looks for links among a wildcard's matches. The engine allows for all its other matches by their names.
func (s *linkSearch) match(dir string, names []string, dots bool) {
	if len(names) == 0 || s.link.Unknown {
		return
	}
	if names[0] == "**" {
		s.match(dir, names[1:], dots)
	}
	var entries []fs.DirEntry
	if strings.ContainsAny(names[0], "*?") {
		entries, _ = os.ReadDir(dir) // What cannot be listed has no matches for the shell either.
	} else if info, err := os.Lstat(path.Join(dir, names[0])); err == nil {
		entries = append(entries, fs.FileInfoToDirEntry(info))
	}
	if s.entries -= 1 + len(entries); s.entries < 0 {
		s.link.Unknown = true
		return
	}
	pattern := onlyWildcards.Replace(names[0])
	for _, entry := range entries {
		name, rest := entry.Name(), names[1:]
		if matches, _ := path.Match(pattern, name); !matches || name[0] == '.' && pattern[0] != '.' && !dots {
			continue
		}
		file := path.Join(dir, name)
		switch {
		case entry.Type()&fs.ModeSymlink == 0:
			if names[0] == "**" {
				rest = names
			}
			if entry.IsDir() {
				s.match(file, rest, dots)
			}
		case len(rest) == 0 || isDir(file):
			if spellings := s.spell(file); spellings != nil {
				behind := spellings[len(spellings)-1]
				s.reach(behind, strings.Join(rest, "/"))
				s.match(behind, rest, dots)
			}
		}
	}
}
