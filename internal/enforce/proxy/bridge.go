package proxy

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/writ/writ/internal/enforce/proxy/message"
)

// handshake bounds the wait for a message that later ones must not overtake.
const handshake = 30 * time.Second

// bridge carries a stdio client's messages to an Endpoint.
type bridge struct {
	*Endpoint
	logf    func(string, ...any)
	deliver func([]byte)
	lost    func(*message.Message, error)
	// ctx ends the streams when the bridge stops.
	ctx    context.Context
	cancel context.CancelFunc
	// posts is held for reading by each post.
	posts sync.RWMutex

	// renewing is held while another session is opened.
	renewing sync.Mutex

	mu    sync.Mutex
	terms terms
	// initialize is the client's request, from which the terms came.
	initialize *message.Message
}

// terms are what a server and a client have settled on, before 2026-07-28.
type terms struct{ session, version string }

func (t terms) header() http.Header {
	header := http.Header{"Accept": {"application/json, " + eventStream}}
	if t.session != "" {
		header.Set(sessionHeader, t.session)
	}
	if t.version != "" {
		header.Set(versionHeader, t.version)
	}
	return header
}

// Upstream returns the endpoint as the upstream of one stdio client.
func (e *Endpoint) Upstream() Upstream { return &bridge{Endpoint: e} }

func (b *bridge) start(s *session) (<-chan error, error) {
	b.logf, b.lost = s.Logf, s.lost
	b.deliver = func(text []byte) { s.deliver(append(oneLine(text), '\n')) }
	b.ctx, b.cancel = context.WithCancel(context.Background())
	return make(chan error), nil // A server that is away may come back.
}

func (b *bridge) asker() string { return askerOf(false, b.own) }

func (b *bridge) current() terms {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.terms
}

func (b *bridge) settle(initialize *message.Message, t terms) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.initialize, b.terms = initialize, t
}

func (b *bridge) send(ctx context.Context, m *message.Message) {
	if m.Method == message.Cancelled && b.current().version == "" {
		return // From 2026-07-28 on, closing the request's stream is what cancels it.
	}
	done := make(chan struct{})
	b.posts.RLock()
	go func() {
		defer b.posts.RUnlock()
		defer close(done)
		if err := b.post(ctx, m); err != nil && ctx.Err() == nil {
			b.logf("%v", err)
			if m.ID != nil {
				b.lost(m, err)
			}
		}
	}()
	if m.Method == message.Initialize || m.Method == message.Initialized {
		within(handshake, func() { <-done })
	}
	if m.Method == message.Initialized {
		go b.listen(b.current())
	}
}

func (b *bridge) post(ctx context.Context, m *message.Message) error {
	header := b.current().header()
	if m.Method == message.Initialize {
		header = terms{}.header()
	}
	deliver := func(text []byte, t terms) {
		if m.Method == message.Initialize {
			b.settle(m, t)
		}
		b.deliver(text)
	}
	_, err := b.exchange(ctx, m, header, deliver)
	// A notification or a response is about the session that has gone.
	if errors.Is(err, errNoSession) && m.ID != nil {
		if err = b.renew(ctx, header); err == nil {
			_, err = b.exchange(ctx, m, b.current().header(), deliver)
		}
	}
	return err
}

// exchange posts a message once, and gives the reply to final, if that is set. The terms are those in the reply.
func (b *bridge) exchange(
	ctx context.Context, m *message.Message, header http.Header, final func([]byte, terms),
) (t terms, _ error) {
	if m.Version != "" {
		header = header.Clone()
		header.Set(versionHeader, m.Version)
		header.Set(methodHeader, m.Method)
		if m.Name != "" {
			header.Set(nameHeader, encodeHeader(m.Name))
		}
	}
	resp, err := b.do(ctx, http.MethodPost, header, bytes.TrimRight(m.Raw, "\r\n"))
	if err != nil {
		return t, fmt.Errorf("no answer from the MCP server: %w", err)
	}
	defer resp.Body.Close()
	switch {
	case resp.StatusCode == http.StatusUnauthorized:
		return t, errTurnedAway
	case resp.StatusCode == http.StatusNotFound && header.Get(sessionHeader) != "":
		return t, errNoSession
	}
	answered := false
	err = message.Each(resp.Body, resp.Header.Get("Content-Type"), func(text []byte) {
		switch reply := message.ReadReply(text); {
		case m.ID != nil && reply.Key == m.Key:
			if answered = true; m.Method == message.Initialize {
				t = terms{resp.Header.Get(sessionHeader), reply.Version()}
			}
			if final != nil {
				final(text, t)
			}
		case reply.Key == "" && reply.Outcome() == message.Failed: // The client could not tell what it is for.
		case resp.StatusCode == http.StatusOK:
			b.deliver(text)
		}
	})
	if answered || m.ID == nil && resp.StatusCode < http.StatusMultipleChoices {
		return t, nil
	}
	return t, errors.Join(noReply(resp), err)
}

// listen relays what a 2025-11-25 server sends of its own accord, for as long as it offers a stream.
func (b *bridge) listen(t terms) {
	for b.ctx.Err() == nil && b.current() == t {
		if resp, err := b.do(b.ctx, http.MethodGet, t.header(), nil); err == nil {
			if resp.StatusCode == http.StatusOK {
				_ = message.Each(resp.Body, resp.Header.Get("Content-Type"), b.deliver) // A broken stream is opened again.
			}
			if _ = resp.Body.Close(); resp.StatusCode != http.StatusOK {
				return
			}
		} else if _, refused := errors.AsType[notRun](err); refused {
			return
		}
		select {
		case <-b.ctx.Done():
		case <-time.After(time.Second):
		}
	}
}

func (b *bridge) stop() {
	within(grace, func() {
		b.posts.Lock()
		defer b.posts.Unlock()
		b.cancel()
	})
	b.cancel()
	if header := b.current().header(); header.Get(sessionHeader) != "" {
		ctx, cancel := context.WithTimeout(context.Background(), grace)
		defer cancel()
		if resp, err := b.do(ctx, http.MethodDelete, header, nil); err == nil {
			_ = resp.Body.Close()
		}
	}
}
