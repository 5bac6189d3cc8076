package shell

import (
	"regexp"
	"slices"
	"strings"
)

// This file finds the code that a command runs without naming it: through a variable, a start-up file, a builtin
// of zsh, or a shell whose language is not read. No such finding may make a mandate invalid, so ParseBasic
// leaves them all aside.

var (
	// foreignShells have a language that is not read, or are a rare name of a shell, such as zsh-5.9.
	foreignShells = regexp.MustCompile(`^(` + strings.Join(strings.Fields(`
		bash brush bsd-csh cmd command\.com csh dash elvish es fish git-bash git-cmd hush ion ksh lksh loksh mksh
		murex nu nushell oil oksh osh pdksh posh powershell powershell_ise pwsh rbash rc rksh rzsh tcsh toybox
		wsl xonsh yash ysh zsh`), "|") + `)([-.]?\d[\d.]*|-preview|-lts|-static)?(\.exe|\.com|\.cmd|\.bat)?[. ]*$`)

	// loaderVariables name code that a shell, or any program, loads or runs. Those in lower case are zsh's.
	loaderVariables = strings.Fields(`BASHOPTS BASH_LOADABLES_PATH DYLD_INSERT_LIBRARIES FPATH LD_AUDIT LD_PRELOAD
		MODULE_PATH NULLCMD PROMPT4 READNULLCMD SHELLOPTS STTY SUDO_ASKPASS ZDOTDIR
		aliases commands fpath functions galiases module_path options saliases`)

	// zshIntegers are variables whose value zsh evaluates as arithmetic.
	zshIntegers = strings.Fields(`COLUMNS EGID ERRNO EUID FUNCNEST GID HISTSIZE KEYTIMEOUT LINES LISTMAX SAVEHIST SHLVL
		TRY_BLOCK_ERROR TRY_BLOCK_INTERRUPT UID ZLE_RPROMPT_INDENT`)

	// startupVariables choose a shell's start-up files. ENV=test is common, so they count only beside a shell.
	startupVariables = strings.Fields("ENV HOME SHELL")

	// zshCodeBuiltins run their arguments, evaluate them as arithmetic, or change how later words are read.
	zshCodeBuiltins = strings.Fields(`autoload disable emulate float foreach functions getln integer private sched
		setopt unsetopt vared zargs zcompile zformat zmodload zparseopts zpty zregexparse zstyle`)

	// zshModifiers stand before a command.
	zshModifiers = strings.Fields("- nocorrect repeat")

	// zshNumberBuiltins evaluate an argument as arithmetic.
	zshNumberBuiltins = strings.Fields("break bye continue exit logout return shift")

	numberFormat = regexp.MustCompile(`%[-+ #'0-9.$]*(\*|[hlL]*[diouxXeEfgG])`)
)

// hide runs a search whose findings go to Command.hidden.
func (u *unwrapper) hide(search func()) {
	found := u.found
	u.found = nil
	search()
	u.hidden, u.found = append(u.hidden, u.found...), found
}

// hideAnything records that the command may run any other.
func (u *unwrapper) hideAnything() {
	if !u.basic {
		u.hidden = append(u.hidden, anyCommand)
	}
}

// Hides reports whether the command may run code that ParseBasic does not find.
func (c *Command) Hides() bool { return len(c.hidden) > 0 }

// MayHide reports whether a command that begins literally with these words may meet a restriction that ParseBasic
// would not have it meet, as one that begins with pwsh, nocorrect or "sudo fish" may.
func MayHide(begin []string) bool {
	if len(begin) == 0 {
		return false
	}
	if name := begin[0]; Complete(begin, nil) {
		return foreignShells.MatchString(programName(name)) || slices.Contains(zshModifiers, name) ||
			slices.Contains(zshCodeBuiltins, name) || name == "r" || name == "print"
	}
	line, err := Parse(Join(begin)+" $x", "/")
	return err != nil || slices.ContainsFunc(line.Commands, func(c Command) bool { return c.Hides() || c.startsShell })
}

// mayNameProgram notes the words of a wrapper among which zsh may turn =name into the program that it runs.
func (u *unwrapper) mayNameProgram(args []argument, at place) {
	if !at.bashOnly && slices.ContainsFunc(args, argument.namesProgram) {
		u.hideAnything()
	}
}

var anyCommand = []Word{{Unknown: true}}

// sets notes that the line gives a variable a value, and reports whether that alone may run code.
func (s *script) sets(assignment string) bool {
	name, value, _ := strings.Cut(assignment, "=")
	name, _, _ = strings.Cut(strings.TrimSuffix(name, "+"), "[")
	s.setsValues = s.setsValues || !isNumber(value) && value != "$?"
	s.movesStartup = s.movesStartup || slices.Contains(startupVariables, name)
	return slices.Contains(loaderVariables, name) || slices.Contains(zshIntegers, name) && !isNumber(value)
}

// inspectHidden looks at one command, which may be behind wrappers.
func (u *unwrapper) inspectHidden(program string, args []argument, at place) {
	name, rest := args[0].Text, args[1:]
	onlyAsks := len(rest) == 1 && slices.Contains([]string{"--version", "--help"}, rest[0].Text)
	switch {
	case slices.Contains(shells, program):
		u.startsShell = true
		u.setsValues = u.setsValues || len(rest) > 2 // the words after a script are its $0, $1 and so on
	case foreignShells.MatchString(program) && (!onlyAsks || strings.HasPrefix(program, "c")): // cmd and csh go on
		u.hideAnything()
	}
	switch name {
	case "declare", "typeset", "local", "export", "readonly", "read", "getopts", "mapfile", "readarray":
		for _, arg := range rest {
			if u.sets(arg.Text) {
				u.mayRunCode(textOf(args))
			}
		}
	case "set":
		u.setsValues = u.setsValues || slices.ContainsFunc(rest, func(a argument) bool {
			return a.Unknown || strings.Contains(a.Text, "[")
		})
		if !plainSet(rest) {
			u.movesHome = true
			u.mayRunCode(textOf(args))
		}
	}
	if at.bashOnly {
		return
	}
	if _, launches := launchers[program]; !launches && wraps(program) {
		u.mayNameProgram(rest, at)
	}
	switch {
	case slices.Contains(zshModifiers, name):
		u.modifier(name, rest, at)
	case name == "r" || slices.Contains(zshCodeBuiltins, name) && len(rest) > 0:
		u.movesDirectory, u.movesHome = true, true
		u.hideAnything()
	case name == "print" && slices.ContainsFunc(rest, func(a argument) bool {
		return a.Unknown || isOption(a.Text) && strings.ContainsAny(a.Text, "fPv")
	}):
		u.hideAnything()
	case name == "printf" && len(rest) > 1 && slices.ContainsFunc(rest[:2], isNumberFormat),
		slices.Contains(zshNumberBuiltins, name),
		(name == "test" || name == "[") && slices.ContainsFunc(rest, func(a argument) bool { return a.Text == "-t" }):
		u.evaluate(args)
	}
}

// evaluate notes a builtin whose arguments zsh may read as arithmetic, which runs the code in a[$(code)].
// A variable can hold that too, but exit $status is common, so it counts only if the line can fill one.
func (u *unwrapper) evaluate(args []argument) {
	for _, arg := range args[1:] {
		switch {
		case strings.Contains(arg.Text, "[") && strings.ContainsAny(arg.Text, "$`"),
			arg.Unknown && !plainParameter.MatchString(arg.Text), strings.Trim(arg.Text, `"${}`) == "_":
			u.mayRunCode(textOf(args))
		case strings.Trim(arg.Text, `"`) != "$?" && !isNumber(arg.Text) && !isNumberFormat(arg):
			u.evaluated = textOf(args)
		}
	}
}

var plainParameter = regexp.MustCompile(`^"?\$(\{#?\w+\}|\w+|[?#$])"?$`)

func isNumberFormat(a argument) bool { return numberFormat.MatchString(a.Text) }

// modifier records the command after one of zsh's words that stand before a command.
func (u *unwrapper) modifier(name string, args []argument, at place) {
	if name == "repeat" && len(args) > 0 {
		if !isNumber(args[0].Text) {
			u.hideAnything()
		}
		args = args[1:]
	}
	if len(args) > 0 && (zshSyntax(args[0]) || slices.Contains(reservedWords, args[0].shape)) {
		args = []argument{unknown("")}
	}
	if at.wrappers >= maxWrappers {
		args = []argument{unknown("")}
		at.wrappers = 0
	}
	u.hide(func() { u.run(args, at) })
}

// plainSet reports whether set leaves the reading of later commands as it is, unlike set -o globsubst or set -k.
func plainSet(args []argument) bool {
	for ; len(args) > 0 && args[0].Text != "--"; args = args[1:] {
		option := args[0].Text
		if !isOption(option) {
			return !args[0].Unknown
		}
		letters, named := strings.CutSuffix(option[1:], "o")
		if strings.Trim(letters, "CETabefhmnuvx") != "" {
			return false
		}
		if named && len(args) > 1 {
			if args = args[1:]; !slices.Contains(plainSettings, args[0].Text) && !slices.Contains(otherSettings, args[0].Text) {
				return false
			}
		}
	}
	return true
}

var otherSettings = strings.Fields("allexport errtrace functrace history monitor posix verbose")

// mayRunCode records syntax that may run any command. Unlike runsText, it leaves one command as one part.
func (s *script) mayRunCode(source string) {
	if s.code == "" {
		s.code = source
	}
}

// finish adds what only the whole line shows.
func (s *script) finish() {
	if s.evaluated != "" && s.setsValues {
		s.mayRunCode(s.evaluated)
	}
	for i := range s.commands {
		if c := &s.commands[i]; c.startsShell && s.movesStartup {
			c.hidden = append(c.hidden, anyCommand)
		}
	}
	switch {
	case s.code == "" && s.ambiguity == nil:
	case !s.knows && len(s.commands) == 1 && len(s.redirections) == 0 && s.commands[0].Text == s.src:
		// A mandate may have this line as a target, which must parse as one command.
		s.commands[0].hidden, s.commands[0].exact = [][]Word{anyCommand}, 0
	case s.ambiguity != nil:
		s.fail(s.ambiguity)
	default:
		s.runsText(s.code)
	}
}
