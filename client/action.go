package client

import (
	stdjson "encoding/json"
	"errors"
	"math"

	"github.com/go-json-experiment/json"

	"github.com/writ/writ/internal/policy/action"
)

// AnyAction is an [Action] or a [RawAction].
type AnyAction interface {
	encode() ([]byte, error)
}

// RawAction is an action document as JSON text.
type RawAction []byte

// Action is what an agent wants to do. Agent, Kind, Verb, Target and Justification are required.
type Action struct {
	Agent, Session, OnBehalfOf string
	// Kind is one of file, process, package, network, device, credential_use, transaction and administrative.
	Kind         string
	Verb, Target string
	Counterparty string
	Amount       *Amount
	// Parameters holds the tool's other arguments. Integers, json.Number and *big.Int keep every digit.
	// A float64 at or beyond 2^53 is refused, since it may have lost some already.
	Parameters     map[string]any
	Justification  string
	MandateRef     string
	IdempotencyKey string
}

// Amount is a sum of money, such as {"49.99", "USD"}.
type Amount struct {
	Value    string `json:"value"`
	Currency string `json:"currency"`
}

func (a RawAction) encode() ([]byte, error) { return a, nil }

// encode does not use encoding/json, which replaces invalid UTF-8 without a word: the server would
// then decide on other parameters than those that the tool acts on.
func (a Action) encode() (text []byte, err error) {
	var parameters []byte
	if a.Parameters != nil {
		if parameters, err = json.Marshal(a.Parameters, exactNumbers); err != nil {
			return nil, err
		}
	}
	return action.Draft{
		Agent: a.Agent, Session: a.Session, OnBehalfOf: a.OnBehalfOf,
		Kind: a.Kind, Verb: a.Verb, Target: a.Target, Counterparty: a.Counterparty,
		Amount:        (*action.DraftAmount)(a.Amount),
		Justification: a.Justification, MandateRef: a.MandateRef, IdempotencyKey: a.IdempotencyKey,
	}.Text(parameters)
}

var exactNumbers = json.WithMarshalers(json.JoinMarshalers(
	json.MarshalFunc(func(n stdjson.Number) ([]byte, error) { return stdjson.Marshal(n) }),
	json.MarshalFunc(func(f float64) ([]byte, error) {
		if math.Abs(f) >= 1<<53 {
			return nil, errors.New("a float64 this large may have been rounded: use an integer type or json.Number")
		}
		return stdjson.Marshal(f)
	}),
))

// parsedAction is an action's text with the digest that a signature has to cover.
type parsedAction struct{ text, digest string }

// parse refuses only what has no digest. An action of the wrong shape is the server's to answer.
func parse(a AnyAction) (parsedAction, *action.Fault) {
	if a == nil {
		return parsedAction{}, &action.Fault{Code: action.CodeUnreadable, Reason: "no action was given"}
	}
	text, err := a.encode()
	if err != nil {
		return parsedAction{}, &action.Fault{Code: action.CodeUnreadable, Reason: "the action cannot be written as JSON: " + err.Error()}
	}
	read := action.Parse(text)
	if f := read.Fault; f != nil && (f.Code == action.CodeTooLarge || f.Code == action.CodeUnreadable) {
		return parsedAction{}, f
	}
	return parsedAction{string(text), read.Digest}, nil
}
