package audit

import (
	"encoding/base64"
	"errors"
	"fmt"

	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/identity/passkey"
)

// Assertion is a passkey's signature of an approval. It is part of the leaf, so no erasure loses it.
type Assertion struct {
	passkey.Evidence
	// Nonce and the event's subject give the challenge.
	Nonce string
}

func (a *Assertion) value() canonjson.Value {
	return canonjson.Map(texts(
		"credential_id", passkey.Encode(a.CredentialID), "nonce", a.Nonce, "signature", passkey.Encode(a.Signature),
		"authenticator_data", passkey.Encode(a.AuthenticatorData), "client_data_json", passkey.Encode(a.ClientDataJSON),
	)...)
}

func credentialValue(c *passkey.Credential) canonjson.Value {
	return canonjson.Map(texts("id", passkey.Encode(c.ID), "public_key", passkey.Encode(c.PublicKey), "rp_id", c.PartyID)...)
}

// Approval is an approved entry, as Verify found it.
type Approval struct {
	Index                  int64
	Time, Actor, RequestID string
	approval.Subject
	// CredentialID is the passkey's, in base64url. It is empty for an approval by API key.
	CredentialID string
}

// enrolments holds the passkeys seen so far by credential id. It grows with them alone.
type enrolments map[string]enrolment

type enrolment struct {
	passkey.Credential
	actor, actorID string
}

func (known enrolments) add(leaf canonjson.Value) error {
	c, _ := leaf.Get("credential")
	e := enrolment{
		passkey.Credential{ID: bytesOf(c, "id"), PublicKey: bytesOf(c, "public_key"), PartyID: textOf(c, "rp_id")},
		textOf(leaf, "actor"), textOf(leaf, "actor_id"),
	}
	if len(e.ID) == 0 || len(e.PublicKey) == 0 {
		return errors.New("the enrolment has no credential")
	}
	if _, twice := known[string(e.ID)]; twice {
		return errors.New("the passkey was enrolled before")
	}
	known[string(e.ID)] = e
	return nil
}

// approval reads an approved leaf, and checks its assertion if it has one.
func (known enrolments) approval(index int64, leaf canonjson.Value) (Approval, error) {
	a := Approval{
		Index: index, Time: textOf(leaf, "time"), Actor: textOf(leaf, "actor"), RequestID: textOf(leaf, "request_id"),
		Subject: approval.Subject{
			Caller: textOf(leaf, "caller"), MandateID: textOf(leaf, "mandate_ref"),
			ActionDigest: textOf(leaf, "action_digest"), EffectsDigest: textOf(leaf, "effects_digest"),
			UserDigest: textOf(leaf, "user_digest"),
		},
	}
	signed, byPasskey := leaf.Get("assertion")
	if !byPasskey {
		return a, nil
	}
	evidence := passkey.Evidence{
		CredentialID: bytesOf(signed, "credential_id"), Signature: bytesOf(signed, "signature"),
		AuthenticatorData: bytesOf(signed, "authenticator_data"), ClientDataJSON: bytesOf(signed, "client_data_json"),
	}
	e, enrolled := known[string(evidence.CredentialID)]
	if !enrolled || approval.Handle(e.actor) != approval.Handle(a.Actor) || e.actorID != textOf(leaf, "actor_id") {
		return a, errors.New("the approval's passkey was not enrolled by its approver")
	}
	if err := evidence.Check(e.Credential, passkey.ApprovalChallenge(textOf(signed, "nonce"), a.Subject)); err != nil {
		return a, fmt.Errorf("the passkey's assertion does not prove this approval: %w", err)
	}
	a.CredentialID = passkey.Encode(e.ID)
	return a, nil
}

func textOf(object canonjson.Value, name string) string {
	member, _ := object.Get(name)
	return member.Text
}

// bytesOf gives nil for a member that is absent or is not base64url, which no check accepts.
func bytesOf(object canonjson.Value, name string) []byte {
	b, err := base64.RawURLEncoding.DecodeString(textOf(object, name))
	if err != nil {
		return nil
	}
	return b
}
