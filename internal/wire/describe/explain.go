package describe

import (
	"time"

	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/budget"
	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/decide"
)

// Explain explains what Check would answer if every budget were empty. Where Check escalates and Preview would
// refuse, it also returns Preview's answer.
func Explain(p *policy.Policy, a *action.Action, now time.Time) (e decide.Explanation, preview *decide.Answer) {
	var empty budget.Memory
	e = p.Explain(a, now)
	e.Verdict = e.Verdict.Against(empty.Uses(e.Verdict.Charges, now))
	if e.Answer = e.Verdict.Answer(); e.Verdict.Outcome != decide.Escalate {
		return e, nil
	}
	grant := approval.Judge(p, a, now)
	if grant.Verdict = grant.Against(empty.Uses(grant.Charges, now)); !grant.Allows() {
		return e, new(grant.Answer())
	}
	e.Charges = decide.Explained(grant.Verdict).Charges
	return e, nil
}
