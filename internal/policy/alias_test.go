package policy_test

import (
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/decide"
	"github.com/writ/writ/internal/policy/prove"
)

const expanding = "default: deny\nexpand_permits: true"

// at reads "TARGET", or "TARGET | CHECKOUT | HOME".
func at(kind, site string) *action.Action {
	parts := append(strings.Split(site, " | "), "", "")
	a := ask(kind, parts[0], `{"cwd":"/w"}`)
	a.Checkout, a.Home = strings.TrimSpace(parts[1]), parts[2]
	return a
}

func TestRestrictionsHoldUnderEveryAlias(t *testing.T) {
	const admin = "https://h.example/admin"
	for _, c := range []struct {
		kind, match       string
		denied, permitted []string
	}{
		{"network", "target: [" + admin + "]", []string{
			admin + "?x=1", admin + "#top", admin + "?", admin + "#", admin + "/?x=/y#z", admin + ";v=1", admin + ";v=%2Fa?x",
			admin + "%3Fx=1", admin + "%3Bv", "https://H.example:443/%61dmin?x", "https://h.example/;v/admin",
		}, []string{admin + "s?x=1", admin + "/a?x", "https://h.example/?/admin", "https://h.example/a#/admin"}},
		{"network", `target_glob: ["https://**/*.exe"]`, []string{
			"https://h.example/a.exe?x=1", "https://h.example/a.exe#top", "https://h.example/a.exe;v",
			"https://h.example/" + strings.Repeat("%3F", 20) + ".exe?x=/",
		}, []string{"https://h.example/a.exes?x=1"}},
		{"network", "target_prefix: [" + admin + "/]", []string{admin + ";v=1/users", "https://h.example/a/..;/admin"}, nil},
		{"network", `target: ["` + admin + `?do=drop&all=1"]`, []string{
			admin + "?do=drop&all=1#top", admin + "?do=drop&all=1&x", admin + "?x&all=1&y&do=%64rop", admin + ";v?do=drop&all=1",
		}, []string{admin, admin + "?do=drop", admin + "?do=drops&all=1", admin + "s?do=drop&all=1"}},
		{"network", `target: ["https://h.example/#/admin"]`, []string{"https://h.example/?x=1#/admin"}, []string{"https://h.example/?x=1"}},
		{"network", `target_glob: ["https://*.example/a?do=drop*"]`, []string{"https://h.example/a?x=/&do=drop_all#top"}, []string{"https://h.example/a?do=list"}},
		{"file", `target: [/w/a, a, "C:/a"]`, nil, []string{"/w/a?x", "/w/a#x", "/w/a;x", "a?x", "C:/a#x"}},
		{"file", `target_glob: ["/a/*"]`, []string{"/a/", "/A/", "/a//", "/a", "/a/./"}, []string{"/ab", "/a/b/c"}},
		{"file", `target_glob: ["/a/*/b"]`, []string{"/a//b", "/a/b", "/A/x/b"}, []string{"/a/xb", "/a/x/y/b"}},
		{"network", `target_glob: ["https://*/admin"]`, []string{admin}, []string{"https://admin"}},

		{"administrative", "target: [mcp/prod-db/drop-table, mcp/s/db.drop, mcp/s/größe, mcp/s/a😀, mcp/t/a_b]", []string{
			"mcp/prod_db/drop_table", "mcp/prod-db/drop_table", "mcp/s/db_drop", "mcp/s/gr__e", "mcp/s/a_", "mcp/s/a__", "mcp/t/a-b",
		}, []string{"mcp/prod_db/droptable", "mcp/prod/db_drop_table", "x/prod_db/drop_table"}},
		{"administrative", "target_prefix: [mcp/prod-db/, x/a-b/]", []string{"mcp/prod_db/a"}, []string{"mcp/prod_dbs/a", "x/a_b/c"}},
		{"administrative", `target_glob: ["mcp/prod-*/drop-*", "**/db.?rop"]`, []string{"mcp/prod_db/drop_table", "mcp/s/db_drop"}, []string{"mcp/prod_db/drops", "x/db_drop"}},

		{"file", `target_glob: ["secrets/**"]`, []string{
			"/w/secrets/a | /w", "/W/Secrets | /w/", "/secrets/a | /", `C:\w\secrets\a | c:/w`, `\\s\w\secrets\a | \\s\w`,
			"/w*/secrets/a | /w*", "/w%20x/secrets/a | /w%20x", "~/w/secrets/a | /h/w | /h", "secrets/a | /x | /y", "/w/secrets/a | /w | /w",
		}, []string{"/w/secrets/a", "/w/a/secrets/a | /w", "/wx/secrets/a | /w*", "/wx/secrets/a | /w"}},
		{"file", "target_prefix: [./]", []string{"/w/a | /w", "/w/~/a | /w", "/w/c:/a | /w"}, []string{"/h/a | /w | /h"}},
		{"file", "target: [./.env]", []string{"/w/.env | /w"}, []string{"/w/a/.env | /w"}},
		{"file", "target_prefix: [~/.kube/]", []string{
			"/srv/ci/.kube/config |   | /srv/ci", `D:\ana\.kube\config |   | D:\ana`, "/home/ana/.kube/config | /w | /srv/ci",
		}, []string{"/srv/ci/.kube/config", "/w/~/.kube/a | /w | /h"}},
		{"file", "target_prefix: [/srv/ci/.kube/]", []string{"~/.kube/config |   | /srv/ci"}, []string{"~/.kube/config"}},
		{"process", "target_prefix: [./secrets/]", []string{
			"echo > secrets/a | /w", "cat < /w/secrets/a | /w", "echo > ~/secrets/a | /h | /h", "/w/secrets/run | /w",
		}, []string{"echo > secrets/a", "echo > a | /w"}},
	} {
		const kinds = "file,network,administrative,process"
		for effect, want := range map[string]string{"deny": "deny", "escalate": "escalate"} {
			p := mustBeValid(t, writ1("default: deny", effect+" "+kinds+" "+c.match, "permit "+kinds))
			for i, site := range append(c.denied, c.permitted...) {
				if i >= len(c.denied) {
					want = "permit"
				}
				a := at(c.kind, site)
				v := p.Decide(a, now)
				if v.Outcome.String() != want && (want == "permit" || v.Code != decide.CodeUnsafeTarget || !strings.Contains(site, "..")) {
					t.Errorf("%s %s: %s got %s", effect, c.match, site, summary(v))
				}
				if e := p.Explain(a, now); e.Answer != v.Answer() {
					t.Errorf("%s %s: %s is explained as %+v", effect, c.match, site, e.Answer)
				}
			}
		}
	}
}

func TestDraftRestrictionsExpand(t *testing.T) {
	p := mustBeValid(t, policy.Compile(mandateText(2, func(i, _ int) (string, string) {
		return []string{"deny", "permit"}[i], []string{`"target_prefix":["./secrets/","~/.kube/","mcp/a-b/"]`, `"verb":["run"]`}[i]
	})))
	for site, want := range map[string]string{
		"/w/secrets/a | /w": "deny c0", "/h/.kube/a | /w | /h": "deny c0", "mcp/a_b/c": "deny c0", "/w/secrets/a": "permit c1",
		"/x | /w/%2e%2e": "deny unsafe_target",
	} {
		if got := summary(p.Decide(at("file", site), now)); got != want {
			t.Errorf("%s: got %s, want %s", site, got, want)
		}
	}
}

func TestPermitsExpandOnlyWhereTheMandateOptsIn(t *testing.T) {
	for _, c := range []struct {
		kind, match       string
		permitted, denied []string
	}{
		{"file", "target_prefix: [./]", []string{"/w/a | /w | /h", "/h/w/a | /h/w/ | /h", `C:\w\a | C:\w | C:\h`, "/w*/a | /w* | /h"}, []string{
			"/w/a | /w", "/h/a | /h | /h", "/h/a | /h | /H/ana", "/a | / | /h", `D:\a | D:\ | C:\h`, "/W/a | /w | /h", "/wx/a | /w | /h",
			"/wx/a | /w* | /h", "/h/a | /w | /h", `/w\a | /w | /h`,
		}},
		{"file", "target_prefix: [src/, /etc/, ~/a/]", []string{"/w/src/a | /w | /h", "/h/a/b |   | /h"}, []string{
			"/w/SRC/a | /w | /h", "/w//etc/a | /w | /h", "/w/~/a/b | /w | /h", "/a/b | /w | /",
		}},
		{"file", `target_glob: ["*/*.md", "./*.go"]`, []string{"/w/a/b.md | /w | /h", "/w/a.go | /w | /h"}, []string{"/w/b.md | /w | /h", "/h/b.md | /w | /h"}},
		{"process", "target: [git status]", nil, []string{"'/w/git status' | /w | /h", "/w/git status | /w | /h"}},
		{"administrative", "target: [mcp/a-b/c]", nil, []string{"mcp/a_b/c"}},
		{"network", "target: [https://h.example/a]", nil, []string{"https://h.example/a?x"}},
	} {
		clause := "permit " + c.kind + " " + c.match
		with, without := mustBeValid(t, writ1(expanding, clause)), mustBeValid(t, writ1("default: deny", clause))
		for i, site := range append(c.permitted, c.denied...) {
			a := at(c.kind, site)
			if v := with.Decide(a, now); (v.Outcome == decide.Permit) != (i < len(c.permitted)) {
				t.Errorf("%s: %s got %s", c.match, site, summary(v))
			}
			if v := without.Decide(a, now); v.Outcome != decide.Deny {
				t.Errorf("%s: %s got %s without the opt-in", c.match, site, summary(v))
			}
		}
	}
}

func TestWhatAliasesRevealOfShadowing(t *testing.T) {
	const plain = "default: deny"
	for _, c := range []struct{ top, earlier, later, want string }{
		{plain, "permit file target_prefix: [/w/]", `deny file target_glob: ["secrets/**"]`, prove.CodeBypassed},
		{plain, "permit administrative target_prefix: [mcp/a_b/]", "deny administrative target: [mcp/a-b/c]", prove.CodeBypassed},
		{plain, `permit network target_glob: ["https://h.example/*.md"]`, "deny network target: [https://h.example/a]", prove.CodeBypassed},
		{plain, "permit file target_prefix: [./src/]", "deny file target_prefix: [/etc/]", ""},
		{plain, "permit file target_prefix: [/w/]", "deny file target_prefix: [~/.ssh/]", ""},
		{expanding, "permit file target_prefix: [./src/]", "deny file target_prefix: [/etc/]", prove.CodeShadowed},
		{expanding, "permit file target_prefix: [./]", "deny file target: [/etc/passwd]", prove.CodeShadowed},
		{expanding, "permit file target_prefix: [src/]", "deny file target_prefix: [~/.ssh/]", prove.CodeShadowed},
		{expanding, "escalate file target: [~/a]", "deny file target_prefix: [/etc/]", prove.CodeShadowed},
		{expanding, "permit file target_prefix: [./src/]", "deny file target_prefix: [./secrets/]", ""},
		{expanding, "deny file target_prefix: [/etc/]", "permit file target_prefix: [./]", ""},
	} {
		r, got := writ1(c.top, c.earlier, c.later).Report(now), ""
		for _, problem := range r.Problems {
			if problem.Path == "clauses[1]" {
				got += problem.Code
				if v := writ1(c.top, c.later).Decide(action.Parse([]byte(problem.Witness)), now); summary(v) != "deny c0" {
					t.Errorf("%s: the witness of %+v got %s", c.later, problem, summary(v))
				}
			}
		}
		if got != c.want || r.Valid != (c.want != prove.CodeShadowed) {
			t.Errorf("%s above %s: got %+v, want %q", c.earlier, c.later, r.Problems, c.want)
		}
	}
}

// A trial that saw an alias could find a stored mandate shadowed, and so make it invalid.
func TestTheTrialsThatDecideValiditySeeNoAlias(t *testing.T) {
	index := decide.Compile(mustBeValid(t, writ1("default: deny",
		`deny file target_glob: ["/a/*", "mcp/a-b/c", "https://h.example/a"]`, "permit file")).Mandate())
	for _, target := range []string{"/a", "mcp/a_b/c", "https://h.example/a?x"} {
		a := at("file", target)
		weighed, _ := index.Weigh(a)
		if _, met, _ := index.Meets(0, a); met || weighed.Outcome != decide.Permit || index.Match(a).Outcome != decide.Deny {
			t.Errorf("%s: met is %v, and it is weighed as %s", target, met, summary(weighed))
		}
	}
}

// respell writes a path's segments in another way that folds alike.
func respell(t *rapid.T, root string, segments []string) string {
	text := root
	for i, segment := range segments {
		if i > 0 {
			text += pick(t, "/", "//", "/./")
		}
		text += pick(t, segment, strings.ToUpper(segment), f("%%%02x", segment[0])+segment[1:])
	}
	if len(segments) > 0 {
		text += pick(t, "", "/", "//", "/./")
	}
	return text
}

func TestSpellingsThatFoldAlikeGetOneAnswer(t *testing.T) {
	answers := map[decide.Outcome]int{}
	rapid.Check(t, func(t *rapid.T) {
		root := pick(t, "/", "https://h.example/", "mcp/", "~/")
		segments := func(from ...string) []string { return rapid.SliceOfN(rapid.SampledFrom(from), 1, 3).Draw(t, "") }
		plain := root + strings.Join(segments("a", "b", "a.x"), "/")
		globbed := root + strings.Join(segments("a", "b", "*", "*", "**", "*.x", "a*"), "/")
		match := pick(t, f("target_glob: [%q]", globbed), f("target_glob: [%q]", globbed), f("target: [%q]", plain), f("target_prefix: [%q]", plain+"/"))
		p := writ1("default: deny", "deny file "+match, "permit file")
		for range 10 {
			path := segments("a", "b", "a.x")
			want := p.Decide(ask("file", root+strings.Join(path, "/"), ""), now).Outcome
			answers[want]++
			for range 5 {
				text := respell(t, root, path)
				if got := p.Decide(ask("file", text, ""), now).Outcome; got != want {
					t.Fatalf("%s: %s got %s, and %q got %s", match, text, got, path, want)
				}
				if u, _ := url.Parse(root); u.Host != "" && want == decide.Deny {
					text += pick(t, "?", "#", ";v", "?x=/y", "?x#/y", "%3Fx")
					if got := p.Decide(ask("file", text, ""), now).Outcome; got != want {
						t.Fatalf("%s: %s got %s", match, text, got)
					}
				}
			}
		}
	})
	if answers[decide.Deny] < 100 || answers[decide.Permit] < 100 {
		t.Errorf("too few of one answer: %v", answers)
	}
}

func TestAWorkspaceNeverTakesARestrictionAway(t *testing.T) {
	folders := []string{"", "/", "/w", "/w/a", "/W", "/home", "/home/u", "/*", "/bin", `C:\`, "/w/%2e%2e"}
	rapid.Check(t, func(t *rapid.T) {
		m := spelledWrit1.mandate(t, pick(t, 3, 1, 6), true)
		index := decide.Compile(m)
		for range 30 {
			a := &action.Action{Kind: pick(t, kinds...), Verb: pick(t, "read", "write"), Agent: "ann", Target: pick(t, sampleFiles...)}
			bare := index.Decide(a, now)
			a.Checkout, a.Home = pick(t, folders...), pick(t, folders...)
			if v := index.Decide(a, now); v.Outcome > bare.Outcome {
				t.Fatalf("%s\n%+v: got %s, and %s with no workspace", describe(m), a, summary(v), summary(bare))
			}
		}
	})
}

func BenchmarkAliases(b *testing.B) {
	index := decide.Compile(mustBeValid(b, writ1(expanding,
		`deny file,network target_glob: ["secrets/**", "https://**/*.exe"]`, "deny file target_prefix: [~/.ssh/, mcp/a-b/]",
		"permit file target_prefix: [./, /w/]")).Mandate())
	for name, site := range map[string]string{
		"none": "/w/src/a.go", "workspace": "/w/src/a.go | /w | /h", "query": "https://h.example/a?x=1", "tool": "mcp/a_b/c",
	} {
		a := at("file", site)
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				index.Match(a)
			}
		})
	}
}
