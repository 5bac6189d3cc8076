package prove

import (
	"fmt"
	"slices"
	"strings"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/mandate"
	"github.com/writ/writ/internal/policy/target"
)

// adviceBudget is the work on a search that can only give warnings.
const adviceBudget = budget / 20

// examineAliases finds the restrictions that a looser clause defeats for a target which meets one of the two by an
// alias, as a permit for /w/ does a denial of secrets/ below it. It asks Diff's question of one mandate. What it finds
// is a warning, unless the mandate lets its permits expand and that is the cause.
func (a *analysis) examineAliases() {
	if !a.mandate.ExpandPermits && !a.mayHideAliases() {
		return
	}
	s := a.wideSearch()
	if a.mandate.ExpandPermits {
		s.left = budget
	}
	s.wanted = s.isTelling
	for _, later := range s.new.clauses[:len(a.mandate.Clauses)] {
		if later.Effect == mandate.Permit || !later.hasPath() {
			continue
		}
		if a.examineAliasesOf(s, later); s.spent() {
			if a.mandate.ExpandPermits || a.ctx.Err() != nil {
				a.problems = append(a.problems, problemAt(later, action.CodeTooLarge, tooLarge))
			}
			return
		}
	}
}

// wideSearch returns Diff's search, with the mandate on both sides. It can look up some other clauses too.
func (a *analysis) wideSearch(others ...*clause) *comparison {
	clauses := readWideClauses(a.mandate)
	x := &side{model: newModel(a.mandate, a.engine, clauses, newTrees(slices.Concat(clauses, others)))}
	return &comparison{
		prover: prover{ctx: a.ctx, left: adviceBudget}, old: x, new: x, writer: a.writer, enough: 1,
		lines: map[string][]line{},
	}
}

// mayHideAliases reports whether a restriction that is not on absolute paths has a looser clause on paths above it.
func (a *analysis) mayHideAliases() bool {
	loosest := mandate.Deny
	return slices.ContainsFunc(a.clauses, func(c *clause) bool {
		if !c.hasPath() {
			return false
		}
		loosest = max(loosest, c.Effect)
		return c.Effect < loosest && slices.ContainsFunc(c.region.prefixes, func(path string) bool {
			return path[0] != target.Absolute[0] && !inHome(path)
		})
	})
}

// isTelling reports whether a place has an alias that is worth a report. A home may be anywhere and a file may be
// named like a URL, but to warn of that would bury the rest. A permit for one whole URL is a deliberate exception.
func (s *comparison) isTelling(at *place) bool {
	oneURL := slices.ContainsFunc(at.facts, func(f fact) bool { return f.literally && f.form == exact })
	return slices.ContainsFunc(at.facts, func(f fact) bool {
		return f.literally && f.route != direct ||
			f.route == byCheckout && s.kind == action.File && !strings.HasPrefix(f.folded, tools) ||
			f.route == byURL && s.kind != action.File && s.kind != action.Process && !oneURL ||
			f.route == byTool && f.folded != ""
	})
}

func (a *analysis) examineAliasesOf(s *comparison, later *clause) {
	var unsettled *clause
	for s.kind = range eachKind(later.region.kinds) {
		s.commands = s.kind == action.Process && a.mandate.Version == mandate.Writ1
		looser := s.near(s.new, later.number, later)
		for effect := range later.Effect + 1 {
			looser.Subtract(a.byEffect[effect])
		}
		for earlier := range s.new.each(looser) {
			if !s.spend(itemCost) {
				return
			}
			if !earlier.hasPath() || a.isDeliberate(s, earlier, later) {
				continue
			}
			witness, doubted := s.defeat(earlier, later)
			if witness != nil {
				a.reportAlias(earlier, later, witness)
				return
			}
			if doubted && unsettled == nil && earlier.expands() {
				unsettled = earlier
			}
		}
	}
	path := problemAt(later, "", "").Path
	warned := func(p mandate.Problem) bool { return p.Code == CodeUndecided && p.Path == path }
	if unsettled != nil && !slices.ContainsFunc(a.problems, warned) {
		a.warn(later, CodeUndecided, isUndecided, unsettled)
	}
}

// isDeliberate reports whether a clause is an exception to a later one, or a tier of it, at the comparison's expense.
func (a *analysis) isDeliberate(s *comparison, earlier, later *clause) bool {
	a.left = s.left
	relation := a.relate(a.clauses[earlier.number], a.clauses[later.number])
	s.left = a.left
	return relation == exception || relation == harmless
}

// defeat looks for an action that meets a restriction, and that a looser clause above it decides.
func (s *comparison) defeat(earlier, later *clause) (witness *action.Action, doubted bool) {
	s.doubts = nil
	s.confirm = func(trial *action.Action) bool {
		s.spend(replayCost + 4*compareCost*len(trial.Target))
		read := action.Read(s.writer.document(trial))
		read.User, read.Caller = trial.User, trial.Caller
		engine := s.new.engine
		if read.Fault != nil || engine.Match(read).Clause != earlier.Clause || !engine.Restricts(later.number, read) {
			return false
		}
		witness = read
		return true
	}
	s.settle(&goal{
		old: earlier, new: earlier, needs: []need{{earlier, true, false}, {later, false, false}},
		foldedNew: func(c *clause) bool { return c.Effect <= later.Effect },
	})
	return witness, s.doubts != nil
}

func (a *analysis) reportAlias(earlier, later *clause, witness *action.Action) {
	shown := fmt.Sprintf("%q", witness.Target)
	if witness.Checkout != "" {
		shown += fmt.Sprintf(" in the checkout %q", witness.Checkout)
	}
	if witness.Home != "" && witness.Home != elsewhere {
		shown += fmt.Sprintf(" with the home %q", witness.Home)
	}
	message := fmt.Sprintf(isBypassed, later.ID, later.Effect, earlier.ID, earlier.Effect, shown)
	problem := problemAt(later, CodeShadowed, message+askedBy(witness))
	problem.Witness = string(canonjson.Append(nil, witness.Document))
	// It is an error only if the looser clause needed the workspace to decide.
	bare := *witness
	if bare.Checkout, bare.Home = "", ""; !earlier.expands() || a.engine.Match(&bare).Clause == earlier.Clause {
		problem.Code, problem.Warning = CodeBypassed, true
	}
	a.problems = append(a.problems, problem)
}
