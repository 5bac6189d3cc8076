package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/policy/prove"
	"github.com/writ/writ/internal/wire/reply"
)

type diffCmd struct {
	Old  string `arg:"" help:"The mandate as it was; - is standard input."`
	New  string `arg:"" help:"The mandate as it would be."`
	JSON bool   `name:"json" help:"Print one JSON object."`
}

const exitUndecided = exitEscalate

func (c *diffCmd) Run(ctx context.Context, t *terminal) error {
	var policies []*policy.Policy
	for _, path := range []string{c.Old, c.New} {
		text, p, err := t.readMandate(ctx, path)
		if err != nil {
			return err
		}
		if p.Valid() {
			policies = append(policies, p)
			continue
		}
		report := reply.Validation(p, time.Now())
		printProblems(t.err, fileName(path), text, report.GetProblems())
		line(t.err, "%s: %s", fileName(path), verdict(report))
	}
	if len(policies) < 2 {
		return exitError
	}
	report, err := policy.Diff(ctx, policies[0], policies[1])
	if err != nil {
		return err
	}
	if c.JSON {
		err = t.printJSON(report)
	} else {
		err = buffered(t.out, func(w io.Writer) error { printDiff(w, report); return nil })
	}
	switch {
	case err != nil:
		return err
	case report.Result == prove.Looser:
		return exitNo
	case report.Result != prove.NotLooser:
		return exitUndecided
	}
	return nil
}

func printDiff(w io.Writer, report prove.Report) {
	for _, c := range report.Changes {
		if c.Budget == "" {
			line(w, "%s %s: %s -> %s", c.Direction, c.What, c.Before, c.After)
		} else {
			line(w, "%s budget %q: %s", c.Direction, c.Budget, cmp.Or(c.Why, "it holds this action back more"))
		}
		line(w, "  old: %s", describeGrounds(c, c.Old))
		line(w, "  new: %s", describeGrounds(c, c.New))
		if c.Witness != nil {
			line(w, "  witness: %s", c.Witness)
		}
		if len(c.User) > 0 {
			line(w, "  user: %s", c.User)
		}
		if c.Caller != "" {
			line(w, "  caller: %s", c.Caller)
		}
	}
	name := func(id string) string {
		if id == "" {
			return "default"
		}
		return fmt.Sprintf("clause %q", id)
	}
	for _, d := range report.Doubts {
		if d.Spent {
			line(w, "undecided: %s", d.Reason)
		} else {
			line(w, "undecided: the new %s may be looser than the old %s: %s", name(d.NewClause), name(d.OldClause), d.Reason)
		}
	}
	if report.Truncated {
		line(w, "There may be more than is listed.")
	}
	line(w, "%s", map[string]string{
		prove.NotLooser: "Nothing is looser.", prove.Looser: "Something is looser.",
		prove.Undecided: "It is undecided whether anything is looser.",
	}[report.Result])
}

func describeGrounds(c prove.Change, g prove.Grounds) string {
	var details []string
	for _, a := range g.Approvals {
		text := count(a.Quorum, "approver", "approvers")
		if a.Group != "" {
			text += fmt.Sprintf(" from %q", a.Group)
		}
		if a.ExcludeRequester {
			text += ", not the requester"
		}
		if a.OnlyRequester {
			text += ", only the requester"
		}
		details = append(details, text)
	}
	if details == nil && c.What == "approval" {
		details = []string{"1 approver"}
	}
	if g.Budget != "" {
		details = append(details, "the budget is "+g.Budget)
	}
	if g.At != nil && (c.What == "validity" || c.Old.At == nil || c.New.At == nil || !c.Old.At.Equal(*c.New.At)) {
		details = append(details, "asked at "+g.At.Format(time.RFC3339Nano))
	}
	if details == nil {
		return g.Reason
	}
	return g.Reason + " (" + strings.Join(details, "; ") + ")"
}
