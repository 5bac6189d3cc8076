package policy_test

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/unicode/norm"

	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/mandate"
	"github.com/writ/writ/internal/policy/shell"
)

// This file adds writ-1 to the reference. It shares only package shell, which has tests of its own.

// whens gives the meaning of each condition in the vocabularies, for a parameter n that is there.
var whens = map[string]func(n string) bool{
	"parameters.n <= 1":      func(n string) bool { return n == "1" },
	"parameters.n < 2.5":     func(n string) bool { return n != "3" },
	"parameters.n in [2, 3]": func(n string) bool { return n != "1" },
	"parameters.n % 2 == 1":  func(n string) bool { return n != "2" },
}

var (
	globForms sync.Map
	globToken = regexp.MustCompile(`(?s)^\*\*/|/\*\*/|\*\*|.`)
	climbing  = regexp.MustCompile(`\.\.(/|$)`)
)

func globMatches(pattern, text string) bool {
	form, known := globForms.Load(pattern)
	if !known {
		wildcards := map[string]string{"**/": `(.*/)?`, "/**/": `/(.*/)?`, "**": `.*`, "*": `[^/]*`, "?": `[^/]`}
		form = regexp.MustCompile(`(?s)^` + globToken.ReplaceAllStringFunc(pattern, func(token string) string {
			if wildcard, found := wildcards[token]; found {
				return wildcard
			}
			return regexp.QuoteMeta(token)
		}) + `$`)
		globForms.Store(pattern, form)
	}
	return form.(*regexp.Regexp).MatchString(text)
}

// foldedGlobMatches also tries a pattern without each segment that is only *.
func foldedGlobMatches(pattern, text string) bool {
	segments := strings.SplitAfter(pattern, "/")
	for i, segment := range segments {
		if segment == "*/" && foldedGlobMatches(strings.Join(slices.Concat(segments[:i], segments[i+1:]), ""), text) {
			return true
		}
	}
	return globMatches(pattern, text)
}

// piece is an action, or one part of a command line.
type piece struct {
	action.Action
	command *shell.Command
}

// meets leaves when aside.
func (p *piece) meets(c *mandate.Clause, folded bool) bool {
	m := &c.Match
	some := func(list []string, test func(string) bool) bool {
		return list == nil || slices.ContainsFunc(list, test)
	}
	if !matches(m, &p.Action, folded) || p.command == nil && m.Commands != nil {
		return false
	}
	if c.Effect == mandate.Permit && p.command != nil {
		for i, word := range append(slices.Clone(p.command.Words), shell.Word{Unknown: p.command.Assigns}) {
			open := m.TargetPrefixes != nil || m.TargetGlobs != nil
			if climbing.MatchString(word.Text) && (open || i == 0) || word.Unknown && (open || m.Targets != nil) {
				return false
			}
		}
	}
	same := func(entry, text string) bool { return entry == text }
	compare := func(test, foldedTest func(entry, text string) bool) func(string) bool {
		return func(entry string) bool {
			if literally := test(norm.NFC.String(entry), norm.NFC.String(p.Target)); literally || !folded {
				return literally
			}
			names, homes := foldedNames(&p.Action)
			return slices.ContainsFunc(append(names, homes...), func(name string) bool { return foldedTest(fold(entry).text, name) }) ||
				foldedTest(asHost(fold(entry).text), asHost(names[0]))
		}
	}
	return some(m.Agents, func(name string) bool {
		return name == p.Agent || folded && strings.EqualFold(strings.TrimSpace(name), strings.TrimSpace(p.Agent))
	}) && some(m.Targets, compare(same, same)) &&
		some(m.TargetGlobs, compare(globMatches, foldedGlobMatches)) &&
		some(m.Commands, func(text string) bool {
			index := shell.NewIndex([][]string{strings.Fields(text)})
			return len(index.AppendLiteral(nil, p.command)) > 0 || folded && len(index.AppendLoose(nil, p.command)) > 0
		})
}

type ruling struct {
	outcome, code string
	clause        int
}

func (p *piece) rule(m *mandate.Mandate) ruling {
	if p.command == nil && (fold(p.Target).unsafe || control.MatchString(p.Target)) {
		return ruling{"deny", "unsafe_target", -1}
	}
	n, given := p.Parameters.Get("n")
	failed := false
	first := func(end int, meets func(*mandate.Clause) bool) int {
		for i := range end {
			if c := &m.Clauses[i]; meets(c) {
				if failed = c.Match.When != nil && !given; failed || c.Match.When == nil || whens[c.Match.When.Source()](n.Text) {
					return i
				}
			}
		}
		return end
	}
	effect := m.Default
	clause := first(len(m.Clauses), func(c *mandate.Clause) bool { return p.meets(c, false) || c.Effect == mandate.Deny && p.meets(c, true) })
	if clause < len(m.Clauses) {
		effect = m.Clauses[clause].Effect
	}
	if !failed && effect != mandate.Deny {
		clause = first(clause, func(c *mandate.Clause) bool { return c.Effect == mandate.Escalate && p.meets(c, true) })
	}
	switch {
	case failed:
		return ruling{"error", "condition_failed", -1}
	case clause == len(m.Clauses):
		return ruling{effect.String(), "default", -1}
	case m.Clauses[clause].Effect == mandate.Permit && m.RequiresHuman.Has(p.Kind):
		return ruling{"escalate", "requires_human", clause}
	}
	return ruling{m.Clauses[clause].Effect.String(), "clause", clause}
}

// pieces takes a line that has a command, and returns nil if it is unsafe.
func pieces(a *action.Action) (all []piece) {
	if a.Kind != action.Process {
		return []piece{{Action: *a}}
	}
	line, err := shell.Parse(a.Target, "")
	if err != nil {
		return nil
	}
	for i, c := range line.Commands {
		p := piece{*a, &line.Commands[i]}
		p.Target = c.Text
		all = append(all, p)
	}
	for _, file := range line.Files {
		p := piece{Action: *a}
		p.Kind, p.Verb, p.Target = action.File, map[bool]string{false: "read", true: "write"}[file.Write], file.Path
		all = append(all, p)
	}
	return all
}

func referenceWrit1(m *mandate.Mandate, a *action.Action) (strictest ruling) {
	order := []string{"permit", "escalate", "deny", "error"}
	if pieces(a) == nil {
		return ruling{"deny", "unsafe_target", -1}
	}
	for _, p := range pieces(a) {
		if r := p.rule(m); slices.Index(order, r.outcome) > slices.Index(order, strictest.outcome) {
			strictest = r
		}
	}
	return strictest
}
