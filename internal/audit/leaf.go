package audit

import (
	"encoding/json"
	"slices"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
)

// maxOthers is how many further agents, and how many further verbs, the leaf of a charge names.
const maxOthers = 16

// Leaf is the part of a leaf that a search reads.
type Leaf struct {
	Index       int64     `json:"index"`
	Event       string    `json:"event"`
	Time        time.Time `json:"time"`
	Actor       string    `json:"actor"`
	RequestID   string    `json:"request_id"`
	ChargeID    string    `json:"charge_id"`
	Caller      string    `json:"caller"`
	MandateID   string    `json:"mandate_ref"`
	Clause      string    `json:"clause"`
	Kind        string    `json:"kind"`
	Agent       string    `json:"agent"`
	Verb        string    `json:"verb"`
	OtherAgents []string  `json:"other_agents"`
	OtherVerbs  []string  `json:"other_verbs"`
	Reason      string    `json:"reason"`

	Rule     string          `json:"rule"`
	Name     string          `json:"name"`
	Settings json.RawMessage `json:"settings"`
}

// ReadLeaf reads an Entry's Leaf.
func ReadLeaf(text []byte) (l Leaf, err error) {
	err = jsonv2.Unmarshal(text, &l)
	return l, err
}

// Opens reports whether the entry is the first of a request, or of a Check that was charged.
func (l Leaf) Opens() bool { return l.Event == Requested || l.Event == Charged && l.RequestID == "" }

// Also notes the agent and the verb of an action that is charged together with the event's own.
func (e *Event) Also(agent, verb string) {
	add := func(others []string, own, other string) []string {
		if other = ShortVerb(other); other == ShortVerb(own) || len(others) == maxOthers || slices.Contains(others, other) {
			return others
		}
		return append(others, other)
	}
	e.otherAgents, e.otherVerbs = add(e.otherAgents, e.Agent, agent), add(e.otherVerbs, e.Verb, verb)
}
