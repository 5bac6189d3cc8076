package policy_test

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/decide"
)

// writ1 takes clauses such as "permit process command: [git]", and names them c0, c1 and so on.
// What follows a " ++ " is added to the clause.
func writ1(top string, clauses ...string) *policy.Policy {
	text := "schema_version: writ-1\nmandate_id: m\npurpose: A test.\nnot_valid_after: 2030-01-01T00:00:00Z\n" + top + "\nclauses:\n"
	for i, clause := range clauses {
		clause, more, _ := strings.Cut(clause, " ++ ")
		parts := append(strings.SplitN(clause, " ", 3), "")
		text += f("- {id: c%d, effect: %s, match: {kind: [%s], %s}, %s}\n", i, parts[0], parts[1], parts[2], more)
	}
	return policy.Compile([]byte(text))
}

func ask(kind, target, parameters string) *action.Action {
	if parameters != "" {
		parameters = `,"parameters":` + parameters
	}
	quoted, _ := json.Marshal(target)
	return action.Parse([]byte(f(`{"schema_version":"0.1-draft","requested_by":{"agent":"bot"},"justification":"j",`+
		`"operation":{"kind":%q,"verb":"run","target":%s%s}}`, kind, quoted, parameters)))
}

func mustBeValid(t testing.TB, p *policy.Policy) *policy.Policy {
	t.Helper()
	if !p.Valid() {
		t.Fatal(p.Report(now).Reason)
	}
	return p
}

func summary(v decide.Verdict) string {
	if v.Code == decide.CodeClause {
		return v.Outcome.String() + " " + v.Clause.ID
	}
	return v.Outcome.String() + " " + v.Code
}

func TestWrit1Decisions(t *testing.T) {
	type row struct{ kind, target, parameters, want string }
	const cwd = `{"cwd":"/w"}`
	for name, c := range map[string]struct {
		clauses []string
		rows    []row
	}{
		"command lines": {
			[]string{`deny file target_glob: ["**/.env"]`, "escalate process command: [git push]", "permit process command: [git, head]", "permit file target_prefix: [/w/]"},
			[]row{
				{"process", "git add a && git push", "", "escalate c1"},
				{"process", "git log | head -3", "", "permit c2"},
				{"process", `git commit -m "a; b"`, "", "permit c2"},
				{"process", "gitk", "", "deny default"},
				{"process", "git log; curl x", "", "deny default"},
				{"process", "git log $(curl x)", "", "deny default"},
				{"process", "git -C x push", "", "escalate c1"},
				{"process", "git $X", "", "escalate c1"},
				{"process", "sudo git push", "", "deny default"},
				{"process", "A=1 git log", "", "deny default"},
				{"process", "git diff ../a/../b", "", "permit c2"},
				{"process", "git log 2>&1 >/dev/null", "", "permit c2"},
				{"process", "git log 'a", "", "deny unsafe_target"},
				{"process", "# nothing", "", "deny default"},
				{"process", "> a", cwd, "deny default"},
				{"process", "head a > b", cwd, "permit c2"},
				{"process", "head a > /etc/b", cwd, "deny default"},
				{"process", "head a > .env", cwd, "deny c0"},
				{"process", "head < .ENV", cwd, "deny c0"},
				{"process", "head a > b", "", "deny unsafe_target"},
				{"file", "/w/a/.env", "", "deny c0"},
				{"file", "/w/a/%2EENV/", "", "deny c0"},
				{"file", ".env", "", "deny c0"},
				{"file", "/w/a/.envrc", "", "permit c3"},
				{"file", "git", "", "deny default"},
			}},
		"targets of commands": {
			[]string{`deny process target_glob: ["cat **/secret"]`, `permit process target_glob: ["cat /w/**"]`,
				"permit process target_prefix: [ls /w/]", `permit process target: ["cd ..", "echo $X", make]`, "permit process verb: [run], when: has(parameters.any)"},
			[]row{
				{"process", `cat  "/w/a"`, "", "permit c1"},
				{"process", "cat /w/../etc/a", "", "deny default"},
				{"process", "cat /w/a ../b", "", "deny default"},
				{"process", "cat /w/$X", "", "deny default"},
				{"process", "cat /w/../a/SECRET", "", "deny c0"},
				{"process", "ls /w/a", "", "permit c2"},
				{"process", "ls /w/..", "", "deny default"},
				{"process", "cd ..; make", "", "permit c3"},
				{"process", "echo $X", "", "deny default"},
				{"process", "CC=x make", "", "deny default"},
				{"process", "bin/x", `{"any":1}`, "permit c4"},
				{"process", "bin/../x", `{"any":1}`, "deny default"},
			}},
		"exact targets and agents": {
			[]string{`deny file target: ["~/.netrc"], agent: [" BOT"]`, "permit file target: [/w/a], agent: [bot]", "permit file target: [/w/b], agent: [Bot]",
				`permit file target: [/x/a, /y/a, /x/b], target_prefix: [/x/], target_glob: ["**/a"]`},
			[]row{
				{"file", "/home/u/.NETRC", "", "deny c0"},
				{"file", "/w/a", "", "permit c1"},
				{"file", "/w/A", "", "deny default"},
				{"file", "/w/a/b", "", "deny default"},
				{"file", "/w/b", "", "deny default"},
				{"file", "/x/a", "", "permit c3"},
				{"file", "/y/a", "", "deny default"},
				{"file", "/x/b", "", "deny default"},
			}},
		"hosts": {
			[]string{`deny network target_glob: ["https://*.example.com:*/v?/admin/**"]`, `permit network target_glob: ["https://*.example.com/**"]`},
			[]row{
				{"network", "https://api.example.com/a?b#c@d", "", "permit c1"},
				{"network", "https://api.example.com/V1/admin?x", "", "deny c0"},
				{"network", "https://evil.example?.example.com/", "", "deny default"},
				{"network", "https://evil.example#.example.com/", "", "deny default"},
				{"network", "https://evil.example/.example.com/", "", "deny default"},
				{"network", "https://u@a.example.com/", "", "deny default"},
			}},
		"conditions": {
			[]string{"deny device target: [stop]", "deny device,process when: parameters.replicas > 10", "permit device,process"},
			[]row{
				{"device", "x", `{"replicas":10}`, "permit c2"},
				{"device", "x", `{"replicas":10.5}`, "deny c1"},
				{"device", "x", "", "error condition_failed"},
				{"device", "x", `{"replicas":"11"}`, "error condition_failed"},
				{"device", "x", `{"replicas":-100000000000000000000}`, "error condition_failed"},
				{"device", "x", `{"password":"not-a-real-one"}`, "deny credential"},
				{"device", "STOP", "", "deny c0"},
				{"process", "a; b", "", "error condition_failed"},
				{"file", "x", "", "deny default"},
			}},
		"a condition that cannot matter": {
			[]string{"escalate file target: [a], when: parameters.x", "permit file target: [b]"},
			[]row{{"file", "A", "", "deny default"}, {"file", "a", "", "error condition_failed"}, {"file", "b", "", "permit c1"}}},
	} {
		t.Run(name, func(t *testing.T) {
			p := mustBeValid(t, writ1("default: deny", c.clauses...))
			for _, r := range c.rows {
				a := ask(r.kind, r.target, r.parameters)
				v := p.Decide(a, now)
				if got := summary(v); got != r.want {
					t.Errorf("%s %s: got %s (%s), want %s", r.target, r.parameters, got, v.Reason, r.want)
				}
				if e := p.Explain(a, now); summary(e.Verdict) != summary(v) || e.Reason != v.Reason {
					t.Errorf("%s: explained as %+v", r.target, e)
				}
			}
		})
	}
}

func TestTheValidWindow(t *testing.T) {
	p := mustBeValid(t, writ1("default: deny\nnot_valid_before: 2029-01-01T00:00:00Z", "permit file"))
	start := time.Date(2029, 1, 1, 0, 0, 0, 0, time.UTC)
	for at, want := range map[time.Time]string{start.Add(-1): "deny not_yet_valid", start: "permit c0", expiry: "deny expired"} {
		if got := summary(p.Decide(ask("file", "a", ""), at)); got != want {
			t.Errorf("at %v: got %s, want %s", at, got, want)
		}
	}
}

func TestEveryPartBringsItsApproval(t *testing.T) {
	p := mustBeValid(t, writ1("default: deny",
		"escalate process command: [git fetch] ++ approval: {}", "escalate process command: [git push] ++ approval: {quorum: 2, group: release}",
		"escalate process command: [git] ++ approval: {quorum: 3}", "permit process command: [make] ++ approval: {quorum: 4}"))
	for line, want := range map[string][]int{
		"git push": {2}, "make; git fetch; git push; make": {4, 1, 2}, "git push; curl x": nil,
		"git $X": {1, 2, 3}, "git -C fetch push": {1, 2, 3},
	} {
		var got []int
		for _, approval := range p.Decide(ask("process", line, ""), now).Approvals {
			got = append(got, approval.Quorum)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got quorums %v, want %v", line, got, want)
		}
	}
}

func TestExplain(t *testing.T) {
	p := mustBeValid(t, writ1("default: deny", "deny file when: parameters.x", "escalate process command: [git push]", "permit process command: [git], when: 'true'"))
	a := ask("process", "git -C x push > /a", "")
	e := p.Explain(a, now)
	var got []string
	for _, part := range e.Parts {
		got = append(got, f("%s: %s %s", part.Target, part.Outcome, part.Clause))
		for _, c := range part.Clauses {
			line := f("%s %s %t:", c.ID, c.Status, c.Decided)
			for _, condition := range c.Conditions {
				line += f(" %s=%s", condition.Name, condition.Status)
			}
			got = append(got, line)
		}
	}
	want := []string{
		"git -C x push: escalate c1",
		"c0 missed false: kind=missed when=not_evaluated",
		"c1 met_folded true: kind=met command=met_folded",
		"c2 met false: kind=met command=met when=met",
		"/a: error ",
		"c0 failed false: kind=met when=failed",
		"c1 missed false: kind=missed command=missed",
		"c2 missed false: kind=missed command=missed when=not_evaluated",
	}
	if !slices.Equal(got, want) || !strings.Contains(e.Reason, `redirection that writes "a"`) || !strings.Contains(e.Reason, `"c0"`) {
		t.Errorf("got %s\n%s", e.Reason, strings.Join(got, "\n"))
	}
	if _, clauses := p.Deciders(ask("process", "git log; git push; git show", ""), now); len(clauses) != 2 || clauses[0].ID != "c2" || clauses[1].ID != "c1" {
		t.Errorf("got %v", clauses)
	}
	if e := p.Explain(ask("process", "git log", `{"password":"not-a-real-one"}`), now); len(e.Parts) != 0 {
		t.Errorf("an action with a credential is shown: %+v", e)
	}
}

func TestWrit1Problems(t *testing.T) {
	for clause, want := range map[string]string{
		`deny file target_glob: ["*.{a,b}"]`:              "match.target_glob[0]: list each pattern",
		`deny file target_glob: ["[ab]"]`:                 "match.target_glob[0]: list each pattern",
		`deny file target_glob: ["a/../*"]`:               "match.target_glob[0]: `..`",
		`deny file target: [a/../b]`:                      "match.target[0]: `..`",
		`deny file agent: []`:                             "match.agent: empty",
		`deny file command: [git]`:                        "match.command: add process",
		`deny process command: ["a; b"]`:                  "match.command[0]: one command",
		`deny process target: ["a && b"]`:                 "match.target[0]: one command",
		`deny process target: ["rm  'a'"]`:                `match.target[0]: write "rm a"`,
		`deny file when: replicas > 1`:                    "match.when: column 1: undeclared",
		`deny file ++ approval: {}`:                       "approval: nobody can approve",
		`permit file ++ approval: {quorum: 0}`:            "approval.quorum: whole number",
		`permit file ++ approval: {quorum: "2"}`:          "approval.quorum: whole number",
		`permit file ++ approval: {exclude_requester: 1}`: "approval.exclude_requester: true or false",
	} {
		path, message, _ := strings.Cut(want, ": ")
		r := writ1("default: deny", clause).Report(now)
		if r.Valid || r.Problems[0].Path != "clauses[0]."+path || !strings.Contains(r.Problems[0].Message, message) || r.Problems[0].Pos.Line == 0 {
			t.Errorf("%s: got %+v", clause, r)
		}
	}
	if r := writ1("default: deny\nnot_valid_before: 2030-01-01T00:00:00Z", "permit file").Report(now); r.Valid || r.Problems[0].Path != "not_valid_before" {
		t.Errorf("an empty window: got %+v", r)
	}
	r := policy.Compile(mandateText(1, func(int, int) (string, string) { return "permit", `"target":["a"]` })).Report(now)
	if r.Valid || r.Problems[0].Code != "unknown_field" || !strings.Contains(r.Problems[0].Message, "writ-1") {
		t.Errorf("a draft with a target: got %+v", r)
	}
}

func TestWrit1Analysis(t *testing.T) {
	for _, c := range [][]string{
		{"shadowed c1", "permit process command: [git]", "escalate process command: [git push]"},
		{"", "escalate process command: [git push]", "permit process command: [git]"},
		{"", "permit process command: [git, go test, head]", "deny process command: [rm, go run]"},
		{"", "escalate process command: [git push]", "permit process command: [git status]", "deny process command: [rm, git clean]"},
		{"", "permit process command: [sudo apt]", "deny process command: [rm]"},
		{"shadowed c1", "permit process command: [xargs]", "deny process command: [rm]"},
		{"shadowed c1", "permit process command: [git -C x]", "deny process command: [git push]"},
		{"shadowed c1", "permit process command: [git]", "deny process command: [git]"},
		{"shadowed c1", "permit process", "deny process command: [rm -rf]"},
		{"exception c0", "permit process command: [git log]", "deny process command: [git]"},
		{"unreachable c1", "deny process command: [git]", "permit process command: [git log]"},
		{"shadowed c2", "permit process command: [git], verb: [a]", "permit process command: [git], verb: [b]", "deny process command: [git], verb: [a, b]"},
		{"shadowed c1", "permit process command: [git]", "deny process target: [git push]"},
		{"", "permit process command: [git]", "deny process target: [rm -rf /]"},
		{"", "permit process command: [git]", "deny file,process target_prefix: [/etc/]"},
		{"shadowed c1", "permit process target_prefix: [/usr/bin/]", "deny process command: [rm]"},
		{"shadowed c2", "deny process target: [git push]", "permit process command: [git]", "deny process command: [git push]"},
		{"", `permit process target_glob: ["go test **"]`, "deny process command: [rm]"},
		{"shadowed c1", `permit process target_glob: ["git *"]`, "deny process command: [git push]"},
		{"shadowed c1", "permit file agent: [a, b]", "deny file agent: [B]"},
		{"", "permit file agent: [a]", "deny file agent: [b]"},
		{"shadowed c1", "permit file target_prefix: [/home/]", `deny file target: ["~/.netrc"]`},
		{"exception c0", "permit file target: [/w/a]", "deny file target_prefix: [/w/]"},
		{"", "permit file target: [/w]", "deny file target: [/w/a]"},
		{"", `deny file target_glob: ["**/.env"]`, "permit file target_prefix: [/w/]"},
		{"shadowed c1", "permit file target_prefix: [/W/]", `deny file target_glob: ["**/.env"]`},
		{"shadowed c1", `permit file target_glob: ["/home/ana/**/README.md"]`, `deny file target_glob: ["~/.ssh/**"]`},
		{"shadowed c1", `permit network target_glob: ["https://*.example.com/**"]`, "deny network target_prefix: ['https://admin.example.com/']"},
		{"", `permit file target_glob: ["/w/**/*.go"]`, `deny file target_glob: ["**/.env", "/w/*.pem"]`},
		{"", `permit file target_glob: ["/w/*"]`, "deny file target_prefix: [/w/a/b/]"},
		{"exception c0", `permit file target_glob: ["**/.env.example"]`, `deny file target_glob: ["**/.env.*"]`},
		{"", "permit device when: parameters.n <= 10", "escalate device"},
		{"", "permit device when: parameters.n <= 10", "escalate device when: parameters.n < 50.5", "deny device when: parameters.n > 99"},
		{"", "permit device when: 'size(parameters.hosts) < 3'", "escalate device"},
		{"exception c0", "permit device target: [a], when: parameters.n <= 10", "deny device"},
		{"shadowed c1", "permit device when: parameters.n <= 50", "escalate device when: parameters.n <= 10"},
		{"shadowed c1", "permit device", "deny device when: parameters.options.force"},
		{"shadowed c2", "deny device when: parameters.n > 5", "permit device", "deny device target: [a]"},
		{"undecided c1", "permit device when: size(parameters.hosts) < 3", "escalate device when: size(parameters.hosts) < 9"},
		{"undecided c1", "permit device", "deny device when: size(parameters.hosts) > 9"},
	} {
		p := writ1("default: deny", c[1:]...)
		var got []string
		for _, problem := range p.Report(now).Problems {
			l, _ := strconv.Atoi(problem.Path[len("clauses[") : len(problem.Path)-1])
			got = append(got, f("%s c%d", problem.Code, l))
			if problem.Code == "shadowed" {
				witness := action.Parse([]byte(problem.Witness))
				above, alone := writ1("default: deny", c[1:1+l]...).Decide(witness, now), writ1("default: escalate", c[1+l]).Decide(witness, now)
				if above.Clause == nil || alone.Clause == nil || above.Clause.Effect <= alone.Clause.Effect {
					t.Errorf("%q: %s replays as %+v and %+v", c[1:], problem.Witness, above, alone)
				}
			}
		}
		if strings.Join(got, ", ") != c[0] {
			t.Errorf("%q: got %+v, want %q", c[1:], p.Report(now).Problems, c[0])
		}
	}
}
