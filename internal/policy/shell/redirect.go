package shell

import (
	"errors"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/writ/writ/internal/policy/program"
)

var (
	errUnknownPath = errors.New("the command line redirects to or from a path that is not known until it runs")
	errNoDirectory = errors.New("the command line redirects to or from a relative path, and parameters.cwd is not an absolute path")
	errMoved       = errors.New("the command line redirects to or from a relative path, and may change directory: write the path in full")
	errMovedHome   = errors.New("the command line redirects to or from ~, and may change $HOME: write the path in full")
	errSocket      = errors.New("the command line redirects to or from a network connection")
)

// redirection is a file whose path is as it was written.
type redirection struct {
	File
	home, elsewhere, repeats bool
}

func (s *script) redirect(r *syntax.Redirect) {
	if !s.spend(0) {
		return
	}
	if r.N != nil {
		switch n := r.N.Value; {
		case r.Op == syntax.RdrAll || r.Op == syntax.AppAll: // to bash, the number is an argument
			s.fail(errUnsupported)
		case isNumber(n) && len(n) < 10:
		case n[0] == '{' && madeOf(n, "{_}"):
			s.assigns(strings.Trim(n, "{}"))
		default:
			s.fail(errUnsupported)
		}
	}
	s.expansions(r.Word)
	switch r.Op {
	case syntax.WordHdoc:
	case syntax.Hdoc, syntax.DashHdoc:
		s.checkHereDocument(r)
		if _, quoted := delimiter(r.Word); !quoted && r.Hdoc != nil {
			s.wordParts(r.Hdoc.Parts, true)
		}
	case syntax.RdrIn:
		s.open(r.Word, false)
	case syntax.RdrOut, syntax.AppOut, syntax.RdrClob, syntax.RdrAll, syntax.AppAll:
		s.open(r.Word, true)
	case syntax.RdrInOut:
		s.open(r.Word, false)
		s.open(r.Word, true)
	case syntax.DplIn, syntax.DplOut:
		switch arg := s.argument(r.Word); {
		case arg.shape == "-" || isNumber(strings.TrimSuffix(arg.shape, "-")):
		case r.Op == syntax.DplOut && madeOf(arg.Text, "_-./") && arg.Text[0] != '-' && !strings.HasSuffix(arg.Text, "-"):
			s.open(r.Word, true)
		default: // bash expands the word of >&word twice, and reads >&-x as >&- x
			s.fail(errUnknownPath)
		}
	default:
		s.fail(errUnsupported)
	}
}

func (s *script) open(word *syntax.Word, write bool) {
	if _, pipe := word.Parts[0].(*syntax.ProcSubst); pipe && len(word.Parts) == 1 {
		return
	}
	switch arg := s.argument(word); {
	case arg.Unknown && !s.knows || arg.Text == "":
		s.fail(errUnknownPath)
	case !arg.Unknown && !isPrintable(arg.Text):
		s.fail(errControl)
	case strings.HasPrefix(arg.Text, "/dev/tcp/") || strings.HasPrefix(arg.Text, "/dev/udp/"):
		s.fail(errSocket)
	case s.knows:
		verb := program.Read
		if write {
			verb = program.Write
		}
		for _, path := range arg.marked() {
			s.note(use{File: program.File{Verb: verb, Path: path}, redirected: true}, s.place)
		}
	case arg.Text != nowhere:
		s.redirections = append(s.redirections, redirection{File{arg.Text, write}, isHome(arg.shape), s.elsewhere, s.repeats})
	}
}

// files works out the paths, once the whole line is known: in a loop, a later cd comes before an earlier redirection.
func (f *findings) files(cwd string) ([]File, error) {
	var files []File
	seen := map[File]bool{}
	add := func(file File) {
		if !seen[file] {
			seen[file], files = true, append(files, file)
		}
	}
	for _, r := range f.redirections {
		switch {
		case r.home && (f.movesHome || r.elsewhere):
			return nil, errMovedHome
		case r.home:
			r.Path = "~/" + strings.TrimPrefix(r.Path[1:], "/")
		case r.Path[0] == '/':
		case f.movesDirectory || r.elsewhere:
			return nil, errMoved
		case !strings.HasPrefix(cwd, "/"):
			return nil, errNoDirectory
		default:
			r.Path = cwd + "/" + r.Path
		}
		r.Path = tidy(r.Path)
		add(r.File)
		if r.repeats {
			if f.repeated == nil {
				f.repeated = map[File]bool{}
			}
			f.repeated[r.File] = true
		}
	}
	if slices.ContainsFunc(files, reopensDescriptor) {
		for _, file := range slices.Clone(files) {
			add(File{file.Path, true})
			if f.repeated != nil { // The descriptor may be what is repeated.
				f.repeated[File{file.Path, true}] = true
			}
		}
	}
	return files, nil
}

// tidy drops empty and "." segments. It keeps "..", which means something else after a symbolic link.
func tidy(path string) string {
	root, rest, _ := strings.Cut(path, "/")
	segments := slices.DeleteFunc(strings.Split(rest, "/"), func(segment string) bool { return segment == "" || segment == "." })
	return root + "/" + strings.Join(segments, "/")
}

// reopensDescriptor reports whether writing the file may write one that was opened for reading, as `<a >/dev/stdin` does.
func reopensDescriptor(file File) bool {
	return file.Write && (strings.HasPrefix(file.Path, "/dev/std") || strings.HasPrefix(file.Path, "/dev/fd/") || strings.HasPrefix(file.Path, "/proc/"))
}
