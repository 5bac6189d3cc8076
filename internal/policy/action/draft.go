package action

import "github.com/writ/writ/internal/document/canonjson"

// Draft is an action that a program puts together. Nothing is checked until its Document is read.
type Draft struct {
	Agent, Justification string
	Kind, Verb, Target   string
	// Counterparty, Amount and Parameters are left out when they are zero.
	Counterparty string
	Amount       *DraftAmount
	Parameters   canonjson.Value
}

// DraftAmount is an amount as it is written, such as {"49.99", "USD"}.
type DraftAmount struct{ Value, Currency string }

// Document returns the action as JSON.
func (d Draft) Document() canonjson.Value {
	text := func(name, value string) canonjson.Member { return canonjson.Field(name, canonjson.Text(value)) }
	operation := []canonjson.Member{text("kind", d.Kind), text("verb", d.Verb), text("target", d.Target)}
	if d.Counterparty != "" {
		operation = append(operation, text("counterparty", d.Counterparty))
	}
	if d.Amount != nil {
		operation = append(operation, canonjson.Field("amount", canonjson.Map(text("value", d.Amount.Value), text("currency", d.Amount.Currency))))
	}
	if d.Parameters.Kind != canonjson.Null {
		operation = append(operation, canonjson.Field("parameters", d.Parameters))
	}
	return canonjson.Map(
		text("schema_version", SchemaVersion), text("justification", d.Justification),
		canonjson.Field("requested_by", canonjson.Map(text("agent", d.Agent))),
		canonjson.Field("operation", canonjson.Map(operation...)),
	)
}
