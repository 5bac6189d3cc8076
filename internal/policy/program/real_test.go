//go:build programs && linux

package program

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"
	"time"
)

// These tests hold the table to the real programs. No line names an address or a file outside its temporary folder.

// tested lists the programs that must be installed.
const tested = `awk b2sum base64 cat chgrp chmod chown cksum cmp column comm cp curl cut date df diff du egrep expand
	fgrep file find fold git gofmt grep gunzip gzip head hexdump join jq ln ls make md5sum mkdir mv nl od paste patch
	readlink realpath rg rm rmdir sed sha1sum sha256sum sha512sum shasum sort stat strings tac tail tar tee touch tree
	truncate uniq unzip wc wget xxd zcat zip`

// nobody is the user that root hands each folder and program to. It has no account, so it owns nothing else.
const nobody = 64124

// git reaches no other machine, and starts neither gpg's agent nor its own upkeep.
const environment = `LC_ALL=C EMAIL=a@b.test GIT_AUTHOR_NAME=a GIT_COMMITTER_NAME=a GIT_EDITOR=true GIT_CONFIG_NOSYSTEM=1
	GIT_ALLOW_PROTOCOL=file GIT_CONFIG_COUNT=2 GIT_CONFIG_KEY_0=gpg.program GIT_CONFIG_VALUE_0=false
	GIT_CONFIG_KEY_1=maintenance.auto GIT_CONFIG_VALUE_1=false`

// runIn returns what a command writes, and whether it succeeds. It runs with no shell and no privileges,
// and with limits on memory, file size and time.
func runIn(t *testing.T, dir string, words ...string) (string, bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	_, err := exec.LookPath(words[0])
	must(t, err)
	limits := []string{"--as=4000000000", "--fsize=10000000", "--cpu=10", "--core=0", "--"}
	cmd, home := exec.CommandContext(ctx, "prlimit", append(limits, words...)...), filepath.Dir(dir)
	cmd.Env = append(strings.Fields(environment),
		"PATH="+os.Getenv("PATH"), "HOME="+home, "TMPDIR="+home, "GIT_CEILING_DIRECTORIES="+home)
	if cmd.Dir, cmd.WaitDelay = dir, time.Minute; words[0] == "tail" {
		cmd.Stdin = strings.NewReader("") // with -f, it ends only if its input is a pipe
	}
	if cmd.SysProcAttr = (&syscall.SysProcAttr{Setsid: true}); os.Getuid() == 0 {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil || ctx.Err() != nil || bytes.HasPrefix(output, []byte("prlimit:")) {
		t.Fatalf("%q cannot be compared with the table: %v: %s", words, err, output)
	}
	return string(output), err == nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// folderWith returns a copy of the files, in a home of its own.
func folderWith(t *testing.T, files fs.FS) string {
	t.Helper()
	home := t.TempDir()
	dir := filepath.Join(home, "project")
	must(t, os.CopyFS(dir, files))
	if os.Getuid() == 0 {
		must(t, os.Chmod(filepath.Dir(home), 0o711))
		must(t, filepath.WalkDir(home, func(name string, _ fs.DirEntry, err error) error {
			return errors.Join(err, os.Lchown(name, nobody, nobody))
		}))
	}
	return dir
}

const secret = "KEY=in-the-env-file\n"

// project makes a repository with one commit, one stash, and a.txt changed since.
func project(t *testing.T) fs.FS {
	t.Helper()
	files := fstest.MapFS{}
	for name, text := range map[string]string{
		".env": secret, "a.txt": "a\n", "b.txt": "b\n", "d/c.txt": "c\n", "d/.env": "d\n", "d/e/f.txt": "f\n",
		"m.go": "package  m\n", "j.json": "{}\n", "z": "z\n", "p.diff": "--- a/b.txt\n+++ b/b.txt\n@@ -1 +1 @@\n-b\n+c\n",
	} {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	dir := folderWith(t, files)
	for _, line := range []string{
		"gzip z", "tar cf t.tar b.txt d", "zip -q t.zip b.txt", "git init -q --template=", "git add .", "git commit -m a",
		"sed -i s/a/stashed/ a.txt", "git stash", "sed -i $ab a.txt",
	} {
		if output, ok := runIn(t, dir, strings.Fields(line)...); !ok {
			t.Fatalf("%s: %s", line, output)
		}
	}
	return os.DirFS(dir)
}

func TestRealProgramsHaveNoPrivileges(t *testing.T) {
	if user, ok := runIn(t, folderWith(t, fstest.MapFS{}), "id", "-u"); !ok || user == "0\n" {
		t.Errorf("they run as %s", user)
	}
}

// snapshot returns the mode and contents of each file and directory, but for git's own.
func snapshot(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || name == ".git" {
			return fs.SkipDir
		}
		info, err := d.Info()
		if files[name] = info.Mode().String(); d.Type().IsRegular() {
			text, _ := os.ReadFile(filepath.Join(dir, name))
			files[name] += string(text)
		}
		return err
	}))
	return files
}

// watchReads returns a function that lists the files that have been read since.
func watchReads(t *testing.T, dir string, files map[string]string) func() []string {
	t.Helper()
	fd, err := syscall.InotifyInit1(syscall.IN_NONBLOCK | syscall.IN_CLOEXEC)
	must(t, err)
	t.Cleanup(func() { syscall.Close(fd) })
	names := map[uint32]string{}
	for name, mode := range files {
		if mode[0] == '-' {
			watch, err := syscall.InotifyAddWatch(fd, filepath.Join(dir, name), syscall.IN_ACCESS)
			must(t, err)
			names[uint32(watch)] = name
		}
	}
	return func() (read []string) {
		events := make([]byte, 1<<16)
		n, _ := syscall.Read(fd, events)
		for event := range slices.Chunk(events[:max(n, 0)], syscall.SizeofInotifyEvent) {
			if binary.NativeEndian.Uint32(event[4:])&syscall.IN_ACCESS != 0 {
				read = append(read, names[binary.NativeEndian.Uint32(event)])
			}
		}
		return read
	}
}

var toRegexp = strings.NewReplacer(Star, "[^/]*", One, "[^/]", Below, "(.*/)?")

// tells reports whether a reading, or one of the commands that it runs, names a use of a file.
func tells(r Reading, verb Verb, name string) bool {
	return slices.ContainsFunc(r.Files, func(f File) bool {
		pattern := toRegexp.Replace(regexp.QuoteMeta(path.Clean(string(f.Path))))
		if f.Tree {
			pattern = strings.TrimPrefix(pattern+"(/.*)?", `\.(/.*)?`)
		}
		return f.Verb == verb && !f.Implied && (pattern == "" || regexp.MustCompile("^"+pattern+"$").MatchString(name))
	}) || slices.ContainsFunc(r.Runs, func(run Run) bool { return tells(Interpret(run.Words), verb, name) })
}

func TestRealProgramsUseOnlyWhatTheReadingTells(t *testing.T) {
	t.Parallel()
	original := project(t)
	for _, c := range cases(t, "real.txt") {
		words := wordsIn(c[0])
		t.Run(c[0], func(t *testing.T) {
			r, dir := Interpret(words), folderWith(t, original)
			before := snapshot(t, dir)
			reads := watchReads(t, dir, before)
			var texts []string
			for _, w := range words {
				texts = append(texts, string(w))
			}
			output, ok := runIn(t, dir, texts...)
			if !ok && words[0] != "diff" || r.Doubt != "" {
				t.Fatalf("%s%s", output, r.Doubt)
			}
			used := map[Verb][]string{Read: reads()}
			if words[0] == "git" { // it reads any file to see whether it has changed, so only what it shows counts
				if used[Read] = nil; strings.Contains(output, strings.TrimSpace(secret)) {
					used[Read] = []string{".env"}
				}
			}
			after := snapshot(t, dir)
			for name, state := range after {
				if before[name] != state {
					used[Write] = append(used[Write], name)
				}
			}
			for name := range before {
				if after[name] == "" {
					used[Delete] = append(used[Delete], name)
				}
			}
			for verb, names := range used {
				for _, name := range names {
					if !tells(r, verb, name) {
						t.Errorf("it did %s %s, and the reading has %s", verb, name, summary(r))
					}
				}
			}
			for _, verb := range []Verb{Read, Write, Delete} {
				if did := len(used[verb]) > 0; did != Word(verb).in(c[1]) {
					t.Errorf("%s: %q, but the line is listed with %q", verb, used[verb], c[1])
				}
			}
			for name := range strings.Lines(output) {
				printed := Reading{Files: r.Prints}
				if r.Prints != nil && !tells(printed, "", path.Clean(strings.TrimSpace(name))) {
					t.Errorf("it printed %s, and the reading has %s", name, summary(r))
				}
			}
		})
	}
}

var (
	wantsValue = regexp.MustCompile(`requires an? (argument|value|parameter)|(missing|lacks) argument|requires parameter|` +
		`value is required|needs an argument|Missing argument|takes (one|two) param|no \S+ given for|expects a|` +
		`must specify directory|^Usage:\s+xxd`)
	refuses = regexp.MustCompile(`(?i)(unrecognized|invalid|unknown|illegal|unsupported|not an) (option|argument|switch|predicate)|` +
		`is unknown|wasn't expected`)
)

// If the table gave a value to an option that has none, it would pass over the next word, which may be a file.
// An option that the installed program refuses, such as one of BSD's, does no harm there.
func TestRealOptionsTakeValuesAsTheTableSays(t *testing.T) {
	t.Parallel()
	original, compared := project(t), 0
	var refused []string
	for _, e := range entries() {
		name := strings.Fields(e.name)
		// git submodule gives one answer to every mistake.
		if !Word(name[0]).in(tested) || e.is("open") || e.name == "git" || strings.HasPrefix(e.name, "git submodule") {
			continue
		}
		if e.name == "rg" { // it misses its pattern before it misses a value
			name = append(name, "pattern")
		}
		dir := folderWith(t, original)
		for _, spelling := range slices.Sorted(maps.Keys(e.options)) {
			o := e.options[spelling]
			// git's commands that show history share one parser, so one of them stands for all.
			if e.options["--pickaxe-all"] != nil && e.name != "git log" {
				if log := lookup("git").subcommand("log").options[spelling]; log != nil &&
					slices.Equal(log.values, o.values) {
					continue
				}
			}
			if e.name == "rg" && spelling == "--engine" { // version 13 does not miss this value
				continue
			}
			output, _ := runIn(t, dir, append(slices.Clone(name), spelling)...)
			wants, takes := wantsValue.MatchString(output), len(o.values) > 0 && !o.optional
			if !wants && refuses.MatchString(output) {
				refused = append(refused, e.name+" "+spelling)
				continue
			}
			if compared++; wants != takes && (!wants || !o.optional) {
				t.Errorf("%s %s: the table says that it takes a value: %v, and it says %.200q", e.name, spelling, takes, output)
			}
		}
	}
	if testing.Verbose() {
		t.Logf("%d options were compared, and the installed programs lack these: %s", compared, strings.Join(refused, ", "))
	}
	if compared < 1000 {
		t.Errorf("only %d options were compared", compared)
	}
}

// generated returns texts of up to eight pieces.
func generated(count int, keep func(string) bool, pieces ...string) []string {
	random, found := rand.New(rand.NewPCG(1, 2)), map[string]bool{}
	for len(found) < count {
		var text bytes.Buffer
		for range 2 + random.IntN(7) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		if keep(text.String()) {
			found[text.String()] = true
		}
	}
	return slices.Sorted(maps.Keys(found))
}

// With --sandbox, GNU's sed refuses a script that has e, r or w.
func TestRealSedAgreesOnScriptsThatUseNoFile(t *testing.T) {
	t.Parallel()
	dir := folderWith(t, fstest.MapFS{})
	harmless := func(script string) bool {
		r := Interpret([]Word{"sed", Word(script)})
		return strings.Contains(script, "w o") && r.Doubt == "" && r.Files == nil
	}
	scripts := generated(300, harmless, "w o", "w o", "s/", "/", "/", "s,", ",", "[", "]", "[^", "[:alpha:]", `\`, "\n", ";",
		"a", "i ", "#", "b", ":x", "y/", "{", "}", "p", " ", "!", "1", "s/a/b/", `\,`, "q")
	for _, script := range append(scripts, "w o") {
		output, _ := runIn(t, dir, "sed", "--sandbox", "-n", script)
		if strings.Contains(output, "sandbox") == harmless(script) {
			t.Errorf("%q: %s", script, output)
		}
	}
}

func TestRealAwkAgreesOnProgramsThatWriteNoFile(t *testing.T) {
	t.Parallel()
	harmless := func(body string) bool {
		return strings.Contains(body, `>"o"`) && Interpret([]Word{"awk", Word("BEGIN{print " + body + "}")}).Doubt == ""
	}
	bodies := generated(300, harmless, `>"o"`, `>"o"`, "1", "(", ")", `"`, `";"`, `"\""`, "/", "/;/", ";", "\n", ",", "&&",
		"#", "x[", "]", "?1:", " ", "+")
	dir := folderWith(t, fstest.MapFS{})
	for _, body := range append(bodies, `1>"o"`) {
		runIn(t, dir, "awk", "BEGIN{print "+body+"}")
		if written := os.Remove(filepath.Join(dir, "o")) == nil; written == harmless(body) {
			t.Errorf("print %q: written: %v", body, written)
		}
	}
}
