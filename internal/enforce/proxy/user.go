package proxy

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/writ/writ/client"
)

// userHeader holds the token of the client's user. It is for Writ alone.
const userHeader = "Writ-User-Token"

// forUser returns a context that carries the request's user token, and the name that the token claims.
// The name is only read here: Writ verifies the token, and refuses an action that is for anyone else.
func (p *Proxy) forUser(ctx context.Context, header http.Header) (context.Context, string, error) {
	tokens := header[userHeader]
	if len(tokens) == 0 {
		return ctx, "", nil
	}
	if p.Local {
		return ctx, "", errors.New("not run, since only a Writ server can verify the header " + userHeader)
	}
	var claims map[string]any
	if parts := strings.Split(tokens[0], "."); len(tokens) == 1 && len(parts) == 3 {
		if payload, err := base64.RawURLEncoding.DecodeString(parts[1]); err == nil {
			_ = json.Unmarshal(payload, &claims) // Its error could quote the token.
		}
	}
	if claims == nil {
		return ctx, "", errors.New("not run, since the header " + userHeader + " must hold one JWT")
	}
	claim := cmp.Or(p.UserClaim, "sub")
	name, _ := claims[claim].(string)
	if name == "" {
		return ctx, "", fmt.Errorf("not run, since the user's token has no name in the claim %q: see --user-claim", claim)
	}
	return client.WithUserToken(ctx, tokens[0]), name, nil
}
