package identity

import (
	"crypto/tls"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/writ/writ/internal/failure"
)

// ErrNoKey refuses a call that had to say who sent it.
var ErrNoKey = failure.New(codes.Unauthenticated, "this call needs a key: send \"authorization: Bearer KEY\"")

var errUnknownKey = failure.New(codes.Unauthenticated, "the key is not known")

// UserTokenHeader carries the token of the end user for whom a caller asks.
const UserTokenHeader = "writ-user-token"

// Credentials is what a call shows of its sender.
type Credentials struct {
	// Authorization has the value of each authorization header.
	Authorization []string
	// UserToken has the value of each UserTokenHeader.
	UserToken []string
	// TLS is nil for plaintext.
	TLS *tls.ConnectionState
}

// Identify finds who sent a call, or nil if it shows nothing. A wrong key is never taken for no key,
// and a client certificate never rescues one. Nor is a wrong user's token taken for none.
func (r *Registry) Identify(c Credentials, now func() time.Time) (*Principal, error) {
	who, err := r.sender(c, now)
	if err != nil || len(c.UserToken) == 0 {
		return who, err
	}
	return r.withUser(who, c.UserToken)
}

func (r *Registry) byBearer(bearer string) (*Principal, error) {
	refusal := error(errUnknownKey)
	if strings.Count(bearer, ".") == 2 {
		var who *Principal
		if who, refusal = r.byToken(bearer); refusal == nil {
			return who, nil
		}
		// A key whose hash was written by hand may have any form.
	}
	switch who := r.holder(bearer); {
	case who == nil:
		return nil, refusal
	case r.ended(who.keyUntil):
		return nil, failure.New(codes.Unauthenticated,
			"the key has been replaced, and ended at %s", who.keyUntil.UTC().Format(time.RFC3339))
	default:
		return who, nil
	}
}

func (r *Registry) sender(c Credentials, now func() time.Time) (*Principal, error) {
	if len(c.Authorization) > 0 {
		scheme, key, _ := strings.Cut(c.Authorization[0], " ")
		if len(c.Authorization) > 1 || !strings.EqualFold(scheme, "bearer") {
			return nil, ErrNoKey
		}
		return r.byBearer(strings.TrimSpace(key))
	}
	if c.TLS == nil || len(c.TLS.VerifiedChains) == 0 {
		return nil, nil
	}
	leaf := c.TLS.VerifiedChains[0][0]
	if now().After(leaf.NotAfter) {
		return nil, failure.New(codes.Unauthenticated,
			"the client certificate has expired since the connection was made: connect again")
	}
	if who := r.ByCertificate(leaf); who != nil {
		return who, nil
	}
	return nil, failure.New(codes.Unauthenticated, "the client certificate does not name exactly one caller")
}

// Need refuses a principal that has none of those roles, and a nil one.
func (p *Principal) Need(role Role, others ...Role) error {
	switch {
	case p == nil:
		return ErrNoKey
	case p.Role == role || slices.Contains(others, p.Role):
		return nil
	}
	for _, other := range others {
		role += " or " + other
	}
	return failure.New(codes.PermissionDenied, "this call needs the role %s, and %s has the role %s", role, p.Name, p.Role)
}
