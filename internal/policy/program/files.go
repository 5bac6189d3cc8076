package program

import (
	"slices"
	"strings"
)

// copies reads cp, mv and ln, whose last operand is the new name or the directory that gets the others.
func (r *reader) copies() {
	sources, targets := r.operands, r.into
	intoDirectory := len(targets) > 0
	if !intoDirectory {
		for i := len(sources) - 1; i >= 0; i-- {
			last := r.operands[i]
			if r.name == "ln" && i == 0 {
				if targets = append(targets, "."); !last.many() {
					break
				}
			}
			if targets = append(targets, last.Word); last.spare {
				continue
			}
			if !last.many() && len(targets) == 1 {
				sources = sources[:i]
			}
			break
		}
	}
	if len(targets) > 4 || slices.ContainsFunc(targets, func(w Word) bool { return len(w) > maxDirectory }) {
		targets = []Word{Unknown}
	}
	for _, target := range targets {
		// The target may become a copy of a directory, unless it must be a directory already.
		exists := intoDirectory || len(sources) > 1 || target == Home || target.base().in(". ..")
		becomesTree := slices.ContainsFunc(sources, func(s operand) bool {
			if r.name == "cp" { // BSD's copies what is in a/, and not a itself
				return r.tree && (!exists || strings.HasSuffix(string(s.Word), "/"))
			}
			return !exists && (!s.looksLikeFile() || !target.looksLikeFile() && !strings.HasSuffix(string(target), "/"))
		})
		r.add(File{Verb: Write, Path: target, Tree: becomesTree})
		for _, source := range sources {
			r.copy(source.Word, target, exists || !target.looksLikeFile())
		}
	}
	r.operands = nil
}

func (r *reader) copy(source, target Word, intoDirectory bool) {
	tree := r.tree || r.name != "cp" && !source.looksLikeFile()
	r.add(File{Verb: Write, Path: join(target, source.base()), Tree: tree, Maybe: !intoDirectory && !tree})
	switch r.Name[len(r.Name)-1] {
	case "cp":
		if source != "/dev/null" {
			r.add(File{Verb: Read, Path: source, Tree: tree})
		}
	case "mv":
		r.use("contents", source)
		r.add(File{Verb: Delete, Path: source, Tree: tree})
	case "ln":
		places := []Word{source}
		if r.with("-s") && !r.with("-r") { // a symbolic link's text starts from where the link is
			places = slices.Compact([]Word{join(target.parent(), source), join(target, source)})
		}
		for _, place := range places {
			r.add(File{Verb: Read, Path: place, Tree: tree})
			r.add(File{Verb: Write, Path: place, Tree: tree})
		}
	}
}

// fileTests reads test and [, which learn whether files exist.
func (r *reader) fileTests() {
	for i, w := range r.rest {
		if w.in("-nt -ot -ef") && i > 0 {
			r.add(File{Verb: List, Path: r.rest[i-1]})
		}
		if w.in("-b -c -d -e -f -g -h -k -p -r -s -u -w -x -G -L -N -O -S -nt -ot -ef") && i+1 < len(r.rest) {
			r.add(File{Verb: List, Path: r.rest[i+1]})
		}
	}
	r.operands = nil
}

// dashedTar turns tar czf a into tar -czf a. They differ if a letter that takes a value is not the last.
func (r *reader) dashedTar(args []Word) []Word {
	if len(args) == 0 || args[0] == "" || args[0].begins("-") {
		return args
	}
	for i := range len(args[0]) - 1 {
		if o := r.options["-"+string(args[0][i:i+1])]; o != nil && len(o.values) > 0 {
			r.lost("has a letter with a value before other letters")
		}
	}
	return slices.Concat([]Word{"-" + args[0]}, args[1:])
}

// tar follows each -C, which moves the operands after it and not the archive.
func (r *reader) tar() {
	packs := r.with("-c", "-r", "-u")
	dirs, dir := make([]Word, len(r.operands)+1), Word(".")
	for _, g := range r.given {
		switch {
		case len(g.values) == 0:
		case g.spellings[0] == "-C":
			dir = join(dir, g.values[0])
			dirs[g.operands] = dir
		case g.spellings[0] != "-f":
		case g.values[0].has(":"):
			r.doubt("may take its archive from another machine")
		case packs:
			r.use("output", g.values[0])
		default:
			r.use("read", g.values[0])
		}
	}
	unpacks := r.with("-x") && !r.with("-O")
	if unpacks {
		r.use("write/", dir)
	}
	dir = "."
	for i, o := range r.operands {
		if dirs[i] != "" {
			dir = dirs[i]
		}
		switch {
		case packs && o.begins("@"):
			r.doubt("may copy from another archive")
		case packs:
			r.use("read/", join(dir, o.Word))
		case unpacks:
			r.use("write/", dir)
			r.use("?write/", join(dir, o.Word))
		}
	}
	r.operands = nil
}

func (r *reader) unzip() {
	// After the archive's name, what looks like an option is the name of a member.
	if slices.ContainsFunc(r.given, func(g given) bool { return g.operands == 0 && g.does("keeps") }) {
		return
	}
	dirs := r.into
	if len(dirs) == 0 {
		dirs = []Word{"."}
	}
	for _, dir := range dirs {
		r.use("write/", dir)
	}
}

// gzip reads gzip and gunzip, which replace each file with one of another name.
func (r *reader) gzip() {
	for _, o := range r.operands {
		r.use("read", o.Word)
		packed, plain := o.Word+".gz", Word(strings.TrimSuffix(string(o.Word), ".gz"))
		unpacks := r.name != "gzip" || r.with("-d")
		if unpacks && plain == o.Word { // gunzip a looks for a.gz, and makes a.tar of a.tgz
			r.doubt("is given a name that does not end in .gz")
		}
		if r.name == "zcat" || r.with("-c", "-l", "-t") || o.Word == "-" {
			continue
		}
		if unpacks {
			packed = plain
		}
		if r.use("write", packed); !r.with("-k") {
			r.use("delete", o.Word)
		}
	}
	r.operands = nil
}

// patch writes the files that the patch names, unless the line names one.
func (r *reader) patch() {
	if r.suffix != "" {
		r.suffix = ".orig"
	}
	switch {
	case r.with("--dry-run"):
		if r.roles = []string{"read*"}; len(r.operands) == 0 {
			r.use("read/", ".")
		}
	case len(r.operands) == 0:
		r.use("read+write/", ".")
	default:
		r.use("?write", r.operands[0].Word+".rej")
	}
}

// treeValues doubts tree -Lo 1 x. Unlike others, tree takes each letter's value from the next word.
func (r *reader) treeValues() {
	for _, w := range r.rest {
		if len(w) > 2 && w[0] == '-' && w[1] != '-' && w[:len(w)-1].has("LPIo") && !isNumber(string(w[2:])) {
			r.lost("has a letter with a value before other letters")
		}
	}
}
