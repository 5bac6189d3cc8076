// Package wire converts between the generated messages and the core's types, for the server and the
// client alike, so that both give a message the same digest.
package wire

import (
	"errors"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/receipt"
)

// Action reads the action of a request that may give it as a message or as JSON text. The error is
// for a request that gives both or neither; what is wrong with the action itself is in its Fault.
func Action(msg *writv1.Action, text string) (*action.Action, error) {
	switch {
	case (msg == nil) == (text == ""):
		return nil, errors.New("give exactly one of action and action_json")
	case msg == nil:
		return action.Parse([]byte(text)), nil
	}
	doc, err := actionValue(msg)
	if err != nil {
		code := action.CodeUnreadable
		if err.TooLarge {
			code = action.CodeTooLarge
		}
		return action.Refused(code, "The action's parameters cannot be read: "+err.Message+"."), nil
	}
	a := action.Read(doc)
	if hasUnknownField(msg) && (a.Fault == nil || a.Fault.Code == action.CodeBadAmount) {
		a.Fault = &action.Fault{Code: action.CodeInvalid, Reason: "The action has a protobuf field that this server does not know."}
	}
	return a, nil
}

// object collects members in sorted order. An empty field without presence is one that was left out.
type object []canonjson.Member

func (o object) text(name, value string) object {
	if value == "" {
		return o
	}
	return o.optional(name, &value)
}

func (o object) optional(name string, value *string) object {
	if value == nil {
		return o
	}
	return append(o, canonjson.Field(name, canonjson.Text(*value)))
}

func (o object) child(name string, members object) object {
	return append(o, canonjson.Field(name, canonjson.Map(members...)))
}

func actionValue(msg *writv1.Action) (canonjson.Value, *canonjson.Error) {
	doc := make(object, 0, 4).
		optional("idempotency_key", msg.IdempotencyKey).
		text("justification", msg.GetJustification()).
		optional("mandate_ref", msg.MandateRef)
	if op := msg.GetOperation(); op != nil {
		members, err := operationMembers(op)
		if err != nil {
			return canonjson.Value{}, err
		}
		doc = doc.child("operation", members)
	}
	if by := msg.GetRequestedBy(); by != nil {
		doc = doc.child("requested_by", object(nil).
			text("agent", by.GetAgent()).optional("on_behalf_of", by.OnBehalfOf).optional("session", by.Session))
	}
	return canonjson.Map(doc.text("schema_version", msg.GetSchemaVersion())...), nil
}

func operationMembers(op *writv1.Operation) (object, *canonjson.Error) {
	members := make(object, 0, 4)
	if amount := op.GetAmount(); amount != nil {
		members = members.child("amount", object(nil).text("currency", amount.GetCurrency()).text("value", amount.GetValue()))
	}
	members = members.optional("counterparty", op.Counterparty).text("kind", op.GetKind())
	if op.GetParameters() != nil {
		const depth = 3 // the action, its operation, the parameters
		parameters, err := structValue(op.GetParameters(), depth)
		if err != nil {
			return nil, err
		}
		members = append(members, canonjson.Field("parameters", parameters))
	}
	return members.text("target", op.GetTarget()).text("verb", op.GetVerb()), nil
}

// hasUnknownField names each message, which is hundreds of times faster than walking them by reflection.
func hasUnknownField(msg *writv1.Action) bool {
	op := msg.GetOperation()
	return len(msg.ProtoReflect().GetUnknown())+len(msg.GetRequestedBy().ProtoReflect().GetUnknown())+
		len(op.ProtoReflect().GetUnknown())+len(op.GetAmount().ProtoReflect().GetUnknown()) > 0 ||
		unknownInStruct(op.GetParameters())
}

// Effects converts a message, which may be nil.
func Effects(msg *writv1.Effects) receipt.Effects {
	return receipt.Effects{Summary: msg.GetSummary(), Items: msg.GetItems(), State: msg.GetState()}
}

// EffectsProto is the reverse of Effects.
func EffectsProto(e receipt.Effects) *writv1.Effects {
	return &writv1.Effects{Summary: e.Summary, Items: e.Items, State: e.State}
}
