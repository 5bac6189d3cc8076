package program

import (
	"slices"
	"strings"
)

// sedInPlace settles what follows a bare -i. GNU's sed takes a suffix only within the same word,
// and BSD's always takes the next one.
func (r *reader) sedInPlace() {
	if !r.with("-i") {
		return
	}
	r.roles = []string{"sed", "read+write*"}
	if r.with("-e", "-f") {
		r.roles = r.roles[1:]
	}
	i := slices.IndexFunc(r.given, func(g given) bool { return g.spellings[0] == "-i" })
	g := r.given[i]
	if len(g.values) > 0 || len(g.next) == 0 || g.operands > 0 {
		return
	}
	switch next := g.next[0]; {
	case next.begins("-"):
		r.suffix = next
	case len(r.operands) == 0:
	case r.with("-e", "-f"):
		if next.begins(".") && !next.has("/") && len(r.operands) > 1 {
			r.suffix = next
		}
	case next == "" || next.begins("."):
		// To GNU's sed this is the script: an error, or an empty one, which changes a file only under -n.
		if r.suffix, r.operands = next, r.operands[1:]; r.with("-n") && len(r.operands) > 0 {
			r.use("write", r.operands[0].Word)
		}
	case len(r.operands) > 1:
		// To BSD's sed the first file is the script. That is nearly always an error, but w opens its file first.
		s := sedReader{text: string(r.operands[1].Word)}
		s.commands()
		for _, f := range s.files {
			if f.Verb == Write {
				r.add(f)
			}
		}
	}
}

func (r *reader) sedScript(parts []Word) {
	var text strings.Builder
	for _, part := range parts {
		text.WriteString(string(part) + "\n")
	}
	s := sedReader{text: text.String()}
	switch understood := s.commands(); {
	case Word(text.String()).has(marks + Home):
		r.doubt("has a script that is not known until the line runs")
	case s.runs:
		r.doubt("has a script that runs a command")
	case !understood:
		r.doubt("has a script that cannot be read")
	}
	r.Files = append(r.Files, s.files...)
}

// sedReader finds the files that a script of sed uses. Where the dialects differ, as on whether ; ends a label,
// it takes the reading that finds more commands.
type sedReader struct {
	text  string // what is left
	files []File
	runs  bool
}

func (s *sedReader) skip(chars string) { s.text = strings.TrimLeft(s.text, chars) }

func (s *sedReader) eat(chars string) bool {
	found := Word(s.text).begins(chars)
	if found {
		s.text = s.text[1:]
	}
	return found
}

func (s *sedReader) until(chars string) string {
	end := strings.IndexAny(s.text, chars)
	if end < 0 {
		end = len(s.text)
	}
	before := s.text[:end]
	s.text = s.text[end:]
	return before
}

// commands reports whether it understood the whole script.
func (s *sedReader) commands() bool {
	for s.skip(" \t\n;"); s.text != ""; s.skip(" \t\n;") {
		if !s.address() || s.eat(",") && !s.address() {
			return false
		}
		if s.skip(" \t!"); s.text == "" || !s.command() {
			return false
		}
	}
	return true
}

func (s *sedReader) address() bool {
	defer s.skip(" \t")
	s.skip(" \t")
	if s.eat(`\`) || strings.HasPrefix(s.text, "/") {
		if !s.delimited(true, 1) {
			return false
		}
		s.skip("IM \t")
	} else {
		s.skip("0123456789$~+")
	}
	return true
}

func (s *sedReader) command() bool {
	c := s.text[0]
	s.text = s.text[1:]
	switch c {
	case '{', '}', '=', 'd', 'D', 'F', 'g', 'G', 'h', 'H', 'n', 'N', 'p', 'P', 'x', 'z':
	case 'l', 'q', 'Q':
		s.skip(" \t0123456789")
	case '#':
		s.until("\n")
	case ':', 'b', 't', 'T':
		// To BSD's sed a label ends with its line, so what seems here to go on to the next line may not.
		s.skip(" \t")
		s.until(" \t\n;")
		line, rest, _ := strings.Cut(s.text[:min(len(s.text), maxDirectory)], "\n")
		return !strings.HasSuffix(line, `\`) && (len(line) < maxDirectory || rest != "")
	case 'a', 'i', 'c':
		for s.until("\\\n"); s.eat(`\`); s.until("\\\n") {
			s.text = s.text[min(1, len(s.text)):]
		}
	case 'r', 'R':
		s.file(Read)
	case 'w', 'W':
		s.file(Write)
	case 'e':
		s.runs = true
		s.until("\n")
	case 'y':
		return s.delimited(false, 2)
	case 's':
		return s.substitution()
	default:
		return false
	}
	return true
}

func (s *sedReader) substitution() bool {
	if !s.delimited(true, 2) {
		return false
	}
	for s.skip("gpiImM0123456789 \t"); s.eat("e"); s.skip("gpiImM0123456789 \t") {
		s.runs = true
	}
	if s.eat("w") {
		s.file(Write)
	}
	return s.text == "" || Word(s.text).begins(";\n}#")
}

func (s *sedReader) file(verb Verb) {
	s.skip(" \t")
	if name := Word(s.until("\n")); name != "" && !name.in("/dev/stdin /dev/stdout /dev/stderr /dev/null") {
		s.files = append(s.files, File{Verb: verb, Path: name})
	}
}

// delimited passes a delimiter and that many texts that end with it. The first may be a regular expression.
func (s *sedReader) delimited(regular bool, texts int) bool {
	if s.text == "" || s.text[0] >= 0x80 || Word(s.text).begins("\\\n[]") {
		return false
	}
	for i := 1; i < len(s.text) && s.text[i] != '\n'; i++ {
		switch c := s.text[i]; {
		case c == '\\':
			i++
		case c == s.text[0]:
			if regular, texts = false, texts-1; texts == 0 {
				s.text = s.text[i+1:]
				return true
			}
		case c == '[' && regular:
			length := bracketLength(s.text[i:])
			if length == 0 {
				return false
			}
			i += length - 1
		}
	}
	return false
}

// bracketLength measures a set such as [^]/[:alpha:]], in which a delimiter ends nothing. It is 0 for a broken one.
func bracketLength(text string) int {
	i := 1
	for _, first := range []string{"^", "]"} {
		if strings.HasPrefix(text[i:], first) {
			i++
		}
	}
	for ; i < len(text) && text[i] != '\n'; i++ {
		switch {
		case text[i] == ']':
			return i + 1
		case text[i] == '[' && Word(text[i+1:]).begins(":.="):
			rest := strings.TrimLeft(text[i+2:], "abcdefghijklmnopqrstuvwxyz")
			if !strings.HasPrefix(rest, text[i+1:i+2]+"]") {
				return 0
			}
			i = len(text) - len(rest) + 1
		}
	}
	return 0
}
