package service

import (
	"google.golang.org/grpc/codes"

	"github.com/writ/writ/internal/failure"
)

// The reasons for which a two-phase call is refused, in the order in which they apply.
const (
	TokenInvalid    = "TOKEN_INVALID"
	ActionChanged   = "ACTION_CHANGED"
	AlreadyUsed     = "ALREADY_USED"
	EffectsChanged  = "EFFECTS_CHANGED"
	TokenExpired    = "TOKEN_EXPIRED"
	NowDenied       = "NOW_DENIED"
	Rejected        = "REJECTED"
	ApprovalPending = "APPROVAL_PENDING"
)

func fail(code codes.Code, format string, args ...any) *failure.Error {
	return failure.New(code, format, args...)
}

func refuse(reason, message string) *failure.Error {
	return &failure.Error{Code: codes.FailedPrecondition, Reason: reason, Message: message}
}

var (
	errTokenInvalid = &failure.Error{Code: codes.PermissionDenied, Reason: TokenInvalid,
		Message: "this service did not issue that token to this caller for this mandate"}
	errActionChanged  = refuse(ActionChanged, "the action differs from the one that was previewed")
	errAlreadyUsed    = refuse(AlreadyUsed, "this was granted once already, and the token is spent")
	errEffectsChanged = refuse(EffectsChanged, "the effects differ from those that were previewed: preview again")
	errTokenExpired   = refuse(TokenExpired, "the preview has expired: preview again")
	errPending        = refuse(ApprovalPending, "this has not been approved yet")
	errNoRequest      = fail(codes.NotFound, "there is no request with that id")
	errStopping       = fail(codes.Unavailable, "the server is stopping")
)
