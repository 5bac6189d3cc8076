package receipt

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
)

// The scopes of a key. Anyone can write an inline mandate that permits everything under any id, so
// what an inline key signs says nothing about what the operator allows.
const (
	ScopeOperator = "operator"
	ScopeInline   = "inline"
)

// Signer is a private key and its id.
type Signer struct {
	ID  string
	Key ed25519.PrivateKey
}

// NewSigner makes a Signer from an Ed25519 seed, with an id derived from the public key.
func NewSigner(seed []byte) Signer {
	s := Signer{Key: ed25519.NewKeyFromSeed(seed)}
	sum := sha256.Sum256(s.Public())
	s.ID = hex.EncodeToString(sum[:8])
	return s
}

// Public returns the key that verifies what s signs.
func (s Signer) Public() ed25519.PublicKey { return ed25519.PublicKey(s.Key[ed25519.SeedSize:]) }

func (s Signer) sign(message []byte) string {
	return base64.RawURLEncoding.EncodeToString(ed25519.Sign(s.Key, message))
}

func verify(key ed25519.PublicKey, message []byte, signature string) bool {
	raw, ok := decode(signature)
	return ok && len(key) == ed25519.PublicKeySize && ed25519.Verify(key, message, raw)
}

// decode accepts one spelling of any bytes, so that a statement cannot be made to look like a new one.
func decode(text string) ([]byte, bool) {
	raw, err := base64.RawURLEncoding.DecodeString(text)
	return raw, err == nil && base64.RawURLEncoding.EncodeToString(raw) == text
}
