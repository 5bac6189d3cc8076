package service

import (
	"fmt"
	"strings"
	"time"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/wire/display"
)

// Describe puts a whole request in plain words, with nothing cut off and nothing that a terminal would obey.
func Describe(r *writv1.Request) string {
	preview := r.GetPreview()
	text := describe(preview, action.Parse([]byte(preview.GetActionJson())), r.GetClause(), r.GetClauseNote(), r.GetNeeds())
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
			text += "  " + display.Text(answer.GetComment()) + "\n"
		}
	}
	return text
}

// describe indents every line that holds a user's text, so that none can pose as a heading.
func describe(preview *writv1.Preview, a *action.Action, clause, note string, needs []*writv1.Need) string {
	var b strings.Builder
	section := func(heading string, fields []display.Field) {
		if len(fields) > 0 {
			b.WriteString(heading + "\n")
		}
		for _, f := range fields {
			fmt.Fprintf(&b, "  %s: %s\n", f.Label, f.Value)
		}
	}
	rule := display.Rule(preview.GetMandateId(), clause, note)
	for _, line := range Progress(needs) {
		rule = append(rule, display.Field{Label: "Approvals", Value: line})
	}
	if preview.GetActionJson() == "" {
		b.WriteString("The content of this request was erased.\n")
		section("Who asked", display.Asker(a, preview.GetCaller()))
		section("Rule", rule)
		return b.String()
	}
	effects := preview.GetEffects()
	fmt.Fprintf(&b, "What will happen\n  %s\n", display.Text(effects.GetSummary()))
	for _, item := range effects.GetItems() {
		fmt.Fprintf(&b, "  - %s\n", display.Text(item))
	}
	if effects.GetState() != "" {
		fmt.Fprintf(&b, "  State now: %s\n", display.Text(effects.GetState()))
	}
	section("Operation", display.Operation(a))
	section("Parameters", display.Parameters(a))
	section("Who asks", display.Asker(a, preview.GetCaller()))
	section("Rule", rule)
	fmt.Fprintf(&b, "The agent's own claim, which nobody has checked\n  %s\n", display.Text(a.Justification))
	fmt.Fprintf(&b, "Expires at %s\n", preview.GetExpiresAt().AsTime().Format(time.RFC3339))
	return b.String()
}
