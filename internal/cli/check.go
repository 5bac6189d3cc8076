package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/writ/writ/client"
	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/mandate"
	"github.com/writ/writ/internal/wire"
	"github.com/writ/writ/internal/wire/display"
	"github.com/writ/writ/internal/wire/reply"
)

type checkCmd struct {
	Mandate   string `placeholder:"FILE" help:"A mandate in JSON or YAML. It is decided offline, unless --addr is on the command line."`
	MandateID string `name:"mandate-id" placeholder:"ID" help:"A mandate that the server has loaded."`
	Action    string `required:"" placeholder:"FILE" help:"The action, in JSON; - is standard input."`
	AttemptID string `name:"attempt-id" env:"-" placeholder:"ID" help:"Your id for one execution. For 15 minutes, the same check with it is not charged to a budget again."`
	Shared    bool   `name:"shared-signature" env:"-" help:"Ask a server for a receipt whose signature other answers may share."`
	JSON      bool   `name:"json" help:"Print the decision as JSON."`
	remote
}

func (c *checkCmd) Run(ctx context.Context, t *terminal, k *kong.Context) error {
	// What is typed outranks what the environment holds.
	if file, id := typed(k, "mandate"), typed(k, "mandate-id"); file && !id {
		c.MandateID = ""
	} else if id && !file {
		c.Mandate = ""
	}
	if (c.Mandate == "") == (c.MandateID == "") {
		return errors.New("give one of --mandate FILE and --mandate-id ID")
	}
	decide := c.offline
	if c.MandateID != "" || typed(k, "addr") {
		decide = c.online
	}
	d, err := decide(ctx, t)
	if bad, ok := errors.AsType[*badContent](err); ok {
		d = wire.DecisionJSON(&writv1.Decision{Outcome: writv1.Outcome_OUTCOME_ERROR, Code: bad.code, Reason: bad.Error()})
	} else if err != nil {
		return err
	}
	if !c.JSON {
		printDecision(t, d)
	} else if err := t.printJSON(d); err != nil {
		return err
	}
	return exitFor(d.Outcome)
}

// exitFor returns the exit status for an outcome.
func exitFor(outcome string) error {
	switch client.Outcome(outcome) {
	case client.Permit:
		return nil
	case client.Deny:
		return exitNo
	case client.Escalate:
		return exitEscalate
	default:
		return exitError
	}
}

func (c *checkCmd) offline(ctx context.Context, t *terminal) (none wire.PlainDecision, err error) {
	source, p, err := t.readMandate(ctx, c.Mandate)
	if err != nil {
		return none, err
	}
	text, err := t.readText(ctx, c.Action, action.MaxBytes)
	if err != nil {
		return none, err
	}
	if !p.Valid() && !c.JSON {
		printProblems(t.err, fileName(c.Mandate), source, reply.Validation(p, time.Now()).GetProblems())
	}
	a := action.Parse(text)
	v := p.Decide(a, time.Now()).Uncharged("a file has no totals: ask a server with --mandate-id, or see `writ explain`")
	return c.located(t, text, wire.DecisionJSON(reply.Decision(v, p.ID(), a))), nil
}

// located returns a decision, after it has shown a person the line of the action that was refused, if one was.
func (c *checkCmd) located(t *terminal, text []byte, d wire.PlainDecision) wire.PlainDecision {
	if !c.JSON {
		printActionFault(t.err, c.Action, text, d.Code)
	}
	return d
}

// printActionFault shows the place of an action's fault, if that is what the answer's code is about.
func printActionFault(w io.Writer, path string, text []byte, code string) {
	if fault := action.Parse(text).Fault; fault != nil && fault.Code == code && fault.Pos.Line > 0 {
		printProblems(w, fileName(path), text, []*writv1.Problem{{
			Severity: "error", Code: code, Message: fault.Reason, Line: fault.Pos.Line, Column: fault.Pos.Column,
		}})
	}
}

func (c *checkCmd) online(ctx context.Context, t *terminal) (none wire.PlainDecision, err error) {
	text, err := t.readText(ctx, c.Action, action.MaxBytes)
	if err != nil {
		return none, err
	}
	c.sharedSignature = c.Shared
	conn, err := c.dial(ctx, t)
	if err != nil {
		return none, err
	}
	defer conn.Close()
	if c.MandateID != "" {
		return c.located(t, text, plain(conn.CheckAttempt(ctx, c.MandateID, c.AttemptID, client.RawAction(text)))), nil
	}
	source, err := t.readText(ctx, c.Mandate, mandate.MaxBytes)
	if err != nil {
		return none, err
	}
	return c.located(t, text, plain(conn.CheckInline(ctx, source, client.RawAction(text)))), nil
}

func plain(d client.Decision) wire.PlainDecision {
	p := wire.DecisionJSON(&writv1.Decision{
		Code: d.Code, Reason: d.Reason, MandateRef: d.MandateID, Clause: d.Clause, ClauseNote: d.ClauseNote,
		ActionDigest: d.ActionDigest, Receipt: d.Receipt, ChargeId: d.ChargeID(), Budgets: d.Budgets(),
	})
	p.Outcome = string(d.Outcome)
	if d.Code == client.CodeCallFailed {
		p.Reason = explain(d.Err())
	}
	return p
}

// printProse is for a note, or a reason that may end in one. The label is never a user's text.
func printProse(w io.Writer, label, text string) { fmt.Fprintln(w, label+display.Indented(text)) }

func printDecision(t *terminal, d wire.PlainDecision) {
	printProse(t.out, d.Outcome+": ", d.Reason)
	for _, field := range [][2]string{{"mandate", d.MandateRef}, {"code", d.Code}, {"clause", d.Clause}} {
		if field[1] != "" {
			line(t.out, "  %-8s %s", field[0]+":", field[1])
		}
	}
	if !strings.Contains(d.Reason, strings.TrimSpace(d.ClauseNote)) {
		printProse(t.out, "  note:    ", d.ClauseNote)
	}
	for _, u := range d.Budgets {
		line(t.out, "  budget:  %s: %s before, %s with this, of %s", u.Budget, u.Before, u.After, strings.TrimSpace(u.Max+" "+u.Currency))
	}
	if d.ChargeID != "" {
		line(t.out, "  charge:  %s", d.ChargeID)
	}
	if d.Receipt != nil {
		line(t.out, "  receipt: verified, valid until %s (--json prints it)", d.Receipt.NotAfter)
	}
}
