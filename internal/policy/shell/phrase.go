package shell

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"
)

const maxPhraseWords = 64

// plainPhrase is words in which the shell gives no character a meaning. Most entries are such, and need no parser.
var plainPhrase = regexp.MustCompile(`^[\w./-]+( [\w./-]+)*$`)

// Phrase returns the words of a mandate's `command` entry.
func Phrase(text string) ([]string, error) {
	if len(text) > maxLine {
		return nil, errLong
	}
	if words := strings.Split(text, " "); len(words) <= maxPhraseWords && plainPhrase.MatchString(text) &&
		programName(words[0]) != "" && !slices.Contains(reservedWords, words[0]) {
		return words, nil
	}
	// Read as arguments, the words mean the same whichever program they name.
	s := script{findings: &findings{}, src: ": " + text}
	file, err := parseTree(s.src, syntax.LangBash)
	if err != nil {
		return nil, errors.New("it does not read as shell words: close every quote, and quote brackets and operators")
	}
	stmt := file.Stmts[0]
	call, simple := stmt.Cmd.(*syntax.CallExpr)
	if !simple || len(stmt.Redirs) > 0 || strings.TrimSpace(s.src[min(offset(call.End()), len(s.src)):]) != "" {
		return nil, errors.New("it must be the first words of one command: give each command its own entry, with no operator, redirection or comment")
	}
	if len(call.Args) > 1+maxPhraseWords {
		return nil, fmt.Errorf("it has more than %d words: keep the first few", maxPhraseWords)
	}
	var words []string
	for i, word := range call.Args[1:] {
		switch arg := s.argument(word); {
		case s.err != nil:
			return nil, s.err
		case arg.Unknown:
			return nil, errors.New("it has a wildcard or an expansion: leave it out, as an entry covers any further arguments, or put it in single quotes")
		case i == 0 && isAssignment(arg.shape):
			return nil, errors.New("it begins with an assignment: begin with the program")
		case i == 0 && slices.Contains(reservedWords, arg.shape):
			return nil, errors.New("it begins with a word of the shell's own syntax: begin with the program")
		default:
			words = append(words, arg.Text)
		}
	}
	if len(words) == 0 || programName(words[0]) == "" {
		return nil, errors.New("it names no program: write one, such as git")
	}
	return words, nil
}

// ownSyntax are the programs whose arguments the parser does not read as ordinary words.
var ownSyntax = strings.Fields("declare export let local nameref readonly typeset")

// Join returns a line whose first command has these words, none of which may hold a NUL.
func Join(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = quote(word)
		if i == 0 && (slices.Contains(reservedWords, word) || slices.Contains(ownSyntax, word) || word != "[" && strings.ContainsAny(word, "=[")) {
			quoted[i] = quoteAfterHome(word)
		}
	}
	return strings.Join(quoted, " ")
}

// textOf returns a command's Text.
func textOf(args []argument) string {
	quoted := make([]string, len(args))
	for i, arg := range args {
		switch {
		case arg.Unknown:
			quoted[i] = arg.Text
		case arg.falseHome():
			quoted[i] = quoteAll(arg.Text)
		default:
			quoted[i] = quote(arg.Text)
		}
	}
	return strings.Join(quoted, " ")
}

// quote quotes a word if it needs that to be read back as itself.
func quote(word string) string {
	if word == "" || word[0] == '#' || strings.ContainsAny(word, " '\"\\`$;&|<>()") || !isPrintable(word) || isPattern(word) || hasUnknownTilde(word) {
		return quoteAfterHome(word)
	}
	return word
}

func isPrintable(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, isControl)
}

func quoteAfterHome(word string) string {
	if rest, ok := strings.CutPrefix(word, "~/"); ok {
		return "~/" + quoteAll(rest)
	}
	return quoteAll(word)
}

func quoteAll(word string) string {
	if isPrintable(word) {
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	out := []byte("$'")
	for len(word) > 0 {
		r, size := utf8.DecodeRuneInString(word)
		if isControl(r) || r == '\'' || r == '\\' || r == utf8.RuneError && size == 1 {
			out = fmt.Appendf(out, `\x%02x`, word[0])
		} else {
			out = append(out, word[:size]...)
		}
		word = word[size:]
	}
	return string(out) + "'"
}
