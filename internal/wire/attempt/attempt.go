// Package attempt lets Writ's own programs repeat a Confirm under one attempt id. The Go client's users
// cannot, as an id that is used twice lets one grant be executed twice.
package attempt

import (
	"context"
	"crypto/rand"
)

type key struct{}

// With returns a context under which the client confirms with id.
func With(ctx context.Context, id string) context.Context { return context.WithValue(ctx, key{}, id) }

// ID returns the id in ctx, or else a fresh one.
func ID(ctx context.Context) string {
	if id, ok := ctx.Value(key{}).(string); ok {
		return id
	}
	return rand.Text()
}
