package prove

import (
	"iter"
	"slices"
	"strings"

	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/mandate"
	"github.com/writ/writ/internal/policy/target"
)

// fact is a pattern that a target is known to meet, literally or else folded.
type fact struct {
	*pattern
	// permit is set if the pattern is a permit's.
	literally, permit bool
	// path is the pattern's folded path, or that within the home directory which another fact names.
	path string
	// home is set when the path is ~/…, and the target may be in any home directory.
	home bool
	// route says which name of the target the pattern and the path are about.
	route route
}

// place is what is known of a target. If it meets a permit for /W/ and a denial for /w/keys/, the facts are that it
// begins with /W/, and that it folds to something under /w/keys/. A denial for /w/ then takes the whole place, while a
// permit for /W/keys/ does not, since the target may be /W/KEYS/a.
type place struct {
	facts []fact
	// begin are the words that a command is known to begin with.
	begin []string
	// line meets no phrase that the command does not. It is nil if no such line is known.
	line *line
	// A permit may ask three things of a command: that its program has no `..`, that it has no unknown word and no
	// assignment, and that no word has `..`. Each is set when it is known to hold.
	programStays, allKnown, allStay bool
}

// places yields each way to choose a pattern from every condition of the needs, unless it contradicts itself.
func (s *comparison) places(needs []need) iter.Seq[*place] {
	type source struct {
		need
		patterns []*pattern
	}
	var sources []source
	var permit bool
	for _, n := range needs {
		permit = permit || n.Effect == mandate.Permit
		for _, list := range n.targets {
			sources = append(sources, source{n, list.patterns})
		}
	}
	return func(yield func(*place) bool) {
		var walk func(facts []fact) bool
		walk = func(facts []fact) bool {
			if len(facts) == len(sources) {
				return s.withCommands(place{facts: facts, programStays: permit}, yield)
			}
			from := sources[len(facts)]
			next := make([]fact, len(facts)+1)
			for _, pat := range from.patterns {
				if !s.spend(4 * compareCost * (1 + len(facts))) {
					return false
				}
				f := fact{pattern: pat, literally: from.literal, permit: from.Effect == mandate.Permit}
				if !f.literally {
					f.path, f.home = pat.folded, strings.HasPrefix(pat.folded, target.Home)
				} else if !s.commands || !pat.foldsOddly {
					f.path = pat.literalFolded
				}
				ways := []fact{f}
				if !f.literally || s.kind != action.Process {
					ways = append(ways, f.byAliases()...)
				}
				for _, way := range ways {
					copy(next, facts)
					next[len(facts)] = way
					possible := pat.form != command || s.commands
					for i := 0; possible && i < len(facts); i++ {
						possible = s.agree(&next[i], &next[len(facts)])
					}
					if possible && !walk(next) {
						return false
					}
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
func (s *comparison) agree(first, second *fact) bool {
	if first.route != direct {
		return s.agreeByAlias(first, second)
	} else if second.route != direct {
		return s.agreeByAlias(second, first)
	}
	if first.form > second.form {
		first, second = second, first
	}
	switch {
	case second.form == command:
		return agreeWithCommand(first, second)
	case first.literally && second.literally &&
		!nested(first.literal, second.literal, first.form == exact, second.form == exact):
		return false
	case first.form == exact && second.form == glob && second.literally && first.literally:
		return s.matches(second.literalGlob, []byte(first.literal), true)
	case first.form == exact && second.form == glob && !second.literally && !first.home:
		return s.matchesFolded(second.foldedGlob, first.path, true)
	case first.form == glob && globsApart(first, second):
		return false
	case first.path == "" || second.path == "":
		return true
	}
	if first.home {
		first, second = second, first
	}
	if second.home && !first.home {
		if n := target.HomeLength([]byte(first.path)); n > 0 {
			second.path, second.home = first.path[:n]+second.path[len(target.Home):], false
		} else if first.form != exact && aboveHome(first.path) {
			return true
		}
	}
	return nested(first.path, second.path, first.form == exact, second.form == exact)
}

func globsApart(first, second *fact) bool {
	if first.literally && second.literally {
		return first.literalGlob.Apart(second.literalGlob)
	}
	folded := func(first *fact) *target.Glob {
		if first.literally {
			return first.ending
		}
		return first.foldedGlob
	}
	// One may match a target, and the other its ~/ form.
	return !strings.ContainsAny(first.written+second.written, "~%") && folded(first).Apart(folded(second))
}

// takesPlace reports whether every target of a place meets a blocker's conditions on it.
func (s *comparison) takesPlace(b blocker, at *place) bool {
	guarded := s.commands && b.Effect == mandate.Permit
	if !s.spend(2*compareCost) || guarded && !at.programStays {
		return false
	}
	return !slices.ContainsFunc(b.targets, func(list *patternList) bool {
		unsafe := list.form == exact && !at.allKnown || (list.form == prefix || list.form == glob) && !at.allStay
		return guarded && unsafe || !s.meetsList(at, list, b)
	})
}

func (s *comparison) meetsList(at *place, list *patternList, b blocker) bool {
	met := func(pat *pattern) bool {
		s.spend(compareCost * (1 + len(at.facts)))
		switch {
		case pat.form == command:
			return s.commands && s.ensuresCommand(at, pat, b.literal)
		case pat.whole && pat.literal == "" && (!s.commands || !b.literal): // Some parts of a line have no text.
			return true
		}
		return slices.ContainsFunc(at.facts, func(f fact) bool { return s.ensures(&f, pat, b) })
	}
	// Most of a long list is the same in both mandates, so look there first.
	if list.byWritten == nil {
		list.byWritten = map[string]*pattern{}
		for _, pat := range list.patterns {
			list.byWritten[pat.written] = pat
		}
	}
	for _, f := range at.facts {
		if same := list.byWritten[f.written]; same != nil && met(same) {
			return true
		}
	}
	return slices.ContainsFunc(list.patterns, met)
}

// ensures reports whether a fact means that a blocker's pattern, which is not a command, is met.
func (s *comparison) ensures(f *fact, pat *pattern, b blocker) bool {
	switch {
	case b.literal && (!f.literally || f.route != direct && !pat.expands):
		return false
	case f.form == pat.form && f.written == pat.written && f.literally == b.literal:
		// A permit's wildcards match less than a restriction's.
		return pat.form != glob || pat.whole || f.permit || b.Effect != mandate.Permit
	case b.literal:
		return pat.whole && strings.HasPrefix(f.literal, pat.literal) ||
			f.form == exact && (pat.form == exact && f.literal == pat.literal ||
				pat.form == glob && (f.route == direct || pat.literalGlob.Suits([]byte(f.literal))) &&
					s.matches(pat.literalGlob, []byte(f.literal), false))
	case s.ensuresByAlias(f, pat):
		return true
	case f.path == "" || f.route == byTool:
		return false
	case pat.whole && pat.folded == target.Relative:
		return !f.home && strings.HasPrefix(f.path, pat.folded)
	case pat.whole:
		return strings.HasPrefix(f.path, pat.folded) ||
			strings.HasPrefix(pat.folded, target.Home) && strings.HasPrefix(homeForm(f.path), pat.folded)
	case f.form != exact:
		return false
	case pat.form == exact:
		return f.path == pat.folded || homeForm(f.path) == pat.folded
	}
	return s.matchesFolded(pat.foldedGlob, f.path, false)
}
