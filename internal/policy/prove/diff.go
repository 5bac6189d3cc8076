package prove

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/decide"
	"github.com/writ/writ/internal/policy/mandate"
)

// maxListed bounds the loosenings, the tightenings and the doubts, each by themselves.
const maxListed = 100

// The results of a Report. Looser and Tighter are also the directions of a Change.
const (
	NotLooser = "not_looser"
	Looser    = "looser"
	Undecided = "undecided"
	Tighter   = "tighter"
)

// Report is how a new mandate stands to an old one.
type Report struct {
	Result string `json:"result"`
	// Changes has the loosenings, and then such tightenings as were found.
	Changes []Change `json:"changes"`
	// Doubts are where something may be looser, with neither a witness nor a proof.
	Doubts []Doubt `json:"undecided"`
	// Truncated is set when there may be more than is listed.
	Truncated bool `json:"truncated"`
}

// Change is one action that stands for all that a pair of clauses decides differently.
type Change struct {
	Direction string `json:"direction"`
	// What is "outcome", "approval", "validity" or "budget".
	What   string  `json:"what"`
	Before string  `json:"before"`
	After  string  `json:"after"`
	Old    Grounds `json:"old"`
	New    Grounds `json:"new"`
	// Budget is the id of the budget that has changed, and Why says how it is looser.
	Budget string `json:"budget,omitempty"`
	Why    string `json:"why,omitempty"`
	// Witness is a whole action, as canonical JSON. Only a change to a budget may lack one.
	Witness json.RawMessage `json:"witness,omitempty"`
	// User has the claims of the user that the witness needs, and Caller the name of its caller, if it needs them.
	User   json.RawMessage `json:"user,omitempty"`
	Caller string          `json:"caller,omitempty"`
}

// Grounds is why one mandate answers a witness as it does.
type Grounds struct {
	Code      string     `json:"code"`
	Clause    string     `json:"clause,omitempty"`
	Reason    string     `json:"reason"`
	Approvals []Approval `json:"approvals,omitempty"`
	// Budget has the terms of the change's budget, if this mandate has it.
	Budget string `json:"budget,omitempty"`
	// At is when the mandate was asked, and nil if any time will do.
	At *time.Time `json:"at,omitempty"`
}

// Approval is a mandate.Approval with its names in a mandate.
type Approval struct {
	Quorum           int    `json:"quorum"`
	Group            string `json:"group,omitempty"`
	ExcludeRequester bool   `json:"exclude_requester,omitempty"`
	OnlyRequester    bool   `json:"only_requester,omitempty"`
}

// Doubt names a clause of each mandate, or its default with "".
type Doubt struct {
	OldClause string `json:"old_clause,omitempty"`
	NewClause string `json:"new_clause,omitempty"`
	// Spent is set when the work ran out, and no clause is in question.
	Spent  bool   `json:"spent,omitempty"`
	Reason string `json:"reason"`
}

// Compiled is a valid mandate, and the engine that was compiled from it.
type Compiled struct {
	Mandate *mandate.Mandate
	Engine  *decide.Index
}

// Diff compares two mandates. Its answer does not depend on the date. If the work runs out or ctx ends, it has what
// was found by then, and is never NotLooser.
func Diff(ctx context.Context, before, after Compiled) Report {
	return diff(ctx, before, after, budget)
}

func diff(ctx context.Context, before, after Compiled, steps int) Report {
	oldClauses, newClauses := readWideClauses(before.Mandate), readWideClauses(after.Mandate)
	shared := newTrees(slices.Concat(oldClauses, newClauses))
	from := newSide(newModel(before.Mandate, before.Engine, oldClauses, shared))
	to := newSide(newModel(after.Mandate, after.Engine, newClauses, shared))
	looser := loosenings(prover{ctx: ctx, left: steps}, from, to, shared)
	tighter := loosenings(prover{ctx: ctx, left: steps / 4}, to, from, shared)
	r := Report{
		Result: NotLooser, Changes: []Change{}, Doubts: append([]Doubt{}, looser.doubts...),
		Truncated: looser.truncated || tighter.truncated,
	}
	for _, f := range looser.found {
		r.Changes = append(r.Changes, f.change(Looser, f.before, f.after))
	}
	for _, f := range tighter.found {
		// An action that is looser in one way and tighter in another counts as looser.
		both := loosening(f.after.Verdict, f.before.Verdict) != "" || looser.lostBudgets(f.after, f.before) != nil
		if !both && f.action != nil {
			r.Changes = append(r.Changes, f.change(Tighter, f.after, f.before))
		}
	}
	if len(looser.found) > 0 {
		r.Result = Looser
	} else if len(r.Doubts) > 0 {
		r.Result = Undecided
	}
	return r
}

// answer is a verdict at a time.
type answer struct {
	decide.Verdict
	at *time.Time
	// grant is the verdict if the action goes before approvers.
	grant decide.Verdict
}

// finding is an action that is looser after than before.
type finding struct {
	what          string
	action        *action.Action
	before, after answer
	// budget is the one that was lost, if that is what is looser.
	budget *mandate.Budget
	fate   fate
}

func (f *finding) change(direction string, before, after answer) Change {
	c := Change{
		Direction: direction, What: f.what, Before: before.Outcome.String(), After: after.Outcome.String(),
		Old: before.grounds(), New: after.grounds(),
	}
	if a := f.action; a != nil {
		c.Witness, c.User, c.Caller = canonjson.Append(nil, a.Document), json.RawMessage(a.User.JSON()), a.Caller
	}
	if f.budget != nil {
		c.Budget, c.Old.Budget, c.New.Budget = f.budget.ID, terms(f.fate.heir), terms(f.budget)
		if direction == Looser {
			c.Old.Budget, c.New.Budget = c.New.Budget, c.Old.Budget
			c.Why = cmp.Or(f.fate.weakened, "this action is not charged to it any more")
		}
	}
	return c
}

func (a answer) grounds() Grounds {
	g := Grounds{Code: a.Code, Reason: a.Reason, At: a.at}
	if a.Clause != nil {
		g.Clause = a.Clause.ID
	}
	for _, approval := range a.Approvals {
		g.Approvals = append(g.Approvals, Approval(*approval))
	}
	return g
}

// group is the same for the findings of one pair of clauses. A failed condition is named only by its reason.
func (f *finding) group() [5]string {
	name := func(a answer) string {
		if a.Clause != nil {
			return a.Clause.ID
		}
		return a.Reason
	}
	if f.budget != nil {
		return [5]string{f.what, f.budget.ID, name(f.before), name(f.after)}
	}
	if f.what == "validity" {
		return [5]string{f.before.Code}
	}
	return [5]string{f.what, f.before.Code, name(f.before), f.after.Code, name(f.after)}
}

var ranks = [...]mandate.Effect{
	decide.Error: mandate.Deny, decide.Deny: mandate.Deny,
	decide.Escalate: mandate.Escalate, decide.Permit: mandate.Permit,
}

// loosening says what is looser after than before, or "" if nothing is.
func loosening(before, after decide.Verdict) string {
	switch {
	case ranks[after.Outcome] == mandate.Deny:
		return ""
	case before.Code == decide.CodeExpired || before.Code == decide.CodeNotYetValid:
		return "validity"
	case ranks[before.Outcome] < ranks[after.Outcome]:
		return "outcome"
	}
	for _, wanted := range before.Approvals {
		keeps := func(a *mandate.Approval) bool { return implies(a, wanted) }
		if !keeps(nil) && !slices.ContainsFunc(after.Approvals, keeps) {
			return "approval"
		}
	}
	return ""
}

var anyApprover = &mandate.Approval{Quorum: 1}

// implies reports whether an approval asks for all that another does. Either may be nil.
func implies(a, wanted *mandate.Approval) bool {
	a, wanted = cmp.Or(a, anyApprover), cmp.Or(wanted, anyApprover)
	return a.Quorum >= wanted.Quorum && (wanted.Group == "" || a.Group == wanted.Group) &&
		(a.ExcludeRequester || !wanted.ExcludeRequester) && (a.OnlyRequester || !wanted.OnlyRequester)
}

// window is a span of time, with nil for an open end.
type window struct{ start, end *time.Time }

func windowOf(m *mandate.Mandate) window { return window{m.NotValidBefore, m.NotValidAfter} }

func (w window) meet(other window) window {
	if w.start == nil || other.start != nil && other.start.After(*w.start) {
		w.start = other.start
	}
	if w.end == nil || other.end != nil && other.end.Before(*w.end) {
		w.end = other.end
	}
	return w
}

func (w window) empty() bool { return w.start != nil && w.end != nil && !w.start.Before(*w.end) }

// moment returns a time in a window that is not empty, or nil if it is all time.
func (w window) moment() *time.Time {
	switch {
	case w.start != nil:
		return new(w.start.UTC())
	case w.end != nil:
		return new(w.end.Add(-time.Second).UTC())
	}
	return nil
}

// beyond returns a time in w before the other window, and one after it, where there is such a time.
func (w window) beyond(other window) (times []*time.Time) {
	for _, outside := range []window{{end: other.start}, {start: other.end}} {
		if both := w.meet(outside); outside != (window{}) && !both.empty() {
			times = append(times, both.moment())
		}
	}
	return times
}
