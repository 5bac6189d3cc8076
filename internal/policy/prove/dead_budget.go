package prove

import (
	"fmt"
	"slices"
	"time"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/decide"
	"github.com/writ/writ/internal/policy/mandate"
)

const (
	roundByClause = "clause %q (%s) is a way round the budget %q of clause %q, since it allows some of the same " +
		"operations without charging it: give %[1]q the budget too, or narrow it"
	roundByDefault = "the default is a way round the budget %q of clause %q: no approval goes past that budget, but one " +
		"is asked for where the amount is larger or absent, and charges nothing: deny those actions in a later clause, " +
		"or set `default: deny`"
)

// warnUnreachable warns of a clause that never decides, unless it has a budget that an earlier clause lacks. Grants
// charge that budget all the same, so to remove the clause would loosen the mandate.
func (a *analysis) warnUnreachable(later, named *clause, overlap set) {
	for earlier := range a.each(overlap) {
		lacks := func(b *mandate.Budget) bool { return !slices.Contains(earlier.Budgets, b) }
		if later.Budgets == nil {
			break
		} else if earlier.Effect != mandate.Deny && slices.ContainsFunc(later.Budgets, lacks) {
			return
		}
	}
	a.warn(later, CodeUnreachable, isUnreachable, named)
}

// examineBudgets warns of each clause, and of a default, that lets an agent do what a budgeted clause is for without
// the charge. That is what the clause matches in any spelling, and at any amount unless the way round has a budget of
// its own. Each warning has a witness.
func (a *analysis) examineBudgets() {
	var budgeted []*clause
	scopes := &mandate.Mandate{Version: a.mandate.Version}
	for _, c := range a.clauses {
		if len(c.Budgets) > 0 {
			anyAmount := asDenial(c)
			anyAmount.Match.MaxAmount = nil
			budgeted, scopes.Clauses = append(budgeted, c), append(scopes.Clauses, anyAmount, asDenial(c))
		}
	}
	if budgeted == nil || a.ctx.Err() != nil {
		return
	}
	matches, engine := readWideClauses(scopes), decide.Compile(scopes)
	s, warned := a.wideSearch(matches...), map[*clause]bool{}
	s.writer.justification, s.per, s.steers = "Shows a way round a budget.", perNames(a.mandate), true
	s.wanted = func(at *place) bool {
		return s.isTelling(at) || !slices.ContainsFunc(at.facts, func(f fact) bool { return f.route != direct })
	}
	for i, owner := range budgeted {
		for kind := range eachKind(owner.region.kinds) {
			s.enter(kind)
			for other := range s.new.each(s.near(s.new, len(s.new.clauses), matches[2*i], matches[2*i])) {
				if !s.spend(itemCost) {
					return
				}
				b := a.atStake(s, owner, other)
				if b == nil || warned[other] {
					continue
				}
				scope := matches[2*i+min(len(other.Budgets), 1)]
				if witness := s.wayRound(b, other, scope, engine); witness != nil {
					warned[other] = true
					a.reportWayRound(b, owner, other, witness)
				}
			}
		}
	}
}

// atStake returns a budget of its owner that another clause may be a way round, or nil.
func (a *analysis) atStake(s *comparison, owner, other *clause) *mandate.Budget {
	effect := s.new.answer(other, s.kind)
	at := slices.IndexFunc(owner.Budgets, func(b *mandate.Budget) bool {
		// An approval goes past a budget that escalates in any case.
		return effect > b.Over && !slices.Contains(other.Budgets, b)
	})
	if at < 0 {
		return nil
	}
	// An exception above the budgeted clause is meant if it has a note, or a budget of its own.
	if other.number < owner.number && (other.Note != "" || len(other.Budgets) > 0) {
		a.left = s.left
		relation := a.relate(a.clauses[other.number], owner)
		if s.left = a.left; relation == exception || len(other.Budgets) > 0 {
			return nil
		}
	}
	return owner.Budgets[at]
}

// wayRound looks for an action that meets a clause of scopes, and that another clause allows without charging a budget.
func (s *comparison) wayRound(b *mandate.Budget, other, scope *clause, scopes *decide.Index) (witness *action.Action) {
	at := windowOf(s.new.mandate).moment()
	if at == nil {
		at = new(time.Time)
	}
	s.doubts = nil
	s.confirm = func(trial *action.Action) bool {
		for _, read := range s.readings(trial) {
			v := s.new.engine.Decide(read, *at)
			decides := v.Clause == other.Clause || other.ID == "" && v.Code == decide.CodeDefault
			if !decides || ranks[v.Outcome] <= b.Over || slices.Contains(budgetsOf(v), b) {
				continue
			}
			if holds, _ := scopes.When(scope.number, read); holds && scopes.Restricts(scope.number, read) {
				witness = read
				return true
			}
		}
		return false
	}
	first := *scope
	first.number = 0 // Nothing stands above it.
	s.settle(&goal{old: &first, new: other, needs: []need{{other, true, false}, {scope, false, false}}})
	return witness
}

func (a *analysis) reportWayRound(b *mandate.Budget, owner, other *clause, witness *action.Action) {
	problem := problemAt(owner, CodeWayRound, fmt.Sprintf(roundByDefault, b.ID, owner.ID))
	if other.ID != "" {
		problem = problemAt(other, CodeWayRound, fmt.Sprintf(roundByClause, other.ID, other.Effect, b.ID, owner.ID))
	}
	problem.Warning, problem.Witness = true, string(canonjson.Append(nil, witness.Document))
	problem.Message += askedBy(witness)
	a.problems = append(a.problems, problem)
}
