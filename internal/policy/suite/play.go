package suite

import (
	"cmp"
	"fmt"
	"time"

	"github.com/writ/writ/internal/budget"
	"github.com/writ/writ/internal/policy/decide"
)

// recordSlack is how far a record's time may be behind the one before, as several processes write to one file.
const recordSlack = time.Minute

// Play is the cases of one file, in order, against totals that start empty.
type Play struct {
	*Runner
	totals budget.Memory
	start  time.Time
	// clock is the time of the last case. Once it runs, a case with no time of its own keeps it.
	clock   *time.Time
	running bool
}

// Play starts a file. A case for which the file gives no time is decided at now.
func (r *Runner) Play(now time.Time) *Play {
	return &Play{Runner: r, start: now, running: len(r.policy.Mandate().Budgets) > 0}
}

// Run decides a case as many times as it says, or until it fails.
func (p *Play) Run(c Case) (result Result, _ *Problem) {
	now, problem := p.tick(c)
	if problem != nil {
		return result, problem
	}
	if why := p.lacks(c, now); why != "" {
		return Result{NotReplayed: why}, nil
	}
	for i := range max(c.Repeat, 1) {
		v := p.decide(c, now)
		if result = (Result{Got: Answer(v.Answer())}); v.Clause != nil {
			result.ClauseLine = int(v.Clause.Pos.Line)
		}
		want := c.Want
		want.Code, want.Reason = cmp.Or(want.Code, v.Code), v.Reason
		if want.Code == decide.CodeClause {
			want.Clause = cmp.Or(want.Clause, result.Got.Clause)
		}
		if result.Passed = result.Got == want; !result.Passed {
			if result.NotReplayed = doubt(c, v); c.Repeat > 1 {
				result.Got.Reason = fmt.Sprintf("on repeat %d of %d: %s", i+1, c.Repeat, v.Reason)
			}
			if clause := p.turned(c, v, now); clause != nil {
				result.Got.Clause, result.ClauseLine = clause.ID, int(clause.Pos.Line)
			}
			break
		}
	}
	return result, nil
}

// tick moves the clock to a case, and returns the time at which the mandate is asked.
func (p *Play) tick(c Case) (time.Time, *Problem) {
	var last *time.Time
	if p.running = p.running || c.Advance > 0; p.running {
		last = p.clock
	}
	at := cmp.Or(c.Now, c.Seen, last, c.Start, &p.start).Add(c.Advance)
	if last != nil && at.Before(*last) {
		if c.Seen == nil || last.Sub(at) > recordSlack {
			problem := &Problem{Message: fmt.Sprintf("time goes back, from %s to %s: put the cases in order, "+
				"and give the first a time", last.UTC().Format(time.RFC3339), at.UTC().Format(time.RFC3339))}
			problem.Pos.Line, problem.Pos.Column = int32(c.Line), 1 //nolint:gosec // it was an int32
			return at, problem
		}
		at = *last
	}
	if p.clock = &at; c.Seen != nil {
		return p.start, nil
	}
	return at, nil
}

// decide answers as Check would and then, for a case that is approved, as Confirm would.
func (p *Play) decide(c Case, now time.Time) decide.Verdict {
	v, deciders := p.policy.Deciders(c.Action, now)
	for _, clause := range deciders {
		p.exercised[clause] = true
	}
	if c.Want.Code == decide.CodeNotCharged {
		return v.Uncharged("the case expects that no totals are kept")
	}
	at := p.clock.Truncate(time.Second)
	if v = v.Against(p.totals.Uses(v.Charges, at)); v.Outcome == decide.Permit {
		p.totals.Charge(v.Charges, at)
	}
	if v.Outcome != decide.Escalate || !c.Approved {
		return v
	}
	grant := p.policy.DecideGrant(c.Action, now)
	if grant.Outcome == decide.Permit {
		grant.Outcome = decide.Escalate
	}
	if grant = grant.Against(p.totals.Uses(grant.Charges, at)); grant.Outcome != decide.Escalate {
		return grant
	}
	p.totals.Charge(grant.Charges, at)
	return v
}
