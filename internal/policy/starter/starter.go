// Package starter holds the example mandates, each with its tests, a sample action and its outcome.
package starter

import (
	"bytes"
	"embed"
	"fmt"
)

//go:embed files
var files embed.FS

// The starters' mandate ids.
const (
	Sandbox  = "sandbox"
	Payments = "payments"
	Email    = "email"
	Deploy   = "deploy"
	Research = "research"
	Support  = "support"
	Coding   = "coding"
	Tenants  = "tenants"
)

// Starter is a mandate to copy and adapt.
type Starter struct {
	// ID is the mandate_id, and Title a few words for a menu.
	ID, Title string
	// Mandate is YAML, and Action is a sample action as JSON.
	Mandate, Action []byte
	// Outcome is what the mandate answers to the sample: permit, deny or escalate.
	Outcome string
	// User is the claims of a user to try the sample with, as JSON, or empty. Outcome is the answer without one.
	User string
}

var users = map[string]string{Tenants: `{"tenant": "acme"}`}

var starters = []struct{ id, title, outcome string }{
	{Sandbox, "File sandbox", "permit"},
	{Payments, "Payments ceiling", "escalate"},
	{Email, "Outbound email", "permit"},
	{Deploy, "Deploy gate", "escalate"},
	{Research, "Read-only research", "deny"},
	{Support, "Customer support", "escalate"},
	{Tenants, "Tenants kept apart", "deny"},
	{Coding, "Coding agent", "escalate"},
}

// All returns a fresh copy of every starter, the simplest first.
func All() []Starter {
	all := make([]Starter, len(starters))
	for i, s := range starters {
		all[i] = Starter{
			ID: s.id, Title: s.title, Mandate: Mandate(s.id), Action: Action(s.id),
			Outcome: s.outcome, User: users[s.id],
		}
	}
	return all
}

// IDs lists every starter, in the order of All.
func IDs() []string {
	ids := make([]string, len(starters))
	for i, s := range starters {
		ids[i] = s.id
	}
	return ids
}

// Mandate returns a starter's mandate, as YAML. The id must be one of IDs.
func Mandate(id string) []byte { return read(id + ".yaml") }

// Action returns a starter's sample action, as JSON. The id must be one of IDs.
func Action(id string) []byte { return read(id + ".json") }

// Named returns a starter's mandate and tests, as YAML, for a mandate that is saved under fileName.
// Both may mention that name, which must need no escaping in YAML or in a glob.
func Named(id, fileName string) (mandate, tests []byte) {
	rename := func(text []byte) []byte { return bytes.ReplaceAll(text, []byte(id+".yaml"), []byte(fileName)) }
	return rename(Mandate(id)), rename(read(id + ".test.yaml"))
}

func read(name string) []byte {
	text, err := files.ReadFile("files/" + name)
	if err != nil {
		panic(fmt.Sprintf("starter: %v", err))
	}
	return text
}
