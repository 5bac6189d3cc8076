package condition_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/condition"
)

// compile takes p for parameters.
func compile(source string) (*condition.Condition, error) {
	return new(condition.Compiler).Compile(strings.ReplaceAll(source, "p.", "parameters."))
}

func prepare(t testing.TB, source, parameters string) (*condition.Condition, canonjson.Value) {
	t.Helper()
	c, err := compile(source)
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	doc, err := canonjson.Parse([]byte(parameters))
	if err != nil {
		t.Fatal(err)
	}
	return c, doc
}

func evaluate(c *condition.Condition, parameters canonjson.Value) (bool, error) {
	var m condition.Meter
	m.Reset(&action.Action{Parameters: parameters})
	return m.Holds(c)
}

func TestEvaluation(t *testing.T) {
	const parameters = `{"n":10,"f":2.5,"s":"hidden","odd":9007199254740993,"huge":18446744073709551617,"huges":[18446744073709551617],
		"list":[1,2.5,"a"],"m":{"b":1,"a":2,"c":null},"yes":true}`
	for source, want := range map[string]string{
		"p.n <= 10 && p.n < 10.5 && p.f > 2 && p.n == 10.0 && size(p.list) > 2.5":      "true",
		"p.odd > 9007199254740992 && p.odd != 9007199254740992 && p.odd > p.f":         "true",
		"2.5 in p.list && 'a' in p.m && p.m['a'] == 2 && p.m.c == null && p.yes":       "true",
		"p.s.matches('^h.+n$') && matches(p.s, 'dd') && p.s.startsWith('hid')":         "true",
		"p.m.map(k, k) == ['a', 'b', 'c'] && p.list.filter(x, x == 1) + [2] == [1, 2]": "true",
		"has(p.huge) && size(p.huges) == 1 && (p.yes ? p.m : p.m).a == 2":              "true",
		"has(p.absent) && p.absent > 1":                                                "false",
		"p.s == 10":                                                                    "false",
		"p.absent > 1":                                                                 "`absent`, which is missing",
		"p.m[p.s] > 1":                                                                 "a parameter that is missing",
		"p.s > 1":                                                                      "not of the type",
		"p.n.matches('1')":                                                             "not of the type",
		"p.n":                                                                          "not true or false",
		"timestamp(p.s) > timestamp(0)":                                                "not possible",
		"p.odd * p.odd > 0":                                                            "not possible",
		"p.huge > 1":                                                                   "too large",
		"p.huge != 1":                                                                  "too large",
		"p.huges == [1]":                                                               "too large",
		"1 in p.huges":                                                                 "too large",
		"{'a': p.huge} == {'a': 1}":                                                    "too large",
		"double(p.odd) <= 9007199254740992":                                            "too large",
	} {
		holds, err := evaluate(prepare(t, source, parameters))
		got := fmt.Sprint(holds)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) || strings.Contains(got, "hidden") || holds && err != nil {
			t.Errorf("%s: got %s, want %s", source, got, want)
		}
	}
	if holds, err := evaluate(prepare(t, "size(parameters) == 0", "null")); !holds {
		t.Errorf("absent parameters are not empty: %v", err)
	}
}

func TestRefusals(t *testing.T) {
	for source, want := range map[string]string{
		"p.n <": "column 15",
		"[1].map(x, [[[x]]]).map(x, [[[x]]]) == []": "levels deep",
		"p.n = 1":                           "not valid CEL",
		"target == 'a'":                     "undeclared reference to 'target'",
		"1 < 'a'":                           "no matching overload",
		"size(p.a)":                         "true or false",
		"p.n < 1e18":                        "not exact",
		"p.s.matches(p.t)":                  "written out in quotes",
		"p.s.matches('(')":                  "RE2",
		"p.s.matches('(abc){900}')":         "shorten it",
		"{p.a: 1} == {}":                    "keys must be written out",
		"timestamp(0).getHours('UTC') == 1": "time zone",
		"google.protobuf.Value{} == 1":      "message",
		strings.Repeat("(", 40) + "true" + strings.Repeat(")", 40): "nests",
		strings.Repeat("true && ", 300) + "true":                   "past the limit",
	} {
		if _, err := compile(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", source, err, want)
		}
	}
}

var large = `{"a":[` + strings.Repeat("0,", 100_000) + `0],"s":"` + strings.Repeat("a", 400_000) + `","deep":[[` + strings.Repeat("0,", 100_000) + `0]],"m":{` +
	func() string {
		var b strings.Builder
		for i := range 10_000 {
			fmt.Fprintf(&b, `"%d":0,`, i)
		}
		return b.String()
	}() + `"z":0}}`

var costly = map[string]string{
	"nested loops":     "p.a.all(x, p.a.all(y, true))",
	"a dropped error":  "p.a.all(x, p.a.all(y, true)) || true",
	"errors in a loop": "p.a.all(x, p.a.all(y, p.absent))",
	"deep equality":    "p.a.all(x, p.deep == p.deep)",
	"equal maps":       "p.a.all(x, p.m == p.m)",
	"searches":         "p.a.all(x, !(1 in p.a))",
	"sorted keys":      "p.a.all(x, p.m.exists(k, true))",
	"long keys":        "p.a.all(x, !(p.s in p.m))",
	"sizes":            "p.a.all(x, size(p.s) > 0)",
	"doubled text":     "[p.s]" + strings.Repeat(".map(x, x + x + x + x + x + x + x + x)", 7) + " == []",
	"doubled lists":    "[p.a]" + strings.Repeat(".map(x, x + x + x + x + x + x + x + x)", 7) + ".size() == 0",
	"a pattern":        "p.s.matches('(a?){100}a{100}b')",
}

func TestCostlyConditionsAreCutOff(t *testing.T) {
	_, parameters := prepare(t, "true", large)
	for name, source := range costly {
		c, _ := prepare(t, source, "{}")
		if holds, err := evaluate(c, parameters); holds || !errors.Is(err, condition.ErrSpent) {
			t.Errorf("%s: got %t, %v", name, holds, err)
		}
	}
}

func BenchmarkCutOff(b *testing.B) {
	for name, source := range costly {
		c, parameters := prepare(b, source, large)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, _ = evaluate(c, parameters)
			}
		})
	}
}

// fill compiles different conditions until a mandate may have no more.
func fill(t testing.TB, format string) (count int) {
	var k condition.Compiler
	for ; count < 20_000; count++ {
		if _, err := k.Compile(fmt.Sprintf(format, count)); errors.Is(err, condition.ErrTooMany) {
			break
		} else if err != nil {
			t.Fatal(err)
		}
	}
	return count
}

func TestCompilingHasABudget(t *testing.T) {
	if count := fill(t, "parameters.s.matches('a{900}%d')"); count < 100 || count > 1000 {
		t.Errorf("%d were compiled", count)
	}
}

func BenchmarkFill(b *testing.B) {
	for name, format := range map[string]string{
		"short":    "parameters.n == %d",
		"long":     strings.Repeat("[]==[]||", 240) + "1==%d",
		"deep":     strings.Repeat("[", 8) + "%d" + strings.Repeat("]", 8) + "==[]",
		"loops":    "[%d]" + strings.Repeat(".map(x,[x])", 3) + "==[]",
		"indexes":  "parameters" + strings.Repeat("['a']", 28) + "==%d",
		"choices":  strings.Repeat("(true?", 14) + "%d" + strings.Repeat(":-1)", 14) + "==1",
		"patterns": `parameters.s.matches(r'(?i)[b-\x{1e900}]\pL%d')`,
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				b.ReportMetric(float64(fill(b, format)), "conditions")
			}
		})
	}
}

func TestSamplesAreCompleteOnlyForComparisons(t *testing.T) {
	for source, want := range map[string]bool{
		"p.n > 1 && p.n < 1.25 && !(p.a.b in ['other', 2]) && has(p.c)": true,
		"p.n > p.m": false, "p.n % 2 == 0": false, "p.s > 'a'": false, "p.a == 1 || p.a.b == 1": false, "p.n > 9007199254740993": false,
	} {
		c, _ := prepare(t, source, "{}")
		samples, complete := condition.Samples(c, nil)
		met := false
		for _, sample := range samples {
			holds, _ := evaluate(c, sample.Parameters)
			met = met || holds
		}
		if complete != want || complete && !met {
			t.Errorf("%s: complete is %t, and met is %t", source, complete, met)
		}
	}
}
