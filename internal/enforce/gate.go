package enforce

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/writ/writ/client"
	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/decide"
	"github.com/writ/writ/internal/policy/mandate"
)

// MaxActions is the most actions that one call may have.
const MaxActions = 1024

// Gate decides calls under one mandate. It is safe for concurrent use.
type Gate struct {
	client    *client.Client
	mandateID string
	policy    *policy.Policy
	waiters   waiters
	unused    unused

	recorder atomic.Pointer[recorder]
}

// Remote returns a gate that asks a server, and verifies its receipts.
func Remote(c *client.Client, mandateID string) *Gate { return &Gate{client: c, mandateID: mandateID} }

// Local returns a gate that needs no server, and so can obtain no approval.
func Local(p *policy.Policy) *Gate { return &Gate{policy: p} }

// Answer is the strictest decision over a call's actions. Only client.Permit lets the call go ahead.
type Answer struct {
	Outcome              client.Outcome
	Code, Reason, Clause string
	// Cause is the failure behind an error outcome, when no decision was had.
	Cause error
	// Unrecorded says why the shadow record could not be written.
	Unrecorded error

	// decided has each action of a shadow's call with its own answer, for the record.
	decided []decided
	// escalated has the actions that need a grant if the call escalates.
	escalated []part
	// charges has the ids of what a permit was charged. They must not leave this package.
	charges []string
	// budgeted is set when one action's decision lists budgets.
	budgeted bool
	// mixed is set when some action of the call did not escalate, so that no Confirm decides it again.
	mixed bool
	// ruled is set when a local mandate asks for more than any one approver, or a grant would charge.
	ruled bool
}

// unrestricted reports whether an action was decided, and not by a clause that denies or escalates.
func (a Answer) unrestricted() bool {
	return a.Outcome == client.Permit || a.Code == decide.CodeRequiresHuman ||
		a.Code == decide.CodeDefault && !decide.NamesRestriction(a.Reason)
}

var errOldServer = errors.New("the server does not know an action's workspace, links or withheld secrets: upgrade the server first")

var strictness = []client.Outcome{client.Permit, client.Escalate, client.Deny, client.Error}

func failure(err error) Answer { return Answer{Outcome: client.Error, Reason: err.Error(), Cause: err} }

// Decide answers a call. Any failure is the outcome client.Error. A permit has been charged to its budgets,
// unless the gate is a shadow, and no other answer has.
func (g *Gate) Decide(ctx context.Context, call Call) Answer {
	record := g.recorder.Load()
	answer := g.decide(ctx, call, record != nil)
	if record != nil {
		answer.Unrecorded = record.write(ctx, g, call, answer)
	}
	if answer.Outcome != client.Permit {
		if err := g.GiveBack(ctx, answer); err != nil {
			return failure(fmt.Errorf("%s, and %w", answer.Reason, err))
		}
		answer.charges = nil
	}
	return answer
}

// Try is Decide for a call that will not be made, so it charges and records nothing.
func (g *Gate) Try(ctx context.Context, call Call) Answer { return g.decide(ctx, call, true) }

// Served reports whether the gate asks a server.
func (g *Gate) Served() bool { return g.client != nil }

func (g *Gate) decide(ctx context.Context, call Call, shadow bool) Answer {
	parts, guesses, err := call.parts()
	if err != nil {
		return failure(err)
	}
	total := len(parts) + len(guesses)
	// A guess that counts goes with the actions, so that they are not charged in vain.
	for i, one := range g.answers(ctx, guesses, client.BatchOptions{Probe: true}) {
		if one.Cause != nil {
			return one
		}
		if !one.unrestricted() {
			parts = append(parts, guesses[i])
		}
	}
	var strictest, all Answer
	for i, one := range g.answers(ctx, parts, client.BatchOptions{Together: true, Shadow: shadow}) {
		all.charges = append(all.charges, one.charges...)
		if one.Cause != nil {
			strictest = one
			continue
		}
		if shadow {
			all.decided = append(all.decided, decided{parts[i].raw, one})
		}
		// Unless the whole call is permitted, only a grant can charge an action.
		if one.Outcome == client.Escalate || one.budgeted {
			all.escalated, all.ruled = append(all.escalated, parts[i]), all.ruled || one.ruled || one.budgeted
		}
		if one.rank() > strictest.rank() {
			strictest = one
		}
	}
	strictest.escalated, strictest.ruled, strictest.decided = all.escalated, all.ruled, all.decided
	strictest.mixed, strictest.charges = len(all.escalated) < total, slices.Compact(all.charges)
	return strictest
}

// rank orders answers by strictness. One that was only left uncharged yields to the answer that caused that.
func (a Answer) rank() int {
	rank := 2 * slices.Index(strictness, a.Outcome)
	if a.Code == decide.CodeNotCharged {
		rank--
	}
	return rank
}

// answers stops after a batch in which a call failed.
func (g *Gate) answers(ctx context.Context, parts []part, o client.BatchOptions) (answers []Answer) {
	for len(answers) < len(parts) {
		if err := context.Cause(ctx); err != nil {
			return append(answers, failure(err))
		}
		rest := parts[len(answers):]
		if g.client == nil {
			answers = append(answers, g.local(rest[0].raw, o.Together))
			continue
		}
		failed := false
		for i, d := range g.client.CheckBatch(ctx, g.mandateID, batch(rest), o) {
			one := remote(d, rest[i].raw)
			answers, failed = append(answers, one), failed || one.Cause != nil
		}
		if failed {
			break
		}
	}
	return answers
}

func remote(d client.Decision, raw client.RawAction) Answer {
	answer := Answer{Outcome: d.Outcome, Code: d.Code, Reason: d.Reason, Clause: d.Clause, budgeted: len(d.Budgets()) > 0}
	if d.Code == client.CodeCallFailed || d.Code == client.CodeUnverified {
		answer.Cause = d.Err()
	}
	if d.Code == action.CodeInvalid && action.Parse(raw).Fault == nil {
		return failure(errOldServer)
	}
	if id := d.ChargeID(); id != "" {
		answer.charges = []string{id}
	}
	return answer
}

// local decides by the file. A guess spends nothing until it is known to count.
func (g *Gate) local(raw client.RawAction, spends bool) Answer {
	v := g.policy.Decide(action.Parse(raw), time.Now())
	if spends {
		v = v.Uncharged("a local file has no totals: have a server load the mandate, and give --mandate-id")
	}
	a := v.Answer()
	return Answer{
		Outcome: client.Outcome(a.Outcome), Code: a.Code, Reason: a.Reason, Clause: a.Clause,
		ruled: slices.ContainsFunc(v.Approvals, func(a *mandate.Approval) bool { return *a != mandate.Approval{Quorum: 1} }),
	}
}
