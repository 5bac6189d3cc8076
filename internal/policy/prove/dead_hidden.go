package prove

import (
	"slices"

	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/mandate"
	"github.com/writ/writ/internal/policy/shell"
)

// The engine finds more in a line than shell.ParseBasic does: "bash -i -c true" meets a denial of git push. Only the
// basic reading may make a mandate invalid, so this file keeps the rest out of the errors, and warns of it.

// meetsBasic reports whether a trial that meets a clause needs no more than the basic reading for that.
func (a *analysis) meetsBasic(c *clause, trial *action.Action) bool {
	if c.commands == nil {
		return true
	}
	first := firstCommand(trial.Target)
	return first != nil && c.mayMeet(first)
}

// meetsAny reports whether a trial meets one of some clauses, leaving their when aside.
func (a *analysis) meetsAny(clauses set, trial *action.Action) bool {
	for c := range a.each(clauses) {
		if a.spent() || a.meets(c, trial, c.Effect == mandate.Permit) {
			return true
		}
	}
	return false
}

// decidesBasic reports whether the clause that decides a trial is sure to do so in the basic reading too. There, a
// clause above it may take the trial first: "set -k" meets a permit for set in that reading only.
func (a *analysis) decidesBasic(decider *clause, trial *action.Action) bool {
	if trial.Kind != action.Process || a.mandate.Version != mandate.Writ1 {
		return true
	}
	basic, err := shell.ParseBasic(trial.Target, "/")
	full, fullErr := shell.Parse(trial.Target, "/")
	if err != nil || fullErr != nil || len(basic.Commands) == 0 {
		return true
	}
	if len(full.Commands) != len(basic.Commands) || len(full.Files) != len(basic.Files) {
		return false
	}
	if len(basic.Commands) == 1 && !a.meetsBasic(decider, trial) {
		return false
	}
	before, after := basic.Commands[0].Begins(), full.Commands[0].Begins()
	lost := func(pat *pattern) bool { return begins(before, pat.phrase) && !begins(after, pat.phrase) }
	return len(before) == len(after) || !slices.ContainsFunc(a.clauses[:decider.number], func(c *clause) bool {
		return slices.ContainsFunc(c.commands, lost)
	})
}

// mayHide reports whether the clause names a command that may hide code, and so meet any command restriction.
func (c *clause) mayHide() bool {
	if !c.Match.Kinds.Has(action.Process) {
		return false
	}
	hides := func(text string) bool {
		line, err := shell.Parse(text, "/")
		return err == nil && len(line.Commands) > 0 && line.Commands[0].Hides()
	}
	return slices.ContainsFunc(c.Match.Targets, hides) || slices.ContainsFunc(commandStarts(c), shell.MayHide)
}

// examineHidden warns of the command restrictions that a looser clause defeats for a command with hidden code, as a
// permit for pwsh does a denial of git push below it.
func (a *analysis) examineHidden() {
	var hiding []*clause
	var s *comparison
	for _, later := range a.clauses[:len(a.mandate.Clauses)] {
		if later.Effect != mandate.Permit && later.commands != nil && hiding != nil {
			if s == nil {
				s = a.wideSearch()
				s.kind, s.commands = action.Process, true
			}
			if a.examineHiddenOf(s, hiding, later); s.spent() {
				return
			}
		}
		if later.Effect != mandate.Deny && a.ctx.Err() == nil && later.mayHide() {
			hiding = append(hiding, later)
		}
	}
}

func (a *analysis) examineHiddenOf(s *comparison, hiding []*clause, later *clause) {
	for _, earlier := range hiding {
		if !s.spend(itemCost) {
			return
		}
		// A whole line that the restriction matches is an exception to it, which can stand nowhere else.
		deliberate := earlier.Match.Targets != nil && a.wordsWithin(&earlier.region, &later.region)
		if earlier.Effect <= later.Effect || deliberate || a.isDeliberate(s, earlier, later) {
			continue
		}
		if witness, _ := s.defeat(s.new.clauses[earlier.number], s.new.clauses[later.number]); witness != nil {
			a.reportAlias(earlier, later, witness)
			return
		}
	}
}
