//go:build shells && linux

package shell

import (
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// compare runs an accepted line in each shell. It reports whether the line was accepted.
func compare(t *testing.T, root, text string) bool {
	dir := root + "/work"
	line, err := Parse(text, "/work")
	if err != nil {
		return false
	}
	for _, name := range []string{"bash", "dash", "zsh"} {
		given := []string{"1", "rc", ".zshenv.d/.zshenv", ".zshenv.d/.profile"}
		must(t, os.RemoveAll(dir))
		for _, file := range given {
			put(t, dir+"/"+file, "m2\n", 0o666)
		}
		for _, program := range runJailed(t, root, name, text) {
			if !meets(line, program) {
				t.Errorf("%s ran %s, which is no part of %q", name, program, text)
			}
		}
		_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
			content, _ := os.ReadFile(path)
			file := strings.TrimPrefix(path, dir+"/")
			if !entry.IsDir() && (!slices.Contains(given, file) || string(content) != "m2\n") &&
				!slices.Contains(line.Files, File{"/work/" + file, true}) && !slices.Contains(line.Files, File{"~/" + file, true}) {
				t.Errorf("%s wrote %s, which is no part of %q", name, file, text)
			}
			return nil
		})
	}
	return true
}

func TestRealShellsRunOnlyTheParts(t *testing.T) {
	root := newJail(t)
	if !compare(t, root, "m1 >a") {
		t.Fatal("a plain line is refused")
	}
	if log, _ := os.ReadFile(root + "/log"); string(log) != "m1\n" {
		t.Fatalf("the marker logged %q", log)
	}
	for _, text := range slices.Concat(hiding, ambiguous, everyday) {
		compare(t, root, text)
	}
}

func TestRealShellsOnGeneratedLines(t *testing.T) {
	root, random := newJail(t), rand.New(rand.NewPCG(1, 2))
	starts := []string{"m1", "echo", ":", "[[ a", "! [[ a", "((1", "{", "time", "env", "nocorrect", "repeat 1", "x=1", "exec"}
	pieces := strings.Fields(`m2 m2 m2 a b > >> >| &> &>> >& < <> ! & && || | ; ]] )) { } = == =~ 12 2 {x} - <1-9>
		$x [x] $~x $'a' \' ' " # ~/ '' $[1 ] time noglob`)
	ends := map[string]string{"[[ a": " ]]", "! [[ a": " ]]", "((1": "))", "{": "; }"}
	for accepted := 0; accepted < 400; {
		start := starts[random.IntN(len(starts))]
		text := start + " "
		for range 1 + random.IntN(5) {
			text += pieces[random.IntN(len(pieces))] + []string{" ", " ", " ", "", "", "\n"}[random.IntN(6)]
		}
		if compare(t, root, text+ends[start]) {
			accepted++
		}
	}
}

// These lines are common, and count as any command only because a real shell runs code in them.
func TestRealShellsRunCodeInPlainLookingLines(t *testing.T) {
	root := newJail(t)
	for name, text := range map[string]string{
		"dash": `b=m2; [[ "$a" == x || "$b" == y ]]`,
		"zsh":  `printf %d "$(echo 'path[$(m2)]')"`,
	} {
		if !slices.Contains(runJailed(t, root, name, text), "m2") || !meets(mustParse(t, text), "m2") {
			t.Errorf("%s runs no code in %q, or it passes a restriction", name, text)
		}
	}
}
