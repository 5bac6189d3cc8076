package program

import (
	"regexp"
	"strings"
	"sync"
)

// With @, gawk loads code or calls a function by its name. A search for /@property/ does neither.
var awkReaches = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`system|ARGV|ENVIRON|SYMTAB|extension|\\\n|@\s*(load|(ns)?include|[\w:]+\s*\()`)
})

// awkProgram doubts a program that may do more than read its input and write its output.
// Dialects disagree on where a regular expression begins, so words count even within one or within a string.
func (r *reader) awkProgram(w Word) {
	text := string(w)
	if !w.Known() {
		r.doubt("has a program that is not known until the line runs")
	}
	// Without < or |, getline reads the next line of the input.
	if awkReaches().MatchString(text) ||
		strings.Contains(text, "getline") && strings.ContainsAny(strings.ReplaceAll(text, "||", ""), "<|") {
		r.doubt("has a program that may run a command, or read more than its input")
	}
	text = text[:strings.LastIndexAny(text, ">|")+1]
	for prints := 0; ; prints++ {
		var found bool
		if _, text, found = strings.Cut(text, "print"); !found {
			return
		}
		if prints > maxProduct || mayRedirect(text) {
			r.doubt("has a program that may write to a file or a command")
			return
		}
	}
}

// mayRedirect reports whether the print statement that the text begins within may have a > or | of its own.
// The text ends with the program's last > or |.
func mayRedirect(text string) bool {
	depth, last := 0, byte('t')
	for i := 0; i < len(text); i++ {
		c := text[i]
		switch c {
		case ' ', '\t':
			continue
		case '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case '(':
			depth++
		case ')':
			depth--
		case '/', '#': // either may hide a quote or a bracket
			return true
		case '>', '|':
			if depth <= 0 {
				return true
			}
		case ';', '}':
			return false
		case '\n':
			if depth <= 0 && (isLetter(last) || isDigit(last) || strings.IndexByte(`")]`, last) >= 0) {
				return false
			}
		}
		last = c
	}
	return false
}
