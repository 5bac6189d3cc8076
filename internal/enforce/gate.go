package enforce

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/writ/writ/client"
	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/decide"
	"github.com/writ/writ/internal/policy/suite"
)

// MaxActions is the most actions that one call may have.
const MaxActions = 1024

// Gate decides calls under one mandate. It is safe for concurrent use.
type Gate struct {
	client    *client.Client
	mandateID string
	policy    *policy.Policy

	mu     sync.Mutex
	record io.Writer
}

// Remote returns a gate that asks a server, and verifies its receipts.
func Remote(c *client.Client, mandateID string) *Gate { return &Gate{client: c, mandateID: mandateID} }

// Local returns a gate that needs no server, and so can obtain no approval.
func Local(p *policy.Policy) *Gate { return &Gate{policy: p} }

// Shadow makes Decide append each action and its answer to record, as a case for "writ test".
// It leaves out an action that holds a credential, and one that got no answer.
func (g *Gate) Shadow(record io.Writer) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.record = record
}

// OpenRecord opens a file for Shadow. It is private, since it holds arguments.
func OpenRecord(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
}

// Answer is the strictest decision over a call's actions. Only client.Permit lets the call go ahead.
type Answer struct {
	Outcome              client.Outcome
	Code, Reason, Clause string
	// Cause is the failure behind an error outcome, when no decision was had.
	Cause error
	// Unrecorded says why the shadow record could not be written.
	Unrecorded error

	escalated []client.RawAction
	// mixed is set when some action of the call did not escalate, so that no Confirm decides it again.
	mixed bool
	// ruled is set when a local mandate names who must approve an escalated action.
	ruled bool
}

// unrestricted reports whether an action was decided, and not by a clause that denies or escalates.
func (a Answer) unrestricted() bool {
	return a.Outcome == client.Permit || a.Code == decide.CodeRequiresHuman ||
		a.Code == decide.CodeDefault && !decide.NamesRestriction(a.Reason)
}

var errOldServer = errors.New("the server does not know an action's workspace: upgrade the server first, then the hook")

var strictness = []client.Outcome{client.Permit, client.Escalate, client.Deny, client.Error}

func failure(err error) Answer { return Answer{Outcome: client.Error, Reason: err.Error(), Cause: err} }

// Decide answers a call. Any failure is the outcome client.Error.
func (g *Gate) Decide(ctx context.Context, call Call) Answer {
	if n := len(call.Actions) + len(call.Guesses); len(call.Actions) == 0 || n > MaxActions {
		return failure(fmt.Errorf("the call comes to %d actions, and must have from 1 to %d", n, MaxActions))
	}
	var (
		strictest, all Answer
		seen           = map[string]bool{}
	)
	for i, a := range slices.Concat(call.Actions, call.Guesses) {
		raw, built := a.(client.RawAction)
		if !built {
			return failure(errors.New("an action did not come from Build"))
		}
		if seen[string(raw)] {
			continue
		}
		seen[string(raw)] = true
		one := g.decide(ctx, raw)
		if one.Cause != nil {
			return one
		}
		if i >= len(call.Actions) && one.unrestricted() {
			continue
		}
		if err := g.write(call.Summary, raw, one); err != nil {
			all.Unrecorded = err
		}
		if one.Outcome == client.Escalate {
			all.escalated, all.ruled = append(all.escalated, raw), all.ruled || one.ruled
		}
		if slices.Index(strictness, one.Outcome) > slices.Index(strictness, strictest.Outcome) {
			strictest = one
		}
	}
	strictest.escalated, strictest.ruled, strictest.Unrecorded = all.escalated, all.ruled, all.Unrecorded
	strictest.mixed = len(all.escalated) < len(seen)
	return strictest
}

func (g *Gate) decide(ctx context.Context, raw client.RawAction) Answer {
	if err := context.Cause(ctx); err != nil {
		return failure(err)
	}
	if g.client != nil {
		d := g.client.Check(ctx, g.mandateID, raw)
		answer := Answer{Outcome: d.Outcome, Code: d.Code, Reason: d.Reason, Clause: d.Clause}
		if d.Code == client.CodeCallFailed || d.Code == client.CodeUnverified {
			answer.Cause = d.Err()
		}
		if d.Code == action.CodeInvalid && strings.Contains(d.Reason, "workspace") && action.Parse(raw).Fault == nil {
			return failure(errOldServer)
		}
		return answer
	}
	v := g.policy.Decide(action.Parse(raw), time.Now())
	a := v.Answer()
	return Answer{
		Outcome: client.Outcome(a.Outcome), Code: a.Code, Reason: a.Reason, Clause: a.Clause,
		ruled: len(v.Approvals) > 0,
	}
}

func (g *Gate) write(name string, raw client.RawAction, answer Answer) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.record == nil {
		return nil
	}
	read := action.Parse(raw)
	if read.Fault != nil { // It could not be searched for a credential.
		return nil
	}
	if _, found := read.Credential(); found {
		return nil
	}
	// An Encoder writes a line at once, so lines from several processes do not mix.
	lines := json.NewEncoder(g.record)
	lines.SetEscapeHTML(false)
	return lines.Encode(suite.Record{
		Name: withoutSecret(name), Time: time.Now().UTC().Truncate(time.Second), Action: json.RawMessage(raw),
		Outcome: string(answer.Outcome), Clause: answer.Clause, Code: answer.Code,
	})
}
