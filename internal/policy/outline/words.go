package outline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/condition"
	"github.com/writ/writ/internal/policy/decide"
	"github.com/writ/writ/internal/policy/mandate"
)

// This file only words what the engine found. It matches nothing itself.

// A sentence quotes up to maxValues entries of a list, each of up to maxValue bytes, and picks them from the
// first maxSearched. The same list may be worded for each of hundreds of parts.
const maxValues, maxValue, maxSearched = 3, 120, 200

// asked is an action, with its parameters by name so that no sentence has to read through them.
type asked struct {
	*action.Action
	named map[string]*canonjson.Value
}

func askedOf(a *action.Action) asked {
	named := map[string]*canonjson.Value{}
	if a != nil {
		for i, m := range a.Parameters.Members {
			named[m.Name] = &a.Parameters.Members[i].Value
		}
	}
	return asked{a, named}
}

// worded gives values for the clauses that could have changed a part's answer: those of its kind, down
// to the one that decided. If none is of its kind, it gives them for the kind.
func worded(a asked, p *decide.Part) []Clause {
	clauses := make([]Clause, len(p.Clauses))
	anyOfKind, belowDecider := slices.ContainsFunc(p.Clauses, ofKind), false
	for i, result := range p.Clauses {
		c := Clause{ClauseResult: result}
		c.Conditions = slices.Clone(c.Conditions)
		for k := range c.Conditions {
			condition := &c.Conditions[k]
			if !belowDecider && (ofKind(result) || !anyOfKind && condition.Name == "kind") {
				if sentence := why(a, p, &result, *condition); sentence != "" {
					c.Why = append(c.Why, sentence)
				}
			}
			// Folding did not count here, so to a reader the condition was not met.
			if condition.Status == decide.MetFolded && c.PassedOver == decide.PassedForDenial {
				condition.Status, c.Status = decide.Missed, decide.Missed
			}
		}
		if c.PassedOver != "" {
			c.Why = append(c.Why, "It does not decide: "+c.PassedOver+".")
		}
		clauses[i], belowDecider = c, belowDecider || c.Decided
	}
	return clauses
}

func ofKind(c decide.ClauseResult) bool {
	return !slices.ContainsFunc(c.Conditions, func(r decide.ConditionResult) bool {
		return r.Name == "kind" && r.Status == decide.Missed && r.Detail == ""
	})
}

// why is empty for a condition that is plainly met, or was not tried.
func why(a asked, p *decide.Part, c *decide.ClauseResult, r decide.ConditionResult) string {
	if r.Status == decide.Met || r.Status == decide.NotEvaluated || r.Name == "kind" && r.Detail != "" {
		return ""
	}
	values := compare(a, p, &c.Clause.Match, r.Name)
	folders := workspace(a, p, &c.Clause.Match, r.Name)
	values += folders
	switch folded := r.Status == decide.MetFolded && c.PassedOver == ""; {
	case values == "":
		return ""
	case r.Detail != "" && r.Status == decide.Missed:
		return values + " That is not enough for a permit, as " + r.Detail + "."
	case r.OnlySpelling && r.Name == "command":
		return values + " A permit needs exactly those words first, with no wrapper, path, variable or other option."
	case r.OnlySpelling && folders != "" && a.Checkout+a.Home != "":
		return values + " A permit needs the same spelling, and counts from those folders only under expand_permits," +
			" and never from a checkout that holds the home."
	case r.OnlySpelling:
		return values + " A permit needs the same spelling."
	case folded && r.Name == "command":
		return values + " A restriction looks past wrappers, paths and options, and assumes the worst of a variable."
	case folded:
		return values + " A restriction also covers other spellings."
	}
	return values
}

// compare sets the action's value beside the clause's, for the condition of that name.
func compare(a asked, p *decide.Part, m *mandate.Match, name string) string {
	both := func(noun, value, wants string, entries []string) string {
		has := "The action has no " + noun
		if value != "" {
			has = "The " + noun + " is " + quote(value)
		}
		return has + ", and the clause " + wants + " " + some(entries, value) + "."
	}
	switch name {
	case "kind":
		var kinds []string
		for kind, name := range action.KindNames {
			if m.Kinds.Has(action.Kind(kind)) {
				kinds = append(kinds, name)
			}
		}
		return both("kind", p.Kind, "is for", kinds)
	case "verb":
		return both("verb", p.Verb, "is for", m.Verbs)
	case "counterparty":
		return both("counterparty", a.Counterparty, "is for", m.Counterparties)
	case "agent":
		return both("agent", a.Agent, "is for", m.Agents)
	case "target":
		return both("target", p.Target, "is for exactly", m.Targets)
	case "target_prefix":
		return both("target", p.Target, "is for those that begin with", m.TargetPrefixes)
	case "target_glob":
		return both("target", p.Target, "is for those that match", m.TargetGlobs)
	case "command":
		return both("command", p.Target, "is for", m.Commands)
	case "max_amount":
		has := "The action has no amount"
		if a.Amount != nil {
			has = "The amount is " + money(a.Amount)
		}
		return has + ", and the clause is for up to " + money(m.MaxAmount) + "."
	case "when":
		source := m.When.Source()
		values := parametersIn(source, a.named)
		if others := askersIn(a, p, m.When); others != "" && values != "" {
			values = others + ", " + values
		} else {
			values = cmp.Or(others, values, "the action has no parameter that it names")
		}
		source = clip(strings.Join(strings.Fields(source), " "), maxName)
		return "The clause asks that " + source + ", and " + values + "."
	}
	return ""
}

// workspace names the folders that a clause's relative and ~/ paths count from, if the condition has such a path.
func workspace(a asked, p *decide.Part, m *mandate.Match, name string) string {
	paths := map[string][]string{
		"target": m.Targets, "target_prefix": m.TargetPrefixes, "target_glob": m.TargetGlobs,
	}[name]
	relative := func(path string) bool { return strings.IndexAny(path, "/*") != 0 && !strings.Contains(path, ":") }
	if p.Kind != action.File.String() || !slices.ContainsFunc(paths[:min(len(paths), maxSearched)], relative) {
		return ""
	}
	if a.Checkout+a.Home == "" {
		return " The action gives no workspace."
	}
	return " The action's checkout is " + quote(a.Checkout) + ", and its home is " + quote(a.Home) + "."
}

func money(a *action.Amount) string { return a.Value.String() + " " + quote(a.Currency) }

func quote(text string) string { return `"` + clip(text, maxValue) + `"` }

// some quotes a few of a list's entries. The one that begins most like value is among them, since it is
// the one that the author probably meant.
func some(entries []string, value string) string {
	shown := slices.Clone(entries[:min(len(entries), maxValues)])
	nearest, longest := 0, 0
	for i, entry := range entries[:min(len(entries), maxSearched)] {
		n := 0
		for n < min(len(entry), len(value), maxValue) && strings.EqualFold(entry[n:n+1], value[n:n+1]) {
			n++
		}
		if n > longest {
			nearest, longest = i, n
		}
	}
	if nearest >= len(shown) && len(shown) > 0 {
		shown[len(shown)-1] = entries[nearest]
	}
	for i := range shown {
		shown[i] = quote(shown[i])
	}
	if rest := len(entries) - len(shown); rest > 0 {
		shown = append(shown, fmt.Sprintf("%d more", rest))
	}
	if last := len(shown) - 1; last > 0 {
		return strings.Join(shown[:last], ", ") + " or " + shown[last]
	}
	return strings.Join(shown, "")
}

// askersIn gives the values of a few fields of action, user and caller that a condition reads.
// An outline is made only of a user whose claims its reader wrote.
func askersIn(a asked, p *decide.Part, when *condition.Condition) string {
	texts := map[string]string{
		"caller": a.Caller, "action.kind": p.Kind, "action.verb": p.Verb, "action.target": p.Target,
		"action.counterparty": a.Counterparty, "action.agent": a.Agent, "action.on_behalf_of": a.OnBehalfOf,
	}
	if a.Amount != nil {
		texts["action.amount.value"], texts["action.amount.currency"] = a.Amount.Value.String(), a.Amount.Currency
		texts["action.amount"] = a.Amount.Value.String() + " " + a.Amount.Currency
	}
	var values []string
	for _, name := range when.Names() {
		said := clip(name, maxValue) + " is not given"
		if claim, isClaim := strings.CutPrefix(name, "user."); isClaim && a.User == nil {
			said = "there is no user"
		} else if isClaim {
			if value, found := a.User.Claims.Get(claim); found {
				said = clip(name, maxValue) + " is " + brief(value)
			}
		} else if texts[name] != "" {
			said = name + " is " + quote(texts[name])
		}
		if len(values) < maxValues && !slices.Contains(values, said) {
			values = append(values, said)
		}
	}
	return strings.Join(values, ", ")
}

// parametersIn gives the values of a few parameters whose names occur in a condition's source.
func parametersIn(source string, parameters map[string]*canonjson.Value) string {
	var values []string
	for word := range strings.FieldsFuncSeq(source, func(r rune) bool {
		return strings.ContainsRune(" \t\n.,()[]\"'=!<>&|?:", r)
	}) {
		if value := parameters[word]; value != nil && len(values) < maxValues {
			if said := clip(word, maxValue) + " is " + brief(*value); !slices.Contains(values, said) {
				values = append(values, said)
			}
		}
	}
	return strings.Join(values, ", ")
}

// brief does not read through a long list or an object, which it may be asked about for every part.
func brief(v canonjson.Value) string {
	switch size := len(v.Items) + len(v.Members); {
	case v.Kind == canonjson.String:
		return quote(v.Text)
	case v.Kind == canonjson.Object:
		return "an object"
	case size > maxValues:
		return fmt.Sprintf("a list of %d", size)
	case v.Kind == canonjson.Array:
		items := make([]string, size)
		for i, item := range v.Items {
			if items[i] = "a list"; item.Kind != canonjson.Array {
				items[i] = brief(item)
			}
		}
		return "[" + strings.Join(items, ", ") + "]"
	case v.Kind == canonjson.Null:
		return "null"
	}
	return clip(v.Text, maxValue)
}
