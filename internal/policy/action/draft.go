package action

import (
	"errors"
	"slices"
	"unicode/utf8"

	"github.com/writ/writ/internal/document/canonjson"
)

// Draft is an action that a program puts together, and the one place that lays an action out.
// Nothing is checked until its Document is read.
type Draft struct {
	Agent, Justification string
	Kind, Verb, Target   string
	// These are left out when they are zero.
	Session, OnBehalfOf        string
	Counterparty               string
	Amount                     *DraftAmount
	Parameters                 canonjson.Value
	MandateRef, IdempotencyKey string
	Checkout, Home, Withheld   string
	Links                      []Link

	// Operation, unless it is null, stands in place of all the operation's fields. It is for one that
	// a person wrote, whose mistakes have to reach the reader.
	Operation canonjson.Value
	Message   Message
}

// DraftAmount is an amount as it is written, such as {"49.99", "USD"}.
type DraftAmount struct{ Value, Currency string }

// Message is for a Draft that stands for a protobuf message, and so must have the digest of that
// message's JSON. There an empty field is left out, required or not, unless it is marked as present.
type Message struct {
	// Sent turns the rest on.
	Sent          bool
	SchemaVersion string
	// These say which fields are present, even if they are empty.
	RequestedBy, Session, OnBehalfOf bool
	Operation, Counterparty          bool
	MandateRef, IdempotencyKey       bool
	Workspace, Checkout, Home        bool
	Withheld                         bool
}

// members are gathered on the stack, in sorted order, since every Check of a message builds them.
type members struct {
	list [8]canonjson.Member
	n    int
}

func (m *members) text(name, text string, evenIfEmpty bool) {
	if text != "" || evenIfEmpty {
		m.value(name, canonjson.Text(text))
	}
}

func (m *members) value(name string, v canonjson.Value) {
	m.list[m.n] = canonjson.Field(name, v)
	m.n++
}

// take returns the members as an object, and starts on another.
func (m *members) take() canonjson.Value {
	list := make([]canonjson.Member, m.n)
	copy(list, m.list[:])
	m.n = 0
	return canonjson.Map(list...)
}

// Document returns the action as JSON. Its text must be valid UTF-8.
func (d Draft) Document() canonjson.Value {
	sent, required := &d.Message, !d.Message.Sent
	if required {
		sent = &Message{SchemaVersion: SchemaVersion, RequestedBy: true, Operation: true}
	}
	var m members
	operation := d.Operation
	if operation.Kind == canonjson.Null {
		if d.Amount != nil {
			m.text("currency", d.Amount.Currency, required)
			m.text("value", d.Amount.Value, required)
			m.value("amount", m.take())
		}
		m.text("counterparty", d.Counterparty, sent.Counterparty)
		m.text("kind", d.Kind, required)
		if d.Parameters.Kind != canonjson.Null {
			m.value("parameters", d.Parameters)
		}
		m.text("target", d.Target, required)
		m.text("verb", d.Verb, required)
		operation = m.take()
	}

	m.text("agent", d.Agent, required)
	m.text("on_behalf_of", d.OnBehalfOf, sent.OnBehalfOf)
	m.text("session", d.Session, sent.Session)
	requester := m.take()

	var workspace canonjson.Value
	m.text("checkout", d.Checkout, sent.Checkout)
	if m.text("home", d.Home, sent.Home); len(d.Links) > 0 {
		m.value("links", linksValue(d.Links))
	}
	if m.n > 0 || sent.Workspace {
		workspace = m.take()
	}

	m.text("idempotency_key", d.IdempotencyKey, sent.IdempotencyKey)
	m.text("justification", d.Justification, required)
	m.text("mandate_ref", d.MandateRef, sent.MandateRef)
	if sent.Operation {
		m.value("operation", operation)
	}
	if sent.RequestedBy {
		m.value("requested_by", requester)
	}
	m.text("schema_version", sent.SchemaVersion, required)
	m.text("withheld", d.Withheld, sent.Withheld)
	if workspace.Kind != canonjson.Null {
		m.value("workspace", workspace)
	}
	return m.take()
}

// Text returns the action as JSON text, for Parse. If parameters is not nil, it is the text of one
// JSON value, which takes the place of d.Parameters unread.
//
// Invalid UTF-8 is an error. To replace it, as encoding/json does, would have the server decide on
// another target than the one that the tool acts on.
func (d Draft) Text(parameters []byte) ([]byte, error) {
	if parameters != nil {
		// A number's text is written as it stands.
		d.Parameters = canonjson.Value{Kind: canonjson.Number, Text: string(parameters)}
	}
	doc := d.Document()
	if notUTF8(doc) {
		return nil, errors.New("some of its text is not UTF-8")
	}
	return canonjson.Append(nil, doc), nil
}

func notUTF8(v canonjson.Value) bool {
	inMember := func(m canonjson.Member) bool { return !utf8.ValidString(m.Name) || notUTF8(m.Value) }
	return !utf8.ValidString(v.Text) || slices.ContainsFunc(v.Items, notUTF8) || slices.ContainsFunc(v.Members, inMember)
}
