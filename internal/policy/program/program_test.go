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
	for _, c := range []byte(strings.ReplaceAll(line, "⏎", "\n") + " ") {
		switch i := strings.IndexByte("*?$%~", c); {
		case c == '\'':
			quoted, begun = !quoted, true
		case c == ' ' && !quoted:
			if begun || len(word) > 0 {
				words = append(words, Word(word))
			}
			word, begun = nil, false
		case i >= 0 && !quoted && (c != '~' || len(word) == 0):
			word = append(word, (marks + Home)[i])
		default:
			word = append(word, c)
		}
	}
	return words
}

var unmark = strings.NewReplacer(Star, "*", One, "?", Unknown, "$", Words, "%", Home, "~", "\n", "⏎")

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
