package decide

import (
	"slices"
	"time"

	"github.com/writ/writ/internal/budget"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/condition"
	"github.com/writ/writ/internal/policy/mandate"
)

// maxExplained bounds the clauses that an Explanation lists, over all of its parts.
const maxExplained = 2 * mandate.MaxClauses

// Explanation is a verdict, and how it came about.
type Explanation struct {
	Verdict Verdict `json:"-"`
	// Action is nil when Parts is empty.
	Action *action.Action `json:"-"`
	Answer
	// ActionLine and ActionColumn are the place in the action's text for which it was refused, if there is one.
	ActionLine   int `json:"action_line,omitempty"`
	ActionColumn int `json:"action_column,omitempty"`
	// Parts is empty when the action was refused before any clause could count. It ends at a part that is an error.
	Parts []Part `json:"parts"`
	// Charges are the verdict's, as text.
	Charges []Charge `json:"charges,omitempty"`
	// Truncated is set when some parts list only the clause that decided them, or none.
	Truncated bool `json:"truncated,omitempty"`
}

// Charge is what an action adds to a total, beside the terms of its budget.
type Charge struct {
	Budget string `json:"budget"`
	// Per has the folded value of each name in the budget's per.
	Per    map[string]string `json:"per,omitempty"`
	Amount string            `json:"amount"`
	Max    string            `json:"max"`
	// Currency is empty for a budget that counts actions.
	Currency string `json:"currency,omitempty"`
	Window   string `json:"window"`
	Over     string `json:"over"`
}

// Part is a command or a file of a command line, or else the whole action.
type Part struct {
	Kind   string `json:"kind"`
	Verb   string `json:"verb"`
	Target string `json:"target"`
	Answer
	// Optional is set when the part needs no permit, and so is permitted unless a restriction meets it.
	Optional bool           `json:"optional,omitempty"`
	Clauses  []ClauseResult `json:"clauses"`
}

// ClauseResult is how a clause stands to a part.
type ClauseResult struct {
	Clause *mandate.Clause `json:"-"`
	ID     string          `json:"id"`
	Effect string          `json:"effect"`
	// Line is the clause's line in the mandate's text, if it had any.
	Line int `json:"line,omitempty"`
	// Status is the weakest of its conditions'.
	Status     Status            `json:"status"`
	Decided    bool              `json:"decided"`
	Conditions []ConditionResult `json:"conditions"`
	// PassedOver says why a clause did not decide, though none of its conditions missed or failed.
	PassedOver string `json:"passed_over,omitempty"`
}

// The reasons for which a clause is passed over.
const (
	PassedForEarlier = "an earlier clause decides first"
	PassedForError   = "the decision ended in an error"
	PassedForDenial  = "an escalation covers other spellings only to make an answer stricter, " +
		"and the action as it is written is denied"
	// PassedUnfinished is for a clause whose conditions were not all tried, or not in one spelling.
	PassedUnfinished = "the action does not meet all of its conditions at once"
)

// ConditionResult is how one field of a match stands to a part.
type ConditionResult struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	// Detail says why it failed, or why a permit's condition cannot be met.
	Detail string `json:"detail,omitempty"`
	// OnlySpelling is set on a permit's missed condition that a restriction would have met when folded.
	OnlySpelling bool `json:"only_spelling,omitempty"`
}

// Status says whether a condition holds.
type Status string

// The statuses, from the weakest. Only a restriction is ever MetFolded.
const (
	Missed       Status = "missed"
	Failed       Status = "failed"
	NotEvaluated Status = "not_evaluated"
	MetFolded    Status = "met_folded"
	Met          Status = "met"
)

var strength = map[Status]int{Missed: 0, Failed: 1, NotEvaluated: 2, MetFolded: 3, Met: 4}

// Explained returns the explanation of a verdict that no clause bears on.
func Explained(v Verdict) Explanation {
	e := Explanation{Verdict: v, Answer: v.Answer(), Parts: []Part{}}
	for _, c := range v.Charges {
		b := c.Budget
		e.Charges = append(e.Charges, Charge{
			Budget: b.ID, Per: c.Names(), Amount: c.Amount.String(), Max: budget.Max(b).String(),
			Currency: budget.Currency(b), Window: budget.WindowText(b.Window), Over: b.Over.String(),
		})
	}
	return e
}

// Explain is Decide, watched as it works.
func (x *Index) Explain(a *action.Action, now time.Time) Explanation {
	t := trace{detailed: true}
	e := Explained(x.decide(a, now, forCheck, &t))
	if a.Fault != nil {
		e.ActionLine, e.ActionColumn = int(a.Fault.Pos.Line), int(a.Fault.Pos.Column)
	}
	// An unsafe target is refused before the search for credentials, and its parts must not show one either.
	if len(t.parts) > 0 {
		if _, secret := a.Credential(); !secret {
			e.Action, e.Parts, e.Truncated = a, t.parts, t.truncated
		}
	}
	return e
}

// Deciders is Decide, and also returns each clause that decided some part of the action, once.
func (x *Index) Deciders(a *action.Action, now time.Time) (Verdict, []*mandate.Clause) {
	var t trace
	v := x.decide(a, now, forCheck, &t)
	if v.Code == CodeCredential {
		return v, nil
	}
	return v, distinct(t.deciders)
}

// trace gathers what a decision does. It changes nothing of it, and has a budget of its own.
type trace struct {
	deciders []*mandate.Clause

	detailed, truncated bool
	parts               []Part
	listed              int
	meter               condition.Meter
	// whens are those that the current part has run, by clause.
	whens map[int]ConditionResult
	// foldedPermits are made as they are needed, since no decision uses them. They have their own meter.
	foldedPermits map[int]*rule
	permitMeter   condition.Meter
}

func (t *trace) ran(clause int, holds bool, err error, m *condition.Meter, when *condition.Condition) {
	result := ConditionResult{Name: "when", Status: Missed}
	switch {
	case err != nil:
		result.Status, result.Detail = Failed, err.Error()
	case holds && !m.HeldAsWritten(when):
		result.Status = MetFolded
	case holds:
		result.Status = Met
	case m.HeldAsWritten(when):
		result.Detail = "it holds only for this spelling of the action"
	}
	t.note(clause, result)
}

func (t *trace) barred(clause int, why string) {
	t.note(clause, ConditionResult{Name: "when", Status: Missed, Detail: why})
}

func (t *trace) note(clause int, result ConditionResult) {
	if t.whens == nil {
		t.whens = map[int]ConditionResult{}
	}
	t.whens[clause] = result
}

// record follows the answer to a part, which s holds if it was read.
func (t *trace) record(x *Index, p *part, v Verdict, read bool, s *scratch) {
	if v.Clause != nil {
		t.deciders = append(t.deciders, v.Clause)
	}
	if !t.detailed {
		return
	}
	explained := Part{
		Kind: p.kind.String(), Verb: p.verb, Target: p.target, Answer: v.Answer(), Optional: p.optional,
		Clauses: []ClauseResult{},
	}
	clauses := x.mandate.Clauses
	if read {
		t.listed += len(clauses)
		t.truncated = t.listed > maxExplained
		belowDecider := false
		for i := range clauses {
			if decided := &clauses[i] == v.Clause; decided || !t.truncated {
				result := t.clause(x, i, decided, s)
				result.PassedOver = passedOver(&result, v.Outcome, belowDecider)
				explained.Clauses, belowDecider = append(explained.Clauses, result), belowDecider || decided
			}
		}
	}
	t.parts, t.whens = append(t.parts, explained), nil
}

// passedOver is empty only for a clause that decided, or whose conditions show why it did not.
func passedOver(c *ClauseResult, outcome Outcome, belowDecider bool) string {
	folded := slices.ContainsFunc(c.Conditions, func(r ConditionResult) bool { return r.Status == MetFolded })
	switch {
	case c.Decided || c.Status == Missed || c.Status == Failed:
		return ""
	case belowDecider:
		return PassedForEarlier
	case outcome == Error:
		return PassedForError
	case outcome == Deny && folded && c.Clause.Effect == mandate.Escalate:
		return PassedForDenial
	}
	return PassedUnfinished
}

func (t *trace) clause(x *Index, i int, decided bool, s *scratch) ClauseResult {
	c, literal := &x.mandate.Clauses[i], &x.literalRules[i]
	result := ClauseResult{
		Clause: c, ID: c.ID, Effect: c.Effect.String(), Line: int(c.Pos.Line), Status: Met, Decided: decided,
	}
	for k := range tests {
		if tests[k].present(literal) {
			result.Conditions = append(result.Conditions, t.condition(x, i, &tests[k], s))
		}
	}
	if when, ran := t.whens[i]; ran {
		result.Conditions = append(result.Conditions, when)
	} else if literal.when != nil {
		result.Conditions = append(result.Conditions, ConditionResult{Name: "when", Status: NotEvaluated})
	}
	for _, c := range result.Conditions {
		if strength[c.Status] < strength[result.Status] {
			result.Status = c.Status
		}
	}
	return result
}

func (t *trace) condition(x *Index, clause int, test *test, s *scratch) ConditionResult {
	result := ConditionResult{Name: test.name, Status: Missed}
	literal, permit := &x.literalRules[clause], x.mandate.Clauses[clause].Effect == mandate.Permit
	glob := test.name == "target_glob"
	switch {
	case glob && t.meter.Spent() > condition.Budget:
		result.Status = NotEvaluated
	case test.holds(literal, x.literalQuery(clause, s), &t.meter):
		result.Status = Met
	case !permit && test.holds(&x.foldedRules[clause], &s.folded, &t.meter):
		result.Status = MetFolded
	case permit && test.holds(literal, &s.literal, &t.meter):
		result.Detail = s.permitted.bar(test.name)
	case glob && !t.meter.Spend(0): // It was cut off just now.
		result.Status = NotEvaluated
	case permit && t.permitMeter.Spend(1):
		result.OnlySpelling = test.holds(t.foldedPermit(x, clause), &s.folded, &t.permitMeter)
	}
	return result
}

func (t *trace) foldedPermit(x *Index, clause int) *rule {
	if t.foldedPermits == nil {
		t.foldedPermits = map[int]*rule{}
	}
	if t.foldedPermits[clause] == nil {
		c := &x.mandate.Clauses[clause]
		folded := foldedSpelling.rule(clause, c, x.literalRules[clause].commands)
		folded.widen(&c.Match)
		t.foldedPermits[clause] = &folded
	}
	return t.foldedPermits[clause]
}

// bar says why a permit's condition is not met by a command whose text meets it.
func (q *query) bar(name string) string {
	switch {
	case name == "kind" && q.doubt != "":
		return q.doubt
	case name == "kind":
		return "a program that is spelled with `..` meets no permit"
	case q.vague:
		return "the command has an assignment, or a word that is not known until it runs"
	}
	return "the command has a `..`"
}
