package program

import (
	"path"
	"slices"
	"strings"
)

const (
	wild  = Star + One + Below
	marks = wild + Unknown + Words
	// maxDirectory and maxProduct keep the cost linear where one word is joined to many others.
	maxDirectory = 1024
	maxProduct   = 64
)

func (w Word) has(chars string) bool { return strings.ContainsAny(string(w), chars) }

func (w Word) begins(chars string) bool { return w != "" && strings.IndexByte(chars, w[0]) >= 0 }

// many reports whether the word may become several.
func (w Word) many() bool { return w.has(wild + Words) }

func (w Word) cut(separator string) (before, after Word, found bool) {
	b, a, found := strings.Cut(string(w), separator)
	return Word(b), Word(a), found
}

func (w Word) in(list string) bool {
	for item := range strings.FieldsSeq(list) {
		if item == string(w) {
			return true
		}
	}
	return false
}

// base is a path's last name.
func (w Word) base() Word {
	if w == Home {
		return Unknown
	}
	return Word(path.Base(string(w)))
}

// parent is the directory that holds a path. It keeps "..", which a link may send anywhere.
func (w Word) parent() Word {
	return w[:strings.LastIndexByte(strings.TrimRight(string(w), "/"), '/')+1]
}

// looksLikeFile reports whether a name ends as those of files do, and those of directories seldom do.
func (w Word) looksLikeFile() bool {
	name := strings.TrimLeft(string(w[len(w.parent()):]), ".")
	ending := strings.TrimPrefix(path.Ext(name), ".")
	return ending != "" && ending != "d" && isLetter(ending[0])
}

// join puts a directory before a relative path.
func join(dir, name Word) Word {
	switch {
	case dir == "" || dir == "." || name.begins("/"+Home):
		return name
	case len(dir) > maxDirectory:
		return Unknown
	case name == "" || name == ".":
		return dir
	}
	return Word(strings.TrimSuffix(string(dir), "/")) + "/" + name
}

func wordsOf(texts ...string) []Word {
	words := make([]Word, len(texts))
	for i, text := range texts {
		words[i] = Word(text)
	}
	return words
}

func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// marked turns the wildcards of a program's own pattern into marks. From a bracket or a brace on,
// the rest of a name counts as any text.
func marked(pattern Word) Word {
	var out []byte
	for i := 0; i < len(pattern); i++ {
		c := pattern[i]
		switch {
		case c == '\\' && i+1 < len(pattern):
			i++
			c = pattern[i]
		case c == '?':
			c = One[0]
		case c == '[' || c == '{':
			for i+1 < len(pattern) && pattern[i+1] != '/' && !pattern[i+1:].begins(Unknown+Words) {
				i++
			}
			c = Star[0]
		case c == '*':
			c = Star[0]
		}
		if c != Star[0] || len(out) == 0 || out[len(out)-1] != c {
			out = append(out, c)
		}
	}
	return Word(out)
}

// sourceEndings are those of source files and what is built from them. A search for *.py is taken to
// find no hidden file, or every such search would seem to be after .env.py.
const sourceEndings = `.c .cc .cjs .class .cpp .cs .css .go .h .hpp .html .java .js .jsx .kt .md .mjs .o .php .proto
	.py .pyc .pyi .pyo .pyx .rb .rs .rst .scala .scss .svelte .swift .ts .tsx .vue`

func isSource(name Word) bool { return Word(path.Ext(string(name))).in(sourceEndings) }

// isAnyData reports whether a pattern is one such as *.json. It only narrows a search, and singles out no file.
func isAnyData(pattern Word) bool {
	ending, ok := strings.CutPrefix(string(pattern), Star+".")
	return ok && Word(ending).in("cfg gradle ini json lock mod po sh sql toml txt xml yaml yml")
}

// matches returns the words that cover a pattern of grep or rg, whose wildcards also match a leading dot:
// *.env gives *.env, .*.env and .env. It reads one level of braces, as in *.{js,ts}.
func matches(pattern Word) []Word {
	before, rest, _ := pattern.cut("{")
	list, after, closed := rest.cut("}")
	if !closed || (list + after).has("{") || strings.Count(string(list), ",") >= 16 {
		before, list, after = pattern, "", ""
	}
	var words []Word
	for choice := range strings.SplitSeq(string(list), ",") {
		if w := marked(before + Word(choice) + after); !isAnyData(w) {
			words = append(words, withHidden(w)...)
		}
	}
	return words
}

func withHidden(w Word) []Word {
	dir := w.parent()
	name, words := w[len(dir):], []Word{w}
	switch {
	case isSource(name):
	case name.begins(One):
		words = append(words, dir+"."+name[1:])
	case name.begins(Star):
		if words = append(words, dir+"."+name); name[1:].begins(".") {
			words = append(words, dir+name[1:])
		}
	}
	return slices.Clip(words)
}
