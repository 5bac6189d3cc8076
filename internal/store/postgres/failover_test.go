//go:build postgres

package postgres

import (
	"context"
	"database/sql"
	"errors"
	"testing"
	"time"

	"github.com/writ/writ/internal/store"
	"github.com/writ/writ/internal/store/postgres/pgtest"
)

// freeze is a write that finds nothing to do when it is repeated, as a retried Confirm does.
func freeze(t *testing.T, s *store.Store, caller string) error {
	_, err := s.SetFrozen(t.Context(), store.Target{Scope: "caller", Name: caller}, true, store.Operator{})
	return err
}

func frozen(t *testing.T, s *store.Store) (names string) {
	eventually(t, func() error {
		freezes, err := s.View(t.Context()).Freezes()
		names = ""
		for _, f := range freezes {
			names += f.Name
		}
		return err
	})
	return names
}

func TestPostgresFailsOverFromASilentPrimary(t *testing.T) {
	t.Parallel()
	old := pgtest.Start(t)
	address := old.NewDatabase(t)
	standby := old.Standby(t)
	other := pool(must(parse(through(address, old, standby.Addr()))), 1)
	defer other.Close()
	address = through(address, old, silentHost(t), old.Addr(), silentHost(t), standby.Addr())
	var s *store.Store
	eventually(t, func() (err error) { s, err = Open(t.Context(), address); return err })
	defer s.Close()
	eventually(t, func() error { return freeze(t, s, "a") })

	config := must(parse(address))
	heard := listening(t, config)
	hears(t, heard, store.AnyRequest)
	db := pool(config, readers, always, serving)
	defer db.Close()
	idle := make([]*sql.Conn, readers)
	for i := range idle {
		eventually(t, func() (err error) { idle[i], err = db.Conn(t.Context()); return err })
	}
	for _, conn := range idle {
		conn.Close()
	}

	defer old.Hang(t)()
	standby.Promote(t)
	standby.Standby(t)
	eventually(t, func() error { return freeze(t, s, "b") })
	if got := frozen(t, s); got != "ab" {
		t.Errorf("after the failover, the freezes are %q", got)
	}
	// The listener moves by itself, and then no call waits on a connection to the old primary.
	eventually(t, func() error {
		if _, err := other.ExecContext(t.Context(), notify, "moved"); err != nil {
			return err
		}
		for len(heard) > 0 {
			if <-heard == "moved" {
				return nil
			}
		}
		return errors.New("the listener did not move")
	})
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	if _, err := db.ExecContext(ctx, `SELECT 1`); err != nil {
		t.Errorf("a pool still waits for the old primary: %v", err)
	}
}

func TestPostgresAcknowledgesOnlyWhatTheStandbyHas(t *testing.T) {
	t.Parallel()
	cluster := pgtest.Start(t)
	// This would hide the warning.
	address := cluster.NewDatabase(t) + "&client_min_messages=error&connect_timeout=600"
	standby := cluster.Standby(t)
	s := must(Open(t.Context(), address))
	defer s.Close()
	eventually(t, func() error { return freeze(t, s, "a") })
	standby.Stop()

	// The second write finds the first, which the primary has, and must not vouch for it.
	for _, write := range []string{"a write", "its retry"} {
		result := make(chan error, 1)
		eventually(t, func() error {
			go func() { result <- freeze(t, s, "b") }()
			cancelled := false
			for len(result) == 0 {
				cancelled = cluster.CancelWaits(t) || cancelled
			}
			if err := <-result; !errors.Is(err, store.ErrUnavailable) {
				t.Fatalf("%s with its wait cancelled: got %v", write, err)
			} else if !cancelled {
				return err // it ran out of time before it came to wait
			}
			return nil
		})
	}

	// A write that runs out of time is left waiting, where nobody can read it.
	eventually(t, func() error {
		if err := freeze(t, s, "c"); !errors.Is(err, store.ErrUnavailable) {
			t.Fatalf("a write that ran out of time: got %v", err)
		}
		time.Sleep(500 * time.Millisecond) // for a cancel to arrive, were one sent
		if got := frozen(t, s); got != "ab" {
			t.Fatalf("readers see the freezes %q", got)
		}
		if !cluster.CancelWaits(t) {
			return errors.New("no commit was left waiting")
		}
		return nil
	})

	standby.Restart()
	eventually(t, func() error { return freeze(t, s, "d") })
}
