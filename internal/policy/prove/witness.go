package prove

import (
	"cmp"
	"slices"
	"strings"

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
		Checkout: a.Checkout, Home: a.Home, OnBehalfOf: a.OnBehalfOf, Session: a.Session,
	}
	if a.Amount != nil {
		draft.Amount = &action.DraftAmount{Value: a.Amount.Value.String(), Currency: a.Amount.Currency}
	}
	if len(a.Parameters.Members) > 0 {
		draft.Parameters = a.Parameters
	}
	return draft.Document()
}

// readings returns a trial as the engine would get it. An action that lacks a value of a budget's per is an error, so
// where there are such names, the first reading has a value for each.
func (s *comparison) readings(trial *action.Action) (actions []*action.Action) {
	trials := []*action.Action{trial}
	if len(s.per) > 0 {
		trials = []*action.Action{s.withPer(*trial), trial}
	}
	for _, t := range trials {
		s.spend(replayCost + 4*compareCost*len(t.Target) + itemCost*len(s.per))
		a := action.Read(s.writer.document(t))
		a.User, a.Caller = t.User, t.Caller
		actions = append(actions, a)
	}
	return actions
}

func (s *comparison) withPer(a action.Action) *action.Action {
	fields := map[string]*string{
		"caller": &a.Caller, "session": &a.Session, "on_behalf_of": &a.OnBehalfOf, "counterparty": &a.Counterparty,
	}
	for _, name := range s.per {
		switch path := strings.Split(name, "."); {
		case fields[name] != nil:
			*fields[name] = cmp.Or(*fields[name], fresh)
		case path[0] == "parameters":
			a.Parameters = withValue(a.Parameters, path[1:])
		case path[0] == "user":
			var claims canonjson.Value
			if a.User != nil {
				claims = a.User.Claims
			}
			a.OnBehalfOf = cmp.Or(a.OnBehalfOf, fresh)
			if user, err := action.SupposeUser(withValue(claims, path[1:]), a.OnBehalfOf); err == nil {
				a.User = user
			}
		}
	}
	return &a
}

// withValue returns an object that has something at a path.
func withValue(object canonjson.Value, path []string) canonjson.Value {
	if len(path) == 0 {
		if object.Kind == canonjson.Null {
			return canonjson.Text(fresh)
		}
		return object
	}
	inner, _ := object.Get(path[0])
	others := slices.DeleteFunc(slices.Clone(object.Members), func(m canonjson.Member) bool { return m.Name == path[0] })
	return canonjson.Map(append(others, canonjson.Field(path[0], withValue(inner, path[1:])))...)
}
