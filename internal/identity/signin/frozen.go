package signin

import (
	"google.golang.org/grpc/codes"

	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/failure"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/store"
)

// The registry learns of a freeze within seconds. These read the store, so under the lock they miss none.

var errFrozen = failure.New(codes.PermissionDenied, "the operator has shut you out")

// NotFrozen refuses an approver who is frozen.
func (d *Desk) NotFrozen(v store.View, who *identity.Principal) error {
	frozen, err := v.FrozenApprovers()
	if err == nil && d.cfg.Principals.Among(frozen, d.cfg.Principals.Person(who)) {
		return errFrozen
	}
	return err
}

// Unfrozen returns a roster without the approvers who are frozen.
func (d *Desk) Unfrozen(v store.View, roster approval.Roster) (approval.Roster, error) {
	frozen, err := v.FrozenApprovers()
	if err != nil || len(frozen) == 0 {
		return roster, err
	}
	return func(a approval.Answer) (approval.Approver, bool) {
		if who, ok := roster(a); ok && !d.cfg.Principals.Among(frozen, who) {
			return who, true
		}
		return approval.Approver{}, false
	}, nil
}
