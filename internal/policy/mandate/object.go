package mandate

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/document/credential"
	"github.com/writ/writ/internal/policy/condition"
)

// reader gathers problems, so that one reading reports them all.
type reader struct {
	problems []Problem
	ids      map[string]string // the path at which each clause id first appears
	// draft is set once the mandate says that it is a Draft.
	draft      bool
	conditions condition.Compiler
	// tooManyConditions is set once that has been reported.
	tooManyConditions bool
}

// node is a value with its path in the document.
type node struct {
	*canonjson.Value
	path string
}

// key returns the place of a member's name.
func (n node) key(member *canonjson.Member) node {
	return node{&canonjson.Value{Pos: member.Pos}, credential.Join(n.path, credential.Label(member.Name))}
}

func (r *reader) fail(code string, n node, message string) {
	if len(r.problems) == cap(r.problems) { // Doubling copies a very long list far less than append does.
		r.problems = slices.Grow(r.problems, len(r.problems))
	}
	r.problems = append(r.problems, Problem{Code: code, Path: n.path, Pos: n.Pos, Message: message})
}

func (r *reader) warn(code string, n node, message string) {
	r.problems = append(r.problems, Problem{Warning: true, Code: code, Path: n.path, Pos: n.Pos, Message: message})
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
	if n.Kind != canonjson.Object {
		r.fail(codeBadValue, n, "this must be an object, not "+n.Kind.Describe()+": its fields are "+strings.Join(names(r, fields), ", "))
		return
	}
	known := 0
	for _, f := range fields {
		if r.draft && f.needs == sinceWrit1 {
			continue
		}
		if i := slices.IndexFunc(n.Members, func(m canonjson.Member) bool { return m.Name == f.name }); i >= 0 {
			known++
			f.read(r, node{&n.Members[i].Value, credential.Join(n.path, f.name)}, into)
		} else if f.needs != optional && f.needs != sinceWrit1 {
			r.fail(codeMissingField, node{n.Value, credential.Join(n.path, f.name)}, "`"+f.name+"` is missing: add it, with "+f.needs)
		}
	}
	if known < len(n.Members) {
		r.unknownFields(n, names(r, fields), names(&reader{}, fields))
	}
}

// names returns the fields that the reader's version has.
func names[T any](r *reader, fields []field[T]) []string {
	list := make([]string, 0, len(fields))
	for _, f := range fields {
		if !r.draft || f.needs != sinceWrit1 {
			list = append(list, f.name)
		}
	}
	return list
}

func (r *reader) unknownFields(n node, known, newest []string) {
	all := "the fields here are " + strings.Join(known, ", ")
	for i := range n.Members {
		member := &n.Members[i]
		if slices.Contains(known, member.Name) {
			continue
		}
		advice := all
		if slices.Contains(newest, member.Name) {
			advice = `to use it, change schema_version to "` + Writ1.String() + `"`
		} else if meant, ok := nearest(member.Name, known); ok {
			advice = "did you mean `" + meant + "`?"
		}
		r.fail(codeUnknownField, n.key(member), "`"+credential.Label(member.Name)+"` is not a known field: "+advice)
	}
}

// list yields the items of what must be a list.
func (r *reader) list(n node) iter.Seq2[int, node] {
	if n.Kind != canonjson.Array {
		r.fail(codeBadValue, n, "this must be a list, not "+n.Kind.Describe()+": write its items between [ and ]")
	}
	return func(yield func(int, node) bool) {
		for i := range n.Items {
			if !yield(i, node{&n.Items[i], n.path + "[" + strconv.Itoa(i) + "]"}) {
				return
			}
		}
	}
}

func (r *reader) notEmpty(n node, advice string) {
	if n.Kind == canonjson.Array && len(n.Items) == 0 {
		r.fail(codeBadValue, n, "this list is empty: "+advice)
	}
}
