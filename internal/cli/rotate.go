package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/writ/writ/client"
	"github.com/writ/writ/internal/service/keyring"
	"github.com/writ/writ/internal/store"
	"github.com/writ/writ/internal/store/locate"
	"github.com/writ/writ/internal/wire/display"
)

func utc(t time.Time) string { return t.UTC().Format(time.RFC3339) }

type keysInitCmd struct{ dataFlag }

func (c *keysInitCmd) Run(t *terminal) error {
	// A store that has lost its keys needs those very keys, and new ones would stand in their place.
	if _, err := keyring.List(c.Data); errors.Is(err, keyring.ErrNoKeys) && !locate.Absent(locate.Default(c.Data)) {
		return fmt.Errorf("%s has a store and no keys: restore its keys, or move the store away", c.Data)
	}
	set, err := keyring.Init(c.Data)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s has keys already, which stay as they are: \"writ keys rotate\" adds a generation", c.Data)
	} else if err != nil {
		return err
	}
	printAdded(t, set)
	return nil
}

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
}

type keysShowCmd struct {
	generationArg
	dataFlag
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
	storeFlags
}

func (c *keysRotateCmd) Run(ctx context.Context, t *terminal) error {
	if c.After < 0 {
		return errors.New("--after is negative")
	}
	generations, err := keyring.List(c.Data)
	if err != nil {
		return err
	}
	next := generations[len(generations)-1].ID + 1
	if c.serverHasOther(ctx, t, &keyring.Set{ID: next}) {
		return fmt.Errorf("a running server has a generation %d that %s lacks, and a second would differ from it: "+
			"copy that server's keys folder here instead", next, c.Data)
	}
	set, err := keyring.Rotate(c.Data, time.Now().Add(c.After))
	if err != nil {
		return err
	}
	printAdded(t, set)
	line(t.err, "Copy the new file to every other replica. Do not rotate there: that would make different keys.")
	return nil
}

// serverHasOther reports whether a running server has other keys than set under its number.
// It does not open the store, and one that cannot be asked stops nothing.
func (f storeFlags) serverHasOther(ctx context.Context, t *terminal, set *keyring.Set) bool {
	if locate.Absent(f.address()) {
		return false
	}
	var running []store.Presence
	site, err := locate.Site(f.address())
	if err == nil {
		defer site.Close()
		ctx, cancel := context.WithTimeout(ctx, askWithin)
		defer cancel()
		if running, err = site.Servers(ctx); err == nil {
			line(t.err, "The store is %s, with %s.", site.Name(), count(len(running), "running server", "running servers"))
		}
	}
	if err != nil {
		line(t.err, "writ: warning: the running servers' keys were not compared with these: %v", err)
	}
	return slices.ContainsFunc(running, func(server store.Presence) bool {
		theirs, has := server.Keys[set.ID]
		return has && theirs != store.SumKey(set.Fingerprint)
	})
}

func printAdded(t *terminal, set *keyring.Set) {
	line(t.out, "Added generation %d, with operator key %s. It signs from %s.", set.ID, set.Kid(), utc(set.SignsFrom))
}

type keysRevokeCmd struct {
	generationArg
	storeFlags
}

func (c *keysRevokeCmd) Run(ctx context.Context, t *terminal) error {
	revoked, successor, err := keyring.Revoke(c.Data, c.ID, time.Now())
	if successor != nil {
		printAdded(t, successor)
	}
	if err != nil {
		return err
	}
	line(t.out, "Generation %d is revoked as of %s. Every replica needs the changed keys folder, and verifiers that pin keys need a new export.",
		revoked.ID, utc(revoked.RevokedAt))
	// Only afterwards, since nothing may hold up a revocation.
	if successor != nil && c.serverHasOther(ctx, t, successor) {
		line(t.err, "writ: warning: a running server has different keys as generation %d: "+
			"give every replica a copy of one keys folder", successor.ID)
	}
	return nil
}
