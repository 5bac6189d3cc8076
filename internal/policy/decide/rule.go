package decide

import (
	"slices"
	"sort"

	"github.com/writ/writ/internal/policy/condition"
	"github.com/writ/writ/internal/policy/target"
)

// What fits in one step of a decision's budget.
const (
	wordsPerStep    = 64 // of a clause set
	globWorkPerStep = 4
	entriesPerStep  = 8 // of a list that is read through
)

// test is one of a rule's conditions other than when. It holds if the rule lacks it.
type test struct {
	name    string
	present func(*rule) bool
	holds   func(*rule, *query, *condition.Meter) bool
}

// tests are in the order of a match's fields, which also puts the cheap ones first.
var tests = []test{
	{"kind", func(*rule) bool { return true }, func(r *rule, q *query, _ *condition.Meter) bool { return r.kinds.Has(q.kind) }},
	wordTest("verb", verb), wordTest("counterparty", counterparty), wordTest("agent", agent),
	{"max_amount", func(r *rule) bool { return r.words[currency] != nil }, func(r *rule, q *query, _ *condition.Meter) bool {
		return lists(r.words[currency], q.words[currency]) && q.amount.Compare(r.ceiling) <= 0
	}},
	{"target", func(r *rule) bool { return r.targets != nil }, (*rule).hasTarget},
	{"command", func(r *rule) bool { return r.commands != nil }, (*rule).hasCommand},
	{"target_prefix", func(r *rule) bool { return r.prefixes != nil }, (*rule).hasPrefix},
	{"target_glob", func(r *rule) bool { return r.globs != nil }, (*rule).hasGlob},
}

func wordTest(name string, word int) test {
	return test{name, func(r *rule) bool { return r.words[word] != nil }, func(r *rule, q *query, _ *condition.Meter) bool {
		return lists(r.words[word], q.words[word])
	}}
}

// indexed reports whether a table can decide a rule by itself.
func (r *rule) indexed() bool {
	places := 0
	for _, present := range [...]bool{r.prefixes != nil, r.targets != nil, r.commands != nil} {
		if present {
			places++
		}
	}
	return places <= 1 && r.globs == nil && r.exactQueries == nil && r.when == nil
}

// meets tries every test. Its answer means nothing once the meter's budget is spent.
func (r *rule) meets(q *query, m *condition.Meter) bool {
	m.Spend(2)
	for i := range tests {
		if t := &tests[i]; t.present(r) && !t.holds(r, q, m) {
			return false
		}
	}
	return true
}

func lists(sorted []string, text []byte) bool {
	i := sort.Search(len(sorted), func(i int) bool { return sorted[i] >= string(text) })
	return len(text) > 0 && i < len(sorted) && sorted[i] == string(text)
}

func (r *rule) hasTarget(q *query, m *condition.Meter) bool {
	listed := func(name []byte) bool { return lists(r.targets, name) }
	return !q.vague &&
		(listed(q.target) || listed(q.home) || slices.ContainsFunc(q.aliases.Names, listed) || q.asks(r.exactQueries, m))
}

func (r *rule) hasCommand(q *query, m *condition.Meter) bool {
	few, many := r.commands, q.commands
	if len(few) > len(many) {
		few, many = many, few
	}
	m.Spend(len(few))
	return slices.ContainsFunc(few, func(phrase int32) bool {
		_, found := slices.BinarySearch(many, phrase)
		return found
	})
}

func (r *rule) hasPrefix(q *query, m *condition.Meter) bool {
	under := func(text []byte, prefix string) bool {
		return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
	}
	m.Spend(len(r.prefixes) * (1 + len(q.aliases.Names)) / entriesPerStep)
	return !q.climbs && slices.ContainsFunc(r.prefixes, func(prefix string) bool {
		byAlias := func(name []byte) bool {
			return under(name, prefix) && (prefix != target.Relative || !target.InHome(name))
		}
		return under(q.target, prefix) || byAlias(q.home) || slices.ContainsFunc(q.aliases.Names, byAlias)
	})
}

// hasGlob also tries a folded rule as written, since folding can put a / where a * matched.
func (r *rule) hasGlob(q *query, m *condition.Meter) bool {
	globs := r.globs
	if q.folded && !q.narrow {
		globs = r.wideGlobs
	}
	if q.climbs {
		return false
	}
	if matchesAny(globs, q.subject(q.target), m) || len(q.home) > 0 && matchesAny(globs, q.subject(q.home), m) ||
		matchesAny(r.writtenGlobs, q.written, m) {
		return true
	}
	if r.unexpanded {
		return false
	}
	for _, name := range q.aliases.Names {
		m.Spend(len(globs) / 2)
		for _, g := range globs {
			if (q.folded || g.Suits(name)) && matches(g, q.subject(name), m) {
				return true
			}
		}
	}
	return q.aliases.Tool != nil && matchesAny(r.toolGlobs, q.aliases.Tool, m) || q.asks(r.globQueries, m)
}

// asks reports whether the target is a URL with all the parameters of one of some queries.
func (q *query) asks(queries []*target.Query, m *condition.Meter) bool {
	if len(q.aliases.Parameters) == 0 {
		return false
	}
	found := func(g *target.Glob, texts [][]byte) bool {
		return m.Spend(1+len(texts)/entriesPerStep) &&
			slices.ContainsFunc(texts, func(text []byte) bool { return matches(g, q.subject(text), m) })
	}
	missing := func(g *target.Glob) bool { return !found(g, q.aliases.Parameters) }
	return slices.ContainsFunc(queries, func(named *target.Query) bool {
		return found(named.Base, q.aliases.Names) && !slices.ContainsFunc(named.Parameters, missing)
	})
}

func matchesAny(globs []*target.Glob, text []byte, m *condition.Meter) bool {
	m.Spend(len(globs) / 2)
	for _, g := range globs {
		if matched := matches(g, text, m); matched || !m.Spend(0) {
			return matched
		}
	}
	return false
}

func matches(g *target.Glob, text []byte, m *condition.Meter) bool {
	matched, work := g.Match(text, (condition.Budget-m.Spent()+1)*globWorkPerStep)
	m.Spend((work + globWorkPerStep - 1) / globWorkPerStep)
	return matched
}

// subject returns what a glob is matched with.
func (q *query) subject(text []byte) []byte {
	if q.folded {
		return target.Subject(text)
	}
	return text
}
