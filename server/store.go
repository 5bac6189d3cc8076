package server

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/writ/writ/internal/service"
	"github.com/writ/writ/internal/service/keyring"
	"github.com/writ/writ/internal/service/telemetry"
	"github.com/writ/writ/internal/service/upkeep"
	"github.com/writ/writ/internal/store"
	"github.com/writ/writ/internal/store/locate"
)

// warnIfUnwritable names the cause ahead of a start that would not. With no standby to confirm a commit, a
// migration waits without end, and any other write ends in a bare timeout.
func (s *Server) warnIfUnwritable(ctx context.Context, site store.Site) {
	ctx, cancel := context.WithTimeout(ctx, upkeep.ReadWithin)
	defer cancel()
	if err := site.Writable(ctx); err != nil && ctx.Err() == nil {
		s.cfg.Logger.Warn("the store takes no writes, so the start may wait or be refused",
			"store", site.Name(), "error", err)
	}
}

// openStore opens the store and the keys that belong to it. If it succeeds, the store is the caller's to close.
func (s *Server) openStore(ctx context.Context, name string) (*store.Store, *keyring.Ring, error) {
	keys, err := keyring.Load(s.cfg.DataDir)
	if err != nil && !errors.Is(err, keyring.ErrNoKeys) {
		return nil, nil, err
	}
	if err := os.MkdirAll(s.cfg.DataDir, 0o700); err != nil {
		return nil, nil, fmt.Errorf("making the data directory: %w", err)
	}
	db, err := locate.Open(ctx, s.cfg.Store)
	if err == nil && keys == nil {
		if keys, err = firstKeys(ctx, s.cfg.DataDir, db); err != nil {
			return nil, nil, errors.Join(fmt.Errorf("%s: %w", name, err), db.Close())
		}
	}
	return db, keys, err
}

// firstKeys makes keys only for a store that will take them. Any others would stand where the real ones
// have to be restored.
func firstKeys(ctx context.Context, dataDir string, db *store.Store) (*keyring.Ring, error) {
	claimed, err := db.View(ctx).Claimed()
	if err != nil {
		return nil, err
	}
	if claimed {
		keys, err := keyring.Load(dataDir) // a server with the same folder may just have made them
		if errors.Is(err, keyring.ErrNoKeys) {
			err = fmt.Errorf("%w (%s has no keys: restore or copy them there)", store.ErrOtherKeys, dataDir)
		}
		return keys, err
	}
	if err := db.TryWrite(ctx); err != nil {
		return nil, err
	}
	made, err := keyring.Init(dataDir)
	if err == nil {
		// After any other failure the store may have taken them, so they stay.
		if err = db.Claim(ctx, made.Fingerprint); errors.Is(err, store.ErrOtherKeys) {
			return nil, errors.Join(err, keyring.Discard(dataDir, made))
		}
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	return keyring.Load(dataDir)
}

func watchKeys(svc *service.Service) {
	const help = "1 while the keys folder has a fault, or another replica has different keys of one generation."
	svc.Metrics().Gauge("writ_key_fault", help, nil, func(emit telemetry.Emit) {
		if svc.Upkeep().KeyFault() != nil {
			emit(1)
		} else {
			emit(0)
		}
	})
}
