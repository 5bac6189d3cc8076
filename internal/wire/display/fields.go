package display

import (
	"cmp"
	"slices"
	"strings"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/policy/action"
)

// Field is one labelled line of an action. Both parts are safe to show, and only a note may have line breaks.
type Field struct {
	Label, Value string
}

// Operation lists what an action does, apart from its parameters.
func Operation(a *action.Action) []Field {
	amount := ""
	if a.Amount != nil {
		amount = a.Amount.Value.String() + " " + a.Amount.Currency
	}
	return present(
		Field{"Kind", a.Kind.String()}, Field{"Verb", a.Verb}, Field{"Target", a.Target},
		Field{"Counterparty", a.Counterparty}, Field{"Amount", amount},
	)
}

// Parameters lists every parameter whole. Values are written as JSON is, so that "1" differs from 1.
func Parameters(a *action.Action) []Field { return members(a.Parameters, "") }

func members(object canonjson.Value, prefix string) []Field {
	fields := make([]Field, len(object.Members))
	for i, m := range object.Members {
		var b strings.Builder
		writeValue(&b, m.Value)
		fields[i] = Field{prefix + Text(m.Name), Text(b.String())}
	}
	return fields
}

// Asker lists who asks for an action, from which folders, and the references that came with it. The
// service has verified the first list, and has only the caller's word for the second.
func Asker(a *action.Action, caller string) (verified, stated []Field) {
	verified, named := present(Field{"Caller", caller}), a.OnBehalfOf
	if a.User != nil {
		verified = slices.Concat(verified, present(Field{"On behalf of", named}), members(a.User.Claims, "User's "))
		named = ""
	}
	ref, _ := a.Document.Get("mandate_ref")
	key, _ := a.Document.Get("idempotency_key")
	stated = present(
		Field{"Agent", a.Agent}, Field{"On behalf of", named},
		Field{"Session", a.Session}, Field{"Checkout", a.Checkout}, Field{"Home", a.Home},
		Field{"Claimed mandate", ref.Text}, Field{"Idempotency key", key.Text}, Field{"Withheld", a.Withheld},
	)
	for _, l := range a.Links {
		stated = append(stated, present(Field{"Link", link(l)})...)
	}
	return verified, stated
}

func link(l action.Link) string {
	var facts []string
	if l.Names != nil {
		facts = append(facts, "is also called "+strings.Join(l.Names, ", "))
	}
	if l.Reaches != nil {
		facts = append(facts, "leads to "+strings.Join(l.Reaches, ", "))
	}
	if l.Unknown {
		facts = append(facts, "may lead anywhere")
	}
	return l.Path + " " + strings.Join(facts, ", and ")
}

// Rule lists the mandate and the clause under which an action is asked. The note is shown by prose, which is
// Text, Prose or Indented.
func Rule(mandateID, clause, note string, prose func(string) string) []Field {
	fields := present(Field{"Mandate", mandateID}, Field{"Clause", cmp.Or(clause, "none: the default applies")})
	if note != "" {
		fields = append(fields, Field{"Note", prose(note)})
	}
	return fields
}

func present(all ...Field) []Field {
	var fields []Field
	for _, f := range all {
		if f.Value != "" {
			fields = append(fields, Field{f.Label, Text(f.Value)})
		}
	}
	return fields
}

var quoted = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`, "\t", `\t`)

// writeValue differs from canonical JSON in leaving other scripts readable.
func writeValue(b *strings.Builder, v canonjson.Value) {
	switch v.Kind {
	case canonjson.Null:
		b.WriteString("null")
	case canonjson.String:
		b.WriteString(`"` + quoted.Replace(v.Text) + `"`)
	case canonjson.Array:
		b.WriteByte('[')
		for i, item := range v.Items {
			if i > 0 {
				b.WriteString(", ")
			}
			writeValue(b, item)
		}
		b.WriteByte(']')
	case canonjson.Object:
		b.WriteByte('{')
		for i, m := range v.Members {
			if i > 0 {
				b.WriteString(", ")
			}
			b.WriteString(`"` + quoted.Replace(m.Name) + `": `)
			writeValue(b, m.Value)
		}
		b.WriteByte('}')
	default:
		b.WriteString(v.Text)
	}
}
