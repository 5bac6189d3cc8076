package suite

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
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
	shortFields = slices.Concat(action.OperationFields, []string{"agent", "session", "on_behalf_of", "checkout", "home"})
	caseFields  = slices.Concat([]string{"name", "targets"}, shortFields,
		[]string{"action", "user", "caller", "now", "advance", "repeat", "approved", "outcome", "clause", "code"})
)

const (
	maxName = 120
	// maxRepeats bounds the sum of a file's repeats.
	maxRepeats = 100_000
)

// Parse reads a test file from JSON or YAML in UTF-8. It returns the file, or else its problems,
// of which each case has at most one.
func Parse(text []byte) (*File, []*Problem) {
	doc, err := document.Parse(text)
	if err != nil {
		return nil, []*Problem{problemOf(err)}
	}
	var r document.Reader
	top := r.Object(document.At(&doc, ""),
		"mandate", "agent", "session", "on_behalf_of", "checkout", "home", "cwd", "user", "caller", "now", "cases")
	f := &File{Mandate: r.Filled(top.Get("mandate"))}
	shared := around(&r, document.At(&doc, ""), action.Draft{Agent: "test-agent", Justification: "A test."})
	now, cwd := readTime(&r, top.Get("now")), r.Optional(top.Get("cwd"))
	everyone := askers{}.within(&r, document.At(&doc, ""))
	cases := top.Get("cases")
	if len(cases.Items) == 0 {
		r.Fail(cases, "must be a list of one or more cases")
	}
	var items []document.Node
	for _, item := range r.List(cases) {
		items = append(items, eachTarget(&r, inDirectory(item, cwd))...)
	}
	if err := r.Err(); err != nil {
		return nil, []*Problem{problemOf(err)}
	}
	var problems []*Problem
	repeats := 0
	for _, item := range items {
		var r document.Reader
		fields := r.Object(item, caseFields...)
		who := everyone.within(&r, item)
		whole, own := caseAction(&r, item, shared, who), readTime(&r, fields.Get("now"))
		advance, repeat := readAdvance(&r, fields.Get("advance")), readRepeat(&r, fields.Get("repeat"), maxRepeats-repeats)
		if repeats += repeat; own != nil && advance > 0 {
			r.Fail(fields.Get("advance"), "moves the time: give it or `now`, not both")
		}
		c, problem := readCase(&r, item, whole, who)
		c.Now, c.Start, c.Advance, c.Repeat = own, now, advance, repeat
		if f.Cases = append(f.Cases, c); problem != nil {
			problems = append(problems, problem)
		}
	}
	if problems != nil {
		return nil, problems
	}
	return f, nil
}

func problemOf(err error) *Problem {
	if err == nil {
		return nil
	}
	problem := &Problem{Message: err.Error()}
	if cause, ok := errors.AsType[*canonjson.Error](err); ok {
		problem.Pos = cause.Pos
	}
	return problem
}

func readTime(r *document.Reader, n document.Node) *time.Time {
	if !n.Given() {
		return nil
	}
	t, err := time.Parse(time.RFC3339, r.Optional(n))
	if err != nil {
		r.Fail(n, "must be an RFC 3339 time with an offset, such as 2030-01-01T00:00:00Z")
	}
	return &t
}

// span takes no more than 99,999 hours or 9,999 days, so that the sum fits a Duration.
var span = regexp.MustCompile(`^(?:(\d{1,4})d)?((?:\d{1,5}h)?(?:\d{1,6}m)?(?:\d{1,8}s)?)$`)

func readAdvance(r *document.Reader, n document.Node) (d time.Duration) {
	if parts := span.FindStringSubmatch(n.Text); parts != nil && n.Kind == canonjson.String {
		days, _ := strconv.Atoi(parts[1]) // Either part may be empty, which is 0.
		d, _ = time.ParseDuration(parts[2])
		d += time.Duration(days) * 24 * time.Hour
	}
	if n.Given() && d <= 0 {
		r.Fail(n, "must be a length of time, such as 1s, 90m, 23h59m or 7d")
	}
	return d
}

func readRepeat(r *document.Reader, n document.Node, left int) int {
	times, _ := strconv.Atoi(n.Text)
	if n.Given() && (n.Kind != canonjson.Number || times < 1 || times > left) {
		r.Fail(n, fmt.Sprintf("must be a whole number from 1, and a file's may add up to %d", maxRepeats))
		return 0
	}
	return times
}

// caseAction returns a case's whole action, or builds one around its operation's fields.
func caseAction(r *document.Reader, n document.Node, shared action.Draft, who askers) canonjson.Value {
	fields := n.Fields()
	whole := fields.Get("action")
	var operation []canonjson.Member
	for _, m := range n.Members {
		if whole.Given() && slices.Contains(shortFields, m.Name) {
			r.Fail(fields.Get(m.Name), "is part of the action: give it or `action`, not both")
		}
		if slices.Contains(action.OperationFields, m.Name) {
			operation = append(operation, m)
		}
	}
	if whole.Given() {
		return *whole.Value
	}
	shared.Operation = canonjson.Map(operation...)
	d := around(r, n, shared)
	if user, err := action.SupposeUser(who.claims, ""); err == nil {
		d.OnBehalfOf = cmp.Or(d.OnBehalfOf, user.Subject)
	}
	return d.Document()
}

// askers are what a service would have verified. The claims are null when there is no user.
type askers struct {
	claims canonjson.Value
	caller string
}

// within returns the askers with what a file or a case says of them. A case's user takes the place of the file's.
func (who askers) within(r *document.Reader, n document.Node) askers {
	who.caller = cmp.Or(r.Optional(n.Fields().Get("caller")), who.caller)
	switch user := n.Fields().Get("user"); {
	case !user.Given():
	case user.Kind == canonjson.Bool && user.Text == "false":
		who.claims = canonjson.Value{}
	case user.Kind != canonjson.Object:
		r.Fail(user, "must be an object of claims, such as {tenant: acme}, or false for no user")
	default:
		who.claims = *user.Value
		if _, err := action.SupposeUser(who.claims, ""); err != nil {
			r.Fail(user, "cannot be used: "+err.Error())
		}
	}
	return who
}

// around returns d with what a file or a case says of who asks, and where.
func around(r *document.Reader, n document.Node, d action.Draft) action.Draft {
	fields := n.Fields()
	d.Agent = cmp.Or(r.Optional(fields.Get("agent")), d.Agent)
	d.Session = cmp.Or(r.Optional(fields.Get("session")), d.Session)
	d.OnBehalfOf = cmp.Or(r.Optional(fields.Get("on_behalf_of")), d.OnBehalfOf)
	d.Checkout = cmp.Or(r.Optional(fields.Get("checkout")), d.Checkout)
	d.Home = cmp.Or(r.Optional(fields.Get("home")), d.Home)
	return d
}

// readCase finishes a case or a record, and returns its first problem.
func readCase(r *document.Reader, n document.Node, doc canonjson.Value, who askers) (Case, *Problem) {
	fields, a := n.Fields(), action.Read(doc)
	outcome := decide.Outcome(r.Choice(fields.Get("outcome"), decide.OutcomeNames[:]))
	clause := fields.Get("clause")
	want := Answer{Outcome: outcome.String(), Clause: r.Optional(clause), Code: r.Optional(fields.Get("code"))}
	if r.First == nil && a.Fault != nil && want.Code != a.Fault.Code {
		advice := " (to test this very refusal, add `code: " + a.Fault.Code + "`)"
		return Case{}, &Problem{Pos: n.Pos, Message: a.Fault.Reason + advice}
	}
	if a.Caller = who.caller; r.First == nil && who.claims.Kind != canonjson.Null {
		if err := a.Suppose(who.claims); err != nil {
			return Case{}, &Problem{Pos: n.Pos, Message: err.Error()}
		}
	}
	// Otherwise an expired mandate or an unsafe target would pass for the default's denial.
	if want.Clause == "" && want.Code == "" && outcome != decide.Error {
		want.Code = decide.CodeDefault
	}
	if want.Clause == "" && outcome == decide.Permit && want.Code != decide.CodeClause {
		r.Missing(clause, "only a clause can permit")
	}
	approved := fields.Get("approved").Given() && r.Bool(fields.Get("approved"))
	if approved && outcome == decide.Permit {
		r.Fail(fields.Get("approved"), "is for a case that escalates: a permit is charged without it")
	}
	name := caseName(r.Optional(fields.Get("name")), a)
	return Case{Name: name, Line: int(n.Pos.Line), Action: a, Approved: approved, Want: want}, problemOf(r.Err())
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
