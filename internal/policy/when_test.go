package policy_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/decide"
)

// withWhens compiles clauses that are written as "effect when", or as an effect alone.
func withWhens(clauses ...string) *policy.Policy {
	text := "schema_version: writ-1\nmandate_id: m\npurpose: p\ndefault: deny\n" +
		"not_valid_after: 2999-01-01T00:00:00Z\nclauses:\n"
	for i, c := range clauses {
		effect, when, has := strings.Cut(c, " ")
		if has {
			when = fmt.Sprintf(", when: %q", when)
		}
		text += fmt.Sprintf("- {id: c%d, effect: %s, match: {kind: [file, network, process]%s}}\n", i, effect, when)
	}
	return policy.Compile([]byte(text))
}

// askedBy builds an action from settings such as "verb=read", with claims in JSON unless they are empty.
func askedBy(t *testing.T, claims string, settings ...string) *action.Action {
	t.Helper()
	d := action.Draft{Agent: "bot", Justification: "j", Kind: "file", Verb: "read", Target: "a"}
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		if name == "amount" {
			d.Amount = &action.DraftAmount{Value: value, Currency: "USD"}
			continue
		}
		*map[string]*string{"kind": &d.Kind, "verb": &d.Verb, "target": &d.Target, "to": &d.Counterparty}[name] = value
	}
	d.Parameters, _ = canonjson.Parse([]byte(`{"limit": 0.3, "list": [{"target": "x"}]}`))
	a := action.Read(d.Document())
	if a.Caller = "app"; claims != "" {
		parsed, _ := canonjson.Parse([]byte(claims))
		var err error
		if a.User, err = action.SupposeUser(parsed, ""); err != nil {
			t.Fatal(err)
		}
	}
	return a
}

func TestAWhenReadsWhoAsksAndWhat(t *testing.T) {
	const user = `{"tenant": "hush-hush", "groups": ["a"], "limit": "10.50"}`
	for _, c := range []struct{ when, claims, setting, want string }{
		{"user.tenant == 'hush-hush' && 'a' in user.groups && caller == 'app'", user, "verb=read", "permit"},
		{"user.tenant == 'a'", "", "verb=read", "no verified user"},
		{"size(user) == 0", "", "verb=read", "no verified user"},
		{"!('tenant' in user)", "", "verb=read", "no verified user"},
		{"!has(user.sub) && !has(user.tenant)", "", "verb=read", "permit"},
		{"has(user.sub) && has(user.tenant) && !has(user.x)", user, "verb=read", "permit"},
		{"user.x == 1", user, "verb=read", "`x`, which is missing from the user's claims"},
		{"parameters[user.tenant] == 1", user, "verb=read", "a claim or a parameter is missing"},
		{"int(user.tenant) == 1", user, "verb=read", "not possible"},
		{"action.kind == 'file' && action.agent == 'bot' && action.counterparty == 'x'", "", "to=x", "permit"},
		{"action.counterparty != 'x'", "", "verb=read", "`action.counterparty`, which the action does not have"},
		{"action.amount.value < 1", "", "verb=read", "`action.amount.value`, which the action does not have"},
		{"has(action.amount) || has(action.amount.value) || has(action.on_behalf_of)", "", "verb=read", "deny"},
		{"has(action.amount) && action.amount.currency == 'USD'", "", "amount=0", "permit"},
		{"action.amount.value <= 49.99 && 49.99 == action.amount.value", "", "amount=49.990", "permit"},
		{"action.amount.value <= 49.99", "", "amount=49.990000000000000000001", "deny"},
		{"action.amount.value <= parameters.limit", "", "amount=0.30000000000000000001", "deny"},
		{"action.amount.value > 9007199254740992", "", "amount=9007199254740993", "permit"},
		{"action.amount.value > -1 && -0.5 < action.amount.value", "", "amount=0", "permit"},
		{"action.amount.value < user.limit && action.amount.value in [1, 9.0]", user, "amount=9", "permit"},
		{"action.amount.value != user.tenant", user, "amount=9", "not a number"},
		{"parameters.list.all(action, action.target == 'x') && action.target == 'a'", "", "verb=read", "permit"},
		{"parameters.list.all(user, has(user.target)) && [1].all(caller, caller == 1)", "", "verb=read", "permit"},
		{"parameters.list.all(action, action.target == 'X' || !has(action.other))", "", "verb=read", "permit"},
	} {
		v := withWhens("permit "+c.when).Decide(askedBy(t, c.claims, c.setting), time.Now())
		failed := v.Code == decide.CodeConditionFailed && strings.Contains(v.Reason, c.want)
		if v.Outcome.String() != c.want && !failed || strings.Contains(v.Reason, "hush") {
			t.Errorf("%s: got %s, %s; want %s", c.when, v.Outcome, v.Reason, c.want)
		}
	}
}

func TestAMisusedActionIsInvalid(t *testing.T) {
	for when, want := range map[string]string{
		"action.taget == 'a'": "has only", "has(action.parameters)": "has only", "action['verb'] == 'a'": "has only",
		"action.amount < 5": "has only", "action.amount.valu < 5": "has only", "action.verb > 1": "overload",
		"double(action.amount.value) < 5.0": "only be compared", "action.amount.value + 1 < 5": "only be compared",
		"action.amount.value < 0.10000000000000000001": "too many digits", "usr.sub == 'a'": "`user`",
	} {
		r := withWhens("permit " + when).Report(time.Now())
		if len(r.Problems) != 1 || !strings.Contains(r.Problems[0].Message, want) {
			t.Errorf("%s: got %+v", when, r.Problems)
		}
	}
}

func TestRespellingNeitherEscapesAWhenNorEarnsOne(t *testing.T) {
	const user = `{"tenant": "ACME", "blocked": {"Evil": 1}}`
	for _, c := range []struct {
		when             string
		written, outside string
		respelled        []string
	}{
		{"action.target.startsWith('t/' + user.tenant + '/Keys/')", "target=t/ACME/Keys/a", "target=t/ACME/Keysx",
			[]string{"target=t/acme/keys/a", "target=./t//ACME/%4Beys/a", `target=t\ACME\Keys`}},
		{"action.target == '/W/a'", "target=/W/a", "target=/W/ab", []string{"target=/w/./a/"}},
		{"action.target.endsWith('.PEM')", "target=/a.PEM", "target=/a.PEMx",
			[]string{"target=/a.pem/", "target=/a%2Epem/."}},
		{"action.target.contains('/.Git/')", "target=/w/.Git/a", "target=/w/x.git/a",
			[]string{"target=/w/.git", "target=/w%2f.git/a"}},
		{"action.target.contains('/a?do=')", "target=https://h.example/a?do=x", "target=https://h.example/b?do=x",
			[]string{"target=https://h.example/A?do=x"}},
		{"action.target.contains('/')", "target=a/b", "target=ab", []string{"target=a%2Fb"}},
		{"action.target.contains('//') || action.target.endsWith('/')", "target=a//b", "target=a/b", nil},
		{"action.target.startsWith('https://H.example/a')", "target=https://H.example/ab", "target=https://h.example/b",
			[]string{"target=https://me@h.example.:443/%61b"}},
		{`action.target.matches('^https://h\\.example/Admin$')`, "target=https://h.example/Admin",
			"target=https://h.example/admins",
			[]string{"target=HTTPS://h.example:443//admin/"}},
		{"['X/', 'Y/'].exists(p, action.target.startsWith(p))", "target=Y/a", "target=z/a", []string{"target=y/a"}},
		{"[action.target].exists(p, p.startsWith('Y/'))", "target=Y/a", "target=z/a", []string{"target=y/a"}},
		{"[1].exists_one(n, action.verb == 'delete')", "verb=delete", "verb=read", []string{"verb=DELETE"}},
		{"action.verb in ['Delete']", "verb=Delete", "verb=read", []string{"verb= DELETE "}},
		{"[action.verb] == ['Delete']", "verb=Delete", "verb=read", []string{"verb=delete"}},
		{"!(action.verb != 'delete')", "verb=delete", "verb=read", []string{"verb=DELETE"}},
		{"action.counterparty in user.blocked", "to=Evil", "to=good", []string{"to=evil "}},
	} {
		not := "!(" + c.when + ")"
		for _, m := range []struct {
			clauses []string
			// want has the outcome as written, respelled, and outside.
			want [3]string
		}{
			{[]string{"deny " + c.when, "permit"}, [3]string{"deny", "deny", "permit"}},
			{[]string{"escalate " + c.when, "permit"}, [3]string{"escalate", "escalate", "permit"}},
			{[]string{"permit " + c.when}, [3]string{"permit", "deny", "deny"}},
			{[]string{"escalate " + c.when}, [3]string{"escalate", "deny", "deny"}},
			{[]string{"permit " + not}, [3]string{"deny", "deny", "permit"}},
			{[]string{"escalate " + not}, [3]string{"deny", "deny", "escalate"}},
			{[]string{"deny " + not, "permit"}, [3]string{"permit", "deny", "deny"}},
			{[]string{"escalate " + not, "permit"}, [3]string{"permit", "escalate", "escalate"}},
		} {
			p := withWhens(m.clauses...)
			for i, settings := range [][]string{{c.written}, c.respelled, {c.outside}} {
				for _, setting := range settings {
					if v := p.Decide(askedBy(t, user, setting), time.Now()); v.Outcome.String() != m.want[i] {
						t.Errorf("%q, %s: got %s (%s), want %s", m.clauses, setting, v.Outcome, v.Reason, m.want[i])
					}
				}
			}
		}
	}
}

func TestARestrictionHoldsIfOnlyTheFoldedActionFailsATest(t *testing.T) {
	p := withWhens("deny !action.target.startsWith('https://good.example')", "permit")
	v := p.Decide(askedBy(t, "", "target=https://good.example@evil.example/"), time.Now())
	if v.Code != decide.CodeClause || v.Outcome != decide.Deny {
		t.Errorf("got %v", v)
	}
}

func TestAnExceptionInAWhenHoldsOnlyAsWritten(t *testing.T) {
	const secret, public = "action.target.startsWith('/secret/')", "action.target.startsWith('/secret/public/')"
	for _, clauses := range [][]string{
		{"deny " + secret + " && !" + public, "permit"}, {"permit " + public + " || !" + secret},
	} {
		for target, want := range map[string]decide.Outcome{
			"/secret/public/a": decide.Permit, "/other": decide.Permit,
			"/secret/PUBLIC/a": decide.Deny, "//secret/PUBLIC/a": decide.Deny, "/SECRET/a": decide.Deny,
		} {
			if v := withWhens(clauses...).Decide(askedBy(t, "", "target="+target), time.Now()); v.Outcome != want {
				t.Errorf("%q, %s: got %v", clauses, target, v)
			}
		}
	}
}

// This command begins with the prefix as written and not when folded, as it has too many layers of encoding.
func TestAnEscalationThatIsMetOnlyLiterallyKeepsAWhenThatHoldsFolded(t *testing.T) {
	p := policy.Compile([]byte(`schema_version: writ-1
mandate_id: m
purpose: p
default: deny
clauses:
- {id: a, effect: escalate, match: {kind: [process], target_prefix: ["cat /%61/"], when: "action.verb == 'run'"}}
- {id: b, effect: permit, match: {kind: [process]}}`))
	a := askedBy(t, "", "kind=process", "verb=RUN", "target=cat /%61/%"+strings.Repeat("25", 10))
	if v := p.Decide(a, time.Now()); v.Outcome != decide.Escalate {
		t.Errorf("got %v", v)
	}
}

func TestActionIsEachPartOfALine(t *testing.T) {
	p := withWhens("permit action.kind == 'process' ? action.target.startsWith('cat /w/') : action.verb == 'read'")
	for line, want := range map[string]decide.Outcome{
		"cat /w/a && cat /w/b < /in": decide.Permit, "cat /w/a; rm /w/b": decide.Deny, "cat /w/a > /out": decide.Deny,
		"cat /w/../etc/passwd": decide.Deny, "cat /w/$X": decide.Deny,
	} {
		if v := p.Decide(askedBy(t, "", "kind=process", "target="+line), time.Now()); v.Outcome != want {
			t.Errorf("%s: got %v", line, v)
		}
	}
}

func TestTheBudgetCoversTheActionAndTheUser(t *testing.T) {
	claims := `{"a": [` + strings.Repeat("1,", 999) + `1], "b": "` + strings.Repeat("é", 800) + `"}`
	for _, when := range []string{
		"user.a.exists(x, user.a.exists(y, x != y))", "user.a.exists(x, action.target.contains('q'))",
		"user.a.exists(x, action.verb == user.b)",
	} {
		a := askedBy(t, claims, "target="+strings.Repeat("a", 60_000))
		if v := withWhens("deny "+when, "permit").Decide(a, time.Now()); !strings.Contains(v.Reason, "limit on work") {
			t.Errorf("%s: got %v", when, v)
		}
	}
}

func TestShadowingHeedsWhatAWhenReads(t *testing.T) {
	for want, mandates := range map[string][][]string{
		"": {
			{"permit action.target.startsWith('a/')", "deny"},
			{"permit user.tenant == 'a'", "deny user.tenant == 'b'"},
			{"permit caller == 'a'", "deny caller != 'a'"},
			{"deny !has(user.sub)", "permit"},
		},
		"undecided": {
			{"permit action.verb == 'read'", "deny action.verb == 'write'"},
			{"permit !has(action.amount)", "deny has(action.amount) && action.amount.value > 5"},
			{"permit has(action.target)", "deny !has(action.target)"},
		},
		"shadowed": {
			{"permit has(user.sub)", "deny user.tenant == 'b'"},
			{"permit", "deny caller == 'b'"},
			{"permit", "deny action.kind == 'file'"},
		},
	} {
		for _, clauses := range mandates {
			got := ""
			for _, problem := range withWhens(clauses...).Report(time.Now()).Problems {
				got += problem.Code
			}
			if got != want {
				t.Errorf("%q: got %q, want %q", clauses, got, want)
			}
		}
	}
}

func TestOnlyRequesterMustLeaveSomeoneToApprove(t *testing.T) {
	for fields, valid := range map[string]bool{
		"true": true, "true, quorum: 1, group: g": true, "false, quorum: 2, exclude_requester: true": true,
		"true, quorum: 2": false, "true, exclude_requester: true": false, "yes please": false,
	} {
		p := policy.Compile([]byte("---\n{schema_version: writ-1, mandate_id: m, purpose: p, default: deny, clauses: " +
			"[{id: c, effect: escalate, match: {kind: [file]}, approval: {only_requester: " + fields + "}}]}"))
		if p.Valid() != valid || valid && p.Mandate().Clauses[0].Approval.OnlyRequester != (fields[0] == 't') {
			t.Errorf("%s: got %+v", fields, p.Report(time.Now()).Problems)
		}
	}
}
