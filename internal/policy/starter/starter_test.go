package starter_test

import (
	"testing"
	"time"

	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/starter"
	"github.com/writ/writ/internal/policy/suite"
)

func TestEachStarterDecidesItsSample(t *testing.T) {
	seen := map[string]bool{}
	for _, s := range starter.All() {
		p := policy.Compile(s.Mandate)
		if v := p.Decide(action.Parse(s.Action), time.Now()); p.ID() != s.ID || v.Outcome.String() != s.Outcome || v.Code != "clause" {
			t.Errorf("%s: got %v, want %s by a clause", s.ID, v, s.Outcome)
		}
		if problems := p.Report(time.Now()).Problems; len(problems) > 0 {
			t.Errorf("%s: %+v", s.ID, problems)
		}
		seen[s.Outcome] = true
	}
	if !seen["permit"] || !seen["deny"] || !seen["escalate"] {
		t.Errorf("the samples show only %v", seen)
	}
}

func TestEachStarterPassesTestsOfEveryClauseUnderAnotherName(t *testing.T) {
	const name = "Mein Büro.yml"
	for _, id := range starter.IDs() {
		mandate, tests := starter.Named(id, name)
		p := policy.Compile(mandate)
		f, problems := suite.Parse(tests)
		if !p.Valid() || problems != nil || f.Mandate != name {
			t.Fatalf("%s: %v, %v", id, p.Report(time.Now()).Reason, problems)
		}
		runner := suite.NewRunner(p).Play(time.Now())
		for _, c := range f.Cases {
			if r, problem := runner.Run(c); problem != nil || !r.Passed {
				t.Errorf("%s.test.yaml:%d: got %v, want %v", id, c.Line, r.Got, c.Want)
			}
		}
		for _, clause := range runner.Unexercised() {
			t.Errorf("%s: no case exercises %s", id, clause.ID)
		}
	}
}
