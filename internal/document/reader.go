package document

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/document/credential"
)

// The codes of a Problem.
const (
	CodeUnknownField = "unknown_field"
	CodeMissingField = "missing_field"
	CodeBadValue     = "bad_value"
)

// Problem is one thing that is wrong with a document's shape.
type Problem struct {
	Code string
	// Name is the end of Path. Both are empty for the whole document, and for a name that is private.
	Path, Name string
	Pos        canonjson.Position
	// Complaint finishes a sentence about the place, such as "is missing".
	Complaint string
}

// Message returns the problem as a sentence.
func (p Problem) Message() string {
	if p.Name == "" {
		return "this " + p.Complaint
	}
	return "`" + p.Name + "` " + p.Complaint
}

// Reader checks the shape of a document whose objects are closed: a field that is not known is a
// problem, since to ignore a misspelt restriction would lift it. It reads on after a problem, with
// zero values, so a caller asks for Err once, at the end. A problem never repeats a value, or a name
// that looks like a secret.
//
//	var r document.Reader
//	pet := r.Object(document.At(&doc, ""), "name", "note")
//	name, note := r.Filled(pet.Get("name")), r.Optional(pet.Get("note"))
//	err := r.Err() // for {"names": "Rex"}: `names` is not a known field: did you mean `name`?
type Reader struct {
	// Report, if set, is given every problem. Without it, only the first is looked for.
	Report func(Problem)
	// Private keeps even the names of unknown fields out of problems, for a file of secrets.
	Private bool
	// Stop, if set, ends the reading of lists once it reports true. What was read is then incomplete.
	Stop func() bool
	// First is the first problem, or nil.
	First *Problem
}

// Err returns the first problem as a *canonjson.Error, or nil.
func (r *Reader) Err() error {
	if r.First == nil {
		return nil
	}
	return &canonjson.Error{Pos: r.First.Pos, Message: r.First.Message()}
}

// Fail reports a value that is wrong. The complaint finishes a sentence about it, and quotes nothing.
func (r *Reader) Fail(n Node, complaint string) { r.report(CodeBadValue, n, complaint) }

// Missing reports a field that was left out. The advice may be empty.
func (r *Reader) Missing(n Node, advice string) {
	r.report(CodeMissingField, n, "is missing"+advised(advice))
}

func advised(advice string) string {
	if advice == "" {
		return ""
	}
	return ": " + advice
}

func (r *Reader) done() bool { return r.First != nil && r.Report == nil || r.Stop != nil && r.Stop() }

func (r *Reader) report(code string, n Node, complaint string) {
	p := Problem{Code: code, Path: n.Path(), Name: n.name, Pos: n.Pos, Complaint: complaint}
	if r.First == nil {
		r.First = new(p)
	}
	if r.Report != nil {
		r.Report(p)
	}
}

// Is reports whether n is given and of one kind, as it must be. The advice may be empty.
func (r *Reader) Is(n Node, kind canonjson.Kind, advice string) bool {
	switch {
	case !n.Given():
		r.Missing(n, "")
	case n.Kind != kind:
		r.Fail(n, "must be "+kind.Describe()+", not "+n.Kind.Describe()+advised(advice))
	default:
		return true
	}
	return false
}

// Object opens what must be an object with no fields but those that are known.
func (r *Reader) Object(n Node, known ...string) Fields { return r.AdvisedObject(n, known, nil) }

// AdvisedObject is Object with the caller's own advice on some unknown names, such as those that
// another version of the format has.
func (r *Reader) AdvisedObject(n Node, known []string, advice map[string]string) Fields {
	if n.Kind != canonjson.Object {
		r.Is(n, canonjson.Object, "its fields are "+strings.Join(known, ", "))
	}
	const unknown = "is not a known field: "
	var listing string
	for i := range n.Members {
		m := &n.Members[i]
		if slices.Contains(known, m.Name) || r.done() {
			continue
		}
		if listing == "" {
			listing = unknown + "the fields here are " + strings.Join(known, ", ")
		}
		key, complaint := Node{Pos: m.Pos}, listing
		if !r.Private {
			key.parent, key.name = n.Path(), credential.Label(m.Name)
		}
		if better := cmp.Or(advice[m.Name], didYouMean(m.Name, known)); better != "" {
			complaint = unknown + better
		}
		r.report(CodeUnknownField, key, complaint)
	}
	return n.Fields()
}

func didYouMean(typed string, words []string) string {
	if meant, ok := nearest(typed, words); ok {
		return "did you mean `" + meant + "`?"
	}
	return ""
}

// List yields the items of what must be a list.
func (r *Reader) List(n Node) iter.Seq2[int, Node] {
	r.Is(n, canonjson.Array, "write its items between [ and ]")
	list := At(n.Value, n.Path())
	return func(yield func(int, Node) bool) {
		for i := range list.Items {
			if r.done() || !yield(i, list.Item(i)) {
				return
			}
		}
	}
}

// notText holds its complaints ready, since one list can need a million of them.
var notText = [...]string{
	canonjson.Null:   "must be text, not null: give it a value, or remove it",
	canonjson.Bool:   "must be text, not true or false: put it in quotes",
	canonjson.Number: "must be text, not a number: put it in quotes",
	canonjson.Array:  "must be text, not a list: write one value, without [ and ]",
	canonjson.Object: "must be text, not an object: put it in quotes if it has a colon or braces",
}

// Text reads what must be text.
func (r *Reader) Text(n Node) (text string, ok bool) {
	switch {
	case n.Kind == canonjson.String:
		return n.Text, true
	case n.Given():
		r.Fail(n, notText[n.Kind])
	default:
		r.Missing(n, "")
	}
	return "", false
}

// Optional reads text that may be left out.
func (r *Reader) Optional(n Node) (text string) {
	if n.Given() {
		text, _ = r.Text(n)
	}
	return text
}

// Filled returns text that is not blank, or else "".
func (r *Reader) Filled(n Node) string {
	text, ok := r.Text(n)
	if ok && strings.TrimSpace(text) == "" {
		r.Fail(n, "must not be blank: give it a value")
		return ""
	}
	return text
}

// Choice returns the index of the word that n is, or else 0.
func (r *Reader) Choice(n Node, words []string) int {
	text, ok := r.Text(n)
	i := slices.Index(words, text)
	if ok && i < 0 {
		r.Fail(n, "must be one of "+strings.Join(words, ", ")+advised(didYouMean(text, words)))
	}
	return max(i, 0)
}

// Bool reads true or false. A field that is left out is false.
func (r *Reader) Bool(n Node) bool {
	if n.Given() && n.Kind != canonjson.Bool {
		r.Fail(n, "must be true or false, without quotes")
	}
	return n.Kind == canonjson.Bool && n.Text == "true"
}
