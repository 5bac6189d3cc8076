package policy_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/writ/writ/internal/document"
	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/decide"
	"github.com/writ/writ/internal/policy/mandate"
	"github.com/writ/writ/internal/policy/outline"
)

const (
	upTo50 = `max_amount: {value: "50", currency: USD}`
	counts = "budgets: [{id: a, max_count: 9, window: 1h}, {id: b, max_count: 9, window: 1h}]"
)

// billed is a verdict's summary, and each charge as in a[acme]=2.
func billed(v decide.Verdict) string {
	text := summary(v)
	for _, c := range v.Charges {
		text += f(" %s%v=%s", c.Budget.ID, c.Per, c.Amount)
	}
	return strings.ReplaceAll(text, "[]", "")
}

// refund takes the members of an operation, other than its kind and target.
func refund(members string) *action.Action {
	return action.Parse([]byte(`{"schema_version":"0.1-draft","justification":"j",
		"requested_by":{"agent":"Bot","session":" S1","on_behalf_of":"Ana"},
		"operation":{"kind":"transaction","target":"o/1",` + members + `}}`))
}

func TestBudgetsThatCannotBeRead(t *testing.T) {
	const ok = "id: a, max_count: 1, window: 1h"
	const total = `id: a, window: 1h, max_total: {value: "9", currency: EUR}`
	for _, c := range []struct{ budget, clause, path, says string }{
		{"id: a, window: 1h", "", "budgets[0]", "no cap"},
		{total + ", max_count: 1", "permit file", "budgets[0]", "only one of"},
		{"id: a, max_count: 1", "", "budgets[0].window", "24h"},
		{"id: a, window: 1h, max_count: 0", "", "budgets[0].max_count", "whole number"},
		{"id: a, window: 1h, max_count: 1.5", "", "budgets[0].max_count", "whole number"},
		{`id: a, window: 1h, max_count: "1"`, "", "budgets[0].max_count", "without quotes"},
		{`id: a, window: 1h, max_total: {value: "0.0", currency: USD}`, "permit file", "budgets[0].max_total", "raise it"},
		{ok + ", over: permit", "", "budgets[0].over", "escalate"},
		{ok + ", per: []", "", "budgets[0].per", "empty"},
		{ok + ", per: [user]", "", "budgets[0].per[0]", "user.CLAIM"},
		{ok + ", per: [parameters.]", "", "budgets[0].per[0]", "dot"},
		{ok + `, per: ["parameters.a[0]"]`, "", "budgets[0].per[0]", "index"},
		{ok + ", per: [agent, agent]", "", "budgets[0].per[1]", "already"},
		{ok + ", per: [" + strings.Repeat("agent,", 9) + "]", "", "budgets[0].per", "limit of 8"},
		{ok + ", per: [user." + strings.Repeat("a", 128) + "]", "", "budgets[0].per[0]", "128 bytes"},
		{ok + "}, {" + ok, "", "budgets[1].id", "its own"},
		{strings.Repeat(ok+"}, {", 256) + ok, "", "budgets", "limit of 256"},
		{ok, "permit file ++ budgets: [b]", "clauses[0].budgets[0]", "no budget has"},
		{ok, "permit file ++ budgets: [a, a]", "clauses[0].budgets[1]", "already"},
		{ok, "permit file ++ budgets: a", "clauses[0].budgets", "list"},
		{ok, "permit file ++ budgets: [a,a,a,a,a,a,a,a,a]", "clauses[0].budgets", "limit of 8"},
		{ok, "deny file ++ budgets: [a]", "clauses[0].budgets", "denies"},
		{total, "", "clauses[0].budgets[0]", "`max_amount`"},
		{total, "escalate file " + upTo50 + " ++ budgets: [a]", "clauses[0].budgets[0]", "in EUR"},
	} {
		if c.clause == "" {
			c.clause = "permit file ++ budgets: [a]"
		}
		var got []string
		for _, p := range writ1("default: deny\nbudgets: [{"+c.budget+"}]", c.clause).Report(now).Problems {
			if !p.Warning {
				got = append(got, p.Path+": "+p.Message)
			}
		}
		if len(got) != 1 || !strings.HasPrefix(got[0], c.path+": ") || !strings.Contains(got[0], c.says) {
			t.Errorf("%.80s, %s: got %q", c.budget, c.clause, got)
		}
	}
	draft := policy.Compile([]byte("schema_version: 0.2-draft\nmandate_id: m\npurpose: p\ndefault: deny\n" + counts +
		"\nclauses: [{id: c, effect: permit, match: {kind: [file]}}]"))
	if draft.Valid() || !strings.Contains(draft.Report(now).Reason, "writ-1") {
		t.Errorf("a draft with budgets: %s", draft.Report(now).Reason)
	}
}

func TestWindows(t *testing.T) {
	const day = 24 * time.Hour
	for text, want := range map[string]time.Duration{
		"1s": time.Second, "90m": 90 * time.Minute, "1h30m": 90 * time.Minute, "1h 30m": 90 * time.Minute,
		"7d": 7 * day, "366d": 366 * day, "366d1s": 0, "0s": 0, "60": 0, "1.5h": 0, "500ms": 0, "-1h": 0, "1M": 0,
		"1w": 0, "30m1h": 0, `""`: 0, "18446744074s": 0, strings.Repeat("9", 400) + "d": 0,
	} {
		var got time.Duration
		p := writ1("default: deny\nbudgets: [{id: a, max_count: 1, window: "+text+"}]", "permit file ++ budgets: [a]")
		if p.Valid() {
			got = p.Mandate().Budgets[0].Window
		}
		if got != want || p.Valid() != (want > 0) {
			t.Errorf("%.20s: got %v, want %v", text, got, want)
		}
	}
}

func TestAmountsAreCharged(t *testing.T) {
	const top = `default: escalate
budgets:
- {id: sum, max_total: {value: "200", currency: USD}, window: 24h, per: [counterparty]}
- {id: n, max_count: 5, window: 1h}`
	clauses := []string{
		"deny transaction counterparty: [crook]",
		`escalate transaction counterparty: [acme], when: "has(parameters.late) && parameters.late" ++ budgets: [n]`,
		"permit transaction verb: [refund], counterparty: [acme], " + upTo50 + " ++ budgets: [sum, n]",
		"permit transaction verb: [refund], counterparty: [friend]",
		`permit transaction counterparty: [Friend], when: "parameters.late" ++ budgets: [n]`,
	}
	p := mustBeValid(t, writ1(top, clauses...))
	human := mustBeValid(t, writ1(top+"\nrequires_human: [transaction]", clauses...))
	for _, c := range []struct {
		p                                       *policy.Policy
		who, value, currency, late, want, grant string
	}{
		{p, "acme", "49.90", "USD", "false", "permit c2 sum[acme]=49.9 n=1", ""},
		{human, "acme", "1", "USD", "false", "escalate requires_human sum[acme]=1 n=1", ""},
		{p, " ACME", "1", "usd", "false", "escalate default sum[acme]=1 n=1", ""},
		{p, "ACME", "1", "USD", "true", "escalate c1 n=1 sum[acme]=1", ""},
		{p, "acme", "1", "EUR", "false", "escalate default", ""},
		{p, "acme", "51", "USD", "true", "escalate c1 n=1", ""},
		{p, "crook", "1", "USD", "true", "deny c0", ""},
		{p, "friend", "1", "USD", "true", "permit c3", "permit c3 n=1"},
		{p, "friend", "1", "USD", "false", "permit c3", ""},
		{p, "friend", "1", "USD", `"x"`, "permit c3", "error condition_failed"},
	} {
		a := refund(f(`"verb":"refund","counterparty":%q,"amount":{"value":%q,"currency":%q},"parameters":{"late":%s}`,
			c.who, c.value, c.currency, c.late))
		if c.grant == "" {
			c.grant = c.want
		}
		got := []string{billed(c.p.Decide(a, now)), billed(c.p.Explain(a, now).Verdict), billed(c.p.DecideGrant(a, now))}
		if !slices.Equal(got, []string{c.want, c.want, c.grant}) {
			t.Errorf("%v: got %q", c, got)
		}
	}
	a := refund(`"verb":"refund","counterparty":"acme","amount":{"value":"2","currency":"USD"}`)
	const want = `{"budget":"sum","per":{"counterparty":"acme"},"amount":"2","max":"200","currency":"USD",` +
		`"window":"24h","over":"deny"}`
	if text, _ := json.Marshal(outline.Of(p.Explain(a, now))); !strings.Contains(string(text), want) {
		t.Errorf("the outline is %s", text)
	}
}

// The reader refuses such a clause, so this one is changed after it was read.
func TestAnotherCurrencyIsNeverAdded(t *testing.T) {
	m := mustBeValid(t, writ1(`default: deny
budgets: [{id: a, max_total: {value: "200", currency: USD}, window: 1h}]`,
		"permit transaction "+upTo50+" ++ budgets: [a]")).Mandate()
	m.Clauses[0].Match.MaxAmount = nil
	for _, amount := range []string{"", `,"amount":{"value":"2","currency":"EUR"}`} {
		if got := billed(decide.Compile(m).Decide(refund(`"verb":"v"`+amount), now)); got != "error bad_amount" {
			t.Errorf("%s: got %s", amount, got)
		}
	}
}

func per(t *testing.T, name string) *policy.Policy {
	t.Helper()
	return mustBeValid(t, writ1(f("default: deny\nbudgets: [{id: a, max_count: 1, window: 1h, per: [%q]}]", name),
		"permit transaction,file,network,process ++ budgets: [a]"))
}

func TestValuesOfPer(t *testing.T) {
	user, err := action.ParseUser(`{"iss":"i","sub":"U1","https://a.example/org":"O","org":{"id":7},"groups":["private"]}`)
	if err != nil {
		t.Fatal(err)
	}
	const missing = "error missing_per"
	for _, c := range []struct{ name, parameters, want string }{
		{"caller", "", "tool"}, {"agent", "", "bot"}, {"session", "", "s1"}, {"on_behalf_of", "", "ana"},
		{"counterparty", "", missing}, {"user.sub", "", "u1"}, {"user.https://a.example/org", "", "o"},
		{"user.org.id", "", "7"}, {"user.groups", "", missing}, {"user.email", "", missing},
		{"parameters.n", `"n":42`, "42"}, {"parameters.n", `"n":42.0`, "42"}, {"parameters.n", `"n":4.2e1`, "42"},
		{"parameters.n", `"n":" 42"`, "42"}, {"parameters.n", `"n":true`, "true"}, {"parameters.n", `"n":"True"`, "true"},
		{"parameters.n", `"n":-0.0`, "0"}, {"parameters.n", `"n":"Caf\u00c9"`, "café"},
		{"parameters.n", `"n":"cafe\u0301"`, "café"},
		{"parameters.n", "", missing}, {"parameters.n", `"n":null`, missing}, {"parameters.n", `"n":" \t"`, missing},
		{"parameters.n", `"n":["private"]`, missing}, {"parameters.n", `"n":{"private":1}`, missing},
		{"parameters.n", `"n":"` + strings.Repeat("private", 600) + `"`, "error too_large"},
		{"parameters.a.b", `"a":{"b":1},"a.b":2`, "1"}, {"parameters.a.b", `"a.b":2`, missing},
	} {
		a := refund(`"verb":"v","parameters":{` + c.parameters + `}`)
		a.Caller, a.User = "Tool", user
		if !strings.HasPrefix(c.want, "error") {
			c.want = "permit c0 a[" + c.want + "]=1"
		}
		if v := per(t, c.name).Decide(a, now); billed(v) != c.want || strings.Contains(v.Reason, "private") {
			t.Errorf("%s of %.40s: got %s: %s", c.name, c.parameters, billed(v), v.Reason)
		}
	}
	for _, name := range []string{"caller", "user.sub"} {
		if v := per(t, name).Decide(refund(`"verb":"v"`), now); billed(v) != missing || !strings.Contains(v.Reason, "verified") {
			t.Errorf("%s: got %s: %s", name, billed(v), v.Reason)
		}
	}
}

func TestSpellingsOfATargetShareATotal(t *testing.T) {
	p := per(t, "target")
	for _, c := range [][]string{
		{"file", "/h/w/a", "/H//w/./%61/", "~/w/a", "./a", "a"},
		{"file", "/", "/", "//"},
		{"network", "https:/h/a/b", "https://me@H:443/a/b?n=1", "https://h/a;v=1/b#x", "https://h/a/;v/b/"},
		{"network", "mcp/prod_db/drop", "mcp/prod-db/drop", "mcp/Prod_db/drop"},
		{"process", "git push", "git  'push'", "GIT push"},
	} {
		for _, target := range c[2:] {
			a := ask(c[0], target, "")
			a.Checkout, a.Home = "/h/w", "/h"
			if got := billed(p.Decide(a, now)); got != "permit c0 a["+c[1]+"]=1" {
				t.Errorf("%s: got %s", target, got)
			}
		}
	}
	if got := billed(p.Decide(ask("process", "a; b >/x; a", ""), now)); got != "permit c0 a[a]=2 a[b]=1 a[/x]=1" {
		t.Errorf("got %s", got)
	}
	var line string
	for i := range decide.MaxCharges + 1 {
		line += f("a%d;", i)
	}
	if got := billed(p.Decide(ask("process", line, ""), now)); got != "error too_large" {
		t.Errorf("got %.80s", got)
	}
}

func TestCommandsAreCharged(t *testing.T) {
	p := mustBeValid(t, writ1("default: escalate\n"+counts,
		"deny file target: [/secret]", "permit process command: [git push, deploy] ++ budgets: [a]",
		"permit file target_prefix: [/out/] ++ budgets: [b]", "permit process command: [ls, xargs, watch, find]",
		"permit file"))
	const refused = "deny not_charged"
	for line, want := range map[string]string{
		"deploy; ls; git push && deploy >/out/a":    "permit c1 a=3 b=1",
		"ls $(deploy)":                              "permit c3 a=1",
		"deploy >/secret":                           "deny c0",
		"deploy; other":                             "escalate default a=1",
		"sudo git -C x push; deploy":                "escalate default a=2",
		"bash -c 'cd x && deploy'":                  "escalate default a=1",
		"sh -c 'sudo deploy'":                       "escalate default a=1",
		"while ls; do ls >/a; done >/out/a; deploy": "permit c3 a=1 b=1",
		"for x in $(deploy); do ls; done":           "escalate default a=1",
		"ls | xargs ls; watch -n 1 ls; find .":      "permit c3",

		"while ls; do deploy; done":            refused,
		"until deploy; do ls; done":            refused,
		"for x in a b; do deploy; done":        refused,
		"for ((;;)); do (deploy); done":        refused,
		"select x in a; do deploy; done":       refused,
		"while ls; do ls `deploy`; done":       refused,
		"while ls; do ls <(deploy); done":      refused,
		"while ls; do sudo deploy; done":       refused,
		"while ls; do bash -c deploy; done":    refused,
		"while ls; do ls >/out/a; done":        refused,
		"ls >/out/a; f() { ls; } >/out/./a":    refused,
		"f() { deploy; }; f; f":                refused,
		"ls | xargs -n1 deploy":                refused,
		"ls | xargs git":                       refused,
		"ls | sudo xargs sh -c deploy":         refused,
		"ls | xargs sh -c 'ls >/out/a'":        refused,
		`find . -exec deploy \;`:               refused,
		`find . -exec sh -c 'ls >/out/a' \;`:   refused,
		"watch -n 1 git push":                  refused,
		"watch 'ls;deploy'":                    refused,
		"nice parallel deploy ::: a b":         refused,
		"ls | parallel -j 4":                   refused,
		"ls | parallel {}":                     refused,
		"fd -x deploy":                         refused,
		"trap deploy DEBUG":                    refused,
		"repeat 3 deploy":                      refused,
		"bash -c 'while ls; do deploy; done'":  refused,
		"eval 'f() { deploy; }'":               refused,
		"bash -c 'deploy; git push'":           refused,
		`bash -c "sh -c 'deploy; deploy'; ls"`: refused,
		`eval "$x"`:                            refused,
	} {
		a := ask("process", line, "")
		if v, grant := p.Decide(a, now), p.DecideGrant(a, now); billed(v) != want || billed(grant) != want {
			t.Errorf("%s: got %s, and for a grant %s: %s", line, billed(v), billed(grant), v.Reason)
		}
	}
}

func TestAPermitAboveABudgetExemptsOnlyWhatItNames(t *testing.T) {
	p := mustBeValid(t, writ1("default: deny\n"+counts, "permit process command: [ls, xargs]",
		"permit process command: [deploy] ++ budgets: [a]", "permit process ++ budgets: [b]"))
	for line, want := range map[string]string{
		"while ls; do ls; done": "permit c0", "ls | xargs deploy": "deny not_charged", "ls; a; deploy": "permit c0 b=1 a=1",
	} {
		if got := billed(p.Decide(ask("process", line, ""), now)); got != want {
			t.Errorf("%s: got %s", line, got)
		}
	}
}

func TestAClauseWithBudgetsWeighsMore(t *testing.T) {
	weight := func(field string) int {
		doc, err := document.Parse([]byte("match: {target_glob: [a, b, c]}\n" + field + ": [a]"))
		if err != nil {
			t.Fatal(err)
		}
		return mandate.Weight(&doc)
	}
	if with, without := weight("budgets"), weight("other"); with != 2*without {
		t.Errorf("got %d with budgets, and %d without", with, without)
	}
}

func TestAClauseWithNoBudgetAllocatesNoMore(t *testing.T) {
	a := ask("file", "/w/a", "")
	allocations := func(top, more string) float64 {
		p := mustBeValid(t, writ1("default: deny\n"+top, "permit file target_prefix: [/w/]", "permit network"+more))
		return testing.AllocsPerRun(200, func() { p.Decide(a, now) })
	}
	// The race detector's pool drops items at random, which can add one to either.
	if with, without := allocations(counts, " ++ budgets: [a]"), allocations("", ""); with > without+1 {
		t.Errorf("got %v beside a budget, and %v without", with, without)
	}
}

// A budget only ever adds charges or refuses, and a grant is charged at least what a permit is.
func FuzzBudgets(z *testing.F) {
	z.Add("1h30m", "target", "deploy; sudo deploy >/a")
	z.Add("7d", "parameters.a.b", "watch -n 1 'ls; deploy' | xargs sh -c 'ls >/a'")
	clauses := []string{"permit process command: [deploy]", "permit file", "permit process command: [ls, xargs]"}
	free := mustBeValid(z, writ1("default: escalate", clauses...))
	z.Fuzz(func(t *testing.T, window, name, line string) {
		p := writ1(f("default: escalate\nbudgets: [{id: a, max_count: 1, window: %q, per: [%q]}]", window, name),
			clauses[0]+" ++ budgets: [a]", clauses[1]+" ++ budgets: [a]", clauses[2])
		if !p.Valid() {
			return
		}
		if w := p.Mandate().Budgets[0].Window; w < time.Second || w > mandate.MaxWindow {
			t.Fatalf("the window is %v", w)
		}
		a := ask("process", line, `{"a":{"b":1}}`)
		v, grant := p.Decide(a, now), p.DecideGrant(a, now)
		allows := func(v decide.Verdict) bool { return v.Outcome == decide.Permit || v.Outcome == decide.Escalate }
		if allows(v) && v.Outcome != free.Decide(a, now).Outcome || !allows(v) && (v.Charges != nil || allows(grant)) ||
			allows(grant) && len(grant.Charges) < len(v.Charges) {
			t.Errorf("got %s, and for a grant %s", billed(v), billed(grant))
		}
	})
}
