package decide

import (
	"fmt"
	"slices"
	"strings"

	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/condition"
	"github.com/writ/writ/internal/policy/mandate"
	"github.com/writ/writ/internal/policy/shell"
	"github.com/writ/writ/internal/policy/target"
)

// This file answers for a part that may be many things: a wildcard, a tree, a path that is not known, or the
// rest of a line that could not be read. It starts from the answer to the part's text, and only makes that stricter.

// doubt is the answer to what cannot be judged.
func (x *Index) doubt(about mandate.Doubts, code, reason string) Verdict {
	if x.mandate.AskAbout.Has(about) {
		return refusal(Escalate, code, reason+", so a person must decide")
	}
	return refusal(Deny, code, reason)
}

// widen takes the answer to a file's text, which s holds, to the answer for all that it may stand for.
func (x *Index) widen(v Verdict, u *shell.Use, s *scratch) Verdict {
	switch {
	case u.Maybe && v.Outcome == Deny && v.Clause != nil:
		return x.mayMeet(x.numbers[v.Clause], "it may name a file")
	case v.Outcome == Error || v.Outcome == Deny && v.Clause != nil, !u.Wild && !u.Tree && u.Unknown == "":
		return v
	case u.Maybe && u.Unknown != "":
		return v
	}
	end := len(x.verdicts)
	switch {
	case u.Unknown != "":
		v = x.doubt(mandate.UnknownPath, CodeUnknownPath, u.Unknown)
	case v.Clause != nil && x.covers(x.numbers[v.Clause], u, s):
		end = x.numbers[v.Clause]
	case v.Outcome == Permit || x.fallback.Outcome == Deny && !u.Maybe:
		v = x.fallback
	}
	var approvals []*mandate.Approval
	for _, i := range x.fileRules {
		c := &x.mandate.Clauses[i]
		if i >= end || v.Outcome == Deny && !u.Maybe || !x.overlaps(&x.foldedRules[i], u, s) {
			continue
		}
		switch {
		case len(c.Budgets) > 0:
			return uncountable(c, c.Budgets[0])
		case u.Unknown != "":
		case c.Effect == mandate.Deny && v.Code != CodeUnknownPath:
			if v = x.mayMeet(i, "it may reach a file"); v.Outcome == Deny {
				return v
			}
		case c.Effect == mandate.Escalate && (v.Outcome == Permit || v.Code == CodeDefault):
			v = x.mayMeet(i, "it may reach a file")
		}
		if c.Approval != nil {
			approvals = append(approvals, c.Approval)
		}
	}
	if !s.meter.Spend(len(x.fileRules)) {
		return tooMuchWork()
	}
	if end < len(x.verdicts) {
		approvals = append(approvals, x.verdicts[end].Approvals...)
	}
	v.Approvals = slices.Concat(v.Approvals, approvals)
	return v
}

// mayMeet is the answer to a file that perhaps meets a restriction.
func (x *Index) mayMeet(clause int, how string) Verdict {
	v := x.verdicts[clause]
	reason := fmt.Sprintf("%s that clause %q restricts", how, v.Clause.ID)
	if v.Outcome == Deny && x.mandate.AskAbout.Has(mandate.UnknownPath) {
		return x.doubt(mandate.UnknownPath, CodeUnknownPath, reason)
	}
	v.Reason = reason
	return v
}

// unclear takes the answer to a command that may be any other, to the answer for a line that was not read to its end.
func (x *Index) unclear(v Verdict, cause error) Verdict {
	if !x.mandate.AskAbout.Has(mandate.UnclearCommand) || v.Outcome == Deny && v.Clause != nil {
		return unsafeTarget(cause)
	}
	if v.Outcome == Error {
		return v
	}
	asked := x.doubt(mandate.UnclearCommand, CodeUnclearCommand, cause.Error())
	asked.Approvals = slices.Clone(v.Approvals)
	// It may use any file too.
	for _, i := range x.fileRules {
		if c := &x.mandate.Clauses[i]; len(c.Budgets) > 0 {
			return uncountable(c, c.Budgets[0])
		} else if c.Approval != nil {
			asked.Approvals = append(asked.Approvals, c.Approval)
		}
	}
	return asked
}

// covers reports whether a clause that meets a file's text meets all that it may stand for.
func (x *Index) covers(clause int, u *shell.Use, s *scratch) bool {
	r := x.literalRules[clause]
	if r.targets != nil || r.when != nil && (r.when.ReadsTarget() || x.verdicts[clause].Outcome != Permit) {
		return false
	}
	q := s.literal
	covered := func(name []byte) bool {
		return slices.ContainsFunc(r.globs, func(g *target.Glob) bool {
			covers, work := g.Covers(target.Wild{Text: name, Below: u.Tree})
			return s.meter.Spend(work/globWorkPerStep) && covers && (len(name) == len(q.target) || g.Suits(name))
		})
	}
	if r.globs != nil && !covered(q.target) && !slices.ContainsFunc(q.aliases.Names, covered) {
		return false
	}
	// A prefix must end before the first wildcard.
	r.globs = nil
	r.prefixes = slices.DeleteFunc(slices.Clone(r.prefixes), func(prefix string) bool {
		return u.Wild && strings.ContainsAny(prefix, "*?")
	})
	return r.meets(&q, &s.meter)
}

// overlaps reports whether some file that a use may stand for meets a folded rule, whatever its when says.
func (x *Index) overlaps(folded *rule, u *shell.Use, s *scratch) bool {
	rest, q := *folded, &s.folded
	rest.targets, rest.prefixes, rest.globs = nil, nil, nil
	if !rest.meets(q, &s.meter) {
		return false
	}
	if u.Unknown != "" {
		return true
	}
	var paths []target.Wild
	for _, name := range append([][]byte{q.target, q.home}, q.aliases.Names...) {
		if path := (target.Wild{Text: name, Dots: u.Dots}); len(name) > 0 {
			if paths = append(paths, path); u.Tree {
				path.Below = true
				paths = append(paths, path)
			}
		}
	}
	var around target.Workspace
	if s.hasWorkspace {
		around = s.workspace
	}
	for _, name := range around.Around(target.Wild{Text: q.target}.Fixed()) {
		if rest := q.target[len(target.Wild{Text: q.target}.Fixed()):]; u.Tree || strings.Count(string(rest), "/") > 1 ||
			strings.Contains(string(rest), "**") {
			paths = append(paths, target.Wild{Text: []byte(name), Below: true})
		} else {
			paths = append(paths, target.Wild{Text: []byte(name)})
		}
	}
	meets := func(globs []*target.Glob) bool {
		return slices.ContainsFunc(globs, func(g *target.Glob) bool {
			return slices.ContainsFunc(paths, func(path target.Wild) bool {
				// A pattern such as **/.env fits within every tree, so it would leave no tree to be searched.
				if path.Text = target.Subject(path.Text); path.Below && g.Floats() {
					return false
				}
				overlaps, work := g.Overlaps(path, (condition.Budget-s.meter.Spent()+1)*globWorkPerStep)
				s.meter.Spend(1 + work/globWorkPerStep)
				return overlaps
			})
		})
	}
	plain := func(texts []string, below bool) (globs []*target.Glob) {
		for _, text := range texts {
			globs = append(globs, target.PlainGlob(string(target.Subject([]byte(text))), below))
		}
		return globs
	}
	return (folded.targets == nil || meets(plain(folded.targets, false))) &&
		(folded.prefixes == nil || meets(plain(folded.prefixes, true))) &&
		(folded.globs == nil || meets(folded.wideGlobs))
}

// possibly rewords the answer to a command that meets a restriction only because part of it is not known.
func (x *Index) possibly(v Verdict, c *shell.Command) Verdict {
	if v.Clause == nil || v.Clause.Effect == mandate.Permit || v.Clause.Match.Commands == nil {
		return v
	}
	q := query{commands: x.phrases.AppendCertain(nil, c)}
	if x.foldedRules[x.numbers[v.Clause]].hasCommand(&q, &condition.Meter{}) {
		return v
	}
	v.unsure = true
	if len(c.Words) == 0 || !c.Words[0].Unknown {
		v.Reason = fmt.Sprintf("part of it is not known until it runs, so it may be what clause %q restricts", v.Clause.ID)
		return v
	}
	const cause = "the shell may run a variable's value, or a command's output, as a command there"
	v.Reason = fmt.Sprintf("%s, so it may be anything that clause %q restricts", cause, v.Clause.ID)
	// It meets every restriction alike, so the first one's note would mislead the person who is asked.
	if v.Outcome == Escalate && x.mandate.AskAbout.Has(mandate.UnclearCommand) {
		v.Code, v.Clause, v.Reason = CodeUnclearCommand, nil, cause+", so a person must decide"
	}
	return v
}

// fileRules returns the clauses that can make a file's answer stricter.
func fileRules(m *mandate.Mandate) (clauses []int) {
	for i := range m.Clauses {
		if c := &m.Clauses[i]; c.Match.Kinds.Has(action.File) && (c.Effect != mandate.Permit || len(c.Budgets) > 0) {
			clauses = append(clauses, i)
		}
	}
	return clauses
}
