package analyze

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/decide/clauseset"
	"github.com/writ/writ/internal/policy/mandate"
	"github.com/writ/writ/internal/policy/shell"
	"github.com/writ/writ/internal/policy/target"
)

// place is a target to try.
type place struct {
	text string
	// alone is set when it stands for itself only, so that even a glob which takes it takes it all.
	alone bool
}

// corners yields an action, without its target, for each corner of a region's kinds and words, spelled
// as the two clauses spell them. The words of first come first.
func (a *analysis) corners(r *region, kind action.Kind, first point, speller, other int) iter.Seq[action.Action] {
	spelling, fallback := &a.clauses[speller].Match, &a.clauses[other].Match
	var lists [wordCount][]string
	for i, words := range r.words {
		if lists[i] = slices.Clone(words); words == nil {
			lists[i] = []string{""}
		}
		if at, found := slices.BinarySearch(words, first.words[i]); found {
			lists[i][0], lists[i][at] = words[at], words[0]
		}
		a.spend(len(words))
	}
	return func(yield func(action.Action) bool) {
		for _, v := range lists[verb] {
			for _, c := range lists[counterparty] {
				for _, name := range lists[agent] {
					if !yield(a.spell(point{kind: kind, words: [...]string{v, c, name}, amount: r.amount}, spelling, fallback)) {
						return
					}
				}
			}
		}
	}
}

// regionPlaces returns a target for each prefix of a region, which the speller matches literally.
func (a *analysis) regionPlaces(prefixes []string, speller, other *mandate.Match) (places []place) {
	for _, prefix := range prefixes {
		a.spend(8 * itemCost * (1 + len(speller.Targets) + len(speller.TargetPrefixes) + len(other.Targets) + len(other.TargetPrefixes)))
		folded, exact := strings.CutSuffix(prefix, exactMark)
		spelled := len(places)
		if exact {
			written := speller.Targets
			if written == nil && speller.TargetPrefixes == nil {
				written = other.Targets
			}
			for _, text := range written {
				if foldTarget(text) == folded {
					places = append(places, place{text, true})
				}
			}
		}
		switch text := spellTarget(folded, speller.TargetPrefixes, other.TargetPrefixes); {
		case !exact:
			places = append(places, place{text + fresh, false})
		case len(places) == spelled:
			places = append(places, place{text, true})
		}
		if a.left < 0 {
			break
		}
	}
	return places
}

// sharedPlaces returns targets of one kind that e may match literally and l when folded. When
// complete is set, an earlier clause with no glob that takes one takes all that it stands for.
func (a *analysis) sharedPlaces(kind action.Kind, e, l int, shared *region, earlier clauseset.Set) (places []place, complete bool) {
	speller, restriction := &a.clauses[e].Match, &a.clauses[l].Match
	switch {
	case speller.Targets != nil && (kind == action.Process || !a.exact.Has(e) || !a.exact.Has(l)):
		for _, text := range speller.Targets {
			places = append(places, place{text, true})
		}
		return places, true
	case restriction.Commands != nil && restriction.Targets == nil:
		return a.sharedCommands(e, l)
	case speller.TargetGlobs != nil || restriction.TargetGlobs != nil:
		text, proven := a.find(slices.Concat(a.language(e, false), a.language(l, true)), a.taken(shared, earlier))
		return respell(text, speller), text == "" && proven
	}
	places = a.regionPlaces(shared.prefixes, speller, restriction)
	if kind == action.Process {
		for _, words := range a.traits[e].phrases {
			places = append(places, place{shell.Join(words) + " " + fresh, false})
		}
		for _, text := range restriction.Targets {
			places = append(places, respell(strings.TrimPrefix(foldTarget(text), target.Relative), speller)...)
		}
	}
	return places, true
}

// taken returns the patterns of the earlier clauses that cover a region in everything but its targets.
func (a *analysis) taken(r *region, earlier clauseset.Set) (globs []*target.Glob) {
	for c := range earlier.All() {
		if !a.spend(2*itemCost) || a.conditional.Has(c) || !admits(a.regions[c].amount, r.amount) || !a.wordsWithin(r, &a.regions[c]) {
			continue
		}
		if lists := a.language(c, false); len(lists) == 1 {
			if a.restrictions.Has(c) && a.traits[c].phrases == nil {
				lists = a.language(c, true)
			}
			a.spend(len(lists[0]))
			globs = append(globs, lists[0]...)
		}
	}
	return globs
}

// sharedCommands is sharedPlaces for a restriction with a command condition.
func (a *analysis) sharedCommands(e, l int) (places []place, complete bool) {
	speller, restriction := &a.clauses[e].Match, &a.clauses[l].Match
	globs := speller.TargetGlobs != nil || restriction.TargetGlobs != nil
	begins := slices.Clone(a.traits[e].phrases)
	if begins == nil {
		for _, pattern := range slices.Concat(speller.TargetPrefixes, speller.TargetGlobs) {
			begins = append(begins, stemWords(pattern))
		}
	}
	if begins == nil {
		begins = [][]string{nil}
	}
	complete = true
	for _, phrase := range a.traits[l].phrases {
		plain, possible := shell.Join(phrase), false
		var lines []string
		for _, begin := range begins {
			if !a.spend(4*itemCost) || !mayRun(begin, phrase) || !a.spend(32*parseCost(plain+shell.Join(begin))) {
				continue
			}
			found := shell.Covering(begin, phrase)
			possible = possible || len(found) > 0
			complete = complete && (len(found) == 0 || !globs && shell.Complete(begin, phrase))
			lines = append(lines, found...)
		}
		if !possible {
			continue
		}
		for _, prefix := range slices.Concat(speller.TargetPrefixes, restriction.TargetPrefixes) {
			if a.spend(12 * parseCost(prefix+plain)) {
				lines = append(append(lines, prefix+plain), shell.Covering(wordsOf(prefix+fresh), phrase)...)
			}
		}
		for _, line := range append([]string{plain}, lines...) {
			places = append(places, place{line, true}, place{line + " " + fresh, false})
		}
		if globs {
			// The restriction's commands as written, and its program at the end of a path.
			written := a.language(l, false)
			shapes := slices.Concat(written[len(written)-1], []*target.Glob{target.FoldedGlob("**/" + sampleOf(plain[:min(len(plain), 100)]))})
			text, _ := a.find(slices.Concat(a.language(e, false), a.language(l, true), language{shapes}), nil)
			places = append(places, respell(text, speller)...)
		}
	}
	return places, complete
}

// mayRun is false when a command that begins one way cannot be another's program, even through a wrapper.
func mayRun(begin, phrase []string) bool {
	return len(begin) == 0 || programKey(begin[0]) == programKey(phrase[0]) || !shell.Complete(begin, nil)
}

// sampleOf returns a text that a glob matches.
func sampleOf(pattern string) string {
	return strings.NewReplacer("**", fresh, "*", fresh, "?", "x").Replace(pattern)
}

// respell guesses at how a clause would spell a folded target's Subject. The engine judges the guesses.
func respell(folded string, m *mandate.Match) (places []place) {
	if folded == "" {
		return nil
	}
	patterns := slices.Concat(m.TargetGlobs, m.TargetPrefixes, m.Commands, []string{""})
	for _, pattern := range patterns[:min(len(patterns), 64)] {
		stem := pattern[:strings.IndexAny(pattern+"*", "*?")]
		stem = stem[:strings.LastIndexByte(stem, '/')+1]
		rest, found := strings.CutPrefix(folded, strings.TrimPrefix(foldTarget(stem), target.Relative))
		if !found {
			continue
		}
		for run := range strings.FieldsFuncSeq(pattern[len(stem):], func(r rune) bool { return strings.ContainsRune("*?/", r) }) {
			rest = strings.Replace(rest, strings.ToLower(run), run, 1)
		}
		if strings.Contains(pattern[len(stem):], "://") {
			rest = strings.Replace(rest, ":/", "://", 1)
		}
		for _, text := range []string{cmp.Or(stem+strings.TrimSuffix(rest, "/"), folded), stem + rest} {
			if p := (place{text, false}); !slices.Contains(places, p) {
				places = append(places, p)
			}
		}
	}
	return places
}
