// Package token makes and opens confirm tokens. A token is self-contained, so issuing one stores
// nothing. It has one accepted spelling, opens only for the caller and mandate that it was issued
// to, and reveals nothing about its action, effects or user. It shows that a preview happened, not
// that anyone agreed.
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

const (
	tagSize = 16
	// userTagSize is all the room that a token of 128 characters has left.
	userTagSize = 12
)

// Key authenticates tokens, and is used for nothing else.
type Key struct {
	ID     [4]byte
	Secret []byte
}

// Nonce makes each token different. It must be random.
type Nonce [12]byte

// Audience is who may use a token, and under which mandate.
type Audience struct {
	// CallerID tells the caller from an earlier or later one with the same name.
	Caller, CallerID, MandateID string
}

// Claims is what a token is issued for.
type Claims struct {
	Audience
	ActionDigest, EffectsDigest string
	Issued, Expires             time.Time
	// UserDigest is empty when there is no verified user.
	UserDigest string
}

// body begins a token. A tag of its user follows, if it has one, and then the MAC. Times are Unix
// microseconds, fine enough to tell a token issued just before a grant from one issued just after.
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
	if c.UserDigest != "" {
		user := key.tag("user", string(nonce[:]), c.UserDigest)
		raw = append(raw, user[:userTagSize]...)
	}
	mac := key.tag("token", string(raw), c.Caller, c.MandateID, c.CallerID)
	return spell(append(raw, mac[:]...))
}

// Token is a token that was issued with one of our keys, to the audience that it was opened for.
type Token struct {
	key  Key
	body body
	user string
	// ByNameAlone is set for a token of the first release, which bound its caller's name and not its id.
	ByNameAlone bool
}

// Open authenticates a token. It does not look at the time.
func Open(keys []Key, text string, to Audience) (Token, bool) {
	if len(text) > len(prefix)+base64.RawURLEncoding.EncodedLen(bodySize+userTagSize+tagSize) {
		return Token{}, false
	}
	raw, err := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(text, prefix))
	if err != nil || len(raw) < bodySize+tagSize || spell(raw) != text {
		return Token{}, false
	}
	signed, given := raw[:len(raw)-tagSize], raw[len(raw)-tagSize:]
	t := Token{user: string(signed[bodySize:])}
	if _, err := binary.Decode(raw, binary.BigEndian, &t.body); err != nil {
		return Token{}, false
	}
	for _, t.key = range keys {
		if t.key.ID != t.body.KeyID {
			continue
		}
		if mac := t.key.tag("token", string(signed), to.Caller, to.MandateID, to.CallerID); hmac.Equal(mac[:], given) {
			return t, true
		}
		if mac := t.key.tag("token", string(signed), to.Caller, to.MandateID); hmac.Equal(mac[:], given) {
			t.ByNameAlone = true
			return t, true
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

// ForUser reports whether the token was issued for the claims with that digest, or for none if it is empty.
func (t Token) ForUser(digest string) bool {
	if digest == "" {
		return t.user == ""
	}
	got := t.key.tag("user", string(t.body.Nonce[:]), digest)
	return hmac.Equal(got[:userTagSize], []byte(t.user))
}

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
