package cli

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"

	"github.com/writ/writ/client"
)

type keysCmd struct {
	Init   keysInitCmd   `cmd:"" help:"Make the first keys in the data directory, and no store."`
	Export keysExportCmd `cmd:"" help:"Print the server's operator keys as a JWKS, for --keys."`
	List   keysListCmd   `cmd:"" help:"List the generations of keys in the data directory."`
	Show   keysShowCmd   `cmd:"" help:"Print one generation's public operator key as a JWKS, even if it is revoked."`
	Rotate keysRotateCmd `cmd:"" help:"Add a generation, which servers accept at once and sign with later."`
	Revoke keysRevokeCmd `cmd:"" help:"Destroy a generation's secrets, so that servers no longer accept or publish it."`
}

type keysExportCmd struct {
	Out string `placeholder:"FILE" help:"Write to this file."`
	remote
}

func (c *keysExportCmd) Run(ctx context.Context, t *terminal) error {
	conn, err := c.dial(ctx, t)
	if err != nil {
		return err
	}
	defer conn.Close()
	keys, err := conn.Keys(ctx)
	if err != nil {
		return err
	}
	return t.outputKeys(c.Out, keys)
}

// outputKeys writes the operator keys among keys as a JWKS.
func (t *terminal) outputKeys(path string, keys []client.Key) error {
	jwks := []map[string]string{}
	for _, key := range keys {
		if key.IsOperator() {
			jwks = append(jwks, map[string]string{
				"kty": "OKP", "crv": "Ed25519", "alg": "EdDSA", "use": "sig",
				"kid": key.ID, "x": base64.RawURLEncoding.EncodeToString(key.Public),
			})
		}
	}
	text, err := json.MarshalIndent(map[string]any{"keys": jwks}, "", "  ")
	if err != nil {
		return err
	}
	return t.output(path, writing(append(text, '\n')))
}

func (t *terminal) readKeys(ctx context.Context, path string) ([]client.Key, error) {
	text, err := t.readText(ctx, path, maxSmallFile)
	if err != nil {
		return nil, err
	}
	keys, err := client.ParseKeys(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", fileName(path), err)
	}
	return keys, nil
}
