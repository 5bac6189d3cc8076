package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"

	writv1 "github.com/writ/writ/gen/writ/v1"
)

// BatchItem is one action of a batch.
type BatchItem struct {
	Action AnyAction
	// AttemptID is as for [Client.CheckAttempt].
	AttemptID string
	// Alternative, in a batch that goes together, makes this another reading of the action before it, such
	// as the file behind a link. Each total takes the larger of their charges.
	Alternative bool
}

// BatchOptions says how a batch is charged. By default each permit is charged by itself, in order.
type BatchOptions struct {
	// Together makes one charge for all the actions, and only if all are permitted.
	Together bool
	// Shadow asks only what the answers would be. Nothing is charged or signed, so none is Permitted.
	Shadow bool
	// Probe is Shadow for actions that nobody means to do, so a server does not record them as refusals.
	Probe bool
}

// CheckBatch is Check for up to 1,000 actions in one call, and returns a decision for each. If the call
// fails, or an action cannot be written as JSON, all are that error.
func (c *Client) CheckBatch(ctx context.Context, mandateID string, items []BatchItem, o BatchOptions) []Decision {
	all := func(d Decision) []Decision { return slices.Repeat([]Decision{d}, len(items)) }
	req := &writv1.CheckBatchRequest{
		MandateId: mandateID, Together: o.Together, Shadow: o.Shadow || o.Probe, Probe: o.Probe, SharedSignature: c.shared,
	}
	sent := make([]parsedAction, len(items))
	for i, item := range items {
		read, fault := parse(item.Action)
		if fault != nil {
			return all(Decision{Outcome: Error, Code: fault.Code, Reason: fault.Reason})
		}
		sent[i] = read
		req.Checks = append(req.Checks, &writv1.CheckItem{
			ActionJson: read.text, AttemptId: cmp.Or(item.AttemptID, rand.Text()), Alternative: item.Alternative,
		})
	}
	reply, err := c.rpc.CheckBatch(ctx, req)
	if err != nil {
		return all(failed(CodeCallFailed, err))
	}
	if n := len(reply.GetDecisions()); n != len(items) {
		return all(failed(CodeUnverified, fmt.Errorf("the server gave %d answers for %d actions", n, len(items))))
	}
	decisions := make([]Decision, len(items))
	for i, answer := range reply.GetDecisions() {
		if req.GetShadow() {
			decisions[i] = decision(answer)
		} else {
			decisions[i] = c.verified(ctx, answer, sent[i], Verifier{MandateID: mandateID})
		}
	}
	return decisions
}
