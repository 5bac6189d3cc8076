package identity

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/writ/writ/internal/platform/folder"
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
	if err := checkName(name); err != nil {
		return "", err
	}
	unlock, err := lock(dataDir, name)
	if err != nil {
		return "", err
	}
	defer unlock()
	files, err := filesOf(dataDir, norm.NFC.String(name))
	if len(files) == 0 {
		return "", cmp.Or(err, errNoPrincipal(dataDir, name))
	}
	file := files[0]
	content, err := os.ReadFile(file)
	if err != nil {
		return "", err
	}
	p, err := parse(filepath.Base(file), content)
	if err != nil {
		return "", fmt.Errorf("%s: %w", file, err)
	}
	secret = p.invite(expires)
	return secret, p.save(file, folder.Replace)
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
