package httpapi

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"

	"google.golang.org/grpc/codes"

	"github.com/writ/writ/internal/failure"
	"github.com/writ/writ/internal/service/admit"
)

// ReadBody reads a request's body, making room for each part of a large one before it reads that part.
func ReadBody(r *http.Request, call *admit.Call) ([]byte, error) {
	var read bytes.Buffer
	for room := max(admit.SmallMessageBytes, r.ContentLength); ; room = min(2*room, admit.MaxMessageBytes) {
		if err := call.MakeRoom(room); err != nil {
			return nil, err
		}
		if room > admit.SmallMessageBytes {
			read.Grow(int(room) + bytes.MinRead - read.Len())
		}
		// One byte more than is expected shows where the body ends.
		switch _, err := read.ReadFrom(io.LimitReader(r.Body, room+1-int64(read.Len()))); {
		case err != nil:
			return nil, unreadable(err)
		case int64(read.Len()) <= room:
			return read.Bytes(), nil
		case room == admit.MaxMessageBytes:
			return nil, admit.ErrTooLarge
		}
	}
}

func unreadable(cause error) error { return badRequest("the body cannot be read: %v", cause) }

// Failure is the body of a failed request, on every route but the RPCs'.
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
	codes.Unavailable:        {Status: http.StatusServiceUnavailable, Error: "unavailable"},
}

// FailureOf gives an error its plain form.
func FailureOf(err *failure.Error) Failure {
	if err == admit.ErrTooLarge {
		return Failure{Status: http.StatusRequestEntityTooLarge, Error: "too_large", Reason: "the body is larger than 16 MiB"}
	}
	f, known := failures[err.Code]
	if !known {
		f = Failure{Status: http.StatusInternalServerError, Error: "internal"}
	}
	f.Reason = err.Error()
	return f
}

// Write sends the failure as a response.
func (f Failure) Write(w http.ResponseWriter) { writeFailure(w, f.Status, f) }

func writeFailure(w http.ResponseWriter, status int, body any) {
	switch status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusTooManyRequests:
		w.Header().Set("Retry-After", "1")
	}
	Write(w, status, body)
}

// Write sends a value as a JSON response.
func Write(w http.ResponseWriter, status int, body any) {
	writeHeader(w, status, "application/json")
	_ = json.NewEncoder(w).Encode(body) // it fails only when the client has gone
}

func writeHeader(w http.ResponseWriter, status int, contentType string) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
}
