package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/writ/writ/internal/policy/program"
)

// This file turns words into the form that the table of programs reads, and back.

// maxChoices is the most words that braces may make of one, before it counts as unknown.
const maxChoices = 64

// While a word is marked, these stand for its unquoted braces, commas and brackets.
const (
	openBrace, comma, closeBrace = "\x11", "\x12", "\x13"
	openBracket, closeBracket    = "\x14", "\x15"
)

var (
	toMarks = strings.NewReplacer("*", program.Star, "?", program.One,
		"{", openBrace, ",", comma, "}", closeBrace, "[", openBracket, "]", closeBracket)
	toPunctuation = strings.NewReplacer(openBrace, "{", comma, ",", closeBrace, "}", openBracket, "[", closeBracket, "]")
	// toText shows marks to a person.
	toText = strings.NewReplacer(program.Star, "*", program.One, "?", program.Below, "**/",
		program.Unknown, "$_", program.Words, "$_", program.Home, "~")
)

// marked returns the words that an argument may become.
func (a argument) marked() []program.Word {
	switch {
	case a.marks != nil:
		return a.marks
	case a.Unknown:
		return []program.Word{program.Words}
	case hasMark(a.Text) || a.namesProgram() || a.dollarQuoted && strings.Contains(a.Text, "/"):
		return []program.Word{program.Unknown}
	case isHome(a.shape):
		return []program.Word{program.Word(program.Home + a.Text[1:])}
	}
	return []program.Word{program.Word(a.Text)}
}

func hasMark(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return r < ' ' && r != '\t' && r != '\n' })
}

func markedWords(args []argument) (words []program.Word) {
	for _, arg := range args {
		words = append(words, arg.marked()...)
	}
	return words
}

// arguments is the reverse of markedWords.
func arguments(words []program.Word) []argument {
	args := make([]argument, len(words))
	for i, word := range words {
		args[i] = known(toText.Replace(string(word)))
		args[i].marks, args[i].Unknown = []program.Word{word}, !word.Known()
		args[i].splits = strings.ContainsAny(string(word), program.Star+program.One+program.Words+program.Below)
		if strings.HasPrefix(string(word), program.Home) {
			args[i].shape = "~/"
		}
	}
	return args
}

// marks returns what an unknown word may become.
func (s *script) marks(parts []syntax.WordPart, shape string) []program.Word {
	if _, pipe := parts[0].(*syntax.ProcSubst); pipe && len(parts) == 1 {
		return []program.Word{nowhere}
	}
	var text strings.Builder
	for _, part := range parts {
		text.WriteString(s.markedPart(part))
	}
	word := text.String()
	switch {
	case isHome(shape):
		word = program.Home + word[1:]
	case hasUnknownTilde(shape), strings.HasPrefix(shape, "="):
		word = program.Unknown + word
	}
	choices := expandBraces(word)
	words := make([]program.Word, len(choices))
	for i, choice := range choices {
		words[i] = program.Word(toPunctuation.Replace(widenBrackets(choice)))
	}
	return words
}

func (s *script) markedPart(part syntax.WordPart) (text string) {
	switch node := part.(type) {
	case *syntax.Lit:
		if strings.Contains(node.Value, "$") {
			return program.Words
		}
		for rest := node.Value; rest != ""; {
			bare, escaped, _ := strings.Cut(rest, `\`)
			kept := min(1, len(escaped))
			text, rest = text+toMarks.Replace(bare)+escaped[:kept], escaped[kept:]
		}
		return text
	case *syntax.SglQuoted:
		if node.Dollar {
			return program.Unknown
		}
		return node.Value
	case *syntax.DblQuoted:
		var all strings.Builder
		for _, inner := range node.Parts {
			lit, plain := inner.(*syntax.Lit)
			_, parameter := inner.(*syntax.ParamExp)
			switch {
			case plain && !node.Dollar:
				all.WriteString(doubleQuoted.Replace(lit.Value))
			case parameter && strings.ContainsAny(s.source(inner), "@!"):
				all.WriteString(program.Words)
			default:
				all.WriteString(program.Unknown)
			}
		}
		return all.String()
	}
	return program.Words
}

// expandBraces returns each choice of a word's braces. A range, braces within braces and too many choices are unknown.
func expandBraces(word string) []string {
	choices := []string{""}
	for {
		before, rest, opened := strings.Cut(word, openBrace)
		inside, after, closed := strings.Cut(rest, closeBrace)
		if !opened || !closed {
			before, inside, after = word, "", ""
		} else if !strings.Contains(inside, comma) {
			inside = "{" + inside + "}"
		}
		items := strings.Split(inside, comma)
		if strings.Contains(inside, openBrace) || len(items) == 1 && strings.Contains(inside, "..") ||
			len(choices)*len(items) > maxChoices {
			return []string{program.Words}
		}
		var longer []string
		for _, choice := range choices {
			for _, item := range items {
				longer = append(longer, choice+before+item)
			}
		}
		if choices, word = longer, after; word == "" {
			break
		}
		if strings.Count(word, openBrace) > maxChoices {
			return []string{program.Words}
		}
	}
	// Bash finds a tilde again in what braces make.
	if slices.ContainsFunc(choices, func(choice string) bool { return strings.HasPrefix(choice, "~") }) {
		return []string{program.Words}
	}
	return choices
}

// widenBrackets puts a wildcard for [abc]. It is a Star, since a pattern that matches nothing stays as it is written.
func widenBrackets(word string) string {
	names := strings.Split(word, "/")
	for i, name := range names {
		from, to := strings.Index(name, openBracket), strings.LastIndex(name, closeBracket)
		if from < 0 || to < from {
			continue
		}
		set := name[from:to]
		// Whether a set matches a name's leading dot, or its leading dash, is up to the shell.
		if strings.ContainsAny(set, program.Unknown+program.Words) || from == 0 && strings.ContainsAny(set, ".!^-:") {
			return program.Words
		}
		names[i] = name[:from] + program.Star + name[to+1:]
	}
	return strings.Join(names, "/")
}
