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
	ended   chan error
	// ctx ends the streams when the bridge stops.
	ctx    context.Context
	cancel context.CancelFunc
	// posts is held for reading by each post.
	posts sync.RWMutex

	mu               sync.Mutex
	session, version string
}

// Upstream returns the endpoint as the upstream of one stdio client.
func (e *Endpoint) Upstream() Upstream { return &bridge{Endpoint: e, ended: make(chan error, 1)} }

func (b *bridge) start(s *session) (<-chan error, error) {
	b.logf, b.lost = s.Logf, s.lost
	b.deliver = func(text []byte) {
		// In JSON, a line ending can only be white space.
		text = bytes.ReplaceAll(bytes.TrimSpace(text), []byte("\r"), []byte(" "))
		s.deliver(append(bytes.ReplaceAll(text, []byte("\n"), []byte(" ")), '\n'))
	}
	b.ctx, b.cancel = context.WithCancel(context.Background())
	return b.ended, nil
}

func (b *bridge) header() http.Header {
	b.mu.Lock()
	defer b.mu.Unlock()
	header := http.Header{"Accept": {"application/json, text/event-stream"}}
	if b.session != "" {
		header.Set(sessionHeader, b.session)
	}
	if b.version != "" {
		header.Set(versionHeader, b.version)
	}
	return header
}

func (b *bridge) send(ctx context.Context, m *message.Message) {
	if m.Method == message.Cancelled && b.header().Get(versionHeader) == "" {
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
	if m.Method == "initialize" || m.Method == "notifications/initialized" {
		within(handshake, func() { <-done })
	}
	if m.Method == "notifications/initialized" {
		go b.listen()
	}
}

func (b *bridge) post(ctx context.Context, m *message.Message) error {
	header := b.header()
	if m.Version != "" {
		header.Set(versionHeader, m.Version)
		header.Set(methodHeader, m.Method)
		if m.Name != "" {
			header.Set(nameHeader, encodeHeader(m.Name))
		}
	}
	resp, err := b.do(ctx, http.MethodPost, header, bytes.TrimRight(m.Raw, "\r\n"))
	if err != nil {
		return fmt.Errorf("no answer from the MCP server: %w", err)
	}
	defer resp.Body.Close()
	if resp.StatusCode == http.StatusNotFound && header.Get(sessionHeader) != "" {
		select {
		case b.ended <- errors.New("the MCP server has ended the session"):
		default:
		}
	}
	answered := false
	err = message.Each(resp.Body, resp.Header.Get("Content-Type"), func(text []byte) {
		reply := message.ReadReply(text)
		final := m.ID != nil && reply.Key == m.Key
		if final && m.Method == "initialize" {
			b.mu.Lock()
			b.session, b.version = resp.Header.Get(sessionHeader), reply.Version()
			b.mu.Unlock()
		}
		if answered = answered || final; final || resp.StatusCode == http.StatusOK {
			b.deliver(text)
		}
	})
	if answered || m.ID == nil && resp.StatusCode < http.StatusMultipleChoices {
		return nil
	}
	return errors.Join(fmt.Errorf("the MCP server gave no reply, with the HTTP status %d", resp.StatusCode), err)
}

// listen relays what a 2025-11-25 server sends of its own accord, for as long as it offers a stream.
func (b *bridge) listen() {
	for b.ctx.Err() == nil {
		if resp, err := b.do(b.ctx, http.MethodGet, b.header(), nil); err == nil {
			if resp.StatusCode == http.StatusOK {
				_ = message.Each(resp.Body, resp.Header.Get("Content-Type"), b.deliver) // A broken stream is opened again.
			}
			if _ = resp.Body.Close(); resp.StatusCode != http.StatusOK {
				return
			}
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
	if header := b.header(); header.Get(sessionHeader) != "" {
		ctx, cancel := context.WithTimeout(context.Background(), grace)
		defer cancel()
		if resp, err := b.do(ctx, http.MethodDelete, header, nil); err == nil {
			_ = resp.Body.Close()
		}
	}
}
