package approval

import (
	"slices"
	"strings"

	"google.golang.org/grpc/codes"

	"github.com/writ/writ/internal/budget"
	"github.com/writ/writ/internal/failure"
	"github.com/writ/writ/internal/policy/decide"
)

// The reasons for which a two-phase call is refused, in the order in which they apply.
const (
	ReasonTokenInvalid    = "TOKEN_INVALID"
	ReasonActionChanged   = "ACTION_CHANGED"
	ReasonAlreadyUsed     = "ALREADY_USED"
	ReasonEffectsChanged  = "EFFECTS_CHANGED"
	ReasonTokenExpired    = "TOKEN_EXPIRED"
	ReasonNowDenied       = "NOW_DENIED"
	ReasonRejected        = "REJECTED"
	ReasonApprovalPending = "APPROVAL_PENDING"
)

// ReasonSignInAgain refuses an approver whose sign-in at their issuer is too old.
const ReasonSignInAgain = "SIGN_IN_AGAIN"

const maxRefusalBytes = 4500

func refuse(reason, message string) *failure.Error {
	return &failure.Error{Code: codes.FailedPrecondition, Reason: reason, Message: message}
}

// RejectionError is the refusal of what approvers have rejected. Their comments stand beside the
// answers' entries, and can be read and added once the write is over.
type RejectionError struct{ Answers []Answer }

// With returns the refusal with the comment, which may be empty, at each answer's entry.
func (e *RejectionError) With(comment func(entry int64) string) error {
	var said []string
	for _, a := range e.Answers {
		text := a.Approver + " said no"
		if comment := comment(a.Entry); comment != "" {
			text += ": " + comment
		}
		if !slices.Contains(said, text) {
			said = append(said, text)
		}
	}
	// A status travels in a header, which has room for about one comment of the longest.
	message := strings.Join(said, "; ")
	if len(message) > maxRefusalBytes {
		message = strings.ToValidUTF8(message[:maxRefusalBytes], "") + "…"
	}
	return refuse(ReasonRejected, message)
}

func (e *RejectionError) Error() string { return e.Unwrap().Error() }

func (e *RejectionError) Unwrap() error { return e.With(func(int64) string { return "" }) }

// OverBudgetError is the refusal of a grant that would pass a budget which denies. When there will be
// room can be worked out and added once the write is over.
type OverBudgetError struct {
	MandateID string
	Use       budget.Use
}

func (e *OverBudgetError) Error() string { return e.Unwrap().Error() }

func (e *OverBudgetError) Unwrap() error {
	return refuse(ReasonNowDenied, decide.CodeOverBudget+": "+e.Use.Reason())
}

// The refusals that the service also gives, or tells apart.
var (
	ErrTokenInvalid = &failure.Error{Code: codes.PermissionDenied, Reason: ReasonTokenInvalid,
		Message: "this service did not issue that token to this caller for this mandate"}
	ErrEffectsChanged = refuse(ReasonEffectsChanged, "the effects differ from those that were previewed: preview again")
	ErrNotRequester   = failure.New(codes.PermissionDenied, "only the person whom this is for may answer it")
	ErrUserChanged    = refuse(ReasonActionChanged, "the user's claims differ from those that were previewed")
	// ErrUnclaimed and ErrClaimsErased are for Preview.Unclaimed.
	ErrUnclaimed = refuse(ReasonApprovalPending, "this has not been approved yet, and is in no inbox: open its link, "+
		"or send RequestApproval the preview's user_json or the user's token")
	ErrClaimsErased = refuse(ReasonTokenExpired, "the user's claims were erased from this request: preview again")
	ErrNoRequest    = failure.New(codes.NotFound, "there is no request with that id")
)

var (
	errSignInAgain = &failure.Error{Code: codes.Unauthenticated, Reason: ReasonSignInAgain,
		Message: "approving takes a sign-in from the last 15 minutes: sign in again"}
	errActionChanged = refuse(ReasonActionChanged, "the action differs from the one that was previewed")
	errAlreadyUsed   = refuse(ReasonAlreadyUsed, "this was granted once already, and the token is spent")
	errTokenExpired  = refuse(ReasonTokenExpired, "the preview has expired: preview again")
	errEnded         = refuse(ReasonTokenExpired, "the request for this has ended with no grant: preview again")
	errWithdrawn     = refuse(ReasonTokenExpired, "the caller has withdrawn this request")
	errPending       = refuse(ReasonApprovalPending, "this has not been approved yet")
)
