package suite_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/policy/starter"
	"github.com/writ/writ/internal/policy/suite"
)

const head = "mandate: m.yaml\ncases:\n- "

func TestMistakesAreNotDenials(t *testing.T) {
	for text, want := range map[string]string{
		head + "{kind: fiel, verb: read, target: /a, outcome: deny}":                                         "operation.kind must be",
		head + "{kind: file, verb: read, outcome: deny}":                                                     "target is missing",
		head + "{kind: file, verb: read, target: /a, outcome: deny, claus: x}":                               "not a known field",
		head + "{kind: file, verb: read, target: /a, outcome: denied}":                                       "must be one of",
		head + "{kind: file, verb: read, target: /a, outcome: deny, clause: null}":                           "must be text",
		head + "{kind: file, verb: read, target: /a, outcome: permit}":                                       "only a clause",
		head + "{kind: file, verb: read, target: /a, outcome: deny, now: today}":                             "RFC 3339",
		head + "{kind: file, action: {}, outcome: deny}":                                                     "not both",
		"mandate: m.yaml\ncases: []":                                                                         "one or more",
		head + "{kind: file, verb: read, target: /a, outcome: deny, repeat: 0}":                              "whole number",
		head + "{kind: file, verb: read, target: /a, outcome: deny, repeat: 100001}":                         "add up to",
		head + "{kind: file, verb: read, target: /a, outcome: deny, advance: -1h}":                           "length of time",
		head + "{kind: file, verb: read, target: /a, outcome: deny, advance: 60}":                            "length of time",
		head + "{kind: file, verb: read, target: /a, outcome: permit, clause: a, approved: true}":            "that escalates",
		head + "{kind: file, verb: read, target: /a, outcome: deny, advance: 1h, now: 2030-01-01T00:00:00Z}": "not both",
		"cases: [1]": "`mandate` is missing",
	} {
		if f, problems := suite.Parse([]byte(text)); f != nil || len(problems) != 1 || !strings.Contains(problems[0].Message, want) {
			t.Errorf("%s: got %v, want %q", text, problems, want)
		}
	}
}

func TestACasePassesOnlyWithItsOutcomeClauseAndCode(t *testing.T) {
	text := bytes.Replace(starter.Mandate(starter.Sandbox), []byte("after: 2040"), []byte("after: 2030"), 1)
	runner := suite.NewRunner(policy.Compile(text))
	for fields, want := range map[string]bool{
		"/etc/a, outcome: deny, clause: deny-sensitive":                true,
		"/etc/a, outcome: escalate, clause: deny-sensitive":            false,
		"/etc/a, outcome: deny, clause: other":                         false,
		"/etc/a, outcome: deny, clause: deny-sensitive, code: default": false,
		"/etc/a, outcome: deny":                                        false,
		"/a, outcome: deny":                                            true,
		"/a/../b, outcome: deny":                                       false,
		"/a, outcome: deny, now: 2031-01-01T00:00:00Z":                 false,
		"/a, outcome: deny, now: 2031-01-01T00:00:00Z, code: expired":  true,
		"'', outcome: deny, code: invalid_action":                      true,
	} {
		f, problems := suite.Parse([]byte(head + "{kind: file, verb: read, target: " + fields + "}"))
		if problems != nil {
			t.Fatal(fields, problems)
		}
		if r, _ := runner.Play(time.Time{}).Run(f.Cases[0]); r.Passed != want {
			t.Errorf("%s: got %+v", fields, r)
		}
	}
	if idle := runner.Unexercised(); len(idle) != 1 || idle[0].ID != "permit-workspace" {
		t.Errorf("unexercised: %v", idle)
	}
}

func TestRecordsReadWhatAnEncoderWrites(t *testing.T) {
	var file bytes.Buffer
	record := suite.Record{Name: "https://ana:q7Zr4kT9xw@db.internal/", Time: time.Now(), Action: starter.Action(starter.Sandbox), Outcome: "deny", Code: "default"}
	file.WriteString("\ufeff{\r\n\r\n")
	if err := json.NewEncoder(&file).Encode(record); err != nil {
		t.Fatal(err)
	}
	file.WriteString(strings.Repeat("x", suite.MaxBytes+1))
	var cases []suite.Case
	var problems []*suite.Problem
	for c, problem := range suite.Records(&file) {
		cases, problems = append(cases, c), append(problems, problem)
	}
	if len(cases) != 3 || problems[0].Pos.Line != 1 || problems[1] != nil || !strings.Contains(problems[2].Message, "8 MiB") {
		t.Fatalf("got %v", problems)
	}
	if c := cases[1]; c.Line != 3 || c.Now != nil || c.Action.Verb != "write" || c.Name != "(unnamed)" {
		t.Errorf("got %+v", c)
	}
}

func FuzzParse(f *testing.F) {
	_, tests := starter.Named(starter.Deploy, "m.yaml")
	f.Add(tests)
	f.Add([]byte(`{"action": {}, "outcome": "deny", "code": "invalid_action"}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		if file, problems := suite.Parse(text); (file == nil) == (problems == nil) {
			t.Fatal("want a file or problems")
		}
		for c, problem := range suite.Records(bytes.NewReader(text)) {
			if problem == nil && c.Action == nil {
				t.Fatal("a case without an action")
			}
		}
	})
}
