package prove

import (
	"cmp"
	"slices"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/policy/action"
)

// fresh is a name that no mandate has reason to list.
const fresh = "writ-witness"

// unlisted lengthens a word until no clause of the models lists it.
func unlisted(text, suffix string, models ...*model) string {
	for slices.ContainsFunc(models, func(m *model) bool { return m.spellings[text] }) {
		text += suffix
	}
	return text
}

// writer turns corners into actions, and actions into JSON.
type writer struct {
	// verb and agent stand in where a corner has none, so no clause may list them.
	verb, agent   string
	justification string
}

// action returns an action that has no target or parameters yet. Without a ceiling, it has no amount.
func (w *writer) action(kind action.Kind, words [wordCount]string, ceiling *action.Decimal) action.Action {
	a := action.Action{
		Kind: kind, Counterparty: words[counterparty],
		Verb: cmp.Or(words[verb], w.verb), Agent: cmp.Or(words[agent], w.agent),
	}
	if ceiling != nil {
		a.Amount = &action.Amount{Value: *ceiling, Currency: words[currency]}
	}
	return a
}

func (w *writer) document(a *action.Action) canonjson.Value {
	draft := action.Draft{
		Agent: a.Agent, Justification: w.justification,
		Kind: a.Kind.String(), Verb: a.Verb, Target: a.Target, Counterparty: a.Counterparty,
		Checkout: a.Checkout, Home: a.Home, OnBehalfOf: a.OnBehalfOf,
	}
	if a.Amount != nil {
		draft.Amount = &action.DraftAmount{Value: a.Amount.Value.String(), Currency: a.Amount.Currency}
	}
	if len(a.Parameters.Members) > 0 {
		draft.Parameters = a.Parameters
	}
	return draft.Document()
}
