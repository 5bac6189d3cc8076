// Package signin is where approvers start a session, by a passkey or by single sign-on, enrol passkeys, and
// prove approvals. A session lets an approver read and reject, and is never enough to enrol. Only a [Proof]
// lets them approve, and each proof is for one approver and one request, and can be redeemed once.
package signin

import (
	"log/slog"
	"time"

	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/store"
)

// Config is what a Desk is made of.
type Config struct {
	Principals *identity.Registry
	Store      *store.Store
	Keys       Keys
	Log        *slog.Logger
	Now        func() time.Time
	// PublicURL is the address to which passkeys are bound.
	PublicURL string
}

// Keys are the secrets that authenticate a ceremony's state.
type Keys interface {
	// Sealing returns the secret for a ceremony that begins at that time.
	Sealing(now time.Time) ([]byte, error)
	// Accepted returns every secret that is not revoked.
	Accepted() [][]byte
}

// Desk runs the ceremonies and keeps the sessions. It is safe for concurrent use.
type Desk struct{ cfg Config }

// New returns a Desk.
func New(cfg Config) *Desk { return &Desk{cfg} }
