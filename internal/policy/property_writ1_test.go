package policy_test

import (
	"maps"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/condition"
	"github.com/writ/writ/internal/policy/decide"
	"github.com/writ/writ/internal/policy/mandate"
	"github.com/writ/writ/internal/policy/prove"
)

type writ1Vocabulary struct {
	verbs, agents, prefixes, targets, globs, commands []string
	longestList                                       int
}

var spelledWrit1 = writ1Vocabulary{
	verbs: []string{"read", "READ", "write"}, agents: []string{"ann", "ANN ", "bob"},
	prefixes:    []string{"/", "./", "/w/", "/W/a/", "~/", "/home/u/", "cat /w/", "/bin/", "a/", "mcp/a-b/"},
	targets:     []string{"/w/a", "/W//A", "/w/é", "/w/e\u0301", "~/.env", "/home/u/.env", "git push", "git", "cat /w/a", "./.env", "mcp/a-b/c", "https://h.example/a"},
	globs:       []string{"**/.env", "/w/*", "/W/**", "/w/**/a", "~/*", "/home/*/.ENV", "git *", "cat /w/**", "**a", "**", "a/*", "mcp/a.b/*"},
	commands:    []string{"git", "git push", "git log", "rm", "rm -rf", "sudo", "cat", "/bin/rm"},
	longestList: 6,
}

var canonicalWrit1 = writ1Vocabulary{
	verbs: []string{"read", "write"}, agents: []string{"ann", "bob"},
	prefixes: []string{"/w/", "/w/a/", "~/", "/home/u/", "/bin/"}, targets: []string{"/w/a", "/w/a/.env", "~/.env", "git push", "rm"},
	globs:    []string{"**/.env", "/w/*", "/w/**", "~/*", "git *"},
	commands: []string{"git", "git push", "git log", "rm", "rm -rf", "sudo"}, longestList: 2,
}

var (
	sampleFiles = []string{"/w/a", "/w/b", "/w/.env", "/w/a/b", "/w/a/.env", "~/.env", "~/b", "~/b/c", "/home/u/.env", "/home/u/b", "/root/.env", "/bin/rm", "/x", "git push", "rm"}
	sampleLines = []string{"git", "git push", "git push x", "git log", "git x", "git -C x push", "git /.env", "rm", "rm x", "rm x -rf", "rm -rf", "sudo x", "sudo rm -rf", "sudo git push", "/bin/rm -rf", "/bin/git push", "/w/a", "x"}
)

func (v writ1Vocabulary) mandate(t *rapid.T, clauses int, exact bool) *mandate.Mandate {
	list := func(from []string, oneIn int) []string {
		if pick(t, 5, 4, 3, 2, 1, 0, 11, 10, 9, 8, 7, 6)%oneIn != 0 {
			return nil
		}
		n := pick(t, 1, 1, v.longestList)
		return rapid.SliceOfN(rapid.SampledFrom(from), n, n).Draw(t, "")
	}
	var compiler condition.Compiler
	m := &mandate.Mandate{Version: mandate.Writ1, Default: pick(t, mandate.Deny, mandate.Escalate)}
	for i := range clauses {
		match := mandate.Match{
			Kinds: action.Kinds(0).With(pick(t, kinds...)).With(pick(t, kinds...)), Verbs: list(v.verbs, 4), Agents: list(v.agents, 4),
			TargetPrefixes: list(v.prefixes, 4), Targets: list(v.targets, 4),
		}
		if match.Kinds.Has(action.Process) {
			match.Commands = list(v.commands, 2)
		}
		if !exact {
			match.TargetGlobs = list(v.globs, 3)
			if source := list(slices.Sorted(maps.Keys(whens)), 4); source != nil {
				match.When = compiled(t, &compiler, source[0])
			}
		}
		m.Clauses = append(m.Clauses, mandate.Clause{ID: "c" + strconv.Itoa(i), Effect: pick(t, mandate.Permit, mandate.Deny, mandate.Escalate), Match: match})
	}
	return m
}

var compiledWhens = map[string]*condition.Condition{}

func compiled(t *rapid.T, compiler *condition.Compiler, source string) *condition.Condition {
	if compiledWhens[source] == nil {
		c, err := compiler.Compile(source)
		if err != nil {
			t.Fatal(err)
		}
		compiledWhens[source] = c
	}
	return compiledWhens[source]
}

func withN(n int64) canonjson.Value { return canonjson.Map(canonjson.Field("n", canonjson.Int(n))) }

func TestWrit1AgreesWithTheReference(t *testing.T) {
	files := append([]string{"/W/A", "/w//a/", "/w/%61", "/w/é", "/home/u/.ENV", "/w/../a"}, sampleFiles...)
	files = append(files, "/W/", "mcp/a_b/c", "mcp/a-b/c", "https://h.example/a?x", "https://h.example/a;v#x")
	lines := append([]string{"GIT push", "git $X", "$X", "A=1 git", "A=1", "cat /w/a", "cat /w/../a", "cat /w/$X", "../git", "cat < /w/a", "git log > ~/.env"}, sampleLines...)
	rapid.Check(t, func(t *rapid.T) {
		m := spelledWrit1.mandate(t, pick(t, 3, 1, 6, 20), false)
		m.RequiresHuman = pick(t, 0, action.Kinds(0).With(action.File))
		index := decide.Compile(m)
		for range 30 {
			a := &action.Action{Kind: action.File, Verb: pick(t, "read", "write", " Read"), Agent: pick(t, "ann", "Ann", "bob", "eve"), Target: pick(t, files...)}
			a.Parameters = pick(t, withN(1), withN(2), withN(3), canonjson.Value{})
			a.Checkout, a.Home = pick(t, "", "/w", "/", "/home/u"), pick(t, "", "/w", "/home/u", "/home")
			if pick(t, true, false) {
				a.Kind, a.Target = action.Process, pick(t, lines...)
				for pick(t, false, false, true) {
					a.Target += pick(t, " && ", " | ", "\n") + pick(t, lines...)
				}
			}
			want, got := referenceWrit1(m, a), index.Decide(a, now)
			if (ruling{got.Outcome.String(), got.Code, number(m, got)}) != want {
				t.Fatalf("%s\n%+v: got %+v, want %+v", describe(m), a, got, want)
			}
			explains(t, m, index.Explain(a, now), a, got)
		}
	})
}

func number(m *mandate.Mandate, v decide.Verdict) int {
	return slices.IndexFunc(m.Clauses, func(c mandate.Clause) bool { return c.ID == clauseID(v) })
}

func explains(t *rapid.T, m *mandate.Mandate, e decide.Explanation, a *action.Action, v decide.Verdict) {
	if e.Outcome != v.Outcome.String() || e.Code != v.Code || e.Reason != v.Reason || e.Clause != clauseID(v) {
		t.Fatalf("%s\n%+v: explained as %+v, decided as %+v", describe(m), a, e, v)
	}
	for i, part := range e.Parts {
		p := pieces(a)[i]
		for k, result := range part.Clauses {
			c := &m.Clauses[k]
			met := result.Status == decide.Met || result.Status == decide.MetFolded
			literally := p.meets(c, false)
			if result.Decided != (k == p.rule(m).clause) || result.Decided && !met ||
				c.Match.When == nil && ((result.Status == decide.Met) != literally || met != (literally || c.Effect != mandate.Permit && p.meets(c, true))) {
				t.Fatalf("%s\n%+v: %+v", describe(m), p, result)
			}
		}
	}
}

func writ1Universe() (all []piece) {
	for kind, targets := range [][]string{action.File: sampleFiles, action.Process: sampleLines} {
		for _, target := range targets {
			for _, verb := range []string{"read", "write", "other"} {
				for _, agent := range []string{"ann", "bob", "eve"} {
					all = append(all, pieces(&action.Action{Kind: action.Kind(kind), Verb: verb, Agent: agent, Target: target})[0])
				}
			}
		}
	}
	return all
}

// The universe is only a sample, so brute force shows what must be reported, and witnesses what may be.
func TestWrit1AnalysisIsSound(t *testing.T) {
	all, replayed := writ1Universe(), 0
	rapid.Check(t, func(t *rapid.T) {
		exact := pick(t, true, false)
		m := canonicalWrit1.mandate(t, pick(t, 3, 2, 5), exact)
		index := decide.Compile(m)
		problems := prove.Problems(t.Context(), m, index)
		shadowed, undecided, unreachable := flagged(problems, prove.CodeShadowed), flagged(problems, prove.CodeUndecided), flagged(problems, prove.CodeUnreachable)
		for l, p := range shadowed {
			a := action.Parse([]byte(p.Witness))
			e := referenceWrit1(m, a).clause
			if e < 0 || e >= l || m.Clauses[e].Effect <= m.Clauses[l].Effect || !pieces(a)[0].meets(&m.Clauses[l], true) {
				t.Fatalf("%s\n%+v replays as clause %d", describe(m), p, e)
			}
			replayed++
		}
		n := int64(pick(t, 1, 2, 3))
		holds := func(p *piece, c *mandate.Clause) bool {
			return p.meets(c, c.Effect != mandate.Permit) && (c.Match.When == nil || whens[c.Match.When.Source()](strconv.FormatInt(n, 10)))
		}
		// inside and outside hold each pair of a clause that decides a point and one that matches it, or does not.
		inside, outside := map[[2]int]string{}, map[[2]int]bool{}
		for _, p := range all {
			p.Parameters = withN(n)
			e := number(m, index.Match(&p.Action))
			if _, claimed := unreachable[e]; claimed {
				t.Fatalf("%s\nc%d decides %+v", describe(m), e, p)
			}
			for l := e + 1; e >= 0 && l < len(m.Clauses) && p.meets(&m.Clauses[e], false); l++ {
				if m.Clauses[e].Effect <= m.Clauses[l].Effect {
					continue
				}
				if holds(&p, &m.Clauses[l]) {
					inside[[2]int{e, l}] = p.Target
				} else {
					outside[[2]int{e, l}] = true
				}
			}
		}
		for pair, target := range inside {
			_, isShadowed := shadowed[pair[1]]
			if _, isUndecided := undecided[pair[1]]; outside[pair] && !isShadowed && (exact || !isUndecided) {
				t.Fatalf("%s\nc%d defeats c%d at %q, but got %+v", describe(m), pair[0], pair[1], target, problems)
			}
		}
	})
	if replayed == 0 {
		t.Error("no mandate had a shadowed clause")
	}
}
