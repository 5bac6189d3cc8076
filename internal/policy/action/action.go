// Package action reads what an agent wants to do. Every face reaches it through Read, so an action
// has the same digest and the same faults however it arrived.
package action

import "github.com/writ/writ/internal/document/canonjson"

// Limits on an action.
const (
	MaxBytes       = 1 << 20
	MaxTargetBytes = 64 << 10
	// MaxFolderBytes bounds the checkout and the home.
	MaxFolderBytes = 4 << 10
	// maxWithheldBytes is small, since a reason repeats that text.
	maxWithheldBytes = 256
)

// SchemaVersion is the version of the action format.
const SchemaVersion = "0.1-draft"

// Action is an action as it was read. When Fault is set, no other field but Document and Digest
// is to be relied on, and those only for the fault CodeInvalid.
type Action struct {
	Fault *Fault
	// Document is the whole action.
	Document canonjson.Value
	// Digest is the action_digest, in hex.
	Digest string

	Agent, Session, OnBehalfOf string
	Kind                       Kind
	Verb, Target               string
	// Counterparty is empty when there is none.
	Counterparty string
	Amount       *Amount
	// Parameters is null when there are none.
	Parameters    canonjson.Value
	Justification string
	// Checkout and Home are absolute paths, or empty. They are what ./ and ~/ stand for in a mandate.
	Checkout, Home string
	Links          []Link
	// Withheld says what secret the caller took out of the action, if any. Such an action is never permitted.
	Withheld string

	// Caller and User are what the service has verified of who asks. They are no part of the document or its
	// digest, and are set after reading. Caller is a principal's name, or empty. User is nil when there is none.
	Caller string
	User   *User
}

// Fault says why an action cannot be decided on its merits.
type Fault struct {
	Code   string
	Reason string
	// Pos is the place in the action's text: of the object, for a field that is missing. It is zero
	// when the action did not come as text, or no one place is at fault.
	Pos canonjson.Position
}

// The codes of a Fault, in the order in which they apply.
const (
	CodeTooLarge   = "too_large"
	CodeUnreadable = "unreadable"
	CodeInvalid    = "invalid_action"
	CodeBadAmount  = "bad_amount"
)
