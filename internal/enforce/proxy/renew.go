package proxy

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/writ/writ/internal/enforce/proxy/message"
)

var errNoSession = errors.New("the MCP server answered with the HTTP status 404")

func own(text string) *message.Message {
	m, err := message.Read([]byte(text))
	if err != nil {
		panic(err)
	}
	return m
}

// renew follows a 404 to a request with the header stale. It succeeds if that session is gone, so that the
// request cannot have run, and another is open. The client hears nothing of it.
func (b *bridge) renew(ctx context.Context, stale http.Header) error {
	ctx, cancel := context.WithTimeout(ctx, handshake)
	defer cancel()
	// A server may also say 404 of something that a tool has looked for.
	ping := own(`{"jsonrpc":"2.0","id":"writ","method":"ping"}`)
	if _, err := b.exchange(ctx, ping, stale, nil); !errors.Is(err, errNoSession) {
		return errNoSession
	}
	b.renewing.Lock()
	defer b.renewing.Unlock()
	b.mu.Lock()
	initialize, current := b.initialize, b.terms
	b.mu.Unlock()
	if current.session != stale.Get(sessionHeader) {
		return nil // Another request has renewed it.
	}
	next, err := b.exchange(ctx, initialize, terms{}.header(), nil)
	if err == nil && next.version != current.version {
		err = errors.New("it no longer agrees to the same version of the protocol")
	}
	if err == nil {
		_, err = b.exchange(ctx, own(`{"jsonrpc":"2.0","method":"`+message.Initialized+`"}`), next.header(), nil)
	}
	if err != nil {
		return notRun{message.Unsent, fmt.Errorf("not run, since the session ended and no other began: %w", err)}
	}
	b.settle(initialize, next)
	b.logf("the MCP server ended the session, and another has begun")
	go b.listen(next)
	return nil
}
