package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/writ/writ/internal/identity"
)

type principalRotateCmd struct {
	Name    string    `arg:"" help:"The principal's name."`
	Overlap *duration `env:"-" placeholder:"DURATION" help:"How long the old key goes on working; 1h by default."`
	Leaked  bool      `env:"-" help:"End every old key at once, with a caller's tokens, requests and unused approvals, or an approver's passkeys, sessions and unused approvals."`
	dataFlag
}

func (c *principalRotateCmd) Run(t *terminal) error {
	overlap := time.Hour
	if c.Overlap != nil {
		overlap = time.Duration(*c.Overlap)
	}
	switch {
	case c.Leaked && c.Overlap != nil:
		return errors.New("--leaked ends the old keys at once, so leave out --overlap")
	case c.Leaked:
		return c.renew(t)
	case overlap < 0:
		return errors.New("--overlap must not be negative")
	}
	now := time.Now()
	key, err := identity.Rotate(c.Data, c.Name, now, now.Add(overlap))
	if err != nil {
		return err
	}
	line(t.err, "The old key of %s works until %s.", c.Name, now.Add(overlap).UTC().Format(time.RFC3339))
	return printKey(t, key)
}

func (c *principalRotateCmd) renew(t *terminal) error {
	p, key, err := identity.Renew(c.Data, c.Name)
	if err != nil {
		return err
	}
	if key != "" {
		line(t.err, "Every old key of %s has ended.", p.Name)
	}
	switch p.Role {
	case identity.Caller:
		line(t.err, "The confirm tokens, requests and unused approvals of %s have ended.", p.Name)
		if p.Issuer != "" || p.Identity != "" {
			line(t.err, "writ: warning: a leaked workload token or certificate works until it expires: "+
				"freeze or remove %s until then", p.Name)
		}
	case identity.Approver:
		line(t.err, "The passkeys, sessions, invitation and unused approvals of %s have ended. "+
			"`writ principal invite` lets them enrol again.", p.Name)
	case identity.Auditor:
	}
	if key == "" {
		return nil
	}
	return printKey(t, key)
}

func printKey(t *terminal, key string) error {
	if err := writing([]byte(key + "\n"))(t.out); err != nil {
		return fmt.Errorf("the key was replaced, but the new one could not be printed, so rotate again: %w", err)
	}
	return nil
}
