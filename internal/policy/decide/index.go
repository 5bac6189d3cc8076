package decide

import (
	"slices"
	"time"

	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/mandate"
	"github.com/writ/writ/internal/policy/shell"
)

// Index is a compiled mandate.
type Index struct {
	mandate *mandate.Mandate
	// literal holds clauses as written, and denials and escalations hold those clauses folded. Under
	// writ-1 the permits are apart from literal, because some commands must not meet them.
	literal, permits, denials, escalations group
	// approvals finds the folded escalations that have an approval.
	approvals *table
	// budgeted is nil unless a clause has a budget.
	budgeted *budgeted
	// numbers gives each clause's place. It is nil unless there are budgets or commands, or programs are known.
	numbers   map[*mandate.Clause]int
	fileRules []int
	phrases   *shell.Index
	hasAgents bool
	// onlyPrefixes is set when no restriction or clause with a budget has a target or a glob.
	onlyPrefixes bool

	literalRules, foldedRules []rule // by clause

	verdicts                 []Verdict // by clause
	humanReasons             []string  // by clause, for the permits that requires_human can override
	fallback, expired, early Verdict
	// milder is nil unless the default denies, and there is a restriction for it to outrank.
	milder *Index
}

// group holds the rules that a table decides, and the guarded ones for which it only finds candidates.
type group struct{ indexed, guarded *table }

func newGroup(rules []*rule) group {
	guarded := slices.DeleteFunc(slices.Clone(rules), (*rule).indexed)
	return group{newTable(slices.DeleteFunc(rules, func(r *rule) bool { return !r.indexed() }), false), newTable(guarded, true)}
}

// Compile indexes a mandate that was read without errors, and which must not change afterwards.
func Compile(m *mandate.Mandate) *Index {
	n := len(m.Clauses)
	x := &Index{
		mandate: m, literalRules: make([]rule, n), foldedRules: make([]rule, n),
		verdicts: make([]Verdict, n), humanReasons: make([]string, n), fallback: defaultVerdict(m.Default),
		onlyPrefixes: true,
	}
	var literal, permits, approvals []*rule
	var folded [mandate.Permit][]*rule
	var book phrasebook
	for i := range m.Clauses {
		c := &m.Clauses[i]
		commands := book.add(c.Match.Commands)
		x.hasAgents = x.hasAgents || c.Match.Agents != nil
		x.verdicts[i] = clauseVerdict(c)
		x.literalRules[i] = literalSpelling.rule(i, c, commands)
		if c.Effect == mandate.Permit && m.Version == mandate.Writ1 {
			permits = append(permits, &x.literalRules[i])
		} else {
			literal = append(literal, &x.literalRules[i])
		}
		if c.Effect != mandate.Permit || len(c.Budgets) > 0 {
			x.foldedRules[i] = foldedSpelling.rule(i, c, commands)
			x.foldedRules[i].writtenGlobs = x.literalRules[i].globs
			x.foldedRules[i].widen(&c.Match)
			x.onlyPrefixes = x.onlyPrefixes && c.Match.Targets == nil && c.Match.TargetGlobs == nil
		}
		if c.Effect != mandate.Permit {
			folded[c.Effect] = append(folded[c.Effect], &x.foldedRules[i])
		} else if c.Match.Kinds&m.RequiresHuman != 0 {
			x.humanReasons[i] = requiresHumanReason(c)
		}
		if c.Effect == mandate.Escalate && c.Approval != nil {
			approvals = append(approvals, &x.foldedRules[i])
		}
	}
	x.literal, x.permits = newGroup(literal), newGroup(permits)
	x.denials, x.escalations = newGroup(folded[mandate.Deny]), newGroup(folded[mandate.Escalate])
	x.approvals, x.phrases = newTable(approvals, true), shell.NewIndex(book.phrases)
	if m.KnowPrograms {
		x.fileRules = fileRules(m)
	}
	if x.budgeted = x.newBudgeted(); x.budgeted != nil || book.phrases != nil || m.KnowPrograms {
		x.numbers = make(map[*mandate.Clause]int, n)
		for i := range m.Clauses {
			x.numbers[&m.Clauses[i]] = i
		}
	}
	if m.Default == mandate.Deny && len(folded[mandate.Deny])+len(folded[mandate.Escalate]) > 0 {
		x.milder = x.withMilderDefault()
	}
	if m.NotValidAfter != nil {
		x.expired = refusal(Deny, CodeExpired, "the mandate expired at "+m.NotValidAfter.UTC().Format(time.RFC3339)+", and its operator must renew it")
	}
	if m.NotValidBefore != nil {
		x.early = refusal(Deny, CodeNotYetValid, "the mandate is not valid until "+m.NotValidBefore.UTC().Format(time.RFC3339))
	}
	return x
}

// phrasebook numbers the entries of command conditions.
type phrasebook struct {
	numbers map[string]int32
	phrases [][]string
}

func (b *phrasebook) add(commands []string) (numbers []int32) {
	if b.numbers == nil {
		b.numbers = map[string]int32{}
	}
	for _, text := range commands {
		if _, known := b.numbers[text]; !known {
			words, _ := shell.Phrase(text) // The reader has checked it.
			b.numbers[text] = int32(len(b.phrases))
			b.phrases = append(b.phrases, words)
		}
		numbers = append(numbers, b.numbers[text])
	}
	slices.Sort(numbers)
	return numbers
}

// Expired reports whether the mandate has run out.
func (x *Index) Expired(now time.Time) bool {
	return x.mandate.NotValidAfter != nil && !now.Before(*x.mandate.NotValidAfter)
}

// Decide answers an action.
func (x *Index) Decide(a *action.Action, now time.Time) Verdict {
	return x.decide(a, now, forCheck, nil)
}

// DecideGrant is Decide, but a permit too carries the charges of a grant.
func (x *Index) DecideGrant(a *action.Action, now time.Time) Verdict {
	return x.decide(a, now, forGrant, nil)
}

func (x *Index) decide(a *action.Action, now time.Time, c charging, t *trace) Verdict {
	switch start := x.mandate.NotValidBefore; {
	case a.Fault != nil:
		return faultVerdict(a.Fault)
	case x.Expired(now):
		return x.expired
	case start != nil && now.Before(*start):
		return x.early
	}
	if a.Withheld != "" { // It can go ahead only by a grant.
		c = forGrant
	}
	verdict := x.match(a, c, t)
	if verdict.Code == CodeUnsafeTarget {
		return verdict
	}
	if reason, found := a.Credential(); found {
		return refusal(Deny, CodeCredential, reason)
	}
	// Only an enforcer gives a workspace, and others should not pay for a second match.
	if verdict.Code == CodeDefault && (a.Checkout != "" || a.Home != "") {
		verdict.Reason += x.outranked(a)
	}
	if a.Withheld != "" {
		return x.withheld(a, verdict)
	}
	return verdict
}

// withheld turns the verdict on an action without its secret into one that is never a permit.
func (x *Index) withheld(a *action.Action, v Verdict) Verdict {
	switch {
	case !x.mandate.AskAbout.Has(mandate.Credential):
		return refusal(Deny, CodeCredential, a.Withheld+": an action must not carry a credential")
	case v.Outcome == Permit:
		v.Outcome, v.Code, v.Reason = Escalate, CodeCredential, a.Withheld+", so a person must approve it"
	case v.Outcome == Escalate:
		v.Reason += "; also, " + a.Withheld
	}
	return v
}

// Match answers an action without a Fault by its target and the clauses alone. It is for
// analysis: only Decide heeds the time, credentials and budgets.
func (x *Index) Match(a *action.Action) Verdict { return x.match(a, noCharges, nil) }

func (x *Index) match(a *action.Action, c charging, t *trace) Verdict {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	if x.mandate.Version == mandate.Writ1 || t != nil || a.Links != nil {
		defer s.forget()
		if x.budgeted != nil {
			s.charging = c
		}
		return x.matchParts(a, t, s)
	}
	// This is decidePart, for a mandate in which every rule is indexed. Going through decidePart
	// itself makes matching about a quarter slower.
	if err := s.enter(a, x); err != nil {
		return unsafeTarget(err)
	}
	if err := s.read(a, false); err != nil {
		return unsafeTarget(err)
	}
	first := x.literal.indexed.search(&s.literal, len(x.verdicts), s)
	if denial := x.denials.indexed.search(&s.folded, first, s); denial < first {
		return x.verdicts[denial]
	}
	if x.verdictOf(first).Outcome != Deny {
		first = x.escalations.indexed.search(&s.folded, first, s)
	}
	return x.conclude(first, a.Kind)
}

// verdictOf takes the number past the last clause for the default.
func (x *Index) verdictOf(clause int) *Verdict {
	if clause < len(x.verdicts) {
		return &x.verdicts[clause]
	}
	return &x.fallback
}

func (x *Index) conclude(clause int, kind action.Kind) Verdict {
	v := x.verdictOf(clause)
	if v.Outcome == Permit && x.mandate.RequiresHuman.Has(kind) {
		return Verdict{
			Outcome: Escalate, Code: CodeRequiresHuman, Reason: x.humanReasons[clause], Clause: v.Clause, Approvals: v.Approvals,
		}
	}
	return *v
}
