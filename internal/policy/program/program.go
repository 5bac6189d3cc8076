// Package program knows what the arguments of everyday programs mean: which are options, which are files that
// are read, written or deleted, and which are another command. The knowledge is a table of data.
//
// Whatever the table does not explain is a Doubt, and a command with a doubt meets no permit.
package program

import (
	"slices"
	"strings"
)

// Marks stand in a Word for what is not known until the line runs. No other control character but tab and
// newline is in a Word.
const (
	// Star is a wildcard for any text within one name, and One for any one character. As in a shell, neither
	// matches a name's leading dot. A word with either may become many words. A name of two Stars is any directories.
	Star = "\x01"
	One  = "\x02"
	// Unknown is any text at all within one word, as "$x" is.
	Unknown = "\x03"
	// Words is any text, which may also end the word and begin others, as $x is.
	Words = "\x04"
	// Home is the home directory, at the start of a word.
	Home = "\x05"
	// Below is any directories, each with its slash. In a word that has it, wildcards match a leading dot too.
	Below = "\x06"
)

// Word is a word of a command after quote removal, with marks.
type Word string

// Known reports whether the word has no mark but Home.
func (w Word) Known() bool { return !strings.ContainsAny(string(w), Star+One+Unknown+Words+Below) }

// Verb is what a command does to a file. It is the verb of a file action.
type Verb string

// The verbs. List learns names, sizes or times, and no contents. Execute runs a file, or the project in a directory.
const (
	Read    Verb = "read"
	Write   Verb = "write"
	Delete  Verb = "delete"
	List    Verb = "list"
	Execute Verb = "execute"
)

// File is a file that a command uses. A relative Path starts from the directory in which the command was started,
// so it already has the value of an option such as git's -C in front.
type File struct {
	Verb Verb
	Path Word
	// Tree is set when all that is below the path is used too.
	Tree bool
	// Maybe is set when the word may be no file at all, as an argument of a script or a git revision may.
	// It needs no permit, but restrictions see it.
	Maybe bool
	// Implied is set for the directory that the command works in without naming it, as git commit and make do.
	Implied bool
}

// Run is a command that another runs.
type Run struct {
	Words []Word
	// Dir is where it runs, like a File's Path. It is empty for the same directory.
	Dir Word
	// Repeats is set when it may run more than once.
	Repeats bool
	// Optional is set when it is only a name for the project's own code, as in python -m app. It needs no permit,
	// but restrictions see it.
	Optional bool
}

// Reading is what the table makes of a command.
type Reading struct {
	// Name is the program and its subcommands in their usual spelling, such as npm install for npm i.
	// It is empty for a program that the table lacks.
	Name []string
	// Plain is the command without the harmless options before its subcommands, and with the usual spelling of
	// those. It is nil if that changes nothing.
	Plain []Word
	// Options has every spelling of each option that is given, without values: -r, -R and --recursive for rm -R.
	Options []string
	// Exact is set when Name and Options are all that the command can have, whatever its marks turn out to be.
	Exact bool
	// Doubt says why the command may do more than Files and Runs tell, such as `sort has no known option --x`.
	// It quotes nothing but the names of a program and an option.
	Doubt string
	Files []File
	Runs  []Run
	// Prints has the names that the command writes to its output, one a line, as find does. Their verb is not set.
	// It is nil if the output may be anything else.
	Prints []File
	// Filters is set when each line of the output is a whole line of the input, as with sort or head.
	Filters bool
}

// Interpret reads a command. The first word is the program's name, in lower case and with no directory.
// Its cost is linear in the words' length.
//
// A program that the table lacks has no Name and no Doubt, and each of its arguments may be a file that it reads.
func Interpret(words []Word) Reading {
	if len(words) == 0 {
		return Reading{}
	}
	r := reader{offered: map[string]bool{}}
	e := lookup(withoutVersion(string(words[0])))
	if e == nil {
		for _, w := range words[1:] {
			r.mention(w)
		}
		return r.Reading
	}
	r.Exact = true
	r.read(e, words[1:])
	if r.Plain = slices.Concat(wordsOf(r.Name...), r.rest); slices.Equal(r.Plain, words) {
		r.Plain = nil
	}
	return r.Reading
}

// withoutVersion turns python3.12 into python3, and pip3.12 into pip3.
func withoutVersion(name string) string {
	base, minor, _ := strings.Cut(name, ".")
	if (base == "python3" || base == "pip3") && isNumber(minor) {
		return base
	}
	return name
}
