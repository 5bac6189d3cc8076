package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/writ/writ/client"
	"github.com/writ/writ/internal/policy/action"
)

type verifyCmd struct {
	Receipt       string `required:"" placeholder:"FILE" help:"A receipt, a grant, or the output of \"writ check --json\"."`
	Action        string `required:"" placeholder:"FILE" help:"The action that it must be for."`
	Keys          string `required:"" placeholder:"FILE" help:"The trusted keys, as \"writ keys export\" writes them."`
	MandateID     string `name:"mandate-id" placeholder:"ID" help:"The mandate that must have decided."`
	MandateDigest string `placeholder:"HEX" help:"That mandate's digest, instead of its id or as well."`
	Effects       string `placeholder:"FILE" help:"The effects that a grant must approve, in JSON. It implies --grant-only."`
	GrantOnly     bool   `help:"Refuse a permit receipt, which involves no person."`
	AllowInline   bool   `help:"Accept a receipt under an inline mandate. It needs --mandate-digest."`
}

func (c *verifyCmd) Run(ctx context.Context, t *terminal) error {
	if c.MandateID == "" && c.MandateDigest == "" {
		return errors.New("give --mandate-id or --mandate-digest, to say whose permit counts")
	}
	summary, err := c.verify(ctx, t)
	if errors.Is(err, client.ErrUnverified) {
		line(t.out, "%v", err)
		return exitNo
	}
	if err != nil {
		return err
	}
	line(t.out, "verified: %s", summary)
	return nil
}

func (c *verifyCmd) verify(ctx context.Context, t *terminal) (summary string, err error) {
	v := client.Verifier{
		MandateID: c.MandateID, MandateDigest: strings.ToLower(c.MandateDigest),
		AllowInline: c.AllowInline, GrantOnly: c.GrantOnly || c.Effects != "",
	}
	if v.Keys, err = t.readKeys(ctx, c.Keys); err != nil {
		return "", err
	}
	text, err := t.readText(ctx, c.Receipt, maxSmallFile)
	if err != nil {
		return "", err
	}
	r, g, err := client.ParseSigned(text)
	if err != nil {
		return "", fmt.Errorf("%s: %w", fileName(c.Receipt), err)
	}
	if text, err = t.readText(ctx, c.Action, action.MaxBytes); err != nil {
		return "", err
	}
	if g == nil {
		return fmt.Sprintf("a permit under %s, valid until %s", r.GetMandateRef(), r.GetNotAfter()), v.Receipt(r, client.RawAction(text))
	}
	effects, err := c.readEffects(ctx, t)
	if err != nil {
		return "", err
	}
	summary = fmt.Sprintf("a grant to %s under %s, approved by %s, valid until %s",
		g.GetCaller(), g.GetMandateRef(), strings.Join(g.GetApprovers(), ", "), g.GetNotAfter())
	if effects == nil {
		summary += "; its effects were not compared (see --effects)"
	}
	return summary, v.Grant(g, client.RawAction(text), effects)
}

func (c *verifyCmd) readEffects(ctx context.Context, t *terminal) (*client.Effects, error) {
	if c.Effects == "" {
		return nil, nil
	}
	text, err := t.readText(ctx, c.Effects, maxSmallFile)
	if err != nil {
		return nil, err
	}
	effects := new(client.Effects)
	if err := json.Unmarshal(text, effects, json.RejectUnknownMembers(true)); err != nil {
		return nil, fmt.Errorf("%s: expected an object of summary, items and state: %w", fileName(c.Effects), err)
	}
	return effects, nil
}
