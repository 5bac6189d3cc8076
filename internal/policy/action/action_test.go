package action

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math/big"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/writ/writ/internal/document/canonjson"
)

const plain = `{"schema_version":"0.1-draft","requested_by":{"agent":"a"},` +
	`"operation":{"kind":"file","verb":"write","target":"/workspace/project/report.txt"},"justification":"Part of the task."}`

func edited(old, replacement string) string { return strings.Replace(plain, old, replacement, 1) }

func with(operationFields string) string { return edited(`"verb"`, operationFields+`,"verb"`) }

func TestVectors(t *testing.T) {
	var vectors struct {
		Actions []struct {
			Action    json.RawMessage
			Canonical string
			Digest    string `json:"action_digest"`
		}
	}
	text, err := os.ReadFile("../../test/conformance/vectors.json")
	if err != nil || json.Unmarshal(text, &vectors) != nil || len(vectors.Actions) == 0 {
		t.Fatal("no vectors", err)
	}
	for _, v := range vectors.Actions {
		a := Parse(v.Action)
		if got := string(canonjson.Append(nil, a.Document)); a.Fault != nil || got != v.Canonical || a.Digest != v.Digest {
			t.Errorf("got %s, %s, %v; want %s, %s", got, a.Digest, a.Fault, v.Canonical, v.Digest)
		}
	}
}

func TestEveryFieldIsRead(t *testing.T) {
	const operation = `{"amount":{"currency":"USD","value":"050.10"},"counterparty":"c","kind":"transaction",` +
		`"parameters":{"n":null},"target":"t","verb":"v"}`
	a := Parse([]byte(`{"schema_version":"0.1-draft","requested_by":{"agent":"a","session":"s","on_behalf_of":"o"},` +
		`"operation":` + operation + `,"justification":"j","mandate_ref":"","idempotency_key":"k"}`))
	if a.Fault != nil {
		t.Fatal(a.Fault)
	}
	got := fmt.Sprintln(a.Agent, a.Session, a.OnBehalfOf, a.Kind, a.Verb, a.Target, a.Counterparty,
		a.Amount.Value, a.Amount.Currency, string(canonjson.Append(nil, a.Parameters)), a.Justification)
	if got != `a s o transaction v t c 50.1 USD {"n":null} j`+"\n" {
		t.Error(got)
	}
	if want := fmt.Sprintf("%x", sha256.Sum256([]byte("writ-operation-v1"+operation))); a.OperationDigest() != want {
		t.Errorf("got %s, want %s", a.OperationDigest(), want)
	}
}

func TestFaults(t *testing.T) {
	const target, badAmount = "/workspace/project/report.txt", `"amount":{"value":"1e3","currency":"USD"}`
	secret := "writ_" + strings.Repeat("aB3", 14) + "z"
	for _, c := range []struct{ text, code, reason string }{
		{with(`"counterparty":""`), "", ""},
		{edited(target, strings.Repeat("a", MaxTargetBytes)), "", ""},
		{plain + strings.Repeat(" ", MaxBytes-len(plain)), "", ""},
		{plain + strings.Repeat(" ", MaxBytes), CodeTooLarge, "limit of 1048576"},
		{edited("Part", strings.Repeat("é", MaxBytes/4)), CodeTooLarge, "canonical"},
		{edited(target, strings.Repeat("a", MaxTargetBytes+1)+`","force":"`), CodeTooLarge, "operation.target"},
		{strings.Repeat("[", 65), CodeTooLarge, "64 levels"},
		{`[]`, CodeUnreadable, "must be a JSON object"},
		{with(`"verb":"read"`), CodeUnreadable, "`verb` is repeated"},
		{with(`"parameters":{"n":1e300}`), CodeUnreadable, "2^53"},
		{`{}`, CodeInvalid, "schema_version is missing"},
		{edited("0.1-draft", "9"), CodeInvalid, `must be "0.1-draft"`},
		{edited(`"a"`, `"\u00a0"`), CodeInvalid, "requested_by.agent must not be blank"},
		{edited(`"file"`, `"File"`), CodeInvalid, "operation.kind must be one of file,"},
		{edited(`"agent"`, `"Agent"`), CodeInvalid, "requested_by.Agent is not a known field"},
		{edited(`{`, `{"mandate_ref":7,`), CodeInvalid, "mandate_ref must be text, not a number"},
		{with(`"counterparty":null`), CodeInvalid, "not null"},
		{with(`"parameters":[]`), CodeInvalid, "must be an object"},
		{with(`"` + secret + `":1`), CodeInvalid, "operation.(hidden) is not"},
		{with(`"` + strings.Repeat("k", 9999) + `":1`), CodeInvalid, "not a known field"},
		{with(`"amount":{"value":5,"currency":"USD"}`), CodeInvalid, "operation.amount.value must be text"},
		{with(`"amount":{"value":"5"}`), CodeInvalid, "currency is missing"},
		{with(badAmount + `,"force":true`), CodeInvalid, "operation.force"},
		{with(badAmount), CodeBadAmount, "49.99"},
		{with(`"amount":{"value":"` + strings.Repeat("1", 101) + `","currency":"USD"}`), CodeBadAmount, "100 digits"},
	} {
		a, fault := Parse([]byte(c.text)), Fault{}
		if a.Fault != nil {
			fault = *a.Fault
		}
		if fault.Code != c.code || !strings.Contains(fault.Reason, c.reason) || len(fault.Reason) > 300 {
			t.Errorf("%.200s: got %v; want %s, %s", c.text, fault, c.code, c.reason)
		}
		if (c.code == CodeInvalid || c.code == CodeBadAmount) && (a.Digest == "" || a.Document.Kind != canonjson.Object) {
			t.Errorf("%.200s has no digest", c.text)
		}
	}
}

func TestReadLimitsTheDepthOfABuiltDocument(t *testing.T) {
	doc := canonjson.Int(1)
	for depth := 1; depth <= canonjson.MaxDepth+1; depth++ {
		doc = canonjson.Map(canonjson.Field("a", doc))
		if code := Read(doc).Fault.Code; (code == CodeTooLarge) != (depth > canonjson.MaxDepth) {
			t.Errorf("depth %d: %s", depth, code)
		}
	}
}

func TestCredential(t *testing.T) {
	for text, place := range map[string]string{
		with(`"parameters":{"max_tokens":5,"page_token":"p"}`):    "",
		with(`"parameters":{"db":[{"adminPassword":"hunter2"}]}`): "operation.parameters.db[0].adminPassword",
		with(`"parameters":{"ftp://a:hunter2@h":1}`):              "operation.parameters.(hidden)",
		edited("Part", "ftp://a:hunter2@h"):                       "justification",
		edited("/workspace", "ftp://a:hunter2@h"):                 "operation.target",
	} {
		reason, found := Parse([]byte(text)).Credential()
		if found != (place != "") || !strings.HasPrefix(reason, place) || strings.Contains(reason, "hunter2") {
			t.Errorf("%s: got %q", text, reason)
		}
	}
}

func TestDecimalsCompareAsRationals(t *testing.T) {
	decimal := rapid.StringMatching(`[019]{1,3}(\.[019]{1,3})?`)
	rapid.Check(t, func(t *rapid.T) {
		x, y := decimal.Draw(t, "x"), decimal.Draw(t, "y")
		a, _ := ParseDecimal(x)
		b, _ := ParseDecimal(y)
		p, _ := new(big.Rat).SetString(x)
		q, _ := new(big.Rat).SetString(y)
		if a.Compare(b) != p.Cmp(q) {
			t.Fatalf("got %d", a.Compare(b))
		}
	})
}

func BenchmarkAction(b *testing.B) {
	content := func(size int) string {
		const line = `The quick brown fox jumps over the lazy dog, twice.\n`
		return with(`"parameters":{"content":"` + strings.Repeat(line, size/len(line)) + `"}`)
	}
	for _, c := range [][2]string{{"plain", plain}, {"100KB", content(100_000)}, {"1MB", content(1_000_000)}} {
		text := []byte(c[1])
		a := Parse(text)
		if a.Fault != nil {
			b.Fatal(a.Fault)
		}
		run := func(step string, f func()) {
			b.Run(step+"/"+c[0], func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					f()
				}
			})
		}
		run("Read", func() { Read(a.Document) })
		run("Parse", func() { Parse(text) })
		run("Credential", func() { a.Credential() })
	}
}
