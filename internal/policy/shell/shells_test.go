//go:build shells

package shell

import (
	"context"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// sandbox is a folder whose programs m1 and m2 only log that they ran. It is the whole of $PATH and $HOME.
func sandbox(t *testing.T) (root string) {
	root = t.TempDir()
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	check(os.Mkdir(root+"/bin", 0o700))
	for _, name := range strings.Fields("bash dash zsh env find timeout") {
		path, err := exec.LookPath(name)
		check(err)
		// Not a link: zsh's >=env would write through it.
		check(os.WriteFile(root+"/bin/"+name, []byte("#!/bin/sh\nexec "+path+" \"$@\"\n"), 0o700))
	}
	for _, name := range []string{"m1", "m2"} {
		check(os.WriteFile(root+"/bin/"+name, []byte("#!/bin/sh\necho "+name+" >>'"+root+"/log'\n"), 0o700))
	}
	return root
}

// compare runs an accepted line in each shell. It reports whether the line was accepted.
func compare(t *testing.T, root, text string) bool {
	dir := root + "/work"
	line, err := Parse(text, dir)
	if err != nil {
		return false
	}
	for _, name := range []string{"bash", "dash", "zsh"} {
		given := []string{"1", "rc", ".zshenv.d/.zshenv", ".zshenv.d/.profile"}
		_, _ = os.RemoveAll(dir), os.Remove(root+"/log")
		if err := os.MkdirAll(dir+"/.zshenv.d", 0o700); err != nil {
			t.Fatal(err)
		}
		for _, file := range given {
			if err := os.WriteFile(dir+"/"+file, []byte("m2\n"), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		shell := exec.CommandContext(ctx, name, "-c", text)
		shell.Dir, shell.Env = dir, []string{"PATH=" + root + "/bin", "HOME=" + dir, "LANG=C.UTF-8"}
		shell.WaitDelay = time.Minute
		_, _ = shell.CombinedOutput() // It waits for background commands, which hold the pipe. Many lines fail.
		cancel()
		if shell.ProcessState == nil {
			t.Fatalf("%s did not start", name)
		}
		log, _ := os.ReadFile(root + "/log")
		for _, program := range strings.Fields(string(log)) {
			if !meets(line, program) {
				t.Errorf("%s ran %s, which is no part of %q", name, program, text)
			}
		}
		_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
			content, _ := os.ReadFile(path)
			file := strings.TrimPrefix(path, dir+"/")
			if !entry.IsDir() && (!slices.Contains(given, file) || string(content) != "m2\n") &&
				!slices.Contains(line.Files, File{path, true}) && !slices.Contains(line.Files, File{"~/" + file, true}) {
				t.Errorf("%s wrote %s, which is no part of %q", name, file, text)
			}
			return nil
		})
	}
	return true
}

func TestRealShellsRunOnlyTheParts(t *testing.T) {
	root := sandbox(t)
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
	root, random := sandbox(t), rand.New(rand.NewPCG(1, 2))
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
