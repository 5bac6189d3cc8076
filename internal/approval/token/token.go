// Package token makes and opens confirm tokens. A token is self-contained, so issuing one stores
// nothing. It has one accepted spelling, opens only for the caller and mandate that it was issued
// to, and reveals nothing about its action or effects. It shows that a preview happened, not that
// anyone agreed.
package token

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"strings"
	"time"
)

// prefix names the format, and keeps a token from beginning with a dash.
const prefix = "wt1_"

const tagSize = 16

// Key authenticates tokens, and is used for nothing else.
type Key struct {
	ID     [4]byte
	Secret []byte
}

// Nonce makes each token different. It must be random.
type Nonce [12]byte

// Audience is who may use a token, and under which mandate.
type Audience struct {
	Caller, MandateID string
}

// Claims is what a token is issued for.
type Claims struct {
	Audience
	ActionDigest, EffectsDigest string
	Issued, Expires             time.Time
}

// body is a token's bytes before its MAC. Times are Unix microseconds, fine enough to tell a token
// issued just before a grant from one issued just after.
type body struct {
	KeyID           [4]byte
	Nonce           Nonce
	Issued, Expires int64
	Action, Effects [tagSize]byte
}

var bodySize = binary.Size(body{})

// Issue makes a token.
func Issue(key Key, nonce Nonce, c Claims) string {
	b := body{
		KeyID: key.ID, Nonce: nonce,
		Issued: c.Issued.UnixMicro(), Expires: c.Expires.UnixMicro(),
		Action:  key.tag("action", string(nonce[:]), c.ActionDigest),
		Effects: key.tag("effects", string(nonce[:]), c.EffectsDigest),
	}
	raw, _ := binary.Append(nil, binary.BigEndian, b) // a value of fixed size cannot fail
	mac := key.tag("token", string(raw), c.Caller, c.MandateID)
	return spell(append(raw, mac[:]...))
}

// Token is a token that was issued with one of our keys, to the audience that it was opened for.
type Token struct {
	key  Key
	body body
}

// Open authenticates a token. It does not look at the time.
func Open(keys []Key, text string, to Audience) (Token, bool) {
	if len(text) != len(prefix)+base64.RawURLEncoding.EncodedLen(bodySize+tagSize) {
		return Token{}, false
	}
	raw, err := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(text, prefix))
	if err != nil || len(raw) != bodySize+tagSize || spell(raw) != text {
		return Token{}, false
	}
	var b body
	if _, err := binary.Decode(raw, binary.BigEndian, &b); err != nil {
		return Token{}, false
	}
	for _, key := range keys {
		if key.ID != b.KeyID {
			continue
		}
		if mac := key.tag("token", string(raw[:bodySize]), to.Caller, to.MandateID); hmac.Equal(mac[:], raw[bodySize:]) {
			return Token{key, b}, true
		}
	}
	return Token{}, false
}

// Issued is when the token was made.
func (t Token) Issued() time.Time { return time.UnixMicro(t.body.Issued) }

// Expires is the first moment at which the token is no longer good.
func (t Token) Expires() time.Time { return time.UnixMicro(t.body.Expires) }

// ForAction reports whether the token was issued for the action with that digest.
func (t Token) ForAction(digest string) bool { return t.binds("action", digest, t.body.Action) }

// ForEffects reports whether the token was issued for the effects with that digest.
func (t Token) ForEffects(digest string) bool { return t.binds("effects", digest, t.body.Effects) }

func (t Token) binds(label, digest string, want [tagSize]byte) bool {
	got := t.key.tag(label, string(t.body.Nonce[:]), digest)
	return hmac.Equal(got[:], want[:])
}

// tag is HMAC-SHA-256, cut to 128 bits. Each part follows its length, so no two lists read alike.
func (k Key) tag(parts ...string) [tagSize]byte {
	var message []byte
	for _, part := range parts {
		message = append(binary.BigEndian.AppendUint64(message, uint64(len(part))), part...)
	}
	mac := hmac.New(sha256.New, k.Secret)
	mac.Write(message)
	return [tagSize]byte(mac.Sum(nil))
}

func spell(raw []byte) string { return prefix + base64.RawURLEncoding.EncodeToString(raw) }
