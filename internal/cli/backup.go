package cli

import (
	"context"

	"github.com/writ/writ/internal/store/locate"
)

type backupCmd struct {
	File string `arg:"" help:"The copy, which must not exist yet."`
	storeFlags
}

func (c *backupCmd) Run(ctx context.Context, t *terminal) error {
	site, err := locate.Site(c.address())
	if err != nil {
		return err
	}
	defer site.Close()
	logID, entries, err := locate.Describe(ctx, c.address())
	if err != nil {
		return err
	}
	nameStore(t, site, logID, entries)
	if err := locate.Backup(ctx, c.address(), c.File); err != nil {
		return err
	}
	line(t.out, "Copied the store to %s. The keys and principals are not in it.", c.File)
	servers(ctx, t, site)
	return nil
}
