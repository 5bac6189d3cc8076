package cli

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/decide"
	"github.com/writ/writ/internal/policy/mandate"
	"github.com/writ/writ/internal/policy/outline"
	"github.com/writ/writ/internal/wire/describe"
	"github.com/writ/writ/internal/wire/display"
	"github.com/writ/writ/internal/wire/reply"
)

type explainCmd struct {
	Mandate string `required:"" placeholder:"FILE" help:"A mandate in JSON or YAML."`
	Action  string `required:"" placeholder:"FILE" help:"The action, in JSON; - is standard input."`
	User    string `placeholder:"FILE|JSON" help:"The claims of the user to suppose, such as {\"tenant\": \"acme\"}."`
	Caller  string `placeholder:"NAME" help:"The name of the caller to suppose."`
	JSON    bool   `name:"json" help:"Print the explanation as JSON, with every clause."`
}

func (c *explainCmd) Run(ctx context.Context, t *terminal) error {
	source, p, err := t.readMandate(ctx, c.Mandate)
	if err != nil {
		return err
	}
	text, err := t.readText(ctx, c.Action, action.MaxBytes)
	if err != nil {
		return err
	}
	a := action.Parse(text)
	if err := c.suppose(ctx, t, a); err != nil {
		return err
	}
	e, preview := describe.Explain(p, a, time.Now())
	if c.JSON {
		err = t.printJSON(explanationJSON(e, preview))
	} else {
		if !p.Valid() {
			printProblems(t.err, fileName(c.Mandate), source, reply.Validation(p, time.Now()).GetProblems())
		}
		printActionFault(t.err, c.Action, text, e.Code)
		o := outline.Of(e)
		printAnswer(t.out, o, describe.Approvers(e.Verdict), preview)
		printParts(t.out, o)
	}
	if err != nil {
		return err
	}
	return exitFor(e.Outcome)
}

func (c *explainCmd) suppose(ctx context.Context, t *terminal, a *action.Action) (err error) {
	if a.Caller = c.Caller; c.User == "" {
		return nil
	}
	claims := []byte(c.User)
	if !strings.HasPrefix(strings.TrimSpace(c.User), "{") {
		if claims, err = t.readText(ctx, c.User, action.MaxBytes); err != nil {
			return err
		}
	}
	if err := a.SupposeText(claims); err != nil {
		return fmt.Errorf("--user: %w", err)
	}
	return nil
}

func explanationJSON(e decide.Explanation, preview *decide.Answer) any {
	var rules []approval.Rule
	if e.Verdict.Outcome == decide.Escalate {
		rules = approval.Rules(e.Verdict.Approvals)
	}
	return struct {
		decide.Explanation
		Approvals []approval.Rule `json:"approvals,omitempty"`
		Preview   *decide.Answer  `json:"preview,omitempty"`
	}{e, rules, preview}
}

func printAnswer(w io.Writer, o outline.Outline, approvers string, preview *decide.Answer) {
	printProse(w, o.Outcome+": ", o.Reason)
	if approvers != "" {
		fmt.Fprintf(w, "  It needs %s.\n", approvers)
	}
	if preview != nil {
		line(w, "  Preview would answer %s with the code %s: %s.", preview.Outcome, preview.Code, preview.Reason)
	}
	if o.Charges != nil {
		line(w, "  This is the answer while its budgets are empty. Nothing was charged.")
	}
	for _, c := range o.Charges {
		total := ""
		for _, name := range slices.Sorted(maps.Keys(c.Per)) {
			total += fmt.Sprintf(" for %s %q", name, c.Per[name])
		}
		line(w, "  budget %q%s: takes %s of %s in %s, then %s",
			c.Budget, total, c.Amount, strings.TrimSpace(c.Max+" "+c.Currency), c.Window, c.Over)
	}
}

func printParts(w io.Writer, o outline.Outline) {
	if len(o.Parts) == 0 {
		line(w, "  No clause was consulted (code %s).", o.Code)
	}
	for _, part := range o.Parts {
		line(w, "")
		line(w, "%s %s: %s", part.Kind, part.Verb, part.Target)
		idWidth, lineWidth := 0, 0
		for _, c := range part.Clauses {
			idWidth, lineWidth = max(idWidth, cells(display.Text(c.ID))), max(lineWidth, len(fmt.Sprint(c.Line)))
		}
		for _, c := range part.Clauses {
			mark, pad := " ", max(0, min(idWidth, 32)-cells(display.Text(c.ID)))
			if c.Decided {
				mark = ">"
			}
			line(w, "  %s line %-*d  %s%*s  %-*s  %s", mark, lineWidth, c.Line, c.ID, pad, "",
				len(mandate.Escalate.String()), c.Effect, conditions(c.ClauseResult))
			for _, sentence := range c.Why {
				line(w, "        %s", sentence)
			}
		}
		if part.Omitted > 0 {
			line(w, "    and %s that came no closer (--json lists more)", count(part.Omitted, "clause", "clauses"))
		}
		if part.Clause == "" || part.Code != decide.CodeClause {
			printProse(w, "  "+part.Outcome+": ", part.Reason)
		}
	}
}

// conditions groups a clause's conditions by how they stand, the weakest first.
func conditions(c decide.ClauseResult) string {
	var groups []string
	for _, status := range []decide.Status{decide.Missed, decide.Failed, decide.NotEvaluated, decide.MetFolded, decide.Met} {
		var names []string
		for _, condition := range c.Conditions {
			switch {
			case condition.Status != status:
			case condition.Detail != "":
				names = append(names, condition.Name+" ("+condition.Detail+")")
			default:
				names = append(names, condition.Name)
			}
		}
		if names != nil {
			groups = append(groups, strings.ReplaceAll(string(status), "_", " ")+": "+strings.Join(names, ", "))
		}
	}
	return strings.Join(groups, "; ")
}
