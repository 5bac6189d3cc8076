package shell

import (
	"slices"
	"strings"

	table "github.com/writ/writ/internal/policy/program"
)

// launcher is a program that runs the command after its options. With an option that is not listed,
// nobody can tell where that command begins, so it may be any.
type launcher struct {
	flags, valued string // options without and with a value, between spaces
	operands      int    // words between the options and the command
	environment   bool   // NAME=value may come before the command, and the directory and $HOME may change
}

var launchers = map[string]launcher{
	"builtin": {},
	"busybox": {},
	"command": {flags: "-p -v -V"},
	"doas":    {flags: "-n -s", valued: "-u", environment: true},
	"env":     {flags: "- -0 -i -v --ignore-environment --null", valued: "-C -S -u --chdir --split-string --unset", environment: true},
	"exec":    {flags: "-c -l", valued: "-a"},
	"nice":    {flags: "-0 -1 -2 -3 -4 -5 -6 -7 -8 -9", valued: "-n --adjustment"},
	"noglob":  {},
	"nohup":   {},
	"setsid":  {flags: "-c -f -w --ctty --fork --wait"},
	"stdbuf":  {valued: "-e -i -o --error --input --output"},
	"time":    {flags: "-a -l -p -q -v --append --portability --quiet --verbose", valued: "-f -o --format --output"},
	"timeout": {flags: "-f -p -v --foreground --preserve-status --verbose", valued: "-k -s --kill-after --signal", operands: 1},
	"sudo": {
		flags:  "-A -b -E -H -i -K -k -l -n -P -S -s -v --background --login --non-interactive --preserve-env --set-home --shell --stdin",
		valued: "-C -D -g -p -T -u --chdir --group --prompt --user", environment: true,
	},
	"xargs": {
		flags:  "-0 -o -p -r -t -x --exit --interactive --no-run-if-empty --null --verbose",
		valued: "-a -d -E -I -L -n -P -s --arg-file --delimiter --max-args --max-chars --max-procs",
	},
}

type option struct{ name, value string }

// next reads the options in the first argument, and returns the arguments after them and their value.
func (l launcher) next(args []argument) (options []option, rest []argument, ok bool) {
	listed := func(list, name string) bool { return slices.Contains(strings.Split(list, " "), name) }
	for text := args[0].Text; ; {
		name, value, attached := strings.Cut(text, "=")
		long := strings.HasPrefix(text, "--")
		if !long && len(text) > 1 {
			name, value, attached = text[:2], text[2:], len(text) > 2
		}
		switch valued := listed(l.valued, name); {
		case valued && !attached:
			if len(args) < 2 || args[1].Unknown {
				return nil, nil, false
			}
			return append(options, option{name, args[1].Text}), args[2:], true
		case !valued && (!listed(l.flags, name) || len(options) > len(l.flags)):
			return nil, nil, false
		case valued || long || !attached:
			return append(options, option{name, value}), args[1:], true
		case value[0] == '-':
			return nil, nil, false
		}
		options, text = append(options, option{name: name}), "-"+value
	}
}

func (u *unwrapper) launch(program string, l launcher, args []argument, at place) {
	var placeholders []string
	var throughShell bool
	moves := !u.knows || program != "env" // whether the directory or $HOME may change, if the launcher can do that
	all := args
	for len(args) > 0 && !args[0].Unknown && strings.HasPrefix(args[0].Text, "-") {
		if text := args[0].Text; text == "--help" || text == "--version" {
			return
		} else if text == "--" {
			args = args[1:]
			break
		}
		options, rest, ok := l.next(args)
		if !ok {
			u.anything()
			return
		}
		args = rest
		for _, o := range options {
			// With any other option, xargs may make other words of its input.
			if !slices.Contains(strings.Fields("-0 -r -t -n -I -L -P --null --no-run-if-empty --max-args"), o.name) {
				at.input = nil
			}
			moves = moves || o.name != "-u" && o.name != "--unset" || o.value == "HOME"
			switch program + " " + o.name {
			case "command -v", "command -V":
				return
			case "env -S", "env --split-string":
				u.mayNameProgram(all, at)
				u.run(slices.Concat([]argument{known(program)}, splitString(o.value), args), at)
				return
			case "exec -c":
				at.elsewhere = true
			case "sudo -i", "sudo -s", "sudo --login", "sudo --shell", "doas -s":
				throughShell, u.startsShell = true, true
			case "xargs -I":
				placeholders = []string{o.value}
			}
		}
	}
	for skip := l.operands; len(args) > 0 && !args[0].Unknown && (skip > 0 || l.environment && strings.Contains(args[0].Text, "=")); skip-- {
		if name, _, _ := strings.Cut(args[0].Text, "="); slices.Contains(codeVariables, name) || strings.HasPrefix(name, "BASH_FUNC_") {
			u.anything()
		} else if u.sets(args[0].Text) {
			u.hideAnything()
		}
		if name, value, _ := strings.Cut(args[0].Text, "="); u.knows && skip <= 0 {
			u.exports(name, known(value), at)
		}
		args = args[1:]
	}
	u.mayNameProgram(all[:min(len(all), len(all)-len(args)+1)], at)
	switch {
	case len(args) == 0 && throughShell, len(args) > 0 && strings.HasPrefix(args[0].Text, "-"):
		u.anything()
		return
	case throughShell:
		args = replaced(args, "$")
	case program == "xargs":
		if len(args) == 0 {
			args = []argument{known("echo")}
		}
		args = withInput(args, placeholders, at.input)
	}
	at.elsewhere, at.input = at.elsewhere || l.environment && moves, nil
	u.run(args, at)
}

// withInput returns the command that xargs runs. Its input is any words, unless those names are known to be piped in.
func withInput(args []argument, placeholders []string, names []table.Word) []argument {
	spaced := func(name table.Word) bool { return strings.ContainsAny(string(name), " \t\n'\"\\") }
	input := unknown("")
	if names != nil && !slices.ContainsFunc(names, spaced) {
		input = arguments(names[:1])[0]
		input.Unknown, input.splits, input.marks = true, true, names
	}
	for _, placeholder := range placeholders {
		written := args
		args = replaced(args, placeholder)
		for i := range args {
			if written[i].Text == placeholder && input.marks != nil {
				args[i] = input
			}
		}
	}
	if placeholders != nil && input.marks != nil {
		return args
	}
	return append(slices.Clip(args), input)
}

// splitString returns the words of env -S, whose quoting is its own.
func splitString(text string) []argument {
	if strings.ContainsAny(text, `\'"$#`) || !isPrintable(text) {
		return []argument{unknown(text)}
	}
	var args []argument
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ' ' }) {
		args = append(args, known(word))
	}
	return args
}
