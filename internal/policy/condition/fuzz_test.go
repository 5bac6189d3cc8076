package condition_test

import (
	"testing"

	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/condition"
)

func FuzzWhatMeetsAPermitMeetsARestriction(f *testing.F) {
	for _, source := range []string{
		"action.target.startsWith('t/' + user.tenant + '/')", "!(action.verb in {'A': 1}) && action.amount.value <= 1.5e1",
		"{'a': [action.verb]} == parameters.a || matches(action.target, '[^a]{2}$')",
		"user.a.all(action, has(action.b) ? size(caller) > -1 : action['c'].contains(''))",
		"[action.target].map(x, x + x).exists_one(x, x.endsWith(dyn(1))) || 1 in action.amount.value",
	} {
		f.Add(source, "https://H.example/%41/./b?c")
	}
	f.Fuzz(func(t *testing.T, source, target string) {
		c, err := new(condition.Compiler).Compile(source)
		if err != nil {
			return
		}
		start := action.Action{Agent: "a", Verb: "a", Target: target}
		guesses, _ := condition.Steer(start, []*condition.Condition{c}, nil)
		for _, a := range append(guesses, start) {
			var permit, restriction condition.Meter
			permit.Reset(&a)
			restriction.Reset(&a)
			permits, _ := permit.Holds(c)
			if restricts, _ := restriction.HoldsInAnySpelling(c); permits && !restricts {
				t.Errorf("%q meets only the permit", a.Target)
			}
		}
	})
}
