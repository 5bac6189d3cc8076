// Package failure is the error that may be shown to whoever called. Any other error stays in the
// server's log. Its codes are gRPC's, which the Connect protocol shares.
package failure

import (
	"fmt"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// Error is a failure that is safe to show to whoever called.
type Error struct {
	Code codes.Code
	// Reason is set when a two-phase call is refused, to a name such as ALREADY_USED.
	Reason  string
	Message string
}

// New returns an Error with no Reason.
func New(code codes.Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string {
	if e.Reason == "" {
		return e.Message
	}
	return e.Reason + ": " + e.Message
}

// GRPCStatus gives the error its form on the wire, with the reason as an ErrorInfo.
func (e *Error) GRPCStatus() *status.Status {
	s := status.New(e.Code, e.Error())
	if e.Reason != "" {
		if detailed, err := s.WithDetails(&errdetails.ErrorInfo{Domain: "writ", Reason: e.Reason}); err == nil {
			return detailed
		}
	}
	return s
}
