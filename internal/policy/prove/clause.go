package prove

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/mandate"
	"github.com/writ/writ/internal/policy/shell"
	"github.com/writ/writ/internal/policy/target"
)

// The fields of an action that a clause compares with a list of words.
const (
	verb = iota
	counterparty
	agent
	currency
	wordCount
)

// clause is the model of a mandate's clause. A mandate's default is one too: the last, with no conditions and no id.
type clause struct {
	*mandate.Clause
	number int
	words  [wordCount]wordList
	// targets has a list for each condition on the target, in the order of their forms. An action must meet them all.
	targets []*patternList
	// commands are the patterns of the command condition.
	commands []*pattern
	region   region
	// programs are its keys in the index of commands.
	programs []string
	// widerLiterally is set if an action may meet it literally and not when folded, as /a/ meets the glob /a/*.
	widerLiterally bool
	// reach is set by readWideClauses.
	reach reach

	// These are made when first needed.
	phrases           *shell.Index
	written, anywhere targetSet
}

func readClauses(m *mandate.Mandate) []*clause {
	clauses := make([]*clause, 0, len(m.Clauses)+1)
	for i := range m.Clauses {
		clauses = append(clauses, readClause(&m.Clauses[i], i))
	}
	fallback := &mandate.Clause{Effect: m.Default, Match: mandate.Match{Kinds: ^action.Kinds(0)}}
	return append(clauses, readClause(fallback, len(clauses)))
}

// readWideClauses is readClauses for a search that takes in aliases and hidden code.
func readWideClauses(m *mandate.Mandate) []*clause {
	clauses := readClauses(m)
	for _, c := range clauses {
		for _, list := range c.targets {
			for _, pat := range list.patterns {
				pat.widen(m.ExpandPermits && c.Effect != mandate.Deny)
			}
		}
		c.reach = reachOf(c, c.Effect != mandate.Permit)
		if c.mayHide() {
			c.programs = anyProgram
		}
	}
	return clauses
}

// expands reports whether a workspace can make a target meet the clause literally.
func (c *clause) expands() bool {
	return slices.ContainsFunc(c.targets, func(list *patternList) bool {
		return slices.ContainsFunc(list.patterns, func(pat *pattern) bool { return pat.expansion() != direct })
	})
}

func readClause(source *mandate.Clause, number int) *clause {
	c, m := &clause{Clause: source, number: number}, &source.Match
	words := [wordCount][]string{verb: m.Verbs, counterparty: m.Counterparties, agent: m.Agents}
	if m.MaxAmount != nil {
		words[currency] = []string{m.MaxAmount.Currency}
	}
	for field, written := range words {
		c.words[field] = readWords(written, field == verb)
	}
	patterns := [...][]string{exact: m.Targets, prefix: m.TargetPrefixes, glob: m.TargetGlobs, command: m.Commands}
	for f, written := range patterns {
		if written == nil {
			continue
		}
		list := &patternList{form: form(f)}
		for _, text := range written {
			pat := readPattern(list.form, text, source)
			list.patterns = append(list.patterns, pat)
			c.widerLiterally = c.widerLiterally || pat.form == glob || pat.foldsOddly
		}
		if c.targets = append(c.targets, list); list.form == command {
			c.commands = list.patterns
		}
	}
	c.region, c.programs = regionOf(c), programKeys(c)
	return c
}

// hasPath reports whether the clause has a target, a target_prefix or a target_glob.
func (c *clause) hasPath() bool { return c.targets != nil && c.targets[0].form != command }

func (c *clause) hasGlob() bool { return c.Match.TargetGlobs != nil }

// mayMeet reports whether a command meets one of the clause's phrases, as it would a restriction's.
func (c *clause) mayMeet(line *shell.Command) bool {
	if c.phrases == nil {
		var phrases [][]string
		for _, pat := range c.commands {
			phrases = append(phrases, pat.phrase)
		}
		c.phrases = shell.NewIndex(phrases)
	}
	return len(c.phrases.AppendLoose(nil, line)) > 0
}

// key returns a text that is the same only for clauses with the same when, and for the same lists.
func (c *clause) key(kinds action.Kinds, lists ...[]string) string {
	key := []byte{byte(kinds)}
	for _, list := range lists {
		for _, text := range list {
			key = append(append(strconv.AppendInt(key, int64(len(text)), 10), ':'), text...)
		}
		key = append(key, ';')
	}
	if c.Match.When != nil {
		key = append(key, c.Match.When.Source()...)
	}
	return string(key)
}

// word is a value as it was written, and in the two forms in which it is compared.
type word struct{ written, literal, folded string }

// wordList is a condition on a word. With no entries, it accepts anything.
type wordList struct {
	entries []word
	// literal and folded are sorted.
	literal, folded []string
}

func foldWord(text string) string { return string(target.AppendWord(nil, text)) }

func readWords(written []string, caseless bool) (list wordList) {
	for _, text := range written {
		w := word{text, text, foldWord(text)}
		if caseless {
			w.literal = string(target.AppendCaseless(nil, text))
		}
		list = wordList{append(list.entries, w), append(list.literal, w.literal), append(list.folded, w.folded)}
	}
	slices.Sort(list.literal)
	slices.Sort(list.folded)
	list.folded = slices.Compact(list.folded)
	return list
}

func hasSorted(list []string, text string) bool {
	_, found := slices.BinarySearch(list, text)
	return found
}

// form tells the four conditions on a target apart.
type form uint8

const (
	exact form = iota
	prefix
	glob
	command
)

// patternList is a condition on a target.
type patternList struct {
	form     form
	patterns []*pattern
	// byWritten is made when first needed.
	byWritten map[string]*pattern
}

// pattern is one item of a condition on a target.
type pattern struct {
	form    form
	written string
	// literal is the target, or for a prefix or a glob a directory above every literal match: /W/ for /W/*.go.
	// literalFolded is that text folded, and folded is the same for folded matches. Each is empty if nothing is known.
	literal, literalFolded, folded string
	// foldsOddly is set if a command may begin with literal and yet not fold to a text that begins with literalFolded.
	// The %61 of "cat /%61/" is not decoded if the rest of the line has too many layers of encoding.
	foldsOddly bool
	// whole is set for a prefix, and for a glob that takes all of its directory.
	whole                   bool
	literalGlob, foldedGlob *target.Glob
	// ending is a folded glob that every literal match of a glob meets: **.go for /W/*.go.
	ending *target.Glob
	// phrase is a command's words. For a wrapper that names what it runs, widest stands for all that begin with them.
	phrase []string
	widest *shell.Command

	// The rest is set by widen. tools are the aliases of tools that it stands for, or that a glob's matches are under.
	expands   bool
	tools     []string
	toolGlobs []*target.Glob
}

var (
	oddStart       = regexp.MustCompile(`%|^[^ /]*://`)
	wholeDirectory = regexp.MustCompile(`^([^*?#%]*[^*?#%/:]/|/)\*\*$`)
	plainEnding    = regexp.MustCompile(`[./][\w.-]*[A-Za-z]$`)
)

func readPattern(f form, written string, of *mandate.Clause) *pattern {
	pat := &pattern{form: f, written: written}
	if f == command {
		pat.phrase, _ = shell.Phrase(written) // The reader has checked it.
		pat.widest = shell.Widest(pat.phrase)
		return pat
	}
	text := string(target.AppendLiteral(nil, written))
	switch f {
	case exact:
		pat.literal, pat.folded = text, foldTarget(written)
		pat.literalFolded = pat.folded
		return pat
	case prefix:
		pat.literal, pat.folded, pat.whole = text, target.FoldPrefix(written), true
		pat.literalFolded = pat.folded
	default:
		pat.literalGlob = target.LiteralGlob(written, of.Effect == mandate.Permit)
		pat.foldedGlob, pat.ending = target.FoldedGlob(written), target.FoldedGlob("**"+plainEnding.FindString(text))
		pat.literal, pat.folded = directory(pat.literalGlob.Stem()), fromSubject(directory(pat.foldedGlob.Stem()))
		if pat.literal != "" {
			pat.literalFolded = target.FoldPrefix(pat.literal)
		}
		pat.whole = text == "**" || pat.literal+"**" == text && wholeDirectory.MatchString(text) && pat.regular()
	}
	pat.foldsOddly = of.Match.Kinds.Has(action.Process) && oddStart.MatchString(pat.literal)
	return pat
}

// regular reports whether every match, in any spelling, folds to a target at or under folded.
func (pat *pattern) regular() bool {
	return pat.folded != "" && pat.folded == pat.literalFolded && !pat.foldsOddly
}

func foldTarget(text string) string { return string(target.AppendFoldedCommand(nil, text)) }

func directory(text string) string { return text[:strings.LastIndexByte(text, '/')+1] }

// fromSubject undoes target.Subject.
func fromSubject(subject string) string {
	if subject == "" || strings.HasPrefix(subject, target.Absolute) {
		return subject
	}
	return target.Relative + subject
}
