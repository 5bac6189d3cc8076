package prove

import (
	"cmp"
	"slices"

	"github.com/writ/writ/internal/policy/shell"
	"github.com/writ/writ/internal/policy/target"
)

// targetSet is the folded targets that match some glob of each list.
type targetSet [][]*target.Glob

// asWritten returns the targets that a clause accepts with ~/ standing for itself, and each command for the texts
// that begin with it.
func (c *clause) asWritten() targetSet {
	if c.written != nil {
		return c.written
	}
	for _, list := range c.targets {
		var globs, inHomes []*target.Glob
		for _, pat := range list.patterns {
			g := pat.foldedGlob
			switch pat.form {
			case exact:
				g = target.Exactly(pat.folded)
			case prefix:
				g = target.Under(pat.folded)
			case command:
				line := shell.Join(pat.phrase)
				globs, g = append(globs, target.Exactly(foldTarget(line))), target.Before(foldTarget(line+" x"), "x/")
			}
			globs, inHomes = append(globs, g), append(inHomes, g.InHomes()...)
		}
		if c.written = append(c.written, globs); list.form != command {
			c.anywhere = append(c.anywhere, slices.Concat(globs, inHomes))
		}
	}
	return c.written
}

// asRestriction returns the targets that a clause accepts with ~/ standing for every home. It leaves commands out.
func (c *clause) asRestriction() targetSet {
	c.asWritten()
	return c.anywhere
}

// findLimit is the most work, in the units of target.Find, that one question about globs may take.
const findLimit = 400_000

// find returns the target.Subject of a folded target that is in a set and matches none of some globs.
// When it returns "", proved says whether there is none.
func (p *prover) find(in targetSet, none []*target.Glob) (text string, proved bool) {
	left := findLimit
	var choose func(chosen []*target.Glob) bool
	choose = func(chosen []*target.Glob) bool {
		apart := func(g *target.Glob) bool { return slices.ContainsFunc(chosen, g.Apart) }
		if len(chosen) == len(in) {
			var work int
			text, work = target.Find(chosen, slices.DeleteFunc(slices.Clone(none), apart), left)
			left -= work + len(none)
			return text != ""
		}
		for _, g := range in[len(chosen)] {
			if left -= 2; left < 0 || !apart(g) && choose(append(chosen, g)) {
				return true
			}
		}
		return false
	}
	choose(nil)
	p.spend(20 * (findLimit - left))
	return text, left >= 0
}

// matches reports whether a glob matches a text. For a match that takes too long it returns unsure, which the caller
// sets to the answer that proves nothing.
func (p *prover) matches(g *target.Glob, text []byte, unsure bool) bool {
	const limit = 1 << 20
	matched, work := g.Match(text, limit)
	if p.spend(10 * (4 + work)); work > limit {
		return unsure
	}
	return matched
}

// matchesFolded is matches for a folded target, which also stands for its ~/ form.
func (p *prover) matchesFolded(g *target.Glob, path string, unsure bool) bool {
	return p.matches(g, target.Subject([]byte(path)), unsure) ||
		p.matches(g, target.Subject([]byte(homeForm(path))), unsure)
}

// homeForm returns a folded path with ~/ for the home directory that it is in, if any.
func homeForm(path string) string {
	_, alias := splitHome(path)
	return cmp.Or(alias, path)
}
