package decide

import "github.com/writ/writ/internal/budget"

// Against returns the verdict as it stands when its charges meet those totals. An escalation changes
// only for a budget that denies.
func (v Verdict) Against(uses []budget.Use) Verdict {
	if u := budget.Refusal(uses, v.Outcome != Permit); u != nil {
		v.Outcome, v.Code, v.Reason = Outcome(u.Budget.Over), CodeOverBudget, u.Reason()
	}
	return v
}

// Uncharged returns the verdict where no totals are kept, which is a denial if it has charges. The cause
// completes "has a budget, and".
func (v Verdict) Uncharged(cause string) Verdict {
	if len(v.Charges) == 0 {
		return v
	}
	return Verdict{Outcome: Deny, Code: CodeNotCharged, Reason: "this action has a budget, and " + cause, Clause: v.Clause}
}
