package suggest

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

const heading = `# Read each clause, and copy those that you want to the END of your mandate, below its restrictions.
# The agent chose these calls: that one was common does not make it safe.
schema_version: writ-1
mandate_id: suggested
purpose: Permit the commonest calls that no clause covered.
default: deny
`

var notInID = regexp.MustCompile(`[^a-z0-9]+`)

// write returns a mandate with the calls' entries. What an agent wrote is only ever within quotes, and Go's
// escapes are all YAML's too.
func write(calls []*call, knowPrograms bool) []byte {
	// A clause is an entry with its subject for a value.
	clauseOf := func(e entry) entry { return entry{e.kind, e.verb, e.field, e.subject()} }
	entries, clauses := map[entry]int{}, map[entry]int{}
	for _, c := range calls {
		counted := map[entry]bool{}
		for _, e := range c.entries {
			if entries[e] += c.count; !counted[clauseOf(e)] {
				clauses[clauseOf(e)] += c.count
				counted[clauseOf(e)] = true
			}
		}
	}
	text := []byte(heading)
	if knowPrograms {
		text = append(text, "know_programs: true\n"...)
	}
	text = append(text, "clauses:"...)
	for _, c := range commonest(clauses) {
		own := slices.DeleteFunc(commonest(entries), func(e entry) bool { return clauseOf(e) != c })
		text = fmt.Appendf(text, "\n  # %s\n  - id: %s\n    effect: permit\n    match:\n", inCalls(clauses[c]), id(c, own))
		text = fmt.Appendf(text, "      kind: [%q]\n      verb: [%q]\n      %s:\n", c.kind, c.verb, c.field)
		for _, e := range own {
			if text = fmt.Appendf(text, "        - %q", e.value); len(own) > 1 {
				text = fmt.Appendf(text, "  # %d", entries[e])
			}
			text = append(text, '\n')
		}
	}
	return text
}

func commonest(counts map[entry]int) []entry {
	return slices.SortedFunc(maps.Keys(counts), func(a, b entry) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), a.compare(b))
	})
}

func inCalls(n int) string {
	if n == 1 {
		return "1 call"
	}
	return fmt.Sprint(n, " calls")
}

// id ends in a digest, so that next week's suggestions can stand beside this week's.
func id(clause entry, own []entry) string {
	name := clause.value[strings.LastIndexByte(clause.value, '/')+1:]
	if clause.kind != process {
		name = clause.verb + "-" + name
	}
	name = strings.Trim(fmt.Sprintf("%.24s", notInID.ReplaceAllString(strings.ToLower(name), "-")), "-")
	return fmt.Sprintf("allow-%s-%.3x", name, sha256.Sum256(fmt.Appendf(nil, "%q", own)))
}
