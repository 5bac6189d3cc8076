package shell

import (
	"slices"

	"github.com/writ/writ/internal/policy/program"
)

// This file matches restrictions by what the table says of a command's options.

// readPhrase reads a restriction's words as the table would read them in a command.
func readPhrase(phrase []string) program.Reading {
	words := make([]program.Word, len(phrase))
	for i, word := range phrase {
		if words[i] = program.Word(word); hasMark(word) {
			return program.Reading{}
		}
	}
	words[0] = program.Word(programName(phrase[0]))
	return program.Interpret(words)
}

// respelled returns the command with every spelling of its options, so that -f meets --force.
func (c *Command) respelled() [][]Word {
	if c.reading == nil || c.reading.Name == nil {
		return nil
	}
	var name, options []Word
	for _, word := range c.reading.Name {
		name = append(name, Word{Text: word})
	}
	for _, option := range c.reading.Options {
		options = append(options, Word{Text: option})
	}
	return [][]Word{slices.Concat(name, options), slices.Concat(c.Words, options)}
}

// narrow drops the phrases that a command meets only in looks: it has another subcommand, or lacks an option.
func (x *Index) narrow(phrases []int32, c *Command) []int32 {
	have := c.reading
	if have == nil || !have.Exact || have.Doubt != "" || len(c.wrapped)+len(c.hidden) > 0 {
		return phrases
	}
	literal := x.AppendLiteral(nil, c)
	return slices.DeleteFunc(phrases, func(phrase int32) bool {
		words := x.phrases[phrase]
		want := readPhrase(words)
		if want.Doubt != "" || want.Name == nil || have.Name == nil || want.Name[0] != have.Name[0] ||
			slices.Contains(literal, phrase) {
			return false
		}
		// Only the subcommands that the phrase spells out count, and not one that the table supplies.
		for i := 1; i < min(len(words), len(want.Name), len(have.Name)) && words[i] == want.Name[i]; i++ {
			if have.Name[i] != words[i] {
				return true
			}
		}
		return slices.ContainsFunc(words[1:], isOption) &&
			slices.ContainsFunc(want.Options, func(option string) bool { return !slices.Contains(have.Options, option) })
	})
}

// AppendCertain is AppendLoose for only the words that are known.
func (x *Index) AppendCertain(dst []int32, c *Command) []int32 {
	certain := Command{}
	for _, words := range slices.Concat(c.everything(), c.respelled()) {
		if len(words) > 0 && !words[0].Unknown {
			certain.wrapped = append(certain.wrapped, slices.DeleteFunc(slices.Clone(words), func(w Word) bool { return w.Unknown }))
		}
	}
	return x.AppendLoose(dst, &certain)
}
