package identity

import "github.com/writ/writ/internal/approval"

// ByLogin returns the approver that a sign-in makes under today's grants, or nil. It reads only memory.
func (r *Registry) ByLogin(*approval.Login) *Principal { return nil }
