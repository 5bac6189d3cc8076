package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/writ/writ/internal/enforce/proxy/message"
	"github.com/writ/writ/internal/platform/loopback"
	"github.com/writ/writ/internal/platform/origin"
)

// Path is where a proxy serves Streamable HTTP.
const Path = "/mcp"

// Only these headers cross the proxy, besides those that start with Mcp-.
var (
	requestHeaders  = []string{"Accept", "Authorization", "Last-Event-Id", "Traceparent", "Tracestate", "User-Agent"}
	responseHeaders = []string{"Allow", "Cache-Control", "Content-Encoding", "Content-Type", "Retry-After", "Www-Authenticate", "X-Accel-Buffering"}
)

type relay struct {
	*Proxy
	upstream *Endpoint
	flights  flights
}

// Serve serves Streamable HTTP until ctx ends. Sessions and streams are the upstream's own.
func (p *Proxy) Serve(ctx context.Context, l net.Listener, upstream *Endpoint) error {
	mux, r := http.NewServeMux(), &relay{Proxy: p, upstream: upstream}
	mux.HandleFunc("POST "+Path, r.post)
	mux.HandleFunc("GET "+Path, r.bodiless)
	mux.HandleFunc("DELETE "+Path, r.bodiless)
	server := &http.Server{
		Handler:           origin.Guard(mux, nil, loopback.Is(l.Addr().String())),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(l) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		within(grace, func() { _ = server.Shutdown(context.WithoutCancel(ctx)) })
		return server.Close()
	}
}

func (r *relay) bodiless(w http.ResponseWriter, req *http.Request) {
	r.forward(w, req, new(message.Message), false)
}

func (r *relay) post(w http.ResponseWriter, req *http.Request) {
	body, err := io.ReadAll(io.LimitReader(req.Body, message.MaxBytes+1))
	m, unreadable := message.Read(body)
	if err = cmp.Or(err, unreadable); errors.Is(err, message.ErrTooLarge) {
		respond(w, http.StatusRequestEntityTooLarge, m.Error(message.CodeInvalid, err.Error()))
		return
	} else if err != nil {
		respond(w, http.StatusBadRequest, m.Error(message.CodeInvalid, err.Error()))
		return
	}
	if err := agree(req.Header, m); err != nil {
		respond(w, http.StatusBadRequest, m.Error(message.CodeHeaderMismatch, err.Error()))
		return
	}
	// Without a session, ids repeat among clients. A cancellation then stops each call that
	// waits under its id, which is the safe side.
	session := req.Header.Get(sessionHeader)
	if m.ID == nil {
		r.flights.cancel(session + "\n" + m.Cancels)
		r.forward(w, req, m, false)
		return
	}
	ctx, f, err := r.flights.open(req.Context(), session+"\n"+m.Key, session != "")
	if err != nil {
		respond(w, http.StatusBadRequest, m.Error(message.CodeInvalid, err.Error()))
		return
	}
	defer r.flights.close(f)
	if r.Map.rules(m) == nil {
		r.forward(w, req, m, false)
		return
	}
	ctx, user, err := r.forUser(ctx, req.Header)
	if err != nil && !r.Shadow {
		respond(w, http.StatusOK, m.Refusal(err.Error()))
		return
	}
	err = r.judge(ctx, m, user, func(watch bool) (message.Outcome, error) {
		if err := context.Cause(ctx); err != nil {
			return message.Unknown, err
		}
		return r.forward(w, req, m, watch), nil
	})
	if err != nil {
		respond(w, http.StatusOK, m.Refusal(err.Error()))
	}
}

// agree refuses headers by which a server could route another call than the body holds.
func agree(header http.Header, m *message.Message) error {
	for name := range header {
		if strings.HasPrefix(name, "Mcp-") && len(header[name]) > 1 {
			return fmt.Errorf("the header %s is repeated", name)
		}
	}
	if method, ok := header[methodHeader]; ok && method[0] != m.Method {
		return fmt.Errorf("the header %s disagrees with the body", methodHeader)
	}
	if name, ok := header[nameHeader]; ok && name[0] != encodeHeader(m.Name) && name[0] != wrapHeader(m.Name) {
		return fmt.Errorf("the header %s disagrees with the body", nameHeader)
	}
	return nil
}

func (r *relay) forward(w http.ResponseWriter, req *http.Request, m *message.Message, watch bool) message.Outcome {
	header := http.Header{}
	copyHeaders(header, req.Header, requestHeaders)
	user, password, _ := req.BasicAuth()
	if slices.ContainsFunc(append([]string{user, password}, header["Authorization"]...), writKey.MatchString) {
		header.Del("Authorization")
	}
	resp, err := r.upstream.do(req.Context(), req.Method, header, m.Raw)
	if err != nil {
		respond(w, http.StatusBadGateway, m.Error(message.CodeInternal, "no answer from the MCP server: "+err.Error()))
		return outcomeOf(err)
	}
	defer resp.Body.Close()
	copyHeaders(w.Header(), resp.Header, responseHeaders)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(resp.StatusCode)
	out, outcome := flusher{w}, message.Unknown
	if resp.ContentLength < 0 {
		_, _ = out.Write(nil) // A stream may stay silent for long.
	}
	// When either side breaks off, the response ends, and that is all that either can be told.
	if watch {
		_ = message.Each(io.TeeReader(resp.Body, out), resp.Header.Get("Content-Type"), func(text []byte) {
			if reply := message.ReadReply(text); reply.Key == m.Key {
				outcome = reply.Outcome()
			}
		})
	}
	_, _ = io.Copy(out, resp.Body)
	return outcome
}

func copyHeaders(to, from http.Header, names []string) {
	for name, values := range from {
		if strings.HasPrefix(name, "Mcp-") || slices.Contains(names, name) {
			to[name] = values
		}
	}
}

type flusher struct{ w http.ResponseWriter }

func (f flusher) Write(p []byte) (int, error) {
	n, err := f.w.Write(p)
	return n, cmp.Or(err, http.NewResponseController(f.w).Flush())
}

func respond(w http.ResponseWriter, status int, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(body)
}
