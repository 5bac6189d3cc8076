package action

import (
	"slices"
	"strings"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/document/credential"
)

// The fields of each closed object.
var (
	actionFields    = []string{"schema_version", "requested_by", "operation", "justification", "mandate_ref", "idempotency_key"}
	requesterFields = []string{"agent", "session", "on_behalf_of"}
	operationFields = []string{"kind", "verb", "target", "counterparty", "amount", "parameters"}
	amountFields    = []string{"value", "currency"}
)

// reader checks an action's shape. It reads on after a fault, so that a limit is still seen, and
// keeps the first.
type reader struct {
	invalid   string
	badAmount bool
}

// object is a closed object, with the start of its fields' paths.
type object struct {
	prefix  string
	members []canonjson.Member
}

func (o object) get(name string) *canonjson.Value {
	for i := range o.members {
		if o.members[i].Name == name {
			return &o.members[i].Value
		}
	}
	return nil
}

func (r *reader) action(a *Action) {
	top := r.closed("", &a.Document, actionFields)
	if r.required(top, "schema_version") != SchemaVersion {
		r.fail(top, "schema_version", `must be "`+SchemaVersion+`"`)
	}
	by := r.closed("requested_by.", r.field(top, "requested_by", canonjson.Object), requesterFields)
	a.Agent = r.required(by, "agent")
	a.Session = r.optional(by, "session")
	a.OnBehalfOf = r.optional(by, "on_behalf_of")
	r.operation(a, r.closed("operation.", r.field(top, "operation", canonjson.Object), operationFields))
	a.Justification = r.required(top, "justification")
	r.optional(top, "mandate_ref")
	r.optional(top, "idempotency_key")
}

func (r *reader) operation(a *Action, op object) {
	var known bool
	if a.Kind, known = ParseKind(r.required(op, "kind")); !known {
		r.fail(op, "kind", "must be one of "+strings.Join(KindNames[:], ", "))
	}
	a.Verb = r.required(op, "verb")
	a.Target = r.required(op, "target")
	a.Counterparty = r.optional(op, "counterparty")
	if op.get("parameters") != nil {
		a.Parameters = *r.field(op, "parameters", canonjson.Object)
	}
	if op.get("amount") != nil {
		amount := r.closed("operation.amount.", r.field(op, "amount", canonjson.Object), amountFields)
		value, plain := ParseDecimal(r.field(amount, "value", canonjson.String).Text)
		a.Amount, r.badAmount = &Amount{Value: value, Currency: r.required(amount, "currency")}, !plain
	}
}

func (r *reader) closed(prefix string, v *canonjson.Value, fields []string) object {
	o := object{prefix, v.Members}
	for i := range v.Members {
		if name := v.Members[i].Name; !slices.Contains(fields, name) {
			r.fail(o, credential.Label(name), "is not a known field: the fields here are "+strings.Join(fields, ", "))
			break
		}
	}
	return o
}

// field returns a field that must be there and of one kind, or else null.
func (r *reader) field(o object, name string, kind canonjson.Kind) *canonjson.Value {
	switch v := o.get(name); {
	case v == nil:
		r.fail(o, name, "is missing")
	case v.Kind != kind:
		r.fail(o, name, "must be "+kind.Describe()+", not "+v.Kind.Describe())
	default:
		return v
	}
	return new(canonjson.Value)
}

func (r *reader) required(o object, name string) string {
	text := r.field(o, name, canonjson.String).Text
	if strings.TrimSpace(text) == "" {
		r.fail(o, name, "must not be blank")
	}
	return text
}

func (r *reader) optional(o object, name string) string {
	if o.get(name) == nil {
		return ""
	}
	return r.field(o, name, canonjson.String).Text
}

func (r *reader) fail(o object, name, complaint string) {
	if r.invalid == "" {
		r.invalid = o.prefix + name + " " + complaint
	}
}
