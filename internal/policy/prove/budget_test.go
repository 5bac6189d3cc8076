package prove

import (
	"slices"
	"testing"

	"github.com/writ/writ/internal/policy/decide"
	"github.com/writ/writ/internal/policy/mandate"
)

// Problems is compared with brute force in package policy, beside the reference evaluator.

func TestRunningOutOfBudgetIsAnErrorAndInventsNothing(t *testing.T) {
	clause := func(effect mandate.Effect, prefixes ...string) mandate.Clause {
		return mandate.Clause{Effect: effect, Match: mandate.Match{Kinds: 1, TargetPrefixes: prefixes}}
	}
	m := &mandate.Mandate{Clauses: []mandate.Clause{
		clause(mandate.Permit, "/a/b/"), clause(mandate.Deny, "/a/"), clause(mandate.Permit, "/"), clause(mandate.Deny, "~/a/"),
	}}
	engine := decide.Compile(m)
	whole := analyze(t.Context(), m, engine, budget)
	if len(whole.problems) != 2 {
		t.Fatalf("got %+v, want an exception and a shadowed clause", whole.problems)
	}
	for steps := 0; steps < budget-whole.left; steps += 13 {
		problems := analyze(t.Context(), m, engine, steps).problems
		last := len(problems) - 1
		if last < 0 || problems[last].Code != decide.CodeTooLarge || problems[last].Warning || !slices.Equal(problems[:last], whole.problems[:last]) {
			t.Fatalf("with %d steps: %+v", steps, problems)
		}
	}
}
