package cli

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/identity/passkey"
	"github.com/writ/writ/internal/store"
	"github.com/writ/writ/internal/wire/display"
)

// allowanceLasts is how long `writ passkey allow` gives.
const allowanceLasts = 24 * time.Hour

type passkeyCmd struct {
	List   passkeyListCmd   `cmd:"" help:"List passkeys, and those who have signed in and have none."`
	Revoke passkeyRevokeCmd `cmd:"" help:"Revoke one passkey, and end its holder's sessions."`
	Allow  passkeyAllowCmd  `cmd:"" help:"Let someone who comes by single sign-on enrol one more passkey, within a day."`
}

// approvers are those who have come by single sign-on, and those who have a file. The latter have no Login.
type approvers []store.Person

func approversIn(v store.View, dataDir string) (approvers, error) {
	known, err := v.People()
	files, _ := identity.List(dataDir) // one that cannot be read is not known
	for _, p := range files {
		if p.Role == identity.Approver {
			known = append(known, store.Person{ID: p.ID, Name: p.Name})
		}
	}
	return known, err
}

// called returns everyone who has that name or e-mail address. It fails if nobody has.
func (all approvers) called(name string) (approvers, error) {
	found := slices.DeleteFunc(slices.Clone(all), func(p store.Person) bool {
		byEmail := p.Login.Email != "" && strings.EqualFold(p.Login.Email, name)
		return !byEmail && approval.Handle(p.Name) != approval.Handle(name)
	})
	if len(found) == 0 {
		return nil, fmt.Errorf("%q is no approver in the data directory, and nobody has signed in under that name: "+
			`"writ passkey list" shows who is known`, name)
	}
	return found, nil
}

type passkeyListCmd struct {
	Approver string `arg:"" optional:"" help:"Only this approver's: a name or an e-mail address."`
	storeFlags
}

func (c *passkeyListCmd) Run(ctx context.Context, t *terminal) error {
	return c.withStore(ctx, t, func(db *store.Store, _ store.Site) error {
		known, err := approversIn(db.View(ctx), c.Data)
		if err == nil && c.Approver != "" {
			known, err = known.called(c.Approver)
		}
		if err != nil {
			return err
		}
		passkeys, err := db.View(ctx).AllPasskeys()
		if err != nil {
			return err
		}
		held := map[string][]store.Passkey{}
		for _, p := range passkeys {
			// The file may be on another machine.
			if held[p.Holder.ID] == nil && c.Approver == "" && p.Holder.Name != "" &&
				!slices.ContainsFunc(known, func(k store.Person) bool { return k.ID == p.Holder.ID }) {
				known = append(known, store.Person{ID: p.Holder.ID, Name: p.Holder.Name + " (no file here)"})
			}
			held[p.Holder.ID] = append(held[p.Holder.ID], p)
		}
		table := tabwriter.NewWriter(t.out, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "APPROVER\tPASSKEY\tHOST\tKIND\tSTATE")
		for _, who := range known {
			if held[who.ID] == nil {
				fmt.Fprintf(table, "%s\t-\t-\t-\t-\n", display.Text(who.Name))
			}
			for _, p := range held[who.ID] {
				kind, state := "device", "active"
				if p.BackupEligible {
					kind = "synced"
				}
				if p.Revoked {
					state = "revoked"
				}
				fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n",
					display.Text(who.Name), passkey.Encode(p.ID), display.Text(p.PartyID), kind, state)
			}
		}
		return table.Flush()
	})
}

type passkeyRevokeCmd struct {
	ID string `arg:"" help:"The passkey, as \"writ passkey list\" and the audit log give it. Put -- before one that begins with a dash."`
	reasonFlag
	storeFlags
}

func (c *passkeyRevokeCmd) Run(ctx context.Context, t *terminal) error {
	by, err := c.operator()
	if err != nil {
		return err
	}
	unknown := fmt.Errorf(`there is no passkey %q: "writ passkey list" shows them`, c.ID)
	id, err := base64.RawURLEncoding.DecodeString(c.ID)
	if err != nil {
		return unknown
	}
	return c.withStore(ctx, t, func(db *store.Store, _ store.Site) error {
		switch was, err := db.RevokePasskey(ctx, id, by); {
		case err != nil || was == nil:
			return cmp.Or(err, unknown)
		case was.Revoked:
			line(t.out, "That passkey was revoked already.")
		default:
			line(t.out, "The passkey is revoked, and its holder is signed out.")
			line(t.err, `Approvals that it has given still count. "writ freeze --approver" stops those.`)
		}
		return nil
	})
}

type passkeyAllowCmd struct {
	Approver string `arg:"" help:"A name or an e-mail address."`
	reasonFlag
	storeFlags
}

func (c *passkeyAllowCmd) Run(ctx context.Context, t *terminal) error {
	by, err := c.operator()
	if err != nil {
		return err
	}
	return c.withStore(ctx, t, func(db *store.Store, _ store.Site) error {
		known, err := approversIn(db.View(ctx), c.Data)
		if err != nil {
			return err
		}
		if known, err = known.called(c.Approver); err != nil {
			return err
		}
		switch known = slices.DeleteFunc(known, func(p store.Person) bool { return p.Login.Issuer == "" }); {
		case len(known) == 0:
			return fmt.Errorf(`%s has a file, and enrols by "writ principal invite"`, c.Approver)
		case len(known) > 1:
			return fmt.Errorf(`%d people have that address: give one's name from "writ passkey list"`, len(known))
		}
		until := by.At.Add(allowanceLasts)
		if err := db.AllowEnrolment(ctx, known[0], until, by); err != nil {
			return err
		}
		line(t.out, "%s may enrol one passkey at /approvals/passkeys until %s.", known[0].Name, utc(until))
		return nil
	})
}
