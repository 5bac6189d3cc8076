package diff

import (
	"regexp"
	"strings"

	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/mandate"
	"github.com/writ/writ/internal/policy/shell"
	"github.com/writ/writ/internal/policy/target"
)

// form is one of the four conditions on a target.
type form uint8

const (
	exact form = iota
	prefix
	glob
	command
)

// entry is an item of a condition on a target.
type entry struct {
	form    form
	written string
	// text is the literal target, or for a prefix or glob a directory above every literal match, and
	// textFold is that folded. fold is the same for folded matches. Each is empty where nothing is known.
	text, textFold, fold string
	// frail is set if a command that begins with the text may fold another way, as it does when a step of folding fails.
	frail bool
	// whole is set for a prefix, and for a glob that takes all of its directory.
	whole                   bool
	literalGlob, foldedGlob *target.Glob
	// ending is a folded pattern that every literal match of a glob meets.
	ending *target.Glob
	phrase []string
}

// placeList is a condition on a target.
type placeList struct {
	entries   []*entry
	byWritten map[string]*entry
}

var (
	frailStart     = regexp.MustCompile(`%|^[^ /]*://`)
	wholeDirectory = regexp.MustCompile(`^([^*?#%]*[^*?#%/:]/|/)\*\*$`)
	plainEnding    = regexp.MustCompile(`[./][\w.-]*[A-Za-z]$`)
	homeParent     = regexp.MustCompile(`^(/|/home/|/users/|\./|\./[a-z]:/|\./[a-z]:/users/)$`)
)

func placesOf(c *mandate.Clause) (lists []placeList) {
	m := &c.Match
	for f, written := range [...][]string{exact: m.Targets, prefix: m.TargetPrefixes, glob: m.TargetGlobs, command: m.Commands} {
		if written == nil {
			continue
		}
		list := placeList{byWritten: map[string]*entry{}}
		for _, text := range written {
			e := newEntry(form(f), text, c.Effect == mandate.Permit)
			e.frail = e.form != exact && m.Kinds.Has(action.Process) && frailStart.MatchString(e.text)
			list.entries, list.byWritten[text] = append(list.entries, e), e
		}
		lists = append(lists, list)
	}
	return lists
}

func newEntry(f form, written string, permit bool) *entry {
	e := &entry{form: f, written: written, text: string(target.AppendLiteral(nil, written))}
	switch f {
	case exact:
		e.fold = string(target.AppendFoldedCommand(nil, written))
		e.textFold = e.fold
	case prefix:
		e.fold, e.whole = target.FoldPrefix(written), true
		e.textFold = e.fold
	case glob:
		e.literalGlob, e.foldedGlob = target.LiteralGlob(written, permit), target.FoldedGlob(written)
		pattern := e.text
		e.text, e.fold = directory(e.literalGlob.Stem()), fromSubject(directory(e.foldedGlob.Stem()))
		if e.text != "" {
			e.textFold = target.FoldPrefix(e.text)
		}
		e.ending = target.FoldedGlob("**" + plainEnding.FindString(pattern))
		e.whole = pattern == "**" || wholeDirectory.MatchString(pattern) && e.text+"**" == pattern && e.fold != "" && e.fold == e.textFold
	case command:
		e.text = ""
		e.phrase, _ = shell.Phrase(written) // The reader has checked it.
	}
	return e
}

func directory(text string) string { return text[:strings.LastIndexByte(text, '/')+1] }

// fromSubject undoes target.Subject.
func fromSubject(subject string) string {
	if subject == "" || strings.HasPrefix(subject, target.Absolute) {
		return subject
	}
	return target.Relative + subject
}

// homeForm returns a folded path with ~/ for the home directory that it is in, if any.
func homeForm(fold string) string {
	if n := target.HomeLength([]byte(fold)); n > 0 {
		return target.Home + fold[n:]
	}
	return fold
}

// aboveHome reports whether a folded prefix has home directories below it.
func aboveHome(fold string) bool {
	return len(fold) <= len("./c:/users/") && homeParent.MatchString(fold)
}

// matches counts a match that takes too long as found or not, whichever proves nothing.
func (s *search) matches(g *target.Glob, text []byte, unsure bool) bool {
	const limit = 1 << 20
	matched, work := g.Match(text, limit)
	if s.spend(4 + work); work > limit {
		return unsure
	}
	return matched
}

func (s *search) matchesFolded(g *target.Glob, fold string, unsure bool) bool {
	return s.matches(g, target.Subject([]byte(fold)), unsure) || s.matches(g, target.Subject([]byte(homeForm(fold))), unsure)
}
