package mandate

import "github.com/writ/writ/internal/document/canonjson"

// Weight estimates the memory that compiling a document takes, counted in plain values. Every copy that an
// alias stands for counts, and a target, prefix, glob or command counts more, since it is taken apart.
// A clause with budgets counts twice, since it is also folded and indexed for them.
func Weight(doc *canonjson.Value) int {
	weight, copies := 1, 1
	for i := range doc.Items {
		weight += Weight(&doc.Items[i])
	}
	for i := range doc.Members {
		m := &doc.Members[i]
		weight += Weight(&m.Value)
		switch m.Name {
		case "target", "target_prefix", "target_glob", "command":
			for j := range m.Value.Items {
				weight += 2 + len(m.Value.Items[j].Text)/4
			}
		case "budgets":
			if _, isClause := doc.Get("match"); isClause {
				copies = 2
			}
		default:
		}
	}
	return weight * copies
}
