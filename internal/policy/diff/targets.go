package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/writ/writ/internal/policy/shell"
	"github.com/writ/writ/internal/policy/target"
)

// fresh is a name that no mandate has reason to list.
const fresh = "writ-witness"

// Limits on the search for a target among globs.
const maxGlobs, maxGlobWork = 16, 200_000

var escaper = strings.NewReplacer("%", "%25", "?", "%3F", "#", "%23")

// targets returns targets that may be in a place and escape the blockers. They are only guesses until they are replayed.
func (s *search) targets(p *place, blockers []blocker) []string {
	texts := s.paths(p, blockers)
	if s.commands || s.crossed {
		texts = s.commandLines(p, texts)
	}
	seen := map[string]bool{"": true}
	return slices.DeleteFunc(texts, func(text string) bool {
		repeated := seen[text]
		seen[text] = true
		return repeated || !utf8.ValidString(text)
	})
}

func (s *search) paths(p *place, blockers []blocker) (texts []string) {
	var start, deepest fact
	start.entry, deepest.entry = &entry{}, &entry{form: prefix}
	for _, f := range p.facts {
		switch {
		case f.form == exact && f.literal:
			return []string{f.written}
		case f.form == exact:
			texts = append(texts, f.written)
		case f.form == prefix && f.written != "":
			texts = append(texts, f.written+"example")
		}
		if f.literal && len(f.text) > len(start.text) {
			start = f
		}
		if deepest.form != exact && (f.form == exact || f.home || !deepest.home) &&
			(f.form == exact || f.home != deepest.home || len(f.path) > len(deepest.path)) {
			deepest = f
		}
	}
	folds := []string{deepest.path}
	if rest, _ := strings.CutPrefix(deepest.path, target.Home); deepest.home {
		folds = append(folds, "/home/"+fresh+"/"+rest, "/users/"+fresh+"/"+rest, "./c:/users/"+fresh+"/"+rest)
		for _, f := range p.facts {
			if aboveHome(f.path) && strings.Contains(f.path, ":") {
				folds = append(folds, f.path[:len("./c:/")]+"users/"+fresh+"/"+rest)
			}
		}
	} else if deepest.path == "" {
		folds = []string{target.Absolute, target.Relative}
	}
	tails := []string{"example", "", fresh + "/" + fresh}
	if deepest.form == exact {
		tails = []string{""}
	}
	for _, f := range p.facts {
		if f.form == glob {
			texts = append(texts, instances(f.written)...)
			if rest, anywhere := strings.CutPrefix(f.written, "**/"); anywhere {
				tails = append(instances(rest), tails...)
			}
		}
	}
	for _, fold := range folds {
		for _, tail := range tails {
			texts = append(texts, respell(&start, fold, tail)...)
		}
		if found := s.amongGlobs(p, fold, blockers); found != "" {
			texts = append(texts, respell(&start, found, "")...)
		}
	}
	return texts
}

// respell returns spellings of a folded path and a tail that begin with a literal start, from the plainest.
func respell(start *fact, fold, tail string) (texts []string) {
	rest, under := strings.CutPrefix(fold, cmp.Or(start.textFold, target.Relative))
	head, odd := start.text, []string{"./", `.\`}
	if head == "" && !under {
		head, rest, odd = target.Absolute, fold[1:], []string{"./"}
	} else if !under {
		return []string{head + tail}
	}
	if rest = escaper.Replace(rest); tail == "" {
		rest = strings.TrimSuffix(rest, "/")
	}
	texts = []string{head + rest + tail, head + strings.ToUpper(rest) + tail}
	for _, dot := range odd {
		texts = append(texts, head+dot+rest+tail)
	}
	if start.text == "" && head == target.Absolute {
		texts = append(texts, `\`+rest+tail, "%2F"+rest+tail)
	}
	if rest != "" {
		texts = append(texts, fmt.Sprintf("%s%%%02X%s%s", head, rest[0], rest[1:], tail))
	}
	return append(texts, head+"%2E/"+rest+tail)
}

// instances returns some texts that a pattern matches.
func instances(pattern string) (texts []string) {
	for _, fill := range [][3]string{{"example/", "example", "example"}, {"", "", ""}, {"/x/y/", "x/y", "x.y"}} {
		texts = append(texts, strings.NewReplacer("/**/", "/"+strings.TrimPrefix(fill[0], "/"), "**/", fill[0], "**", fill[1], "*", fill[2], "?", "x").Replace(pattern))
	}
	return texts
}

func globsOf(blockers []blocker) (globs []*target.Glob) {
	for _, b := range blockers {
		for _, list := range b.places {
			for _, e := range list.entries {
				if e.form != glob || len(globs) == maxGlobs {
					break
				}
				globs = append(globs, e.foldedGlob)
			}
		}
	}
	return globs
}

// amongGlobs returns a folded target under a path that meets the place's globs, and if it can, none of the blockers'.
func (s *search) amongGlobs(p *place, fold string, blockers []blocker) string {
	all, none := []*target.Glob{target.Under(fold)}, globsOf(blockers)
	for _, f := range p.facts {
		if f.form == glob && !f.home {
			all = append(all, f.foldedGlob)
		}
	}
	for _, avoided := range [][]*target.Glob{none, nil} {
		if len(all)+len(avoided) == 1 {
			break
		}
		found, work := target.Find(all, avoided, maxGlobWork)
		if s.spend(work); found != "" {
			return fromSubject(found)
		}
	}
	return ""
}

// commandLines returns lines for a place, given texts that meet its conditions other than command.
func (s *search) commandLines(p *place, texts []string) (lines []string) {
	var phrases, commands []string
	placed := false
	for _, f := range p.facts {
		if placed = placed || f.form != command && f.written != ""; f.form == command {
			phrases = append(phrases, shell.Join(f.phrase))
			for _, l := range s.covering(p.begin, f.phrase) {
				commands = append(commands, l.text)
			}
		}
	}
	if commands = append(phrases, commands...); p.line != nil {
		commands = append(commands, p.line.text)
	}
	if lines = slices.Clone(commands); placed || commands == nil {
		lines = append(lines, texts...)
		for _, text := range texts {
			for _, c := range commands {
				lines = append(lines, directory(text)+strings.TrimPrefix(c, "/"), c+" "+text)
			}
		}
	}
	if p.begin != nil {
		lines = append(lines, shell.Join(p.begin)+" "+fresh, shell.Join(p.begin)+" $x")
	} else if commands != nil {
		lines = append(lines, "$x")
	}
	// These escape a permit, or are read differently by the two versions.
	changes := [][2]string{{"X=1 ", ""}, {"", " .."}, {"", "/../x"}, {"../", ""}}
	if s.crossed {
		changes = append(changes, [2]string{"''", ""}, [2]string{"", " /../x"}, [2]string{"", "; " + fresh}, [2]string{"", " ("})
	}
	plain := lines
	for _, change := range changes {
		for _, text := range plain {
			lines = append(lines, change[0]+text+change[1])
		}
	}
	// A program with `..` meets no permit at all, and a restriction only by its last segment.
	for _, text := range plain {
		if above := directory(text); above != "" && placed {
			lines = append(lines, above+"../"+text[len(above):])
		}
	}
	return lines
}
