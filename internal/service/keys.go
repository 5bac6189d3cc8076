package service

import (
	"context"
	"encoding/base64"
	"slices"
	"time"

	"google.golang.org/grpc/codes"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/receipt"
	"github.com/writ/writ/internal/service/keyring"
)

var errNoSigningKey = fail(codes.Unavailable, "the server has no key to sign with: its log says why")

// signing returns the generation of keys that signs at that time.
func (s *Service) signing(now time.Time) (*keyring.Set, error) {
	if set := s.cfg.Keys.Keys().Signing(now); set != nil {
		return set, nil
	}
	return nil, errNoSigningKey
}

// GetKeys returns the public keys of every generation that is not revoked. Anyone may ask.
func (s *Service) GetKeys() *writv1.GetKeysResponse {
	key := func(signer receipt.Signer, scope string) *writv1.Key {
		return &writv1.Key{Kid: signer.ID, X: base64.RawURLEncoding.EncodeToString(signer.Public()), Scope: scope}
	}
	resp := new(writv1.GetKeysResponse)
	for _, set := range s.cfg.Keys.Keys().Sets {
		resp.Keys = append(resp.Keys, key(set.Operator, receipt.ScopeOperator), key(set.Inline, receipt.ScopeInline))
	}
	return resp
}

func (s *Service) reloadKeys() error {
	before := s.cfg.Keys.Keys().Sets
	err := s.cfg.Keys.Reload()
	if after := s.cfg.Keys.Keys().Sets; !slices.Equal(before, after) {
		ids := make([]int, len(after))
		for i, set := range after {
			ids[i] = set.ID
		}
		s.cfg.Log.Info("keys reloaded", "generations", ids)
	}
	return err
}

// claimKeys records the keys' fingerprints in the store, unless it has them already.
func (s *Service) claimKeys(ctx context.Context) error {
	fingerprints := s.cfg.Keys.Keys().Fingerprints
	if len(fingerprints) == 0 || slices.Equal(fingerprints, s.upkeep.claimed) {
		return nil
	}
	// A generation that was copied under a second number is claimed once.
	if err := s.cfg.Store.Claim(ctx, slices.Compact(slices.Sorted(slices.Values(fingerprints)))...); err != nil {
		return err
	}
	s.upkeep.claimed = fingerprints
	return nil
}
