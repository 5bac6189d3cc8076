// Package passkey is the WebAuthn that Writ uses. It does no I/O and keeps no state: the challenge is
// given to it each time. Whatever it accepts was made with the user present and verified.
package passkey

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/go-webauthn/webauthn/protocol"
	"github.com/go-webauthn/webauthn/webauthn"
	"golang.org/x/net/idna"
)

// Timeout is how long a person has for one ceremony.
const Timeout = 5 * time.Minute

const maxResponseBytes = 64 << 10

var errTooLarge = errors.New("the response is too large")

// Party is the relying party: the site that passkeys are made for.
type Party struct {
	web *webauthn.WebAuthn
}

// NewParty returns the party at a public URL, or says why no browser would make a passkey there.
func NewParty(publicURL string) (*Party, error) {
	if publicURL == "" {
		return nil, errors.New("passkeys belong to a host name, and the server has none: start it with --public-url")
	}
	u, err := url.Parse(publicURL)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Hostname() == "" || publicURL != u.Scheme+"://"+u.Host {
		return nil, errors.New("the public URL must be a scheme and a host alone, such as https://writ.example.com")
	}
	if _, err := netip.ParseAddr(u.Hostname()); err == nil {
		return nil, errors.New("browsers make no passkey for an IP address: give --public-url a host name, such as localhost")
	}
	host, err := idna.ToASCII(strings.ToLower(u.Hostname()))
	if err != nil {
		return nil, fmt.Errorf("the public URL's host: %w", err)
	}
	if u.Scheme == "http" && !strings.HasSuffix("."+host, ".localhost") {
		return nil, errors.New("browsers make no passkey over plain HTTP, except on localhost: give --public-url an https address")
	}
	timeout := webauthn.TimeoutConfig{Timeout: Timeout}
	web, err := webauthn.New(&webauthn.Config{
		RPID: host, RPDisplayName: "Writ", RPOrigins: []string{u.Scheme + "://" + host + strings.TrimPrefix(u.Host, u.Hostname())},
		AttestationPreference: protocol.PreferNoAttestation,
		AuthenticatorSelection: protocol.AuthenticatorSelection{
			ResidentKey: protocol.ResidentKeyRequirementRequired, RequireResidentKey: new(true),
			UserVerification: protocol.VerificationRequired,
		},
		Timeouts: webauthn.TimeoutsConfig{Login: timeout, Registration: timeout},
		// Password managers report extensions that nobody asked for, and nothing here reads any.
		ExtensionsUnsolicitedOutputPolicy: protocol.UnsolicitedOutputPolicyIgnore,
	})
	if err != nil {
		return nil, fmt.Errorf("the public URL cannot have passkeys: %w", err)
	}
	return &Party{web}, nil
}

// ID is the host name that the party's passkeys belong to.
func (p *Party) ID() string { return p.web.Config.RPID }

// session is what the library would have had us keep from the start of a ceremony.
func session(u User, challenge []byte) webauthn.SessionData {
	return webauthn.SessionData{
		Challenge: Encode(challenge), UserID: account{u}.WebAuthnID(),
		UserVerification: protocol.VerificationRequired, CredParams: webauthn.CredentialParametersDefault(),
	}
}

// Encode is WebAuthn's spelling of bytes: base64url with no padding.
func Encode(b []byte) string { return base64.RawURLEncoding.EncodeToString(b) }

// Credential is the public half of a passkey. Its JSON is a stored format.
type Credential struct {
	ID []byte `json:"id"`
	// PublicKey is a COSE key.
	PublicKey []byte `json:"public_key"`
	// PartyID is the host name that it was made for.
	PartyID        string                            `json:"rp_id"`
	Transports     []protocol.AuthenticatorTransport `json:"transports,omitempty"`
	BackupEligible bool                              `json:"backup_eligible"`
	Counter        uint32                            `json:"counter"`
}

// Advance takes in an assertion's signature counter. It reports false if the counter should have
// grown and has not, which is the sign of a copied authenticator. Synced passkeys always count zero.
func (c *Credential) Advance(a *Assertion) bool {
	counted := webauthn.Authenticator{SignCount: c.Counter}
	counted.UpdateCounter(a.parsed.Response.AuthenticatorData.Counter)
	c.Counter = counted.SignCount
	return !counted.CloneWarning
}

// User is a holder of passkeys.
type User struct {
	ID, Name    string
	Credentials []Credential
}

// account is a User as the library wants one.
type account struct{ User }

// WebAuthnID hashes the id, since a user handle has at most 64 bytes.
func (a account) WebAuthnID() []byte {
	sum := sha256.Sum256([]byte(a.ID))
	return sum[:]
}

func (a account) WebAuthnName() string        { return a.Name }
func (a account) WebAuthnDisplayName() string { return a.Name }

func (a account) WebAuthnCredentials() []webauthn.Credential {
	var all []webauthn.Credential
	for _, c := range a.Credentials {
		all = append(all, webauthn.Credential{
			ID: c.ID, PublicKey: c.PublicKey, Transport: c.Transports, Flags: webauthn.CredentialFlags{BackupEligible: c.BackupEligible},
		})
	}
	return all
}

func (a account) descriptors() []protocol.CredentialDescriptor {
	return webauthn.Credentials(a.WebAuthnCredentials()).CredentialDescriptors()
}
