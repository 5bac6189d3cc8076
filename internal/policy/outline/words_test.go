package outline_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/decide"
	"github.com/writ/writ/internal/policy/outline"
)

// compiled takes clauses such as "permit kind: [file]".
func compiled(fallback string, clauses ...string) *policy.Policy {
	text := "schema_version: writ-1\nmandate_id: m\npurpose: p\ndefault: " + fallback + "\nclauses:\n"
	for i, c := range clauses {
		effect, match, _ := strings.Cut(c, " ")
		text += fmt.Sprintf("- {id: c%d, effect: %s, match: {%s}}\n", i, effect, match)
	}
	return policy.Compile([]byte(text))
}

func explained(p *policy.Policy, operation string) outline.Outline {
	return outline.Of(p.Explain(action.Parse([]byte(`{"schema_version": "0.1-draft", "requested_by": {"agent": "Ann"},
		"workspace": {"checkout": "/W", "home": "/h"}, "justification": "j", "operation": {`+operation+`}}`)), time.Now()))
}

func run(line string) string {
	return fmt.Sprintf(`"kind": "process", "verb": "run", "target": %q`, line)
}

const (
	read = `"kind": "file", "verb": "read", "target": "/W/a", "parameters": {"n": 3, "to": ["x"], "other": 1}`
	pay  = `"kind": "transaction", "verb": "pay", "target": "i/1", "counterparty": "ACME",
		"amount": {"value": "100", "currency": "usd"}`
	git     = "kind: [process], command: [git push]"
	ceiling = `kind: [transaction], max_amount: {value: "200", currency: USD}`
)

var nearMisses = []struct{ clause, operation, want string }{
	{"permit " + ceiling, pay, `is 100 "usd", and the clause is for up to 200 "USD". A permit needs the same spelling.`},
	{"escalate " + ceiling, pay, `up to 200 "USD". It does not decide: ` + decide.PassedForDenial},
	{"deny " + ceiling, pay, `"USD". A restriction also covers other spellings.`},
	{"escalate " + ceiling + ", when: 'true'", pay, decide.PassedForDenial},
	{"permit kind: [transaction], counterparty: [a, b, c, d, acme]", pay, `for "a", "b", "acme" or 2 more. A permit`},
	{"permit kind: [file], counterparty: [acme]", read, `The action has no counterparty, and the clause is for "acme".`},
	{"permit kind: [file], agent: [ann]", read, `The agent is "Ann", and the clause is for "ann". A permit`},
	{"permit kind: [file], verb: [write]", read, `The verb is "read", and the clause is for "write".`},
	{"permit kind: [file], target_prefix: [/w/]", read, `"/W/a", and the clause is for those that begin with "/w/". A`},
	{"permit kind: [file], target: [/w/a]", read, `for exactly "/w/a". A permit needs the same spelling.`},
	{"permit kind: [file], target_glob: [/w/*]", read, `match "/w/*". A permit needs the same spelling.`},
	{"permit kind: [file], target_prefix: [./]", read, `its home is "/h". A permit needs the same spelling, and counts`},
	{"escalate kind: [file], target: [./a]", read, `checkout is "/W", and its home is "/h". It does not decide`},
	{"escalate kind: [file], target_glob: [/w/*]", read, `match "/w/*". It does not decide`},
	{`permit kind: [file], when: 'parameters.n > 5 && "y" in parameters.to'`, read, `.to, and n is 3, to is ["x"].`},
	{"permit kind: [network]", read, `The kind is "file", and the clause is for "network".`},
	{"permit " + git, run("sudo git push"), `"sudo git push", and the clause is for "git push". A permit needs exactly`},
	{"permit " + git, run("X=1 git push"), `A permit needs exactly those words`},
	{"escalate " + git, run("git $X"), `"git push". It does not decide`},
	{"escalate " + git, run("env git push"), `"git push". It does not decide`},
	{"deny " + git, run("env git push"), `A restriction looks past wrappers`},
	{"permit kind: [process], target_glob: ['cat **']", run("cat ../a"), "not enough for a permit, as the command has a `..`"},
	{"permit kind: [process], target_glob: ['cat **']", run("cat $A"), "not known until it runs"},
}

func TestANearMissIsPutInWordsWithBothValues(t *testing.T) {
	for _, c := range nearMisses {
		o := explained(compiled("deny", c.clause), c.operation)
		if len(o.Parts) == 0 {
			t.Fatalf("%s: %s", c.clause, o.Reason)
		}
		if got := strings.Join(o.Parts[0].Clauses[0].Why, " "); !strings.Contains(got, c.want) {
			t.Errorf("%s:\n got %s\nwant %s", c.clause, got, c.want)
		}
	}
}

func TestAClauseThatDidNotDecideShowsWhy(t *testing.T) {
	operations := []string{read, pay, run("../git push"), run("git push; git $X > /W/a"), run("sudo git push"), run("cat ..")}
	clauses := []string{"permit kind: [process, file]", "deny kind: [file, process], when: parameters.absent"}
	for _, c := range nearMisses {
		clauses = append(clauses, c.clause)
	}
	clauses, passed := slices.Compact(clauses), map[string]bool{}
	for i := range 2 * len(clauses) * len(clauses) {
		first, second := clauses[i/2%len(clauses)], clauses[i/2/len(clauses)]
		p := compiled([]string{"deny", "escalate"}[i%2], first, second)
		for _, operation := range operations {
			for _, part := range explained(p, operation).Parts {
				for _, c := range part.Clauses {
					missed := slices.ContainsFunc(c.Conditions, func(r decide.ConditionResult) bool {
						return r.Status == decide.Missed || r.Status == decide.Failed
					})
					passed[c.PassedOver] = true
					if !c.Decided && !missed && (part.Code == decide.CodeDefault || len(c.Why) == 0) {
						t.Fatalf("%s, then %s, for %s: %s, with %+v", first, second, operation, part.Reason, c)
					}
				}
			}
		}
	}
	if !passed[decide.PassedForEarlier] || !passed[decide.PassedForError] || !passed[decide.PassedForDenial] {
		t.Errorf("only these reasons came up: %v", passed)
	}
}
