package client

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/document/credential"
)

// ErrUnreported is wrapped by Confirm's error when the server could not be told how an execution
// went. The result beside it is real, so do not repeat the action: report it later with [Handle].
var ErrUnreported = errors.New("the outcome could not be reported")

// ErrOutcomeUnknown is wrapped by Confirm's error when the action may have happened, and nothing was
// reported. That follows a timeout or a cancellation. An execute function that cannot tell for some
// other cause returns it, or wraps it.
var ErrOutcomeUnknown = errors.New("the outcome is unknown")

const maxDetailBytes = 4 << 10

// unsettledError keeps the handle out of its text, which may be shown to a model.
type unsettledError struct {
	error
	handle string
}

func (e *unsettledError) Unwrap() error { return e.error }

// Handle returns the text to keep for [Client.Report], if err is from a Confirm whose outcome the
// server does not know. Otherwise it is empty.
func Handle(err error) string {
	if e, ok := errors.AsType[*unsettledError](err); ok {
		return e.handle
	}
	return ""
}

// Report says how an execution went, however late and from any process. Repeating it is harmless.
// The detail is cut to 4 KiB, and withheld if it holds a recognisable secret.
func (c *Client) Report(ctx context.Context, handle string, succeeded bool, detail string) error {
	requestID, attemptID, _ := strings.Cut(strings.TrimSpace(handle), ":")
	if requestID == "" || attemptID == "" {
		return errors.New("that is not the handle of an execution")
	}
	if what, found := credential.InText(detail); found {
		detail = "the error is withheld, because it holds " + what
	}
	req := &writv1.ReportRequest{
		RequestId: requestID, AttemptId: attemptID, Succeeded: succeeded,
		Detail: strings.ToValidUTF8(detail[:min(len(detail), maxDetailBytes)], "?"),
	}
	_, err := retry(ctx, func() (*writv1.ReportResponse, error) { return c.rpc.Report(ctx, req) })
	return err
}

// conclude reports a known outcome. It outlives ctx, since a cancellation must not lose that.
func (c *Client) conclude(ctx context.Context, handle string, failure error) error {
	detail := ""
	if failure != nil {
		detail = failure.Error()
	}
	err := c.Report(context.WithoutCancel(ctx), handle, failure == nil, detail)
	switch {
	case err == nil:
		return failure
	case failure == nil:
		// The cause is only text: a caller that retries on UNAVAILABLE must not find that code here.
		err = fmt.Errorf("the action was carried out and must not be repeated, but %w: %s", ErrUnreported, err.Error())
	default:
		err = errors.Join(failure, fmt.Errorf("%w: %w", ErrUnreported, err))
	}
	return &unsettledError{err, handle}
}

// cutShort reports whether an execution that returned err stopped waiting for its work, which may
// then have gone on without it.
func cutShort(ctx context.Context, err error) bool {
	var slow interface{ Timeout() bool }
	code := status.Code(err)
	return ctx.Err() != nil || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) ||
		errors.As(err, &slow) && slow.Timeout() || code == codes.DeadlineExceeded || code == codes.Canceled
}
