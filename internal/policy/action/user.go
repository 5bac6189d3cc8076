package action

import (
	"errors"
	"fmt"

	"github.com/writ/writ/internal/document/canonjson"
)

// MaxUserBytes bounds a user's claims as JSON, which travel in previews and are stored with requests.
const MaxUserBytes = 8 << 10

// User is the person for whom an action is asked, as their issuer describes them. It must not be changed.
type User struct {
	Issuer, Subject string
	// Claims is an object with iss, sub, and the claims that the operator has listed.
	Claims canonjson.Value
	// Digest is of the claims, in hex.
	Digest string
}

// NewUser takes an object of claims. No error quotes them.
func NewUser(claims canonjson.Value) (*User, error) {
	issuer, _ := claims.Get("iss")
	subject, _ := claims.Get("sub")
	if issuer.Kind != canonjson.String || subject.Kind != canonjson.String || issuer.Text == "" || subject.Text == "" {
		return nil, errors.New("a user's claims must be an object with the texts iss and sub")
	}
	digest, size := canonjson.DigestAndSize("writ-user-v1", claims)
	if size > MaxUserBytes {
		return nil, fmt.Errorf("the user's claims have %d bytes, and the limit is %d", size, MaxUserBytes)
	}
	return &User{Issuer: issuer.Text, Subject: subject.Text, Claims: claims, Digest: digest}, nil
}

// ParseUser is NewUser for what User.JSON gave.
func ParseUser(text string) (*User, error) {
	if len(text) > MaxUserBytes {
		return nil, fmt.Errorf("the user's claims have %d bytes, and the limit is %d", len(text), MaxUserBytes)
	}
	claims, err := canonjson.Parse([]byte(text))
	if err != nil {
		return nil, errors.New("the user's claims are not valid JSON")
	}
	return NewUser(claims)
}

// JSON gives the claims canonically. It is empty for a nil User.
func (u *User) JSON() string {
	if u == nil {
		return ""
	}
	return string(canonjson.Append(nil, u.Claims))
}
