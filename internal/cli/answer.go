package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/wire/describe"
)

// answer is what approve and reject share.
type answer struct {
	ID      string `arg:"" help:"The request's id, from \"writ pending\"."`
	Comment string `placeholder:"TEXT" help:"A comment for the caller and the audit log."`
	Yes     bool   `short:"y" help:"Do not ask."`
	remote
}

type approveCmd struct{ answer }

func (c *approveCmd) Run(ctx context.Context, t *terminal) error {
	open := []writv1.State{writv1.State_STATE_PENDING, writv1.State_STATE_APPROVED}
	const question = "Approve this request?"
	return c.give(ctx, t, question, open, func(inbox writv1.ApprovalServiceClient) (*writv1.Request, error) {
		reply, err := inbox.Approve(ctx, &writv1.ApproveRequest{RequestId: c.ID, Comment: c.Comment})
		return reply.GetRequest(), err
	})
}

type rejectCmd struct{ answer }

func (c *rejectCmd) Run(ctx context.Context, t *terminal) error {
	open := []writv1.State{writv1.State_STATE_PENDING, writv1.State_STATE_APPROVED, writv1.State_STATE_REJECTED}
	const question = "Reject this request?"
	return c.give(ctx, t, question, open, func(inbox writv1.ApprovalServiceClient) (*writv1.Request, error) {
		reply, err := inbox.Reject(ctx, &writv1.RejectRequest{RequestId: c.ID, Comment: c.Comment})
		return reply.GetRequest(), err
	})
}

// give shows the request, asks, and sends the answer if the request is in one of the open states.
func (a *answer) give(ctx context.Context, t *terminal, question string, open []writv1.State,
	send func(writv1.ApprovalServiceClient) (*writv1.Request, error),
) error {
	conn, err := a.dial(ctx, t)
	if err != nil {
		return err
	}
	defer conn.Close()
	inbox := writv1.NewApprovalServiceClient(conn.Conn())
	found, err := inbox.GetRequest(ctx, &writv1.GetRequestRequest{RequestId: a.ID})
	if err != nil {
		return err
	}
	if _, err := fmt.Fprintf(t.out, "%s\n\n", strings.TrimRight(describe.Request(found.GetRequest()), "\n")); err != nil {
		return err
	}
	if !slices.Contains(open, found.GetRequest().GetState()) {
		verb, _, _ := strings.Cut(strings.ToLower(question), " ")
		when := "late"
		if found.GetRequest().GetState() < open[0] {
			when = "early"
		}
		return fmt.Errorf("it is too %s to %s this request: its state is %s", when, verb, stateWord(found.GetRequest()))
	}
	if !a.Yes {
		yes, err := t.ask(ctx, question)
		if err != nil {
			return err
		}
		if !yes {
			line(t.out, "No answer was sent.")
			return exitNo
		}
	}
	after, err := send(inbox)
	if err != nil {
		return err
	}
	if after.GetState() == writv1.State_STATE_PENDING {
		line(t.out, "Your approval is recorded. Request %s waits for others.", after.GetId())
	} else {
		line(t.out, "Request %s is now %s.", after.GetId(), stateWord(after))
	}
	printProgress(t, after)
	return nil
}

func stateWord(r *writv1.Request) string {
	return strings.ToLower(strings.TrimPrefix(r.GetState().String(), "STATE_"))
}
