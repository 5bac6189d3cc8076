package cli

import (
	"context"
	"errors"
	"strings"

	writv1 "github.com/writ/writ/gen/writ/v1"
)

type settleCmd struct {
	ID      string `arg:"" help:"The id of a request whose outcome is unknown."`
	Outcome string `arg:"" enum:"succeeded,failed" help:"Whether the action took effect: succeeded or failed."`
	Note    string `required:"" env:"-" placeholder:"TEXT" help:"How you know, for the audit log."`
	Yes     bool   `short:"y" help:"Do not ask."`
	remote
}

func (c *settleCmd) Run(ctx context.Context, t *terminal) error {
	if strings.TrimSpace(c.Note) == "" {
		return errors.New("--note is empty: say how you know the outcome")
	}
	a, open := answer{ID: c.ID, Yes: c.Yes, remote: c.remote}, []writv1.State{writv1.State_STATE_GRANTED}
	question := "Settle this request as " + c.Outcome + "?"
	return a.give(ctx, t, question, open, func(inbox writv1.ApprovalServiceClient) (*writv1.Request, error) {
		req := &writv1.SettleRequest{RequestId: c.ID, Succeeded: c.Outcome == "succeeded", Note: c.Note}
		reply, err := inbox.Settle(ctx, req)
		return reply.GetRequest(), err
	})
}
