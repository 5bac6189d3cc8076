// Package jsonapi answers Validate and Check for arguments in JSON. The HTTP routes and the MCP tools
// are both this, so they cannot disagree. A mandate or action reaches the service as the bytes that
// were sent, with every digit and every repeated key.
package jsonapi

import (
	"context"
	"encoding/json"
	"net/http"

	"google.golang.org/grpc/codes"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/service"
	"github.com/writ/writ/internal/wire"
)

// API is the service as one listener offers it.
type API struct {
	Service        *service.Service
	AllowAnonymous bool
}

// A Call takes a JSON object of arguments, and gives a value to send as JSON.
type Call func(ctx context.Context, who *identity.Principal, args []byte) (any, error)

// Check is a Call.
func (api API) Check(ctx context.Context, who *identity.Principal, text []byte) (any, error) {
	args, err := readArguments(text, "mandate", "mandate_id", "mandate_text", "action", "action_json", "omit_receipt")
	if err != nil {
		return nil, err
	}
	resp, err := api.Service.Check(ctx, who, &writv1.CheckRequest{
		MandateId: args.mandateID, MandateText: args.mandate, ActionJson: args.action, OmitReceipt: args.omitReceipt,
	})
	return wire.DecisionJSON(resp.GetDecision()), err
}

// Validate is a Call.
func (api API) Validate(ctx context.Context, who *identity.Principal, text []byte) (any, error) {
	args, err := readArguments(text, "mandate", "mandate_id", "mandate_text")
	if err != nil {
		return nil, err
	}
	resp, err := api.Service.Validate(ctx, who, &writv1.ValidateRequest{MandateId: args.mandateID, MandateText: args.mandate})
	plain := wire.ValidationJSON(resp)
	if args.mandateNested {
		// They would count from the start of the value, which is no place in any file.
		for i := range plain.Problems {
			plain.Problems[i].Line, plain.Problems[i].Column = 0, 0
		}
	}
	return plain, err
}

// Failure is the body of a call that failed.
type Failure struct {
	Status int    `json:"-"`
	Error  string `json:"error"`
	Reason string `json:"reason"`
}

var failures = map[codes.Code]Failure{
	codes.InvalidArgument:    {Status: http.StatusBadRequest, Error: "bad_request"},
	codes.Unauthenticated:    {Status: http.StatusUnauthorized, Error: "unauthenticated"},
	codes.PermissionDenied:   {Status: http.StatusForbidden, Error: "permission_denied"},
	codes.NotFound:           {Status: http.StatusNotFound, Error: "not_found"},
	codes.FailedPrecondition: {Status: http.StatusConflict, Error: "refused"},
	codes.ResourceExhausted:  {Status: http.StatusTooManyRequests, Error: "resource_exhausted"},
	codes.OutOfRange:         {Status: http.StatusRequestEntityTooLarge, Error: "too_large"},
	codes.Unavailable:        {Status: http.StatusServiceUnavailable, Error: "unavailable"},
}

// Failure says what may be told of an error.
func (api API) Failure(ctx context.Context, err error) Failure {
	public := api.Service.Public(ctx, err)
	f, known := failures[public.Code]
	if !known {
		f = Failure{Status: http.StatusInternalServerError, Error: "internal"}
	}
	f.Reason = public.Error()
	return f
}

// Write sends the failure as a response.
func (f Failure) Write(w http.ResponseWriter) {
	if f.Status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	if f.Status == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", "1")
	}
	Write(w, f.Status, f)
}

// Write sends a value as a JSON response.
func Write(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // it fails only when the client has gone
}
