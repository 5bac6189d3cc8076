package cli

import (
	"bytes"
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/writ/writ/client"
	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/audit"
)

type auditCmd struct {
	Search     auditSearchCmd     `cmd:"" help:"List requests and charges, with who approved and how they ended."`
	Changes    auditChangesCmd    `cmd:"" help:"List the changes to mandates, principals, issuers and keys."`
	Export     auditExportCmd     `cmd:"" help:"Export the whole log."`
	Checkpoint auditCheckpointCmd `cmd:"" help:"Print the signed checkpoint, to keep away from the server."`
	Verify     auditVerifyCmd     `cmd:"" help:"Verify an export offline. Exits 0 intact, 1 not, 3 error."`
}

type auditExportCmd struct {
	Out         string `placeholder:"FILE" help:"Write to this file, whole or not at all."`
	OmitContent bool   `help:"Leave out previews and comments, which may be personal data."`
	remote
}

func (c *auditExportCmd) Run(ctx context.Context, t *terminal) error {
	conn, err := c.dial(ctx, t)
	if err != nil {
		return err
	}
	defer conn.Close()
	return t.output(c.Out, func(w io.Writer) error { return c.export(ctx, conn, w) })
}

func (c *auditExportCmd) export(ctx context.Context, auditor *client.Client, w io.Writer) error {
	// A long log may take any time, so the timeout is on each part of it.
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(c.Timeout, func() { cancel(fmt.Errorf("the server sent nothing for %s", c.Timeout)) })
	defer silence.Stop()

	stream, err := writv1.NewAuditServiceClient(auditor.Conn()).Export(ctx, &writv1.ExportRequest{OmitContent: c.OmitContent})
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	file := audit.NewWriter(w)
	for {
		part, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return errors.New("the export ended before its checkpoint")
		}
		if err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
		silence.Stop()
		for _, entry := range part.GetEntries() {
			if err := file.Entry(entry.GetLeaf(), entry.GetContent()); err != nil {
				return err
			}
		}
		if part.GetCheckpoint() != "" {
			return file.Finish(part.GetCheckpoint())
		}
		silence.Reset(c.Timeout)
	}
}

type auditCheckpointCmd struct {
	Out string `placeholder:"FILE" help:"Write to this file."`
	remote
}

func (c *auditCheckpointCmd) Run(ctx context.Context, t *terminal) error {
	conn, err := c.dial(ctx, t)
	if err != nil {
		return err
	}
	defer conn.Close()
	reply, err := writv1.NewAuditServiceClient(conn.Conn()).GetCheckpoint(ctx, &writv1.GetCheckpointRequest{})
	if err != nil {
		return err
	}
	return t.output(c.Out, writing([]byte(reply.GetCheckpoint())))
}

type auditVerifyCmd struct {
	File           string `arg:"" help:"The export; - is standard input."`
	Checkpoint     string `placeholder:"FILE" help:"A checkpoint that was kept elsewhere. Without it, completeness is unproven."`
	Keys           string `placeholder:"FILE" help:"The server's keys. Without them, signatures are not checked."`
	CheckpointKeys string `placeholder:"FILE" help:"Keys to trust for the kept checkpoint alone, such as one that has been revoked since."`
	Approvals      bool   `help:"List each approval, with the passkey that made it."`
}

func (c *auditVerifyCmd) Run(ctx context.Context, t *terminal) error {
	opts, err := c.options(ctx, t)
	if err != nil {
		return err
	}
	file, err := t.open(c.File)
	if err != nil {
		return err
	}
	defer file.Close()
	summary, err := await(ctx, func() (audit.Summary, error) { return audit.Verify(file, opts) })
	if _, unread := errors.AsType[*fs.PathError](err); unread || ctx.Err() != nil {
		return cmp.Or(err, ctx.Err())
	}
	if err != nil {
		line(t.out, "not verified: %v", err)
		if errors.Is(err, audit.ErrOtherSigner) {
			line(t.err, "After a rotation, export the keys again. For a kept checkpoint whose key was revoked, see --checkpoint-keys.")
		}
		return exitNo
	}
	printSummary(t, summary)
	return nil
}

func (c *auditVerifyCmd) options(ctx context.Context, t *terminal) (opts audit.Options, err error) {
	if c.Checkpoint != "" {
		if opts.Checkpoint, err = t.readText(ctx, c.Checkpoint, maxSmallFile); err != nil {
			return opts, err
		}
		if len(bytes.TrimSpace(opts.Checkpoint)) == 0 {
			return opts, fmt.Errorf("%s holds no checkpoint", fileName(c.Checkpoint))
		}
	}
	if c.CheckpointKeys != "" && c.Checkpoint == "" {
		return opts, errors.New("--checkpoint-keys needs --checkpoint")
	}
	if opts.Keys, err = t.readOperatorKeys(ctx, c.Keys); err != nil {
		return opts, err
	}
	if opts.CheckpointKeys, err = t.readOperatorKeys(ctx, c.CheckpointKeys); err != nil {
		return opts, err
	}
	if c.Approvals {
		opts.Approval = func(a audit.Approval) {
			with := "an API key"
			if a.CredentialID != "" {
				with = "passkey " + a.CredentialID
			}
			line(t.out, "entry %d, %s: %s approved %s with %s (caller %s, mandate %s, action %s, effects %s)",
				a.Index, a.Time, a.Actor, a.RequestID, with, a.Caller, a.MandateID, a.ActionDigest, a.EffectsDigest)
		}
	}
	last := time.Now()
	opts.Progress = func(entries int64) {
		if time.Since(last) >= 2*time.Second {
			last = time.Now()
			line(t.err, "%d entries so far", entries)
		}
	}
	return opts, nil
}

// readOperatorKeys returns no keys only if there is no path.
func (t *terminal) readOperatorKeys(ctx context.Context, path string) (public []ed25519.PublicKey, _ error) {
	if path == "" {
		return nil, nil
	}
	keys, err := t.readKeys(ctx, path)
	if err != nil {
		return nil, err
	}
	for _, key := range keys {
		if key.IsOperator() {
			public = append(public, key.Public)
		}
	}
	if len(public) == 0 {
		return nil, fmt.Errorf("%s holds no operator key", fileName(path))
	}
	return public, nil
}

func printSummary(t *terminal, s audit.Summary) {
	line(t.out, "verified: %s, matching the export's own checkpoint", count(s.Entries, "entry", "entries"))
	line(t.out, "Approvals: %d by passkey, with valid assertions, and %d by API key.", s.ByPasskey, s.ByKey)
	if s.Signed {
		line(t.out, "Signatures are valid.")
	} else {
		line(t.out, "Signatures were not checked: give --keys.")
	}
	switch {
	case s.Anchored < 0:
		line(t.out, "Completeness is unproven: give --checkpoint, with one that was kept away from the server.")
	case s.Anchored < s.Entries:
		line(t.out, "The kept checkpoint covers the first %d. Completeness is unproven for the %d after it.", s.Anchored, s.Entries-s.Anchored)
	default:
		line(t.out, "The kept checkpoint covers every entry.")
	}
}
