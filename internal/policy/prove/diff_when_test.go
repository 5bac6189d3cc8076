package prove_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/decide"
	"github.com/writ/writ/internal/policy/prove"
)

// replayWitness decides a change's witness as a person would, from what the report prints.
func replayWitness(t *testing.T, p *policy.Policy, c prove.Change) string {
	t.Helper()
	a := action.Parse(c.Witness)
	if a.Caller = c.Caller; len(c.User) > 0 {
		if err := a.SupposeText(c.User); err != nil {
			t.Fatalf("%s for %s: %v", c.Witness, c.User, err)
		}
	}
	return p.Decide(a, time.Now()).Outcome.String()
}

func TestARaisedAmountHasAWitnessBehindAWhen(t *testing.T) {
	const tenant = "action.target.startsWith('tenants/' + user.tenant + '/')"
	for _, c := range []struct{ when, more, above string }{
		{when: tenant},
		{when: tenant, more: `target_glob: ["tenants/*/orders/**"],`},
		{when: tenant + " && user.tenant.matches('^org_[0-9]{3}$')", more: "target_prefix: [tenants/],"},
		{when: tenant,
			above: `deny kind: [transaction], when: "!has(user.tenant) || !user.tenant.matches('^t[0-9]+$')" ; `},
		{when: "true", above: fmt.Sprintf("deny kind: [transaction], when: %q ; ", "!"+tenant)},
		{when: "user.plan == 'gold' && caller == 'billing'"},
		{when: "'finance' in user.groups && caller.startsWith('app-')"},
		{when: "parameters.tenant == user.tenant && action.on_behalf_of == user.email"},
		{when: "action.amount.value <= user.limit && action.counterparty in user.payees"},
		{when: "parameters.to.all(a, a.endsWith('@example.com')) && size(parameters.note) > 10"},
		{when: "parameters.items.exists(i, i.count > parameters['least']) && action.verb != 'other'"},
		{when: "has(user.sub) ? user.iss == 'https://a.example' : false"},
		{when: "parameters.a * 2 < 10 && ['x/', 'y/'].exists(p, action.target.startsWith(p))"},
	} {
		upTo := func(limit int) *policy.Policy {
			return compile(t, fmt.Sprintf(
				`%spermit kind: [transaction], %s when: %q, max_amount: {value: "%d", currency: USD}`,
				c.above, c.more, c.when, limit))
		}
		low, high := upTo(100), upTo(500)
		r := compare(t, low, high)
		if r.Result != prove.Looser {
			t.Errorf("%v: raising is %s", c, r.Result)
		} else if w := r.Changes[0]; replayWitness(t, low, w) != "deny" || replayWitness(t, high, w) != "permit" {
			t.Errorf("%v: %s for %s shows nothing", c, w.Witness, w.User)
		}
		if r := compare(t, high, low); r.Result != prove.NotLooser {
			t.Errorf("%v: lowering is %s", c, r.Result)
		}
	}
}

func TestOnlyRequesterIsComparedBothWays(t *testing.T) {
	const only = "only_requester: true"
	for _, c := range [][3]string{
		{only, "quorum: 1", prove.Looser}, {only, "quorum: 2, group: g", prove.Looser},
		{"group: g", only, prove.Looser}, {"exclude_requester: true", only, prove.Looser},
		{"quorum: 2", only, prove.Looser},
		{"group: g", "group: g, " + only, prove.NotLooser}, {"quorum: 1", only, prove.NotLooser},
	} {
		const clause = "escalate kind: [file] | "
		if r := compare(t, compile(t, clause+c[0]), compile(t, clause+c[1])); r.Result != c[2] {
			t.Errorf("%q: got %s", c, r.Result)
		}
	}
}

// The permit left `cat a/$x` to the default, and the escalation does not.
func TestTheSameWhenCanCoverMoreInAnEscalation(t *testing.T) {
	const match = ` kind: [process], when: "action.target.startsWith('cat a/')"`
	if r := compare(t, compile(t, "permit"+match), compile(t, "escalate"+match)); r.Result == prove.NotLooser {
		t.Error("it is said to be no looser")
	}
}

func TestNoLooseningHidesBehindAWhenOnTheAction(t *testing.T) {
	whens := []string{
		"", "action.target.startsWith('cat a/')", "!action.target.startsWith('cat a/')", "action.verb != 'w'",
		"action.verb == 'w' && user.x == 1", "has(user.x)", "caller == 'c'",
	}
	var actions []*action.Action
	for i := range 96 {
		a := action.Read(action.Draft{
			Agent: "a", Justification: "j", Kind: []string{"file", "process"}[i%2], Verb: []string{"w", "W", "r"}[i/2%3],
			Target: []string{"cat a/b", "cat A/b", "cat a/$x", "b"}[i/6%4], OnBehalfOf: "u",
		}.Document())
		if a.Caller = []string{"", "c"}[i/24%2]; i >= 48 {
			_ = a.SupposeText([]byte("x: 1")) // These claims are good.
		}
		actions = append(actions, a)
	}
	rank := map[decide.Outcome]int{decide.Escalate: 1, decide.Permit: 2}
	random, proved := rand.New(rand.NewPCG(1, 2)), 0
	for range 400 {
		// Few conditions in a pair make the same one meet itself under another effect.
		pool := []string{"", whens[random.IntN(len(whens))], whens[random.IntN(len(whens))]}
		var texts [2]string
		for side := range texts {
			var clauses []string
			for range 1 + random.IntN(3) {
				clause := []string{"deny", "escalate", "permit"}[random.IntN(3)] + " kind: [file, process]"
				if when := pool[random.IntN(3)]; when != "" {
					clause += fmt.Sprintf(", when: %q", when)
				}
				clauses = append(clauses, clause)
			}
			texts[side] = strings.Join(clauses, " ; ")
		}
		before, after := read(texts[0]), read(texts[1])
		if !before.Valid() || !after.Valid() || compare(t, before, after).Result != prove.NotLooser {
			continue
		}
		proved++
		for _, a := range actions {
			if rank[before.Decide(a, time.Now()).Outcome] < rank[after.Decide(a, time.Now()).Outcome] {
				t.Fatalf("%s %s %q is looser:\n%s\n%s", a.Kind, a.Verb, a.Target, texts[0], texts[1])
			}
		}
	}
	if proved < 30 {
		t.Errorf("only %d pairs were proved no looser", proved)
	}
}
