package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/writ/writ/client"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/identity/passkey"
	"github.com/writ/writ/internal/policy/starter"
	"github.com/writ/writ/internal/store"
	"github.com/writ/writ/internal/store/locate"
	"github.com/writ/writ/server"
)

const exampleApprover = "example-approver"

func exampleMandates(data string) string { return filepath.Join(data, "mandates") }

func exampleMandate(data, id string) string { return filepath.Join(exampleMandates(data), id+".yaml") }

func exampleAction(data, id string) string { return filepath.Join(data, "actions", id+".json") }

func exampleKey(data string, role identity.Role) string {
	return filepath.Join(data, string(role)+".key")
}

// installExamples adds only what is absent, so that edits survive a restart.
func installExamples(data string) error {
	for _, id := range starter.IDs() {
		if err := writeIfAbsent(exampleMandate(data, id), starter.Mandate(id)); err != nil {
			return err
		}
		if err := writeIfAbsent(exampleAction(data, id), starter.Action(id)); err != nil {
			return err
		}
	}
	for _, p := range []identity.Principal{
		{Name: "example-caller", Role: identity.Caller, Mandates: starter.IDs()},
		{Name: exampleApprover, Role: identity.Approver, Mandates: starter.IDs()},
		{Name: "example-auditor", Role: identity.Auditor},
	} {
		if err := addExamplePrincipal(data, p); err != nil {
			return err
		}
	}
	return nil
}

// addExamplePrincipal takes a key file as proof of an earlier run, so a removed principal stays removed.
func addExamplePrincipal(data string, p identity.Principal) error {
	keyFile := exampleKey(data, p.Role)
	if _, err := os.Lstat(keyFile); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	existing, err := identity.List(data)
	if err != nil || slices.ContainsFunc(existing, func(e *identity.Principal) bool { return e.Name == p.Name }) {
		return err
	}
	return addPrincipal(data, p, func(key []byte) error { return writeWhole(keyFile, writing(key)) })
}

func writeIfAbsent(path string, text []byte) error {
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return writeWhole(path, writing(text))
}

// inviteExample returns a fresh link for the example approver, or none if it is gone or has a passkey.
func (c *serveCmd) inviteExample(ctx context.Context, publicURL string) (link string, err error) {
	party, err := passkey.NewParty(publicURL)
	if err != nil {
		return "", err
	}
	all, err := identity.List(c.Data)
	i := slices.IndexFunc(all, func(p *identity.Principal) bool { return p.Name == exampleApprover })
	if i < 0 {
		return "", err
	}
	db, err := locate.Open(ctx, cmp.Or(c.Store, locate.Default(c.Data)))
	if err != nil {
		return "", err
	}
	defer db.Close()
	has, err := db.View(ctx).Credentials(store.Holder{Name: exampleApprover, ID: all[i].ID}, party.ID())
	if err != nil || len(has) > 0 {
		return "", err
	}
	secret, err := identity.Invite(c.Data, exampleApprover, time.Now().Add(24*time.Hour))
	return invitationLink(publicURL, secret), err
}

func (c *serveCmd) suggestPages(ctx context.Context, w io.Writer, publicURL string) {
	line(w, "")
	line(w, "Try a mandate in your browser: %s/try", publicURL)
	switch link, err := c.inviteExample(ctx, publicURL); {
	case err != nil:
		line(w, "There is no invitation to approve in your browser: %v", err)
	case link != "":
		line(w, "Enrol a passkey, to approve in your browser: %s", link)
	default:
		line(w, "Approve in your browser: %s/approvals", publicURL)
	}
}

func (c *serveCmd) suggest(ctx context.Context, w io.Writer, a server.Addresses) {
	var reach []string
	if a.GRPC != client.DefaultAddr {
		reach = append(reach, "--addr", a.GRPC)
	}
	if c.TLSCert != "" {
		reach = append(reach, "--ca-cert", c.TLSCert)
	} else if c.Insecure {
		reach = append(reach, "--insecure")
	}
	as := func(role identity.Role, words ...string) []string {
		return slices.Concat(words, []string{"--key-file", exampleKey(c.Data, role)}, reach)
	}
	check := func(id string) []string {
		return as(identity.Caller, "check", "--mandate-id", id, "--action", exampleAction(c.Data, id))
	}
	if a.PublicURL != "" {
		c.suggestPages(ctx, w, a.PublicURL)
	}
	line(w, "")
	line(w, "Try these in another terminal, from this directory:")
	type suggestion struct {
		what  string
		words []string
	}
	tries := []suggestion{
		{"A write inside the project is permitted", check(starter.Sandbox)},
		{"Deleting a user needs a person", check(starter.Support)},
		{"Edit a mandate and validate it; the server reloads it", []string{"validate", exampleMandate(c.Data, starter.Support)}},
		{"See an approver's inbox", as(identity.Approver, "pending")},
		{"Approve a deletion yourself, from preview to audit log", []string{"demo"}},
	}
	if c.RecordRefusals {
		tries = slices.Insert(tries, 2, suggestion{"See what was not permitted", as(identity.Auditor, "activity")})
	}
	for _, try := range tries {
		line(w, "")
		line(w, "  # %s", try.what)
		line(w, "  %s", shellLine(append([]string{os.Args[0]}, try.words...)))
	}
	line(w, "")
}

var plainWord = regexp.MustCompile(`^[\w./:@+-]+$`)

func shellLine(words []string) string {
	quoted := slices.Clone(words)
	for i, word := range words {
		if !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
