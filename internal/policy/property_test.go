package policy_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/decide"
	"github.com/writ/writ/internal/policy/mandate"
	"github.com/writ/writ/internal/policy/prove"
)

// TestMain seeds the properties. The -rapid.seed and -rapid.checks flags still override it.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "300", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

type vocabulary struct {
	verbs, counterparties, currencies, values, prefixes []string
	longestList                                         int
}

var kinds = []action.Kind{action.File, action.Process}

// spelled has many spellings of a few things, and lists long enough to reach the sieve.
var spelled = vocabulary{
	verbs:          []string{"read", "READ", " read", "write", "écrire", "ÉCRIRE"},
	counterparties: []string{"acme", "ACME", "acme ", "bolt"},
	currencies:     []string{"USD", "usd", "EUR"},
	values:         []string{"0", "5", "05.00", "49.99", "50", "500"},
	prefixes: []string{
		"/", "./", "/w/", "/W/", "/w//", "/w/a/", "/w/%61/", `/w\a/`, "/w/a/b/", "/w/é/", "/w/e\u0301/", "/w/%0A/", "w/", "./w/",
		"~/", "~/.ssh/", "~/.SSH/pub/", "/home/", "/home/u/", "/home/u/.ssh/", "/root/", "/Users/u/", "C:/", "c:/Users/u/.ssh/",
		"https://h.example/", "HTTPS://u@H.example.:443/", "https://h.example/a/", "https://h.example/a?q=/", "https://h。example:8/", "file:///",
	},
	longestList: 10,
}

// canonical has one spelling of each thing, so that comparing folded forms leaves nothing out.
var canonical = vocabulary{
	verbs: []string{"read", "write"}, counterparties: []string{"acme", "bolt"},
	currencies: []string{"usd", "eur"}, values: []string{"5", "50"},
	prefixes:    []string{"/", "/w/", "/w/a/", "/w/b/", "~/", "~/a/", "~/a/b/", "/home/", "/home/u/", "/home/u/a/", "/home/u/a/b/", "/root/a/", "c:/"},
	longestList: 2,
}

func amount(value, currency string) *action.Amount {
	d, _ := action.ParseDecimal(value)
	return &action.Amount{Value: d, Currency: currency}
}

func pick[T any](t *rapid.T, from ...T) T { return rapid.SampledFrom(from).Draw(t, "") }

func (v vocabulary) mandate(t *rapid.T, clauses int) *mandate.Mandate {
	list := func(from []string, present ...bool) []string {
		if !pick(t, present...) {
			return nil
		}
		n := pick(t, 1, v.longestList, 2)
		return rapid.SliceOfN(rapid.SampledFrom(from), n, n).Draw(t, "")
	}
	m := &mandate.Mandate{Default: pick(t, mandate.Deny, mandate.Escalate)}
	for i := range clauses {
		match := mandate.Match{
			Kinds: action.Kinds(0).With(pick(t, kinds...)).With(pick(t, kinds...)), Verbs: list(v.verbs, false, true),
			Counterparties: list(v.counterparties, false, false, true), TargetPrefixes: list(v.prefixes, true, true, true, true, false),
		}
		if pick(t, false, false, true) {
			match.MaxAmount = amount(pick(t, v.values...), pick(t, v.currencies...))
		}
		if i > 0 && pick(t, false, false, true) { // near copies make tiers, exceptions and joint cover
			fresh := match
			match = m.Clauses[rapid.IntRange(0, i-1).Draw(t, "")].Match
			pick(t, func() { match.MaxAmount = fresh.MaxAmount }, func() { match.Verbs = fresh.Verbs },
				func() { match.Kinds = fresh.Kinds }, func() { match.TargetPrefixes = fresh.TargetPrefixes })()
		}
		effect := pick(t, mandate.Permit, mandate.Deny, mandate.Escalate)
		m.Clauses = append(m.Clauses, mandate.Clause{ID: "c" + strconv.Itoa(i), Effect: effect, Match: match})
	}
	return m
}

func describe(m *mandate.Mandate) string {
	text := "default " + m.Default.String()
	for _, c := range m.Clauses {
		text += fmt.Sprintf("\n%s %s %b %q %q %q %v", c.ID, c.Effect, c.Match.Kinds, c.Match.Verbs, c.Match.Counterparties, c.Match.TargetPrefixes, c.Match.MaxAmount)
		text += fmt.Sprintf(" %q %q %q %q", c.Match.Agents, c.Match.Targets, c.Match.TargetGlobs, c.Match.Commands)
		if c.Match.When != nil {
			text += " " + c.Match.When.Source()
		}
	}
	return text
}

func TestIndexAgreesWithTheReference(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := spelled.mandate(t, pick(t, 1, 3, 6, 12, 40))
		m.RequiresHuman = pick(t, 0, action.Kinds(0).With(action.File))
		index := decide.Compile(m)
		for range 60 {
			a := &action.Action{
				Kind: pick(t, kinds...), Verb: pick(t, append(spelled.verbs, "other")...), Counterparty: pick(t, append(spelled.counterparties, "", " ")...),
				Target: pick(t, spelled.prefixes...) + pick(t, "x", "", "a", "A/b/x", ".ssh/k", "u/.ssh/pub/k", "%2561/x", "?q", "%2e./x", "x\n"),
			}
			if pick(t, false, false, true) {
				a.Target = strings.TrimSuffix(a.Target, "/")
			}
			if pick(t, true, false) {
				a.Amount = amount(pick(t, spelled.values...), pick(t, spelled.currencies...))
			}
			a.Checkout, a.Home = pick(t, "", "/", "/w", "/home/u", `C:\Users`), pick(t, "", "/w", "/home", `C:\Users\u`)
			agree(t, m, index, a)
		}
	})
}

func agree(t rapid.TB, m *mandate.Mandate, index *decide.Index, a *action.Action) {
	outcome, code, clause := reference(m, a)
	var want *mandate.Clause
	if clause >= 0 {
		want = &m.Clauses[clause]
	}
	if got := index.Decide(a, now); got.Outcome.String() != outcome || got.Code != code || got.Clause != want {
		t.Fatalf("%s\n%+v %v: got %+v, want %s %s clause %d", describe(m), a, a.Amount, got, outcome, code, clause)
	}
}

func TestLargeIndexesAgreeWithTheReference(t *testing.T) {
	for _, shape := range shapes {
		t.Run(shape.name, func(t *testing.T) {
			const n = 400
			m := compileShape(t, shape, n).Mandate()
			index := decide.Compile(m)
			for i := 0; i <= n; i += 7 {
				agree(t, m, index, shape.action(i))
			}
		})
	}
}

// flagged returns the problems of one code by clause.
func flagged(problems []mandate.Problem, code string) map[int]mandate.Problem {
	byClause := map[int]mandate.Problem{}
	for _, p := range problems {
		if p.Code == code {
			clause, _ := strconv.Atoi(p.Path[len("clauses[") : len(p.Path)-1])
			byClause[clause] = p
		}
	}
	return byClause
}

func replay(t *rapid.T, m *mandate.Mandate, index *decide.Index, l int, p mandate.Problem) {
	a := action.Parse([]byte(p.Witness))
	v := index.Decide(a, now)
	e := slices.IndexFunc(m.Clauses, func(c mandate.Clause) bool { return c.ID == clauseID(v) })
	if e < 0 || e >= l || v.Clause.Effect <= m.Clauses[l].Effect || !matches(&m.Clauses[l].Match, a, true) ||
		!strings.Contains(p.Message, strconv.Quote(v.Clause.ID)) || !strings.Contains(p.Message, strconv.Quote(m.Clauses[l].ID)) {
		t.Fatalf("%s\n%+v replays as %+v", describe(m), p, v)
	}
}

func TestEveryWitnessReplays(t *testing.T) {
	replayed := 0
	rapid.Check(t, func(t *rapid.T) {
		m := spelled.mandate(t, pick(t, 2, 4, 8, 80))
		index := decide.Compile(m)
		for l, p := range flagged(prove.Problems(t.Context(), m, index), prove.CodeShadowed) {
			replay(t, m, index, l, p)
			replayed++
		}
	})
	if replayed == 0 {
		t.Error("no mandate had a shadowed clause")
	}
}

// universe has an action for every combination that the canonical vocabulary can tell apart.
func universe() (all []*action.Action) {
	targets := []string{"/", "/w/", "/w/a/", "/w/b/", "/home/", "c:/", "other"}
	for _, home := range []string{"~/", "/root/", "/home/u/", "/home/v/", "/users/v/", "c:/users/v/", "d:/users/v/"} {
		targets = append(targets, home, home+"a/", home+"a/b/")
	}
	for _, kind := range kinds {
		for _, verb := range []string{"read", "write", "other"} {
			for _, counterparty := range []string{"acme", "bolt", ""} {
				for _, sum := range []*action.Amount{nil, amount("5", "usd"), amount("50", "usd"), amount("5", "eur"), amount("50", "eur")} {
					for _, target := range targets {
						all = append(all, &action.Action{Kind: kind, Verb: verb, Counterparty: counterparty, Target: target, Amount: sum})
					}
				}
			}
		}
	}
	return all
}

// census is what each clause matches and who decides, for every action of the universe.
type census struct {
	m                *mandate.Mandate
	matched, unpaid  [][]bool // unpaid leaves max_amount aside
	decider, topmost []int
}

func takeCensus(m *mandate.Mandate, all []*action.Action) *census {
	c := &census{m: m, matched: make([][]bool, len(m.Clauses)), unpaid: make([][]bool, len(m.Clauses))}
	for x, a := range all {
		for i := range m.Clauses {
			match := m.Clauses[i].Match
			c.matched[i] = append(c.matched[i], matches(&match, a, true))
			match.MaxAmount = nil
			c.unpaid[i] = append(c.unpaid[i], matches(&match, a, true))
		}
		_, _, decider := reference(m, a)
		c.decider = append(c.decider, decider)
		c.topmost = append(c.topmost, slices.IndexFunc(c.matched, func(row []bool) bool { return row[x] }))
	}
	return c
}

func (c *census) looser(e, l int) bool {
	return e >= 0 && e < l && c.m.Clauses[e].Effect > c.m.Clauses[l].Effect
}

func (c *census) exception(e, l int) bool {
	for x, matched := range c.matched[e] {
		if matched && !c.matched[l][x] {
			return false
		}
	}
	return !slices.Equal(c.matched[e], c.matched[l])
}

func (c *census) shadowed(l int) bool {
	deciders, all := map[int]bool{}, true
	for x, matched := range c.matched[l] {
		if matched && c.looser(c.decider[x], l) {
			deciders[c.decider[x]] = true
		}
		all = all && (!matched || c.looser(c.topmost[x], l))
	}
	for e := range deciders {
		if all || !c.exception(e, l) {
			return true
		}
	}
	return false
}

func TestAnalysisAgreesWithBruteForce(t *testing.T) {
	all := universe()
	rapid.Check(t, func(t *rapid.T) {
		m := canonical.mandate(t, pick(t, 3, 2, 4, 6))
		index := decide.Compile(m)
		problems, c := prove.Problems(t.Context(), m, index), takeCensus(m, all)
		expect := func(code string, clause int, want bool) {
			if _, got := flagged(problems, code)[clause]; got != want {
				t.Fatalf("%s\nc%d: %s is %v, want %v", describe(m), clause, code, got, want)
			}
		}
		excepted := make([]bool, len(m.Clauses))
		for l := range m.Clauses {
			shadowed := c.shadowed(l)
			expect(prove.CodeShadowed, l, shadowed)
			expect(prove.CodeUnreachable, l, !shadowed && !slices.Contains(c.decider, l))
			for e := range l {
				excepted[e] = excepted[e] || !shadowed && c.looser(e, l) && c.exception(e, l) && !slices.Equal(c.unpaid[e], c.unpaid[l])
			}
		}
		for e, want := range excepted {
			expect(prove.CodeException, e, want)
		}
		for l, p := range flagged(problems, prove.CodeShadowed) {
			replay(t, m, index, l, p)
		}
	})
}
