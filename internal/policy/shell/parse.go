// Package shell splits a bash command line into the commands that it runs and the files that it
// redirects, and matches those commands against a mandate's phrases. What dash or zsh would run or write
// instead is among them, or else the line is refused.
//
// The syntax tree is walked by an allow-list. Whatever is not understood is an error or an unknown word.
package shell

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/writ/writ/internal/policy/program"
)

const (
	maxLine     = 64 << 10
	maxParts    = 1024        // commands and redirections, with those behind wrappers
	maxNesting  = 64          // statements and words within each other
	maxFrames   = 4096        // of the stack while parsing
	maxWrappers = 8           // wrappers within each other
	maxRead     = 8 * maxLine // bytes, with those that are read again behind wrappers
)

var (
	errLong        = fmt.Errorf("the command line is longer than %d bytes", maxLine)
	errParts       = fmt.Errorf("the command line has more than %d commands and redirections", maxParts)
	errDeep        = errors.New("the command line is nested too deeply")
	errSyntax      = errors.New("the command line does not parse as bash")
	errNotPOSIX    = errors.New("the command line gives sh a script that only bash understands: write bash -c")
	errUnsupported = errors.New("the command line uses shell syntax that cannot be judged")
)

// Word is a word after quote removal. An unknown word has its source as Text, and may become no word or many.
type Word struct {
	Text    string
	Unknown bool
}

// Command is a simple command. Syntax that sets a variable or defines a function is a Command with Assigns
// and no Words. Syntax that may run text as code is a Command of one unknown word.
type Command struct {
	Words   []Word
	Assigns bool   // it has a leading NAME=value
	Text    string // the words joined by one space, each quoted only if it needs that

	// The rest of what is exported comes only from ParseKnown.

	// Doubt says why the command may meet no permit.
	Doubt string
	// Optional is set when the command needs no permit, since what it does is in other parts. If it meets one all
	// the same, those with its Group need none: they are the same command in another spelling.
	Optional bool
	Group    int
	// Variable is set when the command stands for the setting or reading of a variable.
	Variable bool
	reading  *program.Reading

	exact   int      // how many of the first words a permit may compare
	wrapped [][]Word // what it runs behind wrappers
	hidden  [][]Word // what else it may run: see hidden.go

	startsShell bool
	repeats     bool        // see Repeats
	scripts     [][]Command // each reading of a script that it gives to a shell
}

// File is a file that a line redirects from or to.
type File struct {
	Path  string // absolute, or ~/…
	Write bool
}

// Line is what a command line does.
type Line struct {
	Commands []Command
	Files    []File
	// Repeated has the files that may be opened more than once, as in a loop.
	Repeated map[File]bool

	// From ParseKnown, Uses takes the place of Files. Unclear says why the line was not read to its end.
	Uses    []Use
	Unclear error
}

// Parse splits a command line that runs in the directory cwd, which may be empty. Its errors quote nothing.
func Parse(line, cwd string) (Line, error) { return parse(line, cwd, &findings{}) }

// ParseBasic is Parse without what dialect.go and hidden.go find. It is part of the mandate format: it says which
// mandates are valid, so its answers never change. It must not decide an action.
func ParseBasic(line, cwd string) (Line, error) { return parse(line, cwd, &findings{basic: true}) }

func parse(line, cwd string, found *findings) (Line, error) {
	if len(line) > maxLine {
		return Line{}, errLong
	}
	s := script{findings: found, src: line}
	s.fail(s.read(syntax.LangBash))
	if !s.basic {
		s.finish()
	}
	if s.err != nil {
		return Line{}, s.err
	}
	files, err := s.files(cwd)
	if err != nil {
		return Line{}, err
	}
	return Line{Commands: s.commands, Files: files, Repeated: s.repeated}, nil
}

// findings are shared by a line and the scripts within it.
type findings struct {
	basic            bool // see ParseBasic
	err              error
	redirections     []redirection
	repeated         map[File]bool
	parts, bytesRead int
	movesDirectory   bool // the line may change its directory
	movesHome        bool // the line may change $HOME
	movesStartup     bool // the line may change which files a shell reads as it starts
	setsValues       bool // the line may put text in a variable

	ambiguity error  // the first syntax that shells read differently
	code      string // the first syntax given to mayRunCode
	evaluated string // a command whose variables zsh evaluates as arithmetic

	knows  bool // see ParseKnown
	uses   []use
	groups int
	seen   map[string]bool // the variables that are read
}

// script walks one source text: the line, or an argument of sh -c or eval.
type script struct {
	*findings
	place
	src      string
	commands []Command
	depth    int
	end      int         // where the innermost substitution ends, or 0
	bodies   map[int]int // by the end of a line, where its next here-document starts

	mayBeSkipped bool // after || or !, where a list goes on although its first command would fail

	// Of the last statement: where the script is if it succeeded, when that is narrower than here, and the names
	// that it prints.
	surely  directories
	printed []program.Word
}

// place is where behind wrappers a command runs.
type place struct {
	wrappers  int
	elsewhere bool // a wrapper may have changed the directory or $HOME
	repeats   bool // in a loop or a function, or behind a wrapper such as xargs
	bashOnly  bool // within bash -c
	alsoPOSIX bool // directly within sh -c, whose script is read a second time, as POSIX

	here        directories
	sharesShell bool           // a cd here may move the script that runs this one, as within eval
	input       []program.Word // the names that are piped in, if they are known
}

func (f *findings) fail(err error) {
	if f.err == nil {
		f.err = err
	}
}

// spend counts one part and the bytes that it takes to read, and reports whether to go on.
func (f *findings) spend(bytes int) bool {
	if f.parts++; f.parts > maxParts {
		f.fail(errParts)
	}
	if f.bytesRead += bytes; f.bytesRead > maxRead {
		f.fail(errDeep)
	}
	return f.err == nil
}

// read walks the source. It returns the errors of parsing, and leaves those of the walk in s.err.
func (s *script) read(language syntax.LangVariant) error {
	file, err := parseTree(s.src, language)
	if err == nil {
		s.statements(file.Stmts)
	}
	return err
}

func parseTree(src string, language syntax.LangVariant) (*syntax.File, error) {
	if err := checkCharacters(src); err != nil {
		return nil, err
	}
	file, err := syntax.NewParser(syntax.Variant(language), syntax.KeepComments(true)).Parse(shallowReader{strings.NewReader(src)}, "")
	if errors.Is(err, errDeep) {
		return nil, err
	}
	if err != nil {
		return nil, errSyntax // the library's message quotes the line
	}
	return file, checkContinuations(src, file)
}

// shallowReader stops the parser, which reads a kilobyte at a time, once it has recursed far past maxNesting.
// Its own limit cannot be set, and takes tens of megabytes of stack to reach.
type shallowReader struct{ io.Reader }

func (r shallowReader) Read(p []byte) (int, error) {
	if runtime.Callers(maxFrames, make([]uintptr, 1)) > 0 {
		return 0, errDeep
	}
	return r.Reader.Read(p)
}

// source returns the text of a node.
func (s *script) source(node syntax.Node) string {
	from, to := offset(node.Pos()), min(offset(node.End()), len(s.src))
	return s.src[min(from, to):to]
}

func offset(pos syntax.Pos) int { return int(pos.Offset()) }
