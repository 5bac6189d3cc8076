package policy_test

import (
	"strings"
	"testing"

	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/policy/prove"
)

// onCommands compiles clauses on process actions, each an effect and its conditions.
func onCommands(t *testing.T, clauses ...string) *policy.Policy {
	t.Helper()
	text := "schema_version: writ-1\nmandate_id: m\npurpose: Test.\ndefault: deny\nclauses:\n"
	for i, clause := range clauses {
		effect, match, _ := strings.Cut(clause, " ")
		text += f("- {id: c%d, effect: %s, match: {kind: [process], %s}}\n", i, effect, match)
	}
	p := policy.Compile([]byte(text))
	if !p.Valid() {
		t.Fatalf("%q is invalid: %v", clauses, p.Report(now).Problems)
	}
	return p
}

func warningsOf(p *policy.Policy) (codes string) {
	for _, problem := range p.Report(now).Problems {
		if problem.Code != "no_expiry" {
			codes += problem.Code
		}
	}
	return codes
}

func TestPermitForHiddenCodeOverlapsEveryRestriction(t *testing.T) {
	const denial = "deny command: [git push], verb: [execute]"
	for _, match := range []string{
		"command: [pwsh]", "command: [cmd /c]", "command: [nocorrect]", "command: [print]", "command: [sudo fish]",
		"command: [env ZDOTDIR=a ls]", "target: [bash -i -c true]", "target: [set -k]", `target_glob: ["pwsh *"]`,
	} {
		before, after := onCommands(t, denial, "permit "+match), onCommands(t, "permit "+match, denial)
		if got := warningsOf(after); got != "bypassed" {
			t.Errorf("%s above a denial warns of %q", match, got)
		}
		if report, _ := policy.Diff(t.Context(), before, after); report.Result != prove.Looser {
			t.Errorf("moving %s above a denial is %s", match, report.Result)
		}
	}
	if got := warningsOf(onCommands(t, "permit target: [pwsh --version]", "permit command: [sudo apt]", denial)); got != "" {
		t.Errorf("permits that hide nothing warn of %q", got)
	}
}

func TestTargetThatOtherShellsSplitIsAWarning(t *testing.T) {
	for _, text := range []string{"((a > b))", "echo $[1>2]", "eval '[[ a > b ]]'"} {
		if got := warningsOf(onCommands(t, f("deny target: [%q]", text))); got != "unsupported_syntax" {
			t.Errorf("%s warns of %q", text, got)
		}
	}
}
