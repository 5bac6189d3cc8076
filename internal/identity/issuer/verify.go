package issuer

import (
	"context"
	"crypto"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/writ/writ/internal/policy/action"
)

const (
	// MaxTokenBytes bounds a token.
	MaxTokenBytes = 16 << 10
	// skew is how far an issuer's clock may be ahead. Expiry has no such allowance.
	skew = time.Minute
)

// algorithms are all asymmetric, so that no published key can sign.
var algorithms = []jose.SignatureAlgorithm{
	jose.RS256, jose.RS384, jose.RS512, jose.PS256, jose.PS384, jose.PS512,
	jose.ES256, jose.ES384, jose.ES512, jose.EdDSA,
}

// ErrNoKeys is in the error for a token that may be good, but whose key cannot be had for now.
var ErrNoKeys = errors.New("cannot be verified for now")

// Token is what a verified token showed. It must not be changed.
type Token struct {
	Issuer  *Issuer
	Subject string
	// User and UserName are set for an end user's.
	User     *action.User
	UserName string

	use     Use
	expires time.Time
	key     key
}

// Verify checks a workload's or a user's token. Its error finishes a sentence that begins "the token",
// and may be shown to the sender. It waits only for a key that it does not have.
func (s *Set) Verify(ctx context.Context, raw string, use Use) (*Token, error) {
	if s == nil {
		return nil, errors.New("is of no known issuer: the server was started without --issuers")
	}
	now, id := s.state.Load(), sha256.Sum256([]byte(raw))
	verdicts := now.verdicts[use]
	if t, seen := verdicts.Get(id); seen {
		if at := s.now(); at.Before(t.expires) && t.Issuer.publishes(t.key, at) {
			return t, nil
		}
		verdicts.Remove(id)
	}
	t, err := s.verify(ctx, now, raw, use)
	if err == nil {
		verdicts.Add(id, t)
	}
	return t, err
}

// Trusts reports whether the issuer of a verified token still has its use, its audience and its key.
// The token may have expired since. It reads only memory.
func (s *Set) Trusts(t *Token) bool {
	i := s.Named(t.Issuer.Name)
	return i != nil && i.URL == t.Issuer.URL && i.audience(t.use) == t.Issuer.audience(t.use) &&
		i.publishes(t.key, s.now())
}

func (i *Issuer) publishes(k key, now time.Time) bool {
	held := i.keys.held.Load()
	return held.usable(now) && held.has(k.thumbprint)
}

// VerifyID checks the ID token of an approver's sign-in, but for its nonce and auth_time. Its error
// finishes a sentence that begins "the token".
func (i *Issuer) VerifyID(ctx context.Context, raw string) (*oidc.IDToken, error) {
	t, err := i.set.verify(ctx, i.set.state.Load(), raw, ForApprovers)
	if err != nil {
		return nil, err
	}
	if t.Issuer.Name != i.Name {
		return nil, errors.New("is of another issuer than the one that was asked")
	}
	config := &oidc.Config{ClientID: i.audience(ForApprovers), Now: i.set.now}
	for _, algorithm := range algorithms {
		config.SupportedSigningAlgs = append(config.SupportedSigningAlgs, string(algorithm))
	}
	id, err := oidc.NewVerifier(i.URL, &oidc.StaticKeySet{PublicKeys: []crypto.PublicKey{t.key.Key}}, config).Verify(ctx, raw)
	var party struct {
		Authorized string `json:"azp"`
	}
	if err != nil || id.Subject != t.Subject || id.Claims(&party) != nil {
		return nil, errors.New("is not an ID token")
	}
	if party.Authorized != "" && party.Authorized != config.ClientID {
		return nil, errors.New("was issued to another client")
	}
	return id, nil
}

func (s *Set) verify(ctx context.Context, now *state, raw string, use Use) (*Token, error) {
	if len(raw) > MaxTokenBytes {
		return nil, fmt.Errorf("has %d bytes, and the limit is %d", len(raw), MaxTokenBytes)
	}
	signed, err := jose.ParseSignedCompact(raw, algorithms)
	if _, ok := errors.AsType[*jose.ErrUnexpectedSignatureAlgorithm](err); ok {
		return nil, errors.New("is not signed with an accepted algorithm: RSA, ECDSA or Ed25519")
	}
	// The claims only choose the issuer, or refuse, until the signature over these very bytes has been checked.
	var claims jwt.Claims
	if err != nil || unmarshal(signed.UnsafePayloadWithoutVerification(), &claims) != nil {
		return nil, errors.New("is not a signed JWT")
	}
	header := signed.Signatures[0].Header
	kind, _ := header.ExtraHeaders[jose.HeaderType].(string)
	if kind = strings.TrimPrefix(strings.ToLower(kind), "application/"); strings.HasSuffix(kind, "+jwt") && kind != "at+jwt" {
		return nil, errors.New("has a typ header for another purpose, such as signing out")
	}
	i, err := now.issuerOf(&claims, use)
	if err != nil {
		return nil, err
	}
	if err := checkTimes(&claims, s.now()); err != nil {
		return nil, err
	}
	t := &Token{Issuer: i, Subject: claims.Subject, use: use, expires: claims.Expiry.Time()}
	if t.key, err = i.signer(ctx, signed); err != nil {
		return nil, err
	}
	if err := checkTimes(&claims, s.now()); err != nil { // a fetch takes time
		return nil, err
	}
	if t.Subject == "" {
		return nil, errors.New("has no subject (sub)")
	}
	if use == ForUsers {
		if t.User, t.UserName, err = i.Users.read(signed.UnsafePayloadWithoutVerification()); err != nil {
			return nil, err
		}
	}
	return t, nil
}

func checkTimes(claims *jwt.Claims, now time.Time) error {
	switch {
	case claims.Expiry == nil:
		return errors.New("has no expiry (exp)")
	case !now.Before(claims.Expiry.Time()):
		return errors.New("has expired")
	case claims.ValidateWithLeeway(jwt.Expected{Time: now}, skew) != nil:
		return errors.New("is not valid yet (nbf or iat): compare the clocks")
	}
	return nil
}

// issuerOf finds the one entry and use that a token is meant for. One that names the audiences of two
// counts for neither, or an end user could pass as a workload.
func (now *state) issuerOf(claims *jwt.Claims, want Use) (*Issuer, error) {
	var found *Issuer
	var foundUse Use
	known := false
	for _, i := range now.all {
		if i.URL != claims.Issuer {
			continue
		}
		known = true
		for _, use := range uses {
			if !i.Serves(use) || !claims.Audience.Contains(i.audience(use)) {
				continue
			}
			if found != nil {
				return nil, errors.New("names more than one of the audiences that its issuer is trusted for")
			}
			found, foundUse = i, use
		}
	}
	switch {
	case !known && len(now.all) == 0 && len(now.faults) > 0:
		return nil, fmt.Errorf("%w: the server cannot read its issuers file", ErrNoKeys)
	case !known:
		return nil, errors.New("is of no known issuer: its iss claim is no `url` in the issuers file")
	case found == nil:
		return nil, errors.New("has the wrong audience: its aud claim lacks the one in the issuers file")
	case foundUse != want:
		return nil, fmt.Errorf("is of an issuer and audience for %s, and not for %s", foundUse, want)
	}
	return found, nil
}

// signer returns the key that signed. The issuer is asked only if no key that is held has the token's kid.
func (i *Issuer) signer(ctx context.Context, signed *jose.JSONWebSignature) (key, error) {
	header := signed.Signatures[0].Header
	search := func(h *held) (signer key, named bool) {
		if !h.usable(i.set.now()) {
			return key{}, false
		}
		for _, k := range h.keys {
			if header.KeyID != "" && k.KeyID != "" && k.KeyID != header.KeyID ||
				k.Algorithm != "" && k.Algorithm != header.Algorithm {
				continue
			}
			if _, err := signed.Verify(k.Key); err == nil {
				return k, true
			}
		}
		return key{}, header.KeyID != "" && slices.ContainsFunc(h.keys, func(k key) bool { return k.KeyID == header.KeyID })
	}
	held := i.keys.held.Load()
	k, named := search(held)
	if !named && i.keys.jwks == "" {
		if latest := i.keys.renew(ctx); latest != held {
			held = latest
			k, named = search(held)
		}
	}
	switch {
	case k.Key != nil:
		return k, nil
	case named:
		return k, errors.New("has a wrong signature")
	case !held.usable(i.set.now()) || held.fault != nil && i.keys.jwks == "":
		return k, fmt.Errorf("%w: the server cannot get its issuer's keys", ErrNoKeys)
	}
	return k, errors.New("is signed by a key that its issuer does not publish")
}
