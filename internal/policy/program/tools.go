package program

import (
	"slices"
	"strings"
)

// useForTool takes a word in a role that few programs have, and reports whether the role is one.
func (r *reader) useForTool(role string, w Word) bool {
	switch role {
	case "code":
		r.inlineCode(w)
	case "shell":
		if w.begins("+") {
			r.lost("has no known option that begins with +")
		}
		r.use("read+execute", w)
	case "input": // of awk, to which name=value is an assignment
		if name, _, ok := w.cut("="); !ok || !isName(name) || w.many() {
			r.use("read", w)
		}
	case "jq":
		if !w.Known() || hasWord(w, "env") || hasWord(w, "ENV") || hasWord(w, "import") || hasWord(w, "include") ||
			hasWord(w, "modulemeta") {
			r.doubt("has a filter that may read the environment or a file")
		}
	case "ps":
		if !w.Known() || w.has("eE") {
			r.doubt("may show the environment of processes")
		}
	case "format": // any other operand of date sets the clock
		if !w.begins("+") || w.many() {
			r.doubt("may set the clock")
		}
	case "pager":
		if w.begins("+" + marks) {
			r.doubt("may be given a command with +")
		}
		r.use("read", w)
	case "url":
		r.url(w)
	case "data":
		r.upload(w)
	case "package":
		if w.has("@" + marks) {
			r.doubt("may fetch the code that it runs")
		}
		r.use("?read+execute", w)
	case "field": // key=@file
		if _, value, _ := w.cut("="); value.begins("@") {
			r.use("read", value[1:])
		} else if value.begins(marks) || value == "" && !w.Known() {
			r.use("read", Unknown)
		}
	case "report-to": // html:dir, or asm=file
		if i := strings.IndexAny(string(w), ":="); i >= 0 && w[i+1:] != "skip-covered" {
			r.use("write", w[i+1:])
		}
	case "zip":
		if !w.looksLikeFile() {
			r.use("write", w+".zip")
		}
	case "report":
		if !w.Known() || w.begins("@") || strings.Contains(string(w), "%output") {
			r.doubt("-w has a format that may write a file")
		}
	case "plain": // a name in which curl expands {a,b}, [1-9] and #1
		if w.has("{[#") {
			r.doubt("has a pattern for a file's name")
		}
	case "goflags":
		if !w.Known() || !harmlessGoFlags(string(w)) {
			r.doubt("passes on a flag that may write a file or run a command")
		}
	case "target": // of the makefile that cmake writes
		r.Runs = append(r.Runs, Run{Words: []Word{"make", w}, Optional: true})
	default:
		if first, second, ok := strings.Cut(role, "&"); ok {
			r.use(first, w)
			r.use(second, w)
			return true
		}
		list, ok := strings.CutPrefix(role, "not:")
		if ok && (!w.Known() && !w.has("./") || slices.Contains(strings.Split(list, ","), string(w))) {
			r.doubt("is given a task that may run or use what the line does not show")
		}
		return ok
	}
	return true
}

// harmlessGoFlags reads a value of -ldflags or -gcflags, such as "all=-N -l".
func harmlessGoFlags(flags string) bool {
	if !strings.HasPrefix(strings.TrimSpace(flags), "-") {
		_, flags, _ = strings.Cut(flags, "=")
	}
	for flag := range strings.FieldsFuncSeq(flags, func(c rune) bool { return strings.ContainsRune(" \t\n\"'", c) }) {
		if name, _, _ := Word(flag).cut("="); name.begins("-@") && !name.in("-B -N -S -X -buildid -dwarf -e -l -m -s -w") {
			return false
		}
	}
	return true
}

func isNameByte(c byte) bool { return isLetter(c) || isDigit(c) || c == '_' }

func isName(w Word) bool {
	return w != "" && !isDigit(w[0]) && !slices.ContainsFunc([]byte(w), func(c byte) bool { return !isNameByte(c) })
}

// hasWord reports whether a word stands alone in a filter of jq, and not as a field or a text: .env or "env".
func hasWord(filter Word, word string) bool {
	for text := " " + string(filter) + " "; ; {
		i := strings.Index(text[1:], word) + 1
		if i == 0 {
			return false
		}
		before, after := text[i-1], text[i+len(word)]
		if !isNameByte(before) && before != '.' && before != '"' && !isNameByte(after) {
			return true
		}
		text = text[i:]
	}
}

// url doubts what may be no web address, as file:///etc/passwd is not.
func (r *reader) url(w Word) {
	scheme, _, _ := w.cut("://")
	host, _, _ := w.cut("/")
	name, port, hasPort := host.cut(":")
	if w.many() && !w.has("/") || !scheme.in("http https") && (name.has(marks+"{[") || hasPort && !isNumber(string(port)) ||
		strings.EqualFold(string(name), "file")) {
		r.doubt("has an address that may not be on the web")
	}
	if r.name == "curl" && r.with("-O") || r.name == "wget" && !r.with("-O", "--spider") {
		address, _, _ := w.cut("#")
		if r.name == "curl" {
			address, _, _ = address.cut("?")
		}
		file := address.base()
		if address.has("{[%") {
			file = Unknown
		} else if strings.HasSuffix(string(address), "/") || strings.Count(string(address), "/") == 2 && scheme != w {
			file = "index.html"
		}
		if len(r.into) > 0 {
			file = join(r.into[len(r.into)-1], file)
		}
		r.use("write", file)
	}
}

// upload takes a value of curl in which @name, key=@name or key=<name sends a file.
func (r *reader) upload(w Word) {
	i := strings.IndexAny(string(w), "@<"+marks)
	if i < 0 {
		return
	}
	key, _, hasKey := w[:i].cut("=")
	switch form := r.given[len(r.given)-1].spellings[0]; {
	case form == "-F" && (w.has(`;,"`) || !w.Known()):
		r.doubt("-F has a value that may name several files")
	case form == "-F" && hasKey && len(key) == i-1, form == "--data-urlencode" && !hasKey, i == 0 && w[0] != '<':
		if w[i:].begins(marks) {
			i--
		}
		r.use("read", w[i+1:])
	}
}

// harmlessVariables may be set on the line of a task runner, if their values hold nothing that a shell acts on.
const harmlessVariables = "CI DEBUG V VERBOSE QUIET JOBS TEST TESTS PKG PKGS PACKAGE RUN FILE FILES FILTER"

const shellSyntax = " \t\n;&|<>()$`'\"\\"

// targets reads a task runner. The first target goes into the name, and each other is a command of its own.
func (r *reader) targets() {
	program := Word(r.Name[0])
	r.rest = nil
	for _, o := range r.operands {
		target := o.Word
		name, value, assigns := target.cut("=")
		switch {
		case !target.Known():
			r.lost("has a target that is not known until the line runs")
			r.Runs = append(r.Runs, Run{Words: []Word{program, target}})
			continue
		case assigns:
			if r.mention(value); !name.in(harmlessVariables) || value.begins("-") || value.has(shellSyntax) {
				r.doubt("is given a variable that may change what it runs")
			}
			continue
		case program == "make" && isNumber(string(target)) && r.with("-j", "-l"):
			continue
		case program == "gradle":
			target = target[strings.LastIndexByte(string(target), ':')+1:]
		}
		if len(r.Name) == 1 {
			r.Name = append(r.Name, string(target))
		} else {
			r.Runs = append(r.Runs, Run{Words: []Word{program, target}})
		}
	}
	for i := range r.Runs {
		if len(r.projects) > 0 {
			r.Runs[i].Dir = join(r.projects[len(r.projects)-1], "")
		}
	}
	r.operands = nil
}

// packageScript puts the script of npm run into the name, wherever the options stand.
func (r *reader) packageScript() {
	if len(r.operands) == 0 {
		return
	}
	script := r.operands[0]
	i := slices.Index(r.rest, script.Word)
	if !script.Known() || script.spare || i < 0 || r.strangers > 0 {
		r.lost("has a script whose name cannot be told")
		return
	}
	if r.Name[0] == "bun" && (script.looksLikeFile() || script.has("/")) {
		r.use("read+execute", script.Word)
	}
	r.Name, r.rest, r.operands = append(r.Name, string(script.Word)), r.rest[i+1:], r.operands[1:]
}

// pythonScript puts python before a script or a module that uv runs.
func (r *reader) pythonScript() {
	if len(r.operands) == 0 {
		return
	}
	switch first := r.operands[0].Word; {
	case strings.Contains(string(first), "://"):
		r.doubt("may fetch the code that it runs")
	case r.with("-m"):
		r.operands = slices.Insert(r.operands, 0, operand{Word: "python"}, operand{Word: "-m"})
	case r.with("-s") || first == "-" || strings.HasSuffix(string(first), ".py"):
		r.operands = slices.Insert(r.operands, 0, operand{Word: "python"})
	}
}
