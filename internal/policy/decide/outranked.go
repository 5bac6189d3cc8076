package decide

import (
	"fmt"
	"slices"
	"strings"

	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/mandate"
)

// A default of deny can outrank a restriction that the action meets: an escalation that is met only when
// folded, or any restriction on a later part of a line. The reason then names that restriction too,
// for the hook, which asks about some actions only to learn whether one is restricted.
const alsoMeets = "; it also meets the restriction "

// NamesRestriction reports whether the reason of a default's denial says that a restriction was met too.
func NamesRestriction(reason string) bool { return strings.Contains(reason, alsoMeets) }

// OnlyUncovered reports whether a reason is the default's, with nothing added.
func OnlyUncovered(reason string) bool {
	return reason == defaultVerdict(mandate.Deny).Reason || reason == defaultVerdict(mandate.Escalate).Reason
}

// withMilderDefault returns x as it would be with a default of escalate, which outranks no restriction.
func (x Index) withMilderDefault() *Index {
	x.fallback = defaultVerdict(mandate.Escalate)
	return &x
}

// outranked returns what to add to the reason of a denial by the default.
func (x *Index) outranked(a *action.Action) string {
	if x.milder == nil {
		return ""
	}
	var t trace
	if v := x.milder.match(a, noCharges, &t); v.Outcome == Error {
		return alsoMeets + "of a clause whose condition cannot be worked out"
	}
	if i := slices.IndexFunc(t.deciders, func(c *mandate.Clause) bool { return c.Effect != mandate.Permit }); i >= 0 {
		return fmt.Sprintf("%s%q", alsoMeets, t.deciders[i].ID)
	}
	return ""
}
