package policy_test

import (
	"slices"
	"testing"
	"time"

	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/decide"
	"github.com/writ/writ/internal/policy/mandate"
	"github.com/writ/writ/internal/test/conformance"
)

var now = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)

func clauseID(v decide.Verdict) string {
	if v.Clause == nil {
		return ""
	}
	return v.Clause.ID
}

func TestConformanceDecisions(t *testing.T) {
	cases := conformance.Load()
	if len(cases.Decisions) == 0 {
		t.Fatal("no cases")
	}
	for _, c := range cases.Decisions {
		t.Run(c.Name, func(t *testing.T) {
			v := policy.Compile(cases.Mandates[c.Mandate]).Decide(action.Parse(append(c.Action, c.ActionJSON...)), now)
			if v.Outcome.String() != c.Outcome || v.Code != c.Code || clauseID(v) != c.Clause || v.Reason == "" {
				t.Errorf("got %+v, want %s %s %q", v, c.Outcome, c.Code, c.Clause)
			}
		})
	}
}

func TestConformanceValidations(t *testing.T) {
	cases := conformance.Load().Validations
	if len(cases) == 0 {
		t.Fatal("no cases")
	}
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			r := policy.Compile(append(c.Mandate, c.MandateText...)).Report(now)
			has := func(code string, warning bool) bool {
				return code == "" || slices.ContainsFunc(r.Problems, func(p mandate.Problem) bool { return p.Code == code && p.Warning == warning })
			}
			if r.Valid != c.Valid || !has(c.Error, false) || !has(c.Warning, true) {
				t.Errorf("got %+v, want valid %v, error %q, warning %q", r, c.Valid, c.Error, c.Warning)
			}
		})
	}
}
