package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
	"unicode/utf8"

	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/store"
	"github.com/writ/writ/internal/wire/display"
)

const (
	maxTargetBytes = 1 << 10
	// takeUpWithin is how long a server may take to read a change to the freezes.
	takeUpWithin = 5 * time.Second
)

// freezeFlags name their targets with no variables: WRIT_MANDATE_ID is often exported for other commands.
type freezeFlags struct {
	MandateID []string `name:"mandate-id" env:"-" sep:"none" placeholder:"ID" help:"A mandate. Repeat it for more."`
	Caller    []string `env:"-" sep:"none" placeholder:"NAME" help:"A caller. Repeat it for more."`
	Approver  []string `env:"-" sep:"none" placeholder:"NAME" help:"An approver: a name, or an e-mail address from single sign-on. Repeat it for more."`
	reasonFlag
	storeFlags
}

func (f freezeFlags) targets() (targets []store.Target, _ error) {
	for _, id := range f.MandateID {
		targets = append(targets, store.Target{Scope: store.ScopeMandate, Name: id})
	}
	for _, name := range f.Caller {
		targets = append(targets, store.Target{Scope: store.ScopeCaller, Name: name})
	}
	for _, name := range f.Approver {
		targets = append(targets, store.Target{Scope: store.ScopeApprover, Name: name})
	}
	if len(targets) == 0 {
		return nil, errors.New(
			"give --mandate-id, --caller or --approver on the command line; their variables do not count here")
	}
	for _, t := range targets {
		if strings.TrimSpace(t.Name) == "" || len(t.Name) > maxTargetBytes || !utf8.ValidString(t.Name) {
			return nil, fmt.Errorf("the %s's name must be UTF-8 text of 1 to %d bytes", t.Scope, maxTargetBytes)
		}
	}
	return targets, nil
}

// set freezes or unfreezes each target, and tells done whether that changed anything.
func (f freezeFlags) set(ctx context.Context, t *terminal, frozen bool, done func(_ store.Target, changed bool)) error {
	targets, err := f.targets()
	if err != nil {
		return err
	}
	by, err := f.operator()
	if err != nil {
		return err
	}
	return f.withStore(ctx, t, func(db *store.Store, site store.Site) error {
		if targets, err = f.resolve(db.View(ctx), targets, frozen); err != nil {
			return err
		}
		for _, target := range targets {
			changed, err := db.SetFrozen(ctx, target, frozen, by)
			if err != nil {
				return err
			}
			done(target, changed)
		}
		awaitServers(ctx, t, db, site)
		return nil
	})
}

// resolve gives each approver the name that a freeze must have, or already has. A name that is nobody's cannot be
// frozen, since an address that has yet to sign in would seem to be shut out and would not be.
func (f freezeFlags) resolve(v store.View, targets []store.Target, freezing bool) ([]store.Target, error) {
	if len(f.Approver) == 0 {
		return targets, nil
	}
	frozen, err := v.FrozenApprovers()
	if err != nil {
		return nil, err
	}
	known, err := approversIn(v, f.Data)
	if err != nil {
		return nil, err
	}
	var resolved []store.Target
	for _, target := range targets {
		if target.Scope != store.ScopeApprover || !freezing && slices.Contains(frozen, target.Name) {
			resolved = append(resolved, target)
			continue
		}
		found, err := known.called(target.Name)
		if err != nil {
			return nil, err
		}
		for _, who := range found {
			target.Name = who.Name
			same := func(name string) bool { return approval.Handle(name) == approval.Handle(who.Name) }
			if i := slices.IndexFunc(frozen, same); i >= 0 {
				target.Name = frozen[i]
			}
			resolved = append(resolved, target)
		}
	}
	return resolved, nil
}

// awaitServers says how many servers enforce the freezes that the store has, as soon as all do. It reports no
// failure, since the change is stored whatever it finds.
func awaitServers(ctx context.Context, t *terminal, db *store.Store, site store.Site) {
	for end := time.Now().Add(takeUpWithin); ; time.Sleep(50 * time.Millisecond) {
		running := servers(ctx, t, site)
		if len(running) == 0 {
			return
		}
		freezes, err := db.View(ctx).Freezes()
		if err != nil {
			line(t.err, "writ: warning: it is not known whether the servers have taken it up: %v", err)
			return
		}
		taken, sum := 0, store.SumFreezes(freezes)
		for _, server := range running {
			if server.Freezes == sum {
				taken++
			}
		}
		tally := fmt.Sprintf("%d of %s", taken, count(len(running), "running server has", "running servers have"))
		if taken == len(running) {
			line(t.err, "%s taken it up.", tally)
			return
		} else if time.Now().After(end) {
			line(t.err, "writ: warning: only %s taken it up after %v: see the servers' logs", tally, takeUpWithin)
			return
		}
	}
}

type freezeCmd struct {
	freezeFlags
	List bool `env:"-" help:"List what is frozen."`
}

func (c *freezeCmd) Run(ctx context.Context, t *terminal) error {
	if c.List {
		if len(c.MandateID)+len(c.Caller)+len(c.Approver) > 0 {
			return errors.New("--list takes no --mandate-id, --caller or --approver, and nothing was frozen")
		}
		return c.withStore(ctx, t, func(db *store.Store, site store.Site) error {
			if running := servers(ctx, t, site); len(running) > 0 {
				line(t.err, "%s this store.", count(len(running), "running server uses", "running servers use"))
			}
			return listFreezes(t, db.View(ctx))
		})
	}
	return c.set(ctx, t, true, func(target store.Target, changed bool) {
		if changed {
			line(t.out, "The %s %s is frozen.", target.Scope, target.Name)
		} else {
			line(t.out, "The %s %s was frozen already.", target.Scope, target.Name)
		}
		if target.Scope != store.ScopeApprover {
			c.warnIfUnknown(t, target)
		}
	})
}

// warnIfUnknown only warns, since the principals may be on another machine.
func (c *freezeCmd) warnIfUnknown(t *terminal, target store.Target) {
	principals, _ := identity.List(c.Data) // one that cannot be read is not known
	if slices.ContainsFunc(principals, func(p *identity.Principal) bool {
		if target.Scope == store.ScopeMandate {
			return p.Holds(target.Name)
		}
		return p.Role == identity.Caller && p.Name == target.Name
	}) {
		return
	}
	if target.Scope == store.ScopeMandate {
		line(t.err, "writ: warning: no principal in %s holds the mandate %q: check the spelling", c.Data, target.Name)
	} else {
		line(t.err, "writ: warning: %s has no caller named %q: check the spelling", c.Data, target.Name)
	}
}

func listFreezes(t *terminal, v store.View) error {
	freezes, err := v.Freezes()
	if err != nil {
		return err
	}
	if len(freezes) == 0 {
		line(t.err, "Nothing is frozen.")
		return nil
	}
	table := tabwriter.NewWriter(t.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "SCOPE\tNAME\tSINCE")
	for _, f := range freezes {
		fmt.Fprintf(table, "%s\t%s\t%s\n", display.Text(f.Scope), display.Text(f.Name), utc(f.Since))
	}
	return table.Flush()
}

type unfreezeCmd struct{ freezeFlags }

func (c *unfreezeCmd) Run(ctx context.Context, t *terminal) error {
	var missed error
	err := c.set(ctx, t, false, func(target store.Target, changed bool) {
		if changed {
			line(t.out, "The %s %s is no longer frozen.", target.Scope, target.Name)
		} else {
			missed = errors.Join(missed, fmt.Errorf("the %s %q was not frozen: \"writ freeze --list\" shows what is", target.Scope, target.Name))
		}
	})
	return errors.Join(err, missed)
}
