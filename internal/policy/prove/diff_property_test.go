package prove_test

import (
	"flag"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/decide"
	"github.com/writ/writ/internal/policy/mandate"
	"github.com/writ/writ/internal/policy/prove"
)

var pairs = flag.Int("pairs", 400, "how many pairs of mandates to generate")

// looser is the manual's definition, and shares no code with the package.
func looser(before, after decide.Verdict) bool {
	rank := map[decide.Outcome]int{decide.Escalate: 1, decide.Permit: 2}
	if rank[after.Outcome] == 0 || rank[after.Outcome] > rank[before.Outcome] {
		return rank[after.Outcome] > 0
	}
	return slices.ContainsFunc(before.Approvals, func(was *mandate.Approval) bool {
		return !slices.ContainsFunc(append([]*mandate.Approval{{Quorum: 1}}, after.Approvals...), func(is *mandate.Approval) bool {
			return is.Quorum >= was.Quorum && (was.Group == "" || was.Group == is.Group) && (!was.ExcludeRequester || is.ExcludeRequester)
		})
	})
}

func checkWitnesses(t *testing.T, before, after *policy.Policy, r prove.Report) {
	t.Helper()
	for i, c := range r.Changes {
		ask := func(p *policy.Policy, outcome string, g prove.Grounds) decide.Verdict {
			at := time.Now()
			if g.At != nil {
				at = *g.At
			}
			v := p.Decide(action.Parse(c.Witness), at)
			if v.Outcome.String() != outcome || v.Code != g.Code || v.Clause != nil && v.Clause.ID != g.Clause {
				t.Errorf("%s replays as %+v", text(c), v)
			}
			return v
		}
		was, is := ask(before, c.Before, c.Old), ask(after, c.After, c.New)
		if looser(was, is) != (c.Direction == prove.Looser) || c.Direction == prove.Tighter && !looser(is, was) {
			t.Errorf("%s has the wrong direction", text(c))
		}
		if c.Direction == prove.Looser && (r.Result != prove.Looser || i > 0 && r.Changes[i-1].Direction != prove.Looser) {
			t.Errorf("%s is out of place in a report that is %s", text(c), r.Result)
		}
	}
}

func TestBruteForceFindsNoLooseningThatWasMissed(t *testing.T) {
	counts := map[bool]map[string]int{false: {}, true: {}}
	for seed := range uint64(*pairs) {
		g := &generator{Rand: rand.New(rand.NewPCG(seed, 6)), theme: themes[int(seed)%len(themes)]}
		g.rich, g.draft = g.IntN(3) == 0, g.IntN(8) == 0
		old, before := valid(g.mandate)
		next := func() object { return g.edit(old) }
		if g.IntN(5) == 0 {
			next, g.draft = g.mandate, g.IntN(8) == 0
		}
		edited, after := valid(next)
		both := text(old["clauses"]) + " " + text(old["default"]) + text(old["requires_human"]) + "\n" + text(edited["clauses"]) + " " + text(edited["default"]) + text(edited["requires_human"])
		both += text([]any{old["expand_permits"], edited["expand_permits"]})
		plain := !strings.Contains(both, `"when"`) && !strings.Contains(both, `"target_glob"`) && old["schema_version"] == edited["schema_version"]
		r := compare(t, before, after)
		counts[plain][r.Result]++
		if checkWitnesses(t, before, after, r); r.Result == prove.Looser {
			continue
		}
		if r.Result == prove.Undecided && plain {
			t.Logf("seed %d is undecided: %s\n%s", seed, text(r.Doubts), both)
		}
		for i := 0; i < max(len(g.targets), 400) && (plain || r.Result == prove.NotLooser); i++ {
			a := g.action(g.targets[i%len(g.targets)])
			if is := after.Decide(a, time.Time{}); is.Outcome != decide.Deny && looser(before.Decide(a, time.Time{}), is) {
				t.Errorf("seed %d is %s, but %v %q %q in %q %q %q %q %v %v is looser\n%s", seed, r.Result, a.Kind, a.Verb, a.Target, a.Checkout, a.Home, a.Agent, a.Counterparty, a.Amount, a.Parameters.Members, both)
				break
			}
		}
	}
	t.Logf("with no glob, when or change of version: %v; the others: %v", counts[true], counts[false])
	if plain := counts[true]; plain[prove.Undecided] > *pairs/200 || plain[prove.Looser] < *pairs/10 || plain[prove.NotLooser] < *pairs/10 {
		t.Error("too many pairs are undecided, or too few have one of the answers")
	}
}
