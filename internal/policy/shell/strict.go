package shell

import (
	"errors"
	"strings"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"
)

// This file refuses the spellings that the parser and bash read differently.

var (
	errControl      = errors.New("the command line has a control character, such as a carriage return, or is not UTF-8")
	errContinuation = errors.New("the command line has a backslash at a line's end that shells read differently: put a space before it, outside comments")
	errBackquotes   = errors.New("the command line has backquotes that shells read differently: write $(…)")
	errHereDocument = errors.New("the command line has a here-document whose extent is unclear: use a plain delimiter, and close it on a line of its own")
	errQuoting      = errors.New("the command line has quoting within an expansion that shells read differently")
)

func isControl(r rune) bool { return r < ' ' || r == 0x7f }

func isAlphanumeric(c byte) bool {
	return '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

// madeOf reports whether text is not empty and has only ASCII letters, digits and the bytes of others.
func madeOf(text, others string) bool {
	for i := range len(text) {
		if !isAlphanumeric(text[i]) && strings.IndexByte(others, text[i]) < 0 {
			return false
		}
	}
	return text != ""
}

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

func checkCharacters(src string) error {
	if !utf8.ValidString(src) || strings.ContainsFunc(src, func(r rune) bool { return isControl(r) && r != '\n' && r != '\t' }) {
		return errControl
	}
	return nil
}

// checkContinuations allows a backslash and newline only where it cannot join the halves of an operator.
// Bash removes the pair before it looks for operators, and the parser does not always.
func checkContinuations(src string, file *syntax.File) error {
	const pair = "\\\n"
	if !strings.Contains(src, pair) {
		return nil
	}
	verbatim := make([]bool, len(src))
	mark := func(from, to syntax.Pos) {
		for i := offset(from); i < min(offset(to), len(src)); i++ {
			verbatim[i] = true
		}
	}
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.Comment:
			if strings.HasSuffix(strings.TrimSuffix(node.Text, "\n"), `\`) {
				return errContinuation
			}
		case *syntax.SglQuoted:
			mark(node.Left, node.Right)
		case *syntax.Redirect:
			if _, quoted := delimiter(node.Word); quoted && node.Hdoc != nil {
				mark(node.Hdoc.Pos(), node.ClosePos)
			}
		}
	}
	for i := 1; i < len(src); i++ {
		if !strings.HasPrefix(src[i:], pair) || verbatim[i] {
			continue
		}
		before, after := src[i-1], byte(' ')
		if i+len(pair) < len(src) {
			after = src[i+len(pair)]
		}
		apart := before == ' ' || before == '\t' || after == ' ' || after == '\t'
		if before == '\\' || !apart && (!isAlphanumeric(before) || !isAlphanumeric(after)) {
			return errContinuation
		}
	}
	return nil
}

// checkBackquotes makes sure that the substitution ends where bash ends it, at the next backquote,
// and that bash's extra round of unescaping changes nothing.
func (s *script) checkBackquotes(node *syntax.CmdSubst) {
	inside, opened := strings.CutPrefix(s.source(node), "`")
	inside, closed := strings.CutSuffix(inside, "`")
	if !opened || !closed || strings.ContainsAny(inside, "`\\#") || strings.Contains(inside, "<<") {
		s.fail(errBackquotes)
	}
}

// checkLiteral refuses a substitution in what the parser took for plain text.
func (s *script) checkLiteral(text string, quoted bool) {
	for i := 0; i < len(text); i++ {
		switch rest := text[i:]; {
		case rest[0] == '\\':
			i++
		case rest[0] == '`', strings.HasPrefix(rest, "$("), strings.HasPrefix(rest, "${"), strings.HasPrefix(rest, "$["),
			!quoted && (strings.HasPrefix(rest, "<(") || strings.HasPrefix(rest, ">(")):
			s.fail(errQuoting)
		}
	}
}

// checkOperand refuses single quotes that matter in the word of ${x:-word}: within double quotes, bash expands what they hold.
func (s *script) checkOperand(word *syntax.Word) {
	for _, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.SglQuoted:
			if part.Dollar || strings.ContainsAny(part.Value, "$`\"\\}") {
				s.fail(errQuoting)
			}
		case *syntax.DblQuoted:
			for _, inner := range part.Parts {
				if lit, ok := inner.(*syntax.Lit); ok && strings.ContainsAny(lit.Value, "$\\") {
					s.fail(errQuoting)
				}
			}
		}
	}
}

// delimiter returns the word that closes a here-document, or "" unless it is plainly spelled.
func delimiter(word *syntax.Word) (text string, quoted bool) {
	if len(word.Parts) != 1 {
		return "", false
	}
	switch part := word.Parts[0].(type) {
	case *syntax.Lit:
		text, quoted = strings.CutPrefix(part.Value, `\`)
	case *syntax.SglQuoted:
		text, quoted = part.Value, true
	case *syntax.DblQuoted:
		text, quoted = (&syntax.Word{Parts: part.Parts}).Lit(), true
	}
	if !madeOf(text, "_-. ") {
		return "", false
	}
	return text, quoted
}

// checkHereDocument finds the body as bash does, line by line, and makes sure that the parser found the same.
func (s *script) checkHereDocument(r *syntax.Redirect) {
	stop, quoted := delimiter(r.Word)
	after := min(offset(r.Word.End()), len(s.src))
	lineEnd := after + strings.IndexByte(s.src[after:], '\n')
	closed := offset(r.ClosePos)
	start := max(lineEnd+1, s.bodies[lineEnd])
	first := closed
	if r.Hdoc != nil {
		first = offset(r.Hdoc.Pos())
	}
	if stop == "" || lineEnd < after || closed < start || s.end > 0 && closed > s.end ||
		first < start || strings.Trim(s.src[start:first], "\t") != "" {
		s.fail(errHereDocument)
		return
	}
	for line := range strings.Lines(s.src[start:]) {
		start += len(line)
		line = strings.TrimSuffix(line, "\n")
		if r.Op == syntax.DashHdoc {
			line = strings.TrimLeft(line, "\t")
		}
		if (line == stop) != (start > closed) ||
			strings.HasPrefix(line, stop) && strings.Contains(line, ")") || // within $(…), bash ends the body here
			!quoted && strings.HasSuffix(line, `\`) {
			break
		}
		if line == stop {
			if s.bodies == nil {
				s.bodies = map[int]int{}
			}
			s.bodies[lineEnd] = start
			return
		}
	}
	s.fail(errHereDocument)
}
