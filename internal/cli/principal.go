package cli

import (
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/wire/display"
)

type principalCmd struct {
	Add    principalAddCmd    `cmd:"" help:"Add a principal and print its key, which is shown only this once."`
	Invite principalInviteCmd `cmd:"" help:"Print a link with which an approver enrols a passkey, once. It replaces any earlier one."`
	List   principalListCmd   `cmd:"" help:"List the principals."`
	Rotate principalRotateCmd `cmd:"" help:"Give a principal a new key and print it. The old one works for a while more."`
	Remove principalRemoveCmd `cmd:"" help:"Remove a principal. A running server refuses its key, passkeys and sessions within five seconds."`
}

type principalAddCmd struct {
	Name        string   `arg:"" help:"The name that the audit log will show."`
	Role        string   `required:"" placeholder:"ROLE" help:"caller, approver or auditor."`
	Mandate     []string `sep:"none" placeholder:"ID" help:"A mandate that the caller or approver holds. Repeat it for more."`
	Group       []string `sep:"none" env:"-" placeholder:"NAME" help:"A group that the approver is in. Repeat it for more."`
	Agent       []string `sep:"none" env:"-" placeholder:"NAME" help:"A name that the caller may give as requested_by.agent. Repeat it for more. With none, it may give any."`
	Identity    *string  `placeholder:"ID" help:"Give the caller no key, and know it by this URI or DNS name in its client certificate."`
	Issuer      *string  `env:"-" placeholder:"NAME" help:"An issuer in the server's --issuers file. A caller gets no key, and shows its tokens. An approver is linked to an account there."`
	Subject     *string  `env:"-" placeholder:"SUB" help:"The sub claim at that issuer."`
	UserIssuer  []string `sep:"none" env:"-" placeholder:"NAME" help:"An issuer whose users the caller may present, where several have users. Repeat it for more."`
	Alias       []string `sep:"none" env:"-" placeholder:"NAME" help:"Another name of the approver, such as an e-mail address. Repeat it for more."`
	PasskeyOnly bool     `help:"Give the approver no key, and print an invitation instead."`
	invitationFlags
	dataFlag
}

func (c *principalAddCmd) Run(t *terminal) error {
	p := identity.Principal{Name: c.Name, Role: identity.Role(c.Role), Mandates: c.Mandate, Groups: c.Group, Agents: c.Agent}
	p.UserIssuers, p.Aliases = c.UserIssuer, c.Alias
	if c.Issuer != nil || c.Subject != nil {
		if c.Issuer == nil || c.Subject == nil || *c.Issuer == "" || *c.Subject == "" {
			return errors.New("--issuer and --subject go together, and neither can be empty")
		}
		p.Issuer, p.Subject = *c.Issuer, *c.Subject
	}
	if err := c.add(t, p); err != nil {
		return err
	}
	if len(p.Mandates) == 0 && p.Role != identity.Auditor {
		line(t.err, "writ: warning: %s holds no mandate, since no --mandate was given", p.Name)
	}
	return nil
}

func (c *principalAddCmd) add(t *terminal, p identity.Principal) error {
	if c.Identity != nil {
		if p.Issuer != "" {
			return errors.New("a caller is known by --identity or by --issuer: give one")
		}
		if c.PasskeyOnly {
			return errors.New("--identity is for a caller and --passkey-only for an approver: give one")
		}
		p.Identity = *c.Identity
		return identity.AddIdentified(c.Data, p)
	}
	if c.PasskeyOnly {
		return c.issue(t, func(expires time.Time) (string, error) { return identity.AddInvited(c.Data, p, expires) })
	}
	if p.Issuer != "" && p.Role == identity.Caller {
		return identity.AddWorkload(c.Data, p)
	}
	return addPrincipal(c.Data, p, func(key []byte) error { return writing(key)(t.out) })
}

// addPrincipal takes the principal out again if its key cannot be delivered, since there is no second look.
func addPrincipal(data string, p identity.Principal, deliver func(key []byte) error) error {
	key, err := identity.Add(data, p)
	if err != nil {
		return err
	}
	if err := deliver([]byte(key + "\n")); err != nil {
		return errors.Join(err, identity.Remove(data, p.Name))
	}
	return nil
}

type principalListCmd struct{ dataFlag }

func (c *principalListCmd) Run(t *terminal) error {
	// One damaged file does not hide the rest.
	principals, err := identity.List(c.Data)
	if len(principals) == 0 {
		if err == nil {
			line(t.err, "There are no principals in %s.", c.Data)
		}
		return err
	}
	table := tabwriter.NewWriter(t.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tROLE\tKEY\tMANDATES")
	for _, p := range principals {
		hasKey := "yes"
		if p.KeyHash == "" {
			hasKey = "no"
		}
		if p.Identity != "" {
			hasKey += " (" + display.Text(p.Identity) + ")"
		}
		for _, old := range p.OldKeys {
			if old.Until.After(time.Now()) {
				hasKey += " (an old one until " + old.Until.UTC().Format(time.RFC3339) + ")"
			}
		}
		if p.Issuer != "" {
			hasKey += " (" + display.Text(p.Subject+" at "+p.Issuer) + ")"
		}
		holds := strings.Join(p.Mandates, ", ")
		if len(p.Groups) > 0 {
			holds += " (groups: " + strings.Join(p.Groups, ", ") + ")"
		}
		if len(p.Agents) > 0 {
			holds += " (agents: " + strings.Join(p.Agents, ", ") + ")"
		}
		if len(p.UserIssuers) > 0 {
			holds += " (users of: " + strings.Join(p.UserIssuers, ", ") + ")"
		}
		if len(p.Aliases) > 0 {
			holds += " (aliases: " + strings.Join(p.Aliases, ", ") + ")"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", display.Text(p.Name), display.Text(string(p.Role)), hasKey, display.Text(holds))
	}
	return errors.Join(table.Flush(), err)
}

type principalRemoveCmd struct {
	Name string `arg:"" help:"The principal's name."`
	dataFlag
}

func (c *principalRemoveCmd) Run() error { return identity.Remove(c.Data, c.Name) }
