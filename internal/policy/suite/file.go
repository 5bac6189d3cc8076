package suite

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/writ/writ/internal/document"
	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/document/credential"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/decide"
)

// File is a test file.
type File struct {
	// Mandate is the path of the mandate as it was written, relative to the test file's folder.
	Mandate string
	Cases   []Case
}

var (
	operationFields = []string{"kind", "verb", "target", "counterparty", "amount", "parameters"}
	shortFields     = slices.Concat(operationFields, []string{"agent"})
	caseFields      = slices.Concat([]string{"name"}, shortFields, []string{"action", "now", "outcome", "clause", "code"})
	outcomes        = []string{"permit", "deny", "escalate", "error"}
)

const maxName = 120

// Parse reads a test file from JSON or YAML in UTF-8. It returns the file, or else its problems,
// of which each case has at most one.
func Parse(text []byte) (*File, []*Problem) {
	doc, err := document.Parse(text)
	if err != nil {
		return nil, []*Problem{unreadable(err)}
	}
	top := open(doc, "a test file", "mandate", "agent", "now", "cases")
	f := &File{Mandate: top.required("mandate")}
	agent, now := cmp.Or(top.text("agent"), "test-agent"), top.time("now")
	cases, _ := doc.Get("cases")
	if len(cases.Items) == 0 {
		top.fail(cmp.Or(cases.Pos, doc.Pos), "`cases` must be a list of one or more cases")
	}
	if top.problem != nil {
		return nil, []*Problem{top.problem}
	}
	var problems []*Problem
	for _, item := range cases.Items {
		o := open(item, "a case", caseFields...)
		c := o.testCase(o.document(agent))
		c.Now = cmp.Or(o.time("now"), now)
		if f.Cases = append(f.Cases, c); o.problem != nil {
			problems = append(problems, o.problem)
		}
	}
	if problems != nil {
		return nil, problems
	}
	return f, nil
}

func unreadable(err error) *Problem {
	problem := &Problem{Message: err.Error()}
	if cause, ok := errors.AsType[*canonjson.Error](err); ok {
		problem.Pos = cause.Pos
	}
	return problem
}

// object reads a closed object, and keeps its first problem.
type object struct {
	canonjson.Value
	problem *Problem
}

func open(v canonjson.Value, what string, fields ...string) *object {
	o := &object{Value: v}
	if v.Kind != canonjson.Object {
		o.fail(v.Pos, what+" must be an object, not "+v.Kind.Describe())
	}
	for _, m := range v.Members {
		if !slices.Contains(fields, m.Name) {
			o.fail(m.Pos, "`"+credential.Label(m.Name)+"` is not a known field: "+what+" has "+strings.Join(fields, ", "))
			break
		}
	}
	return o
}

func (o *object) fail(pos canonjson.Position, message string) {
	if o.problem == nil {
		o.problem = &Problem{Pos: pos, Message: message}
	}
}

func (o *object) failField(name, complaint string) {
	v, _ := o.Get(name)
	o.fail(cmp.Or(v.Pos, o.Pos), "`"+name+"` "+complaint)
}

func (o *object) text(name string) string {
	v, given := o.Get(name)
	if given && v.Kind != canonjson.String {
		o.failField(name, "must be text, not "+v.Kind.Describe())
	}
	return v.Text
}

func (o *object) required(name string) string {
	text := o.text(name)
	if strings.TrimSpace(text) == "" {
		o.failField(name, "is missing")
	}
	return text
}

func (o *object) time(name string) *time.Time {
	if _, given := o.Get(name); !given {
		return nil
	}
	t, err := time.Parse(time.RFC3339, o.text(name))
	if err != nil {
		o.failField(name, "must be an RFC 3339 time with an offset, such as 2030-01-01T00:00:00Z")
	}
	return &t
}

// document returns a case's whole action, or builds one around its operation's fields.
func (o *object) document(agent string) canonjson.Value {
	whole, isWhole := o.Get("action")
	var operation []canonjson.Member
	for _, m := range o.Members {
		if isWhole && slices.Contains(shortFields, m.Name) {
			o.fail(m.Pos, "give `action` or `"+m.Name+"`, not both")
		}
		if slices.Contains(operationFields, m.Name) {
			operation = append(operation, m)
		}
	}
	if isWhole {
		return whole
	}
	return canonjson.Map(
		canonjson.Field("schema_version", canonjson.Text(action.SchemaVersion)),
		canonjson.Field("requested_by", canonjson.Map(canonjson.Field("agent", canonjson.Text(cmp.Or(o.text("agent"), agent))))),
		canonjson.Field("operation", canonjson.Map(operation...)),
		canonjson.Field("justification", canonjson.Text("A test.")),
	)
}

func (o *object) testCase(doc canonjson.Value) Case {
	a := action.Read(doc)
	want := Answer{Outcome: o.required("outcome"), Clause: o.text("clause"), Code: o.text("code")}
	if !slices.Contains(outcomes, want.Outcome) {
		o.failField("outcome", "must be one of "+strings.Join(outcomes, ", "))
	}
	if a.Fault != nil && want.Code != a.Fault.Code {
		o.fail(o.Pos, a.Fault.Reason+" (to test this very refusal, add `code: "+a.Fault.Code+"`)")
	}
	// Otherwise an expired mandate or an unsafe target would pass for the default's denial.
	if want.Clause == "" && want.Code == "" && want.Outcome != "error" {
		want.Code = decide.CodeDefault
	}
	if want.Clause == "" && want.Outcome == "permit" {
		o.failField("clause", "is missing: only a clause can permit")
	}
	return Case{Name: caseName(o.text("name"), a), Line: int(o.Pos.Line), Action: a, Want: want}
}

// caseName is what reports call a case. They end up in build logs, so it never holds a secret.
func caseName(given string, a *action.Action) string {
	name := given
	if name == "" && a.Fault == nil {
		name = a.Verb + " " + a.Target
	}
	if _, secret := credential.InText(name); secret || name == "" {
		return "(unnamed)"
	}
	if runes := []rune(name); len(runes) > maxName {
		return string(runes[:maxName]) + "..."
	}
	return name
}
