package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/user"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/alecthomas/kong"

	"github.com/writ/writ/internal/document/credential"
	"github.com/writ/writ/internal/store"
	"github.com/writ/writ/internal/store/locate"
)

const (
	maxReasonBytes = 4 << 10
	// askWithin bounds the question of which servers use a store.
	askWithin = 4 * time.Second
)

// storeFlags is for the commands that work on a server's store directly.
type storeFlags struct {
	dataFlag
	Store string `placeholder:"URL" help:"The store, as the server is given it; SQLite in the data directory by default."`
}

const storeAdvice = "give the --data or --store that the server has"

func (f storeFlags) address() string { return cmp.Or(f.Store, locate.Default(f.Data)) }

// withStore runs use on a store that a server has used. A change to any other would seem to work, and do nothing.
// It names the store on standard error, which leaves standard output to the answer.
func (f storeFlags) withStore(ctx context.Context, t *terminal, use func(*store.Store, store.Site) error) (err error) {
	address := f.address()
	if locate.Absent(address) {
		return fmt.Errorf("there is no store at %s: %s", strings.TrimPrefix(address, "sqlite:"), storeAdvice)
	}
	site, err := locate.Site(address)
	if err != nil {
		return err
	}
	defer site.Close()
	db, err := locate.Open(ctx, address)
	if err != nil {
		return fmt.Errorf("%s: %w", site.Name(), withCause(ctx, site, err))
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	head, err := db.View(ctx).Head()
	if err != nil {
		return fmt.Errorf("%s: %w", site.Name(), err)
	}
	nameStore(t, site, head.LogID, head.Tree.Size())
	if claimed, err := db.View(ctx).Claimed(); err != nil || !claimed {
		return cmp.Or(err, errors.New("no server has ever used that store: "+storeAdvice))
	}
	return withCause(ctx, site, use(db, site))
}

// withCause adds why the store takes no writes, where a write that was tried shows only a timeout.
func withCause(ctx context.Context, site store.Site, err error) error {
	const lockTimeout = "55P03" // which is how opening fails behind a commit that waits
	var refusal interface{ SQLState() string }
	locked := errors.As(err, &refusal) && refusal.SQLState() == lockTimeout
	if !locked && !errors.Is(err, store.ErrUnavailable) {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, askWithin)
	defer cancel()
	if cause := site.Writable(ctx); cause != nil {
		return fmt.Errorf("%w (%w)", err, cause)
	}
	return err
}

func nameStore(t *terminal, site store.Site, logID string, entries int64) {
	line(t.err, "The store is %s, and its log %s has %s.", site.Name(), logID, count(entries, "entry", "entries"))
}

// servers returns those that use the store, and warns if it finds none. That is no failure, since a store
// may be changed or copied while its servers are stopped.
func servers(ctx context.Context, t *terminal, site store.Site) []store.Presence {
	ctx, cancel := context.WithTimeout(ctx, askWithin)
	defer cancel()
	running, err := site.Servers(ctx)
	if err != nil {
		line(t.err, "writ: warning: it is not known whether any server uses this store: %v", err)
		return nil
	}
	if len(running) == 0 {
		line(t.err, "writ: warning: no running server uses this store: if one is running, %s", storeAdvice)
	}
	return running
}

// warnOfEmptyStore is for a WRIT_STORE that a template or a secret failed to fill in.
func warnOfEmptyStore(t *terminal, parsed *kong.Context) {
	const warning = "WRIT_STORE is set but empty, so the store is SQLite in the data directory, which no other machine shares"
	if value, set := os.LookupEnv("WRIT_STORE"); !set || value != "" || typed(parsed, "store") ||
		!slices.ContainsFunc(parsed.Flags(), func(f *kong.Flag) bool { return f.Name == "store" }) {
		return
	}
	if parsed.Command() == "serve" { // whose standard error is a log
		slog.New(slog.NewJSONHandler(t.err, nil)).Warn(warning)
	} else {
		line(t.err, "writ: warning: %s", warning)
	}
}

type reasonFlag struct {
	Reason string `placeholder:"TEXT" help:"Why, for the audit log."`
}

// operator names the user of this process, with a colon that no principal's name can hold.
func (f reasonFlag) operator() (store.Operator, error) {
	if len(f.Reason) > maxReasonBytes || !utf8.ValidString(f.Reason) {
		return store.Operator{}, errors.New("--reason must be UTF-8 text of at most 4 KiB")
	}
	if what, found := credential.InText(f.Reason); found {
		return store.Operator{}, fmt.Errorf("--reason holds what looks like %s, which the audit log must not keep", what)
	}
	name := strconv.Itoa(os.Getuid())
	if u, err := user.Current(); err == nil {
		name = strings.ToValidUTF8(u.Username, "?")
	}
	return store.Operator{Name: "operator:" + name, Reason: f.Reason, At: time.Now()}, nil
}
