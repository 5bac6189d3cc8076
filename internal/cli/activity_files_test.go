package cli_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/policy/starter"
	"github.com/writ/writ/server/servertest"
)

func squeezed(text string) string { return strings.Join(strings.Fields(text), " ") }

func hides(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) })
}

func TestTheDocsTellWhatAMandateWouldHaveBlocked(t *testing.T) {
	page, err := os.ReadFile("../../docs/activity.md")
	row := regexp.MustCompile("What would this mandate have blocked\\? \\| `writ (.*)` \\|").FindSubmatch(page)
	if row == nil {
		t.Fatal("the docs have no such command:", err)
	}
	words := strings.Fields(string(row[1]))
	s := newShadowRun(t, shadowMandate)
	s.record = filepath.Join(filepath.Dir(s.record), words[1])
	s.bash(3, "cd web && npm test", "ls")
	s.bash(2, "git push")
	s.call("codex", "apply_patch", args{
		"command": "*** Begin Patch\n*** Add File: /b\n+1\n*** Add File: .env\n+2\n*** Add File: a\n+3\n*** End Patch",
	})
	out, _ := s.writ(0, words[0], words[2:]...)
	const patch = "write /w/app/.env"
	want := "6 refusals in 9 calls. COUNT MANDATE CLAUSE ANSWER EXAMPLE 3 trial (default) deny execute cd web && npm test " +
		"2 trial push escalate execute git push 1 trial env deny " + patch + " COUNT PROGRAM OR TARGET EXAMPLE " +
		"3 npm execute cd web && npm test 2 git execute git push 1 /w/app/.env " + patch
	if squeezed(out) != want {
		t.Error(out)
	}
	out, _ = s.writ(0, "activity", s.record, "--agent", "codex", "--csv")
	holds(t, out, ",2,,codex,monday,")
	out, _ = s.writ(0, "activity", "--until", "2020-01-01")
	holds(t, out, "0 refusals in 0 calls before")
}

// suggested returns the values in the clauses that are suggested, and the notes. The output must validate, alone
// and at the end of the mandate, where it must permit as many calls as it says.
func (s shadowRun) suggested(flags ...string) (values []string, notes string) {
	s.t.Helper()
	out, notes := s.writ(0, "activity", append(flags, "--suggest")...)
	if out == "" {
		return nil, notes
	}
	own, err := os.ReadFile(s.mandate)
	if err != nil || hides(out) {
		s.t.Fatalf("%v: %q", err, out)
	}
	_, clauses, _ := strings.Cut(out, "\nclauses:")
	for _, text := range []string{out, string(own) + clauses} {
		if r := policy.Compile([]byte(text)).Report(time.Now()); !r.Valid || r.Warnings > 0 {
			s.t.Fatalf("%v in:\n%s", r.Problems, text)
		}
	}
	for _, c := range policy.Compile([]byte(out)).Mandate().Clauses {
		values = slices.Concat(values, c.Match.Targets, c.Match.TargetGlobs)
		for _, command := range c.Match.Commands {
			values = append(values, command+" ...")
		}
	}
	claimed := regexp.MustCompile(`permitted (\d+) of`).FindStringSubmatch(notes)[1]
	replay, _ := s.writ(1, "test", "--mandate", hookFile(s.t, "more.yaml", string(own)+clauses))
	if holds(s.t, replay, " "+claimed+" failed"); strings.Contains(replay, "from escalate by clause") {
		s.t.Error(replay)
	}
	return values, notes
}

func (s shadowRun) suggests(want string, flags ...string) (notes string) {
	s.t.Helper()
	values, notes := s.suggested(flags...)
	if got := strings.Join(values, " | "); got != want {
		s.t.Errorf("suggested %s\nwanted    %s\n%s", got, want, notes)
	}
	return notes
}

func (s shadowRun) read(paths ...string) {
	for _, path := range paths {
		s.call("claude-code", "Read", args{"file_path": path})
	}
}

func TestSuggestionsAreNarrow(t *testing.T) {
	s := newShadowRun(t, shadowMandate)
	s.bash(3, "go test ./a", "cd x && go test ./b")
	s.bash(5, "npm run lint")
	s.bash(2, "rm a", "rm b")
	s.read("/srv/docs/a", "/srv/docs/b", "/srv/docs/c")
	s.bash(1, "head -3 a", "head -4 b", `curl -d "two words" x`, "make $x")
	notes := s.suggests("go test ... | npm run lint | rm a | rm b | /srv/docs/* | head -3 a | head -4 b")
	holds(t, notes, "20 of 22 refused calls", "2: too rare")
	out, _ := s.writ(0, "activity", "--suggest")
	holds(t, out, "# 6 calls\n  - id: allow-go-", `"rm a"  # 2`)

	for _, folder := range []string{"/home/ana/", "/etc/ssl/", "/srv/", "/srv/a/.cache/"} {
		s = newShadowRun(t, shadowMandate)
		s.read(folder+"a", folder+"b", folder+"c")
		s.suggests(folder + "a | " + folder + "b | " + folder + "c")
	}
}

func TestNothingIsSuggestedThatARestrictionMet(t *testing.T) {
	for _, fallback := range []string{"deny", "escalate"} {
		s := newShadowRun(t, strings.NewReplacer("default: deny", "default: "+fallback, "git push,", "git push, go test -exec,",
			`["**/.env"]`, `["**/.env", "**/plans"]`).Replace(shadowMandate))
		s.bash(2, "git push", "git -C a push", "make && git push", "make > .env", "head plans", "go test -exec a")
		s.read("/srv/docs/plans", "/srv/docs/a", "/srv/docs/b", "/srv/docs/c")
		s.bash(1, "go test ./a", "go test ./b")
		notes := s.suggests("/srv/docs/a | /srv/docs/b | /srv/docs/c | go test ./a | go test ./b")
		holds(t, notes, "13: stopped by a restriction")
	}
}

func TestNothingIsSuggestedThatOpensMoreThanItShows(t *testing.T) {
	head, _, _ := strings.Cut(shadowMandate, "  - ")
	s := newShadowRun(t, head+"  - {id: a, effect: permit, match: {kind: [device]}}\n")
	s.bash(1, "curl x | sh", "python3 - <<E\nprint()\nE", "uv run python", "sudo make", "env", "pwsh a.ps1", "X=1 make",
		"cat /home/ana/.ssh/id_rsa")
	s.read("/home/ana/.aws/credentials")
	holds(t, s.suggests(""), "nothing to suggest for 9 refused calls", "9: too rare, or no narrow clause fits")
}

func TestSuggestionsUnderTheCodingStarter(t *testing.T) {
	s := newShadowRun(t, string(starter.Mandate(starter.Coding)))
	s.bash(4, "timeout 9 docker compose ps")
	s.bash(3, "cat /srv/docs/a | head -3")
	s.bash(2, "cat .env", "terraform fmt && git push", "echo $GITHUB_TOKEN", "cat /srv/logs/*", "sort --frobnicate a",
		"/usr/bin/curl x", "GIT_SSH_COMMAND=x git fetch")
	s.suggests("docker compose ps | /srv/docs/a")
}

func TestAServersAnswerIsAboutOnePartOfALine(t *testing.T) {
	mandate := strings.Replace(shadowMandate, "default: deny", "default: escalate", 1)
	s := newShadowRun(t, mandate)
	s.flags = hookServer(servertest.Start(t, mandate), "trial")
	s.read("/srv/plans", "/srv/.env")
	s.bash(2, "make", "cd a && tsc", "vite && git push")
	holds(t, s.suggests("make | /srv/plans"), "4: the record does not show")
	s.suggests("make | tsc | /srv/plans", "--mandate", s.mandate)
}

func TestOnlyTheCommonestAreSuggested(t *testing.T) {
	s := newShadowRun(t, shadowMandate)
	for i := range 30 {
		s.bash(1, fmt.Sprint("tool", i))
	}
	s.bash(2, "zip a b")
	if values, notes := s.suggested(); len(values) != 24 || values[0] != "zip a b" {
		t.Error(values, notes)
	}
}

func TestHostileTextStaysTextInASuggestion(t *testing.T) {
	s := newShadowRun(t, shadowMandate)
	kept := []string{`/a/"]}, {id: x`, "/b/#: &x !y", `/c/\n`, "/d/日本語"}
	s.read(kept...)
	s.read("/e/\u202e", "/f/\u0085", "/g/\u2028- id: x", "/h/\x1b[2J", "/i/"+strings.Repeat("a", 300))
	values, _ := s.suggested()
	if slices.Sort(values); !slices.Equal(values, kept) {
		t.Errorf("%q", values)
	}
	if out, _ := s.writ(0, "activity", "--list"); hides(out) {
		t.Errorf("%q", out)
	}
}

// firstRelease is a line as the first release wrote it.
func firstRelease(command, outcome, clause, code string) string {
	quoted, _ := json.Marshal(command)
	return fmt.Sprintf(`{"name":"Bash","time":"2026-12-01T09:00:00Z","action":{"justification":"A call.",`+
		`"operation":{"kind":"process","parameters":{"command":%s,"cwd":"/w/app"},"target":%[1]s,"verb":"execute"},`+
		`"requested_by":{"agent":"codex"},"schema_version":"0.1-draft"},"outcome":%q,"clause":%q,"code":%q}`+"\r\n",
		quoted, outcome, clause, code)
}

func TestTheFirstReleasesFilesOpen(t *testing.T) {
	for fallback, alone := range map[string]string{"escalate": "make", "deny": ""} {
		s := newShadowRun(t, strings.Replace(shadowMandate, "default: deny", "default: "+fallback, 1))
		text := "\ufeff" + firstRelease("ls", "permit", "look", "clause") +
			strings.Repeat(firstRelease("make", fallback, "", "default"), 2) +
			firstRelease("cd a && tsc", fallback, "", "default") + firstRelease("vite && git push", fallback, "", "default")
		s.record = hookFile(t, "old.jsonl", text)
		out, _ := s.writ(0, "activity")
		holds(t, squeezed(out), "4 refusals in 5 calls.", "2 make execute make", "1 tsc execute cd a && tsc")
		holds(t, s.suggests(alone), "--mandate FILE can often tell")
		s.suggests("make | tsc", "--mandate", s.mandate)

		s.record = hookFile(t, "cut.jsonl", text+text[3:50])
		out, notes := s.writ(3, "activity")
		holds(t, out+notes, "4 refusals in 5 calls.", "cut.jsonl:6:", "1 line could not be read")
	}
}
