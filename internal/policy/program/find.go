package program

import (
	"path"
	"slices"
	"strings"
)

// finder reads the expression of find. It follows which -name patterns a file must have matched to reach each
// action. A nil list of patterns means any name.
type finder struct {
	*reader
	args    []Word
	starts  []Word
	actions int
	noisy   bool // it writes more than names, one a line
	printed []Word
}

func (r *reader) find(args []Word) {
	f := finder{reader: r}
	for len(args) > 0 && args[0].in("-H -L -P -E -s -x") {
		r.offer(string(args[0]))
		args = args[1:]
	}
	for ; len(args) > 0 && !args[0].begins("-") && !args[0].in("( !"); args = args[1:] {
		w := args[0]
		if w.begins(Unknown) || w.has(Words) || w.begins(wild) && !w.has("./") {
			r.lost("has a word that may turn out to be an option")
		}
		f.starts = append(f.starts, w)
		r.add(File{Verb: List, Path: w, Tree: true})
	}
	if f.args = args; len(f.starts) == 0 {
		f.starts = []Word{"."}
	}
	names := f.either(nil, 0)
	if len(f.args) > 0 {
		r.lost("has an expression that cannot be read")
	}
	if f.actions == 0 {
		f.printed = f.found(names)
	}
	if !f.noisy && r.Doubt == "" {
		for _, w := range f.printed {
			r.Prints = append(r.Prints, File{Path: w})
		}
	}
}

// either reads alternatives, and returns the patterns that hold if they are true.
func (f *finder) either(names []Word, depth int) []Word {
	var union []Word
	for anyName := false; ; f.args = f.args[1:] {
		branch := names
		for len(f.args) > 0 && !f.args[0].in("-o -or , )") {
			branch = f.term(branch, depth)
		}
		if anyName = anyName || branch == nil || len(union) > maxProduct; anyName {
			union = nil
		} else {
			union = append(union, branch...)
		}
		if len(f.args) == 0 || f.args[0] == ")" {
			return union
		}
	}
}

func (f *finder) term(names []Word, depth int) []Word {
	w := f.args[0]
	f.args = f.args[1:]
	switch {
	case depth > maxProduct:
		f.lost("has an expression that is nested too deeply")
		f.args = nil
	case w.in("! -not"):
		if len(f.args) > 0 {
			f.term(names, depth+1)
		}
	case w == "(":
		names = f.either(names, depth+1)
		f.args = f.args[min(1, len(f.args)):]
	case w.in("-exec -execdir -ok -okdir"):
		f.exec(w, names)
	default:
		return f.primary(w, names)
	}
	return names
}

func (f *finder) primary(w Word, names []Word) []Word {
	o := f.options[string(w)]
	if o == nil || len(f.args) < len(o.values) {
		if !w.begins("-") {
			w = ""
		}
		f.lost(strings.TrimSpace("has no known option " + printable(w)))
		return names
	}
	f.offer(o.spellings...)
	f.apply(o)
	values := f.args[:len(o.values)]
	f.args = f.args[len(values):]
	for i, value := range values {
		// A second match of a wildcard is a syntax error, unless it is named like an option.
		if value.has(Words) || value.begins(wild) && !value.has("./") {
			f.lost("has a word that may turn out to be an option")
		}
		f.use(o.values[i], value)
	}
	switch {
	case w.in("-name -iname") && !values[0].has("{/") && len(values[0]) < maxDirectory:
		return []Word{values[0]}
	case w.in("-path -ipath -wholename -iwholename -regex -iregex") && names == nil:
		return []Word{"?*"} // any name, but one that may have been singled out
	case w.in("-print -print0"):
		f.printed = append(f.printed, f.found(names)...)
	case w == "-delete":
		for _, name := range f.found(names) {
			f.add(File{Verb: Delete, Path: name, Tree: names == nil})
		}
	case w.in("-ls -printf -fls -fprint -fprint0 -fprintf -help -version"):
		f.noisy = true
	}
	return names
}

// found returns words for the files that reach an action.
func (f *finder) found(names []Word) []Word {
	if f.actions++; f.actions > maxProduct/8 || len(f.starts)*max(1, len(names)) > maxProduct {
		return []Word{Unknown}
	}
	if names == nil {
		names = []Word{"*"}
	}
	var words []Word
	for _, start := range f.starts {
		if len(start) > maxDirectory {
			return []Word{Unknown}
		}
		dir := Word(strings.TrimSuffix(string(start), "/")) + "/"
		for _, name := range names {
			itself, err := path.Match(strings.ToLower(string(name)), strings.ToLower(string(start.base())))
			if itself || err != nil || !start.Known() || !name.Known() || name.has("[") {
				words = append(words, start)
			}
			words = append(words, dir+Below+marked(name))
		}
	}
	return words
}

func (f *finder) exec(action Word, names []Word) {
	f.offer(string(action))
	f.noisy = true
	end := 0
	for end < len(f.args) && f.args[end] != ";" && (f.args[end] != "+" || end == 0 || f.args[end-1] != "{}") {
		end++
	}
	command, together := f.args[:end], end < len(f.args) && f.args[end] == "+"
	if end == 0 || end == len(f.args) || slices.ContainsFunc(command, mayEndCommand) {
		f.lost("has a command whose end cannot be found")
	}
	if f.args = f.args[min(end+1, len(f.args)):]; end == 0 {
		return
	}
	var dir Word
	if action.in("-execdir -okdir") {
		dir = Unknown
	}
	files := f.found(names)
	if together {
		// Twice, as one pattern may find several files, and a file's place in a command may decide its role.
		if len(files) == 1 && files[0].Known() {
			files = append(files, files[0])
		}
		f.Runs = append(f.Runs, Run{Words: slices.Concat(command[:end-1], files), Dir: dir, Repeats: true})
		return
	}
	if end > maxProduct {
		files = []Word{Unknown}
	}
	for _, file := range files {
		words := slices.Clone(command)
		for i, w := range words {
			if w == "{}" {
				words[i] = file
			} else { // within other text, such as a script for sh -c, a name may mean anything
				words[i] = Word(strings.ReplaceAll(string(w), "{}", Unknown))
			}
		}
		f.Runs = append(f.Runs, Run{Words: words, Dir: dir, Repeats: true})
	}
}

// mayEndCommand reports whether a word may turn out to be the ; after which find reads its own options again.
func mayEndCommand(w Word) bool {
	return w.has(Words) || !w.Known() && strings.Trim(string(w), marks+";+{}") == ""
}
