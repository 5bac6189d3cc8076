package jsonapi

import (
	"bytes"
	"context"
	"crypto/tls"
	"io"
	"net/http"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/service"
)

// Authenticate finds who sent a request, by its key or its client certificate.
func (api API) Authenticate(r *http.Request) (*identity.Principal, error) {
	var state tls.ConnectionState
	if r.TLS != nil {
		state = *r.TLS
	}
	return api.Service.Identify(r.Header.Values("Authorization"), state, api.AllowAnonymous)
}

// Admitted is a post whose sender is known and within their limits.
type Admitted struct {
	Who  *identity.Principal
	Body []byte
}

// Admit authenticates a post before it reads the body, and holds the sender to their limits while
// handle runs. handle returns the error that it answered with, if any.
func (api API) Admit(name string, handle func(http.ResponseWriter, *http.Request, Admitted) error) http.HandlerFunc {
	series := api.Service.Metrics().Method(name)
	return func(w http.ResponseWriter, r *http.Request) {
		began, code := time.Now(), codes.OK
		defer func() { series.Done(code, time.Since(began)) }()
		refuse := func(err error) {
			code = api.codeOf(r.Context(), err)
			api.Failure(r.Context(), err).Write(w)
		}
		who, err := api.Authenticate(r)
		if err != nil {
			refuse(err)
			return
		}
		account := api.Service.Account(who)
		if err := account.Enter(); err != nil {
			refuse(err)
			return
		}
		defer account.Release(service.Calls, 1)
		body, held, err := readBody(r, account)
		defer account.Release(service.Bytes, held)
		if err != nil {
			refuse(err)
			return
		}
		code = api.codeOf(r.Context(), handle(w, r, Admitted{who, body}))
		if tracer := api.Service.Tracer(); tracer != nil {
			var principal string
			if who != nil {
				principal = who.Name
			}
			tracer.Span(r.Header.Get("Traceparent"), name, principal, code, began)
		}
	}
}

func (api API) codeOf(ctx context.Context, err error) codes.Code {
	if err == nil {
		return codes.OK
	}
	return api.Service.Public(ctx, err).Code
}

var errTooLarge = &service.Error{Code: codes.OutOfRange, Message: "the body is larger than 16 MiB"}

// readBody holds room for each part of a large body before it reads that part, and returns how much
// it holds, even if it fails.
func readBody(r *http.Request, account *service.Account) (body []byte, held int, err error) {
	if r.ContentLength > service.MaxMessageBytes {
		return nil, 0, errTooLarge
	}
	var read bytes.Buffer
	// One byte more than is expected shows where the body ends.
	for room := max(service.SmallMessageBytes, int(r.ContentLength)); ; room = min(2*room, service.MaxMessageBytes) {
		if room > service.SmallMessageBytes {
			if err := account.Hold(service.Bytes, room-held); err != nil {
				return nil, held, err
			}
			held = room
			read.Grow(room + bytes.MinRead - read.Len())
		}
		switch _, err := read.ReadFrom(io.LimitReader(r.Body, int64(room+1-read.Len()))); {
		case err != nil:
			return nil, held, Unreadable(err)
		case read.Len() <= room:
			return read.Bytes(), held, nil
		case room == service.MaxMessageBytes:
			return nil, held, errTooLarge
		}
	}
}

// Unreadable is the error for a body that cannot be read.
func Unreadable(cause error) error {
	return &service.Error{Code: codes.InvalidArgument, Message: "the body cannot be read: " + cause.Error()}
}
