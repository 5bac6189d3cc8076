package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// ErrOtherKeys says that the store was first used with keys that this server does not have.
var ErrOtherKeys = errors.New("the store belongs to other keys: every server that shares it needs the same keys folder")

// Claim records the fingerprints of this server's keys. It fails with ErrOtherKeys if the store
// knows some keys and none of these.
func (s *Store) Claim(ctx context.Context, fingerprints ...string) error {
	var known []string
	err := s.Update(ctx, func(tx *Tx) (err error) {
		if known, err = column[string](tx.View, `SELECT fingerprint FROM key_sets`); err != nil {
			return err
		}
		if len(known) > 0 && !slices.ContainsFunc(fingerprints, func(f string) bool { return slices.Contains(known, f) }) {
			return ErrOtherKeys
		}
		for _, f := range fingerprints {
			if !slices.Contains(known, f) {
				tx.stage(`INSERT INTO key_sets (fingerprint) VALUES ($1)`, f)
			}
		}
		return nil
	})
	if errors.Is(err, ErrOtherKeys) {
		return fmt.Errorf("%w (the store knows %v, and this server has %v)", err, known, fingerprints)
	}
	return err
}
