package activity

import (
	"cmp"

	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/decide"
)

// Of returns the facts of an action and its verdict, but for Caller, MandateID and Shadow. They need Clean.
func Of(a *action.Action, v *decide.Verdict) Facts {
	f := Facts{Outcome: v.Outcome.String(), Code: v.Code, Agent: a.Agent, Session: a.Session, User: a.OnBehalfOf}
	if v.Clause != nil {
		f.Clause = v.Clause.ID
	}
	if a.Fault != nil { // what an invalid action says still shows which tool to mend
		operation, _ := a.Document.Get("operation")
		text := func(name string) string { v, _ := operation.Get(name); return v.Text }
		f.Kind, f.Verb, f.Target = text("kind"), text("verb"), text("target")
		return f
	}
	f.Kind, f.Verb, f.Target, f.Counterparty = a.Kind.String(), a.Verb, a.Target, a.Counterparty
	f.Subject = cmp.Or(a.Target, a.Verb)
	if part := v.Part; part != nil {
		f.Subject = cmp.Or(part.Program, part.Target, f.Subject)
	}
	if a.Amount != nil {
		f.Amount = a.Amount.Value.String() + " " + a.Amount.Currency
	}
	return f
}
