package proxy

import (
	"cmp"
	"context"
	"errors"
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

type relay struct {
	*Proxy
	upstream *Endpoint
	flights  flights
	dropped  noted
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
		if err := p.Gate.GiveUp(ctx); err != nil {
			p.Logf("a call was turned away, and %v", err)
		}
		return server.Close()
	}
}

func (r *relay) bodiless(w http.ResponseWriter, req *http.Request) {
	out := &answer{w: w}
	defer out.finish()
	r.forward(req, r.passed(req.Header), out, new(message.Message), false)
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
	header, out := r.passed(req.Header), &answer{w: w}
	defer out.finish()
	// Without a session, ids repeat among clients. A cancellation then stops each call that
	// waits under its id, which is the safe side.
	session := req.Header.Get(sessionHeader)
	if m.ID == nil {
		r.flights.cancel(session + "\n" + m.Cancels)
		r.forward(req, header, out, m, false)
		return
	}
	ctx, f, err := r.flights.open(req.Context(), session+"\n"+m.Key, session != "")
	if err != nil {
		respond(w, http.StatusBadRequest, m.Error(message.CodeInvalid, err.Error()))
		return
	}
	defer r.flights.close(f)
	if r.Map.rules(m) == nil {
		r.forward(req, header, out, m, m.Method == message.ListTools)
		return
	}
	ctx, user, err := r.forUser(ctx, req.Header)
	if err != nil && !r.Shadow {
		respond(w, http.StatusOK, m.Refusal(err.Error()))
		return
	}
	from := sender{user: user, asker: askerOf(user != "", presented(req.Header), r.upstream.own)}
	if strings.Contains(strings.Join(req.Header["Accept"], ","), eventStream) {
		from.notify = out.event
	}
	from.forward = func(m *message.Message, watch bool) (message.Outcome, error) {
		// A header may repeat a path that has since been written in full.
		if err := cmp.Or(context.Cause(ctx), agree(header, m)); err != nil {
			return message.Unknown, err
		}
		return r.forward(req, header, out, m, watch), nil
	}
	if err := r.judge(ctx, m, from); err != nil {
		out.respond(http.StatusOK, m.Refusal(err.Error()))
	}
}

func (r *relay) forward(
	req *http.Request, header http.Header, out *answer, m *message.Message, watch bool,
) (outcome message.Outcome) {
	resp, err := r.upstream.do(req.Context(), req.Method, header, m.Raw)
	if err != nil {
		out.respond(http.StatusBadGateway, m.Error(message.CodeInternal, "no answer from the MCP server: "+err.Error()))
		return outcomeOf(err)
	}
	defer resp.Body.Close()
	var seen func(message.Reply)
	if watch {
		seen = func(reply message.Reply) {
			if reply.Key != m.Key {
				return
			}
			if outcome = reply.Outcome(); m.Method == message.ListTools {
				r.listed(reply)
			}
		}
	}
	out.relay(resp, endToEnd(resp.Header, func(name string, values []string) bool {
		// A cookie that the operator's credential has earned would take a client past the proxy.
		return ownResponse(name) ||
			name == "Set-Cookie" && (len(r.upstream.own) > 0 || slices.ContainsFunc(values, holdsWritSecret))
	}), m, seen)
	if resp.StatusCode == http.StatusUnauthorized {
		return message.TurnedAway
	}
	return outcome
}
