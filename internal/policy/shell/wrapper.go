package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	table "github.com/writ/writ/internal/policy/program"
)

// unwrapper finds what one command runs behind wrappers. That counts for restrictions only,
// unless the line is read by the table of programs.
type unwrapper struct {
	*script
	found, hidden [][]Word
	startsShell   bool
	runsAgain     bool // something that it runs may run more than once
	scripts       [][]Command

	reading *table.Reading
	ran     bool // what it runs has been recorded as commands of the line
}

var shells = strings.Fields("sh bash zsh dash ash ksh")

// wraps reports whether a program may run a command that its arguments give.
func wraps(program string) bool {
	_, launches := launchers[program]
	return launches || slices.Contains(shells, program) || slices.Contains(codeBuiltins, program) ||
		program == "eval" || program == "trap" || program == "find"
}

// inspect looks at a command that is already recorded.
func (u *unwrapper) inspect(args []argument, at place) {
	if args[0].Unknown {
		u.movesDirectory, u.movesHome = true, true
		return
	}
	program, rest := programName(args[0].Text), args[1:]
	at.wrappers++
	at.alsoPOSIX, at.sharesShell = false, !slices.Contains(shells, program)
	at.repeats = at.repeats || program == "xargs" || program == "trap" || program == "repeat"
	u.runsAgain = u.runsAgain || at.repeats
	u.builtin(program, args)
	if !u.basic {
		u.inspectHidden(program, args, at)
	}
	if l, ok := launchers[program]; ok {
		u.launch(program, l, rest, at)
		return
	}
	switch {
	case slices.Contains(shells, program):
		u.shell(program, rest, at)
	case program == "find" && (u.reading == nil || u.reading.Name == nil || u.reading.Doubt != ""):
		u.find(rest, at)
	case program == "eval" || program == "trap":
		if len(rest) > 0 && rest[0].Text == "--" {
			rest = rest[1:]
		}
		if program == "trap" {
			rest = rest[:min(1, len(rest))]
		}
		u.source(rest, at, syntax.LangBash)
	}
}

// run records a wrapped command.
func (u *unwrapper) run(args []argument, at place) {
	if at.wrappers > maxWrappers {
		u.fail(errDeep)
	}
	switch {
	case len(args) == 0 || !u.spend(len(args)):
	case u.knows && (!args[0].Unknown || args[0].Text != ""):
		u.ran = true
		u.record(args, false, at)
	default:
		u.found = append(u.found, wordsOf(args))
		u.inspect(args, at)
	}
}

// anything records that the command may run any other.
func (u *unwrapper) anything() { u.run([]argument{unknown("")}, place{}) }

// source records the commands of a script, which is the arguments joined by spaces.
func (u *unwrapper) source(args []argument, at place, language syntax.LangVariant) {
	texts := make([]string, len(args))
	for i, arg := range args {
		if arg.Unknown {
			u.anything()
			return
		}
		if arg.dollarQuoted && !u.bashOnly { // dash passes on another text
			u.hideAnything()
		}
		texts[i] = arg.Text
	}
	at.input = nil
	inner := script{findings: u.findings, place: at, src: strings.Join(texts, " "), depth: u.depth}
	if at.wrappers > maxWrappers {
		u.fail(errDeep)
	}
	if !u.spend(len(inner.src)) {
		return
	}
	err := inner.read(language)
	if err != nil && language == syntax.LangPOSIX {
		err = errNotPOSIX // dash would not refuse it, but run something else
	}
	u.fail(err)
	if u.knows {
		u.adopt(inner.commands)
		return
	}
	u.scripts = append(u.scripts, inner.commands)
	for _, c := range inner.commands {
		u.runsAgain = u.runsAgain || c.repeats
		u.hidden, u.startsShell = append(u.hidden, c.hidden...), u.startsShell || c.startsShell
		if len(c.Words) > 0 {
			u.found = append(append(u.found, c.Words), c.wrapped...)
		}
	}
}

// adopt makes a script's commands the line's own, unless another reading of the script has found the same.
func (u *unwrapper) adopt(commands []Command) {
	same := func(a, b Command) bool { return a.Text == b.Text }
	if !u.ran || !slices.EqualFunc(u.commands[max(0, len(u.commands)-len(commands)):], commands, same) {
		u.commands = append(u.commands, commands...)
	}
	u.ran = true
}

func (u *unwrapper) shell(program string, args []argument, at place) {
	var letters string
	for len(args) > 0 && !args[0].Unknown && isOption(args[0].Text) {
		option := args[0].Text
		args = args[1:]
		if option == "--" || option == "-" {
			break
		}
		switch {
		case option == "--version" || option == "--help":
			return
		case option == "--login":
			letters += "l"
		case option == "--norc" || option == "--noprofile" || option == "--posix":
		case strings.HasSuffix(option, "o") && plainShellOptions(option[1:len(option)-1]) && len(args) > 0 && slices.Contains(plainSettings, args[0].Text):
			letters, args = letters+option, args[1:]
		case plainShellOptions(option[1:]):
			letters += option
		default:
			u.anything()
			return
		}
	}
	// An interactive shell runs $ENV or its rc file and expands aliases, and dash -sc goes on to its input.
	if strings.ContainsAny(letters, "is") {
		u.hideAnything()
	}
	at.bashOnly = program == "bash"
	switch {
	case strings.Contains(letters, "c") && len(args) > 0:
		at.elsewhere = at.elsewhere || strings.ContainsAny(letters, "il") // a profile may change directory
		at.alsoPOSIX = program != "bash" && program != "zsh"
		u.source(args[:1], at, syntax.LangBash)
		if at.alsoPOSIX {
			u.source(args[:1], at, syntax.LangPOSIX)
		}
	case len(args) == 0 || args[0].Unknown || strings.Contains(letters, "s") || isStream(args[0].Text):
		u.anything() // it reads commands from its input
	}
}

var plainSettings = strings.Fields("errexit noclobber noglob nounset pipefail xtrace")

func plainShellOptions(letters string) bool { return strings.Trim(letters, "Ccefilnsuvx") == "" }

func isStream(path string) bool {
	return strings.Contains(path, "dev/") || strings.Contains(path, "proc/")
}

// find records the commands of -exec and its kin. Each find has its own primaries that take a value, as in
// -name -exec -o -exec rm, so every -exec is taken to begin a command, even within another's.
func (u *unwrapper) find(args []argument, at place) {
	at.elsewhere, at.repeats = true, true
	outerEnd := 0
	for i := 0; i < len(args) && u.err == nil; i++ {
		begins := slices.Contains([]string{"-exec", "-execdir", "-ok", "-okdir"}, args[i].Text)
		if args[i].Unknown && args[i].splits && (strings.Contains(args[i].Text, "-exec") || strings.Contains(args[i].Text, "-ok")) {
			u.hideAnything()
		}
		mayBegin := args[i].Unknown && i+1 < len(args) && !args[i+1].Unknown && !isOption(args[i+1].Text)
		if !begins && (!mayBegin || u.basic) {
			continue
		}
		end := i + 1
		for end < len(args) && args[end].Text != ";" && (args[end].Text != "+" || args[end-1].Text != "{}") {
			end++
		}
		switch {
		case begins && i >= outerEnd:
			outerEnd = end
			u.run(replaced(args[i+1:end], "{}"), at)
		case u.basic:
		case end == len(args) && !args[end-1].Unknown: // find refuses a command with no end
			if u.bytesRead += end - i; u.bytesRead > maxRead {
				u.fail(errDeep)
			}
		case !begins && args[i+1].Text == "{}":
		default:
			u.hide(func() { u.run(replaced(args[i+1:end], "{}"), at) })
		}
	}
}

// replaced returns the arguments, with those that hold a placeholder unknown.
func replaced(args []argument, placeholder string) []argument {
	args = slices.Clone(args)
	for i, arg := range args {
		if strings.Contains(arg.Text, placeholder) {
			args[i] = unknown(arg.Text)
		}
	}
	return args
}
