package policy_test

import (
	"bytes"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/decide"
	"github.com/writ/writ/internal/policy/mandate"
)

var expiry = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func codes(r policy.Report) (all []string) {
	for _, p := range r.Problems {
		all = append(all, p.Code)
	}
	return all
}

// prefixMandate takes clauses such as "permit /a/".
func prefixMandate(clauses ...string) *policy.Policy {
	return policy.Compile(mandateText(len(clauses), func(i, _ int) (string, string) {
		effect, prefix, _ := strings.Cut(clauses[i], " ")
		return effect, f(`"target_prefix":[%q]`, prefix)
	}))
}

func TestTheFirstRowThatAppliesGivesTheAnswer(t *testing.T) {
	valid := prefixMandate("permit /w/")
	request := func(target, extra string) *action.Action {
		return action.Parse([]byte(f(`{"schema_version":"0.1-draft","requested_by":{"agent":"a"},"justification":"j",`+
			`"operation":{"kind":"file","verb":"read","target":%q%s}}`, target, extra)))
	}
	const secret = `,"parameters":{"password":"not-a-real-one"}`
	for _, c := range []struct {
		p       *policy.Policy
		a       *action.Action
		at      time.Time
		outcome decide.Outcome
		code    string
	}{
		{prefixMandate("permit /w/", "deny /w/a/"), request("/w/b", ""), now, decide.Error, decide.CodeInvalidMandate},
		{policy.Broken("m", "unreadable", "no such file"), action.Parse(nil), now, decide.Error, decide.CodeInvalidMandate},
		{valid, request(strings.Repeat("a", action.MaxTargetBytes+1), ""), expiry, decide.Error, decide.CodeTooLarge},
		{valid, action.Parse(nil), expiry, decide.Error, decide.CodeUnreadable},
		{valid, request("", ""), expiry, decide.Deny, decide.CodeInvalidAction},
		{valid, request("/w/a", `,"amount":{"value":"1e3","currency":"USD"}`), expiry, decide.Error, decide.CodeBadAmount},
		{valid, request("/w/../a", secret), expiry, decide.Deny, decide.CodeExpired},
		{valid, request("/w/../a", secret), now, decide.Deny, decide.CodeUnsafeTarget},
		{valid, request("/w/a", secret), now, decide.Deny, decide.CodeCredential},
		{valid, request("/w/a", ""), expiry.Add(-1), decide.Permit, decide.CodeClause},
	} {
		if v := c.p.Decide(c.a, c.at); v.Outcome != c.outcome || v.Code != c.code || v.Reason == "" {
			t.Errorf("got %+v, want %s %s", v, c.outcome, c.code)
		}
	}
}

func TestAnInvalidPolicy(t *testing.T) {
	p := prefixMandate("permit /w/", "deny /w/a/")
	reason := p.Decide(file("read", "/w/b", "", nil), now).Reason
	if p.Valid() || p.Mandate() != nil || p.ID() != "m" || p.Digest() == "" || !strings.Contains(reason, "shadowed at clauses[1] (line 2") {
		t.Errorf("id %q, digest %q, reason %q", p.ID(), p.Digest(), reason)
	}
	p = policy.Compile([]byte("{\n\"a\":1,\"a\":2}"))
	if r := p.Report(now); p.Digest() != "" || !slices.Equal(codes(r), []string{"unreadable"}) || r.Problems[0].Pos.Line != 2 {
		t.Errorf("digest %q, report %+v", p.Digest(), r)
	}
}

func TestTextAndValueCompileAlike(t *testing.T) {
	text := mandateText(4, shapes[0].clause)
	doc, err := canonjson.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	if p := policy.CompileValue(doc); !p.Valid() || p.Digest() != policy.Compile(text).Digest() {
		t.Errorf("got %+v with the digest %q", p.Report(now), p.Digest())
	}
	padded := slices.Concat(text, bytes.Repeat([]byte(" "), mandate.MaxBytes-len(text)))
	if !policy.Compile(padded).Valid() {
		t.Error("a mandate at the limit is refused")
	}
	for _, p := range []*policy.Policy{
		policy.Compile(append(padded, ' ')),
		policy.Compile([]byte(`{"a":` + strings.Repeat("[", 70) + strings.Repeat("]", 70) + "}")),
		policy.CompileValue(canonjson.Text(strings.Repeat("é", mandate.MaxBytes/5))),
	} {
		if got := codes(p.Report(now)); !slices.Equal(got, []string{"too_large"}) {
			t.Errorf("got %v", got)
		}
	}
}

func TestWarningsNeverHideErrors(t *testing.T) {
	p := prefixMandate(append(slices.Repeat([]string{"permit /w/"}, 151), "deny /w/a/")...)
	r := p.Report(expiry)
	if !r.Expired || len(r.Problems) != mandate.MaxProblems || !slices.Equal(codes(r)[:3], []string{"shadowed", "expired", "unreachable"}) ||
		!strings.Contains(r.Reason, "52 more") {
		t.Errorf("got %q with %v", r.Reason, codes(r))
	}
	r.Problems[0].Code = "changed"
	if r = p.Report(now); r.Expired || !slices.Equal(codes(r)[:2], []string{"shadowed", "unreachable"}) {
		t.Errorf("an earlier report changed the policy: %v", codes(r))
	}
}

func TestSpellingsInTheAnalysis(t *testing.T) {
	for _, c := range []struct{ clauses, want string }{
		{"permit /W/,deny /w/a/", "shadowed"},
		{"permit ./,deny a/", "shadowed"},
		{"permit /data/,permit /Data/", ""},
		{"deny /data/,permit /Data/", "unreachable"},
		{"escalate ~/,deny /home/u/a/", ""},
		{"escalate ~/,permit /home/u/a/b/,deny /home/u/a/", "shadowed unreachable"},
		{"permit ~/,permit /home/,deny /home/u/a/", "shadowed ambiguous_home"},
	} {
		if got := strings.Join(codes(prefixMandate(strings.Split(c.clauses, ",")...).Report(now)), " "); got != c.want {
			t.Errorf("%s: got %q, want %q", c.clauses, got, c.want)
		}
	}
}

func TestMatchingDoesNotAllocate(t *testing.T) {
	for _, s := range shapes {
		index, a := decide.Compile(compileShape(t, s, 200).Mandate()), s.action(199)
		// The race detector empties pools at random, so it is the best run that counts.
		least := 1.0
		for range 30 {
			least = min(least, testing.AllocsPerRun(1, func() { index.Match(a) }))
		}
		if least != 0 {
			t.Errorf("%s allocates", s.name)
		}
	}
}

func TestConcurrentDecisionsKeepApart(t *testing.T) {
	p := compileShape(t, shapes[0], 8)
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			for range 2000 {
				if got := clauseID(p.Decide(shapes[0].action(i), now)); got != f("c%d", i) {
					t.Errorf("action %d was decided by %q", i, got)
					return
				}
			}
		})
	}
	group.Wait()
}
