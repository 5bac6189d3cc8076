package program

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

// entries returns each program and subcommand once.
func entries() []*entry {
	var all []*entry
	for _, spelling := range slices.Sorted(maps.Keys(sections())) {
		if s := sections()[spelling]; s.name == spelling && spelling[0] != '@' {
			all = append(all, s.parsed())
		}
	}
	return all
}

func TestNoNameIsEnteredTwice(t *testing.T) {
	seen := map[string]bool{}
	files, _ := tableFiles.ReadDir("table")
	for _, file := range files {
		text, _ := tableFiles.ReadFile("table/" + file.Name())
		split(string(text), func(spelling string, _ *section) {
			if seen[spelling] {
				t.Errorf("%s has %s again", file.Name(), spelling)
			}
			seen[spelling] = true
		})
	}
	if !seen["git commit"] || !seen[":"] {
		t.Error("entries are missing")
	}
}

// A misspelt role or function is found only when it is used, so this uses each.
func TestEveryEntryWorks(t *testing.T) {
	for _, e := range entries() {
		name := strings.Fields(e.name)
		if r := Interpret(wordsOf(name...)); e.fault != nil || len(r.Name) < len(name) || r.Name[0] != name[0] {
			t.Errorf("%s cannot be reached: %v", e.name, e.fault)
		}
		for _, sub := range []string{e.bare, e.other} {
			if sub != "" && e.subcommand(sub) == nil {
				t.Errorf("%s lacks %s", e.name, sub)
			}
		}
		for _, option := range append(slices.Collect(maps.Keys(e.options)), "a", "--") {
			r := Interpret(wordsOf(append(slices.Clone(name), option, "a", "b", "c", "--", "d")...))
			if strings.Contains(r.Doubt, "faulty") {
				t.Errorf("%s %s: %s", e.name, option, r.Doubt)
			}
			for _, f := range r.Files {
				if !Word(f.Verb).in("read write delete list execute") {
					t.Errorf("%s %s: the verb %q", e.name, option, f.Verb)
				}
			}
		}
	}
}

func TestFaultyEntriesAreDoubted(t *testing.T) {
	for _, body := range []string{"is shiny", "-a : explode", "a-b", "like nothing", "args reed", "code none"} {
		r := reader{offered: map[string]bool{}}
		if r.read((&section{name: "x", body: body}).parsed(), []Word{"a"}); !strings.Contains(r.Doubt, "faulty") {
			t.Errorf("%q: %q", body, r.Doubt)
		}
	}
}

func FuzzTable(f *testing.F) {
	f.Add("\n= x|y z\n\tis open\n\targs text read*\n\t-a,--all -o=write --c[=] : tree; as -b\n= x: s\n\tlike grep\n")
	f.Fuzz(func(t *testing.T, text string) {
		split(text, func(_ string, s *section) {
			for spelling, o := range s.parsed().options {
				if !strings.HasPrefix(spelling, "-") || !slices.Contains(o.spellings, spelling) {
					t.Errorf("%q is filed under %q", o.spellings, spelling)
				}
			}
		})
	})
}
