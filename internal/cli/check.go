package cli

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/writ/writ/client"
	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/mandate"
	"github.com/writ/writ/internal/wire"
	"github.com/writ/writ/internal/wire/reply"
)

type checkCmd struct {
	Mandate   string `placeholder:"FILE" help:"A mandate in JSON or YAML. It is decided offline, unless --addr is on the command line."`
	MandateID string `name:"mandate-id" placeholder:"ID" help:"A mandate that the server has loaded."`
	Action    string `required:"" placeholder:"FILE" help:"The action, in JSON; - is standard input."`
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
	return wire.DecisionJSON(reply.Decision(p.Decide(a, time.Now()), p.ID(), a)), nil
}

func (c *checkCmd) online(ctx context.Context, t *terminal) (none wire.PlainDecision, err error) {
	text, err := t.readText(ctx, c.Action, action.MaxBytes)
	if err != nil {
		return none, err
	}
	conn, err := c.dial(ctx, t)
	if err != nil {
		return none, err
	}
	defer conn.Close()
	if c.MandateID != "" {
		return plain(conn.Check(ctx, c.MandateID, client.RawAction(text))), nil
	}
	source, err := t.readText(ctx, c.Mandate, mandate.MaxBytes)
	if err != nil {
		return none, err
	}
	return plain(conn.CheckInline(ctx, source, client.RawAction(text))), nil
}

func plain(d client.Decision) wire.PlainDecision {
	p := wire.DecisionJSON(&writv1.Decision{
		Code: d.Code, Reason: d.Reason, MandateRef: d.MandateID, Clause: d.Clause, ClauseNote: d.ClauseNote,
		ActionDigest: d.ActionDigest, Receipt: d.Receipt,
	})
	p.Outcome = string(d.Outcome)
	if d.Code == client.CodeCallFailed {
		p.Reason = explain(d.Err())
	}
	return p
}

func printDecision(t *terminal, d wire.PlainDecision) {
	line(t.out, "%s: %s", d.Outcome, d.Reason)
	for _, field := range [][2]string{{"mandate", d.MandateRef}, {"code", d.Code}, {"clause", d.Clause}} {
		if field[1] != "" {
			line(t.out, "  %-8s %s", field[0]+":", field[1])
		}
	}
	if !strings.Contains(d.Reason, d.ClauseNote) {
		line(t.out, "  note:    %s", d.ClauseNote)
	}
	if d.Receipt != nil {
		line(t.out, "  receipt: verified, valid until %s (--json prints it)", d.Receipt.NotAfter)
	}
}
