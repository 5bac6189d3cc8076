package shell

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func subset(some, all []int32) bool {
	return !slices.ContainsFunc(some, func(n int32) bool { return !slices.Contains(all, n) })
}

func TestMatching(t *testing.T) {
	for phrase, lines := range map[string]struct{ literal, loose, neither []string }{
		"git": {
			literal: []string{"git", `"g"it log $x`, "time git log"},
			loose:   []string{"X=1 git", "/bin/git", "GIT.exe", `'C:\bin\git'`, "$x", "gi?", "=git"},
			neither: []string{"gitk", "a git", "X=git", "command -v git", "sudo -u git a", "xargs -0 grep git", "sh git", "bash --version", "env"},
		},
		"git push": {
			literal: []string{"git push", "git 'push' origin"},
			loose: []string{"git -C x push", "git --git-dir=x push", "git --no-pager push", "git -c a=b -C push push", "git PUSH", "git $x", "git -C $x log",
				"env -i X=1 git push", "env -S 'git push'", "env -vS'-u X git' push", `env -S 'git\_push'`, "env - git push", "sudo -nu root -- git push",
				"sudo --user=root X=1 git push", "sudo --new-option a", "sudo -u $x a", "sudo -s", "sudo -i git '$x'", "doas git push", "command -p git push",
				"builtin exec -a x git push", "/usr/bin/time -o x git push", "nice -10 nohup git push", "timeout -s KILL 5 git push", "timeout $x a",
				"xargs git", "xargs -I % sh -c 'a %'", "eval git push", "eval 'a; git' push", `eval "$x"`, "bash -lc 'a && git push'", "zsh -c -- 'git push'",
				"bash -euo pipefail -c 'git push'", "bash -O extglob -c a", `dash -c "a $'\\'; git push #'"`, `sh -c 'sudo sh -c "git push"'`, "sh", "bash -s x",
				"bash /dev/stdin", "source <(a)", "trap 'git push' EXIT", `find . -exec a {} + -exec git push \;`, `find . -exec git {} \;`, "alias a=b",
				"env BASH_ENV=x a"},
			neither: []string{"git", "git pushy", "git log push", "git commit -m push", "git --git-dir=x log push", "git log $x", "git -C x log push",
				"xargs git log", "bash -c 'git log' git push", "sh -c 'git log'", "find . -name git"},
		},
		"git push --force": {
			literal: []string{"git push --force x"},
			loose:   []string{"git push origin main --force", "git push origin $x", "git push --force=yes"},
			neither: []string{"git push", "git push --force-with-lease", "git add --force"},
		},
		"rm -rf":                 {loose: []string{"rm -fr x", "rm x -r -f", "rm -vRfi x", "rm *"}, neither: []string{"rm -r x", "rm --force rf"}},
		"find -delete":           {loose: []string{"find . -delete"}, neither: []string{"find . -depth -ls"}},
		"kubectl -n=prod delete": {loose: []string{"kubectl delete pod -n prod"}, neither: []string{"kubectl delete pod -n dev"}},
		"cargo publish":          {loose: []string{"cargo +nightly publish"}},
		"sudo rm":                {literal: []string{"sudo rm x"}, loose: []string{"env sudo -u x rm"}, neither: []string{"rm"}},
		"~/bin/a":                {literal: []string{"~/bin/a"}, loose: []string{"'~/bin/a'"}},
		"../a":                   {loose: []string{"../a"}},
		"a '$x'":                 {literal: []string{"a '$x'"}, loose: []string{"a $x"}},
	} {
		words, err := Phrase(phrase)
		if err != nil {
			t.Fatal(phrase, err)
		}
		x := NewIndex([][]string{words})
		for want, group := range [][]string{lines.neither, lines.loose, lines.literal} {
			for _, line := range group {
				c := &mustParse(t, line).Commands[0]
				if literal, loose := len(x.AppendLiteral(nil, c)), len(x.AppendLoose(nil, c)); literal != want/2 || loose != min(want, 1) {
					t.Errorf("%q against %q: %d literal, %d loose", line, phrase, literal, loose)
				}
			}
		}
	}
}

func TestAppendKeepsWhatWasThere(t *testing.T) {
	x := NewIndex([][]string{{"a", "b"}, {"a"}, {"c"}, {"a"}, nil})
	for line, want := range map[string]string{"a b": "[9 0 1 3]", "eval 'a; a'": "[9 1 3]", "eval 'a; $x'": "[9 0 1 2 3]"} {
		if got := fmt.Sprint(x.AppendLoose([]int32{9}, &mustParse(t, line).Commands[0])); got != want {
			t.Errorf("%s: got %s, want %s", line, got, want)
		}
	}
}

func TestPhraseRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"": "no program", "bin/": "no program", "git *": "wildcard", "git $x": "expansion", "a; b": "one command", "a | b": "one command", "a &": "one command",
		"a >b": "one command", ">b a": "one command", "a # b": "one command", "a\nb": "one command", "a 'b": "close every quote", "X=1 a": "assignment",
		"time a": "own syntax", strings.Repeat("a ", maxPhraseWords+1): "more than",
	} {
		if _, err := Phrase(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestCoveringStandsForEveryLine(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(most int, extra ...string) []string {
		programs := []string{"git", "git", "git", "/bin/Git", "rm", "sudo", "sh", "xargs", "find"}
		others := append(strings.Fields("a a b b A git -c -f -cf -long --x --x=a --x=-f --"), extra...)
		words := []string{programs[random.IntN(len(programs))]}
		for range random.IntN(most + 1) {
			words = append(words, others[random.IntN(len(others))])
		}
		return words
	}
	checked := 0
	for range 60 {
		phrases := [][]string{nil}
		for range 40 {
			phrases = append(phrases, draw(3))
		}
		x := NewIndex(phrases)
		for range 60 {
			words := slices.Concat(phrases[random.IntN(len(phrases))], draw(5, "$x")[1:])
			line, err := Parse(strings.Join(words, " "), "")
			if err != nil || len(words) == 0 {
				continue
			}
			literal, loose := x.AppendLiteral([]int32{0}, &line.Commands[0]), x.AppendLoose(nil, &line.Commands[0])
			if len(loose) == 0 {
				continue
			}
			b, r := literal[random.IntN(len(literal))], loose[random.IntN(len(loose))]
			covered := false
			for _, witness := range Covering(phrases[b], phrases[r]) {
				c := &mustParse(t, witness).Commands[0]
				itsLiteral, itsLoose := x.AppendLiteral([]int32{0}, c), x.AppendLoose(nil, c)
				if !slices.Contains(itsLiteral, b) || !slices.Contains(itsLoose, r) {
					t.Fatalf("%q is no witness of %q and %q", witness, phrases[b], phrases[r])
				}
				covered = covered || subset(itsLiteral, literal) && subset(itsLoose, loose)
			}
			if Complete(phrases[b], phrases[r]) {
				if checked++; !covered {
					t.Fatalf("%q begins with %q and meets %q, but none of %q stands for it", words, phrases[b], phrases[r], Covering(phrases[b], phrases[r]))
				}
			}
		}
	}
	if checked < 1000 {
		t.Errorf("only %d lines were checked", checked)
	}
}

func TestCoveringReachesBehindWrappers(t *testing.T) {
	for _, begin := range []string{"sudo", "sudo git", "timeout", "sh", "bash -c", "eval", "xargs", "find"} {
		if len(Covering(strings.Fields(begin), []string{"git", "push"})) == 0 {
			t.Errorf("no line begins with %s and pushes", begin)
		}
	}
}

func BenchmarkLookup(b *testing.B) {
	c := &mustParse(b, "git -C x c1 origin --o2").Commands[0]
	for _, size := range []int{10, 10000} {
		var phrases [][]string
		for i := range size / 2 {
			phrases = append(phrases, []string{"git", fmt.Sprint("c", i)}, []string{"git", fmt.Sprint("--o", i)})
		}
		x := NewIndex(phrases)
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			var found []int32
			for b.Loop() {
				found = x.AppendLoose(x.AppendLiteral(found[:0], c), c)
			}
		})
	}
}
