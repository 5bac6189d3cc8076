package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/writ/writ/internal/store"
)

type eraseCmd struct {
	IDs    []string `arg:"" optional:"" name:"id" help:"The requests and charges to erase, with any refusals of the same actions."`
	Before string   `env:"-" placeholder:"TIME" help:"Erase all text and refusals older than this: 2026-01-31T09:00:00Z, or a date for its start in UTC."`
	reasonFlag
	storeFlags
}

func (c *eraseCmd) Run(ctx context.Context, t *terminal) error {
	if (len(c.IDs) == 0) == (c.Before == "") {
		return errors.New("give either the ids of requests and charges, or --before")
	}
	by, err := c.operator()
	if err != nil {
		return err
	}
	return c.withStore(ctx, t, func(db *store.Store, site store.Site) error {
		servers(ctx, t, site)
		what, err := c.erase(ctx, db, by)
		if err != nil {
			return err
		}
		if err := db.Scrub(ctx); err != nil {
			return fmt.Errorf("%w: run the command again", err)
		}
		line(t.out, "Erased the text of %s.", what)
		return nil
	})
}

func (c *eraseCmd) erase(ctx context.Context, db *store.Store, by store.Operator) (what string, err error) {
	if c.Before == "" {
		ids := slices.Compact(slices.Sorted(slices.Values(c.IDs)))
		return requestsAndCharges(ids), db.Erase(ctx, ids, by)
	}
	cutoff, err := time.Parse(time.RFC3339, c.Before)
	if err != nil {
		cutoff, err = time.Parse(time.DateOnly, c.Before)
	}
	switch {
	case err != nil || cutoff.Unix() < 0:
		return "", fmt.Errorf("--before %q is not a time such as 2026-01-31T09:00:00Z or 2026-01-31", c.Before)
	case cutoff.After(by.At):
		return "", fmt.Errorf("--before is in the future, so it would erase everything: it is now %s", utc(by.At))
	}
	erased, err := db.EraseBefore(ctx, cutoff, by)
	return count(erased, "entry", "entries"), err
}

func requestsAndCharges(ids []string) string {
	n := len(slices.DeleteFunc(slices.Clone(ids), store.IsChargeID))
	requests, charges := count(n, "request", "requests"), count(len(ids)-n, "charge", "charges")
	switch n {
	case len(ids):
		return requests
	case 0:
		return charges
	}
	return requests + " and " + charges
}
