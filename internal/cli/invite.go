package cli

import (
	"errors"
	"strings"
	"time"

	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/identity/passkey"
)

type invitationFlags struct {
	TTL       time.Duration `name:"ttl" default:"24h" help:"How long the invitation lasts."`
	PublicURL string        `name:"public-url" default:"http://localhost:8750" placeholder:"URL" help:"The server's public URL, for the invitation's link; http://localhost:8750 by default."`
}

// issue prints the link to the invitation that store makes. It makes none whose link could not work.
func (f invitationFlags) issue(t *terminal, store func(expires time.Time) (secret string, err error)) error {
	if f.TTL < time.Second {
		return errors.New("--ttl must be at least 1s")
	}
	publicURL := strings.TrimSuffix(f.PublicURL, "/")
	if _, err := passkey.NewParty(publicURL); err != nil {
		return err
	}
	secret, err := store(time.Now().Add(f.TTL))
	if err != nil {
		return err
	}
	return writing([]byte(invitationLink(publicURL, secret) + "\n"))(t.out)
}

// invitationLink puts the secret in the fragment, which no proxy's log or Referer header holds.
func invitationLink(publicURL, secret string) string { return publicURL + "/approvals/enrol#" + secret }

type principalInviteCmd struct {
	Name string `arg:"" help:"The approver's name."`
	invitationFlags
	dataFlag
}

func (c *principalInviteCmd) Run(t *terminal) error {
	return c.issue(t, func(expires time.Time) (string, error) { return identity.Invite(c.Data, c.Name, expires) })
}
