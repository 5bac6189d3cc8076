package passkey

import (
	"errors"
	"net/url"
	"strings"

	"github.com/go-webauthn/webauthn/protocol"

	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/document/canonjson"
)

// ApprovalChallenge is what a passkey signs to approve a subject once: the hex SHA-256, as text, of
// writ-approval-v1 followed by the canonical JSON of the nonce and the subject.
func ApprovalChallenge(nonce string, s approval.Subject) []byte {
	members := []canonjson.Member{
		canonjson.Field("nonce", canonjson.Text(nonce)),
		canonjson.Field("caller", canonjson.Text(s.Caller)),
		canonjson.Field("mandate_ref", canonjson.Text(s.MandateID)),
		canonjson.Field("action_digest", canonjson.Text(s.ActionDigest)),
		canonjson.Field("effects_digest", canonjson.Text(s.EffectsDigest)),
	}
	if s.UserDigest != "" {
		members = append(members, canonjson.Field("user_digest", canonjson.Text(s.UserDigest)))
	}
	return []byte(canonjson.Digest("writ-approval-v1", canonjson.Map(members...)))
}

// Evidence is as much of an assertion as it takes to check it again, away from the server.
type Evidence struct {
	CredentialID, AuthenticatorData, ClientDataJSON, Signature []byte
}

// Evidence returns what is worth keeping of the assertion.
func (a *Assertion) Evidence() Evidence {
	r := a.parsed.Raw.AssertionResponse
	return Evidence{a.CredentialID(), r.AuthenticatorData, r.ClientDataJSON, r.Signature}
}

// Check reports why the evidence does not show that c signed the challenge for a verified user. The
// page may have been at any port of c's host, since a server can move and keep its passkeys.
func (e Evidence) Check(c Credential, challenge []byte) error {
	var r protocol.CredentialAssertionResponse
	r.ID, r.RawID, r.Type = Encode(e.CredentialID), e.CredentialID, string(protocol.PublicKeyCredentialType)
	r.AssertionResponse.AuthenticatorData, r.AssertionResponse.ClientDataJSON = e.AuthenticatorData, e.ClientDataJSON
	r.AssertionResponse.Signature = e.Signature
	parsed, err := r.Parse()
	if err != nil {
		return err
	}
	origin := parsed.Response.CollectedClientData.Origin
	if u, err := url.Parse(origin); err != nil || !strings.EqualFold(u.Hostname(), c.PartyID) {
		return errors.New("it was made on another site's page")
	}
	const crossOrigin, verified, present = false, true, true
	return parsed.Verify(Encode(challenge), c.PartyID, "", []string{origin}, nil, nil, protocol.TopOriginExplicitVerificationMode,
		crossOrigin, verified, present, c.PublicKey, protocol.SignaturePolicy{ECDSAEncoding: protocol.ECDSASignatureEncodingDER})
}
