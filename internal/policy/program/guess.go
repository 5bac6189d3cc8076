package program

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// This file finds files and variables in words that the table does not explain: the arguments of a script,
// the unknown options of a tool, and code on the line.

// mention takes a word that may name a file, alone or as in @name, key=name and name::test.
func (r *reader) mention(w Word) {
	if len(w) > maxDirectory && w.Known() || w.has("\n") {
		return
	}
	_, value, _ := w.cut("=")
	file, _, _ := w.cut("::")
	if w.begins("-") {
		file = ""
	}
	for _, name := range []Word{file, value} {
		r.useFile("?read", Word(strings.TrimPrefix(string(name), "@")))
	}
}

// leaves reports whether a word is a path that may be outside the directory.
func (w Word) leaves() bool {
	return w.begins("/"+Home) && !w.in("/dev/null /dev/stdout /dev/stderr") || strings.Contains("/"+string(w)+"/", "/../")
}

// subject takes an operand of a tool. One that leads out of the directory needs a permit, as in go fmt ../other.
func (r *reader) subject(w Word) {
	file, _, _ := w.cut("::")
	switch {
	case !file.leaves() || w.has("\n"):
		r.mention(w)
	case slices.Contains(r.implied, "write"):
		r.useFile("read+write", file)
	default:
		r.useFile("read", file)
	}
}

// tuning takes a tool's setting, such as cache_dir=../x or -Wl,-o,../x. A path in it that leads out of the
// directory counts as written.
func (r *reader) tuning(w Word) {
	separates := func(c rune) bool { return strings.ContainsRune("=,: \t\n\"'", c) }
	for piece := range strings.FieldsFuncSeq(string(w), separates) {
		if strings.HasPrefix(piece, "~/") {
			piece = Home + piece[1:]
		}
		if Word(piece).leaves() && !strings.HasPrefix(piece, "//") { // that is the rest of a URL
			r.useFile("write", Word(piece))
		}
	}
}

// strangeValue takes an option that a tool's entry lacks. If its name speaks of output, its value may be written.
func (r *reader) strangeValue(option Word, args []Word) {
	r.tuning(option)
	name, value, attached := option.cut("=")
	if !attached && len(args) > 0 && !args[0].begins("-") {
		value = args[0]
	}
	has := func(part string) bool { return strings.Contains(strings.ToLower(string(name)), part) }
	outputs := strings.Fields("out dir log report cache trace profile dest temp tmp junit")
	if !has("--no-") && slices.ContainsFunc(outputs, has) {
		r.tuning(value)
		r.useFile("?write", value)
	}
}

// inlineCode takes each quoted text in a program that looks like a path for a file that it may read.
func (r *reader) inlineCode(code Word) {
	if !code.Known() {
		r.add(File{Verb: Read, Path: Unknown, Maybe: true})
	}
	// Any text between two quotes counts, so that an apostrophe in a comment cannot put the rest out of step.
	pieces := strings.FieldsFunc(" "+string(code)+" ", func(c rune) bool { return c == '"' || c == '\'' || c == '`' })
	for i := 1; i < len(pieces)-1; i++ {
		w := Word(pieces[i])
		if !w.has("./") || w.has(" \t\n(){}[]<>,;=\\") || strings.Contains(pieces[i], "://") || len(w) > maxDirectory {
			continue
		}
		if strings.HasPrefix(pieces[i], "~/") {
			w = Home + w[1:]
		}
		r.add(File{Verb: Read, Path: w, Maybe: true})
	}
	r.inlineVariables(code)
}

// environmentUse matches os.environ["A"], process.env.A and the like. Its groups are the name where it is quoted,
// the name where it is a field, and the = of an assignment.
var environmentUse = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b(?:os\.environb?|os\.getenvb?|process\.env)\b` +
		`(?:(?:\.get)?[\[(]\s*["'](\w+)["']\s*[\]),]|\.(\w+))?(\s*=[^=])?`)
})

// inlineVariables records each variable that a program plainly reads as the command printenv NAME.
func (r *reader) inlineVariables(code Word) {
	if !strings.Contains(string(code), "env") {
		return
	}
	for _, m := range environmentUse().FindAllStringSubmatch(string(code), -1) {
		inPython := strings.HasPrefix(m[0], "os.")
		switch name := m[1] + m[2]; {
		case m[3] != "" || inPython && Word(m[2]).in("pop setdefault update"):
		case name == "" || inPython && m[2] != "":
			r.Runs = append(r.Runs, Run{Words: wordsOf("printenv")})
		default:
			r.Runs = append(r.Runs, Run{Words: wordsOf("printenv", name)})
		}
	}
}
