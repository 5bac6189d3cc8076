package client

import (
	"errors"
	"fmt"
	"slices"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/receipt"
)

// ParseSigned reads the JSON of a receipt, a grant, or a decision with its receipt as
// "writ check --json" prints it, and returns the receipt or the grant. It verifies nothing.
// It refuses whatever another reader could take differently: a key that is repeated or unknown,
// a null or empty value, or a decision that disagrees with its own receipt.
func ParseSigned(text []byte) (*writv1.Receipt, *writv1.Grant, error) {
	doc, err := readJSON(text)
	if err != nil {
		return nil, nil, err
	}
	kind, typed := doc.Get("type")
	if kind.Text == receipt.GrantType {
		g, err := decode(doc, new(writv1.Grant))
		return nil, g, err
	}
	if !typed {
		if doc, err = receiptIn(doc); err != nil {
			return nil, nil, err
		}
	}
	r, err := decode(doc, new(writv1.Receipt))
	return r, nil, err
}

var decisionFields = []string{
	"schema_version", "outcome", "code", "reason", "mandate_ref", "clause", "clause_note", "action_digest", "receipt",
	"charge_id", "budgets",
}

func receiptIn(decision canonjson.Value) (canonjson.Value, error) {
	r, _ := decision.Get("receipt")
	if r.Kind != canonjson.Object {
		return r, errors.New("it has neither a `type` nor a `receipt`: only a server signs its answers, and it signs no error")
	}
	for _, m := range decision.Members {
		if !slices.Contains(decisionFields, m.Name) {
			return r, fmt.Errorf("line %d: a decision has no field %.40q", m.Pos.Line, m.Name)
		}
		if inner, ok := r.Get(m.Name); ok && inner.Text != m.Value.Text {
			return r, fmt.Errorf("line %d: the decision and its receipt disagree on `%s`", m.Pos.Line, m.Name)
		}
	}
	return r, nil
}

func decode[M proto.Message](doc canonjson.Value, msg M) (M, error) {
	var none M
	descriptor := msg.ProtoReflect().Descriptor()
	for _, m := range doc.Members {
		field := descriptor.Fields().ByJSONName(m.Name)
		switch {
		case field == nil:
			return none, fmt.Errorf("line %d: a %s has no field %.40q", m.Pos.Line, descriptor.Name(), m.Name)
		case field.IsList() && m.Value.Kind != canonjson.Array:
			return none, fmt.Errorf("line %d: `%s` must be a list", m.Pos.Line, m.Name)
		case !field.IsList() && (m.Value.Kind != canonjson.String || m.Value.Text == ""):
			return none, fmt.Errorf("line %d: `%s` must be text that is not empty", m.Pos.Line, m.Name)
		}
	}
	if err := protojson.Unmarshal(canonjson.Append(nil, doc), msg); err != nil {
		return none, err
	}
	return msg, nil
}

func readJSON(text []byte) (canonjson.Value, error) {
	doc, err := canonjson.Parse(text)
	if bad, ok := errors.AsType[*canonjson.Error](err); ok {
		return doc, fmt.Errorf("line %d, column %d: %w", bad.Pos.Line, bad.Pos.Column, err)
	}
	if err == nil && doc.Kind != canonjson.Object {
		err = fmt.Errorf("it is %s, not a JSON object", doc.Kind.Describe())
	}
	return doc, err
}
