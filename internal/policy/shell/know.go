package shell

import (
	"errors"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/writ/writ/internal/policy/program"
)

// This file reads commands by the table of programs, for a mandate that has know_programs.

// ParseKnown is Parse with the table of programs. Files are in the line's Uses, what a command runs is a command
// of the line too, and so is each variable that is set or read. A line that cannot be read to its end has what was
// found, and Unclear.
func ParseKnown(line, cwd string) (Line, error) {
	if len(line) > maxLine {
		return Line{}, errLong
	}
	s := script{findings: &findings{knows: true, seen: map[string]bool{}}, place: place{here: atStart}, src: line}
	s.fail(s.read(syntax.LangBash))
	s.finish()
	if errors.Is(s.err, errControl) || errors.Is(s.err, errSocket) {
		return Line{}, s.err
	}
	found := Line{Commands: s.commands, Uses: s.placed(cwd), Unclear: s.err}
	if s.err != nil {
		found.Commands = append(found.Commands, Command{Words: anyCommand, repeats: true})
	}
	return found, nil
}

// transparent wrappers add nothing to the command that they run, so they need no permit of their own.
var transparent = strings.Fields("bash command dash env nice nohup sh stdbuf time timeout xargs zsh")

// interpret reads a command by the table, if the line is read that way.
func (s *script) interpret(args []argument) *program.Reading {
	if !s.knows || args[0].Unknown {
		return nil
	}
	words := markedWords(args)
	words[0] = program.Word(programName(args[0].Text))
	s.spend(len(words))
	reading := program.Interpret(words)
	return &reading
}

// know completes the command at an index, whose wrappers have been looked through.
func (u *unwrapper) know(index int, args []argument, at place) {
	reading, name := u.reading, args[0].Text
	c := &u.commands[index]
	c.reading, c.Doubt = reading, reading.Doubt
	if c.Doubt == "" && slices.ContainsFunc(c.wrapped, func(words []Word) bool { return words[0].Unknown }) {
		c.Doubt = "it may run a command that is not known"
	}
	c.Optional = u.ran && c.Doubt == "" && !c.Hides() && slices.Contains(transparent, name)

	// A program that is named by its path is a file that is run. If the table has it, it is that program too.
	byPath, plain := strings.Contains(name, "/"), reading.Plain
	if byPath && plain == nil && reading.Name != nil {
		plain = append([]program.Word{program.Word(programName(name))}, markedWords(args[1:])...)
	}
	if !byPath && name != programName(name) {
		plain = nil
	}
	if (byPath || plain != nil) && c.Doubt == "" && !c.Hides() {
		u.groups++
		c.Optional, c.Group = true, u.groups
	}
	if byPath {
		u.note(use{File: program.File{Verb: program.Execute, Path: args[0].marked()[0]}, group: c.Group}, at)
	}
	if group := c.Group; plain != nil && group != 0 && u.spend(0) {
		standIn := u.newCommand(arguments(plain), false, at)
		standIn.reading, standIn.Group = reading, group
		u.commands = slices.Insert(u.commands, index+1, standIn)
	}
	for _, file := range reading.Files {
		u.note(use{File: file}, at)
	}
	for _, run := range reading.Runs {
		inner := at
		inner.wrappers, inner.here, inner.repeats = at.wrappers+1, at.here.paths(run.Dir), at.repeats || run.Repeats
		inner.input, inner.sharesShell = nil, true
		first := len(u.commands)
		if u.run(arguments(run.Words), inner); run.Optional && first < len(u.commands) {
			c := &u.commands[first]
			c.Optional = c.Doubt == "" && !c.Hides()
		}
	}
}

// output returns the names that a command prints, given those in its input, or nil if it may print anything.
func output(reading *program.Reading, input []program.Word) (names []program.Word) {
	switch {
	case reading == nil || reading.Doubt != "":
		return nil
	case reading.Filters:
		return input
	}
	for _, file := range reading.Prints {
		names = append(names, file.Path)
	}
	return names
}

// exports records that the line sets a variable, as the command export NAME. The value is for restrictions to see.
func (s *script) exports(name string, value argument, at place) {
	s.movesHome = s.movesHome || name == "HOME"
	whole := argument{Word: Word{Text: name + "=" + value.Text, Unknown: value.Unknown}}
	for i, arg := range []argument{whole, known(name)} {
		if s.spend(0) {
			c := s.newCommand([]argument{known("export"), arg}, false, at)
			c.Optional, c.Variable = i == 0, true
			s.commands = append(s.commands, c)
		}
	}
}

// exportsAll records the assignments before a command, or those of export.
func (s *script) exportsAll(assigns []*syntax.Assign) {
	for _, assign := range assigns {
		value := unknown("$_")
		if assign.Value != nil && !assign.Append && assign.Index == nil {
			value = s.argument(assign.Value)
		}
		s.exports(assign.Name.Value, value, s.place)
	}
}

// reads records that the line reads a variable, which may hold a secret, as the command printenv NAME.
func (s *script) reads(name string, implied bool) {
	if s.seen[name] || !s.spend(0) {
		return
	}
	s.seen[name] = true
	c := s.newCommand([]argument{known("printenv"), known(name)}, false, s.place)
	c.Variable = implied
	s.commands = append(s.commands, c)
}

// printsVariables records printenv A B as two commands, so that a permit for the first does not cover the second.
func (s *script) printsVariables(args []argument) bool {
	if !s.knows || len(args) < 3 || args[0].Text != "printenv" ||
		slices.ContainsFunc(args[1:], func(a argument) bool { return a.Unknown }) {
		return false
	}
	for _, arg := range args[1:] {
		s.reads(arg.Text, false)
	}
	return true
}
