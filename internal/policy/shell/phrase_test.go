package shell

import (
	"slices"
	"strings"
	"testing"
)

// A space at the end changes no word, and sends the text to the parser.
func FuzzPlainPhrase(f *testing.F) {
	for _, text := range []string{"git push -f", "./a_b .. -", "if x", "time", "a/", ".exe", "x 1 2", strings.Repeat("a ", 64) + "a"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !plainPhrase.MatchString(text) || len(text) >= maxLine {
			return
		}
		got, err := Phrase(text)
		if want, wantErr := Phrase(text + " "); !slices.Equal(got, want) || (err == nil) != (wantErr == nil) {
			t.Errorf("%q: got %q and %v, but the parser gives %q and %v", text, got, err, want, wantErr)
		}
	})
}

func TestWidestMeetsAllThatALongerCommandMeets(t *testing.T) {
	begins := []string{
		"sudo git", "sudo -u x git", "sudo -i git", "sudo env A=1 git push", "timeout 5 rm", "xargs -I x git", "env -S git",
		"sudo", "sudo -u", "env A=1", "timeout 5", "sudo find .", "find .", "sudo bash", "bash x", "sudo source", "sudo printf",
	}
	tails := []string{"", "rm", "push -f", "git rm", "x rm", "-c rm", "-exec rm ';'", "$y", "/dev/stdin", "-v 'a[$(rm)]'"}
	var phrases [][]string
	for _, text := range []string{"rm", "git", "git push", "git -f", "git rm", "sudo rm", "sudo git push", "sudo -u y", "env rm"} {
		phrases = append(phrases, strings.Fields(text))
	}
	x, named := NewIndex(phrases), 0
	for _, begin := range begins {
		widest := Widest(strings.Fields(begin))
		if widest == nil {
			continue
		}
		named++
		for _, tail := range tails {
			line, err := Parse(begin+" "+tail, "/")
			if err != nil {
				t.Fatal(err)
			}
			for _, phrase := range x.AppendLoose(nil, &line.Commands[0]) {
				if !slices.Contains(x.AppendLoose(nil, widest), phrase) {
					t.Errorf("%q meets %q, but the widest command for %q does not", begin+" "+tail, phrases[phrase], begin)
				}
			}
		}
	}
	if named < 7 {
		t.Errorf("only %d wrappers were seen to name their program", named)
	}
}
