package client

import (
	"context"

	writv1 "github.com/writ/writ/gen/writ/v1"
)

// spent is what a decision says of budgets. No receipt covers it.
type spent struct {
	chargeID string
	budgets  []*writv1.BudgetUse
}

func spentIn(d *writv1.Decision) *spent {
	if d.GetChargeId() == "" && len(d.GetBudgets()) == 0 {
		return nil
	}
	return &spent{d.GetChargeId(), d.GetBudgets()}
}

// ChargeID is for [Client.Release], and is empty if nothing was charged. Keep it from the model.
func (d Decision) ChargeID() string {
	if d.spent == nil {
		return ""
	}
	return d.spent.chargeID
}

// Budgets returns the totals that the action was charged to, or would be.
func (d Decision) Budgets() []*writv1.BudgetUse {
	if d.spent == nil {
		return nil
	}
	return d.spent.budgets
}

// ChargeID is for [Client.Release], and is empty if the grant was charged to no budget. Keep it from the model.
func (a Approved) ChargeID() string { return Decision{spent: a.spent}.ChargeID() }

// Release gives a charge back to its budgets. Call it only for work that certainly did not happen: the
// client never does so by itself. Repeating it frees nothing, and an empty id is nothing to release.
func (c *Client) Release(ctx context.Context, chargeID string) error {
	if chargeID == "" {
		return nil
	}
	req := &writv1.ReleaseRequest{ChargeId: chargeID}
	_, err := retry(ctx, func() (*writv1.ReleaseResponse, error) { return c.rpc.Release(ctx, req) })
	return asRefusal(err)
}
