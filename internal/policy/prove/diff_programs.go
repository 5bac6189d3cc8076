package prove

import (
	"fmt"
	"slices"

	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/mandate"
)

// The model knows a part as one command or one file. Under know_programs a part may also be a wildcard, need no
// permit, or meet a restriction by the table, so there the model's proof stands only if the edit is plainly no looser.

const (
	doubtPrograms = "under know_programs, only an edit that adds to restrictions or takes from permits can be proved no looser"
	doubtChoices  = "know_programs has changed, or ask_about has grown"
	// maxProbes is how many permitted commands are tried for a witness.
	maxProbes = 20
)

// programs covers what know_programs and ask_about add.
func (s *comparison) programs() {
	before, after := s.old.mandate, s.new.mandate
	doubt := Doubt{Reason: doubtChoices}
	if before.KnowPrograms == after.KnowPrograms && after.AskAbout&^before.AskAbout == 0 {
		if !after.KnowPrograms {
			return
		}
		var edited bool
		if doubt, edited = s.boldEdit(before, after); !edited {
			return
		}
	}
	found := len(s.found)
	for _, line := range probes(after) {
		if s.done() {
			return
		}
		s.replay(&action.Action{Agent: "agent", Kind: action.Process, Verb: "execute", Target: line})
	}
	if len(s.found) == found && (found == 0 || doubt.Reason == doubtChoices) {
		s.doubts = append(s.doubts, doubt)
	}
}

// probes returns lines that the choices bear on.
func probes(m *mandate.Mandate) []string {
	lines := []string{"'", "> " + fresh}
	for i := range m.Clauses {
		if c := &m.Clauses[i]; c.Effect == mandate.Permit && len(c.Match.Commands) > 0 && len(lines) < 3*maxProbes {
			command := c.Match.Commands[0]
			lines = append(lines, command+" /"+fresh, "timeout 1 "+command, command+" > "+fresh)
		}
	}
	return lines
}

// boldEdit finds a new permit that no old one includes, or an old restriction that no new one includes as early.
func (s *comparison) boldEdit(before, after *mandate.Mandate) (Doubt, bool) {
	lineKinds := action.Kinds(0).With(action.Process).With(action.File)
	from, to := s.old.clauses[:len(before.Clauses)], s.new.clauses[:len(after.Clauses)]
	// latest has, for each new clause, the last of the old permits from which the permits above it come.
	latest, last := make([]int, len(to)), -1
	for i, c := range to {
		if latest[i] = last; c.Effect != mandate.Permit || c.Match.Kinds&lineKinds == 0 {
			continue
		}
		source := s.inOld[i]
		if source >= len(from) {
			source = slices.IndexFunc(from, func(old *clause) bool { return s.includes(old, c) })
		}
		if last = max(last, source); source < 0 {
			return Doubt{NewClause: c.ID, Reason: doubtPrograms}, true
		}
	}
	for i, c := range from {
		if c.Effect == mandate.Permit || c.Match.Kinds&lineKinds == 0 {
			continue
		}
		heir := s.inNew[i]
		if heir >= len(to) {
			heir = slices.IndexFunc(to, func(wider *clause) bool { return s.includes(wider, c) })
		}
		if heir < 0 || latest[heir] > i {
			return Doubt{OldClause: c.ID, Reason: doubtPrograms}, true
		}
	}
	return Doubt{}, false
}

// includes reports whether a clause is another with more entries in its lists.
func (s *comparison) includes(wide, narrow *clause) bool {
	rest := func(c *clause) string {
		return fmt.Sprintf("%d %#v %t ", c.Effect, c.Approval, c.expands()) + c.key(0, []string{fmt.Sprintf("%#v", c.Match.MaxAmount)})
	}
	lists := func(m *mandate.Match) [][]string {
		return [][]string{m.Verbs, m.Counterparties, m.Agents, m.Targets, m.TargetPrefixes, m.TargetGlobs, m.Commands}
	}
	if !s.spend(compareCost) || wide.Effect != narrow.Effect || narrow.Match.Kinds&^wide.Match.Kinds != 0 {
		return false
	}
	return slices.EqualFunc(lists(&wide.Match), lists(&narrow.Match), func(many, few []string) bool {
		missing := func(entry string) bool { return !slices.Contains(many, entry) }
		return s.spend(len(many)*len(few)) && (many == nil || few != nil && !slices.ContainsFunc(few, missing))
	}) && rest(wide) == rest(narrow)
}
