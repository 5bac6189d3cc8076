package shell

import "slices"

// Words that no mandate has reason to name. They keep a line from meeting more phrases than it must.
const (
	otherWord      = "writ-witness"
	otherOption    = "--writ-witness="
	otherDirectory = "/writ-witness/"
)

// Covering returns the most general lines whose first command begins literally with begin, which may be empty,
// and meets restriction loosely. Where Complete holds, any such command meets all the phrases that one of these
// meets, literally and loosely. Like Complete and Widest, it reads as ParseBasic does: see MayHide for the rest.
func Covering(begin, restriction []string) []string {
	if len(restriction) == 0 {
		return nil
	}
	program := otherDirectory + baseName(restriction[0])
	head := begin
	if len(begin) == 0 {
		head = []string{program}
	}
	steps, tokens := pattern(restriction[1:])
	if len(tokens) > 0 {
		tokens = append([]string{otherOption, otherWord}, tokens...)
	}
	var tails [][]string
	if wraps(programName(head[0])) {
		whole := append([]string{program}, restriction[1:]...)
		tails = [][]string{{otherDirectory + otherWord}, whole, append([]string{"1"}, whole...), {Join(whole)}, {"-c", Join(whole)},
			slices.Concat([]string{"-exec"}, whole, []string{";"})}
		for i := range restriction {
			tails = append(tails, restriction[i+1:])
		}
	} else {
		// begin may already hold any number of the steps.
		tails = [][]string{tokens}
		for i := range steps {
			tails = append(tails, slices.Concat([]string{otherOption}, steps[i:], tokens))
		}
	}
	x := NewIndex([][]string{begin, restriction})
	var lines []string
	for i, tail := range tails {
		text := Join(slices.Concat(head, tail))
		line, err := ParseBasic(text, "")
		if err != nil || slices.Contains(lines, text) {
			continue
		}
		c := &line.Commands[0]
		if (len(begin) == 0 || slices.Contains(x.AppendLiteral(nil, c), 0)) && slices.Contains(x.AppendLoose(nil, c), 1) {
			lines = append(lines, text)
			if i == 0 && Complete(begin, restriction) {
				break
			}
		}
	}
	return lines
}

// Complete reports whether the lines of Covering stand for all others. A wrapper such as sudo can reach a command
// in endless ways, so there its lines are only examples.
func Complete(begin, restriction []string) bool {
	if len(begin) > 0 {
		program := programName(begin[0])
		return !wraps(program) && program != "source" && program != "."
	}
	if len(restriction) == 0 {
		return true
	}
	program := programName(restriction[0])
	return !wraps(program) || len(restriction) == 1 && program != "xargs" && program != "eval" && program != "trap" && !slices.Contains(codeBuiltins, program)
}

// Widest returns a command that meets, loosely, every phrase that a command which begins with these words may meet.
// It is for launchers that name a plain program, as "sudo -u ana git" does. For any other words it returns nil.
func Widest(begin []string) *Command {
	if Complete(begin, nil) {
		return nil
	}
	line, err := ParseBasic(Join(begin)+" $x", "/")
	if err != nil || len(line.Commands) == 0 {
		return nil
	}
	c := &line.Commands[0]
	for _, words := range c.Runs() {
		if len(words) == 0 {
			return nil
		}
		if _, launches := launchers[programName(words[0])]; !launches && !Complete(words, nil) {
			return nil
		}
	}
	return c
}

// Begins returns the first words of the command, as far as a permit may compare them.
func (c *Command) Begins() []string { return c.Runs()[0][:c.exact] }

// Runs returns the words of the command, and then of each that it runs behind wrappers, as far as they are known.
func (c *Command) Runs() (commands [][]string) {
	for _, words := range append([][]Word{c.Words}, c.wrapped...) {
		var known []string
		for _, word := range words {
			if word.Unknown {
				break
			}
			known = append(known, word.Text)
		}
		commands = append(commands, known)
	}
	return commands
}
