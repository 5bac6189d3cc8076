package prove_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/writ/writ/internal/budget"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/decide"
	"github.com/writ/writ/internal/policy/prove"
)

const customer = "budgets: [{id: b, max_total: {value: '200', currency: USD}, window: 24h, per: [counterparty], over: deny}] ; "

func refund(effect, ceiling string) string {
	return effect + " kind: [transaction], verb: [refund], max_amount: {value: '" + ceiling + "', currency: USD}"
}

func TestDiffOfBudgets(t *testing.T) {
	small, large := refund("permit", "50")+" & [b]", refund("escalate", "500")
	base := customer + small
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(base) }
	const (
		count = "budgets: [{id: b, max_count: 3, window: 1h, per: [user.org, parameters.n, session, caller]}] ; "
		push  = "permit kind: [process], command: [git push] & [b] ; permit kind: [process], command: [git]"
		docs  = `permit kind: [file], target_glob: ["/w/**/*.md"], when: "parameters.size < 9" & [b]`
		hard  = `permit kind: [file], when: "size(parameters.x) * 7 == 91 + size(parameters.y)" & [b]`
	)
	more := strings.Replace(count, "3", "4", 1)
	for _, c := range []struct{ name, before, after, why string }{
		{"the same", base, base, ""},
		{"the same, with globs and commands", count + docs + " ; " + push, count + docs + " ; " + push, ""},
		{"a lower cap", base, with("200", "199.99"), ""},
		{"a lower cap on globs and commands", more + docs + " ; " + push, count + docs + " ; " + push, ""},
		{"a longer window", base, with("24h", "2d"), ""},
		{"a harder over", with("over: deny", "over: escalate"), base, ""},
		{"an added budget", refund("permit", "50"), base, ""},
		{"a lower ceiling", base, with("'50'", "'20'"), ""},
		{"a lower ceiling above a budgeted escalation", base + " ; " + large + " & [b]", with("'50'", "'20'") + " ; " + large + " & [b]", ""},
		{"a permit that escalates", base, with("permit", "escalate"), ""},
		{"an escalation above, whose grant still charges", base, customer + refund("escalate", "10") + " ; " + small, ""},
		{"the budget goes with its actions", base + " ; permit kind: [file]", "permit kind: [file]", ""},
		{"per in another order", count + docs, strings.Replace(count, "session, caller", "caller, session", 1) + docs, ""},

		{"a raised cap", base, with("200", "200.01"), "cap is raised"},
		{"a raised count", count + docs, more + docs, "cap is raised"},
		{"a raised count of commands", count + push, more + push, "cap is raised"},
		{"a raised count with no witness", count + hard, more + hard, "cap is raised"},
		{"a raised cap for an escalation", with("permit", "escalate"), with("permit", "escalate", "200", "300"), "cap is raised"},
		{"a removed budget", base, refund("permit", "50"), "removed"},
		{"a draft", base, "schema_version: 0.2-draft ; " + refund("permit", "50"), "removed"},
		{"one taken off", base, with(" & [b]", ""), "not charged"},
		{"a shorter window", base, with("24h", "23h"), "shorter"},
		{"a finer per", base, with("[counterparty]", "[counterparty, agent]"), "`per`"},
		{"a coarser per", base, with("per: [counterparty], ", ""), "`per`"},
		{"a softer over", base, with("over: deny", "over: escalate"), "go past"},
		{"another id", base, with("id: b", "id: c", "[b]", "[c]"), "renamed"},
		{"another mandate", base, "mandate_id: n ; " + base, "mandate_id"},
		{"another unit", base, with("max_total: {value: '200', currency: USD}", "max_count: 1"), "unit"},
		{"a free permit above", base, customer + refund("permit", "5") + " ; " + small, "not charged"},
		{"a lower ceiling above a free escalation", base + " ; " + large, with("'50'", "'20'") + " ; " + large, "not charged"},
		{"a clause that only grants charged", customer + large + " ; " + refund("escalate", "50") + " & [b]", customer + large, "not charged"},
	} {
		t.Run(c.name, func(t *testing.T) {
			before := compile(t, c.before)
			r := compare(t, before, compile(t, c.after))
			if c.why == "" {
				if r.Result != prove.NotLooser {
					t.Fatalf("got %+v", r)
				}
				return
			}
			for _, change := range r.Changes {
				if change.Direction != prove.Looser || change.Budget != "b" || !strings.Contains(change.Why, c.why) {
					continue
				}
				if r.Result != prove.Looser || (change.Witness == nil) != strings.Contains(c.name, "no witness") {
					t.Errorf("got %+v", r)
				}
				return
			}
			t.Errorf("got %+v", r)
		})
	}
}

func TestANewBudgetedClauseHasAWitness(t *testing.T) {
	r := compare(t, compile(t, "permit kind: [file]"), compile(t, customer+"permit kind: [file] ; "+refund("permit", "50")+" & [b]"))
	if r.Result != prove.Looser || r.Changes[0].What != "outcome" {
		t.Errorf("got %+v", r)
	}
}

func TestWaysRoundABudget(t *testing.T) {
	small, soft := refund("permit", "50")+" & [b]", strings.Replace(customer, "over: deny", "over: escalate", 1)
	const two = "budgets: [{id: b, max_count: 3, window: 1h}, {id: c, max_count: 9, window: 1h}] ; "
	const one = "budgets: [{id: b, max_count: 3, window: 1h}] ; "
	for _, c := range []struct{ mandate, want string }{
		{soft + small, ""},
		{soft + small + " ; " + refund("escalate", "500") + " ; default: escalate", ""},
		{customer + small + " ; permit kind: [transaction], verb: [pay] ; permit kind: [file]", ""},
		{customer + small + " ; " + refund("escalate", "500") + " & [b]", ""},
		{customer + refund("escalate", "10") + " ; " + small, ""},
		{customer + small + " ; deny kind: [transaction], verb: [refund] ; default: escalate", ""},
		{one + "permit kind: [file], target_prefix: [/w/] & [b] ; default: escalate", ""},
		{one + "permit kind: [file], target_prefix: [w/] & [b] ; permit kind: [file], target_prefix: [v/]", ""},
		{one + "permit kind: [process], command: [git push] & [b] ; permit kind: [process], command: [ls, git status]", ""},
		{one + "escalate kind: [file] ; escalate kind: [file], verb: [write] & [b]", ""},
		{two + refund("permit", "50") + " & [b] ; " + refund("permit", "500") + " & [c]", ""},

		{soft + refund("permit", "5") + " ; " + small, "budget_bypassed@clauses[0]"},
		{soft + small + " ; " + refund("permit", "51"), "budget_bypassed@clauses[1]"},
		{soft + "permit kind: [transaction] ; " + small, "budget_bypassed@clauses[0]"},
		{customer + small + " ; " + refund("escalate", "500"), "budget_bypassed@clauses[1]"},
		{customer + small + " ; default: escalate", "budget_bypassed@clauses[0]"},
		{one + "permit kind: [process], command: [git push] & [b] ; permit kind: [process], command: [git]", "budget_bypassed@clauses[1]"},
		{two + "permit kind: [file], counterparty: [acme] & [b] ; permit kind: [file] & [c]", "budget_bypassed@clauses[1]"},
		{two + "permit kind: [file] & [b]", "unused_budget@budgets[1]"},
		{one + "permit kind: [file] & [b] ; permit kind: [file], verb: [a] & [b]", "unreachable@clauses[1]"},
	} {
		p := compile(t, c.mandate)
		var got []string
		for _, problem := range p.Report(time.Now()).Problems {
			if problem.Code == "no_expiry" {
				continue
			}
			got = append(got, problem.Code+"@"+problem.Path)
			if problem.Code != prove.CodeWayRound {
				continue
			}
			v := p.Decide(action.Parse([]byte(problem.Witness)), time.Now())
			if outcome := v.Outcome.String(); outcome != "permit" && outcome != "escalate" || len(v.Charges) > 0 && v.Charges[0].Budget.ID == "b" {
				t.Errorf("%s: the witness gets %+v", c.mandate, v)
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s:\ngot %v, want %q", c.mandate, got, c.want)
		}
	}
}

// randomBudgeted returns clauses from a small vocabulary, about half of them with a budget.
func randomBudgeted(r *rand.Rand, n int) (clauses []string) {
	pick := func(options ...string) string { return options[r.IntN(len(options))] }
	for range n {
		effect := pick("permit", "permit", "escalate", "deny")
		clause := effect + " kind: [file]" + pick("", ", verb: [a]", ", verb: [a, b]") + pick("", "", ", counterparty: [x]") +
			pick("", ", target_prefix: [/w/]", ", target_prefix: [/w/a/]") + pick("", "", ", max_amount: {value: '5', currency: USD}")
		if effect != "deny" {
			clause += pick("", "", " & [b]", " & [c]", " & [b, c]")
		}
		clauses = append(clauses, clause)
	}
	return clauses
}

func TestNoActionLosesABudgetUnlessDiffSaysSo(t *testing.T) {
	const budgets = "budgets: [{id: b, max_count: 3, window: 1h}, {id: c, max_count: 9, window: 1h, per: [counterparty]}] ; "
	var actions []*action.Action
	for i := range 3 * 3 * 5 * 2 {
		d := action.Draft{
			Agent: "z", Justification: "A test.", Kind: "file", Verb: []string{"a", "b", "c"}[i%3],
			Counterparty: []string{"", "x", "X"}[i/3%3], Target: []string{"/v", "/w/1", "/W/1", "/w/a/1", "/w/A/1"}[i/9%5],
		}
		if i >= 45 {
			d.Amount = &action.DraftAmount{Value: "5", Currency: "USD"}
		}
		actions = append(actions, action.Read(d.Document()))
	}
	loses := func(was, is decide.Verdict) bool {
		return (is.Outcome == decide.Permit || is.Outcome == decide.Escalate) && slices.ContainsFunc(was.Charges, func(c budget.Charge) bool {
			return !slices.ContainsFunc(is.Charges, func(other budget.Charge) bool { return other.Budget.ID == c.Budget.ID })
		})
	}
	r, results := rand.New(rand.NewPCG(1, 2)), map[string]int{}
	for range 600 {
		clauses := randomBudgeted(r, 3)
		edited, at := slices.Clone(clauses), r.IntN(3)
		switch r.IntN(3) {
		case 0:
			edited = slices.Replace(edited, at, at+1, randomBudgeted(r, r.IntN(2))...)
		case 1:
			edited = slices.Insert(edited, at, randomBudgeted(r, 1)...)
		default:
			edited[at], edited[(at+1)%3] = edited[(at+1)%3], edited[at]
		}
		before, after := read(budgets+strings.Join(clauses, " ; ")), read(budgets+strings.Join(edited, " ; "))
		if !before.Valid() || !after.Valid() {
			continue
		}
		result := compare(t, before, after).Result
		if results[result]++; result != prove.NotLooser {
			continue
		}
		for _, a := range actions {
			was, is := before.Decide(a, time.Time{}), after.Decide(a, time.Time{})
			if loses(was, is) || was.Outcome == decide.Error && (is.Outcome == decide.Permit || is.Outcome == decide.Escalate) ||
				loses(before.DecideGrant(a, time.Time{}), after.DecideGrant(a, time.Time{})) {
				t.Fatalf("%q\n%q\nis looser for %+v", clauses, edited, a)
			}
		}
	}
	if t.Log(results); results[prove.NotLooser] < 100 || results[prove.Undecided] > 5 {
		t.Errorf("too few pairs are proved: %v", results)
	}
}
