package shell

import (
	"slices"
	"strings"
)

// This file finds what a line may run more than once, which a budget cannot count. It changes no match.

// repeaters run a command again and again. Their options are not read, so that command may begin at any word.
var repeaters = strings.Fields(`chokidar entr env_parallel gxargs hyperfine nodemon parallel retry viddy watch
	watchexec`)

// maxRepeatedWords is the most words of a repeater that are searched. With more, it may run anything.
const maxRepeatedWords = 128

// repeatedly walks syntax that may run any number of times.
func (s *script) repeatedly(walk func()) {
	outer := s.repeats
	s.repeats = true
	walk()
	s.repeats = outer
}

// isRepeater includes fd, whose -x is the -exec of find.
func isRepeater(words []Word) bool {
	if len(words) == 0 || words[0].Unknown {
		return false
	}
	program := programName(words[0].Text)
	executes := func(w Word) bool {
		return strings.HasPrefix(w.Text, "--exec") || isOption(w.Text) && w.Text[1:] != "" && w.Text[1] != '-' &&
			strings.ContainsAny(w.Text, "xX")
	}
	return slices.Contains(repeaters, program) ||
		(program == "fd" || program == "fdfind") && slices.ContainsFunc(words[1:], executes)
}

// everything returns the command's own words, and those of all that it may run.
func (c *Command) everything() [][]Word { return slices.Concat([][]Word{c.Words}, c.wrapped, c.hidden) }

// Repeats reports whether the command, or one that it runs, may run more than once.
func (c *Command) Repeats() bool { return c.repeats || slices.ContainsFunc(c.everything(), isRepeater) }

// AppendRepeated adds to sorted phrases those that c may run through a program such as watch or parallel.
func (x *Index) AppendRepeated(phrases []int32, c *Command) []int32 {
	var behind Command
	for _, words := range c.everything() {
		if !isRepeater(words) {
			continue
		}
		var pieces []Word
		for _, w := range words[1:] {
			// An argument may be a script, which a shell reads.
			if w.Unknown || strings.ContainsAny(w.Text, "$`\\'\"") {
				pieces = append(pieces, Word{Unknown: true})
			}
			for piece := range strings.FieldsFuncSeq(w.Text, endsWord) {
				pieces = append(pieces, Word{Text: piece, Unknown: strings.ContainsAny(piece, "{*?[")})
			}
		}
		// With no command, parallel reads its commands from its input.
		if len(behind.wrapped)+len(pieces) > maxRepeatedWords || !slices.ContainsFunc(pieces, mayBeProgram) {
			behind.wrapped = [][]Word{anyCommand}
			break
		}
		for i, piece := range pieces {
			if i == 0 || !piece.Unknown || piece.Text == "" {
				behind.wrapped = append(behind.wrapped, pieces[i:])
			}
		}
	}
	phrases = x.AppendLoose(phrases, &behind)
	slices.Sort(phrases)
	return slices.Compact(phrases)
}

func endsWord(r rune) bool { return strings.ContainsRune(" \t\n;&|()<>=", r) }

func mayBeProgram(w Word) bool { return !isOption(w.Text) && !isNumber(w.Text) }

// MayMeetTwice reports whether c may run two commands that meet some of the sorted phrases: in a script that
// it gives to a shell, or in code that cannot be read. It stops with false when spend does.
func (x *Index) MayMeetTwice(c *Command, phrases []int32, spend func(steps int) bool) bool {
	if len(phrases) == 0 {
		return false
	}
	if slices.ContainsFunc(c.everything(), func(words []Word) bool { return len(words) > 0 && words[0].Unknown }) {
		return true
	}
	listed := func(phrase int32) bool {
		_, found := slices.BinarySearch(phrases, phrase)
		return found
	}
	for _, script := range c.scripts {
		met := 0
		for i := range script {
			found := x.AppendLoose(nil, &script[i])
			if !spend(1 + len(found) + len(script[i].Text)) {
				return false
			}
			if !slices.ContainsFunc(found, listed) {
				continue
			}
			if met++; met > 1 || x.MayMeetTwice(&script[i], phrases, spend) {
				return true
			}
		}
	}
	return false
}
