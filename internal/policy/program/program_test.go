package program

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

// wordsIn splits a line at spaces outside single quotes. Outside them, * ? $ % and ~ stand for the marks
// Star, One, Unknown, Words and Home.
func wordsIn(line string) []Word {
	var words []Word
	var word []byte
	quoted, begun := false, false
	for _, c := range []byte(strings.NewReplacer("⏎", "\n", "…/", Below).Replace(line) + " ") {
		switch i := strings.IndexByte("*?$%~", c); {
		case c == '\'':
			quoted, begun = !quoted, true
		case c == ' ' && !quoted:
			if begun || len(word) > 0 {
				words = append(words, Word(word))
			}
			word, begun = nil, false
		case i >= 0 && !quoted && (c != '~' || len(word) == 0):
			word = append(word, (Star + One + Unknown + Words + Home)[i])
		default:
			word = append(word, c)
		}
	}
	return words
}

var unmark = strings.NewReplacer(Star, "*", One, "?", Unknown, "$", Words, "%", Home, "~", Below, "…/", "\n", "⏎")

func show(words ...Word) string {
	texts := make([]string, len(words))
	for i, w := range words {
		texts[i] = unmark.Replace(string(w))
	}
	return strings.Join(texts, " ")
}

// summary writes what a reading uses, in the notation of testdata/readings.txt.
func summary(r Reading) string {
	var parts []string
	for _, f := range r.Files {
		part := fmt.Sprintf("%s %s", f.Verb, show(f.Path))
		if f.Tree {
			part += "…"
		}
		if f.Maybe {
			part = "maybe " + part
		}
		if f.Implied {
			part = "implied " + part
		}
		if !slices.Contains(parts, part) {
			parts = append(parts, part)
		}
	}
	for _, run := range r.Runs {
		part := "run " + show(run.Words...)
		if run.Optional {
			part = "maybe " + part
		}
		if run.Dir != "" {
			part += " in " + show(run.Dir)
		}
		parts = append(parts, part)
	}
	for _, f := range r.Prints {
		parts = append(parts, "prints "+show(f.Path))
	}
	if r.Filters {
		parts = append(parts, "filters")
	}
	if len(parts) == 0 {
		return "nothing"
	}
	return strings.Join(parts, ", ")
}

// cases returns the lines of a file in testdata, each cut at " => ".
func cases(t testing.TB, name string) [][2]string {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	var all [][2]string
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			before, after, _ := strings.Cut(line, " => ")
			all = append(all, [2]string{before, after})
		}
	}
	return all
}

func TestReadings(t *testing.T) {
	for _, c := range cases(t, "readings.txt") {
		r := Interpret(wordsIn(c[0]))
		if got := summary(r); got != c[1] || r.Doubt != "" {
			t.Errorf("want %s, got\n%s => %s\n%s", c[1], c[0], got, r.Doubt)
		}
	}
}

func TestDoubts(t *testing.T) {
	for _, c := range cases(t, "doubts.txt") {
		r := Interpret(wordsIn(c[0]))
		if r.Doubt == "" || !strings.Contains(r.Doubt, c[1]) || r.Filters || r.Prints != nil {
			t.Errorf("%s: want a doubt with %q, got %q and %s", c[0], c[1], r.Doubt, summary(r))
		}
	}
}

func TestNamesAndOptions(t *testing.T) {
	for _, c := range cases(t, "names.txt") {
		r := Interpret(wordsIn(c[0]))
		if r.Doubt != "" {
			t.Errorf("%s: %s", c[0], r.Doubt)
		}
		for claim := range strings.SplitSeq(c[1], ", ") {
			kind, rest, _ := strings.Cut(claim, " ")
			offered := slices.Contains(r.Options, rest)
			holds := map[string]bool{
				"name": strings.Join(r.Name, " ") == rest, "plain": show(r.Plain...) == rest,
				"has": offered, "lacks": r.Exact && !offered, "exact": r.Exact, "inexact": !r.Exact,
			}
			if !holds[kind] {
				t.Errorf("%s: not %s: name %q, plain %q, options %q, exact %v",
					c[0], claim, r.Name, show(r.Plain...), r.Options, r.Exact)
			}
		}
	}
}

func TestDoubtQuotesNoValue(t *testing.T) {
	for _, line := range []string{
		"sort --token=hunter2", "sort -@hunter2", "git hunter2", "git -c a.b=hunter2 log", "find . hunter2 -x hunter2",
		"make KEY=hunter2", "curl --pass:hunter2", "sed hunter2",
	} {
		if doubt := Interpret(wordsIn(line)).Doubt; doubt == "" || strings.Contains(doubt, "hunter2") {
			t.Errorf("%s: %q", line, doubt)
		}
	}
}

func size(r Reading) (bytes int) {
	for _, f := range slices.Concat(r.Files, r.Prints) {
		bytes += len(f.Path)
	}
	for _, run := range r.Runs {
		bytes += len(run.Dir) + len(show(run.Words...))
	}
	return bytes
}

// longLines join one long part to many others, with n of each.
func longLines(n int) []string {
	many, long := func(text string) string { return strings.Repeat(text+" ", n) }, strings.Repeat("d", n)
	return []string{
		"git -C " + long + " add " + many("a"), "git " + many("-C a") + "add " + many("a"), "ln -s " + many("a") + long,
		"cp " + many("-t a") + many("b"), "grep -r x " + many("--include=a") + many("b"),
		"sed -i" + long + " p " + many("a"), "find " + many("a") + many("-print"), "find " + many("( -name a -o"),
		"find " + many("a") + "-exec cat " + many("{}") + ";", "tar c " + many("-C a b"), "wget " + many("-P a b"),
		"make -C " + long + " " + many("a"), "awk '" + many("print") + ">'", "sed '" + many("b;") + "'",
	}
}

func TestReadingsGrowWithTheLine(t *testing.T) {
	small, large := longLines(2000), longLines(8000)
	for i := range small {
		if a, b := size(Interpret(wordsIn(small[i]))), size(Interpret(wordsIn(large[i]))); b > 5*a {
			t.Errorf("%.20s: four times the line gives %d bytes, not %d", small[i], b, 4*a)
		}
	}
}

func BenchmarkLongLines(b *testing.B) {
	for _, n := range []int{2000, 8000} {
		var lines [][]Word
		for _, line := range longLines(n) {
			lines = append(lines, wordsIn(line))
		}
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				for _, words := range lines {
					Interpret(words)
				}
			}
		})
	}
}

func FuzzInterpret(f *testing.F) {
	for _, c := range slices.Concat(cases(f, "readings.txt"), cases(f, "doubts.txt")) {
		f.Add(c[0])
	}
	f.Fuzz(func(t *testing.T, line string) {
		words := wordsIn(line)
		r := Interpret(words)
		if !slices.Equal(words, wordsIn(line)) {
			t.Error("the words were changed")
		}
		if strings.Contains(r.Doubt, "faulty") || r.Doubt != "" && (r.Filters || r.Prints != nil) ||
			slices.ContainsFunc(r.Files, func(f File) bool { return f.Path == "" }) ||
			slices.ContainsFunc(r.Runs, func(run Run) bool { return len(run.Words) == 0 }) {
			t.Errorf("%+v", r)
		}
	})
}
