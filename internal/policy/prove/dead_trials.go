package prove

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/mandate"
	"github.com/writ/writ/internal/policy/shell"
	"github.com/writ/writ/internal/policy/target"
)

// The targets that this file proposes decide which mandates are valid. See the package comment before adding one.

// trialTarget is a target to try.
type trialTarget struct {
	text string
	// alone is set when it stands for itself only, so that even a glob which takes it takes it all.
	alone bool
}

// trialTargets returns targets of one kind that may meet the earlier clause literally and the later one when folded.
// When complete is set, a clause with no glob that takes one of them takes all that it stands for.
func (a *analysis) trialTargets(
	kind action.Kind, earlier, later *clause, both *region, above set,
) (targets []trialTarget, complete bool) {
	bothExact := a.exact.Has(earlier.number) && a.exact.Has(later.number)
	switch {
	case earlier.Match.Targets != nil && (kind == action.Process || !bothExact):
		for _, text := range earlier.Match.Targets {
			targets = append(targets, trialTarget{text, true})
		}
		return targets, true
	case later.commands != nil && later.Match.Targets == nil:
		return a.sharedCommands(earlier, later)
	case earlier.hasGlob() || later.hasGlob():
		text, proved := a.find(slices.Concat(earlier.asWritten(), later.asRestriction()), a.takenGlobs(both, above))
		return unfold(text, earlier), text == "" && proved
	}
	targets = a.pathTargets(both.prefixes, earlier, later)
	if kind == action.Process {
		targets = append(targets, commandTargets(earlier)...)
		for _, text := range later.Match.Targets {
			targets = append(targets, unfold(subjectOf(text), earlier)...)
		}
	}
	return targets, true
}

func subjectOf(text string) string { return strings.TrimPrefix(foldTarget(text), target.Relative) }

// commandTargets returns a line for each of a clause's commands.
func commandTargets(c *clause) (targets []trialTarget) {
	for _, pat := range c.commands {
		targets = append(targets, trialTarget{shell.Join(pat.phrase) + " " + fresh, false})
	}
	return targets
}

// pathTargets returns a target for each prefix of a region, spelled so that the first clause matches it literally.
func (a *analysis) pathTargets(prefixes []string, literal, other *clause) (targets []trialTarget) {
	written := literal.Match.Targets
	if written == nil && literal.Match.TargetPrefixes == nil {
		written = other.Match.Targets
	}
	listed := 1 + len(literal.Match.Targets) + len(literal.Match.TargetPrefixes) +
		len(other.Match.Targets) + len(other.Match.TargetPrefixes)
	for _, path := range prefixes {
		if !a.spend(8 * itemCost * listed) {
			break
		}
		folded, isExact := strings.CutSuffix(path, exactMark)
		if !isExact {
			targets = append(targets, trialTarget{spellPath(folded, literal, other) + fresh, false})
			continue
		}
		count := len(targets)
		for _, text := range written {
			if foldTarget(text) == folded {
				targets = append(targets, trialTarget{text, true})
			}
		}
		if len(targets) == count {
			targets = append(targets, trialTarget{spellPath(folded, literal, other), true})
		}
	}
	return targets
}

// spellPath returns a target with a folded form: under a prefix of the first clause as written, and if it can, the
// other's prefix as written.
func spellPath(folded string, literal, other *clause) string {
	start, rest := "", folded
	for _, text := range literal.Match.TargetPrefixes {
		if below, found := strings.CutPrefix(folded, target.FoldPrefix(text)); found {
			start, rest = text, below
			break
		}
	}
	for _, text := range other.Match.TargetPrefixes {
		if strings.HasPrefix(text, start) && target.FoldPrefix(text) == folded {
			return text
		}
	}
	return start + escapePath(rest, "%?#@")
}

// escapePath percent-encodes control characters and some others, which would be unsafe or fold differently in a URL.
func escapePath(path, special string) string {
	var out []byte
	for _, r := range path {
		if !unicode.IsControl(r) && !strings.ContainsRune(special, r) {
			out = append(out, string(r)...)
			continue
		}
		for _, b := range []byte(string(r)) {
			out = fmt.Appendf(out, "%%%02X", b)
		}
	}
	return string(out)
}

// takenGlobs returns the targets of the clauses that cover a region in everything else.
func (a *analysis) takenGlobs(r *region, clauses set) (globs []*target.Glob) {
	for c := range a.each(clauses) {
		if a.spend(2*itemCost) && c.Match.When == nil && admits(c.region.amount, r.amount) &&
			a.wordsWithin(r, &c.region) && len(c.targets) == 1 {
			taken := c.asWritten()
			if c.Effect != mandate.Permit && c.commands == nil {
				taken = c.asRestriction()
			}
			a.spend(len(taken[0]))
			globs = append(globs, taken[0]...)
		}
	}
	return globs
}

// sharedCommands is trialTargets for a restriction with a command condition.
func (a *analysis) sharedCommands(earlier, later *clause) (targets []trialTarget, complete bool) {
	globs, starts := earlier.hasGlob() || later.hasGlob(), commandStarts(earlier)
	complete = true
	for _, pat := range later.commands {
		plain := shell.Join(pat.phrase)
		var lines []string
		for _, start := range starts {
			mayRun := len(start) == 0 || programKey(start[0]) == programKey(pat.phrase[0]) ||
				!shell.Complete(start, nil)
			if a.spend(4*itemCost) && mayRun && a.spend(32*parseCost(plain+shell.Join(start))) {
				found := shell.Covering(start, pat.phrase)
				complete = complete && (len(found) == 0 || !globs && shell.Complete(start, pat.phrase))
				lines = append(lines, found...)
			}
		}
		if lines == nil {
			continue
		}
		for _, path := range slices.Concat(earlier.Match.TargetPrefixes, later.Match.TargetPrefixes) {
			if a.spend(12 * parseCost(path+plain)) {
				lines = append(append(lines, path+plain), shell.Covering(wordsOf(path+fresh), pat.phrase)...)
			}
		}
		for _, line := range append([]string{plain}, lines...) {
			targets = append(targets, trialTarget{line, true}, trialTarget{line + " " + fresh, false})
		}
		if globs {
			// The restriction's commands as written, and its program at the end of a path.
			inDirectory := target.FoldedGlob("**/" + exampleOf(plain[:min(len(plain), 100)]))
			commands := append(slices.Clip(later.asWritten()[len(later.targets)-1]), inDirectory)
			text, _ := a.find(slices.Concat(earlier.asWritten(), later.asRestriction(), targetSet{commands}), nil)
			targets = append(targets, unfold(text, earlier)...)
		}
	}
	return targets, complete
}

// commandStarts returns the words that a command may begin with, if it meets a clause literally.
func commandStarts(c *clause) (starts [][]string) {
	for _, pat := range c.commands {
		starts = append(starts, pat.phrase)
	}
	if c.commands == nil {
		for _, text := range slices.Concat(c.Match.TargetPrefixes, c.Match.TargetGlobs) {
			starts = append(starts, firstWords(text))
		}
	}
	if starts == nil {
		return [][]string{nil}
	}
	return starts
}

// beforeWildcard returns the text that every match of a prefix or a glob begins with.
func beforeWildcard(text string) string { return text[:strings.IndexAny(text+"*", "*?")] }

// firstWords returns the whole words that every command which matches a prefix or a glob begins with.
func firstWords(text string) []string {
	return wordsOf(text[:strings.LastIndexByte(beforeWildcard(text), ' ')+1])
}

// exampleOf returns a text that a glob matches.
var exampleOf = strings.NewReplacer("**", fresh, "*", fresh, "?", "x").Replace

// unfold guesses how a clause would spell a folded target: /W/a/README.md for /w/a/readme.md/ and /W/**/README.md.
func unfold(folded string, c *clause) (targets []trialTarget) {
	if folded == "" {
		return nil
	}
	patterns := slices.Concat(c.Match.TargetGlobs, c.Match.TargetPrefixes, c.Match.Commands, []string{""})
	for _, written := range patterns[:min(len(patterns), 64)] {
		stem := directory(beforeWildcard(written))
		rest, found := strings.CutPrefix(folded, subjectOf(stem))
		if !found {
			continue
		}
		endsRun := func(r rune) bool { return strings.ContainsRune("*?/", r) }
		for run := range strings.FieldsFuncSeq(written[len(stem):], endsRun) {
			rest = strings.Replace(rest, strings.ToLower(run), run, 1)
		}
		if strings.Contains(written[len(stem):], "://") {
			rest = strings.Replace(rest, ":/", "://", 1)
		}
		for _, text := range []string{cmp.Or(stem+strings.TrimSuffix(rest, "/"), folded), stem + rest} {
			if t := (trialTarget{text, false}); !slices.Contains(targets, t) {
				targets = append(targets, t)
			}
		}
	}
	return targets
}
