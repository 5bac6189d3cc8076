package decide

import (
	"fmt"
	"slices"

	"github.com/writ/writ/internal/budget"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/mandate"
	"github.com/writ/writ/internal/policy/target"
)

const (
	// MaxCharges bounds the totals that one action may charge.
	MaxCharges = 256
	// chargeSteps is the work of one charge, apart from its values.
	chargeSteps = 20
)

// charging says which charges a verdict is to carry.
type charging uint8

const (
	noCharges charging = iota // for analysis
	forCheck
	forGrant
)

// budgeted finds the clauses with budgets that a part may meet, as written and folded.
type budgeted struct{ literal, folded *table }

func (x *Index) newBudgeted() *budgeted {
	var literal, folded []*rule
	for i := range x.mandate.Clauses {
		if len(x.mandate.Clauses[i].Budgets) > 0 {
			literal, folded = append(literal, &x.literalRules[i]), append(folded, &x.foldedRules[i])
		}
	}
	if literal == nil {
		return nil
	}
	return &budgeted{newTable(literal, true), newTable(folded, true)}
}

// bill gathers the charges of one action.
type bill struct {
	*Index
	action *action.Action
	s      *scratch
	// granted is set when the action would go ahead by a grant.
	granted bool
	// values are the folded values of per that all parts share, by name.
	values  map[string]string
	charges []budget.Charge
	// seen has the budgets that the part has been charged to.
	seen []*mandate.Budget
}

// charged returns the verdict on those parts with its charges, or else a refusal. It comes after the last part
// is decided, since one that escalates changes what all the others are charged.
func (x *Index) charged(v Verdict, a *action.Action, parts []part, s *scratch) Verdict {
	if v.Outcome != Permit && v.Outcome != Escalate {
		return v
	}
	b := bill{Index: x, action: a, s: s, granted: s.charging == forGrant || v.Outcome == Escalate}
	for i := range parts {
		if refused := b.add(&parts[i]); refused != nil {
			if len(parts) > 1 {
				refused.Reason = parts[i].name() + ": " + refused.Reason
			}
			return *refused
		}
	}
	if b.charges == nil {
		return v
	}
	if v.Charges = budget.Add(b.charges); len(v.Charges) > MaxCharges {
		return refusal(Error, CodeTooLarge, fmt.Sprintf("the action charges more than %d totals: split it", MaxCharges))
	}
	return v
}

func stop(v Verdict) *Verdict { return &v }

// add charges one part, or returns why it cannot.
func (b *bill) add(p *part) *Verdict {
	if !p.sameFile {
		b.seen = nil
	}
	p.repeats = p.repeats || p.command != nil && p.command.Repeats()
	if p.blank || p.passed || !b.granted && !p.repeats && len(p.decider.Budgets) == 0 {
		return nil
	}
	_ = b.readPart(b.action, p, b.s) // It was read once to be decided.
	clauses, refused := b.clauses(p)
	if refused != nil {
		return refused
	}
	for _, c := range clauses {
		for _, each := range c.Budgets {
			if b.s.meter.Spend(1 + len(b.seen)/entriesPerStep); slices.Contains(b.seen, each) {
				continue
			}
			b.seen = append(b.seen, each)
			if p.repeats || b.twice(p, each, clauses) {
				return stop(uncountable(c, each))
			}
			if refused := b.charge(each); refused != nil {
				return refused
			}
		}
	}
	if !b.s.meter.Spend(0) {
		return stop(tooMuchWork())
	}
	return nil
}

// clauses returns those whose budgets bear on the part that was just read: its decider and, for a grant, every
// one that it meets in any spelling. Otherwise Refund would escalate, be approved, and pass the budget of refund.
func (b *bill) clauses(p *part) (clauses []*mandate.Clause, refused *Verdict) {
	if p.decider != nil {
		clauses = append(clauses, p.decider)
	}
	if !b.granted && !p.repeats {
		return clauses, nil
	}
	s, all := b.s, b.mandate.Clauses
	if p.command != nil {
		s.folded.commands = b.phrases.AppendRepeated(s.folded.commands, p.command)
		s.meter.Spend(len(s.folded.commands))
	}
	s.candidates = s.candidates[:0]
	b.budgeted.literal.search(&s.literal, len(all), s)
	b.budgeted.folded.search(&s.folded, len(all), s)
	for _, i := range s.sortedCandidates() {
		c := &all[i]
		written := b.literalRules[i].meets(&s.literal, &s.meter)
		// A permit that stands above a budget exempts what it names, but not what that runs, as xargs does.
		exempt := !b.granted && written && i > b.numbers[p.decider]
		if c == p.decider || exempt || !written && !b.foldedRules[i].meets(&s.folded, &s.meter) {
			continue
		}
		holds, err := true, error(nil)
		if c.Match.When != nil {
			holds, err = s.meter.HoldsInAnySpelling(c.Match.When)
		}
		if err != nil {
			return nil, stop(conditionFailed(c, err))
		}
		if holds {
			clauses = append(clauses, c)
		}
	}
	return clauses, nil
}

// twice reports whether a command's script may run more than one of the commands that share a budget.
func (b *bill) twice(p *part, shared *mandate.Budget, clauses []*mandate.Clause) bool {
	if p.command == nil {
		return false
	}
	var phrases []int32
	for _, c := range clauses {
		if slices.Contains(c.Budgets, shared) {
			phrases = append(phrases, b.literalRules[b.numbers[c]].commands...)
		}
	}
	b.s.meter.Spend(len(clauses) + len(phrases))
	slices.Sort(phrases)
	return b.phrases.MayMeetTwice(p.command, phrases, b.s.meter.Spend)
}

func (b *bill) charge(to *mandate.Budget) *Verdict {
	charge := budget.Charge{Budget: to, Amount: budget.Count(1)}
	if to.MaxTotal != nil {
		// The clause's max_amount sees to this. A wrong sum would be a wrong permit, so it is not taken on trust.
		if string(b.s.folded.words[currency]) != string(target.AppendWord(nil, to.MaxTotal.Currency)) {
			return stop(refusal(Error, CodeBadAmount,
				fmt.Sprintf("the budget %q needs an amount in %s", to.ID, to.MaxTotal.Currency)))
		}
		charge.Amount = budget.Amount(b.action.Amount.Value)
	}
	for _, name := range to.Per {
		value, err := b.value(name)
		code := CodeMissingPer
		if len(value) > MaxPerBytes {
			code, err = CodeTooLarge, errLongValue
		}
		if err != nil {
			reason := fmt.Sprintf("the budget %q keeps a total for each `%s`, and %v", to.ID, name, err)
			return stop(refusal(Error, code, reason))
		}
		charge.Per = append(charge.Per, value)
		b.s.meter.Spend(len(value) / entriesPerStep)
	}
	b.s.meter.Spend(chargeSteps)
	b.charges = append(b.charges, charge)
	return nil
}

func uncountable(c *mandate.Clause, b *mandate.Budget) Verdict {
	return refusal(Deny, CodeNotCharged, fmt.Sprintf("clause %q counts this towards the budget %q, and it may run "+
		"more than once here, as in a loop, a function, xargs or a script: write out each use as a command of its own",
		c.ID, b.ID))
}
