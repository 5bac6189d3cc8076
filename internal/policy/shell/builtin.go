package shell

import (
	"slices"
	"strings"
)

// codeVariables are those whose value bash runs, or evaluates as arithmetic.
var codeVariables = strings.Fields("BASH_ALIASES BASH_CMDS BASH_ENV BASHPID HISTCMD MAILCHECK OPTIND PROMPT_COMMAND PS0 PS1 PS2 PS4 RANDOM SECONDS SRANDOM")

// codeBuiltins may run their arguments, or change what a later command's name means.
var codeBuiltins = strings.Fields("alias bind compgen complete enable fc hash")

// builtin notes what a builtin does to the rest of the line. Those that take a variable's name run the
// substitutions in its subscript, however it was quoted: a permit for printf or test must not cover that.
func (u *unwrapper) builtin(program string, args []argument) {
	rest := args[1:]
	var runs bool
	switch program {
	case "cd", "chdir", "pushd", "popd":
		u.movesDirectory = true
	case "source", ".", "shopt":
		// Under the table, the file needs a permit to be run, which is leave to do anything.
		if !u.knows || program == "shopt" {
			u.movesDirectory, u.movesHome = true, true
		}
		if program != "shopt" && slices.ContainsFunc(rest, func(a argument) bool { return a.Unknown || isStream(a.Text) }) {
			u.anything()
		}
	case "let":
		runs = true
	case "declare", "typeset", "local", "export", "readonly":
		u.movesHome = true
		runs = slices.ContainsFunc(rest, func(a argument) bool {
			// Only export is sure not to read a value as an array's elements.
			plainValue := program == "export" && a.named
			return !plainValue && (mayRun(a) || strings.Contains(a.Text, "=(")) || isOption(a.Text) && strings.ContainsAny(a.Text, "aAin")
		})
	case "read", "unset", "getopts", "mapfile", "readarray":
		u.movesHome = true
		runs = slices.ContainsFunc(rest, mayRun) || slices.ContainsFunc(rest, hasLetter("C"))
	case "wait":
		runs = slices.ContainsFunc(rest, hasLetter("p")) || slices.ContainsFunc(rest, func(a argument) bool {
			return a.Unknown && strings.Trim(a.Text, `"`) != "$!"
		})
	case "jobs":
		runs = slices.ContainsFunc(rest, mayRun) || slices.ContainsFunc(rest, hasLetter("x"))
	case "printf":
		runs = len(rest) > 0 && (rest[0].Unknown || strings.HasPrefix(rest[0].Text, "-v") || setsCount(rest))
	case "test", "[":
		for i, a := range rest {
			runs = runs || a.splits || i > 0 && mayRun(a) && (rest[i-1].Unknown || rest[i-1].Text == "-v" || rest[i-1].Text == "-R")
		}
	default:
		if len(rest) > 0 && slices.Contains(codeBuiltins, program) {
			u.anything()
		}
	}
	if runs {
		u.runsText(textOf(args))
	}
}

// mayRun reports whether bash may run something when it takes an argument for NAME or NAME=value.
func mayRun(a argument) bool {
	name, _, _ := strings.Cut(a.Text, "=")
	return a.Unknown || strings.Contains(name, "[") || slices.Contains(codeVariables, strings.TrimSuffix(name, "+"))
}

func hasLetter(letter string) func(argument) bool {
	return func(a argument) bool { return isOption(a.Text) && strings.Contains(a.Text, letter) }
}

// setsCount reports whether printf's format may have %n, which sets a variable.
func setsCount(args []argument) bool {
	format := args[0]
	if format.Text == "--" && len(args) > 1 {
		format = args[1]
	}
	return format.Unknown || slices.ContainsFunc(strings.Split(format.Text, "%")[1:], func(verb string) bool {
		return strings.HasPrefix(strings.TrimLeft(verb, "#'-+ 0123456789.*hjlLtz"), "n")
	})
}
