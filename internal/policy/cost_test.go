package policy_test

import (
	"bytes"
	"context"
	"math"
	"strings"
	"testing"

	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/decide"
	"github.com/writ/writ/internal/policy/mandate"
)

func writ1Text(n int, kind string, clause func(i, n int) (effect, conditions string)) []byte {
	text := bytes.Replace(mandateText(n, clause), []byte("0.2-draft"), []byte("writ-1"), 1)
	return bytes.ReplaceAll(text, []byte(`["file"]`), []byte(`["`+kind+`"]`))
}

var writ1Shapes = []struct{ name, kind, conditions, target string }{
	{"targets", "file", `"target":["/w/f%d"]`, "/w/f%d"},
	{"agents", "file", `"agent":["a%d"]`, "/w/f%d"},
	{"commands", "process", `"command":["tool run job%d"]`, "tool run job%d -v"},
	{"globs", "file", `"target_glob":["/w/p%d/**/*.go"]`, "/w/p%d/a/b.go"},
	{"targets with a when", "file", `"target":["/w/f%d"],"when":"parameters.n < 5"`, "/w/f%d"},
}

func eachWrit1Shape(t testing.TB, n int, use func(name string, p *policy.Policy, a *action.Action)) {
	for _, s := range writ1Shapes {
		p := mustBeValid(t, policy.Compile(writ1Text(n, s.kind, func(i, _ int) (string, string) { return cycle(i), f(s.conditions, i) })))
		a := ask(s.kind, f(s.target, n-1), `{"n":1}`)
		a.Agent = f("a%d", n-1)
		if v := p.Decide(a, now); clauseID(v) != f("c%d", n-1) {
			t.Fatalf("%s: got %+v", s.name, v)
		}
		use(s.name, p, a)
	}
}

func TestWrit1WorkDoesNotGrowWithTheClauses(t *testing.T) {
	eachWrit1Shape(t, 2000, func(name string, p *policy.Policy, a *action.Action) {
		if _, steps := decide.Compile(p.Mandate()).Weigh(a); steps > 50 || len(p.Report(now).Problems) > 0 {
			t.Errorf("%s: %d steps, and %+v", name, steps, p.Report(now).Problems)
		}
	})
}

func BenchmarkWrit1(b *testing.B) {
	for _, n := range []int{4, 10_000} {
		eachWrit1Shape(b, n, func(name string, p *policy.Policy, a *action.Action) {
			index := decide.Compile(p.Mandate())
			b.Run(f("%s/%d", name, n), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					index.Match(a)
				}
			})
		})
	}
}

// costly are denials that an action must not get past by wearing them out.
var costly = []struct {
	name               string
	clauses            int
	kind, conditions   string
	target, parameters string
}{
	{"a loop in each clause", 300, "file", `"when":"parameters.a.exists(x, x == %d + 1)"`, "a", `{"a":[` + strings.Repeat("0,", 500_000) + `0]}`},
	{"a search in each clause", 300, "file", `"when":"parameters.s.contains('ab%d')"`, "a", `{"s":"` + strings.Repeat("a", 1_000_000) + `"}`},
	{"globs", mandate.MaxClauses, "file", `"target_glob":["**a**a**a**a**b%d*"]`, strings.Repeat("a", action.MaxTargetBytes), ""},
	{"globs and parts", mandate.MaxClauses, "process", `"target_glob":["**/b%d"]`, strings.Repeat("a;", 500), ""},
	{"unknown commands", mandate.MaxClauses, "process", `"command":["p%d"],"verb":["other"]`, strings.Repeat("$A;", 500), ""},
}

func eachCostly(t testing.TB, use func(name string, p *policy.Policy, a *action.Action)) {
	for _, c := range costly {
		p := policy.Compile(writ1Text(c.clauses, c.kind, func(i, n int) (string, string) {
			if i == n-1 {
				return "permit", `"verb":["run"]`
			}
			return "deny", f(c.conditions, i)
		}))
		use(c.name, mustBeValid(t, p), ask(c.kind, c.target, c.parameters))
	}
}

func TestACostlyDecisionIsAnError(t *testing.T) {
	eachCostly(t, func(name string, p *policy.Policy, a *action.Action) {
		if v := p.Decide(a, now); v.Outcome != decide.Error || !strings.Contains(v.Reason, "work") {
			t.Errorf("%s: got %+v", name, v)
		}
	})
}

func BenchmarkCostly(b *testing.B) {
	eachCostly(b, func(name string, p *policy.Policy, a *action.Action) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				p.Decide(a, now)
			}
		})
	})
}

// validationCosts are to be read as ratios to the first.
var validationCosts = []struct {
	name             string
	clauses          int
	kind, conditions string
}{
	{"plain", 10_000, "file", `"verb":["read","write"],"target_prefix":["/workspace/p%d/"]`},
	{"commands", 10_000, "process", `"command":["tool run job%d"]`},
	{"sudo", 600, "process", `"command":["sudo tool%d"]`},
	{"sudo with one program", 600, "process", `"command":["sudo systemctl restart unit%d"]`},
	{"sudo with options", 600, "process", `"command":["sudo -u ana tool%d"]`},
}

func eachValidationCost(use func(name string, text []byte)) {
	for _, c := range validationCosts {
		use(c.name, writ1Text(c.clauses, c.kind, func(i, _ int) (string, string) { return cycle(i), f(c.conditions, i) }))
	}
}

func TestManyCommandsAreWithinTheBudget(t *testing.T) {
	eachValidationCost(func(name string, text []byte) {
		if r := policy.Compile(text).Report(now); !r.Valid || len(r.Problems) > 0 {
			t.Errorf("%s: %s, with %d problems", name, r.Reason, len(r.Problems))
		}
	})
}

// stopsAfter is a context that ends once it has been asked that many times.
type stopsAfter struct {
	context.Context
	left int
}

func (c *stopsAfter) Err() error {
	if c.left--; c.left < 0 {
		return context.Canceled
	}
	return nil
}

func yamlList(n int) []byte {
	return []byte("schema_version: writ-1\nmandate_id: m\npurpose: A test.\ndefault: deny\nclauses:\n" +
		"- id: c\n  effect: permit\n  match:\n    kind: [file]\n    verb: [" + strings.Repeat("a,", n) + "a]\n")
}

func TestACompileStopsWithItsCaller(t *testing.T) {
	whens := writ1Text(1000, "file", func(i, _ int) (string, string) { return "deny", f(`"when":"parameters.n == %d"`, i) })
	for name, text := range map[string][]byte{"parsing": yamlList(100_000), "whens": whens} {
		stopped := testing.AllocsPerRun(1, func() {
			if p, err := policy.CompileContext(&stopsAfter{t.Context(), 20}, text); p != nil || err == nil {
				t.Errorf("%s: got %v, %v", name, p, err)
			}
		})
		if whole := testing.AllocsPerRun(1, func() { policy.Compile(text) }); stopped > whole/10 {
			t.Errorf("%s: %v allocations when stopped, of %v", name, stopped, whole)
		}
	}
}

// BenchmarkValidateLongList is for the bytes that a value takes, and for how little is done once a caller has left.
func BenchmarkValidateLongList(b *testing.B) {
	text := yamlList(199_000)
	for name, polls := range map[string]int{"at the limit with no key": math.MaxInt, "caller leaves": 20} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_, _ = policy.CompileContext(&stopsAfter{b.Context(), polls}, text)
			}
		})
	}
}

func BenchmarkValidate(b *testing.B) {
	eachValidationCost(func(name string, text []byte) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				mustBeValid(b, policy.Compile(text))
			}
		})
	})
}
