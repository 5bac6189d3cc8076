package client

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/receipt"
)

// keysMaxAge is how long fetched keys are trusted, and so how long a revoked one can be.
const keysMaxAge = time.Minute

// Key is a public key that signs receipts and grants.
type Key struct {
	ID     string
	Public ed25519.PublicKey
	// Scope is "operator", or "inline" for the key that signs under a mandate that anyone may have
	// written. A key with no scope is an operator's.
	Scope string
}

// IsOperator reports whether the key signs only under mandates that the operator loaded.
func (k Key) IsOperator() bool {
	return cmp.Or(k.Scope, receipt.ScopeOperator) == receipt.ScopeOperator
}

// ParseKeys reads a JWKS, or a GetKeys reply as JSON. It passes over keys that are not Ed25519.
func ParseKeys(text []byte) ([]Key, error) {
	doc, err := readJSON(text)
	if err != nil {
		return nil, err
	}
	list, _ := doc.Get("keys")
	var keys []Key
	for i, item := range list.Items {
		fields, err := keyFields(item)
		if err != nil {
			return nil, fmt.Errorf("keys[%d]: %w", i, err)
		}
		if cmp.Or(fields["kty"], "OKP") != "OKP" || cmp.Or(fields["crv"], "Ed25519") != "Ed25519" {
			continue
		}
		key, err := newKey(fields["kid"], fields["x"], fields["scope"])
		if err != nil {
			return nil, fmt.Errorf("keys[%d]: %w", i, err)
		}
		keys = append(keys, key)
	}
	if len(keys) == 0 {
		return nil, errors.New(`there is no Ed25519 key in it: expected {"keys": [{"kid": ..., "x": ...}]}, as "writ keys export" writes`)
	}
	return keys, nil
}

// keyFields ignores unknown members, as a JWK's reader must, but not a near miss of a known one:
// a scope that went unread would turn an inline key into an operator's.
func keyFields(key canonjson.Value) (map[string]string, error) {
	fields := map[string]string{}
	for _, m := range key.Members {
		switch name := strings.ToLower(strings.TrimSpace(m.Name)); name {
		case "kty", "crv", "kid", "x", "scope":
			if m.Name != name || m.Value.Kind != canonjson.String || m.Value.Text == "" {
				return nil, fmt.Errorf("`%s` must be spelled just so, and hold text that is not empty", name)
			}
			fields[name] = m.Value.Text
		}
	}
	return fields, nil
}

func newKey(id, x, scope string) (Key, error) {
	public, err := base64.RawURLEncoding.DecodeString(x)
	if id == "" || err != nil || len(public) != ed25519.PublicKeySize {
		return Key{}, errors.New("a key needs a `kid`, and an `x` of 32 bytes in unpadded base64url")
	}
	return Key{ID: id, Public: public, Scope: scope}, nil
}

// Keys asks the server for its public keys, of every scope.
func (c *Client) Keys(ctx context.Context) ([]Key, error) {
	reply, err := c.rpc.GetKeys(ctx, &writv1.GetKeysRequest{})
	if err != nil {
		return nil, err
	}
	keys := make([]Key, len(reply.GetKeys()))
	for i, k := range reply.GetKeys() {
		if keys[i], err = newKey(k.GetKid(), k.GetX(), k.GetScope()); err != nil {
			return nil, fmt.Errorf("the server's keys: %w", err)
		}
	}
	return keys, nil
}

// keysFor returns the trusted keys. Unless they are pinned, it fetches them afresh if they are old or lack kid.
func (c *Client) keysFor(ctx context.Context, kid string) ([]Key, error) {
	c.mu.RLock()
	keys, fetched := c.keys, c.fetched
	c.mu.RUnlock()
	now := time.Now().Round(0)
	if c.pinned || now.Sub(fetched).Abs() < keysMaxAge && slices.ContainsFunc(keys, func(k Key) bool { return k.ID == kid }) {
		return keys, nil
	}
	keys, err := c.Keys(ctx)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.keys, c.fetched = keys, now
	return keys, nil
}
