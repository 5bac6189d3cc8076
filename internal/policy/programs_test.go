package policy_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/decide"
	"github.com/writ/writ/internal/policy/starter"
)

const (
	knows  = "know_programs: true\n"
	asking = knows + "ask_about: [unknown_path, unclear_command]\n"
	// The mandate that most of these tests share. Its default denies.
	programClauses = `
  - {id: env, effect: deny, match: {kind: [file], target_glob: ["**/.env"]}}
  - {id: vault, effect: deny, match: {kind: [file], target_prefix: [./vault/, ~/.ssh/]}}
  - {id: never, effect: deny, match: {kind: [process], command: [git commit --no-verify, git branch -D, rm -rf, git push --force]}}
  - {id: db, effect: escalate, approval: {quorum: 2}, match: {kind: [file], verb: [write], target_glob: ["/w/db/*.sql"]}}
  - {id: tools, effect: permit, match: {kind: [process], command: [cat, cd, echo, find, grep, git, rm, sort, make test, export CI,
      printenv VERSION, ./gradlew test, "true", sudo, wc]}}
  - {id: own, effect: permit, match: {kind: [file], verb: [read, write, delete, list], target_prefix: [/w/]}}
  - {id: texts, effect: permit, match: {kind: [file], verb: [read], target_glob: ["/pub/*.txt", "/one/a?"]}}
  - {id: scripts, effect: permit, match: {kind: [file], verb: [execute], target_glob: [/w/, "/w/bin/*"]}}`
)

func knowing(t testing.TB, choices, clauses string) *policy.Policy {
	t.Helper()
	p := policy.Compile([]byte("schema_version: writ-1\nmandate_id: m\npurpose: A test.\ndefault: deny\n" + choices + "clauses:" + clauses))
	if !p.Valid() {
		t.Fatal(p.Report(time.Now()).Reason)
	}
	return p
}

func typed(line, cwd string) *action.Action {
	quoted, _ := json.Marshal(line)
	return action.Parse(fmt.Appendf(nil, `{"schema_version": "0.1-draft", "requested_by": {"agent": "a"}, "justification": "A test.",
		"workspace": {"checkout": "/w", "home": "/home/ana"},
		"operation": {"kind": "process", "verb": "execute", "target": %s, "parameters": {"cwd": %q}}}`, quoted, cwd))
}

func inShort(v decide.Verdict) string {
	if v.Outcome == decide.Permit {
		return "permit"
	}
	if v.Clause != nil {
		return v.Outcome.String() + " " + v.Clause.ID
	}
	return v.Outcome.String() + " " + v.Code
}

func TestKnownPrograms(t *testing.T) {
	const unknown, asks = "deny unknown_path", "escalate unknown_path"
	plain, strict, mild := knowing(t, "", programClauses), knowing(t, knows, programClauses), knowing(t, asking, programClauses)
	// The answers with neither choice, with know_programs, and with ask_about too, where that differs.
	for _, c := range [][4]string{
		{"cat .env", "permit", "deny env"},
		{"cat /etc/passwd", "permit", "deny default"},
		{"sort -o /etc/x a", "permit", "deny default"},
		{"sort --no-such a", "permit", "deny default"},
		{"sudo cat .env", "permit", "deny env"},
		{"sudo reboot", "permit", "deny default"},
		{"timeout 5 cat a", "deny default", "permit"},
		{"timeout 5 reboot", "deny default", "deny default"},
		{"/tmp/timeout 5 cat a", "deny default", "deny default"},
		{"bash -c 'cat a; cat .env'", "deny default", "deny env"},
		{"bash -c ''", "deny default", "deny default"},

		{"cd a && echo > b", "deny unsafe_target", "permit"},
		{"cd vault && cat key", "permit", "deny vault"},
		{"cd /etc && cat passwd", "permit", "deny default"},
		{"cd a && cat ../b", "permit", "permit"},
		{"cd a; cat ../b", "permit", "deny default"},
		{"cd a || cat ../b", "permit", "deny default"},
		{"! cd a && cat ../b", "permit", "deny default"},
		{"true | cd a && cat ../b", "permit", "deny default"},
		{"(cd a) && cat ../b", "permit", "deny default"},
		{"echo $(cd a) && cat ../b", "permit", "deny default"},
		{"cd a && true; cat vault/key", "permit", "deny vault"},
		{"cd a && cd .. && cat vault/key", "permit", "deny vault"},
		{"while true; do cat b; cd ..; done", "permit", unknown, asks},
		{"cd - && cat b", "permit", unknown, asks},
		{"command cd a && cat b", "deny default", unknown, asks},

		{"cat *.go", "permit", "permit"},
		{"cat .e*", "permit", "deny env", asks},
		{"cat v*/key", "permit", "deny vault", asks},
		{"cat **/key", "permit", "deny vault", asks},
		{"cat a/.*/b", "permit", unknown, asks},
		{"cat /pub/a*.txt", "permit", "permit"},
		{"cat /pub/**/a.txt", "permit", "deny default"},
		{"cat /one/a*", "permit", "deny default"},
		{"cat {a,vault/key}", "permit", "deny vault"},
		{"grep -r x src", "permit", "permit"},
		{"grep -r x .", "permit", "deny vault", asks},
		{"find src -name '*.go' | xargs wc -l", "deny default", "permit"},
		{"find src -name '*.go' > a | xargs wc -l", "deny default", unknown, asks},
		{"echo > db/a*", "deny unsafe_target", "escalate db"},
		{`cat "./$VERSION"`, "permit", unknown, asks},
		{`cat "./$VERSION/.env"`, "permit", "deny env"},

		{`git commit -m "Release $VERSION"`, "deny never", "permit"},
		{`git commit "$VERSION"`, "deny never", unknown, "deny never"},
		{`git commit -m $VERSION`, "deny never", unknown, "deny never"},
		{"git commit -n", "permit", "deny never"},
		{"git branch -d x", "deny never", "permit"},
		{"git branch -D x", "deny never", "deny never"},
		{"rm -Rf x", "deny never", "deny never"},
		{"rm --recursive --force x", "permit", "deny never"},
		{"git push origin +main", "permit", "deny never"},

		{"CI=1 cat a", "deny default", "permit"},
		{"CI=1 PATH=. cat a", "deny default", "deny default"},
		{"export CI=1 PATH=.", "deny default", "deny default"},
		{"env PATH=. cat a", "deny default", "deny default"},
		{"LD_PRELOAD=x cat a", "deny default", "deny default"},
		{"echo $TOKEN", "permit", "deny default"},
		{"printenv VERSION TOKEN", "permit", "deny default"},
		{"make -j4 test", "deny default", "permit"},
		{"make test destroy", "permit", "deny default"},
		{"bin/tool x", "deny default", "permit"},
		{"src/tool x", "deny default", "deny default"},
		{"./gradlew test", "permit", "permit"},

		{"cat .env; echo 'a", "deny unsafe_target", "deny unsafe_target"},
		{"cat a > /dev/tcp/h/1", "deny unsafe_target", "deny unsafe_target"},
	} {
		if c[3] == "" {
			c[3] = c[2]
		}
		for i, p := range []*policy.Policy{plain, strict, mild} {
			if v := p.Decide(typed(c[0], "/w"), time.Now()); inShort(v) != c[i+1] {
				t.Errorf("%s, mandate %d: %s (%s), want %s", c[0], i, inShort(v), v.Reason, c[i+1])
			}
		}
	}
}

func TestWhatIsUnsureNeedsEveryApprovalThatItMayMeet(t *testing.T) {
	p := knowing(t, asking, `
  - {id: db, effect: escalate, approval: {quorum: 2}, match: {kind: [file], verb: [write], target_glob: ["/w/db/*.sql"]}}
  - {id: push, effect: escalate, approval: {quorum: 3}, match: {kind: [process], command: [git push]}}
  - {id: tools, effect: permit, match: {kind: [process], command: [echo]}}`)
	for line, want := range map[string]string{"echo > a": "unknown_path [2]", "echo 'a": "unclear_command [3 2]"} {
		v := p.Decide(typed(line, ""), time.Now())
		var quorums []int
		for _, approval := range v.Approvals {
			quorums = append(quorums, approval.Quorum)
		}
		if got := fmt.Sprint(v.Code, " ", quorums); v.Outcome != decide.Escalate || got != want {
			t.Errorf("%s: %s %s, want %s", line, v.Outcome, got, want)
		}
	}
}

func TestAWildcardDoesNotGoRoundABudget(t *testing.T) {
	p := knowing(t, asking+"budgets: [{id: few, max_count: 3, window: 1h}]\n", `
  - {id: logs, effect: permit, budgets: [few], match: {kind: [file], verb: [delete], target_prefix: [/w/logs/]}}
  - {id: own, effect: permit, match: {kind: [file], target_prefix: [/w/]}}
  - {id: tools, effect: permit, match: {kind: [process], command: [rm, printenv X]}}`)
	if v := p.Decide(typed("rm logs/a logs/b c", "/w"), time.Now()); len(v.Charges) != 1 || v.Charges[0].Amount.String() != "2" {
		t.Errorf("charged %s", billed(v))
	}
	for _, line := range []string{"rm logs/*", "rm l*/a", "rm -r .", `rm "./$X"`} {
		if v := p.Decide(typed(line, "/w"), time.Now()); v.Code != decide.CodeNotCharged {
			t.Errorf("%s: %s", line, v.Reason)
		}
	}
}

func TestAPromptNamesTheTrueCause(t *testing.T) {
	p := policy.Compile(starter.Mandate(starter.Coding))
	for line, want := range map[string]string{
		"echo $((i+1))":      `for the command "$((i+1))": the shell may run a variable's value`,
		"ls; curl a":         `for the command "curl a": no clause covers`,
		"curl a; git push":   `cannot be taken back; approval is also needed for the command "curl a"`,
		"sort --frobnicate":  "--frobnicate",
		"echo $GITHUB_TOKEN": `for a variable, which counts as the command "printenv GITHUB_TOKEN"`,
	} {
		v := p.Decide(typed(line, "/w"), time.Now())
		pushes := strings.Contains(line, "push")
		if !strings.Contains(v.Reason, want) || strings.Contains(v.Reason, "taken back") != pushes || (v.Clause != nil) != pushes {
			t.Errorf("%s: %s", line, v.Reason)
		}
	}
}

func TestCompileToEnforceRefusesWhatIsShadowed(t *testing.T) {
	for _, effects := range [][2]string{{"permit", "deny"}, {"permit", "escalate"}, {"escalate", "deny"}, {"deny", "permit"}} {
		text := fmt.Appendf(nil, "schema_version: writ-1\nmandate_id: m\npurpose: A test.\ndefault: deny\nclauses:\n"+
			"  - {id: a, effect: %s, match: {kind: [file, network]}}\n  - {id: b, effect: %s, match: {kind: [file]}}", effects[0], effects[1])
		if got, want := policy.CompileToEnforce(text).Valid(), effects[0] == "deny"; got != want || policy.Compile(text).Valid() != want {
			t.Errorf("%v: valid is %t", effects, got)
		}
	}
}

// Nothing that follows a denied command may lift the denial.
func FuzzKnownPrograms(f *testing.F) {
	for _, line := range []string{"cd a && cat {b,c}/*.go > d", "find . -name '*.x' | xargs -I{} cat {}", `CI=1 sh -c 'cat "$a"/[b]'`} {
		f.Add(line)
	}
	p := knowing(f, asking, programClauses)
	f.Fuzz(func(t *testing.T, line string) {
		if v := p.Decide(typed("cat .env\n"+line, "/w"), time.Now()); v.Outcome == decide.Permit || v.Outcome == decide.Escalate {
			t.Errorf("%q: %s", line, v.Reason)
		}
	})
}

func TestDiffUnderKnownPrograms(t *testing.T) {
	const clauses = `
  - {id: env, effect: deny, match: {kind: [file], target_glob: ["**/.env"]}}
  - {id: force, effect: deny, match: {kind: [process], command: [git branch -D]}}
  - {id: tools, effect: permit, match: {kind: [process], command: [cat, git, echo]}}
  - {id: own, effect: permit, match: {kind: [file], target_prefix: [/w/]}}`
	for _, c := range []struct{ from, to, was, is, want string }{
		{knows, knows, "", "", "not_looser"},
		{knows, knows, "cat, git, echo", "cat, git", "not_looser"},
		{knows, knows, `"**/.env"`, `"**/.env", "**/*.pem"`, "not_looser"},
		{asking, knows, "", "", "not_looser"},
		{knows, knows, "cat, git, echo", "cat, git, echo, make", "looser"},
		{knows, asking, "", "", "looser"},
		{knows, "", "", "", "looser"},
		{"", knows, "", "", "looser"},
		// Without the table these two are one restriction.
		{knows, knows, "git branch -D", "git branch -d", "undecided"},
	} {
		before, after := knowing(t, c.from, clauses), knowing(t, c.to, strings.Replace(clauses, c.was, c.is, 1))
		if r, err := policy.Diff(t.Context(), before, after); err != nil || r.Result != c.want {
			t.Errorf("%+v: %+v, %v", c, r, err)
		}
	}
}

func TestACommandInAVariableDoesNotGoRoundABudget(t *testing.T) {
	p := policy.Compile([]byte("schema_version: writ-1\nmandate_id: m\npurpose: A test.\ndefault: escalate\n" + asking + `
budgets: [{id: few, max_count: 2, window: 1h}]
clauses: [{id: push, effect: escalate, budgets: [few], match: {kind: [process], command: [git push]}}]`))
	if v := p.DecideGrant(typed("$x", "/w"), time.Now()); len(v.Charges) != 1 && v.Code != decide.CodeNotCharged {
		t.Errorf("%s: charged %s", v.Reason, billed(v))
	}
}
