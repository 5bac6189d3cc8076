package prove

import (
	"regexp"
	"slices"
	"strings"

	"github.com/writ/writ/internal/policy/shell"
	"github.com/writ/writ/internal/policy/target"
)

// line is a command that stands for others.
type line struct {
	text    string
	command *shell.Command
}

func begins(words, phrase []string) bool {
	return len(phrase) <= len(words) && slices.Equal(words[:len(phrase)], phrase)
}

// plainWords is text that a command begins with as it stands, and that folding only lowers.
var plainWords = regexp.MustCompile(`^(\./|/)?\w[\w-]*([/ .][\w-]+)*$`)

// agreeWithCommand is agree where the second fact is a command.
func agreeWithCommand(first, second *fact) bool {
	if !second.literally {
		return true
	}
	if first.form == command {
		return !first.literally || begins(first.phrase, second.phrase) || begins(second.phrase, first.phrase)
	}
	start := plainStart(second.phrase)
	if start == "" {
		return true
	}
	if first.literally && !nested(first.literal, start+" ", first.form == exact, false) && first.literal != start {
		return false
	}
	fold := string(target.AppendFoldedCommand(nil, start))
	if first.path == "" || first.home && start[0] == '/' {
		return true
	}
	return nested(first.path, fold, first.form == exact, true) ||
		nested(first.path, strings.TrimSuffix(fold, "/")+" ", first.form == exact, false)
}

// plainStart returns the text of a phrase, or "" if a command that begins with it may be written another way.
func plainStart(phrase []string) string {
	if text := strings.Join(phrase, " "); plainWords.MatchString(text) && shell.Join(phrase) == text {
		return text
	}
	return ""
}

// withCommands yields a place once for each line that stands for some of its commands, and reports whether
// to go on.
func (s *comparison) withCommands(at place, yield func(*place) bool) bool {
	located := func(f fact) bool { return f.route != byCheckout && f.route != byHome }
	if !s.commands && !slices.ContainsFunc(at.facts, located) { // Between them, two folded prefixes cover every target.
		under := func(path string) *place {
			return &place{facts: append(slices.Clip(at.facts), fact{pattern: &pattern{form: prefix}, path: path})}
		}
		return yield(under(target.Absolute)) && yield(under(target.Relative))
	}
	if !s.commands {
		return yield(&at)
	}
	var loose []string
	var whole *fact
	for i, f := range at.facts {
		at.allKnown = at.allKnown || f.permit && f.form != command
		at.allStay = at.allStay || f.permit && (f.form == prefix || f.form == glob)
		switch {
		case f.form == exact && f.literally:
			whole = &at.facts[i]
		case f.form != command:
		case f.literally && len(f.phrase) > len(at.begin):
			at.begin = f.phrase
		case !f.literally && loose == nil:
			loose = f.phrase
		}
	}
	if at.begin != nil {
		at.programStays = at.programStays || !target.Climbs(at.begin[0])
		if start := plainStart(at.begin); start != "" {
			above := directory(start)
			under := &pattern{form: prefix, literal: above}
			at.facts = append(slices.Clip(at.facts), fact{pattern: under, literally: true, path: target.FoldPrefix(above)})
		}
	}
	if whole != nil {
		return !s.readWhole(&at, whole.literal) || yield(&at)
	}
	restriction := loose
	if loose == nil && at.begin != nil {
		restriction = at.begin[:1]
	}
	if restriction == nil || !shell.Complete(at.begin, restriction) || loose != nil && shell.MayHide(at.begin) {
		return yield(&at)
	}
	lines := s.covering(at.begin, restriction)
	if len(lines) == 0 && (loose == nil || at.begin == nil) {
		return yield(&at)
	}
	for i := range lines {
		if at.line = &lines[i]; !yield(&at) {
			return false
		}
	}
	return true
}

// readWhole learns what it can from a command's whole text, and reports whether the facts may be true of it.
func (s *comparison) readWhole(at *place, text string) bool {
	s.spend(lineCost)
	parsed, err := shell.Parse(text, "/")
	// Outside ASCII, commands with other words have the same text in NFC.
	if err != nil || len(parsed.Commands) != 1 || parsed.Commands[0].Text != text ||
		strings.ContainsFunc(text, func(r rune) bool { return r > '~' }) {
		return true
	}
	at.line = &line{text, &parsed.Commands[0]}
	words := at.line.command.Words
	at.programStays = at.programStays || len(words) > 0 && !target.Climbs(words[0].Text)
	climbs := func(w shell.Word) bool { return target.Climbs(w.Text) }
	at.allStay = at.allStay || at.allKnown && !slices.ContainsFunc(words, climbs)
	// An assignment before the same text would meet no phrase literally.
	if unassigned := at.allKnown || at.begin != nil; unassigned && !strings.Contains(text, "~") {
		at.begin = at.line.command.Begins()
	}
	return !slices.ContainsFunc(at.facts, func(f fact) bool {
		return f.form == command && !s.meets(at.line, f.phrase, f.literally)
	})
}

func (s *comparison) covering(begin, restriction []string) []line {
	key := shell.Join(begin) + "\x00" + shell.Join(restriction)
	lines, known := s.lines[key]
	if !known {
		s.spend(lineCost * (1 + len(restriction)))
		for _, text := range shell.Covering(begin, restriction) {
			// Covering has parsed it. Hidden code is left out, since "pwsh x" has some and "pwsh --version" has none.
			parsed, _ := shell.ParseBasic(text, "")
			lines = append(lines, line{text, &parsed.Commands[0]})
		}
		s.lines[key] = lines
	}
	return lines
}

func (s *comparison) meets(l *line, phrase []string, literally bool) bool {
	s.spend(200 * compareCost)
	x := shell.NewIndex([][]string{phrase})
	if literally {
		return len(x.AppendLiteral(nil, l.command)) > 0
	}
	return len(x.AppendLoose(nil, l.command)) > 0
}

// ensuresCommand reports whether every command of a place meets a command pattern.
func (s *comparison) ensuresCommand(at *place, pat *pattern, literally bool) bool {
	if begins(at.begin, pat.phrase) || literally {
		return begins(at.begin, pat.phrase)
	}
	// A launcher with no option runs the words that follow it.
	if len(at.begin) > 1 && slices.Contains([]string{"sudo", "doas", "env", "nice", "nohup"}, at.begin[0]) &&
		plainStart(at.begin[1:2]) != "" && begins(at.begin[1:], pat.phrase) {
		return true
	}
	return slices.ContainsFunc(at.facts, func(f fact) bool { return begins(f.phrase, pat.phrase) }) ||
		at.line != nil && s.meets(at.line, pat.phrase, false)
}
