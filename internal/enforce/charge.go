package enforce

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/writ/writ/client"
)

const (
	// These keep a batch within what a server takes. A larger call is charged in several, and given back
	// unless all are permitted.
	maxBatchItems = 1000
	maxBatchBytes = 8 << 20
	// releaseTime is short, since a host that tires of its hook runs the tool.
	releaseTime = 5 * time.Second
)

// ErrKept is wrapped by an error when a call that did not run could not be given back to its budgets.
var ErrKept = errors.New("its charge could not be given back")

// NotRunError is for a function under Approved to return when the call certainly never reached the tool.
type NotRunError struct{ Err error }

func (e NotRunError) Error() string { return e.Err.Error() }
func (e NotRunError) Unwrap() error { return e.Err }

// part is one of a call's distinct actions. Those that are readings of one thing have the same number.
type part struct {
	raw   client.RawAction
	thing int
}

// parts leaves out repeats. A guess is taken for a reading of the last action.
func (c Call) parts() (actions, guesses []part, _ error) {
	if n := len(c.Actions) + len(c.Guesses); len(c.Actions) == 0 || n > MaxActions {
		return nil, nil, fmt.Errorf("the call comes to %d actions, and must have from 1 to %d", n, MaxActions)
	}
	seen, thing := map[string]bool{}, 0
	for i, a := range slices.Concat(c.Actions, c.Guesses) {
		raw, built := a.(client.RawAction)
		if !built {
			return nil, nil, errors.New("an action did not come from Build")
		}
		into := &guesses
		if i < len(c.Actions) {
			if into = &actions; !c.Alternatives[i] {
				thing = i
			}
		}
		if !seen[string(raw)] {
			seen[string(raw)], *into = true, append(*into, part{raw, thing})
		}
	}
	return actions, guesses, nil
}

// batch returns as many of the first parts as one call takes.
func batch(parts []part) (items []client.BatchItem) {
	for i, size := 0, 0; i < min(len(parts), maxBatchItems) && size < maxBatchBytes; i++ {
		alternative := i > 0 && parts[i].thing == parts[i-1].thing
		items = append(items, client.BatchItem{Action: parts[i].raw, Alternative: alternative})
		size += len(parts[i].raw)
	}
	return items
}

// Charged reports whether a permit was charged to a budget.
func (a Answer) Charged() bool { return len(a.charges) > 0 }

// GiveBack releases what a permit was charged, for a call that certainly never reached the tool.
func (g *Gate) GiveBack(ctx context.Context, answer Answer) error {
	return g.release(ctx, answer.charges)
}

// release outlives ctx, whose end is a common cause for it.
func (g *Gate) release(ctx context.Context, charges []string) (failure error) {
	ctx, cancel := context.WithTimeout(client.WithUserToken(context.WithoutCancel(ctx), ""), releaseTime)
	defer cancel()
	for _, id := range charges {
		if err := g.client.Release(ctx, id); err != nil {
			failure = fmt.Errorf("%w: %w", ErrKept, err)
		}
	}
	return failure
}
