package prove

import (
	"net/url"
	"strings"

	"github.com/writ/writ/internal/policy/shell"
)

// anyProgram is the key of a clause that a command of any program may meet.
var anyProgram = []string{"/"}

// programKeys returns paths made of a program and its words up to the first option. A command can meet one clause
// literally and another loosely only if a key of one begins with a key of the other. "git push -f" has /git/push/,
// "sudo git" has /sudo/git/ and /git/, and "sudo" has /, since it can run anything.
func programKeys(c *clause) (keys []string) {
	var commands [][]string
	for _, pat := range c.commands {
		if pat.widest != nil {
			commands = append(commands, pat.widest.Runs()...)
		} else if commands = append(commands, pat.phrase); !shell.Complete(pat.phrase, nil) {
			return anyProgram
		}
	}
	if c.commands == nil && c.Match.Kinds == onlyProcess {
		for _, text := range c.Match.Targets {
			words := wordsOf(text)
			if commands = append(commands, words); len(words) == 0 || !shell.Complete(words, nil) {
				return anyProgram
			}
		}
	}
	for _, words := range commands {
		key := "/" + programKey(words[0]) + "/"
		for _, text := range words[1:] {
			if strings.HasPrefix(text, "-") || strings.HasPrefix(text, "+") {
				break
			}
			key += url.PathEscape(foldTarget(text)) + "/"
		}
		keys = append(keys, key)
	}
	if keys == nil {
		return anyProgram
	}
	return keys
}

// programKey is the same for words that a restriction takes for one program.
func programKey(text string) string {
	return strings.TrimSuffix(foldWord(text[strings.LastIndexAny(text, `/\`)+1:]), ".exe")
}

// firstCommand returns the first command of a line in the basic reading, or nil.
func firstCommand(line string) *shell.Command {
	if parsed, err := shell.ParseBasic(line, "/"); err == nil && len(parsed.Commands) > 0 {
		return &parsed.Commands[0]
	}
	return nil
}

// wordsOf returns the words of a line's first command, as far as they are known.
func wordsOf(line string) []string {
	if first := firstCommand(line); first != nil {
		return first.Runs()[0]
	}
	return nil
}
