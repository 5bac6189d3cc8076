// Package passkeytest is a browser and an authenticator in software, for tests.
package passkeytest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"slices"

	"github.com/go-webauthn/webauthn/protocol"
	"github.com/go-webauthn/webauthn/protocol/webauthncbor"
)

// Authenticator holds one ES256 passkey, and signs whatever it is asked to. A test changes its fields
// to make it misbehave. Its methods panic on options that they cannot read.
type Authenticator struct {
	// Origin is the page that the browser says it is on.
	Origin       string
	CredentialID []byte
	// Unverified leaves out user verification.
	Unverified bool
	// Counter grows with each signature, unless the passkey is Synced.
	Counter uint32
	Synced  bool

	key        *ecdsa.PrivateKey
	userHandle string
}

// New returns an authenticator whose browser is at that origin.
func New(origin string) *Authenticator {
	return &Authenticator{Origin: origin, CredentialID: []byte(rand.Text()), key: must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))}
}

type object = map[string]any

type options struct {
	Challenge, RPID string
	RP, User        struct{ ID string }
}

// Create answers creation options as navigator.credentials.create and toJSON would.
func (a *Authenticator) Create(creationOptions []byte) []byte {
	var o options
	must(0, json.Unmarshal(creationOptions, &o))
	a.userHandle = o.User.ID
	point := must(a.key.PublicKey.Bytes())
	coseKey := must(webauthncbor.Marshal(map[int]any{1: 2, 3: -7, -1: 1, -2: point[1:33], -3: point[33:]}))
	data := slices.Concat(a.data(o.RP.ID, protocol.FlagAttestedCredentialData), make([]byte, 16),
		binary.BigEndian.AppendUint16(nil, uint16(len(a.CredentialID))), a.CredentialID, coseKey)
	return a.credential(object{
		"clientDataJSON":    encode(a.clientData("webauthn.create", o)),
		"attestationObject": encode(must(webauthncbor.Marshal(object{"fmt": "none", "attStmt": object{}, "authData": data}))),
		"transports":        []string{"internal"},
	})
}

// Get answers request options as navigator.credentials.get and toJSON would.
func (a *Authenticator) Get(requestOptions []byte) []byte {
	var o options
	must(0, json.Unmarshal(requestOptions, &o))
	data, client := a.data(o.RPID, 0), a.clientData("webauthn.get", o)
	clientHash := sha256.Sum256(client)
	digest := sha256.Sum256(slices.Concat(data, clientHash[:]))
	return a.credential(object{
		"clientDataJSON": encode(client), "authenticatorData": encode(data), "userHandle": a.userHandle,
		"signature": encode(must(ecdsa.SignASN1(rand.Reader, a.key, digest[:]))),
	})
}

func (a *Authenticator) data(partyID string, flags protocol.AuthenticatorFlags) []byte {
	flags |= protocol.FlagUserPresent
	if !a.Unverified {
		flags |= protocol.FlagUserVerified
	}
	if a.Synced {
		flags |= protocol.FlagBackupEligible | protocol.FlagBackupState
	} else {
		a.Counter++
	}
	hash := sha256.Sum256([]byte(partyID))
	return binary.BigEndian.AppendUint32(append(hash[:], byte(flags)), a.Counter)
}

func (a *Authenticator) clientData(kind string, o options) []byte {
	return must(json.Marshal(object{"type": kind, "challenge": o.Challenge, "origin": a.Origin}))
}

func (a *Authenticator) credential(response object) []byte {
	id := encode(a.CredentialID)
	return must(json.Marshal(object{"id": id, "rawId": id, "type": "public-key", "response": response, "clientExtensionResults": object{}}))
}

func encode(b []byte) string { return base64.RawURLEncoding.EncodeToString(b) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
