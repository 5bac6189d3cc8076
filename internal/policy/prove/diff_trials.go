package prove

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/writ/writ/internal/policy/shell"
	"github.com/writ/writ/internal/policy/target"
)

// maxGlobs is the most globs of blockers that the search for a target steers around.
const maxGlobs = 16

// trialTargets turns texts that may meet a place's conditions other than command into targets.
func (s *comparison) trialTargets(at *place, texts []string) []string {
	if s.commands || s.versionsDiffer {
		texts = s.commandLines(at, texts)
	}
	seen := map[string]bool{"": true}
	return slices.DeleteFunc(texts, func(text string) bool {
		repeated := seen[text]
		seen[text] = true
		return repeated || !utf8.ValidString(text)
	})
}

// paths proposes the patterns' own examples, and then the deepest path that the facts name, under the longest
// literal start.
func (s *comparison) paths(at *place, blockers []blocker) (texts []string) {
	var start, deepest fact
	start.pattern, deepest.pattern = &pattern{}, &pattern{form: prefix}
	for _, f := range at.facts {
		switch {
		case f.form == exact && f.literally:
			return []string{f.written}
		case f.form == exact:
			texts = append(texts, f.written)
		case f.form == prefix && f.written != "":
			texts = append(texts, f.written+"example")
		}
		if f.literally && len(f.literal) > len(start.literal) {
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
		for _, f := range at.facts {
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
	for _, f := range at.facts {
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
		if found := s.amongGlobs(at, fold, blockers); found != "" {
			texts = append(texts, respell(&start, found, "")...)
		}
	}
	return texts
}

// respell returns spellings of a folded path and a tail that begin with a literal start, from the plainest.
func respell(start *fact, fold, tail string) (texts []string) {
	rest, under := strings.CutPrefix(fold, cmp.Or(start.literalFolded, target.Relative))
	head, odd := start.literal, []string{"./", `.\`}
	if head == "" && !under {
		head, rest, odd = target.Absolute, fold[1:], []string{"./"}
	} else if !under {
		return []string{head + tail}
	}
	if rest = escapePath(rest, "%?#"); tail == "" {
		rest = strings.TrimSuffix(rest, "/")
	}
	texts = []string{head + rest + tail, head + strings.ToUpper(rest) + tail}
	for _, dot := range odd {
		texts = append(texts, head+dot+rest+tail)
	}
	if start.literal == "" && head == target.Absolute {
		texts = append(texts, `\`+rest+tail, "%2F"+rest+tail)
	}
	if rest != "" {
		texts = append(texts, fmt.Sprintf("%s%%%02X%s%s", head, rest[0], rest[1:], tail))
	}
	return append(texts, head+"%2E/"+rest+tail)
}

// instances returns some texts that a glob matches.
func instances(written string) (texts []string) {
	for _, fill := range [][3]string{{"example/", "example", "example"}, {"", "", ""}, {"/x/y/", "x/y", "x.y"}} {
		texts = append(texts, strings.NewReplacer(
			"/**/", "/"+strings.TrimPrefix(fill[0], "/"), "**/", fill[0], "**", fill[1], "*", fill[2], "?", "x",
		).Replace(written))
	}
	return texts
}

func globsOf(blockers []blocker) (globs []*target.Glob) {
	for _, b := range blockers {
		for _, list := range b.targets {
			for _, pat := range list.patterns {
				if pat.form != glob || len(globs) == maxGlobs {
					break
				}
				globs = append(globs, pat.foldedGlob)
			}
		}
	}
	return globs
}

// amongGlobs returns a folded target under a path that meets the place's globs, and if it can, none of the blockers'.
func (s *comparison) amongGlobs(at *place, fold string, blockers []blocker) string {
	all, none := targetSet{{target.Under(fold)}}, globsOf(blockers)
	for _, f := range at.facts {
		if f.form == glob && !f.home {
			all = append(all, []*target.Glob{f.foldedGlob})
		}
	}
	for _, avoided := range [][]*target.Glob{none, nil} {
		if len(all)+len(avoided) == 1 {
			break
		}
		if found, _ := s.find(all, avoided); found != "" {
			return fromSubject(found)
		}
	}
	return ""
}

// commandLines returns lines for a place, given texts that meet its conditions other than command.
func (s *comparison) commandLines(at *place, texts []string) (lines []string) {
	var phrases, commands []string
	placed := false
	for _, f := range at.facts {
		if placed = placed || f.form != command && f.written != ""; f.form == command {
			phrases = append(phrases, shell.Join(f.phrase))
			for _, l := range s.covering(at.begin, f.phrase) {
				commands = append(commands, l.text)
			}
		}
	}
	if commands = append(phrases, commands...); at.line != nil {
		commands = append(commands, at.line.text)
	}
	if lines = slices.Clone(commands); placed || commands == nil {
		lines = append(lines, texts...)
		for _, text := range texts {
			for _, c := range commands {
				lines = append(lines, directory(text)+strings.TrimPrefix(c, "/"), c+" "+text)
			}
		}
	}
	if at.begin != nil {
		lines = append(lines, shell.Join(at.begin)+" "+fresh, shell.Join(at.begin)+" $x")
	} else if commands != nil {
		lines = append(lines, "$x")
	}
	// These escape a permit, or are read differently by the two versions.
	changes := [][2]string{{"X=1 ", ""}, {"", " .."}, {"", "/../x"}, {"../", ""}}
	if s.versionsDiffer {
		changes = append(changes, [][2]string{{"''", ""}, {"", " /../x"}, {"", "; " + fresh}, {"", " ("}}...)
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
