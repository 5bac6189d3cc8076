package program

import (
	"slices"
	"strings"
)

// harmful reports whether a word in this role may change a file or run something.
func harmful(role string) bool {
	return slices.ContainsFunc([]string{"write", "delete", "execute", "output", "into", "backup", "sed", "awk", "run"},
		func(name string) bool { return strings.Contains(role, name) })
}

// finish gives the operands their roles, and adds what the command uses without naming it.
func (r *reader) finish() {
	if r.roles == nil && r.is("open") {
		r.roles = []string{"subject*"}
	}
	r.offerShorthands()
	r.runCode()
	before := r.operands
	if i := slices.IndexFunc(before, func(o operand) bool { return o.dashed }); i >= 0 && r.paths != nil {
		before = before[:i]
		r.assign(r.paths, r.operands[i:])
	}
	r.assign(r.roles, before)
	if len(r.scripts) > 0 {
		r.sedScript(r.scripts)
	}
	if r.is("searching") {
		r.search()
	}
	r.backups()
	if len(r.projects) == 0 {
		r.projects = []Word{"."}
	}
	for _, verb := range r.implied {
		for _, project := range r.projects {
			r.add(File{Verb: Verb(verb), Path: project, Implied: true})
		}
	}
	for i := range r.Files {
		r.Files[i].Path = join(r.dir, r.Files[i].Path)
	}
	for i := range r.Runs {
		r.Runs[i].Dir = join(r.dir, r.Runs[i].Dir)
	}
	r.Filters = r.is("filter") && !r.alters && r.Doubt == "" && len(r.Files) == 0
}

// assign gives each operand every role that it may have. A word that may become several, or none,
// moves those after it: in uniq *.txt the second match is the output.
func (r *reader) assign(roles []string, operands []operand) {
	least, loose := 0, false // the fewest operands before this one, and whether there may be more
	for i, o := range operands {
		if loose = loose || o.many(); least >= len(roles) && !repeats(roles) {
			if !o.spare {
				r.doubt("has more operands than the table knows")
			}
			r.mention(o.Word)
			continue
		}
		first := min(least, len(roles)-1)
		for j, role := range roles[first:] {
			if role == "run" || role == "run-module" {
				r.run(operands[i:], role == "run-module")
				return
			}
			if j == 0 || loose {
				r.use(strings.TrimSuffix(role, "*"), o.Word)
			}
		}
		if loose = loose || o.spare; !o.spare {
			least++
		}
	}
}

func repeats(roles []string) bool {
	return len(roles) > 0 && strings.HasSuffix(roles[len(roles)-1], "*")
}

func (r *reader) run(operands []operand, module bool) {
	var words []Word
	for _, o := range operands {
		words = append(words, o.Word)
	}
	if module {
		words[0] = Word(strings.TrimSuffix(string(words[0]), ".__main__"))
	}
	r.Runs = append(r.Runs, Run{Words: words, Optional: module && isOwnModule(words[0])})
}

// isOwnModule reports whether a module of Python is taken for the project's: the table lacks it, and its package.
func isOwnModule(module Word) bool {
	name := strings.ToLower(string(module))
	top, _, _ := strings.Cut(name, ".")
	return isName(Word(strings.NewReplacer(".", "_", "-", "_").Replace(name))) && lookup(name) == nil && lookup(top) == nil
}

// add records a file. To read **/*.py at any depth is taken to read no hidden file, or every such search would seem
// to be after .ssh/x.py. It still counts for its tree, as grep -r does. A change counts for hidden files too.
func (r *reader) add(f File) {
	dir, name, deep := f.Path.cut(Below)
	switch {
	case !deep || f.Verb != Read || name.has("/"):
	case r.scanned && r.is("searching") && (name == Star || isAnyData(name)): // find | xargs grep is grep -r
		f.Path, f.Tree = join(dir, "."), true
	case isSource(name):
		r.Files = append(r.Files, File{Verb: Read, Path: join(dir, "."), Tree: true, Maybe: true})
		f.Path = dir + Star + Star + "/" + name
	}
	if f.Path != "" {
		r.Files = append(r.Files, f)
	}
}

// use takes a word in a role.
func (r *reader) use(role string, w Word) {
	switch role {
	case "", "text":
	case "into":
		r.into = append(r.into, w)
	case "operand":
		r.operands = append(r.operands, operand{Word: w})
	case "mention":
		r.mention(w)
	case "subject":
		r.subject(w)
	case "tuning":
		r.mention(w)
		r.tuning(w)
	case "contents": // of a file, or of a directory that is given in its place
		if w.looksLikeFile() && !r.tree {
			r.useFile("read", w)
			r.useFile("?read/", w)
		} else {
			r.useFile("read/", w)
		}
	case "output":
		if w != "-" && w != "/dev/null" {
			r.add(File{Verb: Write, Path: w})
		}
	case "dir":
		if r.dir != "" && !Word(r.Name[0]).in("git make") { // others take the last alone
			r.doubt("is given two directories")
		}
		r.dir = join(r.dir, w)
	case "project":
		r.projects = append(r.projects, w)
	case "manifest":
		r.add(File{Verb: Read, Path: w})
		r.projects = append(r.projects, join(w.parent(), "."))
	case "pattern":
		r.patterns = append(r.patterns, w)
	case "backup":
		r.suffix = w
	case "sed":
		r.scripts = append(r.scripts, w)
	case "awk":
		r.awkProgram(w)
	default:
		if !r.useForGit(role, w) && !r.useForTool(role, w) {
			r.useFile(role, w)
		}
	}
}

// useFile takes a role such as read, ?read (maybe), read+write or delete/ (the whole tree).
func (r *reader) useFile(role string, w Word) {
	role, maybe := strings.CutPrefix(role, "?")
	role, tree := strings.CutSuffix(role, "/")
	if (role == "read" || role == "read+execute") && (w == "-" || w == "/dev/null") {
		// The output of another command, as in <(curl x), comes as /dev/null too.
		if r.alters = r.alters || w != "-"; role != "read" && w != "-" && !maybe {
			r.doubt("may run what another command writes")
		}
		return
	}
	for verb := range strings.SplitSeq(role, "+") {
		if !Word(verb).in("read write delete list execute") {
			r.lost("has a faulty entry in the table")
		}
		r.add(File{Verb: Verb(verb), Path: w, Maybe: maybe, Tree: tree || r.tree && r.scanned})
	}
}

// search adds the directory that a recursive search starts from when it names none, and the files that its
// patterns single out.
func (r *reader) search() {
	named := 0
	for _, o := range r.operands {
		if !o.spare {
			named++
		}
	}
	if r.tree && named < len(r.roles) && slices.Contains(r.roles, "read*") {
		r.use("read", ".")
	}
	var trees []Word
	for _, f := range r.Files {
		if f.Tree && f.Verb == Read {
			trees = append(trees, f.Path)
		}
	}
	if len(r.patterns)*len(trees) > 4*maxProduct {
		r.doubt("has too many patterns and directories")
		return
	}
	for _, pattern := range r.patterns {
		if pattern.begins("!") {
			continue
		}
		if len(pattern) > maxDirectory {
			pattern = Unknown
		}
		for _, name := range matches(Word(strings.TrimLeft(strings.TrimPrefix(string(pattern), "**/"), "/"))) {
			for _, dir := range trees {
				r.add(File{Verb: Read, Path: join(dir, name), Maybe: true})
			}
		}
	}
}

func (r *reader) backups() {
	if r.suffix == "" {
		return
	}
	if r.suffix.has(marks+"/*") || len(r.suffix) > maxProduct {
		r.doubt("may put its backups anywhere")
		return
	}
	for _, f := range r.Files {
		if f.Verb == Write {
			f.Path += r.suffix
			r.add(f)
		}
	}
}

// runCode calls the entry's function, which may use the operands itself or change their roles.
func (r *reader) runCode() {
	r.scanned = true
	switch r.code {
	case "":
	case "copy":
		r.copies()
	case "sed":
		r.sedInPlace()
	case "test":
		r.fileTests()
	case "tar":
		r.tar()
	case "unzip":
		r.unzip()
	case "rm": // what find has found is spread over a tree
		if slices.ContainsFunc(r.operands, func(o operand) bool { return o.has(Below) }) {
			r.offer(r.options["-r"].spellings...)
		}
	case "zip":
		if slices.ContainsFunc(r.given, func(g given) bool { return g.spellings[0] == "-x" && g.operands == 0 }) {
			r.doubt("-x takes a list, which may hide the archive's name")
		}
	case "gzip":
		r.gzip()
	case "patch":
		r.patch()
	case "apply":
		if r.with("--apply") || !r.with("--check", "--stat", "--numstat", "--summary") {
			r.use("write/", ".")
		}
	case "tree":
		r.treeValues()
	case "ps":
		if r.with("-e") && r.with("-x") { // ps -axe is read as BSD's ps axe
			r.use("ps", "e")
		}
	case "ls-files":
		r.tracked()
	case "clone":
		r.clone()
	case "checkout":
		r.checkout()
	case "restore":
		r.restore()
	case "config":
		r.config()
	case "targets":
		r.targets()
	case "python":
		r.pythonScript()
	case "exec":
		if slices.ContainsFunc(r.operands, func(o operand) bool { return o.has(shellSyntax + marks) }) {
			r.doubt("hands a word to a shell that would act on it")
		}
	case "script":
		r.packageScript()
	default:
		r.lost("has a faulty entry in the table")
	}
}
