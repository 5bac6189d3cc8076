package prove_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/policy/decide"
	"github.com/writ/writ/internal/policy/prove"
)

// compile reads lines that are either a field of the mandate, or a clause as "effect match [| approval] [& budgets]".
func compile(t testing.TB, lines string) *policy.Policy {
	t.Helper()
	p := read(lines)
	if !p.Valid() {
		t.Fatalf("%s\n%s", p.Report(time.Now()).Reason, lines)
	}
	return p
}

func read(lines string) *policy.Policy {
	fields, clauses := map[string]string{"mandate_id": "m", "schema_version": "writ-1", "default": "deny"}, ""
	for i, line := range strings.Split(lines, " ; ") {
		first, rest, _ := strings.Cut(line, " ")
		if name, isField := strings.CutSuffix(first, ":"); isField {
			fields[name] = rest
			continue
		}
		rest, budgets, _ := strings.Cut(rest, " & ")
		match, approval, found := strings.Cut(rest, " | ")
		if found {
			approval = ", approval: {" + approval + "}"
		}
		if budgets != "" {
			approval += ", budgets: " + budgets
		}
		clauses += fmt.Sprintf("  - {id: c%d, effect: %s, match: {%s}%s}\n", i, first, match, approval)
	}
	source := "purpose: Test.\nclauses:\n" + clauses
	for name, value := range fields {
		source += name + ": " + value + "\n"
	}
	return policy.Compile([]byte(source))
}

func TestEdits(t *testing.T) {
	const (
		work   = "permit kind: [file], target_prefix: [/w/]"
		env    = `deny kind: [file], target_glob: ["**/.env"]`
		git    = "permit kind: [process], command: [git]"
		push   = "escalate kind: [process], command: [git push]"
		deploy = "escalate kind: [administrative], verb: [deploy]"
		small  = `permit kind: [administrative], when: "parameters.n <= 10"`
		odd    = `escalate kind: [device], verb: [a], when: "size(parameters.x) > 3"`
		rich   = env + " ; " + odd + " ; " + push + " ; " + git + " ; " + small + " ; "
		src    = "permit kind: [file], target_prefix: [./src/]"
		docs   = `permit kind: [file], target_glob: ["**/*.md"]`
		query  = `permit kind: [network], target: ["https://h.example/a?x=1"]`
		tool   = "permit kind: [device], target: [mcp/a_b/c]"
		expand = "expand_permits: true ; "
		draft  = "schema_version: 0.2-draft ; "
		y2030  = " 2030-01-01T00:00:00Z ; "
		y2031  = " 2031-01-01T00:00:00Z ; "
	)
	for _, c := range []struct{ name, before, after, want, witness string }{
		{"the same", rich + work, rich + work, prove.NotLooser, ""},
		{"an added denial", rich + work, "deny kind: [file, process, device], verb: [x] ; " + rich + work, prove.NotLooser, ""},
		{"a removed permit", rich + work, strings.TrimSuffix(rich, " ; "), prove.NotLooser, ""},
		{"a narrower prefix", rich + work, rich + "permit kind: [file], target_prefix: [/w/a/]", prove.NotLooser, ""},
		{"a wider prefix", rich + work, rich + "permit kind: [file], target_prefix: [/w/, /v/]", "outcome deny permit", `"/v/`},
		{"a removed glob", env + " ; " + work, work, "outcome deny permit", `/.env"`},
		{"a glob for a prefix", work, `permit kind: [file], target_glob: ["/w/**/*.md"]`, prove.NotLooser, ""},
		{"a narrower denied glob", `deny kind: [file], target_glob: ["/w/**"] ; permit kind: [file]`, `deny kind: [file], target_glob: ["/w/*"] ; permit kind: [file]`, "outcome deny permit", ""},
		{"a glob that holds only literally", `deny kind: [file], target_glob: ["/w/*"] ; permit kind: [file], target: [/w/, /v]`, `permit kind: [file], target: [/w/, /v]`, "outcome deny permit", `"/w/"`},
		{"globs that only a solver could compare", `permit kind: [file], target_glob: ["/w/*a*"]`, `permit kind: [file], target_glob: ["/w/*ab*"]`, prove.Undecided, ""},
		{"a removed escalation", push + " ; " + git, git, "outcome escalate permit", `"git push"`},
		{"a permit that a climbing program escapes", "deny kind: [process], verb: [x] ; permit kind: [process]", "deny kind: [process], verb: [x] ; escalate kind: [process]", "outcome deny escalate", ".."},
		{"a denial that a builtin met", "deny kind: [process], command: [rm] ; permit kind: [process], command: [source]", "permit kind: [process], command: [source]", "outcome deny permit", "source $x"},
		{"a denial that a wrapper cannot reach", "deny kind: [process], command: [rm] ; permit kind: [process], command: [sudo git]", "permit kind: [process], command: [sudo git]", prove.NotLooser, ""},
		{"a denial that a wrapper reaches", "deny kind: [process], command: [git push] ; permit kind: [process], command: [sudo git]", "permit kind: [process], command: [sudo git]", "outcome deny permit", "sudo git "},
		{"a denied line in another spelling", "deny kind: [process], target: [git%20push] ; " + git, git, "outcome deny permit", `"git push"`},
		{"a home denial made personal", "deny kind: [file], target_prefix: [~/.ssh/] ; permit kind: [file], target_prefix: [/home/]",
			"deny kind: [file], target_prefix: [/home/ana/.ssh/] ; permit kind: [file], target_prefix: [/home/]", "outcome deny permit", "/.ssh/"},
		{"permits that expand", src, expand + src, "outcome deny permit", `"workspace":{"checkout":`},
		{"permits that stop expanding", expand + env + " ; " + src, env + " ; " + src, prove.NotLooser, ""},
		{"a glob that expands on Windows", docs, expand + docs, "outcome deny permit", `"checkout":"C:`},
		{"nothing to expand", env + " ; " + work, expand + env + " ; " + work, prove.NotLooser, ""},
		{"a removed relative denial", `deny kind: [file], target_glob: ["secrets/**"] ; ` + work, work, "outcome deny permit", `"checkout":"/w`},
		{"a removed home denial", "deny kind: [file], target_prefix: [~/.kube/] ; " + work, work, "outcome deny permit", `"home":"/w`},
		{"a denial that held with a query", `deny kind: [network], target: ["https://h.example/a"] ; ` + query, query, "outcome deny permit", "?x=1"},
		{"a denial that held for a host's name", "deny kind: [device], target_prefix: [mcp/a-b/] ; " + tool, tool, "outcome deny permit", "mcp/a_b/c"},
		{"a higher ceiling", `permit kind: [transaction], max_amount: {value: "50", currency: USD}`, `permit kind: [transaction], max_amount: {value: "50.01", currency: USD}`, "outcome deny permit", `"50.01"`},
		{"a higher threshold", small, strings.Replace(small, "10", "20", 1), "outcome deny permit", `"n":11`},
		{"a lower threshold", small, strings.Replace(small, "10", "5", 1), prove.NotLooser, ""},
		{"a removed failure", "default: escalate ; " + small + " ; " + work, "default: escalate ; " + work, "outcome error escalate", ""},
		{"a failure that an escalation now hides", "default: escalate ; " + odd, `default: escalate ; escalate kind: [device], verb: ["A "] ; ` + odd, "outcome error escalate", ""},
		{"a looser default", work, "default: escalate ; " + work, "outcome deny escalate", ""},
		{"a smaller requires_human", "requires_human: [file] ; " + work, work, "outcome escalate permit", ""},
		{"a smaller quorum", deploy + " | quorum: 2", deploy, "approval escalate escalate", ""},
		{"another group", deploy + " | group: a", deploy + " | group: b, quorum: 3", "approval escalate escalate", ""},
		{"the requester let in", deploy + " | exclude_requester: true", deploy, "approval escalate escalate", ""},
		{"a stricter approval", deploy + " | quorum: 2", deploy + " | quorum: 3, group: a", prove.NotLooser, ""},
		{"another clause decides", deploy + " | quorum: 2", deploy + ", target: [test] ; " + deploy + " | quorum: 2", "approval escalate escalate", `"test"`},
		{"a permit's approval overridden", git + " | quorum: 2", push + " ; " + git + " | quorum: 2", "approval permit escalate", ""},
		{"a later end", "not_valid_after:" + y2030 + work, "not_valid_after:" + y2031 + work, "validity deny permit", ""},
		{"an earlier start", "not_valid_before:" + y2031 + work, "not_valid_before:" + y2030 + work, "validity deny permit", ""},
		{"a renewal", "not_valid_after:" + y2030 + work, "not_valid_before:" + y2031 + git, "validity deny permit", ""},
		{"a narrower window", work, "not_valid_before:" + y2030 + "not_valid_after:" + y2031 + work, prove.NotLooser, ""},
		{"long expired", "not_valid_after: 2001-01-01T00:00:00Z ; " + work, "not_valid_after: 2001-01-01T00:00:00Z ; " + git, "outcome deny permit", ""},
		{"an upgrade with no process", draft + work, work, prove.NotLooser, ""},
		{"an upgrade with processes", draft + "permit kind: [process]", "permit kind: [process]", "outcome deny permit", ".."},
		{"a downgrade with processes", "permit kind: [process]", draft + "permit kind: [process]", "outcome deny permit", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			before, after := compile(t, c.before), compile(t, c.after)
			r := compare(t, before, after)
			checkWitnesses(t, before, after, r)
			got, witness := r.Result, ""
			if got == prove.Looser {
				first := r.Changes[0]
				got, witness = first.What+" "+first.Before+" "+first.After, string(first.Witness)
			}
			if got != c.want || !strings.Contains(witness, c.witness) {
				t.Errorf("got %s, want %s with %s\n%s", got, c.want, c.witness, text(r))
			}
		})
	}
}

// large returns a mandate of n clauses, whose permits end in what below gives.
func large(n int, below func(i int) string) []byte {
	var clauses []object
	for i := range n {
		c := object{"id": fmt.Sprint("c", i), "effect": []string{"deny", "escalate", "permit", "permit"}[i%4]}
		switch team := fmt.Sprintf("/teams/%d/", i/4); i % 4 {
		case 0:
			c["match"] = object{"kind": []string{"file"}, "target_prefix": []string{team + "private/"}}
		case 1:
			c["match"] = object{"kind": []string{"process"}, "command": []string{fmt.Sprintf("tool%d push", i/4)}}
		case 2:
			c["match"] = object{"kind": []string{"process"}, "command": []string{fmt.Sprintf("tool%d %s", i/4, below(i))}}
		default:
			c["match"] = object{"kind": []string{"file"}, "verb": []string{"read", "write"}, "target_prefix": []string{team + below(i)}}
		}
		clauses = append(clauses, c)
	}
	return []byte(text(object{"schema_version": "writ-1", "mandate_id": "m", "purpose": "Test.", "default": "deny", "clauses": clauses}))
}

func nowhere(int) string  { return "" }
func narrower(int) string { return "src/" }

func TestSpentWorkIsUndecided(t *testing.T) {
	before, after := policy.Compile(large(40, nowhere)), policy.Compile(large(40, narrower))
	if r := compare(t, before, after); r.Result != prove.NotLooser || len(r.Changes) != 20 || r.Truncated {
		t.Errorf("with enough work: %s", text(r))
	}
	if r := prove.DiffWithin(t.Context(), compiled(before), compiled(after), 10_000); r.Result != prove.Undecided || !r.Doubts[0].Spent || !r.Truncated {
		t.Errorf("with too little: %s", text(r))
	}
}

func TestAnEndedContextProvesNothing(t *testing.T) {
	p := policy.Compile(large(40, nowhere))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if r, err := policy.Diff(ctx, p, p); !errors.Is(err, context.Canceled) || r.Result != prove.Undecided {
		t.Errorf("got %s and %v", r.Result, err)
	}
	problems := prove.Problems(ctx, p.Mandate(), compiled(p).Engine)
	if len(problems) != 1 || problems[0].Warning || problems[0].Path != "clauses[0]" {
		t.Errorf("got %+v", problems)
	}
}

func TestAnInvalidMandateIsNotCompared(t *testing.T) {
	if _, err := policy.Diff(t.Context(), compile(t, "permit kind: [file]"), policy.Compile(nil)); err == nil {
		t.Error("got no error")
	}
}

func TestChangesAreBounded(t *testing.T) {
	r := compare(t, policy.Compile(large(400, narrower)), policy.Compile(large(400, nowhere)))
	if r.Result != prove.Looser || len(r.Changes) != prove.MaxListed || !r.Truncated {
		t.Errorf("%s, with %d changes", r.Result, len(r.Changes))
	}
}

// BenchmarkCompare includes compiling both mandates.
func BenchmarkCompare(b *testing.B) {
	const n = 10_000
	old := large(n, nowhere)
	for _, c := range []struct {
		name, want string
		edited     []byte
	}{
		{"one clause narrower", prove.NotLooser, large(n, func(i int) string { return map[int]string{n - 1: "src/"}[i] })},
		{"every permit narrower", prove.NotLooser, large(n, narrower)},
		{"wholly different", prove.Looser, []byte(strings.NewReplacer("/teams/", "/groups/", "tool", "program").Replace(string(old)))},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				if r := compare(b, policy.Compile(old), policy.Compile(c.edited)); r.Result != c.want {
					b.Fatal(r.Result, r.Doubts)
				}
			}
		})
	}
}

func compare(t testing.TB, before, after *policy.Policy) prove.Report {
	t.Helper()
	r, err := policy.Diff(t.Context(), before, after)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func compiled(p *policy.Policy) prove.Compiled {
	return prove.Compiled{Mandate: p.Mandate(), Engine: decide.Compile(p.Mandate())}
}
