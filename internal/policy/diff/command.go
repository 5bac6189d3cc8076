package diff

import (
	"regexp"
	"slices"
	"strings"

	"github.com/writ/writ/internal/policy/shell"
	"github.com/writ/writ/internal/policy/target"
)

const parseCost = 1_500

// line is a command that stands for others.
type line struct {
	text    string
	command *shell.Command
}

func programOf(phrase []string) string {
	name := phrase[0][strings.LastIndexAny(phrase[0], `/\`)+1:]
	return strings.TrimSuffix(string(target.AppendCaseless(nil, name)), ".exe")
}

// runsOthers reports whether a command that begins with a phrase may meet restrictions on other programs.
func runsOthers(phrase []string) bool {
	return !shell.Complete(phrase, nil) || programOf(phrase) == "source" || programOf(phrase) == "."
}

// programs returns the only programs that the clause can meet literally, or nil if it may meet any.
func (c *clause) programs() (names []string) {
	if c.Match.Commands == nil {
		return nil
	}
	for _, e := range c.places[len(c.places)-1].entries {
		if runsOthers(e.phrase) {
			return nil
		}
		names = append(names, programOf(e.phrase))
	}
	return names
}

func begins(words, phrase []string) bool {
	return len(phrase) <= len(words) && slices.Equal(words[:len(phrase)], phrase)
}

// plainWords is text that a command begins with as it stands, and that folding only lowers.
var plainWords = regexp.MustCompile(`^(\./|/)?\w[\w-]*([/ .][\w-]+)*$`)

// agreeWithCommand is agree where g is a command.
func agreeWithCommand(f, g *fact) bool {
	if !g.literal {
		return true
	}
	if f.form == command {
		return !f.literal || begins(f.phrase, g.phrase) || begins(g.phrase, f.phrase)
	}
	start := plainStart(g.phrase)
	if start == "" {
		return true
	}
	if f.literal && !nested(f.text, start+" ", f.form == exact, false) && f.text != start {
		return false
	}
	fold := string(target.AppendFoldedCommand(nil, start))
	if f.path == "" || f.home && start[0] == '/' {
		return true
	}
	return nested(f.path, fold, f.form == exact, true) || nested(f.path, strings.TrimSuffix(fold, "/")+" ", f.form == exact, false)
}

// plainStart returns the text of a phrase, or "" if a command that begins with it may be written another way.
func plainStart(phrase []string) string {
	if text := strings.Join(phrase, " "); plainWords.MatchString(text) && shell.Join(phrase) == text {
		return text
	}
	return ""
}

// complete yields a place once for each line that stands for some of its commands, and reports whether to go on.
func (s *search) complete(p place, yield func(*place) bool) bool {
	if !s.commands && len(p.facts) == 0 { // Between them, two folded prefixes cover every target.
		under := func(path string) *place { return &place{facts: []fact{{entry: &entry{form: prefix}, path: path}}} }
		return yield(under(target.Absolute)) && yield(under(target.Relative))
	}
	if !s.commands {
		return yield(&p)
	}
	var loose []string
	var whole *fact
	for i, f := range p.facts {
		p.known = p.known || f.permit && f.form != command
		p.level = p.level || f.permit && (f.form == prefix || f.form == glob)
		switch {
		case f.form == exact && f.literal:
			whole = &p.facts[i]
		case f.form != command:
		case f.literal && len(f.phrase) > len(p.begin):
			p.begin = f.phrase
		case !f.literal && loose == nil:
			loose = f.phrase
		}
	}
	if p.begin != nil {
		p.tame = p.tame || !target.Climbs(p.begin[0])
		if start := plainStart(p.begin); start != "" {
			above := directory(start)
			p.facts = append(slices.Clip(p.facts), fact{entry: &entry{form: prefix, text: above}, literal: true, path: target.FoldPrefix(above)})
		}
	}
	if whole != nil {
		return !s.readWhole(&p, whole.text) || yield(&p)
	}
	restriction := loose
	if loose == nil && p.begin != nil {
		restriction = p.begin[:1]
	}
	if restriction == nil || !shell.Complete(p.begin, restriction) || p.begin != nil && runsOthers(p.begin) {
		return yield(&p)
	}
	lines := s.covering(p.begin, restriction)
	if len(lines) == 0 && (loose == nil || p.begin == nil) {
		return yield(&p)
	}
	for i := range lines {
		if p.line = &lines[i]; !yield(&p) {
			return false
		}
	}
	return true
}

// readWhole learns what it can from a command's whole text, and reports whether the facts may be true of it.
func (s *search) readWhole(p *place, text string) bool {
	s.spend(parseCost)
	parsed, err := shell.Parse(text, "/")
	// Outside ASCII, commands with other words have the same text in NFC.
	if err != nil || len(parsed.Commands) != 1 || parsed.Commands[0].Text != text || strings.ContainsFunc(text, func(r rune) bool { return r > '~' }) {
		return true
	}
	p.line = &line{text, &parsed.Commands[0]}
	words := p.line.command.Words
	p.tame = p.tame || len(words) > 0 && !target.Climbs(words[0].Text)
	p.level = p.level || p.known && !slices.ContainsFunc(words, func(w shell.Word) bool { return target.Climbs(w.Text) })
	// An assignment before the same text would meet no phrase literally.
	if unassigned := p.known || p.begin != nil; unassigned && !strings.Contains(text, "~") {
		p.begin = nil
		for _, w := range words {
			if w.Unknown {
				break
			}
			p.begin = append(p.begin, w.Text)
		}
	}
	return !slices.ContainsFunc(p.facts, func(f fact) bool { return f.form == command && !s.meets(p.line, f.phrase, f.literal) })
}

func (s *search) covering(begin, restriction []string) []line {
	key := shell.Join(begin) + "\x00" + shell.Join(restriction)
	lines, known := s.lines[key]
	if !known {
		s.spend(parseCost * (1 + len(restriction)))
		for _, text := range shell.Covering(begin, restriction) {
			parsed, _ := shell.Parse(text, "") // Covering has parsed it.
			lines = append(lines, line{text, &parsed.Commands[0]})
		}
		s.lines[key] = lines
	}
	return lines
}

func (s *search) meets(l *line, phrase []string, literally bool) bool {
	s.spend(200)
	x := shell.NewIndex([][]string{phrase})
	if literally {
		return len(x.AppendLiteral(nil, l.command)) > 0
	}
	return len(x.AppendLoose(nil, l.command)) > 0
}

// entailsCommand reports whether every command of a place meets an entry.
func (s *search) entailsCommand(p *place, e *entry, literally bool) bool {
	if begins(p.begin, e.phrase) || literally {
		return begins(p.begin, e.phrase)
	}
	// A launcher with no option runs the words that follow it.
	if len(p.begin) > 1 && slices.Contains([]string{"sudo", "doas", "env", "nice", "nohup"}, p.begin[0]) &&
		plainStart(p.begin[1:2]) != "" && begins(p.begin[1:], e.phrase) {
		return true
	}
	return slices.ContainsFunc(p.facts, func(f fact) bool { return begins(f.phrase, e.phrase) }) || p.line != nil && s.meets(p.line, e.phrase, false)
}
