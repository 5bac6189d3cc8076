package diff

import (
	"iter"
	"slices"
	"strings"

	"github.com/writ/writ/internal/policy/mandate"
	"github.com/writ/writ/internal/policy/target"
)

// fact is an entry that a target is known to meet.
type fact struct {
	*entry
	literal, permit bool
	// path is the entry's fold, or that within the home directory which another fact names.
	path string
	// home is set when the path is ~/…, and the target may be in any home directory.
	home bool
}

// place is what is known of a target.
type place struct {
	facts []fact
	// begin are the words that a command is known to begin with.
	begin []string
	// line meets no phrase that the command does not. It is nil if no such line is known.
	line *line
	// A permit asks three things of a command: no `..` in its program, no unknown word or assignment, and no `..` at all.
	tame, known, level bool
}

// places yields each way to choose an entry from every condition of the needs, apart from those that contradict themselves.
func (s *search) places(needs []need) iter.Seq[*place] {
	type source struct {
		need
		entries []*entry
	}
	var sources []source
	var permit bool
	for _, n := range needs {
		permit = permit || n.Effect == mandate.Permit
		for _, list := range n.places {
			sources = append(sources, source{n, list.entries})
		}
	}
	return func(yield func(*place) bool) {
		var walk func(facts []fact) bool
		walk = func(facts []fact) bool {
			if len(facts) == len(sources) {
				return s.complete(place{facts: facts, tame: permit}, yield)
			}
			from := sources[len(facts)]
			next := make([]fact, len(facts)+1)
			for _, e := range from.entries {
				if !s.spend(4 + 4*len(facts)) {
					return false
				}
				f := fact{entry: e, literal: from.literal, permit: from.Effect == mandate.Permit}
				if !f.literal {
					f.path, f.home = e.fold, strings.HasPrefix(e.fold, target.Home)
				} else if !s.commands || !e.frail {
					f.path = e.textFold
				}
				copy(next, facts)
				next[len(facts)] = f
				possible := e.form != command || s.commands
				for i := 0; possible && i < len(facts); i++ {
					possible = s.agree(&next[i], &next[len(facts)])
				}
				if possible && !walk(next) {
					return false
				}
			}
			return true
		}
		walk(nil)
	}
}

// nested reports whether one text can be both, where each is either all of it or its start.
func nested(a, b string, wholeA, wholeB bool) bool {
	return a == b || !wholeA && strings.HasPrefix(b, a) || !wholeB && strings.HasPrefix(a, b)
}

// agree reports whether two facts may both be true. It moves a ~/ path into the home that the other names.
func (s *search) agree(f, g *fact) bool {
	if f.form > g.form {
		f, g = g, f
	}
	switch {
	case g.form == command:
		return agreeWithCommand(f, g)
	case f.literal && g.literal && !nested(f.text, g.text, f.form == exact, g.form == exact):
		return false
	case f.form == exact && g.form == glob && g.literal && f.literal:
		return s.matches(g.literalGlob, []byte(f.text), true)
	case f.form == exact && g.form == glob && !g.literal && !f.home:
		return s.matchesFolded(g.foldedGlob, f.path, true)
	case f.form == glob && globsApart(f, g):
		return false
	case f.path == "" || g.path == "":
		return true
	}
	if f.home {
		f, g = g, f
	}
	if g.home && !f.home {
		if n := target.HomeLength([]byte(f.path)); n > 0 {
			g.path, g.home = f.path[:n]+g.path[len(target.Home):], false
		} else if f.form != exact && aboveHome(f.path) {
			return true
		}
	}
	return nested(f.path, g.path, f.form == exact, g.form == exact)
}

func globsApart(f, g *fact) bool {
	if f.literal && g.literal {
		return f.literalGlob.Apart(g.literalGlob)
	}
	folded := func(f *fact) *target.Glob {
		if f.literal {
			return f.ending
		}
		return f.foldedGlob
	}
	// One may match a target, and the other its ~/ form.
	return !strings.ContainsAny(f.written+g.written, "~%") && folded(f).Apart(folded(g))
}

// entailsPlace reports whether every target of a place meets a blocker's conditions on it.
func (s *search) entailsPlace(p *place, b blocker) bool {
	guarded := s.commands && b.Effect == mandate.Permit
	if !s.spend(2) || guarded && !p.tame {
		return false
	}
	for _, list := range b.places {
		form := list.entries[0].form
		if guarded && (form == exact && !p.known || (form == prefix || form == glob) && !p.level) || !s.entailsList(p, &list, b) {
			return false
		}
	}
	return true
}

func (s *search) entailsList(p *place, list *placeList, b blocker) bool {
	met := func(e *entry) bool {
		s.spend(1 + len(p.facts))
		switch {
		case e.form == command:
			return s.commands && s.entailsCommand(p, e, b.literal)
		case e.whole && e.text == "" && (!s.commands || !b.literal): // Some parts of a line have no text.
			return true
		}
		return slices.ContainsFunc(p.facts, func(f fact) bool { return s.entails(&f, e, b) })
	}
	for _, f := range p.facts {
		if same := list.byWritten[f.written]; same != nil && met(same) {
			return true
		}
	}
	return slices.ContainsFunc(list.entries, met)
}

// entails reports whether a fact means that a blocker's entry, which is not a command, is met.
func (s *search) entails(f *fact, e *entry, b blocker) bool {
	switch {
	case b.literal && !f.literal:
		return false
	case f.form == e.form && f.written == e.written && f.literal == b.literal:
		// A permit's wildcards match less than a restriction's.
		return e.form != glob || e.whole || f.permit || b.Effect != mandate.Permit
	case b.literal:
		return e.whole && strings.HasPrefix(f.text, e.text) ||
			f.form == exact && (e.form == exact && f.text == e.text || e.form == glob && s.matches(e.literalGlob, []byte(f.text), false))
	case f.path == "":
		return false
	case e.whole && e.fold == target.Relative:
		return !f.home && strings.HasPrefix(f.path, e.fold)
	case e.whole:
		return strings.HasPrefix(f.path, e.fold) || strings.HasPrefix(e.fold, target.Home) && strings.HasPrefix(homeForm(f.path), e.fold)
	case f.form != exact:
		return false
	case e.form == exact:
		return f.path == e.fold || homeForm(f.path) == e.fold
	}
	return s.matchesFolded(e.foldedGlob, f.path, false)
}
