package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/alecthomas/kong"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/types/known/timestamppb"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/service/catalog"
)

type statusCmd struct {
	remote
	Mandates string `placeholder:"DIR" help:"Also exit 1 unless the server runs exactly the mandates in this directory."`
	JSON     bool   `name:"json" help:"Print the status as JSON."`
}

func (c *statusCmd) Run(ctx context.Context, k *kong.Context, t *terminal) error {
	if c.Mandates == "" && typed(k, "mandates") { // as from a deploy job's unset variable
		return errors.New("--mandates needs a directory")
	}
	var wanted *catalog.Catalog
	if c.Mandates != "" {
		var err error
		if wanted, err = catalog.Open(c.Mandates, slog.New(slog.DiscardHandler)); err != nil {
			return err
		}
		if err := wanted.Status().Fault; err != nil {
			return fmt.Errorf("reading the mandates folder: %w", err)
		}
	}
	conn, err := c.dial(ctx, t)
	if err != nil {
		return err
	}
	defer conn.Close()
	status, err := writv1.NewAuditServiceClient(conn.Conn()).GetServerStatus(ctx, &writv1.GetServerStatusRequest{})
	if err != nil {
		return err
	}
	if wanted != nil {
		status.Concerns = append(status.Concerns, differences(status.GetMandates(), wanted.All(), c.Mandates)...)
	}
	if c.JSON {
		text, err := protojson.MarshalOptions{EmitDefaultValues: true}.Marshal(status)
		if err != nil {
			return err
		}
		if err := t.printJSON(json.RawMessage(text)); err != nil {
			return err
		}
	} else {
		printStatus(t, status)
	}
	if len(status.GetConcerns()) > 0 {
		return exitNo
	}
	return nil
}

// differences says how the mandates that a server runs differ from those in a directory.
func differences(running []*writv1.MandateStatus, wanted map[string]*policy.Policy, dir string) (found []string) {
	absent := maps.Clone(wanted)
	for _, m := range running {
		id := m.GetMandateId()
		delete(absent, id)
		switch p := wanted[id]; {
		case p == nil:
			found = append(found, fmt.Sprintf("the server runs mandate %q, which is not in %s", id, dir))
		case !p.Valid():
			found = append(found, fmt.Sprintf("mandate %q is invalid in %s: run writ validate", id, dir))
		case p.Digest() != m.GetMandateDigest():
			found = append(found, fmt.Sprintf("the server runs another version of mandate %q than the one in %s", id, dir))
		}
	}
	for _, id := range slices.Sorted(maps.Keys(absent)) {
		found = append(found, fmt.Sprintf("the server does not run mandate %q, which is in %s", id, dir))
	}
	return found
}

func printStatus(t *terminal, s *writv1.GetServerStatusResponse) {
	row := func(label, format string, args ...any) {
		line(t.out, "%-12s "+format, append([]any{label}, args...)...)
	}
	when := func(at *timestamppb.Timestamp) string { return at.AsTime().Format(time.RFC3339) }
	row("version", "%s", s.GetVersion())
	row("store", "%s, log %s", s.GetStore(), s.GetLogId())
	for _, g := range s.GetKeyGenerations() {
		use := "verifies"
		if g.GetSigns() {
			use = "signs"
		}
		row("keys", "generation %d, kid %s, %s", g.GetNumber(), g.GetKid(), use)
	}
	if at := s.GetCertificateExpiresAt(); at != nil {
		row("certificate", "expires at %s", when(at))
	}
	for _, f := range s.GetFreezes() {
		row("frozen", "%s %s, since %s", f.GetScope(), f.GetName(), when(f.GetSince()))
	}
	for _, m := range s.GetMandates() {
		state := "never expires"
		if !m.GetValid() {
			state = "invalid"
		} else if m.GetExpiresAt() != nil {
			state = "expires at " + when(m.GetExpiresAt())
		}
		row("mandate", "%s, digest %.12s, %s", m.GetMandateId(), cmp.Or(m.GetMandateDigest(), "none"), state)
		for _, p := range m.GetProblems() {
			row("", "  line %d: %s %s: %s", p.GetLine(), p.GetSeverity(), p.GetCode(), p.GetMessage())
		}
	}
	if len(s.GetConcerns()) == 0 {
		line(t.out, "Nothing needs attention.")
		return
	}
	line(t.out, "Needs attention:")
	for _, concern := range s.GetConcerns() {
		line(t.out, "  - %s", concern)
	}
}
