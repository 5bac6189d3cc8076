package identity

import (
	"time"
)

// Invitation lets its holder enrol one passkey as an approver. Its use is recorded in the store,
// since a server may be unable to write principals' files.
type Invitation struct {
	// Hash is the hex SHA-256 of the secret.
	Hash    string    `json:"sha256"`
	Expires time.Time `json:"expires"`
}

// Invite gives an approver an invitation in place of any earlier one, and returns its secret.
func Invite(dataDir, name string, expires time.Time) (secret string, err error) {
	err = change(dataDir, name, func(p *Principal) error {
		secret = p.invite(expires)
		return nil
	})
	return secret, err
}

// AddInvited stores a new approver that has no key, and returns the secret of its invitation.
func AddInvited(dataDir string, p Principal, expires time.Time) (secret string, err error) {
	secret = p.invite(expires)
	return secret, p.create(dataDir)
}

func (p *Principal) invite(expires time.Time) (secret string) {
	secret = NewSecret()
	p.Invitation = Invitation{Hash(secret), expires.UTC().Truncate(time.Second)}
	return secret
}
