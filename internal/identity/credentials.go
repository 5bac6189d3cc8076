package identity

import (
	"crypto/tls"
	"strings"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/writ/writ/internal/failure"
)

// ErrNoKey refuses a call that had to say who sent it.
var ErrNoKey = failure.New(codes.Unauthenticated, "this call needs a key: send \"authorization: Bearer KEY\"")

// Credentials is what a call shows of its sender.
type Credentials struct {
	// Authorization has the value of each authorization header.
	Authorization []string
	// TLS is nil for plaintext.
	TLS *tls.ConnectionState
}

// Identify finds who sent a call, or nil if it shows nothing. A wrong key is never taken for no key,
// and a client certificate never rescues one.
func (r *Registry) Identify(c Credentials, now func() time.Time) (*Principal, error) {
	if len(c.Authorization) > 0 {
		scheme, key, _ := strings.Cut(c.Authorization[0], " ")
		if len(c.Authorization) > 1 || !strings.EqualFold(scheme, "bearer") {
			return nil, ErrNoKey
		}
		if who := r.ByKey(strings.TrimSpace(key)); who != nil {
			return who, nil
		}
		return nil, failure.New(codes.Unauthenticated, "the key is not known")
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

// Need refuses a principal of another role, and a nil one.
func (p *Principal) Need(role Role) error {
	switch {
	case p == nil:
		return ErrNoKey
	case p.Role != role:
		return failure.New(codes.PermissionDenied, "this call needs the role %s, and %s has the role %s", role, p.Name, p.Role)
	}
	return nil
}
