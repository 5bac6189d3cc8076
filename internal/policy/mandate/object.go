package mandate

import (
	"slices"

	"github.com/writ/writ/internal/document"
	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/policy/condition"
)

// reader gathers problems, so that one reading reports them all.
type reader struct {
	document.Reader
	problems []Problem
	messages map[string]string // by complaint, since one list can make the same a million times
	ids      map[string]string // the path at which each clause id first appears
	// draft is set once the mandate says that it is a Draft.
	draft bool
	// expands is set once it has said expand_permits.
	expands    bool
	conditions condition.Compiler
	// tooManyConditions is set once that has been reported.
	tooManyConditions bool
	budgetsByID       map[string]*Budget
	tooManyBudgets    bool
	// clause is the one being read.
	clause node
}

type node = document.Node

func newReader() *reader {
	r := &reader{ids: map[string]string{}, messages: map[string]string{}}
	r.Report = func(p document.Problem) {
		r.add(Problem{Code: p.Code, Path: p.Path, Pos: p.Pos, Message: r.message(p)})
	}
	return r
}

// message does not name a bad value, since a Problem is shown with its path.
func (r *reader) message(p document.Problem) string {
	if p.Code != codeBadValue {
		return p.Message()
	}
	if r.messages[p.Complaint] == "" {
		r.messages[p.Complaint] = "this " + p.Complaint
	}
	return r.messages[p.Complaint]
}

func (r *reader) add(p Problem) {
	if len(r.problems) == cap(r.problems) { // Doubling copies a very long list far less than append does.
		r.problems = slices.Grow(r.problems, len(r.problems))
	}
	r.problems = append(r.problems, p)
}

func (r *reader) fail(code string, n node, message string) {
	r.add(Problem{Code: code, Path: n.Path(), Pos: n.Pos, Message: message})
}

func (r *reader) warn(code string, n node, message string) {
	r.add(Problem{Warning: true, Code: code, Path: n.Path(), Pos: n.Pos, Message: message})
}

// field is one field of a closed object that is read into a T.
type field[T any] struct {
	name string
	// needs says what to write when the field is missing.
	needs string
	read  func(r *reader, n node, into *T)
}

// What a field needs when it may be left out, and when it is also unknown to a Draft.
const (
	optional   = ""
	sinceWrit1 = "writ-1"
)

// readObject reads the fields in the order of the table, and refuses any other.
func readObject[T any](r *reader, n node, into *T, fields []field[T]) {
	object, read := n.Fields(), 0
	for _, f := range fields {
		switch value := object.Get(f.name); {
		case r.draft && f.needs == sinceWrit1:
		case value.Given():
			read++
			f.read(r, value, into)
		case n.Kind == canonjson.Object && f.needs != optional && f.needs != sinceWrit1:
			r.Missing(value, "add it, with "+f.needs)
		}
	}
	if n.Kind == canonjson.Object && read == len(n.Members) {
		return
	}
	var known []string
	advice := map[string]string{}
	for _, f := range fields {
		if r.draft && f.needs == sinceWrit1 {
			advice[f.name] = `to use it, change schema_version to "` + Writ1.String() + `"`
		} else {
			known = append(known, f.name)
		}
	}
	r.AdvisedObject(n, known, advice)
}

func (r *reader) notEmpty(n node, advice string) {
	if n.Kind == canonjson.Array && len(n.Items) == 0 {
		r.fail(codeBadValue, n, "this list is empty: "+advice)
	}
}
