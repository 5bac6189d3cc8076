package cli

import (
	"errors"
	"fmt"
	"text/tabwriter"
	"time"

	"github.com/writ/writ/client"
	"github.com/writ/writ/internal/service/keyring"
	"github.com/writ/writ/internal/wire/display"
)

func utc(t time.Time) string { return t.UTC().Format(time.RFC3339) }

type keysListCmd struct{ dataFlag }

func (c *keysListCmd) Run(t *terminal) error {
	// One damaged file does not hide the rest.
	generations, err := keyring.List(c.Data)
	if len(generations) == 0 {
		return err
	}
	signing := keyring.Signing(generations, time.Now())
	table := tabwriter.NewWriter(t.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tOPERATOR KEY\tSIGNS FROM\tSTATE")
	for _, set := range generations {
		state := "accepted"
		switch {
		case set.Revoked():
			state = "revoked at " + utc(set.RevokedAt)
		case set == signing:
			state = "signing"
		case set.ID > signing.ID:
			state = "waiting"
		}
		fmt.Fprintf(table, "%d\t%s\t%s\t%s\n", set.ID, display.Text(set.Kid()), utc(set.SignsFrom), state)
	}
	return errors.Join(table.Flush(), err)
}

type generationArg struct {
	ID string `arg:"" help:"The generation's number, or its operator key's id."`
	dataFlag
}

type keysShowCmd struct {
	generationArg
	Out string `placeholder:"FILE" help:"Write to this file."`
}

func (c *keysShowCmd) Run(t *terminal) error {
	generations, unread := keyring.List(c.Data)
	set, err := keyring.Find(generations, c.ID)
	if err != nil {
		return errors.Join(unread, err)
	}
	if set.Revoked() {
		line(t.err, "writ: warning: this key was revoked at %s, so trust it only for what was kept before it could have leaked", utc(set.RevokedAt))
	}
	return t.outputKeys(c.Out, []client.Key{{ID: set.Kid(), Public: set.OperatorPublic}})
}

type keysRotateCmd struct {
	After time.Duration `default:"5m" help:"How long every replica has to get the new file before any signs with it."`
	dataFlag
}

func (c *keysRotateCmd) Run(t *terminal) error {
	if c.After < 0 {
		return errors.New("--after is negative")
	}
	set, err := keyring.Rotate(c.Data, time.Now().Add(c.After))
	if err != nil {
		return err
	}
	printAdded(t, set)
	return nil
}

func printAdded(t *terminal, set *keyring.Set) {
	line(t.out, "Added generation %d, with operator key %s. It signs from %s.", set.ID, set.Kid(), utc(set.SignsFrom))
}

type keysRevokeCmd struct{ generationArg }

func (c *keysRevokeCmd) Run(t *terminal) error {
	revoked, successor, err := keyring.Revoke(c.Data, c.ID, time.Now())
	if successor != nil {
		printAdded(t, successor)
	}
	if err != nil {
		return err
	}
	line(t.out, "Generation %d is revoked as of %s. Every replica needs the changed keys folder, and verifiers that pin keys need a new export.",
		revoked.ID, utc(revoked.RevokedAt))
	return nil
}
