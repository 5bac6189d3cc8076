package upkeep

import (
	"context"
	"errors"
	"slices"
)

// KeyFault says what is wrong with the keys folder, and whether another running server has different keys
// of one generation. It never waits.
func (k *Keeper) KeyFault() error { return errors.Join(k.keysFolder.get(), k.keysDiffer.get()) }

func (k *Keeper) reloadKeys() error {
	before := k.cfg.Keys.Keys().Sets
	err := k.cfg.Keys.Reload()
	k.keysFolder.set(err)
	if after := k.cfg.Keys.Keys().Sets; !slices.Equal(before, after) {
		ids := make([]int, len(after))
		for i, set := range after {
			ids[i] = set.ID
		}
		k.cfg.Log.Info("keys reloaded", "generations", ids)
		k.NoteRules()
	}
	return err
}

// claimKeys records the keys' fingerprints in the store, unless it has them already.
func (k *Keeper) claimKeys(ctx context.Context) error {
	fingerprints := k.cfg.Keys.Keys().Fingerprints
	if len(fingerprints) == 0 || slices.Equal(fingerprints, k.claimed) {
		return nil
	}
	// A generation that was copied under a second number is claimed once.
	if err := k.cfg.Store.Claim(ctx, slices.Compact(slices.Sorted(slices.Values(fingerprints)))...); err != nil {
		return err
	}
	k.claimed = fingerprints
	return nil
}
