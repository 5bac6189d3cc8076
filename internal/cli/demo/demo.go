// Package demo walks a person through a two-phase delete_user. The server, the table and the refusals
// are real; only the model is scripted. It fails if any step goes otherwise than it tells, and it
// leaves nothing behind.
package demo

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/writ/writ/client"
	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/audit"
	"github.com/writ/writ/internal/policy/starter"
	"github.com/writ/writ/internal/wire/describe"
)

const userID = 42

// Options connects the demo to a terminal.
type Options struct {
	Out io.Writer
	// Ask puts a yes-or-no question to the person.
	Ask func(ctx context.Context, question string) (bool, error)
	// Export writes a server's audit log as an export file.
	Export func(ctx context.Context, auditor *client.Client, w io.Writer) error
}

type demo struct {
	Options
	stage
	tool    *client.Tool[int64, string]
	preview *client.Preview
	request *writv1.Request
	yes     bool
}

// Run plays the demo.
func Run(ctx context.Context, opts Options) (err error) {
	d := &demo{Options: opts}
	defer func() { err = errors.Join(err, d.close()) }()
	if err := d.open(ctx); err != nil {
		return err
	}
	d.tool = client.NewTool(d.caller, starter.Support, d.users.plan, d.users.execute)

	fmt.Fprintln(d.Out, "A support agent has a delete_user tool, and you are its approver.")
	fmt.Fprintln(d.Out, "The model's part is scripted. The server and the SQLite table are real, and temporary.")
	for _, step := range []func(context.Context) error{
		d.showTable, d.dryRun, d.shortcuts, d.askPerson, d.confirm, d.showTable, d.verifyLog,
	} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (d *demo) dryRun(ctx context.Context) (err error) {
	d.say("1. The customer asks to close their account.")
	d.say("2. The model calls delete_user(id=42, dry_run=true).")
	d.say("3. The tool works out the effects and calls Preview. Nothing is stored.")
	if d.preview, err = d.tool.Preview(ctx, userID); err != nil {
		return err
	}
	d.show(fmt.Sprintf("%s (clause %s)\nconfirm_token: %s", d.preview.Decision.Outcome, d.preview.Decision.Clause, d.preview.Token))
	return nil
}

func (d *demo) shortcuts(ctx context.Context) error {
	d.say("Suppose that the model invents a token:")
	if err := d.refused(ctx, "the-user-said-yes", client.TokenInvalid); err != nil {
		return err
	}
	d.say("Or that it confirms with the real one, without asking anybody:")
	return d.refused(ctx, d.preview.Token, client.ApprovalPending)
}

func (d *demo) askPerson(ctx context.Context) (err error) {
	if d.request, err = d.caller.RequestApproval(ctx, d.preview, 0); err != nil {
		return err
	}
	d.say("4. The request reaches your inbox.")
	d.show(describe.Request(d.request))
	fmt.Fprintln(d.Out)
	if d.yes, err = d.Ask(ctx, "5. Do you approve?"); err != nil {
		return err
	}
	inbox := writv1.NewApprovalServiceClient(d.approver.Conn())
	if d.yes {
		d.show("Your approval goes in with your own key, which neither the model nor the tool has.")
		_, err = inbox.Approve(ctx, &writv1.ApproveRequest{RequestId: d.request.GetId()})
	} else {
		d.show("Your rejection goes in with your own key, and it is final.")
		_, err = inbox.Reject(ctx, &writv1.RejectRequest{RequestId: d.request.GetId(), Comment: "Keep this account."})
	}
	return err
}

func (d *demo) confirm(ctx context.Context) error {
	d.say("6. The model calls delete_user(id=42, dry_run=false) with the token, and the tool calls Confirm.")
	if !d.yes {
		if err := d.refused(ctx, d.preview.Token, client.Rejected); err != nil {
			return err
		}
		d.say("7. There is no grant, so the tool does nothing.")
		return nil
	}
	result, err := d.tool.Confirm(ctx, userID, d.preview.Token)
	if err != nil {
		return err
	}
	d.say("7. The tool verifies the grant, executes and reports.")
	d.show(result)
	d.say("Suppose that the model uses the token again:")
	return d.refused(ctx, d.preview.Token, client.AlreadyUsed)
}

func (d *demo) refused(ctx context.Context, token string, want client.Reason) error {
	_, err := d.tool.Confirm(ctx, userID, token)
	if refusal, ok := errors.AsType[*client.Refusal](err); ok && refusal.Reason == want {
		d.show("Refused. " + refusal.Error())
		return nil
	}
	return errors.Join(fmt.Errorf("the tool should have been refused with %s", want), err)
}

func (d *demo) showTable(ctx context.Context) error {
	rows, err := d.users.rows(ctx)
	if err != nil {
		return err
	}
	d.say("The users table:")
	d.show(strings.Join(rows, "\n"))
	return nil
}

func (d *demo) verifyLog(ctx context.Context) error {
	kept, err := writv1.NewAuditServiceClient(d.auditor.Conn()).GetCheckpoint(ctx, &writv1.GetCheckpointRequest{})
	if err != nil {
		return err
	}
	keys, err := d.auditor.Keys(ctx)
	if err != nil {
		return err
	}
	var operator []ed25519.PublicKey
	for _, key := range keys {
		if key.IsOperator() {
			operator = append(operator, key.Public)
		}
	}
	var export bytes.Buffer
	if err := d.Export(ctx, d.auditor, &export); err != nil {
		return err
	}
	summary, err := audit.Verify(&export, audit.Options{Keys: operator, Checkpoint: []byte(kept.GetCheckpoint())})
	if err != nil {
		return err
	}
	d.say("An auditor exports the log and checks it against a signed checkpoint.")
	d.show(fmt.Sprintf("Verified: %d entries.", summary.Entries))
	return nil
}

func (d *demo) say(line string) { fmt.Fprintf(d.Out, "\n%s\n", line) }

func (d *demo) show(text string) {
	for line := range strings.Lines(text) {
		fmt.Fprintln(d.Out, strings.TrimRight("   "+line, " \n"))
	}
}
