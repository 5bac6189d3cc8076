package cli

import (
	"context"
	"errors"
)

type releaseCmd struct {
	ChargeID string `arg:"" name:"charge-id" help:"The charge, as writ check printed it."`
	remote
}

func (c *releaseCmd) Run(ctx context.Context, t *terminal) error {
	if c.ChargeID == "" {
		return errors.New("the charge's id is empty")
	}
	conn, err := c.dial(ctx, t)
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := conn.Release(ctx, c.ChargeID); err != nil {
		return err
	}
	line(t.out, "Released.")
	return nil
}
