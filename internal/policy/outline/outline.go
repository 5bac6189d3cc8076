// Package outline cuts an explanation down to what a person can read. However large the mandate and
// the action, an outline is small, and keeps every part and the clause that decided it. Of each other
// clause that it lists, it shows a condition that missed or failed, or says why the clause was passed over.
package outline

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/writ/writ/internal/policy/decide"
)

// A part lists between fewest and most clauses, and all the parts share a total.
const (
	fewest, most, total = 2, 25, 250
	maxName, maxText    = 200, 600
)

// Outline is an explanation for a person.
type Outline struct {
	decide.Answer
	// ActionLine and ActionColumn are the place of a fault in the action's text, if it has one.
	ActionLine   int    `json:"action_line,omitempty"`
	ActionColumn int    `json:"action_column,omitempty"`
	Parts        []Part `json:"parts"`
	// Charges are what the action would add to each total.
	Charges []decide.Charge `json:"charges,omitempty"`
}

// Part lists the clauses that came closest to deciding it, in the mandate's order.
type Part struct {
	decide.Part
	Clauses []Clause `json:"clauses"`
	// Omitted counts the mandate's other clauses.
	Omitted int `json:"omitted"`
}

// Clause is how a clause stands to a part, with sentences that set the action's values beside the clause's.
type Clause struct {
	decide.ClauseResult
	Why []string `json:"why,omitempty"`
}

// Of outlines an explanation.
func Of(e decide.Explanation) Outline {
	o := Outline{
		Answer: clipped(e.Answer), ActionLine: e.ActionLine, ActionColumn: e.ActionColumn,
		Parts: make([]Part, len(e.Parts)),
	}
	for _, c := range e.Charges {
		c.Currency, c.Per = clip(c.Currency, maxName), maps.Clone(c.Per)
		for name, value := range c.Per {
			c.Per[name] = clip(value, maxName)
		}
		o.Charges = append(o.Charges, c)
	}
	// Only later parts are ever truncated, so the longest list is the whole mandate.
	all, a := 0, askedOf(e.Action)
	for i, p := range e.Parts {
		all = max(all, len(p.Clauses))
		p.Clauses = closest(p.Clauses, min(most, max(fewest, total/len(e.Parts))))
		clauses := worded(a, &p)
		p.Verb, p.Target, p.Answer = clip(p.Verb, maxName), clip(p.Target, maxText), clipped(p.Answer)
		p.Clauses = nil
		o.Parts[i] = Part{Part: p, Clauses: clauses, Omitted: all - len(clauses)}
	}
	return o
}

func closest(clauses []decide.ClauseResult, n int) []decide.ClauseResult {
	order, distances := make([]int, len(clauses)), make([]int, len(clauses))
	for i, c := range clauses {
		order[i], distances[i] = i, distance(c)
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(distances[a], distances[b]) })
	order = order[:min(n, len(order))]
	slices.Sort(order)
	kept := make([]decide.ClauseResult, len(order))
	for i, at := range order {
		kept[i] = clauses[at]
		kept[i].ID = clip(kept[i].ID, maxName)
	}
	return kept
}

// distance is how far a clause is from deciding. Many clauses share a kind and a verb, so one that
// met the target is nearer than one that met only those.
func distance(c decide.ClauseResult) (d int) {
	switch {
	case c.Decided || c.Status == decide.Failed:
		return -100
	case c.Status != decide.Missed:
		return -50
	}
	for _, condition := range c.Conditions {
		switch {
		case condition.OnlySpelling || condition.Status == decide.Missed && condition.Detail != "":
			d++
		case condition.Status == decide.Missed && condition.Name == "kind":
			d += 100
		case condition.Status == decide.Missed:
			d += 2
		case strings.HasPrefix(condition.Name, "target") || condition.Name == "command":
			d--
		}
	}
	return d
}

func clipped(a decide.Answer) decide.Answer {
	a.Reason, a.Clause = clip(a.Reason, maxText), clip(a.Clause, maxName)
	return a
}

func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "..."
}
