package program

import (
	"cmp"
	"slices"
	"strings"
)

// useForGit takes a word in one of git's roles, and reports whether the role is one.
func (r *reader) useForGit(role string, w Word) bool {
	switch role {
	case "revision":
		r.revision(w)
	case "lines": // -L1,9:file, where the range may hold colons too
		r.use("read", w[strings.LastIndexByte(string(w), ':')+1:])
		if !w.Known() {
			r.use("read", Unknown)
		}
	case "change":
		r.implied = []string{"write"}
	case "setting":
		if key, value, _ := w.cut("="); !harmlessSetting(key, value) {
			r.lost("-c has a setting that may run a command or change what it does")
		}
	case "remote":
		r.remote(w)
	case "refspec":
		r.refspec(w)
	default:
		fileRole, ok := strings.CutPrefix(role, "spec:")
		if ok {
			r.pathspec(fileRole, w)
		}
		return ok
	}
	return true
}

// revision takes a word that is a revision, a file in one (HEAD:a, :a, :0:a) or a pathspec.
func (r *reader) revision(w Word) {
	if w.begins(":") && w[1:].begins("(/!^") {
		r.pathspec("?read/", w)
		return
	}
	if len(w) > 2 && w[0] == ':' && isDigit(w[1]) && w[2] == ':' {
		w = w[2:]
	}
	depth := 0
	for i := range len(w) {
		switch {
		case w[i] == '{':
			depth++
		case w[i] == '}' && depth > 0:
			depth--
		case w[i] == ':' && depth == 0:
			r.use("read", w[i+1:])
			if _, second, ok := w[i+1:].cut(":"); ok { // a:x..b:y
				first, _, _ := w[i+1:].cut("..")
				r.use("read", first)
				r.use("read", second)
			}
			return
		}
	}
	if isPath(w) || w.has(Unknown+Words) { // unknown text may hold a colon and a path
		r.pathspec("read/", w)
	} else {
		r.pathspec("?read/", w)
	}
}

// isPath reports whether a word cannot be a revision. Given such a path, git diff reads outside the repository.
func isPath(w Word) bool {
	text := string(w)
	isRange := strings.HasPrefix(text, "..") && len(text) > 2 && text[2] != '/'
	return w.begins("/."+Home) && !isRange || strings.Contains(text, "/.") || strings.HasSuffix(text, "/")
}

// pathspec takes a path with git's wildcards and magic. One that starts from the top of the repository
// is taken to start from the directory.
func (r *reader) pathspec(role string, w Word) {
	if w.begins(":") {
		magic, rest, closed := w.cut(")")
		if !w[1:].begins("(") || !closed {
			rest = Word(strings.TrimPrefix(strings.TrimLeft(string(w[1:]), "/!^"), ":"))
			magic = w[:len(w)-len(rest)]
		}
		if magic.in(":! :^ :/! :!/ :(exclude) :(top,exclude) :(exclude,top) :(exclude,glob) :(glob,exclude)") {
			return
		}
		if w = rest; !magic.Known() {
			w = Unknown
		} else if w == "" {
			w = "."
		}
	}
	if w == "/dev/null" {
		return
	}
	if !w.has(`*?[\`) {
		r.useFile(role, w)
		return
	}
	for _, match := range withHidden(marked(Word(strings.TrimPrefix(string(w), "**/")))) {
		r.useFile(role, match)
	}
}

func harmlessSetting(key, value Word) bool {
	key = Word(strings.ToLower(string(key)))
	section, _, _ := key.cut(".")
	switch {
	case !key.Known():
		return false
	case key == "core.pager" || section == "pager":
		return value == "" || value.in("cat false")
	case key.in("commit.gpgsign tag.gpgsign"):
		return value == "false"
	case key.in("core.editor sequence.editor"):
		return value.in("true :")
	}
	return section.in("advice color column") || key.in(`user.name user.email init.defaultbranch core.quotepath
		core.autocrlf core.filemode core.abbrev core.safecrlf core.whitespace diff.noprefix diff.renames diff.algorithm
		diff.mnemonicprefix log.date log.decorate merge.conflictstyle pull.rebase pull.ff gc.auto`)
}

// remote takes the name, URL or path of another repository.
func (r *reader) remote(w Word) {
	switch scheme, rest, _ := w.cut("://"); {
	case strings.Contains(string(w), "::"):
		r.doubt("has a remote that names a helper program")
	case scheme == "file" || isPath(w) && !w.has(":"):
		if rest != "" {
			w = rest
		}
		if r.use("read/", w); r.name == "git push" {
			r.use("write/", w)
		}
	case w.has(":"+marks) && Word(r.Name[1]).in("fetch pull"): // an address can carry data out
		r.doubt("is given an address, and not the name of a remote")
	}
}

// refspec offers the options that +main and :main stand for.
func (r *reader) refspec(w Word) {
	if w.begins(marks) {
		r.Exact = false
	}
	if w.begins("+") {
		r.offer("-f", "--force")
	}
	if w = Word(strings.TrimPrefix(string(w), "+")); w.begins(":") && len(w) > 1 {
		r.offer("-d", "--delete")
	} else if w.begins(marks) {
		r.Exact = false
	}
}

// checkout offers --worktree, as git restore has it, when files are overwritten. A lone word is a branch
// unless it looks like a file.
func (r *reader) checkout() {
	files := slices.ContainsFunc(r.operands, func(o operand) bool {
		return o.dashed || isPath(o.Word) || o.has(marks+"*?[:") || isUnlikeBranch(o.Word) && !r.with("-b", "-B", "-t")
	})
	if !files && len(r.operands) < 2 && !r.with("-p", "--ours", "--theirs", "--pathspec-from-file") {
		return
	}
	r.offer("--worktree")
	if len(r.operands) == 1 && !r.dashes {
		r.roles = r.paths
	}
}

func isUnlikeBranch(w Word) bool {
	top, _, _ := w.cut("/")
	series, numbered := strings.CutSuffix(string(w), ".x") // as in stable/4.2.x
	return w.looksLikeFile() && (!numbered || !isDigit(series[len(series)-1])) ||
		top.in("app cmd internal lib packages pkg src tests") || w.base().in("Dockerfile Gemfile LICENSE Makefile README")
}

func (r *reader) restore() {
	if r.with("--worktree") || !r.with("--staged") {
		r.offer("-W", "--worktree")
		r.roles = []string{"spec:write/*"}
	}
}

// config names what git config does with the subcommands that git 2.46 gave it.
func (r *reader) config() {
	mode, operands := "get", r.operands
	switch {
	case len(operands) > 0 && operands[0].in("get set unset list edit rename-section remove-section"):
		mode, operands = string(operands[0].Word), operands[1:]
		i := slices.Index(r.rest, Word(mode))
		r.rest = slices.Concat(r.rest[:i], r.rest[i+1:])
	case r.with("--unset", "--unset-all", "--remove-section"):
		mode = "unset"
	case r.with("--add", "--replace-all", "--rename-section", "--edit"):
		mode = "set"
	case slices.ContainsFunc(r.given, func(g given) bool { return g.operands > 0 }):
		mode = "set" // options end at the key, so in git config a.b --get the last word is a value
	case r.with("--list"):
		mode = "list"
	case r.with("--get", "--get-all", "--get-regexp", "--get-urlmatch"):
	case len(operands) > 1 || len(operands) == 1 && operands[0].many():
		mode = "set"
	}
	r.Name, r.operands = append(r.Name, mode), nil
	verb := "read"
	if mode != "get" && mode != "list" {
		verb = "write"
		if len(operands) == 0 || !harmlessSetting(operands[0].Word, operands[len(operands)-1].Word) || len(operands) > 2 ||
			r.with("--rename-section") || mode == "rename-section" || len(operands) == 1 && mode == "set" {
			r.doubt("changes a setting that may run a command")
		}
	}
	r.implied = []string{verb}
	for _, file := range r.into {
		r.use(verb, file)
	}
	if verb == "write" && r.with("--global") {
		r.use(verb, Home+"/.gitconfig")
	}
	if verb == "write" && r.with("--system") {
		r.use(verb, "/etc/gitconfig")
	}
}

// clone writes a directory that is named for the repository, unless the line names one.
func (r *reader) clone() {
	if len(r.operands) != 1 {
		return
	}
	source := strings.TrimSuffix(strings.TrimRight(string(r.operands[0].Word), "/"), ".git")
	name := Word(source[strings.LastIndexByte(source, ':')+1:]).base()
	if r.with("--bare", "--mirror") {
		name += ".git"
	}
	r.use("write/", name)
}

// tracked tells what git ls-files prints, if each operand is a plain path or is like src/*.go.
func (r *reader) tracked() {
	if r.alters || r.Doubt != "" {
		return
	}
	specs := r.operands
	if len(specs) == 0 {
		specs = []operand{{Word: "."}}
	}
	var names []File
	for _, spec := range specs {
		dir, ending, wild := spec.cut("*")
		switch withinName := wild && dir != "" && !strings.HasSuffix(string(dir), "/"); {
		case spec.Word == "" || (dir + ending).has(marks+`:*?[\`) || ending.has("/") || withinName:
			return
		case wild:
			names = append(names, File{Path: cmp.Or(dir, "./") + Below + Star + ending})
		default:
			names = append(names, File{Path: dir}, File{Path: dir + "/" + Below + Star})
		}
	}
	r.Prints = names
}
