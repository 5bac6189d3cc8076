package schema_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/writ/writ/internal/document"
	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/mandate"
	"github.com/writ/writ/internal/policy/schema"
	"github.com/writ/writ/internal/policy/starter"
	"github.com/writ/writ/internal/test/conformance"
)

// format is a schema beside the reader that it describes.
type format struct {
	schema *jsonschema.Resolved
	reads  func(canonjson.Value) bool
}

func formats(t *testing.T) (mandates, actions format) {
	t.Helper()
	mandates = format{resolve(t, schema.Mandate), func(doc canonjson.Value) bool {
		_, problems := mandate.Read(doc)
		return !slices.ContainsFunc(problems, func(p mandate.Problem) bool {
			// A schema cannot read CEL, or follow an id.
			return !p.Warning && !strings.HasPrefix(p.Message, "no budget has the id") &&
				!strings.HasPrefix(p.Message, "the condition ") && p.Code != "duplicate_id" && p.Code != "credential"
		})
	}}
	actions = format{resolve(t, schema.Action), func(doc canonjson.Value) bool { return action.Read(doc).Fault == nil }}
	return mandates, actions
}

func resolve(t *testing.T, text []byte) *jsonschema.Resolved {
	t.Helper()
	var s jsonschema.Schema
	if err := json.Unmarshal(text, &s); err != nil {
		t.Fatal(err)
	}
	resolved, err := s.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	return resolved
}

// judge returns the schema's complaint and the reader's verdict.
func (f format) judge(t *testing.T, text []byte) (read bool, complaint error) {
	t.Helper()
	doc, err := document.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	var instance any
	if err := json.Unmarshal(canonjson.Append(nil, doc), &instance); err != nil {
		t.Fatal(err)
	}
	return f.reads(doc), f.schema.Validate(instance)
}

func (f format) agrees(t *testing.T, name string, text []byte) {
	t.Helper()
	if read, complaint := f.judge(t, text); read != (complaint == nil) {
		t.Errorf("%s: the reader accepts it: %t; the schema says: %v", name, read, complaint)
	}
}

func (f format) accepts(t *testing.T, name string, text []byte) {
	t.Helper()
	if read, complaint := f.judge(t, text); !read || complaint != nil {
		t.Errorf("%s: the reader accepts it: %t; the schema says: %v", name, read, complaint)
	}
}

func TestStartersFit(t *testing.T) {
	mandates, actions := formats(t)
	for _, s := range starter.All() {
		mandates.accepts(t, s.ID, s.Mandate)
		actions.accepts(t, s.ID, s.Action)
	}
}

// A case that is unreadable has no document for a schema to judge.
func TestConformanceCasesAreJudgedAlike(t *testing.T) {
	mandates, actions := formats(t)
	cases := conformance.Load()
	for name, text := range cases.Mandates {
		mandates.agrees(t, name, text)
	}
	for _, c := range cases.Decisions {
		if c.Code != action.CodeUnreadable && c.Code != action.CodeTooLarge {
			actions.agrees(t, c.Name, append(c.Action, c.ActionJSON...))
		}
	}
	unsafePrefixes := []string{"parent segment in a prefix", "a URL prefix with no host"}
	for _, c := range cases.Validations {
		if c.Error != "unreadable" && !slices.Contains(unsafePrefixes, c.Name) {
			mandates.agrees(t, c.Name, append(c.Mandate, c.MandateText...))
		}
	}
}

const (
	fullMandate = `{"schema_version": "0.2-draft", "mandate_id": "m", "purpose": "p", "issued_by": "i", "default": "deny",
		"not_valid_after": "2030-01-31T18:00:00.5+01:00", "requires_human": ["file"],
		"clauses": [{"id": "c", "effect": "permit", "note": "n", "match": {"kind": ["file"], "verb": ["v"],
			"counterparty": ["c"], "target_prefix": ["/a/"], "max_amount": {"value": "1.5", "currency": "USD"}}}]}`
	fullWrit1 = `{"schema_version": "writ-1", "mandate_id": "m", "purpose": "p", "default": "deny", "not_valid_before": "2030-01-31T18:00:00Z",
		"clauses": [{"id": "c", "effect": "permit", "approval": {"quorum": 2, "group": "g", "exclude_requester": true, "only_requester": false},
			"match": {"kind": ["process"], "agent": ["a"], "target": ["t"], "target_glob": ["*"], "command": ["git"], "when": "true"}}]}`
	fullBudgets = `{"schema_version": "writ-1", "mandate_id": "m", "purpose": "p", "default": "deny",
		"budgets": [{"id": "b", "max_count": 2, "window": "1h30m", "per": ["user.sub"], "over": "deny"}],
		"clauses": [{"id": "c", "effect": "permit", "budgets": ["b"], "match": {"kind": ["file"]}}]}`
	fullAction = `{"schema_version": "0.1-draft", "justification": "j", "mandate_ref": "m", "idempotency_key": "k",
		"requested_by": {"agent": "a", "session": "s", "on_behalf_of": "o"},
		"operation": {"kind": "file", "verb": "v", "target": "t", "counterparty": "c", "parameters": {"p": 1},
			"amount": {"value": "1.5", "currency": "USD"}}}`
)

func TestEverySingleEditIsJudgedAlike(t *testing.T) {
	mandates, actions := formats(t)
	for text, f := range map[string]format{fullMandate: mandates, fullWrit1: mandates, fullBudgets: mandates, fullAction: actions} {
		f.accepts(t, "the full document", []byte(text))
		var doc any
		if err := json.Unmarshal([]byte(text), &doc); err != nil {
			t.Fatal(err)
		}
		for _, edited := range edits(doc) {
			changed, err := json.Marshal(edited)
			if err != nil {
				t.Fatal(err)
			}
			f.agrees(t, string(changed), changed)
		}
	}
}

// edits returns v with each value in turn replaced, each field removed, and an unknown field added.
func edits(v any) []any {
	all := []any{nil, true, 1, "", " ", "x", "1.", "-1", "1e3", "0.2-draft", "writ-1", "permit", "escalate", "deny", []any{}, map[string]any{}}
	for _, kind := range action.KindNames {
		all = append(all, kind)
	}
	switch v := v.(type) {
	case []any:
		for _, item := range edits(v[0]) {
			all = append(all, []any{item})
		}
	case map[string]any:
		with := func(name string, value any) map[string]any {
			changed := maps.Clone(v)
			changed[name] = value
			return changed
		}
		all = append(all, with("unknown", "x"))
		for name, value := range v {
			without := maps.Clone(v)
			delete(without, name)
			all = append(all, without)
			for _, edited := range edits(value) {
				all = append(all, with(name, edited))
			}
		}
	}
	return all
}

func TestSchemasStandAlone(t *testing.T) {
	if bytes.Contains(schema.Action, []byte(`"$ref"`)) {
		t.Error("a $ref in the action schema would break where it is inlined")
	}
	if bytes.Contains(slices.Concat(schema.Action, schema.Mandate), []byte(`"$id"`)) {
		t.Error("an $id would name a place that does not serve the schema")
	}
}
