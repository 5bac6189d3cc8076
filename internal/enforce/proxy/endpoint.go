package proxy

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/writ/writ/internal/enforce/proxy/message"
	"github.com/writ/writ/internal/platform/loopback"
)

const maxRedirects = 5

// Endpoint is an upstream that serves Streamable HTTP.
type Endpoint struct {
	url string
	// own has the operator's headers, which take the place of a client's.
	own       http.Header
	transport http.RoundTripper
}

// Header is one that the operator has sent with every request. Its value never reaches an error.
type Header struct {
	Name, Value string
	// Secret keeps it off a plain connection, as a name such as X-API-Key also does.
	Secret bool
}

// IsSecret reports whether the header is marked or named as a credential.
func (h Header) IsSecret() bool { return h.Secret || secretHeader(h.Name) }

// NewEndpoint checks an upstream's URL and headers. The token, if any, is sent as its bearer token.
func (p *Proxy) NewEndpoint(address, token string, headers ...Header) (*Endpoint, error) {
	u, err := url.Parse(address)
	switch {
	case err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https":
		return nil, errors.New("the upstream must be an http or https URL")
	case u.User != nil:
		return nil, errors.New("the upstream's URL cannot hold a password: give a token")
	case p.Map.hasPaths && !loopback.Is(u.Host):
		return nil, errors.New(
			"the map resolves paths on this machine, and the upstream is on another: use target in place of path")
	}
	if token != "" {
		headers = append(slices.Clip(headers), Header{Name: "Authorization", Value: "Bearer " + token})
	}
	own := http.Header{}
	for _, h := range headers {
		fault := ""
		switch {
		case !httpguts.ValidHeaderFieldName(h.Name): // It may be a misplaced value.
			return nil, errors.New("an upstream header's name is empty, or has a character that HTTP does not allow")
		case !httpguts.ValidHeaderFieldValue(h.Value):
			fault = "holds a line break or another control character"
		case oneHop(h.Name) || ownRequest(h.Name) || ofProtocol(h.Name) || strings.HasPrefix(plain(h.Name), "content-"):
			fault = "is for the proxy to set"
		case own.Values(h.Name) != nil:
			fault = "is given twice"
		case holdsWritSecret(h.Value):
			fault = "holds a key of Writ's, which no upstream may have"
		case h.IsSecret() && u.Scheme == "http" && !loopback.Is(u.Host):
			fault = "would cross the network in plain text: use https"
		}
		if fault != "" {
			return nil, fmt.Errorf("the upstream's header %s %s", h.Name, fault)
		}
		own.Set(h.Name, h.Value)
	}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, DisableCompression: true, MaxIdleConnsPerHost: 64}
	// Go's HTTP/2 sends a POST again after some resets, and the server may have acted on the first.
	transport.Protocols = new(http.Protocols)
	transport.Protocols.SetHTTP1(true)
	return &Endpoint{address, own, transport}, nil
}

// do makes a request, and follows a 307 or 308 within the origin: those say that the server has not acted.
// Its errors leave out every URL, as one may be secret.
func (e *Endpoint) do(ctx context.Context, method string, header http.Header, body []byte) (*http.Response, error) {
	header = header.Clone()
	if body != nil {
		// A client's charset could make the server read other text than was judged.
		header.Set("Content-Type", "application/json")
	}
	for name := range e.own {
		maps.DeleteFunc(header, func(other string, _ []string) bool { return plain(other) == plain(name) })
	}
	maps.Copy(header, e.own)
	for address, hops := e.url, 0; ; hops++ {
		req, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
		if err != nil {
			return nil, errors.New("cannot make a request to the upstream")
		}
		if req.Header = header; header["Idempotency-Key"] != nil || header["X-Idempotency-Key"] != nil {
			req.GetBody = nil // With both, Go sends a POST again when its reply is lost.
		}
		resp, err := e.transport.RoundTrip(req)
		if err != nil || resp.StatusCode/100 != 3 || resp.StatusCode == http.StatusNotModified {
			return resp, err
		}
		_ = resp.Body.Close()
		to, err := req.URL.Parse(resp.Header.Get("Location"))
		switch status := resp.StatusCode; {
		case status != http.StatusTemporaryRedirect && status != http.StatusPermanentRedirect:
			return nil, fmt.Errorf("it redirects with the status %d, and only 307 and 308 are followed", status)
		case err != nil || to.User != nil || originOf(to) != originOf(req.URL):
			return nil, notRun{message.Unsent, errors.New("it redirects to another origin: correct --upstream")}
		case hops == maxRedirects:
			return nil, notRun{message.Unsent, fmt.Errorf("it redirects more than %d times", maxRedirects)}
		}
		address = to.String()
	}
}

func originOf(u *url.URL) [3]string {
	port := map[string]string{"http": "80", "https": "443"}[u.Scheme]
	return [3]string{u.Scheme, strings.ToLower(u.Hostname()), cmp.Or(u.Port(), port)}
}

// notRun is the error for a request on which the server has certainly not acted.
type notRun struct {
	outcome message.Outcome
	error
}

var errTurnedAway = notRun{
	message.TurnedAway, errors.New("not run, since the MCP server refused the credential (HTTP status 401)"),
}

// outcomeOf is for a request that failed.
func outcomeOf(err error) message.Outcome {
	if known, ok := errors.AsType[notRun](err); ok {
		return known.outcome
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		return message.Unsent
	}
	return message.Unknown
}
