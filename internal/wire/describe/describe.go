// Package describe puts previews, requests and quorums into words for people. Every user's text in
// them has been through package display, so a terminal obeys none of it.
package describe

import (
	"fmt"
	"slices"
	"strings"
	"time"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/decide"
	"github.com/writ/writ/internal/wire"
	"github.com/writ/writ/internal/wire/display"
)

// Request puts a whole request in plain words, with nothing cut off and nothing that a terminal would obey.
func Request(r *writv1.Request) string {
	preview := r.GetPreview()
	a := wire.Asked(preview.GetCaller(), preview.GetActionJson(), preview.GetUserJson())
	text := sheet(preview, a, r, r.GetNeeds(), display.Indented)
	if repeats := Repeats(r); repeats != "" {
		text = repeats + "\n\n" + text
	}
	if state := r.GetState(); state == writv1.State_STATE_PENDING || state == writv1.State_STATE_APPROVED {
		text += fmt.Sprintf("Time left: %s\n", max(time.Until(preview.GetExpiresAt().AsTime()), 0).Round(time.Second))
	}
	for _, answer := range r.GetAnswers() {
		verb := "Rejected"
		if answer.GetApproved() {
			verb = "Approved"
		}
		text += fmt.Sprintf("%s by %s\n", verb, display.Text(answer.GetApprover()))
		if answer.GetComment() != "" {
			text += "  " + display.Indented(answer.GetComment()) + "\n"
		}
	}
	text += outcome(r)
	if r.GetReleased() {
		text += "The caller released this grant's charge, saying that the work did not happen.\n"
	}
	return text
}

// Repeats warns that the same operation was granted before, with that outcome if r has it. It is empty otherwise.
func Repeats(r *writv1.Request) string {
	if r.GetRepeats() == "" {
		return ""
	}
	return fmt.Sprintf("This repeats %s, which was granted in the day before.%s", display.Text(r.GetRepeats()),
		map[writv1.State]string{
			writv1.State_STATE_GRANTED:   " Its outcome is unknown: it may have happened already.",
			writv1.State_STATE_SUCCEEDED: " It succeeded, so this would do it again.",
			writv1.State_STATE_FAILED:    " It failed.",
		}[r.GetRepeatsState()])
}

// outcome says how a request ended after its grant, or that its caller ended it.
func outcome(r *writv1.Request) string {
	word := "failed"
	switch r.GetState() {
	case writv1.State_STATE_WITHDRAWN:
		return "The caller withdrew this request.\n"
	case writv1.State_STATE_GRANTED:
		return "This was granted, and its outcome is unknown.\n"
	case writv1.State_STATE_SUCCEEDED:
		word = "succeeded"
	case writv1.State_STATE_FAILED:
	default:
		return ""
	}
	text := "The tool reported that this " + word + ".\n"
	if r.GetSettledBy() != "" {
		text = fmt.Sprintf("Settled as %s by %s\n", word, display.Text(r.GetSettledBy()))
	}
	if r.GetReportDetail() != "" {
		text += "  " + display.Indented(r.GetReportDetail()) + "\n"
	}
	return text
}

// Preview says what an approver is asked. It spells out line breaks even in prose, because a caller shows
// this text, and may do so where indentation is lost.
func Preview(preview *writv1.Preview, a *action.Action, d *writv1.Decision, needs []*writv1.Need) string {
	return sheet(preview, a, d, needs, display.Text)
}

// ruling is a decision or a request.
type ruling interface {
	GetClause() string
	GetClauseNote() string
	GetBudgets() []*writv1.BudgetUse
}

// sheet indents every line that holds a user's text, so that none can pose as a heading.
func sheet(
	preview *writv1.Preview, a *action.Action, by ruling, needs []*writv1.Need, prose func(string) string,
) string {
	var b strings.Builder
	section := func(heading string, fields []display.Field) {
		if len(fields) > 0 {
			b.WriteString(heading + "\n")
		}
		for _, f := range fields {
			fmt.Fprintf(&b, "  %s: %s\n", f.Label, f.Value)
		}
	}
	rule := display.Rule(preview.GetMandateId(), by.GetClause(), by.GetClauseNote(), prose)
	for _, line := range Progress(needs) {
		rule = append(rule, display.Field{Label: "Approvals", Value: line})
	}
	verified, stated := display.Asker(a, preview.GetCaller())
	if preview.GetActionJson() == "" {
		b.WriteString("The content of this request was erased.\n")
		section("Who asked", verified)
		section("Rule", rule)
		return b.String()
	}
	effects := preview.GetEffects()
	fmt.Fprintf(&b, "What will happen\n  %s\n", prose(effects.GetSummary()))
	for _, item := range effects.GetItems() {
		fmt.Fprintf(&b, "  - %s\n", prose(item))
	}
	if effects.GetState() != "" {
		fmt.Fprintf(&b, "  State now: %s\n", display.Text(effects.GetState()))
	}
	section("Operation", display.Operation(a))
	section("Parameters", display.Parameters(a))
	section("Who asks, verified", verified)
	section("Who asks, as the caller states", stated)
	section("Rule", rule)
	section("Budgets", Budgets(by.GetBudgets()))
	fmt.Fprintf(&b, "The agent's own claim, which nobody has checked\n  %s\n", prose(a.Justification))
	fmt.Fprintf(&b, "Expires at %s\n", preview.GetExpiresAt().AsTime().Format(time.RFC3339))
	return b.String()
}

func needsOf(messages []*writv1.Need) approval.Needs {
	var needs approval.Needs
	for _, n := range messages {
		rule := approval.Rule{Quorum: int(n.GetQuorum()), Group: n.GetGroup(),
			ExcludeRequester: n.GetExcludeRequester(), OnlyRequester: n.GetOnlyRequester()}
		needs = append(needs, approval.Need{Rule: rule, Approvers: n.GetApprovers()})
	}
	return needs
}

// Progress gives a line for each need, as in "1 of 2 from release: ana". It is empty where any one
// approver is enough.
func Progress(messages []*writv1.Need) []string {
	needs := needsOf(messages)
	if needs.AnyOne() {
		return nil
	}
	var lines []string
	for _, n := range needs {
		line := fmt.Sprintf("%d of %d %s", len(n.Approvers), n.Quorum, n.FromWhom())
		if len(n.Approvers) > 0 {
			line += ": " + display.Text(strings.Join(n.Approvers, ", "))
		}
		lines = append(lines, line)
	}
	return lines
}

// Approvers says who must approve an escalated action, as in "2 approvals from release (not the requester)".
// It is empty for any other outcome.
func Approvers(v decide.Verdict) string {
	if v.Outcome != decide.Escalate {
		return ""
	}
	var needs []string
	for _, rule := range approval.Rules(v.Approvals) {
		noun := "approvals"
		if rule.Quorum == 1 {
			noun = "approval"
		}
		needs = append(needs, fmt.Sprintf("%d %s %s", rule.Quorum, noun, rule.FromWhom()))
	}
	return strings.Join(needs, ", and ")
}

// Waits says why a pending request needs no approval from this approver. It is empty if it needs one.
func Waits(who approval.Approver, r *writv1.Request, a *action.Action) string {
	if r.GetState() != writv1.State_STATE_PENDING {
		return ""
	}
	if len(r.GetNeeds()) == 0 {
		return "This cannot be approved here under the mandate as it is now."
	}
	if err := needsOf(r.GetNeeds()).WouldCount(who, a); err != nil {
		return "This waits for others: " + err.Error() + "."
	}
	if slices.ContainsFunc(r.GetNeeds(), func(n *writv1.Need) bool {
		return slices.Contains(n.GetApprovers(), who.Name)
	}) {
		return "You have approved. This waits for others."
	}
	return ""
}
