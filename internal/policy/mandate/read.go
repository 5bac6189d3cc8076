package mandate

import (
	"context"
	"fmt"
	"slices"

	"github.com/writ/writ/internal/document"
	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/document/credential"
)

// The codes of the problems that Read finds.
const (
	codeTooLarge        = "too_large"
	codeBadValue        = document.CodeBadValue
	codeDuplicateID     = "duplicate_id"
	codeUnboundedPrefix = "unbounded_prefix"
	codeCredential      = "credential"
	codeNoExpiry        = "no_expiry"
	codeAmbiguousHome   = "ambiguous_home"
)

// Read returns the mandate in doc and every problem with its structure, in document order. The
// mandate is never nil, but only its ID may be used unless every problem is a warning.
func Read(doc canonjson.Value) (*Mandate, []Problem) { return ReadContext(context.Background(), doc) }

// ReadContext is Read, and stops with one too_large problem when ctx ends.
func ReadContext(ctx context.Context, doc canonjson.Value) (*Mandate, []Problem) {
	r := newReader()
	r.Stop = func() bool { return ctx.Err() != nil }
	m := &Mandate{}
	root := document.At(&doc, "")
	readObject(r, root, m, mandateFields)
	if r.Stop() {
		return m, []Problem{{Code: codeTooLarge, Message: "the mandate was not read to its end"}}
	}
	if _, expires := doc.Get("not_valid_after"); !expires && doc.Kind == canonjson.Object {
		r.warn(codeNoExpiry, document.At(&doc, "not_valid_after"),
			"the mandate never expires: add `not_valid_after` with a time such as "+exampleTime)
	}
	if _, _, found := credential.Find(doc); found {
		r.credentials(root)
	}
	slices.SortStableFunc(r.problems, func(a, b Problem) int { return a.Pos.Compare(b.Pos) })
	return m, r.problems
}

var mandateFields = []field[Mandate]{
	// The version is read first, since it says which fields there are.
	{"schema_version", knownVersions, (*reader).version},
	{"mandate_id", "a short name for the mandate", func(r *reader, n node, m *Mandate) {
		id := r.Filled(n)
		if _, secret := credential.InText(id); !secret {
			m.ID = id
		}
	}},
	{"purpose", "a sentence on what the mandate is for", func(r *reader, n node, m *Mandate) {
		m.Purpose = r.Filled(n)
	}},
	{"default", "deny or escalate", func(r *reader, n node, m *Mandate) { m.Default = r.fallback(n) }},
	{"budgets", sinceWrit1, (*reader).budgets},
	{"expand_permits", sinceWrit1, func(r *reader, n node, m *Mandate) {
		m.ExpandPermits = r.Bool(n)
		r.expands = m.ExpandPermits
	}},
	{"clauses", "a list of at least one clause", (*reader).clauses},
	{"issued_by", optional, func(r *reader, n node, _ *Mandate) { r.Text(n) }},
	{"not_valid_after", optional, func(r *reader, n node, m *Mandate) { m.NotValidAfter = r.time(n) }},
	{"not_valid_before", sinceWrit1, (*reader).start},
	{"know_programs", sinceWrit1, func(r *reader, n node, m *Mandate) { m.KnowPrograms = r.Bool(n) }},
	{"ask_about", sinceWrit1, (*reader).askAbout},
	{"requires_human", optional, func(r *reader, n node, m *Mandate) { m.RequiresHuman = r.kinds(n) }},
}

var clauseFields = []field[Clause]{
	{"id", "a name that no other clause has", (*reader).clauseID},
	{"effect", "permit, deny or escalate", func(r *reader, n node, c *Clause) {
		c.Effect = Effect(r.Choice(n, effectNames))
	}},
	// The match is read after the effect, which its warnings depend on.
	{"match", "the conditions, at least `kind`", func(r *reader, n node, c *Clause) { readObject(r, n, c, matchFields) }},
	{"note", optional, func(r *reader, n node, c *Clause) { c.Note, _ = r.Text(n) }},
	{"approval", sinceWrit1, (*reader).approval},
	{"budgets", sinceWrit1, (*reader).clauseBudgets},
}

var matchFields = []field[Clause]{
	{"kind", "a list of kinds, such as [\"file\"]", func(r *reader, n node, c *Clause) {
		r.notEmpty(n, "name at least one kind")
		c.Match.Kinds = r.kinds(n)
	}},
	{"verb", optional, func(r *reader, n node, c *Clause) { c.Match.Verbs = r.condition(n, r.Filled) }},
	{"counterparty", optional, func(r *reader, n node, c *Clause) { c.Match.Counterparties = r.condition(n, r.Filled) }},
	{"target_prefix", optional, func(r *reader, n node, c *Clause) {
		c.Match.TargetPrefixes = r.condition(n, func(item node) string { return r.prefix(item, c.Effect) })
	}},
	{"max_amount", optional, func(r *reader, n node, c *Clause) { c.Match.MaxAmount = r.amount(n) }},
	{"agent", sinceWrit1, func(r *reader, n node, c *Clause) { c.Match.Agents = r.condition(n, r.Filled) }},
	{"target", sinceWrit1, func(r *reader, n node, c *Clause) {
		c.Match.Targets = r.condition(n, func(item node) string { return r.target(item, c) })
	}},
	{"target_glob", sinceWrit1, func(r *reader, n node, c *Clause) {
		c.Match.TargetGlobs = r.condition(n, func(item node) string { return r.glob(item, c) })
	}},
	{"command", sinceWrit1, (*reader).commands},
	{"when", sinceWrit1, (*reader).when},
}

func (r *reader) clauses(n node, m *Mandate) {
	if len(n.Items) > MaxClauses {
		r.fail(codeTooLarge, n, fmt.Sprintf("there are %d clauses, past the limit of %d: "+
			"join clauses that differ in one list, or split the mandate", len(n.Items), MaxClauses))
		return
	}
	r.notEmpty(n, "add at least one clause")
	m.Clauses = make([]Clause, len(n.Items))
	for i, item := range r.List(n) {
		m.Clauses[i].Pos, r.clause = item.Pos, item
		readObject(r, item, &m.Clauses[i], clauseFields)
	}
}

func (r *reader) clauseID(n node, c *Clause) {
	if c.ID = r.Filled(n); c.ID == "" {
		return
	}
	if first, taken := r.ids[c.ID]; taken {
		r.fail(codeDuplicateID, n, "the id `"+credential.Label(c.ID)+"` is already used at "+first+": give each clause its own")
		return
	}
	r.ids[c.ID] = n.Path()
}

// credentials reports every secret under n, also in fields that are refused for another reason.
func (r *reader) credentials(n node) {
	if what, found := credential.InText(n.Text); found {
		r.fail(codeCredential, n,
			"this looks like "+what+": take it out of the mandate, and replace it if others have seen it")
	}
	for i := range n.Items {
		r.credentials(n.Item(i))
	}
	for i := range n.Members {
		name, value := n.Member(i)
		r.credentials(name)
		r.credentials(value)
	}
}
