package decide

import (
	"slices"
	"sync"

	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/condition"
	"github.com/writ/writ/internal/policy/decide/clauseset"
	"github.com/writ/writ/internal/policy/mandate"
	"github.com/writ/writ/internal/policy/target"
)

// The conditions that compare one word of an action with a list. The currency is last, because
// it belongs to the ceiling.
const (
	verb = iota
	counterparty
	agent
	currency
	wordCount
)

// spelling is one way to compare. Clauses and actions go through the same functions.
type spelling struct {
	words  [wordCount]func(dst []byte, text string) []byte
	prefix func(text string) string
	exact  func(dst []byte, text string) []byte
	glob   func(pattern string, permit bool) *target.Glob
}

var (
	literalSpelling = spelling{
		words:  [...]func([]byte, string) []byte{target.AppendCaseless, appendExact, appendExact, appendExact},
		exact:  target.AppendLiteral,
		glob:   target.LiteralGlob,
		prefix: func(text string) string { return string(target.AppendLiteral(nil, text)) },
	}
	foldedSpelling = spelling{
		words:  [...]func([]byte, string) []byte{target.AppendWord, target.AppendWord, target.AppendWord, target.AppendWord},
		exact:  target.AppendFoldedCommand,
		glob:   func(pattern string, _ bool) *target.Glob { return target.FoldedGlob(pattern) },
		prefix: target.FoldPrefix,
	}
)

func appendExact(dst []byte, text string) []byte { return append(dst, text...) }

// rule is a clause's conditions in one spelling. A nil list accepts anything. Words, targets and
// commands are sorted.
type rule struct {
	clause       int
	kinds        action.Kinds
	words        [wordCount][]string
	prefixes     []string
	ceiling      action.Decimal // when there is a currency
	targets      []string
	globs        []*target.Glob
	writtenGlobs []*target.Glob // in a folded rule
	commands     []int32        // by the Index's numbering of phrases
	when         *condition.Condition
	// unexpanded is set in a denial's literal rule, which leaves aliases to the folded one.
	unexpanded bool

	// The rest is only in a folded rule. wideGlobs take the place of globs, unless the query is narrow.
	wideGlobs, toolGlobs      []*target.Glob
	exactQueries, globQueries []*target.Query
}

// widen adds what a folded rule needs to meet a target's aliases.
func (r *rule) widen(m *mandate.Match) {
	for i, text := range m.TargetPrefixes {
		r.prefixes = append(r.prefixes, target.ToolNames(text, r.prefixes[i])...)
	}
	var folded []byte
	for _, text := range m.Targets {
		folded = target.AppendFoldedCommand(folded[:0], text)
		r.targets = append(r.targets, target.ToolNames(text, string(folded))...)
		if q := target.ExactQuery(text); q != nil {
			r.exactQueries = append(r.exactQueries, q)
		}
	}
	slices.Sort(r.targets)
	for i, pattern := range m.TargetGlobs {
		r.wideGlobs = append(r.wideGlobs, r.globs[i].Widened())
		r.toolGlobs = append(r.toolGlobs, target.ToolGlobs(pattern, r.globs[i])...)
		if q := target.GlobQuery(pattern); q != nil {
			r.globQueries = append(r.globQueries, q)
		}
	}
}

func (s *spelling) rule(clause int, c *mandate.Clause, commands []int32) rule {
	m := &c.Match
	r := rule{clause: clause, kinds: m.Kinds, commands: commands, when: m.When}
	r.unexpanded = s == &literalSpelling && c.Effect == mandate.Deny
	written := [wordCount][]string{verb: m.Verbs, counterparty: m.Counterparties, agent: m.Agents}
	if m.MaxAmount != nil {
		written[currency], r.ceiling = []string{m.MaxAmount.Currency}, m.MaxAmount.Value
	}
	var buf []byte
	for i, list := range written {
		for _, text := range list {
			buf = s.words[i](buf[:0], text)
			r.words[i] = append(r.words[i], string(buf))
		}
		slices.Sort(r.words[i])
	}
	for _, text := range m.TargetPrefixes {
		r.prefixes = append(r.prefixes, s.prefix(text))
	}
	for _, text := range m.Targets {
		buf = s.exact(buf[:0], text)
		r.targets = append(r.targets, string(buf))
	}
	slices.Sort(r.targets)
	for _, pattern := range m.TargetGlobs {
		r.globs = append(r.globs, s.glob(pattern, c.Effect == mandate.Permit))
	}
	return r
}

// query is an action in one spelling. An empty word is absent, and meets no condition.
type query struct {
	kind   action.Kind
	words  [wordCount][]byte
	amount action.Decimal
	target []byte
	// home is the target as ~/…, and empty unless it is folded and in a home directory.
	home []byte
	// aliases are the target's other names. A narrow query has none: see Weigh.
	aliases        *target.Aliases
	folded, narrow bool
	// written is the literal target, in a folded query.
	written []byte
	// commands are the sorted numbers of the phrases that a command meets.
	commands []int32
	// climbs is set when the target may meet no prefix or glob, and vague when it may meet no target condition.
	climbs, vague bool
	// doubt says why a command may meet no permit at all.
	doubt string
}

// scratch is the memory of one decision.
type scratch struct {
	literal, folded query
	nodes           []int32
	left, meeting   clauseset.Set
	workspace       target.Workspace
	// hasWorkspace is set when workspace is this action's, and expands when literal matches may use it too.
	hasWorkspace, expands bool
	onlyPrefixes          bool // as in the Index
	// named are the action's links that have names, and roots its checkout and home.
	named []*action.Link
	roots [2]string

	// The rest is only for a writ-1 mandate. permitted is the literal query as a permit sees it.
	permitted  query
	candidates []int
	// halfMet are the escalations that the part meets literally but for a when, which may yet hold when folded.
	halfMet []int
	meter   condition.Meter
	// charging is noCharges unless the mandate has budgets.
	charging charging
	// trace is nil unless a caller has asked for more than the verdict.
	trace *trace
}

var scratches = sync.Pool{New: func() any {
	s := &scratch{folded: query{folded: true}}
	s.literal.aliases, s.folded.aliases = new(target.Aliases), new(target.Aliases)
	return s
}}

// enter reads an action's workspace, or says why it is unsafe.
func (s *scratch) enter(a *action.Action, x *Index) error {
	s.onlyPrefixes = x.onlyPrefixes
	if s.hasWorkspace = a.Checkout != "" || a.Home != "" || a.Links != nil; !s.hasWorkspace {
		return nil
	}
	s.expands = x.mandate.ExpandPermits
	if s.named = nil; a.Links != nil {
		s.enterLinks(a)
	}
	return s.workspace.Set(a.Checkout, a.Home)
}

// read spells an action both ways, or says why its target is unsafe.
func (s *scratch) read(a *action.Action, withAgent bool) (err error) {
	s.folded.target, err = target.AppendFolded(s.folded.target[:0], a.Target, a.Kind == action.Process)
	if err != nil {
		return err
	}
	return s.readRest(a, withAgent)
}

// readRest follows the folding of the target.
func (s *scratch) readRest(a *action.Action, withAgent bool) error {
	s.folded.home = s.folded.home[:0]
	if n := target.HomeLength(s.folded.target); n > 0 {
		s.folded.home = append(append(s.folded.home, target.Home...), s.folded.target[n:]...)
	}
	s.literal.target = target.AppendLiteral(s.literal.target[:0], a.Target)
	s.folded.written = s.literal.target
	s.literal.readWords(a, &literalSpelling, withAgent)
	s.folded.readWords(a, &foldedSpelling, withAgent)

	literal, folded := s.literal.aliases, s.folded.aliases
	literal.Reset()
	folded.Reset()
	if s.hasWorkspace {
		folded.AddFolded(s.folded.target, &s.workspace)
		// A permit for the command `git status` must not cover a program of that name in the checkout.
		if s.expands && a.Kind != action.Process {
			literal.AddLiteral(s.literal.target, &s.workspace)
		}
		if err := s.readNames(a); err != nil {
			return err
		}
	}
	if s.folded.target[0] == '/' || s.folded.narrow {
		return nil
	}
	folded.AddTool(s.folded.target)
	return folded.AddURL(a.Target, s.folded.target, s.onlyPrefixes)
}

func (q *query) readWords(a *action.Action, s *spelling, withAgent bool) {
	q.kind, q.commands = a.Kind, q.commands[:0]
	written := [wordCount]string{verb: a.Verb, counterparty: a.Counterparty}
	if withAgent {
		written[agent] = a.Agent
	}
	if a.Amount != nil {
		written[currency], q.amount = a.Amount.Currency, a.Amount.Value
	}
	for i := range written {
		q.words[i] = q.words[i][:0]
		if written[i] != "" {
			q.words[i] = s.words[i](q.words[i], written[i])
		}
	}
}
