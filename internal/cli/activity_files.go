package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/activity"
	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/decide"
	"github.com/writ/writ/internal/policy/suite"
	"github.com/writ/writ/internal/policy/suite/suggest"
)

// maxBadLines is how many lines are named that are no records.
const maxBadLines = 5

// shadowFiles is what has been read of some files. Each tool call counts once, however many actions it has.
type shadowFiles struct {
	filter   *writv1.RefusalFilter
	calls    int
	badLines int
	refusals []*activity.Refusal
	alike    map[alikeKey]*activity.Refusal
	// suggester is nil unless it is wanted.
	suggester *suggest.Suggester
}

type alikeKey struct {
	activity.Facts
	window int64
}

func (c *activityCmd) fromFiles(ctx context.Context, t *terminal) error {
	filter, p, err := c.filter()
	if err != nil {
		return err
	}
	s := shadowFiles{filter: filter, alike: map[alikeKey]*activity.Refusal{}}
	var mandate *policy.Policy
	if c.Mandate != "" {
		if mandate, err = t.mandateToEnforce(ctx, c.Mandate); err != nil {
			return err
		}
	}
	if c.Suggest {
		s.suggester = suggest.New(mandate, time.Now())
	}
	for _, path := range c.Files {
		if _, err := await(ctx, func() (struct{}, error) { return struct{}{}, s.read(t, path) }); err != nil {
			return err
		}
	}
	if s.badLines > 0 {
		line(t.err, "%s could not be read. Each must be a record from --shadow.", count(s.badLines, "line", "lines"))
		if s.calls == 0 {
			return exitError
		}
	}
	if c.Suggest {
		err = printSuggestion(t, s.suggester.Result())
	} else {
		err = c.printFiles(t, p, &s)
	}
	if err == nil && s.badLines > 0 {
		return exitError
	}
	return err
}

func (s *shadowFiles) read(t *terminal, path string) error {
	var from io.Reader = t.in
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		if info, err := file.Stat(); err == nil && info.IsDir() {
			return fmt.Errorf("%s is a folder: name the files from --shadow in it", path)
		}
		from = file
	}
	for call, problem := range suite.Calls(from) {
		if problem == nil {
			s.add(call)
		} else if s.badLines++; s.badLines <= maxBadLines {
			line(t.err, "%s:%d:%d: error: %s", fileName(path), problem.Pos.Line, problem.Pos.Column, problem.Message)
		}
	}
	return nil
}

func (s *shadowFiles) add(call []suite.Case) {
	r := refusalOf(slices.MaxFunc(call, func(a, b suite.Case) int { return cmp.Compare(severity(a), severity(b)) }))
	if !r.Matches(s.filter) {
		if s.suggester != nil {
			s.suggester.Heed(call)
		}
		return
	}
	s.calls++
	key := alikeKey{r.Facts, r.First.Truncate(activity.Window).Unix()}
	switch {
	case s.suggester != nil:
		s.suggester.Add(call)
	case r.Outcome == decide.Permit.String():
	case s.alike[key] != nil:
		s.alike[key].Merge(r)
	default:
		s.alike[key], s.refusals = r, append(s.refusals, r)
	}
}

// severity orders the lines of a call. Of two with one outcome, that which names its cause is the better to show.
func severity(c suite.Case) int {
	rank := 2 * slices.Index([]string{"permit", "escalate", "deny", "error"}, c.Want.Outcome)
	if c.Want.Code != decide.CodeDefault && c.Want.Code != decide.CodeNotCharged {
		rank++
	}
	return rank
}

func refusalOf(c suite.Case) *activity.Refusal {
	a, n := c.Action, c.Notes
	f := activity.Of(a, &decide.Verdict{})
	f.Outcome, f.Clause, f.Code = c.Want.Outcome, c.Want.Clause, c.Want.Code
	f.Agent, f.Session, f.User = cmp.Or(f.Agent, n.Agent), cmp.Or(f.Session, n.Session), cmp.Or(f.User, n.User)
	f.Caller, f.MandateID, f.Shadow = a.Caller, cmp.Or(n.Mandate, "(unknown)"), true
	switch {
	case a.Fault != nil:
		f.Target = cmp.Or(f.Target, n.Reason)
	case n.Subject != "":
		f.Subject = n.Subject
	case a.Kind == action.Process && f.Outcome != decide.Permit.String():
		f.Subject = suite.Subject(a, "")
	}
	r := &activity.Refusal{Facts: f.Clean(), Count: 1}
	if c.Seen != nil {
		r.First, r.Last = *c.Seen, *c.Seen
	}
	return r
}

func (c *activityCmd) printFiles(t *terminal, p period, s *shadowFiles) error {
	var tally activity.Tally
	var rows []*writv1.Refusal
	slices.Reverse(s.refusals) // A record's time is in whole seconds.
	slices.SortStableFunc(s.refusals, func(a, b *activity.Refusal) int { return b.First.Compare(a.First) })
	for _, r := range s.refusals {
		tally.Add(*r)
		rows = append(rows, r.Proto())
	}
	when := "in " + count(s.calls, "call", "calls")
	if p != (period{}) {
		when += " " + p.String()
	}
	summary := tally.Summary(int(c.groups()))
	if !c.JSON {
		summary.Shadow = 0 // They all are.
	}
	return c.print(t, when, summary, rows)
}

func printSuggestion(t *terminal, r suggest.Result) error {
	_, err := t.out.Write(r.Text)
	refused := r.Permitted + r.Already + r.Restricted + r.Unknown + r.Draft + r.Other
	if calls := count(refused, "refused call", "refused calls"); r.Text == nil {
		line(t.err, "There is nothing to suggest for %s.", calls)
	} else {
		line(t.err, "These clauses would have permitted %d of %s.", r.Permitted, calls)
	}
	for _, left := range []struct {
		calls int
		why   string
	}{
		{r.Already, "permitted by the mandate as it is now"},
		{r.Restricted, "stopped by a restriction, or by more than the lack of a clause"},
		{r.Unknown, "the record does not show whether a restriction was met; --mandate FILE can often tell"},
		{r.Draft, "under a 0.2-draft mandate, and narrow clauses need schema_version: writ-1"},
		{r.Other, "too rare, or no narrow clause fits"},
	} {
		if left.calls > 0 {
			line(t.err, "  %d: %s", left.calls, left.why)
		}
	}
	return err
}
