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

func actionValue(msg *writv1.Action) (canonjson.Value, *canonjson.Error) {
	by, op, workspace := msg.GetRequestedBy(), msg.GetOperation(), msg.GetWorkspace()
	draft := action.Draft{
		Agent: by.GetAgent(), Session: by.GetSession(), OnBehalfOf: by.GetOnBehalfOf(),
		Kind: op.GetKind(), Verb: op.GetVerb(), Target: op.GetTarget(), Counterparty: op.GetCounterparty(),
		Justification: msg.GetJustification(), MandateRef: msg.GetMandateRef(), IdempotencyKey: msg.GetIdempotencyKey(),
		Checkout: workspace.GetCheckout(), Home: workspace.GetHome(), Withheld: msg.GetWithheld(),
		Message: action.Message{
			Sent: true, SchemaVersion: msg.GetSchemaVersion(),
			RequestedBy: by != nil, Operation: op != nil,
			Session: by != nil && by.Session != nil, OnBehalfOf: by != nil && by.OnBehalfOf != nil,
			Counterparty: op != nil && op.Counterparty != nil,
			MandateRef:   msg.MandateRef != nil, IdempotencyKey: msg.IdempotencyKey != nil,
			Workspace: workspace != nil, Withheld: msg.Withheld != nil,
			Checkout: workspace != nil && workspace.Checkout != nil, Home: workspace != nil && workspace.Home != nil,
		},
	}
	for _, l := range workspace.GetLinks() {
		draft.Links = append(draft.Links, action.Link{
			Path: l.GetPath(), Reaches: l.GetReaches(), Names: l.GetNames(), Unknown: l.GetUnknown(),
		})
	}
	if amount := op.GetAmount(); amount != nil {
		draft.Amount = &action.DraftAmount{Value: amount.GetValue(), Currency: amount.GetCurrency()}
	}
	if op.GetParameters() != nil {
		const depth = 3 // the action, its operation, the parameters
		var err *canonjson.Error
		if draft.Parameters, err = structValue(op.GetParameters(), depth); err != nil {
			return canonjson.Value{}, err
		}
	}
	return draft.Document(), nil
}

// hasUnknownField names each message, which is hundreds of times faster than walking them by reflection.
func hasUnknownField(msg *writv1.Action) bool {
	for _, l := range msg.GetWorkspace().GetLinks() {
		if len(l.ProtoReflect().GetUnknown()) > 0 {
			return true
		}
	}
	op := msg.GetOperation()
	return len(msg.ProtoReflect().GetUnknown())+len(msg.GetRequestedBy().ProtoReflect().GetUnknown())+
		len(op.ProtoReflect().GetUnknown())+len(op.GetAmount().ProtoReflect().GetUnknown())+
		len(msg.GetWorkspace().ProtoReflect().GetUnknown()) > 0 || unknownInStruct(op.GetParameters())
}

// Effects converts a message, which may be nil.
func Effects(msg *writv1.Effects) receipt.Effects {
	return receipt.Effects{Summary: msg.GetSummary(), Items: msg.GetItems(), State: msg.GetState()}
}

// EffectsProto is the reverse of Effects.
func EffectsProto(e receipt.Effects) *writv1.Effects {
	return &writv1.Effects{Summary: e.Summary, Items: e.Items, State: e.State}
}
