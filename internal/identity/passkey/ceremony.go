package passkey

import (
	"encoding/json"

	"github.com/go-webauthn/webauthn/protocol"
	"github.com/go-webauthn/webauthn/webauthn"
)

// maxSignedBytes bounds what an assertion puts in the audit log, where it cannot be erased.
const maxSignedBytes = 4 << 10

// CreationOptions asks a browser for a discoverable passkey, on an authenticator that has none of u's.
func (p *Party) CreationOptions(u User, challenge []byte) (json.RawMessage, error) {
	creation, _, err := p.web.BeginRegistration(account{u}, webauthn.WithExclusions(account{u}.descriptors()))
	if err != nil {
		return nil, err
	}
	creation.Response.Challenge = challenge
	return json.Marshal(creation.Response)
}

// Enrol checks a browser's response to CreationOptions, and returns the new credential.
func (p *Party) Enrol(u User, challenge, response []byte) (Credential, error) {
	if len(response) > maxResponseBytes {
		return Credential{}, errTooLarge
	}
	parsed, err := protocol.ParseCredentialCreationResponseBytes(response)
	if err != nil {
		return Credential{}, err
	}
	c, err := p.web.CreateCredential(account{u}, session(u, challenge), parsed)
	if err != nil {
		return Credential{}, err
	}
	return Credential{
		ID: c.ID, PublicKey: c.PublicKey, PartyID: p.ID(), Transports: c.Transport,
		BackupEligible: c.Flags.BackupEligible, Counter: c.Authenticator.SignCount,
	}, nil
}

// RequestOptions asks a browser for an assertion by one of those credentials, or with none by any.
func (p *Party) RequestOptions(allowed []Credential, challenge []byte) (json.RawMessage, error) {
	request, _, err := p.web.BeginDiscoverableLogin(
		webauthn.WithChallenge(challenge), webauthn.WithAllowedCredentials(account{User{Credentials: allowed}}.descriptors()))
	if err != nil {
		return nil, err
	}
	return json.Marshal(request.Response)
}

// Assertion is a browser's response to RequestOptions. It proves nothing until Verify accepts it.
type Assertion struct {
	parsed *protocol.ParsedCredentialAssertionData
}

// ParseAssertion reads a response.
func ParseAssertion(response []byte) (*Assertion, error) {
	if len(response) > maxResponseBytes {
		return nil, errTooLarge
	}
	parsed, err := protocol.ParseCredentialRequestResponseBytes(response)
	if err != nil {
		return nil, err
	}
	if signed := parsed.Raw.AssertionResponse; len(signed.AuthenticatorData)+len(signed.ClientDataJSON) > maxSignedBytes {
		return nil, errTooLarge
	}
	return &Assertion{parsed}, nil
}

// CredentialID names the credential that claims to have made the assertion.
func (a *Assertion) CredentialID() []byte { return a.parsed.RawID }

// Verify checks that one of u's credentials signed the challenge, on the party's own pages. The
// signature counter is left to Credential.Advance.
func (p *Party) Verify(u User, challenge []byte, a *Assertion) error {
	_, err := p.web.ValidateLogin(account{u}, session(u, challenge), a.parsed)
	return err
}
