package action

import (
	"errors"
	"fmt"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/document/credential"
)

// What is hashed before the canonical JSON, so that one kind of digest never passes for another.
const (
	actionDomain    = "hanria-action-v1"
	operationDomain = "writ-operation-v1"
)

// Refused returns an action that has only a fault.
func Refused(code, reason string) *Action { return &Action{Fault: &Fault{Code: code, Reason: reason}} }

// Parse reads an action from JSON text. It never returns nil.
func Parse(text []byte) *Action {
	if len(text) > MaxBytes {
		return &Action{Fault: tooLarge("the action", len(text), MaxBytes)}
	}
	doc, err := canonjson.Parse(text)
	if err == nil {
		return Read(doc)
	}
	fault, place := &Fault{Code: CodeUnreadable}, ""
	if cause, ok := errors.AsType[*canonjson.Error](err); ok {
		fault.Pos, place = cause.Pos, fmt.Sprintf(" at line %d, column %d", cause.Pos.Line, cause.Pos.Column)
		if cause.TooLarge {
			fault.Code = CodeTooLarge
		}
	}
	fault.Reason = fmt.Sprintf("the action cannot be read%s: %v", place, err)
	return &Action{Fault: fault}
}

// Read reads an action from a document. It never returns nil.
func Read(doc canonjson.Value) *Action {
	if deeperThan(&doc, canonjson.MaxDepth) {
		return Refused(CodeTooLarge, "the action's "+canonjson.TooDeep(doc.Pos).Message)
	}
	digest, size := canonjson.DigestAndSize(actionDomain, doc)
	if size > MaxBytes {
		return &Action{Fault: tooLarge("the action, as canonical JSON,", size, MaxBytes)}
	}
	if doc.Kind != canonjson.Object {
		return Refused(CodeUnreadable, "the action must be a JSON object, not "+doc.Kind.Describe())
	}
	a := &Action{Document: doc, Digest: digest}
	if a.Fault = a.readFields(); a.Fault != nil && a.Fault.Code == CodeTooLarge {
		return &Action{Fault: a.Fault}
	}
	return a
}

func tooLarge(what string, size, limit int) *Fault {
	return &Fault{Code: CodeTooLarge, Reason: fmt.Sprintf("%s is %d bytes, past the limit of %d", what, size, limit)}
}

// deeperThan holds a document that was built in memory to the limit that a parser sets.
func deeperThan(v *canonjson.Value, levels int) bool {
	if levels == 0 {
		return v.Kind == canonjson.Array || v.Kind == canonjson.Object
	}
	for i := range v.Items {
		if deeperThan(&v.Items[i], levels-1) {
			return true
		}
	}
	for i := range v.Members {
		if deeperThan(&v.Members[i].Value, levels-1) {
			return true
		}
	}
	return false
}

// Credential reports whether the action carries a secret. The reason names the place, never the value.
func (a *Action) Credential() (reason string, found bool) {
	path, what, found := credential.FindParameter(a.Parameters)
	if found {
		path = credential.Join("operation.parameters", path)
	} else if path, what, found = credential.Find(a.Document); !found {
		return "", false
	}
	return path + " holds what looks like " + what + ": an action must not carry a credential", true
}

// OperationDigest identifies what would be done, whoever asks for it and why. It is in hex.
func (a *Action) OperationDigest() string {
	operation, _ := a.Document.Get("operation")
	return canonjson.Digest(operationDomain, operation)
}
