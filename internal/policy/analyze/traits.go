package analyze

import (
	"net/url"
	"slices"
	"strings"

	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/decide/clauseset"
	"github.com/writ/writ/internal/policy/mandate"
	"github.com/writ/writ/internal/policy/shell"
	"github.com/writ/writ/internal/policy/target"
)

// exactMark ends the prefix that stands for one whole target. Folded text has no capitals, so
// nothing is under it, and every prefix of the target covers it.
const exactMark = "EXACT/"

// fresh is a word that no clause has reason to name.
const fresh = "writ-witness"

var onlyProcess = action.Kinds(0).With(action.Process)

// traits are what a writ-1 clause has that its region leaves out.
type traits struct {
	phrases [][]string
	// index holds the phrases, and is made when first needed, as are the languages.
	index             *shell.Index
	written, anywhere language
}

// language is a set of folded targets: those that match some pattern of each list.
type language [][]*target.Glob

// writ1 sorts a mandate's clauses by how much their regions say.
type writ1 struct {
	traits  []traits
	numbers map[*mandate.Clause]int
	// rich clauses need the engine: a search of regions alone would misjudge them.
	// sure ones have no glob and no when, and exact ones match all of their region.
	rich, sure, exact, conditional clauseset.Set
	// commands files each clause under the first words of what it matches, as paths.
	commands    prefixIndex
	commandTree *target.Tree
	commandKeys [][]string
}

func hasTargetCondition(m *mandate.Match) bool {
	return m.TargetPrefixes != nil || m.Targets != nil || m.TargetGlobs != nil
}

func foldTarget(text string) string { return string(target.AppendFoldedCommand(nil, text)) }

// outerPrefixes returns folded prefixes that cover all that a clause's target conditions accept.
func outerPrefixes(m *mandate.Match) (prefixes []string) {
	switch {
	case m.Targets != nil:
		for _, text := range m.Targets {
			prefixes = append(prefixes, foldTarget(text)+exactMark)
		}
	case m.TargetPrefixes != nil:
		for _, text := range m.TargetPrefixes {
			prefixes = append(prefixes, target.FoldPrefix(text))
		}
	default:
		for _, pattern := range m.TargetGlobs {
			stem := target.FoldedGlob(pattern).Stem()
			directory := stem[:strings.LastIndexByte(stem, '/')+1]
			if directory == "" {
				return nil
			}
			if !strings.HasPrefix(directory, target.Absolute) {
				directory = target.Relative + directory
			}
			prefixes = append(prefixes, directory)
		}
	}
	return prefixes
}

func newWrit1(clauses []mandate.Clause) *writ1 {
	n := len(clauses)
	w := &writ1{
		traits: make([]traits, n), commandKeys: make([][]string, n), numbers: make(map[*mandate.Clause]int, n),
		rich: clauseset.New(n), sure: clauseset.New(n), exact: clauseset.New(n), conditional: clauseset.New(n),
	}
	for i := range clauses {
		m := &clauses[i].Match
		w.numbers[&clauses[i]] = i
		for _, text := range m.Commands {
			words, _ := shell.Phrase(text)
			w.traits[i].phrases = append(w.traits[i].phrases, words)
		}
		sure := m.TargetGlobs == nil && m.When == nil
		addIf(w.sure, i, sure)
		addIf(w.exact, i, sure && m.Commands == nil && (m.Targets == nil || m.TargetPrefixes == nil))
		addIf(w.rich, i, !w.exact.Has(i) || m.Targets != nil || m.Kinds.Has(action.Process) && m.TargetPrefixes != nil)
		addIf(w.conditional, i, m.When != nil)
		w.commandKeys[i] = commandKeys(m, w.traits[i].phrases)
	}
	w.commandTree = target.NewTree(slices.Concat(w.commandKeys...))
	w.commands.at, w.commands.below = make([]clauseset.List, w.commandTree.Len()), make([]clauseset.List, w.commandTree.Len())
	for i, keys := range w.commandKeys {
		for _, key := range keys {
			w.commands.add(w.commandTree, i, key)
		}
	}
	return w
}

func addIf(s clauseset.Set, clause int, wanted bool) {
	if wanted {
		s.Add(clause)
	}
}

// commandKeys returns paths such that a command can meet one clause literally and another loosely
// only if a path of one begins with a path of the other: the program, and the words before any option.
func commandKeys(m *mandate.Match, phrases [][]string) (keys []string) {
	if phrases == nil && m.Kinds == onlyProcess {
		for _, text := range m.Targets {
			phrases = append(phrases, wordsOf(text))
		}
	}
	for _, words := range phrases {
		if len(words) == 0 || !shell.Complete(words, nil) { // A wrapper can run anything.
			return []string{"/"}
		}
		key := "/" + programKey(words[0]) + "/"
		for _, word := range words[1:] {
			if strings.HasPrefix(word, "-") || strings.HasPrefix(word, "+") {
				break
			}
			key += url.PathEscape(foldTarget(word)) + "/"
		}
		keys = append(keys, key)
	}
	if keys == nil {
		return []string{"/"}
	}
	return keys
}

// programKey is the same for words that a restriction takes for one program.
func programKey(word string) string {
	return strings.TrimSuffix(foldWord(word[strings.LastIndexAny(word, `/\`)+1:]), ".exe")
}

// wordsOf returns the words of a line's first command, as far as they are known.
func wordsOf(line string) (words []string) {
	parsed, err := shell.Parse(line, "/")
	if err != nil || len(parsed.Commands) == 0 {
		return nil
	}
	for _, word := range parsed.Commands[0].Words {
		if word.Unknown {
			break
		}
		words = append(words, word.Text)
	}
	return words
}

// stemWords returns the whole words with which every command that matches a prefix or a glob begins.
func stemWords(pattern string) []string {
	if end := strings.IndexAny(pattern, "*?"); end >= 0 {
		pattern = pattern[:end]
	}
	return wordsOf(pattern[:strings.LastIndexByte(pattern, ' ')+1])
}

// language returns the targets that a clause accepts as written, or with anywhere, as a restriction does.
// For the first, a command stands for the texts that begin with it.
func (a *analysis) language(clause int, anywhere bool) language {
	t, m := &a.traits[clause], &a.clauses[clause].Match
	if t.written == nil {
		t.written = language{}
		add := func(texts []string, compile func(string) *target.Glob) {
			var written, inHomes []*target.Glob
			for _, text := range texts {
				g := compile(text)
				written, inHomes = append(written, g), append(inHomes, g.InHomes()...)
			}
			if texts != nil {
				t.written, t.anywhere = append(t.written, written), append(t.anywhere, slices.Concat(written, inHomes))
			}
		}
		add(m.Targets, func(text string) *target.Glob { return target.Exactly(foldTarget(text)) })
		add(m.TargetPrefixes, func(text string) *target.Glob { return target.Under(target.FoldPrefix(text)) })
		add(m.TargetGlobs, target.FoldedGlob)
		var commands []*target.Glob
		for _, words := range t.phrases {
			commands = append(commands, target.Exactly(foldTarget(shell.Join(words))), target.Before(foldTarget(shell.Join(words)+" x"), "x/"))
		}
		if commands != nil {
			t.written = append(t.written, commands)
		}
	}
	if anywhere {
		return t.anywhere
	}
	return t.written
}

// findLimit is the most work, in the units of target.Find, that one question about globs may take.
const findLimit = 400_000

// find returns a folded target's Subject that is in a language and matches none of some patterns.
// When it returns "", proven says whether there is none.
func (a *analysis) find(in language, none []*target.Glob) (text string, proven bool) {
	left := findLimit
	var choose func(chosen []*target.Glob) bool
	choose = func(chosen []*target.Glob) bool {
		if len(chosen) == len(in) {
			near := slices.DeleteFunc(slices.Clone(none), func(g *target.Glob) bool { return slices.ContainsFunc(chosen, g.Apart) })
			var work int
			text, work = target.Find(chosen, near, left)
			left -= work + len(none)
			return text != ""
		}
		for _, g := range in[len(chosen)] {
			if left -= 2; left < 0 || !slices.ContainsFunc(chosen, g.Apart) && choose(append(chosen, g)) {
				return true
			}
		}
		return false
	}
	choose(nil)
	a.spend(20 * (findLimit - left))
	return text, left >= 0
}
