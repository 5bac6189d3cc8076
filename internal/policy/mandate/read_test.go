package mandate

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/writ/writ/internal/document"
	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/policy/action"
)

const head = `schema_version: 0.2-draft
mandate_id: m
purpose: p
default: escalate
not_valid_after: 2999-01-01T09:00:00+09:00
requires_human: [device]
clauses:
`

const full = head + `- id: a
  effect: permit
  note: n
  match:
    kind: [file, network]
    verb: [read]
    counterparty: [c]
    target_prefix: [/a/]
    max_amount: {value: "5.0", currency: USD}
`

var secret = "writ_" + strings.Repeat("aB3", 14) + "z"

func read(t testing.TB, text string) (*Mandate, []Problem) {
	t.Helper()
	doc, err := document.Parse([]byte(text))
	if err != nil {
		t.Fatalf("%.300s: %v", text, err)
	}
	return Read(doc)
}

func TestEveryFieldIsRead(t *testing.T) {
	m, problems := read(t, full)
	if len(problems) > 0 || !m.NotValidAfter.Equal(time.Date(2999, 1, 1, 0, 0, 0, 0, time.UTC)) {
		t.Fatal(problems, m.NotValidAfter)
	}
	five, _ := action.ParseDecimal("5")
	want := &Mandate{
		ID: "m", Purpose: "p", Default: Escalate, NotValidAfter: m.NotValidAfter, RequiresHuman: action.Kinds(0).With(action.Device),
		Clauses: []Clause{{ID: "a", Effect: Permit, Note: "n", Pos: canonjson.Position{Line: 8, Column: 3}, Match: Match{
			Kinds: action.Kinds(0).With(action.File).With(action.Network), Verbs: []string{"read"}, Counterparties: []string{"c"},
			TargetPrefixes: []string{"/a/"}, MaxAmount: &action.Amount{Value: five, Currency: "USD"},
		}}},
	}
	if !reflect.DeepEqual(m, want) {
		t.Errorf("got %+v, want %+v", m, want)
	}
}

func summary(problems []Problem) string {
	var lines []string
	for _, p := range problems {
		lines = append(lines, fmt.Sprintf("%d:%d %s %s", p.Pos.Line, p.Pos.Column, p.Code, p.Path))
	}
	return strings.Join(lines, "; ")
}

func TestProblems(t *testing.T) {
	for _, c := range []struct{ old, replacement, want, advice string }{
		{"[device]", "[]", "", ""},
		{full, "[]", "1:1 bad_value ", "must be an object"},
		{"0.2-draft", "0.3", "1:17 bad_value schema_version", `"0.2-draft"`},
		{"purpose: p\n", "", "1:1 missing_field purpose", "add it"},
		{"purpose: p", "purpose: ' '", "3:10 bad_value purpose", "blank"},
		{"escalate", "permit", "4:10 bad_value default", "cannot be permit"},
		{"T09:00:00+09:00", "", "5:18 bad_value not_valid_after", "RFC 3339"},
		{"not_valid_after", "#", "1:1 no_expiry not_valid_after", "never expires"},
		{full, head + " []", "8:2 bad_value clauses", "at least one"},
		{full, head + "- a", "8:3 bad_value clauses[0]", "must be an object"},
		{"permit", "Permit", "9:11 bad_value clauses[0].effect", "did you mean `permit`?"},
		{"[file, network]", "[]", "12:11 bad_value clauses[0].match.kind", "empty"},
		{"network", "netwrok", "12:18 bad_value clauses[0].match.kind[1]", "did you mean `network`?"},
		{"[read]", "read", "13:11 bad_value clauses[0].match.verb", "must be a list"},
		{"[read]", "null", "13:11 bad_value clauses[0].match.verb", "not null"},
		{"[c]", "[]", "14:19 bad_value clauses[0].match.counterparty", "remove the field"},
		{"target_prefix", "target_prefx", "15:5 unknown_field clauses[0].match.target_prefx", "did you mean `target_prefix`?"},
		{"verb", "Verb", "13:5 unknown_field clauses[0].match.Verb", "did you mean `verb`?"},
		{"note", "because", "10:3 unknown_field clauses[0].because", "id, effect, match, note"},
		{"/a/", "/a", "15:21 unbounded_prefix clauses[0].match.target_prefix[0]", "end in `/`"},
		{"/a/", "/a/../", "15:21 bad_value clauses[0].match.target_prefix[0]", ".."},
		{"/a/", "s3://", "15:21 bad_value clauses[0].match.target_prefix[0]", "host"},
		{"/a/", "~/a/", "15:21 ambiguous_home clauses[0].match.target_prefix[0]", "full path"},
		{`"5.0"`, "5", "16:25 bad_value clauses[0].match.max_amount.value", "quotes"},
		{`"5.0"`, `"-5"`, "16:25 bad_value clauses[0].match.max_amount.value", "49.99"},
		{"USD}", "USD}\n- {id: a, effect: deny, match: {kind: [file], target_prefix: [~/]}}", "17:8 duplicate_id clauses[1].id", "clauses[0].id"},
		{"note: n", "note: " + secret, "10:9 credential clauses[0].note", "Writ API key"},
		{"note", secret, "10:3 unknown_field clauses[0].(hidden); 10:3 credential clauses[0].(hidden)", "not a known field"},
		{full, head + "- {match: {verb: [1]}, x: 1, id: ''}", "8:3 missing_field clauses[0].effect; 8:11 missing_field clauses[0].match.kind; " +
			"8:19 bad_value clauses[0].match.verb[0]; 8:24 unknown_field clauses[0].x; 8:34 bad_value clauses[0].id", "permit, deny or escalate"},
	} {
		_, problems := read(t, strings.Replace(full, c.old, c.replacement, 1))
		if got := summary(problems); got != c.want || got != "" && !strings.Contains(problems[0].Message, c.advice) {
			t.Errorf("%s: got %+v; want %s, %s", c.replacement, problems, c.want, c.advice)
		}
		for _, p := range problems {
			if p.Warning != (p.Code == codeNoExpiry || p.Code == codeAmbiguousHome) || strings.Contains(p.Message, secret) {
				t.Errorf("%s: %+v", c.replacement, p)
			}
		}
	}
}

func TestAnInvalidMandateKeepsItsIDUnlessThatIsASecret(t *testing.T) {
	for id, want := range map[string]string{"m": "m", secret: ""} {
		if m, _ := read(t, "mandate_id: "+id); m.ID != want {
			t.Errorf("got %q, want %q", m.ID, want)
		}
	}
}

func TestTimes(t *testing.T) {
	for text, want := range map[string]string{
		"2030-01-01t00:00:00.5z": "2030-01-01T00:00:00.5Z", "2016-12-31T23:59:60Z": "2017-01-01T00:00:00Z",
		"2030-01-01T00:00:00-01:30": "2030-01-01T01:30:00Z", "2030-01-01T00:00:00": "", "2030-01-01T0:00:00Z": "",
		"2030-02-30T00:00:00Z": "", "2030-01-01T00:00:00,5Z": "", "2030-01-01T00:00:00+24:00": "", "2030-01-01T00:00:61Z": "",
	} {
		if got, ok := parseTime(text); ok != (want != "") || ok && got.UTC().Format(time.RFC3339Nano) != want {
			t.Errorf("%s: got %v, %v", text, got, ok)
		}
	}
}

func TestTheVectorsMandate(t *testing.T) {
	var vectors struct {
		Receipt struct {
			Mandate json.RawMessage
			Receipt map[string]string
		}
	}
	text, err := os.ReadFile("../../test/conformance/vectors.json")
	if err != nil || json.Unmarshal(text, &vectors) != nil {
		t.Fatal("no vectors", err)
	}
	for _, start := range []string{"", "---\n"} { // as JSON, then as YAML
		doc, err := document.Parse([]byte(start + string(vectors.Receipt.Mandate)))
		if got := canonjson.Digest("", doc); err != nil || got != vectors.Receipt.Receipt["mandate_digest"] {
			t.Errorf("got %s, %v", got, err)
		}
	}
}

func clauses(n int) string {
	var text strings.Builder
	text.WriteString(head)
	for i := range n {
		fmt.Fprintf(&text, "- id: c%d\n  effect: permit\n  match:\n    kind: [file]\n    verb: [read, write]\n    target_prefix: [/w/%d/]\n", i, i)
	}
	return text.String()
}

func TestClauseLimit(t *testing.T) {
	if m, problems := read(t, clauses(MaxClauses)); len(problems) > 0 || len(m.Clauses) != MaxClauses {
		t.Errorf("at the limit: %v", problems)
	}
	_, problems := read(t, head+strings.Repeat("- 0\n", MaxClauses+1))
	if summary(problems) != "8:1 too_large clauses" || !strings.Contains(problems[0].Message, "limit of 20000") {
		t.Errorf("past the limit: %.200s", summary(problems))
	}
}

// FuzzRead takes a file all the way, and holds that its JSON form has the same problems.
func FuzzRead(f *testing.F) {
	for _, seed := range []string{full, clauses(2), `{"clauses":[{"id":1e3}]}`, "a: &x [!!str 1]\nb: *x\n---\n", "\xff\xfea\x00"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		var doc canonjson.Value
		text, err := document.Decode(file)
		if err == nil {
			doc, err = document.Parse(text)
		}
		if err != nil {
			if e, ok := errors.AsType[*canonjson.Error](err); !ok || len(e.Message) > 300 {
				t.Fatalf("%#v", err)
			}
			return
		}
		twin, err := canonjson.Parse(canonjson.Append(nil, doc))
		if err != nil {
			t.Fatal(err)
		}
		if got, want := placeless(t, doc), placeless(t, twin); !slices.Equal(got, want) {
			t.Fatalf("got %v, but as JSON %v", got, want)
		}
	})
}

func placeless(t *testing.T, doc canonjson.Value) (lines []string) {
	_, problems := Read(doc)
	for _, p := range problems {
		if p.Pos.Line < 1 || len(p.Path) > 300 || len(p.Message) > 400 {
			t.Fatalf("%+v", p)
		}
		lines = append(lines, p.Code+p.Path+p.Message)
	}
	slices.Sort(lines)
	return lines
}

func BenchmarkRead(b *testing.B) {
	asYAML := clauses(10_000)
	doc, _ := document.Parse([]byte(asYAML))
	var keys strings.Builder
	for i := 0; keys.Len() < MaxBytes-32; i++ {
		fmt.Fprintf(&keys, `"k%d":0,`, i)
	}
	for name, text := range map[string]string{
		"10000 clauses of YAML": asYAML,
		"10000 clauses of JSON": string(canonjson.Append(nil, doc)),
		"4 MiB of bad values":   `{"requires_human":[` + strings.Repeat("0,", MaxBytes/2-16) + `0]}`,
		"4 MiB of bad keys":     `{` + keys.String() + `"k":0}`,
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				read(b, text)
			}
		})
	}
}
