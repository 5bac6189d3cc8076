package service

import (
	"encoding/base64"
	"time"

	"google.golang.org/grpc/codes"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/receipt"
	"github.com/writ/writ/internal/service/keyring"
)

var errNoSigningKey = fail(codes.Unavailable, "the server has no key to sign with: its log says why")

// signing returns the generation of keys that signs at that time.
func signing(ring *keyring.Ring, now time.Time) (*keyring.Set, error) {
	if set := ring.Keys().Signing(now); set != nil {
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

// ceremonyKeys gives package signin the one secret of each generation that it needs.
type ceremonyKeys struct{ ring *keyring.Ring }

func (k ceremonyKeys) Sealing(now time.Time) ([]byte, error) {
	set, err := signing(k.ring, now)
	if err != nil {
		return nil, err
	}
	return set.Ceremony, nil
}

func (k ceremonyKeys) Accepted() [][]byte {
	var secrets [][]byte
	for _, set := range k.ring.Keys().Sets {
		secrets = append(secrets, set.Ceremony)
	}
	return secrets
}
