package proxy

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/writ/writ/internal/enforce/proxy/message"
	"github.com/writ/writ/internal/platform/loopback"
)

const (
	sessionHeader = "Mcp-Session-Id"
	versionHeader = "Mcp-Protocol-Version"
	methodHeader  = "Mcp-Method"
	nameHeader    = "Mcp-Name"
)

// writKey finds a key of Writ's, whatever scheme or quotes stand before it.
var writKey = regexp.MustCompile(`\bwrit_`)

// Endpoint is an upstream that serves Streamable HTTP.
type Endpoint struct {
	url, token string
	transport  http.RoundTripper
}

// NewEndpoint checks an upstream's URL. The token, if any, is sent as its bearer token.
func (p *Proxy) NewEndpoint(address, token string) (*Endpoint, error) {
	u, err := url.Parse(address)
	switch {
	case err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https":
		return nil, errors.New("the upstream must be an http or https URL")
	case u.User != nil:
		return nil, errors.New("the upstream's URL cannot hold a password: give a token")
	case writKey.MatchString(token):
		return nil, errors.New("the upstream's token is a key of Writ's, which no upstream may have")
	case token != "" && u.Scheme == "http" && !loopback.Is(u.Host):
		return nil, errors.New("the upstream's token would cross the network in plain text: use https")
	case p.Map.hasPaths && !loopback.Is(u.Host):
		return nil, errors.New("the map resolves paths on this machine, and the upstream is on another: use target in place of path")
	}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, DisableCompression: true, MaxIdleConnsPerHost: 64}
	// Go's HTTP/2 sends a POST again after some resets, and the server may have acted on the first.
	transport.Protocols = new(http.Protocols)
	transport.Protocols.SetHTTP1(true)
	return &Endpoint{address, token, transport}, nil
}

// do makes one request. It follows no redirect, and its errors leave out the URL, which may be secret.
func (e *Endpoint) do(ctx context.Context, method string, header http.Header, body []byte) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, e.url, bytes.NewReader(body))
	if err != nil {
		return nil, errors.New("cannot make a request to the upstream")
	}
	req.Header = header
	if body != nil {
		// A client's charset could make the server read other text than was judged.
		header.Set("Content-Type", "application/json")
	}
	if e.token != "" {
		header.Set("Authorization", "Bearer "+e.token)
	}
	return e.transport.RoundTrip(req)
}

// outcomeOf is for a request that failed. Only one that found no connection is known not to have arrived.
func outcomeOf(err error) message.Outcome {
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		return message.Unsent
	}
	return message.Unknown
}

// encodeHeader writes a name as 2026-07-28 has it: in base64, unless it is plain ASCII.
func encodeHeader(value string) string {
	plain := !strings.ContainsFunc(value, func(r rune) bool { return r < ' ' || r > '~' })
	if plain && value == strings.TrimSpace(value) && !strings.HasPrefix(value, "=?base64?") {
		return value
	}
	return wrapHeader(value)
}

func wrapHeader(value string) string {
	return "=?base64?" + base64.StdEncoding.EncodeToString([]byte(value)) + "?="
}
