package policy_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/decide"
	"github.com/writ/writ/internal/policy/mandate"
)

// shape is one way for many clauses to differ. action(i) is decided by clause i or one near it.
type shape struct {
	name   string
	clause func(i, n int) (effect, conditions string)
	action func(i int) *action.Action
}

func file(verb, target, counterparty string, sum *action.Amount) *action.Action {
	return &action.Action{Kind: action.File, Verb: verb, Target: target, Counterparty: counterparty, Amount: sum}
}

func cycle(i int) string { return []string{"deny", "permit", "escalate", "permit"}[i%4] }

func halves(i, n int, first, second string) string {
	if i < n/2 {
		return first
	}
	return second
}

func list(format string, from, count int) string {
	items := make([]string, count)
	for i := range items {
		items[i] = strconv.Quote(fmt.Sprintf(format, from+i))
	}
	return "[" + strings.Join(items, ",") + "]"
}

var f = fmt.Sprintf

var shapes = []shape{
	{"prefixes",
		func(i, _ int) (string, string) {
			return cycle(i), f(`"verb":["read","write"],"target_prefix":["/workspace/p%d/"]`, i)
		},
		func(i int) *action.Action { return file("write", f("/workspace/p%d/report.txt", i), "", nil) }},
	{"urls",
		func(i, _ int) (string, string) { return cycle(i), f(`"target_prefix":["https://h%d.example/v1/"]`, i) },
		func(i int) *action.Action { return file("GET", f("https://h%d.example/v1/a?b=c", i), "", nil) }},
	{"verbs on one prefix",
		func(i, _ int) (string, string) { return cycle(i), f(`"verb":["v%d"],"target_prefix":["/w/"]`, i) },
		func(i int) *action.Action { return file(f("v%d", i), "/w/a", "", nil) }},
	{"counterparties",
		func(i, _ int) (string, string) { return cycle(i), f(`"verb":["pay"],"counterparty":["c%d"]`, i) },
		func(i int) *action.Action { return file("pay", "order/7", f("c%d", i), nil) }},
	{"tiers",
		func(i, n int) (string, string) {
			return halves(i, n, "permit", "escalate"), f(`"verb":["pay"],"max_amount":{"value":"%d","currency":"USD"}`, i)
		},
		func(i int) *action.Action { return file("pay", "order/7", "", amount(strconv.Itoa(i), "USD")) }},
	{"crossed",
		func(i, n int) (string, string) {
			return halves(i, n, "deny", "permit"), halves(i, n, f(`"counterparty":["c%d"]`, i), f(`"target_prefix":["/p%d/"]`, i))
		},
		func(i int) *action.Action { return file("read", f("/p%d/a", i), f("c%d", i), nil) }},
	{"homes with exceptions",
		func(i, _ int) (string, string) {
			if i == 0 {
				return "deny", `"target_prefix":["~/.ssh/"]`
			}
			return []string{"deny", "permit"}[i%2], f(`"target_prefix":["/home/u%d/%s"]`, (i+1)/2, []string{"", "pub/"}[i%2])
		},
		func(i int) *action.Action { return file("read", f("/home/u%d/pub/a", (i+1)/2), "", nil) }},
	listsOf("short lists", 3),
	listsOf("long lists", 5),
}

func listsOf(name string, length int) shape {
	return shape{name,
		func(i, n int) (string, string) {
			return halves(i, n, "deny", "permit"), f(`"verb":%s,"counterparty":%s,"target_prefix":%s,"max_amount":{"value":"%d","currency":"USD"}`,
				list("v%d", i%7, length), list("c%d", i%11, length), list("/%d/", i%13, length), i)
		},
		func(i int) *action.Action {
			return file(f("v%d", i%7), f("/%d/a", i%13), f("c%d", i%11), amount(strconv.Itoa(i), "USD"))
		}}
}

func mandateText(n int, clause func(i, n int) (effect, conditions string)) []byte {
	clauses := make([]string, n)
	for i := range clauses {
		effect, conditions := clause(i, n)
		clauses[i] = f(`{"id":"c%d","effect":%q,"match":{"kind":["file"],%s}}`, i, effect, conditions)
	}
	return fmt.Appendf(nil, `{"schema_version":"0.2-draft","mandate_id":"m","purpose":"A test.","default":"deny",`+
		`"not_valid_after":"2030-01-01T00:00:00Z","clauses":[%s]}`, strings.Join(clauses, ",\n"))
}

func compileShape(t testing.TB, s shape, n int) *policy.Policy {
	t.Helper()
	p := policy.Compile(mandateText(n, s.clause))
	if !p.Valid() {
		t.Fatal(p.Report(now).Reason)
	}
	return p
}

func TestOrdinaryMandatesAtTheLimitAreWithinTheBudget(t *testing.T) {
	for _, s := range shapes {
		t.Run(s.name, func(t *testing.T) {
			n := mandate.MaxClauses
			for len(mandateText(n, s.clause)) > mandate.MaxBytes {
				n -= 1000
			}
			if got := compileShape(t, s, n).Report(now).Clauses; got != n {
				t.Errorf("got %d clauses, want %d", got, n)
			}
		})
	}
}

func TestLongListsAreNotMultipliedOut(t *testing.T) {
	const length = 20_000
	p := policy.Compile(mandateText(3, func(i, _ int) (string, string) {
		return []string{"deny", "permit", "permit"}[i],
			f(`"verb":%s,"counterparty":%s,"target_prefix":%s`, list("v%d", min(i, 1), length), list("c%d", 0, length), list("/%d/", 0, length))
	}))
	if r := p.Report(now); !r.Valid || len(r.Problems) != 1 || r.Problems[0].Code != "unreachable" {
		t.Fatalf("got %+v", r)
	}
	if v := p.Decide(file(f("v%d", length), "/7/a", "c9", nil), now); v.Outcome != decide.Permit || clauseID(v) != "c1" {
		t.Errorf("got %+v", v)
	}
}

func BenchmarkMatch(b *testing.B) {
	for _, s := range shapes {
		for _, n := range []int{2, 100, 10_000} {
			b.Run(f("%s/%d", s.name, n), func(b *testing.B) {
				index, a := decide.Compile(compileShape(b, s, n).Mandate()), s.action(n-1)
				if index.Match(a).Clause == nil {
					b.Fatal("no clause matches")
				}
				b.ReportAllocs()
				for b.Loop() {
					index.Match(a)
				}
			})
		}
	}
}

func BenchmarkCompile(b *testing.B) {
	for _, s := range shapes {
		b.Run(s.name+"/10000", func(b *testing.B) {
			text := mandateText(10_000, s.clause)
			b.ReportAllocs()
			for b.Loop() {
				if !policy.Compile(text).Valid() {
					b.Fatal("invalid")
				}
			}
		})
	}
}
