package audit

import (
	"bufio"
	"bytes"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"strconv"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/writ/writ/internal/document/canonjson"
)

const (
	// maxLineBytes leaves room for the largest action, escaped twice.
	maxLineBytes  = 16 << 20
	progressEvery = 10_000
)

// Options says what an export is verified against.
type Options struct {
	// Keys are the operator's. Without them signatures are not checked.
	Keys []ed25519.PublicKey
	// Checkpoint is one that was kept away from the server. Without it completeness is unproven.
	Checkpoint []byte
	// CheckpointKeys, if any, are trusted for Checkpoint in place of Keys. A key that has been revoked
	// since can so vouch for what was kept in its time, and for nothing else.
	CheckpointKeys []ed25519.PublicKey
	// Progress, if set, is told the count of entries now and then.
	Progress func(entries int64)
	// Approval, if set, is told of each approval in turn. That stands only if Verify then succeeds.
	Approval func(Approval)
}

// Summary is what a verified export showed.
type Summary struct {
	Entries int64
	// Signed is set when the checkpoints' signatures were checked.
	Signed bool
	// Anchored is how many entries the kept checkpoint covers, or -1 without one.
	Anchored int64
	// ByPasskey counts the approvals whose assertions were checked, and ByKey those that have none.
	ByPasskey, ByKey int64
}

// Verify checks an export, one line at a time.
func Verify(r io.Reader, opts Options) (Summary, error) {
	v := verification{Options: opts, kept: Checkpoint{Size: -1}, passkeys: enrolments{}}
	if opts.Checkpoint != nil {
		text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), opts.Checkpoint)
		keys := opts.Keys
		if len(opts.CheckpointKeys) > 0 {
			keys = opts.CheckpointKeys
		}
		if err == nil {
			v.kept, err = OpenCheckpoint(string(text), keys)
		}
		if err != nil {
			return Summary{}, fmt.Errorf("the kept checkpoint: %w", err)
		}
	}
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, maxLineBytes)
	for n := 1; lines.Scan(); n++ {
		if err := v.line(lines.Bytes()); err != nil {
			return Summary{}, fmt.Errorf("line %d: %w", n, err)
		}
	}
	if err := lines.Err(); err != nil {
		return Summary{}, fmt.Errorf("after %d entries: %w", v.tree.Size(), err)
	}
	if !v.closed {
		return Summary{}, fmt.Errorf("the export is truncated: it ends after %d entries with no checkpoint", v.tree.Size())
	}
	return Summary{Entries: v.tree.Size(), Signed: len(opts.Keys) > 0, Anchored: v.kept.Size, ByPasskey: v.byPasskey, ByKey: v.byKey}, nil
}

type verification struct {
	Options
	kept   Checkpoint
	tree   Tree
	closed bool
	buf    []byte

	passkeys         enrolments
	byPasskey, byKey int64
}

func (v *verification) line(text []byte) error {
	if len(bytes.TrimSpace(text)) == 0 {
		return nil
	}
	if v.closed {
		return errors.New("something follows the checkpoint, which does not cover it")
	}
	line, err := canonjson.Parse(text)
	if err != nil {
		return fmt.Errorf("it is edited, truncated or not an audit export: %w", err)
	}
	checkpoint, isCheckpoint := line.Get("checkpoint")
	leaf, isEntry := line.Get("leaf")
	content, hasContent := line.Get("content")
	switch {
	case isCheckpoint && len(line.Members) == 1:
		return v.close(checkpoint.Text)
	case isEntry && hasContent && len(line.Members) == 2:
		if digest, _ := leaf.Get("content_digest"); digest.Text != canonjson.Digest(contentPrefix, content) {
			return errors.New("the entry or its content was edited: they do not match")
		}
		return v.entry(leaf)
	case isEntry && len(line.Members) == 1:
		return v.entry(leaf)
	}
	return errors.New("it is neither an entry nor a checkpoint")
}

func (v *verification) entry(leaf canonjson.Value) error {
	if index, _ := leaf.Get("index"); index.Text != strconv.FormatInt(v.tree.Size(), 10) {
		return fmt.Errorf("entry %d belongs here: it was removed or entries were reordered", v.tree.Size())
	}
	if err := v.event(leaf); err != nil {
		return err
	}
	v.buf = canonjson.Append(v.buf[:0], leaf)
	v.tree.Append(v.buf)
	if v.tree.Size() == v.kept.Size && v.tree.Root() != v.kept.Root {
		return fmt.Errorf("the first %d entries do not match the kept checkpoint: one was edited, or this is another log", v.kept.Size)
	}
	if v.Progress != nil && v.tree.Size()%progressEvery == 0 {
		v.Progress(v.tree.Size())
	}
	return nil
}

func (v *verification) event(leaf canonjson.Value) error {
	switch textOf(leaf, "event") {
	case Enrolled:
		return v.passkeys.add(leaf)
	case Approved:
		a, err := v.passkeys.approval(v.tree.Size(), leaf)
		if err != nil {
			return err
		}
		if a.CredentialID != "" {
			v.byPasskey++
		} else {
			v.byKey++
		}
		if v.Approval != nil {
			v.Approval(a)
		}
	}
	return nil
}

func (v *verification) close(text string) error {
	own, err := OpenCheckpoint(text, v.Keys)
	switch size := v.tree.Size(); {
	case err != nil:
		return fmt.Errorf("the export's checkpoint: %w", err)
	case own.Size != size:
		return fmt.Errorf("the checkpoint covers %d entries and the export has %d: it was truncated or added to", own.Size, size)
	case own.Root != v.tree.Root():
		return errors.New("the entries do not match the checkpoint: one was edited")
	case v.kept.Size >= 0 && v.kept.LogID != own.LogID:
		return errors.New("the kept checkpoint is of another log")
	case v.kept.Size > size:
		return fmt.Errorf("the kept checkpoint covers %d entries and the export has %d: the log was truncated", v.kept.Size, size)
	}
	v.closed = true
	return nil
}
